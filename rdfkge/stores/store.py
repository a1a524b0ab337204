"""What the rest of the package asks of a place that holds named graphs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched

import pyoxigraph as ox

from rdfkge.errors import CutShort, StoreError
from rdfkge.graph.syntax import term_text
from rdfkge.names import SPARQL_PREFIXES

Answer = ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples
Triple = tuple[str, str, str]
Quad = tuple[str, str, str, str]
"""Terms as N-Triples text; the last is DEFAULT_GRAPH or a graph's name."""
DEFAULT_GRAPH = str(ox.DefaultGraph())
VIRTUOSO_SYSTEM_GRAPHS = [
    "<http://www.openlinksw.com/schemas/virtrdf#>",
    "<http://www.w3.org/ns/ldp#>",
    "<http://localuriqaserver/sparql>",
    "<urn:core:services:sparql>",
    "<urn:activitystreams-owl:map>",
]


class Store(ABC):
    name: str
    """For messages and provenance. It never holds credentials."""

    @abstractmethod
    def query(self, text: str) -> Answer: ...

    @abstractmethod
    def update(self, text: str) -> None:
        """It must be harmless to repeat."""

    @abstractmethod
    def load(self, graph: str, triples: Sequence[str]) -> None:
        """Add triples, each given as `s p o`. The first call is for an empty graph."""

    def own_query(self, text: str) -> Answer:
        """A SELECT query about what is stored, without what the store infers."""
        return self.query(text)

    def update_once(self, text: str) -> None:
        self.update(text)

    def first_update(self, text: str, took_effect: Callable[[], bool]) -> None:
        """Any writing starts with this, which shows whether and where the store takes updates."""
        self.update(text)
        if not took_effect():
            raise StoreError(f"{self.name} accepted an update but does not show it")

    @property
    def is_virtuoso(self) -> bool:
        return False

    @property
    def takes_graphs(self) -> bool:
        return True

    @property
    def takes_triple_terms(self) -> bool:
        return True

    def rows(self, query: str) -> list[tuple[str, ...]]:
        """The short answer to one of our own SELECT queries, as N-Triples text."""
        # Not in a variable: a retried error keeps this frame alive, and only its own thread may free an answer.
        return self._as_rows(self.own_query(SPARQL_PREFIXES + query))

    def _as_rows(self, answer: Answer) -> list[tuple[str, ...]]:
        if not isinstance(answer, ox.QuerySolutions):
            raise StoreError(f"{self.name} did not answer a SELECT query with a table; is it the query URL?")
        return [tuple(map(term_text, solution)) for solution in answer]

    def matching(self, pattern: str) -> list[Triple]:
        """Every distinct ?s ?p ?o of a pattern that uses no prefixes."""
        return [(s, p, o) for s, p, o in self.rows(f"SELECT DISTINCT ?s ?p ?o WHERE {{ {pattern} }}")]

    def count(self, pattern: str) -> int:
        match self.rows(f"SELECT (COUNT(*) AS ?n) WHERE {{ {pattern} }}"):
            case [(number,)] if number.startswith('"') and number.split('"')[1].isdecimal():
                return int(number.split('"')[1])
        raise CutShort(f"{self.name} answered a COUNT without a number, as some stores do at a time limit")

    def has(self, pattern: str) -> bool:
        return bool(self.count(f"{{ SELECT (1 AS ?one) WHERE {{ {pattern} }} LIMIT 1 }}"))

    def size(self, graph: str) -> int:
        return self.count(f"GRAPH {graph} {{ ?s ?p ?o }}")


class LocalStore(Store):
    """A store in this process, whose quads can be listed and whose blank nodes keep their identity."""

    @abstractmethod
    def quads(self) -> Iterator[Quad]: ...


def as_text(quads: Iterable[ox.Quad]) -> Iterator[Quad]:
    for quad in quads:
        yield str(quad.subject), str(quad.predicate), term_text(quad.object), str(quad.graph_name)


def batches[T](items: Iterable[T], size: int = 50_000) -> Iterator[list[T]]:
    return map(list, batched(items, size))


def document(statements: Sequence[str]) -> str:
    """N-Triples or N-Quads."""
    return " .\n".join(statements) + " .\n"


def documents(statements: Iterable[str]) -> Iterator[str]:
    return map(document, batches(statements))
