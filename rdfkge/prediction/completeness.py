"""Estimating the share c of the true facts that a graph holds, relation by relation.

Among candidates that are all but certain, the misses are facts that the graph lacks. With a share h hidden, the
odds of a hit there are c·h / (1 - c), the highest that any pattern can reach. Such candidates are an anchor.
"""

from dataclasses import dataclass

import numpy as np

from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.prediction.hiding import HIDDEN_SHARE

_STANDARD_ERRORS = 2.0
_PLATEAU_SLOPE = 0.1
_HEADROOM = 0.25
_SPREAD = 0.25
"""How far relations are expected to differ, in log-odds, before their own anchors are seen."""


@dataclass(frozen=True)
class Anchor:
    log_odds: float
    variance: float
    plateau: float
    """From 1, where most of the relation's hits share these odds, to 0, where they are the tip of a slope."""

    @property
    def ceiling(self) -> float:
        """The tip of a slope is not yet certain, so certainty lies above it."""
        return self.log_odds + _HEADROOM * (1 - self.plateau)

    @property
    def trust(self) -> float:
        """A pattern that holds half the time looks just like a certain one in a half-complete graph."""
        cautious = completeness_at(self.log_odds - self.variance**0.5)
        return self.plateau * _ramp(cautious, 0.52, 0.64) + (1 - self.plateau) * _ramp(cautious, 0.7, 0.85)


@dataclass(frozen=True)
class Completeness:
    log_ceiling: Floats
    """By relation: the log-odds of a hit for a certain pattern."""
    trust: Floats
    """By relation, from 0 (no anchor) to 1."""

    @classmethod
    def stated(cls, completeness: float, relation_count: int) -> "Completeness":
        odds = completeness * HIDDEN_SHARE / max(1 - completeness, 1e-9)
        return cls(np.full(relation_count, np.log(odds)), np.ones(relation_count))

    @classmethod
    def estimated(
        cls, log_odds: Floats, hidden: Mask, relations: Ids, rehearsals: int, mirrored: Mask
    ) -> "Completeness":
        order = np.lexsort((-log_odds, relations))
        parts = np.split(hidden[order], np.searchsorted(relations[order], np.arange(1, len(mirrored))))
        anchors = [_anchor(hits, rehearsals) for hits in parts]
        # Twins are often complete by construction, which says nothing about the other relations.
        typical, pool_trust = _typical([anchor for anchor, twin in zip(anchors, mirrored, strict=True) if not twin])
        return cls(*np.array([_shrunk(anchor, typical, pool_trust) for anchor in anchors]).T)


def completeness_at(log_odds: float) -> float:
    return float(1 / (1 + HIDDEN_SHARE * np.exp(-log_odds)))


def _anchor(hidden_best_first: Mask, rehearsals: int) -> Anchor:
    """The run of best candidates whose odds have the highest lower bound (after Garg et al. 2021)."""
    hits = np.cumsum(np.r_[False, hidden_best_first]) + 0.5
    # A miss comes back in every rehearsal, so there are that many times fewer independent ones.
    misses = np.cumsum(np.r_[True, ~hidden_best_first]) - 1 + rehearsals
    log_odds, variance = np.log(hits / misses), 1 / hits + rehearsals / misses
    bounds = log_odds - _STANDARD_ERRORS * np.sqrt(variance)
    best = int(np.argmax(bounds))
    # That run was picked for being lucky. A plateau is measured whole: as far as the odds stay near the bound.
    widest = int(np.flatnonzero(bounds >= bounds[best] - _PLATEAU_SLOPE)[-1])
    plateau = _ramp(hits[widest] / hits[-1], 0.35, 0.7)
    estimate = plateau * log_odds[widest] + (1 - plateau) * log_odds[best]
    return Anchor(float(estimate), float(plateau * variance[widest] + (1 - plateau) * variance[best]), plateau)


def _typical(anchors: list[Anchor]) -> tuple[float, float]:
    """The weighted median of the anchors, and how far to trust it."""
    anchors = sorted(anchors, key=lambda anchor: anchor.ceiling)
    weights = np.cumsum([anchor.trust * _SPREAD**2 / (_SPREAD**2 + anchor.variance) for anchor in anchors])
    if not anchors or not weights[-1]:
        return 0.0, 0.0
    return anchors[int(np.searchsorted(weights, weights[-1] / 2))].ceiling, _ramp(weights[-1], 0, 0.6)


def _shrunk(anchor: Anchor, typical: float, pool_trust: float) -> tuple[float, float]:
    """A high anchor proves that a relation is more complete. A low one may just lack a certain pattern."""
    own_trust = anchor.trust * _ramp(1 / anchor.variance, 0, 8)
    if not pool_trust:
        return anchor.ceiling, own_trust
    pull = _SPREAD**2 / (_SPREAD**2 + anchor.variance)
    if anchor.ceiling < typical:
        pull *= anchor.trust * anchor.plateau
    proven = anchor.log_odds - _STANDARD_ERRORS * anchor.variance**0.5
    return max(typical + pull * (anchor.ceiling - typical), proven), max(pool_trust, own_trust)


def _ramp(value: float, start: float, end: float) -> float:
    return float(np.clip((value - start) / (end - start), 0, 1))
