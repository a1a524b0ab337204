"""Proposing links: the embedding's best answers, for entities that plausibly have a role, among those that fit."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.vector_math import fast_exp, largest
from rdfkge.graph.adjacency import Adjacency
from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.prediction.profiles import Profiles
from rdfkge.threads import slices

MIN_PLAUSIBILITY = 0.02
PAIRS_PER_LINK = 10_000
"""How many pairs of a relation are scored at most, for each link that it has."""
CANDIDATES_PER_LINK = 8
_MIN_PAIRS, _MIN_CANDIDATES = 1_000_000, 500
_MIN_ANSWERS, _MAX_ANSWERS = 4, 64
_SCORES_AT_ONCE = 1 << 21
_EXCLUDED = np.float32(-1e30)


@dataclass(frozen=True)
class Side:
    """One end of a relation: the entities that may stand there, and what is known of each as a query."""

    role: int
    entities: Ids
    highest_plausibility: Floats
    lowest_plausibility: Floats
    known_answers: Ids


@dataclass(frozen=True)
class Ranked:
    """For each entity of a side, the new answers that score best."""

    answers: Ids
    """Positions in the other side, best first; -1 pads."""
    scores: Floats
    log_total: Floats
    """Log of the sum of exp(score) over all new answers."""
    known_mean: Floats
    """Of the known answers' scores; NaN if there are none."""


@dataclass(frozen=True)
class Proposal:
    """The candidates of one relation."""

    sides: tuple[Side, Side]
    ranked: tuple[Ranked, Ranked]
    pairs: Ids
    """Positions in the subjects' and in the objects' side."""
    promise: Floats
    """A rough log of the chance that each is missing."""

    @property
    def links(self) -> Ids:
        subjects, objects = self.sides
        relation = np.full(len(self.pairs), subjects.role)
        return np.stack([subjects.entities[self.pairs[:, 0]], relation, objects.entities[self.pairs[:, 1]]], axis=1)


def propose(
    embedding: Embedding, known: Adjacency, profiles: Profiles, relation: int, eligible: tuple[Mask, Mask]
) -> Proposal | None:
    """`eligible` marks the entities that a prediction may have as its subject, and as its object."""
    sides = [_side(known, profiles, relation + end * known.relation_count, eligible[end]) for end in (0, 1)]
    link_count = int(sides[0].known_answers.sum())
    if not link_count or not len(sides[1].entities):
        return None
    subjects, objects = _within_budget(sides[0], sides[1], max(_MIN_PAIRS, PAIRS_PER_LINK * link_count))
    forward, backward = (_rank(embedding, known, *pair) for pair in ((subjects, objects), (objects, subjects)))

    pairs, promises = [], []
    for side, ranked, order in ((subjects, forward, 1), (objects, backward, -1)):
        queries, places = np.nonzero(ranked.answers >= 0)
        pairs.append(np.stack([queries, ranked.answers[queries, places]], axis=1)[:, ::order])
        share = ranked.scores[queries, places] - ranked.log_total[queries]
        promises.append(share + np.log(_expected_missing(side)[queries]))
    pair_table, promise = np.concatenate(pairs), np.concatenate(promises)
    best_first = np.argsort(-promise, kind="stable")
    keys = pair_table[best_first, 0].astype(np.int64) * len(objects.entities) + pair_table[best_first, 1]
    kept = best_first[np.sort(np.unique(keys, return_index=True)[1])]
    kept = kept[: max(_MIN_CANDIDATES, CANDIDATES_PER_LINK * link_count)]
    return Proposal((subjects, objects), (forward, backward), pair_table[kept], promise[kept]) if len(kept) else None


def _side(known: Adjacency, profiles: Profiles, role: int, eligible: Mask) -> Side:
    counts = known.span(np.arange(known.entity_count), role)[1]
    highest, lowest = profiles.plausibility(role, counts > 0)
    entities = np.flatnonzero(eligible & ((counts > 0) | (highest >= MIN_PLAUSIBILITY)))
    return Side(role, entities, highest[entities], lowest[entities], counts[entities])


def _expected_missing(side: Side) -> Floats:
    """Roughly, up to a factor: an entity that has many values lacks more of them."""
    counts = side.known_answers
    several = (np.count_nonzero(counts > 1) + 0.1) / (np.count_nonzero(counts) + 1)
    return np.where(counts > 0, counts * several, side.highest_plausibility)


def _within_budget(subjects: Side, objects: Side, pairs: int) -> tuple[Side, Side]:
    """The most plausible of each side, the longer side being cut first."""
    shorter = min(len(subjects.entities), len(objects.entities))
    limit = max(int(pairs**0.5), pairs // shorter)

    def cut(side: Side) -> Side:
        kept = np.sort(np.argsort(-(side.known_answers + side.highest_plausibility), kind="stable")[:limit])
        return Side(side.role, **{name: column[kept] for name, column in vars(side).items() if name != "role"})

    return cut(subjects), cut(objects)


def _rank(embedding: Embedding, known: Adjacency, side: Side, other: Side) -> Ranked:
    scorer = embedding.scorer(other.entities)
    column_of = np.full(known.entity_count, -1, np.int32)
    column_of[other.entities] = np.arange(len(other.entities))
    wanted = np.minimum(_MIN_ANSWERS + side.known_answers, _MAX_ANSWERS)
    shape = len(side.entities), int(wanted.max())
    answers, best = np.full(shape, -1, np.int32), np.full(shape, _EXCLUDED, np.float32)
    log_total, known_mean = np.empty(len(wanted), np.float32), np.empty(len(wanted), np.float32)
    for rows in slices(len(wanted), max(64, _SCORES_AT_ONCE // len(other.entities))):
        entities = side.entities[rows]
        scores = scorer(entities, np.full(len(entities), side.role))
        queries, stated = known.answers(entities, side.role)
        queries, columns = queries[column_of[stated] >= 0], column_of[stated][column_of[stated] >= 0]
        with np.errstate(invalid="ignore"):
            sums = np.bincount(queries, scores[queries, columns], len(entities))
            known_mean[rows] = sums / np.bincount(queries, minlength=len(entities))
        scores[queries, columns] = _EXCLUDED
        if not known.has_loops[side.role]:
            both = np.flatnonzero(column_of[entities] >= 0)
            scores[both, column_of[entities[both]]] = _EXCLUDED
        _best_of_rows(scores, wanted[rows], answers[rows], best[rows], log_total[rows])
    return Ranked(answers, best, log_total, known_mean)


@njit(cache=True, nogil=True, fastmath=True)
def _best_of_rows(scores: Floats, wanted: Ids, answers: Ids, best: Floats, log_total: Floats) -> None:
    for query in range(len(scores)):
        row, last = scores[query], wanted[query] - 1
        top, total, threshold = largest(row, _EXCLUDED), np.float32(0), _EXCLUDED
        for column in range(len(row)):
            total += fast_exp(row[column] - top)
        log_total[query] = top + np.log(total)
        for column in range(len(row)):
            if row[column] > threshold:
                place = last
                while place > 0 and best[query, place - 1] < row[column]:
                    best[query, place], answers[query, place] = (
                        best[query, place - 1],
                        answers[query, place - 1],
                    )
                    place -= 1
                best[query, place], answers[query, place] = row[column], column
                threshold = best[query, last]
