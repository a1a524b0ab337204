"""How much work is spent on a graph. Past a size it grows more slowly than the graph."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from rdfkge.graph.links import LARGE, Links
from rdfkge.graph.terms import Floats, Ids

_LEAST_PER_LINK = 0.25
_REHEARSED_LINKS, _LINKS_AT_ONCE = 500_000, 100_000
_MIN_REHEARSED = 300
"""Of a relation's links."""


@dataclass(frozen=True)
class Effort:
    per_link: float = 1.0
    """The share of the usual candidates, and of the usual work for each."""
    room: float = 1.0
    """The share of the usual memory for rules and candidates."""

    @classmethod
    def for_links(cls, links: Links, room: float = 1.0) -> "Effort":
        return cls(max(_LEAST_PER_LINK, (LARGE / max(links.whole_size, LARGE)) ** 0.5), room)

    @property
    def may_approximate(self) -> bool:
        return self.per_link < 1

    @property
    def links_at_once(self) -> float:
        """Of one relation, whose candidates are held together."""
        return _LINKS_AT_ONCE * self.room / self.per_link

    def rehearsed_shares(self, sizes: Ids) -> Floats:
        """Of relations with these numbers of links. A sample grows with the root of its relation."""
        wanted = _REHEARSED_LINKS * self.room

        def samples(factor: float) -> Floats:
            return np.minimum(sizes, np.maximum(_MIN_REHEARSED, factor * np.sqrt(sizes)))

        if sizes.sum() <= wanted:
            return np.ones(len(sizes))
        is_spent = samples(0).sum() >= wanted
        factor = 0 if is_spent else brentq(lambda x: samples(x).sum() - wanted, 0, sizes.max() ** 0.5 + 1)
        return np.where(sizes, samples(factor) / np.maximum(sizes, 1), 1)
