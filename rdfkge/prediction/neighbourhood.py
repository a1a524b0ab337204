"""What the graph around a candidate says about it, by counting."""

import numpy as np
from numba import njit
from scipy import sparse

from rdfkge.graph.adjacency import Adjacency
from rdfkge.graph.terms import Floats, Ids

_SAMPLE = 256
"""Of a hub's edges, about this many are looked at."""
_DOUBT = 2.0
"""Added to the denominator of each share, so that one case of one is not certainty."""


class Neighbourhood:
    def __init__(self, known: Adjacency) -> None:
        self._known = known
        pair_keys = known.entities.astype(np.int64) * known.entity_count + known.others
        self._pairs, pair_of_edge = np.unique(pair_keys, return_inverse=True)
        shape = len(self._pairs), known.role_count
        self._roles_of_pair = sparse.csr_array(
            (np.ones(len(pair_keys), np.float32), (pair_of_edge, known.roles)), shape
        )
        self._overlap = (self._roles_of_pair.T @ self._roles_of_pair).tocsr()
        self._overlap.sort_indices()
        self._pair_starts = np.searchsorted(self._pairs, np.arange(known.entity_count + 1) * known.entity_count)
        self._neighbours = (self._pairs % known.entity_count).astype(np.int32)
        # A fact is a role with its value. Many entities can have the same one.
        _, facts, holders = np.unique(
            known.roles.astype(np.int64) * known.entity_count + known.others,
            return_inverse=True,
            return_counts=True,
        )
        self._facts, self._holder_counts = facts.astype(np.int32), holders

    def companions(self, links: Ids) -> tuple[Ids, Floats]:
        """Of the roles that already join each link's ends, the one that most often comes with its relation.

        Gives that role and the share of its pairs that have the relation, or -1 and NaN.
        """
        keys = links[:, 0].astype(np.int64) * self._known.entity_count + links[:, 2]
        found = np.minimum(np.searchsorted(self._pairs, keys), len(self._pairs) - 1)
        linked = np.flatnonzero(self._pairs[found] == keys)
        best_roles, best_shares = np.full(len(links), -1), np.full(len(links), np.nan, np.float32)
        if len(linked):
            rows, roles = self._roles_of_pair[found[linked]].nonzero()
            shares = self._overlap[links[linked[rows], 1], roles] / (self._known.role_sizes[roles] + _DOUBT)
            best_first = np.lexsort((-shares, rows))
            best = best_first[np.unique(rows[best_first], return_index=True)[1]]
            best_roles[linked], best_shares[linked] = roles[best], shares[best]
        return best_roles, best_shares

    def mirroring(self, relation: int) -> float:
        """The largest share of this relation's pairs that another role has too, and the other way round."""
        sizes = np.maximum(self._known.role_sizes, self._known.role_sizes[relation]) + _DOUBT
        shares = self._overlap[[relation]].toarray()[0] / sizes
        return float(np.delete(shares, relation).max())

    def shared_neighbours(self, links: Ids) -> Floats:
        """Two columns: their number, and their Adamic-Adar index."""
        return _shared_neighbours(self._pair_starts, self._neighbours, links[:, 0].copy(), links[:, 2].copy())

    def peers(self, entities: Ids, role: int, answers: Ids) -> Floats:
        """Of the entities that share some fact with each of these, the share that have `role` with its answer.

        Three columns: the best share over its facts, the second best, and the mean.
        """
        known = self._known
        starts, counts = known.span(answers, known.opposite(np.array(role)))
        order = np.argsort(answers, kind="stable")
        return _peers(
            known.starts,
            known.others,
            self._facts,
            self._holder_counts,
            entities.copy(),
            starts,
            counts,
            order,
        )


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


@njit(cache=True, nogil=True)
def _peers(
    starts: Ids,
    others: Ids,
    facts: Ids,
    holders: Ids,
    entities: Ids,
    first_peer: Ids,
    peer_count: Ids,
    order: Ids,
) -> Floats:
    result = np.zeros((len(entities), 3), np.float32)
    together = np.zeros(len(holders), np.float32)
    counted = -1
    for link in order:
        if counted < 0 or first_peer[link] != first_peer[counted] or peer_count[link] != peer_count[counted]:
            for which, sign in ((counted, -1), (link, 1)):  # take the last answer's counts out, and these in
                if which >= 0:
                    for peer in others[first_peer[which] : first_peer[which] + peer_count[which]]:
                        for edge in range(
                            starts[peer], starts[peer + 1], 1 + (starts[peer + 1] - starts[peer]) // _SAMPLE
                        ):
                            together[facts[edge]] += sign
            counted = link
        entity = entities[link]
        own = facts[starts[entity] : starts[entity + 1] : 1 + (starts[entity + 1] - starts[entity]) // _SAMPLE]
        for fact in own:
            share = together[fact] / (holders[fact] - 1 + _DOUBT)
            result[link, 1] = max(result[link, 1], min(share, result[link, 0]))
            result[link, 0] = max(result[link, 0], share)
            result[link, 2] += share / len(own)
    return result
