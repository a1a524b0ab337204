"""The entry point: messages to standard error, and failures as one line and an exit status."""

import atexit
import gc
import io
import logging
import sys

from rdfkge.cli.app import app
from rdfkge.errors import InputError, RdfkgeError
from rdfkge.progress import log
from rdfkge.settings import GUIDANCE
from rdfkge.team import leading
from rdfkge.texts import printable

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kind = "Warning: " if record.levelno >= logging.WARNING else ""
        print(kind + printable(record.getMessage()), file=sys.stderr)


def _with_guidance_joined(words: list[str]) -> list[str]:
    """The parser has no option with a varying number of values, and would take the second name for a source."""
    joined: list[str] = []
    for word in words:
        if joined[-2:-1] == ["--guidance"] and word.lower() in GUIDANCE:
            joined[-1] += f",{word}"
        else:
            joined.append(word)
    return joined


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # as RDF and JSON require
    log.addHandler(_Messages())
    # Searching the libraries' million objects for cycles, as they load and on exit, would take over a second.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        with leading():
            log.setLevel(logging.INFO)
            app(_with_guidance_joined(sys.argv[1:]), prog_name="rdfkge")
    except (RdfkgeError, OSError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(getattr(error, "exit_status", InputError.exit_status))
