"""Filtered ranking of subjects and objects."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit

from rdfkge.graph.adjacency import Adjacency, both_directions
from rdfkge.graph.terms import Floats, Ids
from rdfkge.threads import side_by_side, slices

Scorer = Callable[[Ids, Ids], Floats]
"""From entities and roles to a score for every entity as the answer. The caller may change the result."""

SCORES_AT_ONCE = 1 << 23


@dataclass(frozen=True)
class Metrics:
    mrr: float
    mean_rank: float
    hits_at_1: float
    hits_at_3: float
    hits_at_10: float

    @classmethod
    def of(cls, ranks: Floats) -> "Metrics":
        means = [np.mean(values) for values in (1 / ranks, ranks, ranks <= 1, ranks <= 3, ranks <= 10)]
        return cls(*(round(float(mean), 6) for mean in means))


def filtered_ranks(scorer: Scorer, links: Ids, known: Adjacency) -> Floats:
    """The rank of each link's object, then of each subject, among the entities that `known` does not give.

    A tie gets the mean of its best and worst rank.
    """
    entities, roles, answers = both_directions(links, known.relation_count).T

    def rank(rows: slice) -> Floats:
        scores = scorer(entities[rows], roles[rows])
        own = np.arange(len(scores)), answers[rows]
        thresholds = scores[own]
        scores[own] = scores[known.answers(entities[rows], roles[rows])] = np.nan
        return _ranks(scores, thresholds)

    batch = max(1, min(SCORES_AT_ONCE // known.entity_count, (len(entities) + 1) // 2))
    return np.concatenate(side_by_side(rank, slices(len(entities), batch)))


@njit(cache=True, nogil=True)
def _ranks(scores: Floats, thresholds: Floats) -> Floats:
    """NaN scores take no part, but a NaN threshold ranks last."""
    ranks = np.empty(len(scores))
    for row in range(len(scores)):
        line, threshold, halves = scores[row], thresholds[row], 0
        for column in range(len(line)):
            halves += (line[column] > threshold) + (line[column] >= threshold)
        ranks[row] = len(line) if np.isnan(threshold) else 1 + halves / 2
    return ranks
