"""RLvLR (Omran et al. 2018): embed a sample of a relation's neighbourhood, score paths there, and count the best.

score(path) = synonymy + co-occurrence
synonymy = exp(-‖M_head - Π M_role‖), of RESCAL's matrices, scaled to norm 1
co-occurrence = the mean likeness of the arguments that share a variable, each the mean vector of its entities
"""

import time
from collections.abc import Iterator

import numpy as np

from rdfkge.graph.adjacency import Adjacency, as_links
from rdfkge.graph.terms import Floats, Ids
from rdfkge.graph.triples import distinct, rows_by_group, spans
from rdfkge.graph.vectors import unit_rows
from rdfkge.logic.rule import Rule
from rdfkge.mining.index import RuleGraph
from rdfkge.mining.proposals import Proposal, counted_paths
from rdfkge.mining.spectrum import Spectrum
from rdfkge.settings import Thresholds

_PAIRS, _EDGES_PER_SLOT = 100, 4
_MAX_ENTITIES, _MAX_EDGES = 1500, 300_000
_RANK = 48
_SCORED, _COUNTED = 500, 30
"""Paths of each length."""


def mine_rlvlr(graph: RuleGraph, thresholds: Thresholds, deadline: float, seed: int) -> list[Rule]:
    proposals: list[Proposal] = []
    random, longest = np.random.default_rng(seed), thresholds.max_atoms - 1
    for head in np.flatnonzero(graph.is_head[: graph.known.relation_count]).tolist():
        if time.monotonic() < deadline:
            sample = _neighbourhood(graph, head, max(1, longest - 1), random)
            proposals += ((head, path) for path in _likely_paths(sample, head, longest, graph.is_spelling))
    rules = counted_paths(graph, "rlvlr", proposals, thresholds.min_confidence)
    return [rule for rule in rules if rule.counts and rule.counts.head_coverage >= thresholds.min_head_coverage]


def _neighbourhood(graph: RuleGraph, head: int, hops: int, random: np.random.Generator) -> Adjacency:
    """The links among the ends of some of the head's pairs and some of their neighbours, numbered anew."""
    known, index = graph.known, graph.index
    entities = latest = np.unique(graph.pairs(head, _PAIRS))
    for _ in range(hops):
        slots = spans(index.slot_starts[latest], index.slot_starts[latest + 1] - index.slot_starts[latest])[1]
        drawn = random.integers(index.edge_starts[slots], index.edge_starts[slots + 1], (_EDGES_PER_SLOT, len(slots)))
        latest = random.permutation(np.setdiff1d(known.others[drawn], entities))[: _MAX_ENTITIES // hops]
        entities = np.union1d(entities, latest)
    # A hub's links within the sample are found from their other end.
    modest = entities[np.argsort(known.degrees[entities], kind="stable")]
    modest = modest[np.cumsum(known.degrees[modest]) <= _MAX_EDGES]
    edges = spans(known.starts[modest], known.degrees[modest])[1]
    edges = edges[np.isin(known.others[edges], entities)]
    numbered = [np.searchsorted(entities, known.entities[edges]), np.searchsorted(entities, known.others[edges])]
    links = as_links(np.stack([numbered[0], known.roles[edges], numbered[1]], axis=1), known.relation_count)
    return Adjacency(distinct(links.astype(np.int32)), len(entities), known.relation_count)


def _likely_paths(sample: Adjacency, head: int, longest: int, is_usable: np.ndarray) -> Iterator[tuple[int, ...]]:
    if not sample.role_sizes[head]:
        return
    matrices, starts = _embedded(sample)
    ends, roles = (
        starts[sample.opposite(np.arange(sample.role_count))],
        np.flatnonzero(is_usable & (sample.role_sizes > 0)),
    )
    paths, likeness = roles[:, None], starts[roles] @ starts[head]
    for length in range(1, longest + 1):
        closed = (likeness + ends[paths[:, -1]] @ ends[head]) / (length + 1)
        kept = _best(closed, _SCORED)
        products = matrices[paths[kept, 0]]
        for step in paths[kept, 1:].T:
            products = products @ matrices[step]
        distances = np.linalg.norm(unit_rows(products) - unit_rows(matrices[head, None]), axis=1)
        yield from map(tuple, paths[kept[_best(np.exp(-distances) + closed[kept], _COUNTED)]].tolist())
        if length < longest:
            kept = _best(likeness, _SCORED)
            likeness = (likeness[kept, None] + ends[paths[kept, -1]] @ starts[roles].T).ravel()
            paths = np.column_stack([paths[kept].repeat(len(roles), axis=0), np.tile(roles, len(kept))])


def _embedded(sample: Adjacency) -> tuple[Floats, Floats]:
    """By role: RESCAL's matrix, which has a closed form once the entities' vectors are orthonormal; and its start."""
    vectors = Spectrum(sample, _RANK).vectors
    matrices = np.zeros((sample.role_count, vectors.shape[1], vectors.shape[1]), np.float32)
    starts = np.zeros(matrices.shape[:2], np.float32)
    for role, edges in enumerate(rows_by_group(sample.roles, sample.role_count)):
        own = vectors[sample.entities[edges]]
        matrices[role], starts[role] = own.T @ vectors[sample.others[edges]], own.sum(axis=0)
    return matrices, unit_rows(starts)


def _best(scores: Floats, count: int) -> Ids:
    return np.argsort(-scores, kind="stable")[:count]
