"""From the ranker's scores to the probability that a candidate is true (docs/confidence.md)."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit

from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.prediction.completeness import Completeness

_HITS_PER_BIN = 40
_ALL_BUT_CERTAIN = 0.985
"""An anchor's own chance of being true."""
_NEAR_CEILING = (0.6, 0.9)
_TIE_BREAK = 0.02
"""This much of a confidence follows the raw score, so that near-certain predictions keep their order."""


@dataclass(frozen=True)
class Calibration:
    """A candidate's odds of being hidden, as a share of its relation's ceiling, are its chance of being true."""

    knots: Floats
    log_shares: Floats
    completeness: Completeness

    @classmethod
    def fitted(cls, log_odds: Floats, hidden: Mask, relations: Ids, completeness: Completeness) -> "Calibration":
        log_ceiling = completeness.log_ceiling[relations]
        order = np.argsort(log_ceiling - log_odds, kind="stable")
        # A complete relation has hits without misses, which would bend the curve for all others.
        weights = np.exp(np.minimum(np.median(completeness.log_ceiling) - log_ceiling, 0))
        scores, hits = (log_odds - log_ceiling)[order], (hidden * weights)[order]
        last_bin = max(0, int(hits.sum()) // _HITS_PER_BIN - 1)
        bins = np.minimum((np.cumsum(hits) - hits) // _HITS_PER_BIN, last_bin).astype(int)
        exposure = np.bincount(bins, (np.exp(log_ceiling) * weights * ~hidden)[order]) + 1
        fitted = isotonic_regression(np.bincount(bins, hits) / exposure, weights=exposure, increasing=False)
        # One knot for each level of the fit, so that the curve between them rises strictly.
        level = np.searchsorted(fitted.blocks, bins, side="right") - 1
        knots = np.log(np.bincount(level, np.exp(scores)) / np.bincount(level))[::-1]
        return cls(knots, np.log(fitted.x[fitted.blocks[:-1]] + 1e-12)[::-1], completeness)

    def of_odds(self, log_odds: Floats, relations: Ids) -> Floats:
        """The confidence, where the odds of being hidden are already calibrated."""
        trust = self.completeness.trust[relations]
        share = np.minimum(np.exp(log_odds - self.completeness.log_ceiling[relations]), 1)
        return trust * _ALL_BUT_CERTAIN * share + (1 - trust) * expit(log_odds)

    def confidence(self, log_odds: Floats, relations: Ids) -> tuple[Floats, Floats]:
        """The confidence, and its floor: what it would be if the graph lacked no more than was hidden."""
        log_ceiling, trust = self.completeness.log_ceiling[relations], self.completeness.trust[relations]
        scores = log_odds - log_ceiling
        log_share = np.interp(scores, self.knots, self.log_shares) + np.minimum(scores - self.knots[0], 0)
        hit_chance = expit(log_share + log_ceiling)
        share = np.minimum(np.exp(log_share), 1)
        share += self.completeness.scatter * (1 - share) * np.interp(share, _NEAR_CEILING, (0, 1))
        blended = trust * _ALL_BUT_CERTAIN * share + (1 - trust) * hit_chance
        confidence = blended * (1 - _TIE_BREAK * expit(-scores))
        return confidence, np.minimum(confidence, hit_chance)
