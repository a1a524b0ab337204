"""A process that answers queries. pyoxigraph cannot cancel one, so the whole process is ended instead.

It holds no model: it asks the server for the answers to live calls. Messages are pickles on its standard streams.
"""

import faulthandler
import io
import os
import pickle
import re
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import pyoxigraph as ox

from rdfkge.errors import InputError
from rdfkge.live.calls import Call
from rdfkge.live.evaluation import evaluate, functions_over
from rdfkge.live.tokens import tokens_of, why_invalid, with_prefixes
from rdfkge.stores.store import Answer

MAX_MEMORY = 4 << 30
_ESCAPED_LETTER = re.compile(r"\\(?:u|U0000)00([4-7][0-9a-fA-F])")


@dataclass(frozen=True)
class Task:
    generation: str
    query: str
    results_type: str | None
    graph_type: str | None
    """The media types for the two kinds of answer, if the client takes any."""
    default_graphs: list[str]
    named_graphs: list[str]
    seconds: float
    max_bytes: int


class Failure(Exception):
    """Its arguments are an HTTP status and a message."""


class _Limited(io.BytesIO):
    def __init__(self, limit: int) -> None:
        self._limit = limit

    def write(self, data: Any) -> int:
        if self.tell() + len(data) > self._limit:
            raise Failure(400, f"The answer is over the limit of {self._limit / 1e6:g} MB. Add a LIMIT.")
        return super().write(data)


def refuse_service(query: str) -> None:
    """By pyoxigraph's own parser, so that no spelling gets past a second one: the query must parse without the word."""
    letters = _ESCAPED_LETTER.sub(lambda escape: chr(int(escape[1], 16)), query)
    for text in {query, letters}:
        if (spoiled := re.sub("(?i)(s)e(rvice)", r"\1x\2", text)) == text:
            continue
        try:
            ox.Store().query(spoiled, custom_functions=functions_over(lambda _: None))
        except SyntaxError:
            if any(token.is_word("SERVICE") for token in tokens_of(text)):
                raise Failure(403, "This endpoint makes no SERVICE calls.") from None
            raise


def _answer(task: Task) -> tuple[str, bytes]:
    def serialised(answer: Answer) -> tuple[str, bytes]:
        is_graph, output = isinstance(answer, ox.QueryTriples), _Limited(task.max_bytes)
        if not (media_type := task.graph_type if is_graph else task.results_type):
            raise Failure(406, "The Accept header allows no format for this kind of query.")
        form: Any = (ox.RdfFormat if is_graph else ox.QueryResultsFormat).from_media_type(media_type)
        answer.serialize(output, form)
        return media_type, output.getvalue()

    dataset: dict[str, Any] = {}
    try:
        if task.default_graphs or task.named_graphs:
            dataset["default_graph"] = list(map(ox.NamedNode, task.default_graphs))
            dataset["named_graphs"] = list(map(ox.NamedNode, task.named_graphs))
        return evaluate(
            _store(task.generation), with_prefixes(task.query), _ask_server, serialised, refuse_service, **dataset
        )
    except SyntaxError as error:
        raise Failure(400, f"This is {why_invalid(task.query, error)}") from None
    except (InputError, ValueError, RuntimeError) as error:
        raise Failure(400, f"{error}.") from None
    except OSError as error:
        raise Failure(503, f"The store cannot be read: {error}") from None


@lru_cache(maxsize=1)
def _store(generation: str) -> ox.Store:
    return ox.Store.read_only(generation)


def _ask_server(calls: Sequence[Call]) -> list[Any]:
    _send(("calls", calls))
    return pickle.load(sys.stdin.buffer)


def _send(message: tuple[str, Any]) -> None:
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server ends its workers itself
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    # Its thread needs no interpreter lock, and also ends a worker whose server has been killed.
    end_after = partial(faulthandler.dump_traceback_later, exit=True, file=os.open(os.devnull, os.O_WRONLY))
    with suppress(EOFError, BrokenPipeError):
        while True:
            task = pickle.load(sys.stdin.buffer)
            end_after(task.seconds)
            try:
                message: tuple[str, Any] = "answer", _answer(task)
            except Failure as failure:
                message = "failure", failure.args
            faulthandler.cancel_dump_traceback_later()
            _send(message)
