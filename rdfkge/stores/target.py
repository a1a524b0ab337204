"""What `sync` asks of the place that it publishes to."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from rdfkge.graph import literals
from rdfkge.graph.source import Source
from rdfkge.graph.terms import BLANK, Mask
from rdfkge.stores.store import Triple

_EXTREME_NUMBER = re.compile(r'"([+-]?0*[1-9]\d{18}[\d.]*|NaN)"\^\^<http://www\.w3\.org/2001/XMLSchema#')


@dataclass(frozen=True)
class Publication:
    run: str
    counts: dict[str, int]
    """Kept in the target, so that a later run with nothing to do can report them."""
    graphs: Mapping[str, Iterable[str]]
    """For each of RESULT_GRAPHS its distinct triples, as `s p o`. They can be gone through once."""


@dataclass(frozen=True)
class TargetState:
    run: str | None
    """The run that is published there, whole."""
    counts: dict[str, int] = field(default_factory=dict)
    union_default: bool = False
    """A plain guess would show in the default graph, as if it were a fact."""


class Target(ABC):
    name: str

    @abstractmethod
    def prepare(self, dry_run: bool) -> TargetState:
        """Before any learning: refuse content that is not ours, and finish an interrupted publication."""

    @abstractmethod
    def publish(self, publication: Publication, source: Source) -> None: ...

    @abstractmethod
    def reviews(self) -> list[Triple]: ...

    @abstractmethod
    def write_reviews(self, descriptions: Mapping[str, list[str]]) -> None:
        """Replace what the `reviews` graph says about these nodes with these triples, and leave the rest."""

    def check_access(self) -> None:  # noqa: B027
        """Before any learning: fail if the results could not be written."""

    def writable_terms(self, source: Source) -> Mask:
        """All but the terms that would not keep their identity here."""
        return source.terms.kinds() != BLANK

    def blank_identity(self, source: Source) -> str:
        """Changes when the blank nodes that results may mention are replaced by others."""
        return ""


class Tally:
    """Counts triples as they pass. Stores may merge literals of equal value, so it gives a range."""

    def __init__(self) -> None:
        self.most = 0
        self._typed: list[str] = []

    @property
    def fewest(self) -> int:
        parts = (triple.split(" ", 2) for triple in self._typed)
        values = {(s, p, literals.magnitude(o) or literals.value(o)) for s, p, o in parts}
        return self.most - len(self._typed) + len(values)

    def counted(self, triples: list[str]) -> list[str]:
        self.most += len(triples)
        self._typed += [triple for triple in triples if '"^^<' in triple]
        return triples


def is_extreme_number(term: str) -> bool:
    return bool(_EXTREME_NUMBER.match(term))
