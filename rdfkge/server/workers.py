"""The pool of query processes."""

import pickle
import queue
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from rdfkge.live.calls import Call
from rdfkge.server.worker import MAX_MEMORY, Failure, Task
from rdfkge.threads import core_count

_Worker = subprocess.Popen[bytes]
Scoring = Callable[[Sequence[Call], float], list[Any]]
"""Takes a deadline, past which it raises TimeoutError."""


class Workers:
    def __init__(self) -> None:
        self._all: set[_Worker] = set()
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        self._closed = False
        for _ in range(min(max(4, core_count()), 16)):
            self._idle.put(self._started())

    def close(self) -> None:
        self._closed = True
        for worker in list(self._all):
            self._end(worker)

    def run(self, task: Task, scoring: Scoring) -> tuple[str, bytes]:
        """The media type and the body of the answer."""
        try:
            worker = self._idle.get(timeout=task.seconds)
        except queue.Empty:
            raise Failure(503, "The server is busy with other queries.") from None
        worker = worker if worker.poll() is None else self._replaced(worker)
        deadline, is_ready = time.monotonic() + task.seconds, False
        try:
            kind, content = _exchange(worker, task)
            while kind == "calls":
                kind, content = _exchange(worker, scoring(content, deadline))
            is_ready = True
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            if time.monotonic() >= deadline:
                raise Failure(503, f"The query ran for over {task.seconds:g} s, and was stopped.") from None
            raise Failure(400, f"The query is nested too deeply, or needs over {MAX_MEMORY >> 30} GB.") from None
        finally:
            self._idle.put(worker if is_ready or self._closed else self._replaced(worker))
        if kind == "failure":
            raise Failure(*content)
        return content

    def _started(self) -> _Worker:
        # -P: the current folder may hold a file named like a module.
        command = [sys.executable, "-P", "-c", "from rdfkge.server.worker import main; main()"]
        self._all.add(
            worker := subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
        )
        return worker

    def _replaced(self, worker: _Worker) -> _Worker:
        self._end(worker)
        return self._started()

    def _end(self, worker: _Worker) -> None:
        self._all.discard(worker)
        with suppress(OSError), worker:
            worker.kill()


def _exchange(worker: _Worker, message: object) -> tuple[str, Any]:
    assert worker.stdin and worker.stdout
    pickle.dump(message, worker.stdin)
    worker.stdin.flush()
    return pickle.load(worker.stdout)
