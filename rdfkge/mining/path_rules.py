"""AnyBURL's cyclic rules, anytime: sample paths between linked entities, and count each new one for all heads."""

import math
import time
from functools import partial

import numpy as np

from rdfkge.graph.terms import Ids, Mask
from rdfkge.graph.triples import among_first_of_group
from rdfkge.kernels import kernel
from rdfkge.mining.counting import DOUBT, MIN_SUPPORT
from rdfkge.mining.index import Index, RuleGraph, holder_count, opposite
from rdfkge.mining.matcher import NO_LIMIT
from rdfkge.mining.paths import (
    EXACT_LENGTH,
    MAX_LENGTH,
    NO_STEP,
    PathFinder,
    Trail,
    distinct_paths,
    follow,
    is_reached,
    path_keys,
    reversed_paths,
)
from rdfkge.threads import side_by_side, slices

PATH_RULE = np.dtype(
    [
        ("head", np.int32),
        ("path", np.int32, MAX_LENGTH),
        ("confidence", np.float32),
        ("support", np.float32),
        ("predictions", np.float32),
        ("pca_predictions", np.float32, 2),  # by the path's start, and by its end
        ("exact", np.bool_),
    ]
)
"""The role `head` joins the two ends of the path."""

_MIN_CONFIDENCE = 0.001
_RULES_PER_HEAD = 2000
_SPARSE_DEGREE = 12
_PAIRS_PER_ROUND, _WALKS = 40_000, 8
_WORK_PER_PAIR, _WORK_PER_FIND = 6000, 10
_SATURATED = 0.02
"""When this share of the sampled paths is new, longer ones are tried."""
_WORK_PER_PATH = 15_000
_MORE_IF_PROMISING = 12
_PROMISING = 0.1
_MIN_STARTS = 10
_PATHS_AT_ONCE = 512


