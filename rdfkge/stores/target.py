"""What `sync` asks of the place that it publishes to."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from rdfkge.graph import literals
from rdfkge.graph.source import Source
from rdfkge.graph.terms import BLANK, Mask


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

    def writable_terms(self, source: Source) -> Mask:
        """All but the blank nodes that would not keep their identity here."""
        return source.terms.kinds() != BLANK


class Tally:
    """Counts triples as they pass. Stores may merge literals of equal value, so it gives a range."""

    def __init__(self) -> None:
        self.most = self._typed = 0
        self._values: set[object] = set()

    @property
    def fewest(self) -> int:
        return self.most - self._typed + len(self._values)

    def counting(self, triples: Iterable[str]) -> Iterator[str]:
        for triple in triples:
            self.most += 1
            if '"^^<' in triple:
                s, p, o = triple.split(" ", 2)
                self._typed += 1
                self._values.add((s, p, literals.value(o)))
            yield triple
