"""The best answers to queries among a pool of entities: exactly, on a CPU or a GPU, or through an index."""

import sys
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
import torch

from rdfkge.embedding.comparisons.dot import DotComparison
from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.products import EXACT
from rdfkge.embedding.vector_math import fast, fast_exp, largest
from rdfkge.evaluation.ranking import SCORES_AT_ONCE_ON_DEVICE, DeviceScorer, Scorer, in_chunks_that_fit
from rdfkge.graph.terms import Floats, Ids
from rdfkge.threads import slices

INDEXED_FROM = 12_000
"""In a smaller pool, scoring every entity is about as quick."""
_EXCLUDED = np.float32(-1e30)
_SCORES_AT_ONCE = 1 << 21
_PROBED_CELLS, _COLUMNS_PER_CODE, _TRAINING_PER_CELL = 48, 2, 40
_MIN_FETCHED, _MAX_FETCHED = 32, 256
_TAIL_SAMPLE = 256


class Best(NamedTuple):
    places: Ids
    """By query, the best first: places in the pool, padded with -1."""
    scores: Floats
    log_totals: Floats
    """By query: the log of the sum of exp(score) over the pool."""
    barred_scores: Floats


class Search(ABC):
    queries_at_once: int

    @abstractmethod
    def best(self, askers: Ids, role: int, wanted: Ids, barred: tuple[Ids, Ids]) -> Best:
        """`barred` are the numbers of queries, and places in the pool that take no part in them."""


def searches_large_pools(embedding: Embedding) -> bool:
    # On macOS, the OpenMP runtimes in the wheels of faiss and torch crash each other.
    return not embedding.entities.is_cpu or (isinstance(embedding.model, DotComparison) and sys.platform == "linux")


def search_in(embedding: Embedding, pool: Ids, may_approximate: bool) -> Search:
    if may_approximate and len(pool) >= INDEXED_FROM and embedding.entities.is_cpu and searches_large_pools(embedding):
        return IndexedSearch(embedding, pool)
    scorer = embedding.scorer(pool)
    return DeviceSearch(scorer, len(pool)) if isinstance(scorer, DeviceScorer) else ExactSearch(scorer, len(pool))