def mine_path_rules(
    graph: RuleGraph, work: float, seconds: float, seed: int, known_paths: Ids | None = None
) -> np.ndarray:
    """Until `work` edges have been visited, the time is up, or hardly any new paths turn up.

    `known_paths`, those of an earlier run, are counted first and beside that.
    """
    known, finder = graph.known, PathFinder(graph)
    longest = MAX_LENGTH if known.degrees.mean() < _SPARSE_DEGREE else EXACT_LENGTH
    # Small relations get more than their share of the samples.
    weights = np.cumsum((graph.is_head / np.sqrt(np.maximum(known.role_sizes, 1)))[known.roles])
    length, counted, rules = 2, np.empty(0, np.uint64), [np.empty(0, PATH_RULE)]

    if known_paths is not None and len(known_paths):
        paths = distinct_paths(_from_better_end(graph, known_paths))[0]
        batches = [paths[part] for part in slices(len(paths), _PATHS_AT_ONCE)]
        rules += [found for found, _ in side_by_side(partial(_count, graph, deadline=math.inf), batches)]
        counted = np.concatenate([counted, path_keys(paths)])

    pair_count = int(min(_PAIRS_PER_ROUND, 4 * len(weights), work / _WORK_PER_PAIR))

    def sample(random: np.random.Generator) -> tuple[Ids, Ids]:
        edges = np.searchsorted(weights, np.sort(random.random(pair_count // 2)) * weights[-1])
        pairs = np.stack([known.entities[edges], known.others[edges]], axis=1)
        paths, frequency = distinct_paths(finder.between(pairs, length, _WALKS, random))
        return _from_better_end(graph, paths), frequency

    random, rounds = np.random.default_rng(seed), 0
    # The first round is always made, and is not timed: on a new installation it waits for the compiler.
    deadline = math.inf
    while length <= longest and work > 0 and time.monotonic() < deadline:
        paths, frequency = distinct_paths(
            *map(np.concatenate, zip(*side_by_side(sample, random.spawn(2)), strict=True))
        )
        keys = path_keys(paths)
        new = np.flatnonzero(~np.isin(keys, counted, assume_unique=True))
        # A path that was seen once may be one of very many, so half of the work at most goes to this round.
        allowed = max(_PATHS_AT_ONCE, int(min(work / 2 / _WORK_PER_PATH, len(new))))
        chosen = new[np.argsort(-frequency[new], kind="stable")[:allowed]]
        batches = [paths[chosen[part]] for part in slices(len(chosen), _PATHS_AT_ONCE)]
        for found, spent in side_by_side(partial(_count, graph, deadline=deadline), batches):
            rules.append(found)
            work -= spent
        counted, rounds = np.concatenate([counted, keys[chosen]]), rounds + 1
        deadline = min(deadline, time.monotonic() + seconds)
        work -= 4 * _WALKS * length * pair_count + _WORK_PER_FIND * frequency.sum()
        saturated = frequency[new].sum() <= _SATURATED * frequency.sum()
        # With time to use up, the longest paths are sampled until a whole round brings nothing new.
        if not len(new) if length == longest and work == math.inf else saturated or (length == 2 and rounds == 2):
            length += 1
    return _best_of_each_head(np.concatenate(rules), known.relation_count)


def _from_better_end(graph: RuleGraph, paths: Ids) -> Ids:
    """The end with more entities, whose sample is the finer one."""
    backwards = reversed_paths(graph, paths)
    gain = graph.holder_counts[backwards[:, 0]] - graph.holder_counts[paths[:, 0]]
    turn = (gain > 0) | ((gain == 0) & (path_keys(backwards) < path_keys(paths)))
    return np.where(turn[:, None], backwards, paths)


def _best_of_each_head(rules: np.ndarray, relation_count: int) -> np.ndarray:
    rules = rules[np.lexsort((-rules["confidence"], rules["head"] % relation_count))]
    return rules[among_first_of_group(rules["head"] % relation_count, _RULES_PER_HEAD)]


def _count(graph: RuleGraph, paths: Ids, deadline: float) -> tuple[np.ndarray, int]:
    paths = paths if time.monotonic() < deadline else paths[:0]
    known = graph.known
    sums, totals = np.zeros((len(paths), 3, known.role_count), np.float32), np.zeros((len(paths), 3), np.int64)
    trail, ends = (
        Trail.on(graph.index, MAX_LENGTH * known.entity_count + 1),
        np.zeros((2, known.entity_count), np.int32),
    )
    work = _count_paths(graph.index, paths, graph.spelling, graph.is_head, trail, ends, sums, totals)

    predictions, seen, starts = totals.T
    confidence = sums[:, 0] / (predictions[:, None] + DOUBT)
    path, head = np.nonzero((sums[:, 0] >= MIN_SUPPORT) & (confidence >= _MIN_CONFIDENCE))
    # A path that reads the same from both ends gives each rule twice.
    kept = (head < known.relation_count) | (reversed_paths(graph, paths) != paths).any(axis=1)[path]
    # Any long walk that ends at an entity of the same class would pass for a rule about classes.
    kept &= (head % known.relation_count != graph.type_relation) | (paths[path, EXACT_LENGTH] == NO_STEP)
    path, head = path[kept], head[kept]
    rules, scale = np.empty(len(path), PATH_RULE), starts[path] / seen[path]
    rules["head"], rules["path"], rules["confidence"] = head, paths[path], confidence[path, head]
    rules["support"], rules["predictions"] = scale * sums[path, 0, head], scale * predictions[path]
    rules["pca_predictions"] = scale[:, None] * sums[path, 1:, head]
    rules["exact"] = (scale == 1) & (paths[path, EXACT_LENGTH] == NO_STEP)
    return rules, work


@kernel
def _count_paths(
    index: Index, paths: Ids, spelling: Ids, is_head: Mask, trail: Trail, ends: Ids, sums: np.ndarray, totals: Ids
) -> int:
    """`sums` gets the support and both PCA denominators by head; `totals` the predictions, starts seen and starts."""
    all_work, arrivals, arrived = 0, ends[0], ends[1]
    for number in range(len(paths)):
        path, support, by_start, by_end = paths[number], sums[number, 0], sums[number, 1], sums[number, 2]
        itself = path[0] if path[1] == NO_STEP else NO_STEP
        starts, seen, predictions, work, best, end_count = holder_count(index, path[0]), 0, 0, 0, 0.0, 0
        while seen < starts:
            allowed = _WORK_PER_PATH * (_MORE_IF_PROMISING if best > _PROMISING * predictions else 1)
            if work > allowed * (1 if seen >= _MIN_STARTS else _MORE_IF_PROMISING):
                break
            # Entities are numbered by hash, so any run of them is a random sample.
            start = index.holders[index.holder_starts[path[0]] + (seen + 7919 * (path[1] + 1)) % starts]
            trail.entities[0], first, end, seen = start, 0, 1, seen + 1
            for role in path:
                if role != NO_STEP and first < end:
                    first, (end, spent) = end, follow(index, trail, first, end, role, end, NO_LIMIT)
                    work += spent
            if first == end:
                continue
            predictions += end - first
            for entity in trail.entities[first:end]:
                if not arrivals[entity]:
                    arrived[end_count], end_count = entity, end_count + 1
                arrivals[entity] += 1
            for slot in range(index.slot_starts[start], index.slot_starts[start + 1]):
                head = index.slot_roles[slot]
                if is_head[head] and spelling[head] != itself:
                    by_start[head] += end - first
                    for other in index.others[index.edge_starts[slot] : index.edge_starts[slot + 1]]:
                        support[head] += is_reached(trail, other, first, end)
                    best = max(best, support[head])
            work += (index.edge_starts[index.slot_starts[start + 1]] - index.edge_starts[index.slot_starts[start]]) // 4
        for entity in arrived[:end_count]:
            for role in index.slot_roles[index.slot_starts[entity] : index.slot_starts[entity + 1]]:
                by_end[opposite(index, role)] += arrivals[entity]
            arrivals[entity] = 0
        totals[number, 0], totals[number, 1], totals[number, 2] = predictions, seen, starts
        all_work += work + 2 * end_count
    return all_work
