"""What the rest of the package asks of a place that holds named graphs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import islice

import pyoxigraph as ox

from rdfkge.graph.syntax import term_text
from rdfkge.names import SPARQL_PREFIXES

Answer = ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples
Quad = tuple[str, str, str, str]
"""Terms as N-Triples text; the last is DEFAULT_GRAPH or a graph's name."""
DEFAULT_GRAPH = str(ox.DefaultGraph())


class Store(ABC):
    name: str
    """For messages and provenance. It never holds credentials."""

    @abstractmethod
    def query(self, text: str) -> Answer: ...

    @abstractmethod
    def update(self, text: str) -> None: ...

    @abstractmethod
    def load(self, graph: str, triples: Iterable[str]) -> None:
        """Add triples, each given as `s p o`."""

    def rows(self, query: str) -> list[tuple[str, ...]]:
        """The answer to one of our own SELECT queries, as N-Triples text."""
        answer = self.query(SPARQL_PREFIXES + query)
        assert isinstance(answer, ox.QuerySolutions)
        return [tuple(map(term_text, solution)) for solution in answer]

    def triples(self, graph: str) -> list[tuple[str, ...]]:
        return self.rows(f"SELECT ?s ?p ?o WHERE {{ GRAPH {graph} {{ ?s ?p ?o }} }}")

    def count(self, pattern: str) -> int:
        ((number,),) = self.rows(f"SELECT (COUNT(*) AS ?n) WHERE {{ {pattern} }}")
        return int(number.split('"')[1])

    def size(self, graph: str) -> int:
        return self.count(f"GRAPH {graph} {{ ?s ?p ?o }}")


class LocalStore(Store):
    """A store in this process, whose quads can be listed and whose blank nodes keep their identity."""

    @abstractmethod
    def quads(self) -> Iterator[Quad]: ...


def as_text(quads: Iterable[ox.Quad]) -> Iterator[Quad]:
    for quad in quads:
        yield str(quad.subject), str(quad.predicate), term_text(quad.object), str(quad.graph_name)


def documents(statements: Iterable[str], size: int = 50_000) -> Iterator[str]:
    """N-Triples or N-Quads documents of at most `size` statements."""
    remaining = iter(statements)
    while batch := list(islice(remaining, size)):
        yield " .\n".join(batch) + " .\n"
