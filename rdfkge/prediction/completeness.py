"""Estimating the share c of the true facts that a graph holds, relation by relation.

Among candidates that are all but certain, the misses are facts that the graph lacks. With a share h hidden, the
odds of a hit there are c·h / (1 - c): a ceiling that no pattern can pass. Such candidates are an anchor.
"""

from dataclasses import dataclass

import numpy as np

from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.graph.triples import rows_by_group
from rdfkge.prediction.hiding import HIDDEN_SHARE

_BOUND_ERRORS = 2.0
_ERRORS_AMONG_MANY, _MANY_HITS = 3.5, (1000, 5000)
"""Where long runs measure the odds well, a lucky short one must not beat them: it would halve every confidence."""
_SIGNIFICANT_ERRORS = 2.5
_PLATEAU_HITS = (0.25, 0.6)
"""On a plateau the odds hardly fall between these shares of the hits."""
# The next two are in log-odds.
_HEADROOM = 0.3
"""How far certainty is taken to lie above the tip of a slope."""
_SPREAD = 0.25
"""Between relations that are equally complete. It keeps one large relation from outvoting all others."""


@dataclass(frozen=True)
class Anchor:
    log_odds: float
    variance: float
    plateau: float
    """From 1, where most of the hits share these odds, to 0, where they are the tip of a slope."""
    trust: float

    @classmethod
    def of(cls, hidden_best_first: Mask, rehearsals: int) -> "Anchor":
        """The run of best candidates whose odds have the highest lower bound (after Garg et al. 2021)."""
        hits = np.cumsum(np.r_[False, hidden_best_first]) + 0.5
        # A miss comes back in every rehearsal, so there are that many times fewer independent ones.
        misses = np.cumsum(np.r_[False, ~hidden_best_first]) + rehearsals
        log_odds, variance = np.log(hits / misses), 1 / hits + rehearsals / misses
        bounds = log_odds - _BOUND_ERRORS * np.sqrt(variance)
        caution = np.interp(hits[-1] / rehearsals, _MANY_HITS, (_BOUND_ERRORS, _ERRORS_AMONG_MANY))
        tip = int(np.argmax(log_odds - caution * np.sqrt(variance)))
        upper, bulk = np.searchsorted(hits, np.multiply(_PLATEAU_HITS, hits[-1]))
        plateau = _ramp(log_odds[upper] - log_odds[bulk], 0.45, 0.2)
        # The tip was picked partly for its luck, which one standard error takes back.
        estimate = plateau * log_odds[bulk] + (1 - plateau) * (log_odds[tip] - variance[tip] ** 0.5)
        # A pattern that holds half the time looks just like a certain one in a half-complete graph.
        trust = _ramp(completeness_at(bounds[tip]), 0.5, 0.6)
        return cls(float(estimate), float(plateau * variance[bulk] + (1 - plateau) * variance[tip]), plateau, trust)

    @property
    def ceiling(self) -> float:
        return self.log_odds + _HEADROOM * (1 - self.plateau)

    @property
    def firmness(self) -> float:
        """From 0 to 1: how surely this is a certain pattern, measured well."""
        return self.plateau * self.trust * _ramp(1 / self.variance, 5, 20)

    def departure(self, typical: float) -> float:
        """How far to move from the typical ceiling to this one, from 0 to 1.

        A high anchor proves that a relation is more complete. A low one may just lack a certain pattern.
        """
        surprise = (self.log_odds - typical) ** 2 / self.variance
        pull = 1 - _SIGNIFICANT_ERRORS**2 / max(surprise, _SIGNIFICANT_ERRORS**2)
        return pull if self.log_odds > typical else pull * self.trust * self.plateau


@dataclass(frozen=True)
class Completeness:
    log_ceiling: Floats
    """By relation: the log-odds of a hit for a certain pattern."""
    trust: Floats
    """By relation, from 0 (no anchor) to 1."""
    scatter: float = 0.0
    """From 0 to 1: how likely odds just under the ceiling are to be a certain pattern's bad luck.

    That needs certain patterns to be usual, and a graph so small that the same few misses are rehearsed often.
    """

    @classmethod
    def stated(cls, completeness: float, relation_count: int) -> "Completeness":
        odds = completeness * HIDDEN_SHARE / max(1 - completeness, 1e-9)
        return cls(np.full(relation_count, np.log(odds)), np.ones(relation_count))

    @classmethod
    def estimated(
        cls, log_odds: Floats, hidden: Mask, relations: Ids, rehearsals: int, mirrored: Mask
    ) -> "Completeness":
        best_first = np.argsort(-log_odds, kind="stable")
        hidden, relations = hidden[best_first], relations[best_first]
        anchors = [Anchor.of(hidden[rows], rehearsals) for rows in rows_by_group(relations, len(mirrored))]

        # Twins are often complete by construction, which says nothing about the other relations.
        median = _median([anchor for anchor, twin in zip(anchors, mirrored, strict=True) if not twin])
        usual = ~mirrored & np.array([median is None or not anchor.departure(median) for anchor in anchors])
        pool = Anchor.of(hidden[usual[relations]], rehearsals)

        pulls = np.array([anchor.departure(pool.ceiling) if pool.trust else 1 for anchor in anchors])
        # Where the pool's ceiling is only a guess above a slope, a relation's own plateau is better evidence.
        pulls = np.maximum(pulls, (1 - pool.plateau) * np.array([anchor.firmness for anchor in anchors]))
        own_ceiling, own_trust = np.array([(anchor.ceiling, anchor.trust) for anchor in anchors]).T
        log_ceiling = pool.ceiling + pulls * (own_ceiling - pool.ceiling)
        return cls(log_ceiling, np.maximum(pool.trust, pulls * own_trust), pool.plateau * (1 - 1 / rehearsals))


def completeness_at(log_odds: float) -> float:
    return float(1 / (1 + HIDDEN_SHARE * np.exp(-log_odds)))


def _median(anchors: list[Anchor]) -> float | None:
    anchors = sorted((anchor for anchor in anchors if anchor.trust), key=lambda anchor: anchor.ceiling)
    weights = np.cumsum([anchor.trust / (_SPREAD**2 + anchor.variance) for anchor in anchors])
    return anchors[int(np.searchsorted(weights, weights[-1] / 2))].ceiling if anchors else None


def _ramp(value: float, start: float, end: float) -> float:
    return float(np.clip((value - start) / (end - start), 0, 1))
