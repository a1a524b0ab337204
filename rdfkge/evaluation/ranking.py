"""Filtered ranking of subjects and objects."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numba import njit
from torch import Tensor

from rdfkge.errors import InputError
from rdfkge.graph.adjacency import Adjacency, both_directions
from rdfkge.graph.terms import Floats, Ids
from rdfkge.threads import side_by_side, slices

Scorer = Callable[[Ids, Ids], Floats]
"""From entities and roles to a score for every entity as the answer. The caller may change the result."""

SCORES_AT_ONCE = 1 << 23
SCORES_AT_ONCE_ON_DEVICE = 1 << 26
_MIN_QUERIES_AT_ONCE = 32
"""Fewer would read the table of a million entities too often."""


@dataclass(frozen=True)
class DeviceScorer:
    """A `Scorer` whose scores arise on a GPU. They are ranked there, since copying them takes far longer."""

    device: torch.device
    on_device: Callable[[Ids, Ids], Tensor]

    def __call__(self, entities: Ids, roles: Ids) -> Floats:
        def on_host(rows: slice) -> Tensor:
            scores = self.on_device(entities[rows], roles[rows])
            return torch.empty(scores.shape, pin_memory=scores.is_cuda).copy_(scores)

        parts = in_chunks_that_fit(on_host, len(entities), len(entities))
        return (torch.cat(parts) if len(parts) > 1 else parts[0]).numpy()


def in_chunks_that_fit[T](work: Callable[[slice], T], length: int, size: int) -> list[T]:
    """Halves the chunks whenever the device runs out of memory."""
    parts: list[T] = []
    start = 0
    while start < length or not parts:
        try:
            parts.append(work(slice(start, start + size)))
            start += size
        except torch.OutOfMemoryError:
            if size <= 1:
                raise InputError("the GPU has too little free memory to score one query; use --device cpu") from None
            size //= 2
    return parts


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
    """A tie gets the mean of its best and worst rank."""
    return rank_bounds(scorer, links, known).mean(axis=1)


def with_ties(bounds: Ids, rule: str, seed: int) -> Floats:
    best, worst = bounds.T
    if rule == "random":
        return np.random.default_rng(seed).integers(best, worst, endpoint=True).astype(float)
    return {"best": best, "worst": worst, "mean": (best + worst) / 2}[rule].astype(float)


def rank_bounds(scorer: Scorer, links: Ids, known: Adjacency) -> Ids:
    """The best and worst rank of each link's object, then of each subject, among the entities that `known` lacks."""
    edges = both_directions(links, known.relation_count)
    # Some models do work for each role among the queries that they score together.
    order, ranks = np.argsort(edges[:, 1], kind="stable"), np.empty((len(edges), 2), np.int64)
    entities, roles, answers = edges[order].T
    if isinstance(scorer, DeviceScorer):
        ranks[order] = _ranks_on_device(scorer, entities, roles, answers, known)
    else:
        ranks[order] = _ranks_on_host(scorer, entities, roles, answers, known)
    return ranks


def best_new_answers(scorer: Scorer, queries: Ids, known: Adjacency, count: int) -> Ids:
    """For each (entity, role), up to `count` edges that `known` does not have."""

    def best(rows: slice) -> Ids:
        entities, roles = queries[rows].T
        scores = scorer(entities, roles)
        scores[known.answers(entities, roles)] = -np.inf
        top = torch.from_numpy(scores).topk(min(count, known.entity_count))
        asking, places = np.nonzero(top.values.numpy() > -np.inf)
        return np.stack([entities[asking], roles[asking], top.indices.numpy()[asking, places]], axis=1)

    return np.concatenate(side_by_side(best, query_batches(len(queries), known)))


def query_batches(query_count: int, known: Adjacency) -> list[slice]:
    size = max(_MIN_QUERIES_AT_ONCE, SCORES_AT_ONCE // known.entity_count)
    return slices(query_count, max(1, min(size, (query_count + 1) // 2)))


def _ranks_on_host(scorer: Scorer, entities: Ids, roles: Ids, answers: Ids, known: Adjacency) -> Ids:
    def rank(rows: slice) -> Ids:
        scores = scorer(entities[rows], roles[rows])
        own = np.arange(len(scores)), answers[rows]
        thresholds = scores[own]
        scores[own] = scores[known.answers(entities[rows], roles[rows])] = np.nan
        return _ranks(scores, thresholds)

    return np.concatenate(side_by_side(rank, query_batches(len(entities), known)))


def _ranks_on_device(scorer: DeviceScorer, entities: Ids, roles: Ids, answers: Ids, known: Adjacency) -> Ids:
    starts, counts = known.span(entities, roles)
    others = torch.as_tensor(known.others, device=scorer.device)
    by_query = torch.as_tensor(np.stack([answers, starts, counts]), device=scorer.device)

    def rank(rows: slice) -> Tensor:
        scores, (own, first, count) = scorer.on_device(entities[rows], roles[rows]), by_query[:, rows]
        thresholds = scores.gather(1, own[:, None])
        scores.scatter_(1, own[:, None], torch.nan)
        # A query can have thousands of known answers, so they are listed on the device too.
        queries = torch.repeat_interleave(count, output_size=int(counts[rows].sum()))
        edges = torch.arange(len(queries), device=scorer.device) + (first + count - count.cumsum(0))[queries]
        scores[queries, others[edges]] = torch.nan
        ahead = [compare(scores, thresholds).sum(1, dtype=torch.int32) for compare in (torch.gt, torch.ge)]
        return torch.where(thresholds.isnan(), known.entity_count, 1 + torch.stack(ahead, dim=1))

    batch = max(1, SCORES_AT_ONCE_ON_DEVICE // known.entity_count)
    return torch.cat(in_chunks_that_fit(rank, len(entities), batch)).cpu().numpy()


@njit(cache=True, nogil=True)
def _ranks(scores: Floats, thresholds: Floats) -> Ids:
    """NaN scores take no part, but a NaN threshold ranks last."""
    ranks = np.full((len(scores), 2), scores.shape[1])
    for row in np.flatnonzero(~np.isnan(thresholds)):
        line, threshold, higher, not_lower = scores[row], thresholds[row], 0, 0
        for column in range(len(line)):
            higher += line[column] > threshold
            not_lower += line[column] >= threshold
        ranks[row, 0], ranks[row, 1] = 1 + higher, 1 + not_lower
    return ranks
