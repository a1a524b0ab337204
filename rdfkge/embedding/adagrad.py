"""Adagrad on the rows that a step touched: in torch, and fused for CPUs."""

import numpy as np
from numba import njit
from torch import Tensor

from rdfkge.graph.terms import Floats, Ids

_EPSILON = 1e-10


def adagrad_step_in_torch(table: Tensor, squares: Tensor, rows: Tensor, gradients: Tensor, rate: float) -> None:
    """`rows` may repeat; their gradients add up. `squares` holds the sums of squared gradients."""
    touched, position = rows.unique(return_inverse=True)
    summed = gradients.new_zeros(len(touched), table.shape[1]).index_add_(0, position, gradients)
    squares.index_add_(0, touched, summed * summed)
    table.index_add_(0, touched, summed / (squares[touched].sqrt() + _EPSILON), alpha=-rate)


def adagrad_step(
    table: Tensor, squares: Tensor, rows: Tensor, gradients: Tensor, rate: float, share: int, shares: int
) -> None:
    """The same for one of `shares` disjoint sets of rows, so that threads can take one each."""
    if table.is_cpu:
        _fused(table.numpy(), squares.numpy(), rows.numpy(), gradients.numpy(), np.float32(rate), share, shares)
    elif share == 0:
        adagrad_step_in_torch(table, squares, rows, gradients, rate)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _fused(
    table: Floats, squares: Floats, rows: Ids, gradients: Floats, rate: np.float32, share: int, shares: int
) -> None:
    mine = np.flatnonzero(rows % shares == share)
    order = mine[np.argsort(rows[mine], kind="mergesort")]
    summed = np.zeros(table.shape[1], np.float32)
    for position in range(len(order)):
        row, gradient = rows[order[position]], gradients[order[position]]
        for column in range(len(summed)):
            summed[column] += gradient[column]
        if position + 1 == len(order) or rows[order[position + 1]] != row:
            weights, history = table[row], squares[row]
            for column in range(len(summed)):
                history[column] += summed[column] * summed[column]
                weights[column] -= rate * summed[column] / (np.sqrt(history[column]) + np.float32(_EPSILON))
                summed[column] = 0
