"""Telling true triples from false ones: how well it went, and hard false ones where none are given."""

from dataclasses import dataclass

import numpy as np

from rdfkge.evaluation.ranking import Scorer, query_batches
from rdfkge.evaluation.taxonomy import Taxonomy
from rdfkge.graph.adjacency import Adjacency
from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.graph.triples import from_columns, rows_by_group
from rdfkge.threads import side_by_side

_BINS = 10


@dataclass(frozen=True)
class Classification:
    true_triples: int
    false_triples: int
    accuracy: float
    f1: float
    calibration_error: float
    """The mean gap between probability and share of true triples, over ten bins of equal width, weighted by size."""
    brier: float
    reliability: list[tuple[float, float, int]]
    """For each bin that is not empty: the mean probability, the share of true triples, and their number."""

    @classmethod
    def of(cls, probabilities: Floats, true: Mask) -> "Classification":
        hits, mistakes = np.sum(true & (probabilities > 0.5)), np.sum(true != (probabilities > 0.5))
        points = [
            (float(probabilities[rows].mean()), float(true[rows].mean()), len(rows))
            for rows in by_tenth(probabilities)
            if len(rows)
        ]
        error = sum(abs(stated - share) * size for stated, share, size in points) / len(true)
        metrics = (
            1 - mistakes / len(true),
            2 * hits / (2 * hits + mistakes),
            error,
            np.mean((probabilities - true) ** 2),
        )
        accuracy, f1, error, brier = (round(float(value), 6) for value in metrics)
        reliability = [(round(stated, 4), round(share, 4), size) for stated, share, size in points]
        return cls(int(true.sum()), int((~true).sum()), accuracy, f1, error, brier, reliability)


def by_tenth(probabilities: Floats) -> list[Ids]:
    """The rows in each of ten bins of equal width."""
    return rows_by_group(np.minimum(probabilities * _BINS, _BINS - 1).astype(np.int8), _BINS)


def careful_negatives(scorer: Scorer, links: Ids, known: Adjacency, taxonomy: Taxonomy) -> tuple[Ids, Ids]:
    """The links that have one, and for each the best-scored object of another class (Pezeshkpour et al. 2020)."""
    members = taxonomy.telling
    is_typed = np.diff(members.indptr) > 0

    def objects(rows: slice) -> Ids:
        subjects, relations, answers = links[rows].T
        scores = scorer(subjects, relations)
        scores[((members[answers] @ members.T).toarray() > 0) | ~is_typed] = -np.inf
        scores[known.answers(subjects, relations)] = -np.inf
        return np.where(is_typed[answers] & (scores.max(axis=1) > -np.inf), scores.argmax(axis=1), -1)

    found = np.concatenate(side_by_side(objects, query_batches(len(links), known)))
    return links[found >= 0], from_columns(links[:, 0], links[:, 1], found)[found >= 0]
