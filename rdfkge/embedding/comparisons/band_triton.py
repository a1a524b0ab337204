"""`band_squares` fused for CUDA. Every sum has a fixed order, so that a seed gives the same weights."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from rdfkge.embedding.comparisons.band_kernel import ANSWER, ASKER, BORDER, CENTRE, DROP, INNER_SLOPE
from rdfkge.embedding.row_sums import rows_of, sums_by_row

_ANSWERS_PER_PROGRAM, _QUERIES_PER_PROGRAM = 128, 128
_LEARNED = ANSWER, DROP, INNER_SLOPE
_NUMBERS_PER_WARP = 512


def band_squares_in_triton(
    askers: Tensor, table: Tensor, answers: Tensor, roles: Tensor, paired: bool, whole: bool
) -> Tensor:
    slopes, centres = (rows_of(table[:, :, row], roles) for row in (ASKER, CENTRE))
    rows = torch.stack([table[:, :, row] for row in (*_LEARNED, BORDER)], dim=2)
    return _Fused.apply(slopes * askers - centres, rows, answers.contiguous(), roles.contiguous(), paired, whole)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *inputs: Any) -> Tensor:
        offsets, rows, answers, roles, paired, whole = inputs
        count, size = 1 if paired else len(answers), offsets.shape[2]
        context.tensors = offsets.contiguous(), rows, answers, roles
        block = triton.next_power_of_2(size)
        context.form = {"paired": paired, "whole": whole, "halves": answers.shape[1], "block": block}
        context.form |= {"num_warps": max(1, block // _NUMBERS_PER_WARP), "enable_fp_fusion": True}
        outer, inner, excess = sums = offsets.new_empty(3, 2, len(offsets), count)
        grid = 2 * len(offsets), triton.cdiv(count, _ANSWERS_PER_PROGRAM)
        with torch.cuda.device_of(offsets):
            _forward[grid](*context.tensors, *sums, len(offsets), count, size, _ANSWERS_PER_PROGRAM, **context.form)
        context.inside = (excess <= 0).all(dim=0)
        return torch.where(context.inside, inner, outer) if whole else outer

    @staticmethod
    def backward(context: Any, weights: Tensor) -> tuple[Tensor | None, ...]:
        (offsets, rows, answers, roles), paired = context.tensors, context.form["paired"]
        (queries, _, size), count = offsets.shape, weights.shape[2]
        shared = *context.tensors, weights.contiguous(), context.inside
        of_offsets, of_rows = torch.empty_like(offsets), offsets.new_empty(queries, 2, len(_LEARNED), size)
        each = 1 if paired else _QUERIES_PER_PROGRAM
        of_answers = offsets.new_empty(triton.cdiv(queries, each), count, 2, size)
        with torch.cuda.device_of(offsets):
            _to_queries[(2 * queries,)](*shared, of_offsets, of_rows, queries, count, size, **context.form)
            _to_answers[(2 * of_answers.shape[0] * count,)](
                *shared, of_answers, queries, count, size, each, **context.form
            )
        by_role = sums_by_row(of_rows.flatten(1), roles, len(rows)).view(len(rows), *of_rows.shape[1:])
        by_band = of_answers[:, 0] if paired else of_answers.sum(dim=0)
        by_half = by_band.flip(1) if answers.shape[1] == 2 else by_band.sum(dim=1, keepdim=True)
        return of_offsets, torch.nn.functional.pad(by_role, (0, 0, 0, 1)), by_half, None, None, None


@triton.jit
def _line(
    offsets: tl.tensor,
    rows: tl.tensor,
    roles: tl.tensor,
    query: tl.tensor,
    band: tl.tensor,
    size: tl.tensor,
    columns: tl.tensor,
) -> Any:
    """A query's offset, and its role's slope, drop, inner slope and border. Past `size` they are 0."""
    own, real = rows + (tl.load(roles + query) * 2 + band) * 4 * size + columns, columns < size
    offset = tl.load(offsets + (query * 2 + band) * size + columns, real, 0.0)
    slope, drop = tl.load(own, real, 0.0), tl.load(own + size, real, 0.0)
    return offset, slope, drop, tl.load(own + 2 * size, real, 0.0), tl.load(own + 3 * size, real, 0.0)


@triton.jit
def _half(
    answers: tl.tensor, answer: tl.tensor, band: tl.tensor, halves: tl.constexpr, size: tl.tensor, columns: tl.tensor
) -> Any:
    return tl.load(answers + (answer * halves + (1 - band) * (halves - 1)) * size + columns, columns < size, 0.0)


@triton.jit
def _slopes(
    signed: tl.tensor,
    drop: tl.tensor,
    inner: tl.tensor,
    border: tl.tensor,
    weight: tl.tensor,
    inside: tl.tensor,
    whole: tl.constexpr,
) -> Any:
    """Of the weighted square: for the signed residual, the drop and the inner slope."""
    residual = tl.abs(signed)
    within = tl.broadcast_to(inside, residual.shape) if whole else residual <= border
    of_distance = 2 * weight * tl.where(within, residual * inner, residual - drop)
    of_signed = of_distance * tl.where(within, inner, 1.0) * tl.where(signed < 0, -1.0, 1.0)
    return of_signed, tl.where(within, 0.0, -of_distance), tl.where(within, of_distance * residual, 0.0)


@triton.jit(do_not_specialize=["queries", "count"])
def _forward(
    offsets: tl.tensor, rows: tl.tensor, answers: tl.tensor, roles: tl.tensor,
    outers: tl.tensor, inners: tl.tensor, excesses: tl.tensor,
    queries: tl.tensor, count: tl.tensor, size: tl.tensor, each: tl.constexpr,
    paired: tl.constexpr, whole: tl.constexpr, halves: tl.constexpr, block: tl.constexpr,
) -> None:  # fmt: skip
    query, band, columns = tl.program_id(0).to(tl.int64) // 2, tl.program_id(0) % 2, tl.arange(0, block)
    offset, slope, drop, inner, border = _line(offsets, rows, roles, query, band, size, columns)
    first = tl.program_id(1) * each
    for column in range(first, tl.minimum(first + each, count)):
        residual = tl.abs(slope * _half(answers, query * paired + column, band, halves, size, columns) + offset)
        within, beyond, cell = residual * inner, residual - drop, (band * queries + query) * count + column
        if whole:
            tl.store(inners + cell, tl.sum(within * within))
            tl.store(excesses + cell, tl.max(residual - border))
        else:
            beyond = tl.where(residual <= border, within, beyond)
        tl.store(outers + cell, tl.sum(beyond * beyond))


@triton.jit(do_not_specialize=["queries", "count"])
def _to_queries(
    offsets: tl.tensor, rows: tl.tensor, answers: tl.tensor, roles: tl.tensor, weights: tl.tensor, insides: tl.tensor,
    of_offsets: tl.tensor, of_rows: tl.tensor, queries: tl.tensor, count: tl.tensor, size: tl.tensor,
    paired: tl.constexpr, whole: tl.constexpr, halves: tl.constexpr, block: tl.constexpr,
) -> None:  # fmt: skip
    """Pairs without weight cost nothing."""
    query, band, columns = tl.program_id(0).to(tl.int64) // 2, tl.program_id(0) % 2, tl.arange(0, block)
    offset, slope, drop, inner, border = _line(offsets, rows, roles, query, band, size, columns)
    of_offset, of_slope = tl.zeros([block], tl.float32), tl.zeros([block], tl.float32)
    of_drop, of_inner = tl.zeros([block], tl.float32), tl.zeros([block], tl.float32)
    for column in range(count):
        weight = tl.load(weights + (band * queries + query) * count + column)
        if weight != 0:
            answer = _half(answers, query * paired + column, band, halves, size, columns)
            inside = tl.load(insides + query * count + column)
            of_signed, by_drop, by_inner = _slopes(slope * answer + offset, drop, inner, border, weight, inside, whole)
            of_offset, of_slope = of_offset + of_signed, of_slope + of_signed * answer
            of_drop, of_inner = of_drop + by_drop, of_inner + by_inner
    own, real = of_rows + (query * 2 + band) * 3 * size + columns, columns < size
    tl.store(of_offsets + (query * 2 + band) * size + columns, of_offset, real)
    tl.store(own, of_slope, real)
    tl.store(own + size, of_drop, real)
    tl.store(own + 2 * size, of_inner, real)


@triton.jit(do_not_specialize=["queries", "count"])
def _to_answers(
    offsets: tl.tensor, rows: tl.tensor, answers: tl.tensor, roles: tl.tensor, weights: tl.tensor, insides: tl.tensor,
    of_answers: tl.tensor, queries: tl.tensor, count: tl.tensor, size: tl.tensor, each: tl.constexpr,
    paired: tl.constexpr, whole: tl.constexpr, halves: tl.constexpr, block: tl.constexpr,
) -> None:  # fmt: skip
    """For `each` queries, an answer and a band."""
    program, columns = tl.program_id(0).to(tl.int64), tl.arange(0, block)
    first, column, band = program // (2 * count) * each, program // 2 % count, program % 2
    answer, total = _half(answers, first * paired + column, band, halves, size, columns), tl.zeros([block], tl.float32)
    for query in range(first, tl.minimum(first + each, queries)):
        weight = tl.load(weights + (band * queries + query) * count + column)
        if weight != 0:
            offset, slope, drop, inner, border = _line(offsets, rows, roles, query, band, size, columns)
            inside = tl.load(insides + query * count + column)
            total += slope * _slopes(slope * answer + offset, drop, inner, border, weight, inside, whole)[0]
    tl.store(of_answers + program * size + columns, total, columns < size)
