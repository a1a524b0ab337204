"""Using every core without suffering when one of them is busy.

The thread pools of torch and LightGBM spin while they wait, and become several times slower once another process
takes a core. So each library call gets one thread, and whole pieces of work run side by side instead.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def workers() -> Iterator[ThreadPoolExecutor]:
    # Mining does without torch, and is spared the second that its import takes.
    torch = sys.modules.get("torch")
    before, set_threads = (torch.get_num_threads(), torch.set_num_threads) if torch else (1, int)
    set_threads(1)
    pool = ThreadPoolExecutor(core_count(), initializer=set_threads, initargs=(1,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        set_threads(before)


def side_by_side[T](work: Callable[[Any], T], pieces: Iterable[Any]) -> list[T]:
    with workers() as pool:
        return list(pool.map(work, pieces))


def one_ahead[T](items: Iterator[T]) -> Iterator[T]:
    """Makes the next item while the caller waits for a server with this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def slices(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
