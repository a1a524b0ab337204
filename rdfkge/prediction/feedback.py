"""Learning from people's answers, after Colt (Loster et al. 2021).

A Gaussian process gives each prediction a shift in log odds. Two predictions shift alike if they share their
predicate, their best rule, or have similar ends in the embedding. So a few answers correct a predicate's
calibration, and more of them single out rules and kinds of entity.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit, logit

from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.threads import slices

# Variances of the shift, by what two predictions have in common.
_OVERALL, _OF_PREDICATE, _OF_SLOPE, _OF_RULE, _OF_LIKENESS = 0.25, 2.0, 0.05, 0.5, 0.5
_SHARPNESS = 4.0
"""Likeness falls to 1/e where the mean cosine of the two ends is 1 - 1/this."""
_EXTREME = 0.01
MAX_ANSWERS = 2000
"""The latest are used, since the work is cubic."""
_POOL = 1200
_NEWTON_STEPS = 30


@dataclass(frozen=True)
class Items:
    """Predictions, open or answered."""

    confidence: Floats
    """Before any answers."""
    links: Ids
    rules: Ids
    """A number for the best rule, or -1."""

    def __getitem__(self, rows: Ids | slice) -> "Items":
        return Items(self.confidence[rows], self.links[rows], self.rules[rows])

    def __len__(self) -> int:
        return len(self.rules)

    @property
    def log_odds(self) -> Floats:
        return logit(np.clip(self.confidence, _EXTREME, 1 - _EXTREME))


class Feedback:
    def __init__(self, answered: Items, accepted: Mask, directions: Floats) -> None:
        """`directions` are unit vectors by entity. The posterior is Laplace's (Rasmussen and Williams 2006, 3.4)."""
        self._answered, self._directions = answered[-MAX_ANSWERS:], directions
        accepted, prior = accepted[-MAX_ANSWERS:], self._answered.log_odds
        kernel, self._pulls = self._kernel(self._answered, self._answered), np.zeros(len(prior))
        for _ in range(_NEWTON_STEPS if len(prior) else 0):
            shifts = kernel @ self._pulls
            chances = expit(prior + shifts)
            # As if each answer were a measurement of its shift, with this much noise.
            noise = 1 / np.maximum(chances * (1 - chances), 1e-4)
            self._factor = cho_factor(kernel + np.diag(noise))
            step = cho_solve(self._factor, shifts + noise * (accepted - chances)) - self._pulls
            largest = np.abs(kernel @ step).max()
            self._pulls += step / max(1, largest / 2)  # a full step from far away overshoots
            if largest < 1e-3:
                break

    def confidence(self, items: Items) -> Floats:
        if not len(self._answered):
            return items.confidence
        shifts = np.concatenate(
            [
                np.empty(0),
                *(self._kernel(items[rows], self._answered) @ self._pulls for rows in slices(len(items), 4096)),
            ]
        )
        return expit(logit(np.clip(items.confidence, 1e-9, 1 - _EXTREME / 10)) + shifts)

    def most_informative(self, items: Items, count: int) -> Ids:
        """The places of those whose answers, one after the other, most reduce the doubt about all the items."""
        places = np.sort(np.random.default_rng(len(self._answered)).permutation(len(items))[:_POOL])
        pool = items[places]
        covariance = self._kernel(pool, pool)
        if len(self._answered):
            across = self._kernel(self._answered, pool)
            covariance -= across.T @ cho_solve(self._factor, across)
        # The chance of a yes, allowing for the doubt about the shift.
        chances = expit(
            logit(np.clip(self.confidence(pool), _EXTREME, 1 - _EXTREME))
            / np.sqrt(1 + np.pi / 8 * covariance.diagonal())
        )
        spread, chosen = chances * (1 - chances), list[int]()
        for _ in range(min(count, len(pool))):
            surprise = covariance.diagonal() + 1 / spread
            gain = spread @ np.square(covariance) / surprise
            gain[chosen] = -1
            chosen.append(best := int(gain.argmax()))
            covariance -= np.outer(covariance[best], covariance[best] / surprise[best])
        return places[chosen]

    def _kernel(self, rows: Items, columns: Items) -> Floats:
        kernel = np.full((len(rows), len(columns)), _OVERALL)
        for relation in np.intersect1d(rows.links[:, 1], columns.links[:, 1]).tolist():
            places = [np.flatnonzero(items.links[:, 1] == relation) for items in (rows, columns)]
            left, right = rows[places[0]], columns[places[1]]
            ends = (self._directions[left.links[:, end]] @ self._directions[right.links[:, end]].T for end in (0, 2))
            kernel[np.ix_(*places)] += (
                _OF_PREDICATE
                + _OF_SLOPE * np.outer(left.log_odds, right.log_odds)
                + _OF_RULE * (left.rules[:, None] == right.rules)
                + _OF_LIKENESS * np.exp(_SHARPNESS * (sum(ends) / 2 - 1))
            )
        return kernel
