"""What the server answers from: one run's model and store, replaced together when a sync has published."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import torch

from rdfkge.errors import RdfkgeError
from rdfkge.live.calls import Call, answer_calls
from rdfkge.live.mirror import local_store
from rdfkge.live.model import LiveModel
from rdfkge.progress import log
from rdfkge.reviews.exchange import send_reviews
from rdfkge.reviews.session import Session
from rdfkge.stores import embedded
from rdfkge.stores.store import batches
from rdfkge.workdir.job import Workdir
from rdfkge.workdir.saved_model import SavedModel

_POLL_SECONDS, _RESEND_SECONDS = 0.5, 60
_CALLS_AT_ONCE = {"probability": 2500, "similarity": 20_000, "explain": 200}
_PATTERNS_AT_ONCE = 10
"""Other queries get their turn between batches."""


@dataclass
class Snapshot:
    stamp: object
    model: LiveModel
    session: Session
    last_generation: Path

    @classmethod
    def of(cls, workdir: Workdir) -> "Snapshot":
        stamp, (saved, findings) = workdir.run_stamp(), SavedModel.last_in(workdir.path)
        generation = embedded.current_generation(local_store(workdir))
        return cls(stamp, LiveModel(saved, findings), Session(workdir, saved, findings), generation.resolve())

    def generation(self) -> Path:
        """The newest of this run's, which differ in their reviews."""
        current = embedded.current_generation(self.last_generation.parent)
        if embedded.base_of(current) == embedded.base_of(self.last_generation) or not self.last_generation.is_dir():
            self.last_generation = current
        return self.last_generation


class State:
    def __init__(self, workdir: Workdir) -> None:
        self.workdir = workdir
        self._model_thread = ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(1,))
        self._closing, self._mirroring = threading.Event(), threading.Lock()
        self._unsent, self._sent = threading.Event(), threading.Event()
        self._mirrored_at: int | None = None
        self.snapshot = self._loaded()
        self._unsent.set()
        self._threads = [
            threading.Thread(target=work, daemon=True) for work in (self._follow_syncs, self._send_reviews)
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._closing.set()
        self._unsent.set()
        self._model_thread.shutdown(cancel_futures=True)
        for thread in self._threads:
            thread.join(5)

    def score(self, snapshot: Snapshot, calls: Sequence[Call], deadline: float) -> list[Any]:
        def answer(batch: list[Call]) -> list[Any]:
            if time.monotonic() > deadline:
                raise TimeoutError
            snapshot.model.take_reviews(snapshot.session.reviews())
            return answer_calls(snapshot.model, batch)

        answers: dict[Call, Any] = {}
        for name, own in groupby(sorted(calls), key=lambda call: call[0]):
            for batch in batches(own, _CALLS_AT_ONCE.get(name, _PATTERNS_AT_ONCE)):
                answers.update(zip(batch, self._model_thread.submit(answer, batch).result(), strict=True))
        return [answers[call] for call in calls]

    def mirror_reviews(self) -> None:
        """Into the local store, so that a query sees every decision that came before it."""
        if self._mirrored_at != self.workdir.reviews_stamp():
            with self._mirroring:
                if self._mirrored_at != (stamp := self.workdir.reviews_stamp()):
                    local_store(self.workdir)
                    self._mirrored_at = stamp

    def after_decision(self, wait_seconds: float) -> bool:
        """Whether the target has it by now."""
        self._sent.clear()
        self._unsent.set()
        return self._sent.wait(wait_seconds)

    def _loaded(self) -> Snapshot:
        snapshot = Snapshot.of(self.workdir)
        snapshot.model.warm_up()
        return snapshot

    def _follow_syncs(self) -> None:
        torch.set_num_threads(1)
        complaint = None
        while not self._closing.wait(_POLL_SECONDS):
            try:
                if self.workdir.run_stamp() != self.snapshot.stamp:
                    self.snapshot = self._loaded()
                    log.info("Now serving the run %s.", self.workdir.last_run().name)
            except (RdfkgeError, OSError) as error:  # a sync may be replacing the files
                if complaint != (complaint := str(error)):
                    log.warning("Still serving the run before: %s", error)

    def _send_reviews(self) -> None:
        while not self._closing.is_set():
            self._unsent.wait(_RESEND_SECONDS)
            self._unsent.clear()
            try:
                if send_reviews(self.workdir) and not self._unsent.is_set():
                    self._sent.set()
            except (RdfkgeError, OSError) as error:
                log.warning("%s", error)
