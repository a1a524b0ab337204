"""The nearest-neighbour index beside the exact search, on the largest relations of a finished sync."""

import time
from pathlib import Path

import numpy as np

from harness import arguments, header, row
from rdfkge.embedding.search import INDEXED_FROM, search_in
from rdfkge.graph.triples import positions
from rdfkge.threads import slices, workers
from rdfkge.workdir.saved_model import SavedModel

QUERIES, ANSWERS, SURE = 1024, 4, 0.1


def best_new(search, askers, role, known, pool):
    """As (query, 0, place), with each one's share of its query's softmax; and the microseconds for a query."""
    search.best(
        askers[:1], role, np.array([ANSWERS], np.int32), (np.empty(0, int), pool[:0].astype(int))
    )  # loads kernels
    start, found, shares = time.perf_counter(), [], []
    for rows in slices(len(askers), search.queries_at_once):
        queries, stated = known.answers(askers[rows], role)
        best = search.best(
            askers[rows], role, np.full(len(askers[rows]), ANSWERS, np.int32), (queries, pool.searchsorted(stated))
        )
        numbers = np.arange(rows.start, rows.stop).repeat(ANSWERS)
        found.append(np.stack([numbers, 0 * numbers, best.places.ravel()], axis=1))
        shares.append(np.exp(best.scores - best.log_totals[:, None]).ravel())
    return np.concatenate(found), np.concatenate(shares), 1e6 * (time.perf_counter() - start) / len(askers)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("workdir", type=Path)
    parser.add_argument("--relations", type=int, default=6)
    options = parser.parse_args()
    saved, _ = SavedModel.last_in(options.workdir)
    graph, embedding = saved.rules().graph, saved.embedded().embedding
    known, heads = graph.known, np.flatnonzero(graph.is_head[: graph.known.relation_count])
    roles = [graph.unique_role(relation) for relation in heads[np.argsort(-known.role_sizes[heads])].tolist()]
    roles = [role for role in roles if graph.holder_counts[known.opposite(role)] >= INDEXED_FROM]
    recalls = f"Recall of the best {ANSWERS}", f"Of those with a share from {SURE}"
    header("Relation", "Pool", *recalls, "Index, µs a query", "Exact, µs")
    for role in roles[: options.relations]:
        askers, pool = (np.flatnonzero(graph.fan_out(end)) for end in (role, known.opposite(role)))
        with workers():
            (exact, shares, slow), (found, _, quick) = (
                best_new(search_in(embedding, pool, indexed), askers[:QUERIES], role, known, pool)
                for indexed in (False, True)
            )
        hits = positions(exact, found[found[:, 2] >= 0]) >= 0
        sure = f"{hits[shares >= SURE].mean():.0%} of {np.sum(shares >= SURE)}" if shares.max() >= SURE else "-"
        name = saved.labels[int(graph.vocabulary.relations[role % known.relation_count])]
        row(name, f"{len(pool):,}", f"{hits.mean():.0%}", sure, f"{quick:,.0f}", f"{slow:,.0f}")
