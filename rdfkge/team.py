"""The processes that `torchrun` starts. Rank 0 leads and runs the command; the others wait for its orders."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from rdfkge.errors import RdfkgeError

# A rank may wait for hours while the leader reads. One that dies is noticed by its closed connection.
_PATIENCE = timedelta(days=30)


class Team:
    """Of one process."""

    rank, size, on_this_machine = 0, 1, 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def agreed[T](self, value: T) -> T:
        """The leader's. Every rank must call this."""
        return value

    def on_every_rank[T](self, work: Callable[..., T], *shared: Any, **leaders_own: Any) -> list[T]:
        """Called by the leader. `work` and `shared` are pickled."""
        return [work(*shared, **leaders_own)]


class _Ranks(Team):
    def __init__(self) -> None:
        import torch
        from torch import distributed
        from torch.distributed.rendezvous import rendezvous

        if has_gpus := torch.cuda.is_available():
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
        store, self.rank, self.size = next(rendezvous("env://"))
        # The store outlives a restart, and still holds the addresses of the processes before it.
        attempt = distributed.PrefixStore(os.environ["TORCHELASTIC_RESTART_COUNT"], store)  # type: ignore[attr-defined]
        backend = "cpu:gloo,cuda:nccl" if has_gpus else "gloo"
        distributed.init_process_group(backend, store=attempt, rank=self.rank, world_size=self.size, timeout=_PATIENCE)
        self.on_this_machine, self._library = int(os.environ["LOCAL_WORLD_SIZE"]), distributed
        self.is_at_work = False

    def agreed[T](self, value: T) -> T:
        box = [value]
        self._library.broadcast_object_list(box, src=0)
        return value if self.leads else box[0]

    def on_every_rank[T](self, work: Callable[..., T], *shared: Any, **leaders_own: Any) -> list[T]:
        self.is_at_work = True
        self.agreed((work, shared))
        own, results = work(*shared, **leaders_own), list[Any]([None] * self.size)
        self._library.gather_object(None, results, dst=0)
        self.is_at_work = False
        return [own, *results[1:]]

    def follow(self) -> None:
        order: Any = None
        while order := self.agreed(order):
            self._library.gather_object(order[0](*order[1]), dst=0)

    def dismiss(self) -> None:
        if self.leads and not self.is_at_work:
            self.agreed(None)
        self._library.destroy_process_group()


_current = Team()


def current_team() -> Team:
    return _current


@contextmanager
def leading() -> Iterator[None]:
    """Under `torchrun`, only rank 0 runs the block. The others exit when it ends."""
    global _current
    if "TORCHELASTIC_RUN_ID" not in os.environ or os.environ.get("WORLD_SIZE", "1") == "1":
        yield
        return
    _current = ranks = _Ranks()
    try:
        try:
            if not ranks.leads:
                ranks.follow()
                sys.exit()
            yield
        finally:
            _current = Team()
            ranks.dismiss()
    except RuntimeError as error:
        # Gloo's failures have no type of their own.
        if "gloo" not in str(error).lower() and not type(error).__name__.startswith("Dist"):
            raise
        raise RdfkgeError(f"rank {ranks.rank} lost another process; run the command again to resume") from None
