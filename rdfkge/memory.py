"""The memory that a job may use, and stopping one that passes `--memory`."""

import ctypes
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rdfkge.errors import InputError
from rdfkge.settings import GB

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_SECONDS_BETWEEN_LOOKS = 0.05
_TO_MAKE_AN_ESTIMATE = GB
"""A smaller budget fits no job. Reading may use this much, so that the refusal can say what would."""


class _OverBudget(KeyboardInterrupt):
    """It unwinds as Ctrl-C does, which saves a checkpoint and loses nothing."""


def machine_memory() -> int:
    import psutil

    with suppress(OSError, ValueError):  # no container, or no limit
        return min(psutil.virtual_memory().total, int(_CONTAINER_LIMIT.read_text()))
    return psutil.virtual_memory().total


def give_back() -> None:
    """Between stages. glibc keeps what a thread has freed for that thread, and the next stage has others."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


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
            if process.memory_info().rss > max(budget, _TO_MAKE_AN_ESTIMATE):
                # A signal would reach only the main thread, and is ignored in a shell's background job.
                ctypes.pythonapi.PyThreadState_SetAsyncExc(worker, ctypes.py_object(_OverBudget))
                return

    watcher = threading.Thread(target=look, daemon=True)
    try:
        watcher.start()
        try:
            yield
        finally:
            ended.set()
            watcher.join()
    except _OverBudget:
        raise InputError(
            f"the job has outgrown --memory {budget / GB:g}GB and was stopped; run it again with more"
        ) from None
