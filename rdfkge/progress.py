"""Messages, progress bars and stage timings. All of it goes to standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate

log = logging.getLogger("rdfkge")

_SECONDS_BETWEEN_LINES = 10


class Stopwatch:
    """Seconds by stage."""

    def __init__(self) -> None:
        self._seconds: dict[str, float] = {}
        self._counted = 0.0

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time spent in a stage within this one counts for that stage alone."""
        self._seconds.setdefault(name, 0.0)
        start = time.perf_counter() - self._counted
        yield
        own = time.perf_counter() - self._counted - start
        self._seconds[name] += own
        self._counted += own

    @property
    def seconds(self) -> dict[str, float]:
        return {name: round(seconds, 3) for name, seconds in self._seconds.items()}


@contextmanager
def progress(title: str) -> Iterator[Callable[[float, str], None]]:
    """Yield `update(seconds_left, note)`: a bar on a terminal, an occasional line elsewhere."""
    start = last_line = time.monotonic()

    def write_line(seconds_left: float, note: str) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            log.info("%s: %s, %s", title, note, _remaining(seconds_left))

    if not (sys.stderr.isatty() and log.isEnabledFor(logging.INFO)):
        yield write_line
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress

    with Progress(title, BarColumn(), "{task.description}", console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)

        def move_bar(seconds_left: float, note: str) -> None:
            elapsed = time.monotonic() - start
            description = f"{note}, {_remaining(seconds_left)}"
            bar.update(task, completed=elapsed, total=elapsed + seconds_left, description=description)

        yield move_bar


def counting[T](items: Sequence[T], title: str, weights: Sequence[float] = ()) -> Iterator[T]:
    """Shows the progress through steps that take about equally long, or as long as their weights say."""
    start, totals = time.monotonic(), list(accumulate(weights or [1] * len(items)))
    with progress(title) as show:
        for done, item in enumerate(items):
            yield item
            show((time.monotonic() - start) * (totals[-1] / totals[done] - 1), f"{done + 1:,} of {len(items):,}")


def _remaining(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"about {minutes}:{seconds:02} left"
