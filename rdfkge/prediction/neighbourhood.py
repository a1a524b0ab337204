"""What the graph around a candidate says about it, by counting."""

import numpy as np
from numba import njit
from scipy import sparse

from rdfkge.graph.terms import Floats, Ids
from rdfkge.mining.index import RuleGraph

_SAMPLE = 256
"""Of a hub's edges, about this many are looked at."""
_COMPARED = 32
_DOUBT = 2.0
"""Added to the denominator of each share, so that one case of one is not certainty."""


class Neighbourhood:
    def __init__(self, graph: RuleGraph) -> None:
        self._known = known = graph.known
        others, roles = graph.by_neighbour
        is_first = np.diff(others, prepend=-1).astype(bool)
        is_first[known.starts[:-1][known.degrees > 0]] = True
        self._neighbours = others[is_first]
        self._pair_starts = np.append(0, np.cumsum(is_first, dtype=np.int32))[known.starts]
        self._edge_starts = np.append(np.flatnonzero(is_first), len(others)).astype(np.int32)
        shape = len(self._neighbours), known.role_count
        roles_of_pair = sparse.csr_array((np.ones(len(roles), np.float32), roles, self._edge_starts), shape)
        shared = roles_of_pair[np.diff(self._edge_starts) > 1]
        self._overlap = (shared.T @ shared).tocsr()

    def linking(self, pairs: Ids) -> Ids:
        """How many roles already join each pair."""
        return _linking(self._pair_starts, self._neighbours, self._edge_starts, pairs.astype(np.int32, order="C"))

    def mirroring(self, relation: int) -> float:
        """The largest share of this relation's pairs that another role has too, and the other way round."""
        sizes = np.maximum(self._known.role_sizes, self._known.role_sizes[relation]) + _DOUBT
        shares = self._overlap[[relation]].toarray()[0] / sizes
        return float(np.delete(shares, relation).max())

    def shared_neighbours(self, pairs: Ids) -> Floats:
        """Two columns: their number, and their Adamic-Adar index."""
        return _shared_neighbours(self._pair_starts, self._neighbours, pairs[:, 0].copy(), pairs[:, 1].copy())

    def likeness(self, directions: Floats, entities: Ids, role: int, answers: Ids) -> Floats:
        """Two columns: the highest and the mean cosine of each answer and its entity's known ones, or NaN."""
        return _likeness(directions, self._known.others, *self._known.span(entities, role), answers.copy())


@njit(cache=True, nogil=True)
def _linking(starts: Ids, neighbours: Ids, edge_starts: Ids, pairs: Ids) -> Ids:
    counts = np.zeros(len(pairs), np.int32)
    for row, (entity, other) in enumerate(pairs):
        pair = starts[entity] + np.searchsorted(neighbours[starts[entity] : starts[entity + 1]], other)
        if pair < starts[entity + 1] and neighbours[pair] == other:
            counts[row] = edge_starts[pair + 1] - edge_starts[pair]
    return counts


@njit(cache=True, nogil=True)
def _shared_neighbours(starts: Ids, neighbours: Ids, subjects: Ids, objects: Ids) -> Floats:
    result = np.zeros((len(subjects), 2), np.float32)
    for link in range(len(subjects)):
        few = neighbours[starts[subjects[link]] : starts[subjects[link] + 1]]
        many = neighbours[starts[objects[link]] : starts[objects[link] + 1]]
        if len(few) > len(many):
            few, many = many, few
        stride = 1 + len(few) // _SAMPLE
        low = 0
        for neighbour in few[::stride]:
            high = len(many)
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if many[middle] < neighbour else (low, middle)
            if low < len(many) and many[low] == neighbour:
                result[link, 0] += stride
                result[link, 1] += stride / np.log(1 + starts[neighbour + 1] - starts[neighbour])
    return result


@njit(cache=True, nogil=True, fastmath=True)
def _likeness(directions: Floats, others: Ids, starts: Ids, counts: Ids, answers: Ids) -> Floats:
    result = np.full((len(answers), 2), np.nan, np.float32)
    for pair in np.flatnonzero(counts):
        highest, total, compared = np.float32(-1), np.float32(0), 0
        for edge in range(starts[pair], starts[pair] + counts[pair], 1 + counts[pair] // _COMPARED):
            cosine = np.float32(0)
            for axis in range(directions.shape[1]):
                cosine += directions[answers[pair], axis] * directions[others[edge], axis]
            highest, total, compared = max(highest, cosine), total + cosine, compared + 1
        result[pair, 0], result[pair, 1] = highest, total / compared
    return result
