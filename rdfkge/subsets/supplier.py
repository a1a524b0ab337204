"""What cutting a subset asks of a dump or an endpoint."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Set
from dataclasses import dataclass

from rdfkge.graph.hashing import digest
from rdfkge.stores.store import Triple

NO_TERM = "<urn:rdfkge:ns#none>"
"""Fills the predicate and the object where only subjects are wanted."""


@dataclass(frozen=True)
class Ask:
    """The triples whose terms are among these. None allows any."""

    subjects: Set[str] | None = None
    predicates: Set[str] | None = None
    objects: Set[str] | None = None
    only_blank: bool = False
    """Only triples with a blank node."""
    spare_best: bool = False
    """The supplier may leave out links to Wikibase statements of the best rank."""

    @property
    def columns(self) -> tuple[Set[str] | None, ...]:
        return self.subjects, self.predicates, self.objects

    @property
    def is_empty(self) -> bool:
        return any(column is not None and not column for column in self.columns)

    @property
    def key(self) -> str:
        return digest(repr([self.only_blank, *(column and sorted(column) for column in self.columns)]))

    def matches(self, s: str, p: str, o: str) -> bool:
        return (
            (self.subjects is None or s in self.subjects)
            and (self.predicates is None or p in self.predicates)
            and (self.objects is None or o in self.objects)
            and (not self.only_blank or "_" in (s[0], o[0]))
        )


class Supplier(ABC):
    def __init__(self, languages: Sequence[str]) -> None:
        self.languages = languages

    @abstractmethod
    def find(self, *asks: Ask) -> list[Triple]:
        """Without literals in other languages. For a dump each call is a pass over all of it."""

    @abstractmethod
    def holders(self, ask: Ask, limit: int) -> list[str]:
        """At most this many of the IRIs that are subjects of such triples."""

    @abstractmethod
    def look_up(self, ask: Ask) -> list[Triple]:
        """Cheaply, among `vocabulary.LOOKED_UP`."""

    @abstractmethod
    def axioms(self, ask: Ask) -> list[Triple]:
        """Cheaply, among `vocabulary.AXIOMS`, with blank nodes that keep their labels from call to call."""

    def is_readable(self, term: str) -> bool:
        if term[0] != '"' or term[-1] in '">':
            return True
        tag = term[term.rindex("@") + 1 :]
        return any(f"{tag}-".startswith(f"{language}-") for language in self.languages)
