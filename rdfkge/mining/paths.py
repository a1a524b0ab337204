"""Paths of roles under object identity: finding them between entities, and following them from one."""

from typing import NamedTuple

import numpy as np

from rdfkge.graph.terms import Floats, Ids
from rdfkge.kernels import inlined, kernel
from rdfkge.mining.index import Index, RuleGraph, edges_of, first_not_below, wide

MAX_LENGTH = 5
EXACT_LENGTH = 3
"""Up to here `follow` keeps object identity exactly. Beyond, it lets a few paths through that repeat an entity."""
NO_STEP = -1
_WIDEST_WALKED = 500
"""A path that spreads wider in its middle says little about its ends."""


class Trail(NamedTuple):
    """The entities that paths from one start have reached, step after step. Entry 0 is the start."""

    entities: Ids
    through: Ids
    """The latest entry that all paths to this one pass."""
    paths: Floats
    chances: Floats
    """That a random walk along the roles comes here."""
    latest: Ids
    """By entity: its latest entry, if it has one."""

    @classmethod
    def on(cls, index: Index, size: int) -> "Trail":
        numbers, weights = np.zeros((2, size), np.int32), np.ones((2, size), np.float32)
        return cls(numbers[0], numbers[1], weights[0], weights[1], np.zeros(len(index.role_bits), np.int32))


@inlined
def is_reached(trail: Trail, entity: int, first: int, end: int) -> bool:
    return first <= trail.latest[entity] < end and trail.entities[trail.latest[entity]] == entity


@inlined
def follow(index: Index, trail: Trail, first: int, end: int, role: int, top: int, limit: int) -> tuple[int, int]:
    """One more step from the entries `first` to `end`, written from `top` on. Gives their end and the work done.

    If that would pass `limit` edges, nothing is reached.
    """
    new, work = top, end - first
    for entry in range(first, end):
        start, stop = edges_of(index, trail.entities[entry], role)
        if start == stop:
            continue
        if work + stop - start > limit:
            return top, work
        work += stop - start
        paths, chance = trail.paths[entry], trail.chances[entry] / np.float32(stop - start)
        for other in index.others[start:stop]:
            passed = entry
            while passed and trail.entities[passed] != other:
                passed = trail.through[passed]
            if trail.entities[passed] == other:
                continue
            if is_reached(trail, other, top, new):
                seen = trail.latest[other]
                trail.paths[seen] += paths
                trail.chances[seen] += chance
                mine, theirs = entry, wide(trail.through[seen])
                while theirs and mine != theirs:
                    mine, theirs = (trail.through[mine], theirs) if mine > theirs else (mine, trail.through[theirs])
                trail.through[seen] = theirs
            else:
                trail.entities[new], trail.through[new], trail.latest[other] = other, entry, new
                trail.paths[new], trail.chances[new] = paths, chance
                new += 1
    return new, work


class PathFinder:
    def __init__(self, graph: RuleGraph) -> None:
        self._graph, (self._neighbours, self._roles) = graph, graph.by_neighbour

    def between(self, pairs: Ids, length: int, walks: int, random: np.random.Generator) -> Ids:
        """The paths that random walks find from the first of each pair to the second, padded with NO_STEP."""
        found = np.full((4 * walks * len(pairs), MAX_LENGTH), NO_STEP, np.int32)
        lots = random.integers(1 << 30, size=(len(pairs), walks, length), dtype=np.int32)
        stops, pairs = np.empty((2, MAX_LENGTH), np.int32), np.ascontiguousarray(pairs, np.int32)
        count = _walk(self._graph.index, self._neighbours, self._roles, pairs, lots, stops, found)
        return np.where(found[:count] == NO_STEP, NO_STEP, self._graph.spelling[found[:count]])


@kernel
def _walk(index: Index, neighbours: Ids, roles: Ids, pairs: Ids, lots: Ids, stops: Ids, found: Ids) -> int:
    count, passed, taken = 0, stops[0], stops[1]
    for pair in range(len(pairs)):
        goal = pairs[pair, 1]
        for walk in range(lots.shape[1] if pairs[pair, 0] != goal else 0):
            here = pairs[pair, 0]
            for step in range(lots.shape[2]):
                passed[step] = here
                first, last = index.slot_starts[here], index.slot_starts[here + 1]
                end = wide(index.edge_starts[last])
                edge = first_not_below(neighbours, wide(index.edge_starts[first]), end, goal)
                while edge < end and neighbours[edge] == goal and count < len(found) and (step or not walk):
                    for earlier in range(step):
                        found[count, earlier] = taken[earlier]
                    found[count, step] = roles[edge]
                    count, edge = count + 1, edge + 1
                if first == last:
                    break
                # A role first and then its value, so that rare roles get their turn.
                rest, choice = divmod(lots[pair, walk, step], last - first)
                slot = first + choice
                width = index.edge_starts[slot + 1] - index.edge_starts[slot]
                here, taken[step] = index.others[index.edge_starts[slot] + rest % width], index.slot_roles[slot]
                repeats = here == goal
                for earlier in range(step + 1):
                    repeats |= passed[earlier] == here
                if repeats or (step and width > _WIDEST_WALKED):
                    break
    return count


def reversed_paths(graph: RuleGraph, paths: Ids) -> Ids:
    """The same paths from their other end."""
    steps = np.count_nonzero(paths != NO_STEP, axis=1)[:, None] - 1 - np.arange(MAX_LENGTH)
    roles = graph.spelling[graph.known.opposite(np.take_along_axis(paths, steps, axis=1))]
    return np.where(steps >= 0, roles, NO_STEP).astype(np.int32)


def path_keys(paths: Ids) -> Ids:
    """A 64-bit hash of each, in which a shorter path has a smaller one."""
    keys = np.zeros(len(paths), np.uint64)
    for roles in paths.T:
        keys = (keys ^ (keys >> np.uint64(29)) ^ (roles + 2).astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
    return keys >> np.uint64(3) | np.count_nonzero(paths != NO_STEP, axis=1).astype(np.uint64) << np.uint64(61)


def distinct_paths(paths: Ids, frequency: Ids | None = None) -> tuple[Ids, Ids]:
    """The shorter first, and how often each occurs."""
    keys, path_of = np.unique(path_keys(paths), return_inverse=True)
    examples = np.empty(len(keys), np.int64)
    examples[path_of] = np.arange(len(paths))
    return paths[examples], np.bincount(path_of, frequency, len(keys)).astype(np.int64)