class ExactSearch(Search):
    def __init__(self, scorer: Scorer, pool_size: int) -> None:
        self._scorer, self.queries_at_once = scorer, max(64, _SCORES_AT_ONCE // pool_size)

    def best(self, askers: Ids, role: int, wanted: Ids, barred: tuple[Ids, Ids]) -> Best:
        scores = self._scorer(askers, np.full(len(askers), role))
        barred_scores, scores[barred] = scores[barred], _EXCLUDED
        places, best, log_totals = _best_of_rows(scores, wanted)
        return Best(places, best, log_totals, barred_scores)


class DeviceSearch(Search):
    """Only the best answers are copied from the device."""

    def __init__(self, scorer: DeviceScorer, pool_size: int) -> None:
        self._scorer, self.queries_at_once = scorer, max(64, SCORES_AT_ONCE_ON_DEVICE // pool_size)

    def best(self, askers: Ids, role: int, wanted: Ids, barred: tuple[Ids, Ids]) -> Best:
        width, barred_scores = int(wanted.max()), np.empty(len(barred[0]), np.float32)

        def best_of(rows: slice) -> list[np.ndarray]:
            scores = self._scorer.on_device(askers[rows], np.full(len(askers[rows]), role))
            inside = (barred[0] >= rows.start) & (barred[0] < rows.stop)
            cells = torch.as_tensor(np.stack([barred[0][inside] - rows.start, barred[1][inside]]), device=scores.device)
            barred_scores[inside] = scores[cells[0], cells[1]].cpu().numpy()
            scores[cells[0], cells[1]] = float(_EXCLUDED)
            top = scores.topk(min(width, scores.shape[1]))
            return [part.cpu().numpy() for part in (top.indices, top.values, scores.logsumexp(dim=1))]

        parts = in_chunks_that_fit(best_of, len(askers), len(askers))
        found, scores, log_totals = map(np.concatenate, zip(*parts, strict=True))
        return Best(*_best_found(found, scores, wanted), log_totals, barred_scores)


class IndexedSearch(Search):
    """faiss proposes answers from quantised vectors in the likeliest cells, and those are scored exactly."""

    queries_at_once = 8192

    def __init__(self, embedding: Embedding, pool: Ids) -> None:
        import faiss

        faiss.omp_set_num_threads(1)  # for this thread; see `threads`
        model = embedding.model
        self._embedding, self._pool = embedding, pool
        self._table = model.as_answers(model.points(embedding.entities), EXACT).rows.numpy()
        width, cells = self._table.shape[1], int(len(pool) ** 0.5)
        self._padding = (0, 0), (0, -width % _COLUMNS_PER_CODE)
        codes = -(-width // _COLUMNS_PER_CODE)
        layout = f"IVF{cells},PQ{codes}x4fsr"
        index: Any = faiss.index_factory(codes * _COLUMNS_PER_CODE, layout, faiss.METRIC_INNER_PRODUCT)
        index.cp.niter = index.pq.cp.niter = 6
        index.nprobe = _PROBED_CELLS
        # Entities are numbered by hash, so the first ones are a random sample.
        index.train(np.pad(self._table[pool[: _TRAINING_PER_CELL * cells]], self._padding))
        for rows in slices(len(pool), 1 << 16):
            index.add(np.pad(self._table[pool[rows]], self._padding))
        self._index, self._sample = index, torch.from_numpy(self._table[pool[:_TAIL_SAMPLE]])

    def best(self, askers: Ids, role: int, wanted: Ids, barred: tuple[Ids, Ids]) -> Best:
        queries = self._embedding.queries(askers, np.full(len(askers), role)).rows.contiguous()
        vectors, shape = queries.numpy(), (len(askers), int(wanted.max()))
        barred_keys = np.sort(barred[0] * len(self._pool) + barred[1])
        places, best = np.full(shape, -1, np.int32), np.full(shape, _EXCLUDED)
        log_totals, sampled = np.empty(len(askers), np.float32), queries @ self._sample.T
        needed = 2 * wanted + np.bincount(barred[0], minlength=len(askers))
        fetched = np.clip(2 ** np.ceil(np.log2(needed)), _MIN_FETCHED, _MAX_FETCHED).astype(int)
        for count in np.unique(fetched).tolist():
            rows = np.flatnonzero(fetched == count)
            found = self._index.search(np.pad(vectors[rows], self._padding), count)[1]
            scores = _dots(vectors, rows.repeat(count), self._table, self._pool[found.ravel()]).reshape(found.shape)
            keys = rows[:, None] * len(self._pool) + found
            is_barred = np.searchsorted(barred_keys, keys, "right") > np.searchsorted(barred_keys, keys)
            # A sample stands for all that was not found, which is taken to score below what was.
            lowest = torch.from_numpy(np.where(found < 0, np.inf, scores).min(axis=1, keepdims=True))
            tail = sampled[rows].minimum(lowest).logsumexp(dim=1).numpy() + np.log(len(self._pool) / _TAIL_SAMPLE)
            scores[is_barred | (found < 0)] = _EXCLUDED
            own_places, own_best = _best_found(found, scores, wanted[rows])
            places[rows, : own_best.shape[1]], best[rows, : own_best.shape[1]] = own_places, own_best
            log_totals[rows] = np.logaddexp(tail, torch.from_numpy(scores).logsumexp(dim=1).numpy())
        return Best(places, best, log_totals, _dots(vectors, barred[0], self._table, self._pool[barred[1]]))


def _best_found(found: Ids, scores: Floats, wanted: Ids) -> tuple[Ids, Floats]:
    columns, best, _ = _best_of_rows(scores, wanted)
    return np.where(columns < 0, -1, np.take_along_axis(found, columns, axis=1)), best


@fast
def _dots(queries: Floats, rows: Ids, table: Floats, answers: Ids) -> Floats:
    result = np.empty(len(rows), np.float32)
    for pair in range(len(rows)):
        query, answer, total = queries[rows[pair]], table[answers[pair]], np.float32(0)
        for column in range(len(query)):
            total += query[column] * answer[column]
        result[pair] = total
    return result


@fast
def _best_of_rows(scores: Floats, wanted: Ids) -> tuple[Ids, Floats, Floats]:
    shape = len(scores), wanted.max()
    columns, best = np.full(shape, -1, np.int32), np.full(shape, _EXCLUDED, np.float32)
    log_totals = np.empty(len(scores), np.float32)
    for query in range(len(scores)):
        row, last, own_best, own_columns = scores[query], wanted[query] - 1, best[query], columns[query]
        top, total, threshold = largest(row, _EXCLUDED), np.float32(0), _EXCLUDED
        for column in range(len(row)):
            total += fast_exp(row[column] - top)
        log_totals[query] = top + np.log(total)
        for column in range(len(row)):
            if row[column] > threshold:
                place = last
                while place > 0 and own_best[place - 1] < row[column]:
                    own_best[place], own_columns[place] = own_best[place - 1], own_columns[place - 1]
                    place -= 1
                own_best[place], own_columns[place] = row[column], column
                threshold = own_best[last]
    return columns, best, log_totals
