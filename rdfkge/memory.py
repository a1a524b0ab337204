"""The memory that a job may use, and stopping one that passes `--memory`."""

import ctypes
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from rdfkge.errors import InputError
from rdfkge.settings import GB

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_SECONDS_BETWEEN_LOOKS = 0.05
_TIDY_FROM = 0.85
TO_MAKE_AN_ESTIMATE = 1.2 * GB
"""A smaller budget fits no job. Reading may use this much, so that the refusal can say what would."""


_budget: ContextVar[int | None] = ContextVar("budget", default=None)


class _OverBudget(KeyboardInterrupt):
    """It unwinds as Ctrl-C does, which saves a checkpoint and loses nothing."""


def machine_memory() -> int:
    import psutil

    with suppress(OSError, ValueError):  # no container, or no limit
        return min(psutil.virtual_memory().total, int(_CONTAINER_LIMIT.read_text()))
    return psutil.virtual_memory().total


def headroom() -> int:
    """What this job may still take."""
    import psutil

    return (_budget.get() or machine_memory()) - psutil.Process().memory_info().rss


def give_back() -> None:
    """glibc keeps what a thread has freed for that thread, and the next stage has others."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@contextmanager
def kept_within(budget: int | None) -> Iterator[None]:
    """Stops the block if the process outgrows the budget."""
    if budget is None:
        yield
        return
    import psutil

    ended, process, worker = threading.Event(), psutil.Process(), ctypes.c_ulong(threading.get_ident())

    def look() -> None:
        while not ended.wait(_SECONDS_BETWEEN_LOOKS):
            if process.memory_info().rss > _TIDY_FROM * budget:
                give_back()
            if process.memory_info().rss > max(budget, TO_MAKE_AN_ESTIMATE):
                # A signal would reach only the main thread, and is ignored in a shell's background job.
                ctypes.pythonapi.PyThreadState_SetAsyncExc(worker, ctypes.py_object(_OverBudget))
                return

    watcher, outer = threading.Thread(target=look, daemon=True), _budget.set(budget)
    try:
        watcher.start()
        try:
            yield
        finally:
            _budget.reset(outer)
            ended.set()
            watcher.join()
    except _OverBudget:
        raise InputError(
            f"the job has outgrown --memory {budget / GB:g}GB and was stopped; run it again with more"
        ) from None
