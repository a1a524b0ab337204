"""Operations on triples held as an (n, 3) integer array."""

import numpy as np

from rdfkge.graph.terms import Ids, Mask

NO_TRIPLES: Ids = np.empty((0, 3), np.int32)


def from_columns(subjects: Ids | int, predicates: Ids | int, objects: Ids | int) -> Ids:
    """Any column may be one term."""
    return np.stack(np.broadcast_arrays(subjects, predicates, objects), axis=1, dtype=np.int32)


def distinct(triples: Ids) -> Ids:
    """Without repeats, in the order of first appearance."""
    return triples[first_occurrences(triples)]


def in_order(triples: Ids) -> Ids:
    """Sorted by the first column, then the second, then the third."""
    return triples.take(np.argsort(_keys(triples)), axis=0)


def first_occurrences(triples: Ids) -> Ids:
    keys = _keys(triples)
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return np.sort(np.minimum.reduceat(order, starts))


def among(triples: Ids, others: Ids) -> Mask:
    """Which of `triples` are in `others`."""
    return positions(triples, others) >= 0


def positions(triples: Ids, others: Ids) -> Ids:
    """Where each of `triples` is in `others`, or -1."""
    if not len(others):
        return np.full(len(triples), -1)
    wanted, known = np.split(_keys(np.concatenate([triples, others])), [len(triples)])
    order = np.argsort(known)
    found = order[np.minimum(places_in(known[order], wanted), len(known) - 1)]
    return np.where(known[found] == wanted, found, -1)


def places_in(rising: Ids, wanted: Ids) -> Ids:
    """`searchsorted`, which in a long array is several times quicker if it looks for values in order."""
    order, places = np.argsort(wanted), np.empty(len(wanted), np.int64)
    places[order] = np.searchsorted(rising, wanted[order])
    return places


def among_first_of_group(groups: Ids, count: int) -> Mask:
    """Of sorted groups."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups) < count


def rows_by_group(groups: Ids, group_count: int) -> list[Ids]:
    ends = np.cumsum(np.bincount(groups, minlength=group_count))
    return np.split(np.argsort(groups, kind="stable"), ends[:-1])


def spans(starts: Ids, counts: Ids) -> tuple[Ids, Ids]:
    """The ranges `start..start+count` laid end to end: each position's range number, and its value."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (starts - (np.cumsum(counts) - counts))[owner]


def _keys(triples: Ids) -> Ids:
    """One int64 a triple, in the triples' own order."""
    first, second, third = triples.T
    keys, size = first.astype(np.int64), int(third.max(initial=0)) + 1
    keys *= int(second.max(initial=0)) + 1
    keys += second
    if int(keys.max(initial=0)) + 1 >= (1 << 63) // size:
        keys = np.unique(keys, return_inverse=True)[1]
    keys *= size
    keys += third
    return keys
