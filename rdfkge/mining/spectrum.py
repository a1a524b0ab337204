"""An embedding that needs no training: the leading singular vectors of the table of entities and their facts."""

import numpy as np
from numba import njit

from rdfkge.graph.adjacency import Adjacency
from rdfkge.graph.terms import Floats, Ids
from rdfkge.threads import side_by_side, slices

_RANK = 96
_ITERATIONS = 3
_COLUMNS_AT_ONCE = 48


class Spectrum:
    """A fact is a role with its value. The table's entries are 1/√(the entity's degree * the fact's holders)."""

    def __init__(self, known: Adjacency, rank: int = _RANK) -> None:
        self._table = known.edge_starts, known.others, np.maximum(known.degrees, 1).astype(np.float32) ** -0.5
        shape = known.entity_count, min(rank, known.entity_count // 4 + 1)
        basis = np.random.default_rng(0).standard_normal(shape, np.float32)

        def multiply(columns: slice) -> None:
            basis[:, columns] = _there_and_back(*self._table, np.ascontiguousarray(basis[:, columns]))

        for _ in range(_ITERATIONS):
            side_by_side(multiply, slices(shape[1], _COLUMNS_AT_ONCE))
            basis = _orthonormal(basis)
        self.vectors: Floats = basis

    def scores(self, entities: Ids, facts: Ids) -> Floats:
        return _scores(*self._table, self.vectors, entities.copy(), facts, np.argsort(facts)) * len(self.vectors) ** 0.5


@njit(cache=True, nogil=True, fastmath=True)
def _sum_of_holders(holders: Ids, weights: Floats, vectors: Floats, total: Floats) -> None:
    total[:] = 0
    for holder in holders:
        for column in range(len(total)):
            total[column] += weights[holder] * vectors[holder, column]


@njit(cache=True, nogil=True, fastmath=True)
def _there_and_back(starts: Ids, holders: Ids, weights: Floats, vectors: Floats) -> Floats:
    """table·tableᵀ·vectors, without the row for each fact that two sparse products would hold in between."""
    result, total = np.zeros_like(vectors), np.empty(vectors.shape[1], np.float32)
    for fact in range(len(starts) - 1):
        own = holders[starts[fact] : starts[fact + 1]]
        _sum_of_holders(own, weights, vectors, total)
        for holder in own:
            weight = weights[holder] / np.float32(len(own))
            for column in range(len(total)):
                result[holder, column] += weight * total[column]
    return result


@njit(cache=True, nogil=True, fastmath=True)
def _scores(
    starts: Ids, holders: Ids, weights: Floats, vectors: Floats, entities: Ids, facts: Ids, order: Ids
) -> Floats:
    result, total, fact = np.zeros(len(facts), np.float32), np.empty(vectors.shape[1], np.float32), -1
    for row in order:
        if facts[row] != fact:
            fact = facts[row]
            _sum_of_holders(holders[starts[fact] : starts[fact + 1]], weights, vectors, total)
            total /= np.sqrt(np.float32(starts[fact + 1] - starts[fact]))
        for column in range(len(total)):
            result[row] += total[column] * vectors[entities[row], column]
    return result


def _orthonormal(columns: Floats) -> Floats:
    """Several times quicker than QR for a tall matrix. Columns that depend on the others become 0."""
    sizes, axes = np.linalg.eigh((columns.T @ columns).astype(float))
    return columns @ (axes / np.sqrt(np.where(sizes > 1e-6 * sizes[-1], sizes, np.inf))).astype(np.float32)
