"""Sums of squared band distances: in torch, and fused for CPUs.

Entities are by row, half and dimension. The table is by role, band, the rows below, and dimension.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from rdfkge.embedding.devices import has_triton
from rdfkge.embedding.row_sums import rows_of
from rdfkge.embedding.vector_math import fast, fast_inlined
from rdfkge.graph.terms import Floats, Ids

# With r = |ASKER·x + ANSWER·y - CENTRE|, the distance is r·INNER_SLOPE up to r = BORDER, and r - DROP beyond.
ASKER, ANSWER, CENTRE, DROP, INNER_SLOPE, BORDER = range(6)
_NUMBERS_AT_ONCE = 1 << 26
_ZERO, _ONE = np.float32(0), np.float32(1)


def band_squares(askers: Tensor, table: Tensor, answers: Tensor, roles: Tensor, paired: bool, whole: bool) -> Tensor:
    """By band, query and answer. If `paired`, each query has one answer, its own."""
    if askers.is_cpu:
        return _Fused.apply(askers, table, answers, roles, paired, whole)
    if askers.is_cuda and len(askers) and has_triton():
        from rdfkge.embedding.comparisons.band_triton import band_squares_in_triton

        return band_squares_in_triton(askers, table, answers, roles, paired, whole)
    return band_squares_in_torch(askers, table, answers, roles, paired, whole)


def band_squares_in_torch(
    askers: Tensor, table: Tensor, answers: Tensor, roles: Tensor, paired: bool, whole: bool
) -> Tensor:
    rows = rows_of(table, roles)[:, None].unbind(3)
    offsets = rows[ASKER] * askers[:, None] - rows[CENTRE]

    def against(some: Tensor) -> Tensor:
        residuals = torch.addcmul(offsets, rows[ANSWER], some).abs()
        inside = residuals <= rows[BORDER]
        inside = inside.all(dim=(2, 3), keepdim=True) if whole else inside
        return torch.where(inside, residuals * rows[INNER_SLOPE], residuals - rows[DROP]).square().sum(dim=3)

    crossed = answers.flip(1)
    parts = [crossed[:, None]] if paired else crossed.split(max(1, _NUMBERS_AT_ONCE // offsets.numel()))
    return torch.cat([against(part) for part in parts], dim=1).permute(2, 0, 1)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *inputs: Any) -> Tensor:
        *tensors, paired, whole = inputs
        context.inputs = *(tensor.detach().contiguous().numpy() for tensor in tensors), paired, whole
        squares = torch.empty(2, len(tensors[0]), 1 if paired else len(tensors[2]))
        _forward(*context.inputs, squares.numpy())
        return squares

    @staticmethod
    def backward(context: Any, weights: Tensor) -> tuple[Tensor | None, ...]:
        gradients = [torch.zeros(array.shape) for array in context.inputs[:3]]
        _backward(*context.inputs, weights.contiguous().numpy(), *(gradient.numpy() for gradient in gradients))
        return *gradients, None, None, None


@fast
def _forward(
    askers: Floats, table: Floats, answers: Floats, roles: Ids, paired: bool, whole: bool, squares: Floats
) -> None:
    size, last_half, last = table.shape[3], answers.shape[1] - 1, squares.shape[2] - 1
    offsets = np.empty((2, size), np.float32)
    for query in range(len(askers)):
        role, first = roles[query], query * paired
        most_inside = _set_offsets(askers, table, query, role, offsets)
        for band in range(2):
            half = (1 - band) * last_half
            # Four answers at a time share the loads of the role's rows.
            for column in range(0, last + 1, 4):
                columns = column, min(column + 1, last), min(column + 2, last), min(column + 3, last)
                a, b, c, d = first + columns[0], first + columns[1], first + columns[2], first + columns[3]
                sum_a = sum_b = sum_c = sum_d = _ZERO
                for j in range(size):
                    slope, offset, drop = table[role, band, ANSWER, j], offsets[band, j], table[role, band, DROP, j]
                    inner = table[role, band, INNER_SLOPE, j]
                    sum_a += _square(slope * answers[a, half, j] + offset, drop, inner, whole)
                    sum_b += _square(slope * answers[b, half, j] + offset, drop, inner, whole)
                    sum_c += _square(slope * answers[c, half, j] + offset, drop, inner, whole)
                    sum_d += _square(slope * answers[d, half, j] + offset, drop, inner, whole)
                squares[band, query, columns[0]], squares[band, query, columns[1]] = sum_a, sum_b
                squares[band, query, columns[2]], squares[band, query, columns[3]] = sum_c, sum_d

        for column in range(last + 1 if whole else 0):
            may_be_inside = squares[0, query, column] + squares[1, query, column] <= most_inside
            if may_be_inside and _is_inside(table, role, offsets, answers, first + column):
                for band in range(2):
                    total = _ZERO
                    for j in range(size):
                        y = answers[first + column, (1 - band) * last_half, j]
                        residual = table[role, band, ANSWER, j] * y + offsets[band, j]
                        total += (residual * table[role, band, INNER_SLOPE, j]) ** 2
                    squares[band, query, column] = total


@fast_inlined
def _square(signed: np.float32, drop: np.float32, inner_slope: np.float32, outside: bool) -> np.float32:
    # The two pieces meet at the border, and the outer one is steeper.
    distance = abs(signed) - drop if outside else max(abs(signed) - drop, abs(signed) * inner_slope)
    return distance * distance


@fast_inlined
def _set_offsets(askers: Floats, table: Floats, query: int, role: int, offsets: Floats) -> np.float32:
    """Also gives a bound on what the outer formula yields for a triple that is within all widths."""
    bound = _ZERO
    for band in range(2):
        half = band * (askers.shape[1] - 1)
        for j in range(table.shape[3]):
            offsets[band, j] = table[role, band, ASKER, j] * askers[query, half, j] - table[role, band, CENTRE, j]
            bound += table[role, band, BORDER, j] * table[role, band, BORDER, j]
    return bound


@fast_inlined
def _is_inside(table: Floats, role: int, offsets: Floats, answers: Floats, answer: int) -> bool:
    for band in range(2):
        half = (1 - band) * (answers.shape[1] - 1)
        for j in range(table.shape[3]):
            residual = table[role, band, ANSWER, j] * answers[answer, half, j] + offsets[band, j]
            if abs(residual) > table[role, band, BORDER, j]:
                return False
    return True


@fast
def _backward(
    askers: Floats,
    table: Floats,
    answers: Floats,
    roles: Ids,
    paired: bool,
    whole: bool,
    weights: Floats,
    of_askers: Floats,
    of_table: Floats,
    of_answers: Floats,
) -> None:
    """Pairs without weight cost nothing."""
    size, last_half = table.shape[3], answers.shape[1] - 1
    offsets, of_offsets = np.empty((2, size), np.float32), np.zeros((2, size), np.float32)
    for query in range(len(askers)):
        role = roles[query]
        _set_offsets(askers, table, query, role, offsets)
        for column in range(weights.shape[2]):
            if weights[0, query, column] == 0 and weights[1, query, column] == 0:
                continue
            answer = query * paired + column
            inside = whole and _is_inside(table, role, offsets, answers, answer)
            for band in range(2):
                half, weight = (1 - band) * last_half, np.float32(2) * weights[band, query, column]
                for j in range(size):
                    y, slope = answers[answer, half, j], table[role, band, ANSWER, j]
                    signed, inner = slope * y + offsets[band, j], table[role, band, INNER_SLOPE, j]
                    within = inside | ((not whole) & (abs(signed) <= table[role, band, BORDER, j]))
                    outer = abs(signed) - table[role, band, DROP, j]
                    of_distance = weight * (abs(signed) * inner if within else outer)
                    of_signed = of_distance * np.copysign(inner if within else _ONE, signed)
                    of_answers[answer, half, j] += of_signed * slope
                    of_offsets[band, j] += of_signed
                    of_table[role, band, ANSWER, j] += of_signed * y
                    of_table[role, band, DROP, j] -= _ZERO if within else of_distance
                    of_table[role, band, INNER_SLOPE, j] += of_distance * abs(signed) if within else _ZERO
        for band in range(2):
            half = band * last_half
            for j in range(size):
                of_askers[query, half, j] += of_offsets[band, j] * table[role, band, ASKER, j]
                of_table[role, band, ASKER, j] += of_offsets[band, j] * askers[query, half, j]
                of_table[role, band, CENTRE, j] -= of_offsets[band, j]
                of_offsets[band, j] = 0
