"""Estimating the memory that a job needs, and economising until it fits.

The figures are in bytes, and were fitted to the peaks of whole runs, with a margin.
"""

import math
from dataclasses import dataclass

import numpy as np

from rdfkge.errors import InputError
from rdfkge.graph.source import Source
from rdfkge.graph.terms import LITERAL
from rdfkge.memory import TO_MAKE_AN_ESTIMATE, machine_memory
from rdfkge.settings import GB

_NARROWEST = 64
_LIBRARIES, _FOR_LEARNING = 1200e6, 300e6
"""All that the libraries take, and the part of that which comes only once learning starts."""
_PER_TERM, _PER_CHARACTER, _PER_FACT = 250, 3, 120
_PER_LINK, _PER_ENTITY = 200, 700
_PER_WEIGHT_IN_TRAINING, _PER_WEIGHT_LATER = 22, 8
_PER_EXAMINED_LINK, _PER_RELATION, _PER_RULE = 3000, 500_000, 130
_MOST_EXAMINED, _RULES_PER_LINK, _MOST_RULES = 500_000, 32, 4_000_000
_PER_RANKED_LINK, _MOST_RANKED = 4000, 100_000
_ECONOMIES = (1, 1), (0.5, 1), (0.5, 2), (0.25, 2), (0.25, 4), (0.1, 4), (0.1, 8)
"""In the order in which they are tried: the room for rules and candidates, and a divisor of the width."""


@dataclass(frozen=True)
class Footprint:
    source: Source
    facts: int
    """With the entailed ones, as the links."""
    links: int
    entities: int
    relations: int = 0
    rehearsals: int = 1

    @classmethod
    def before_reasoning(cls, source: Source) -> "Footprint":
        is_entity = source.terms.kinds() < LITERAL
        links = np.count_nonzero(is_entity[source.triples[:, 2]])
        return cls(source, len(source.triples), int(links), int(np.count_nonzero(is_entity)))

    def require_room_to_reason(self, budget: int | None) -> None:
        """The estimate is better after reasoning, so a refusal waits for it if it can."""
        if self._held() + self._indexes() / 2 - _FOR_LEARNING > max(budget or machine_memory(), TO_MAKE_AN_ESTIMATE):
            self.fitted(budget, 2 * _NARROWEST, may_narrow=True)

    def fitted(self, budget: int | None, width: int, may_narrow: bool) -> tuple[float, int]:
        """The room, and the divisor of the entities' `width`. Without a budget, the machine's memory is one."""
        limit, held, needs = budget or machine_memory(), self._held(), {}
        for room, wanted in _ECONOMIES:
            divisor = max(1, min(wanted, width // _NARROWEST)) if may_narrow else 1
            needs[room, divisor] = held + self._at_its_peak(room, width // divisor)
            if needs[room, divisor] <= limit:
                return room, divisor
        least, usual = (f"{math.ceil(10 * pick(needs.values()) / GB) / 10:g}GB" for pick in (min, max))
        available = f"--memory is {limit / GB:g}GB" if budget else f"this machine has {limit / GB:.1f}GB"
        raise InputError(
            f"this job needs about {least} of memory at least, and {usual} with its usual settings, but {available}; "
            "allow more, or read a part with --graph or `rdfkge subset`"
        )

    def _held(self) -> float:
        terms = self.source.terms
        return (
            _LIBRARIES + _PER_TERM * len(terms) + _PER_CHARACTER * sum(map(len, terms.texts)) + _PER_FACT * self.facts
        )

    def _indexes(self) -> float:
        return _PER_LINK * self.links + _PER_ENTITY * self.entities

    def _at_its_peak(self, room: float, width: int) -> float:
        weights, indexes = self.entities * width, self._indexes()
        examined = _PER_EXAMINED_LINK * min(self.links, _MOST_EXAMINED * room) + _PER_RELATION * self.relations
        examined *= (1 + self.rehearsals) / 2
        rules = _PER_RULE * min(_RULES_PER_LINK * self.links, _MOST_RULES * room)
        training = indexes / 2 + examined / 2 + _PER_WEIGHT_IN_TRAINING * weights
        ranker = _PER_RANKED_LINK * min(self.links * self.rehearsals, _MOST_RANKED * room**0.5)
        return max(training, indexes + examined + rules + ranker + _PER_WEIGHT_LATER * weights)
