"""Relations that make link prediction trivial, after Akrami et al. 2020."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rdfkge.graph.adjacency import Adjacency, as_links
from rdfkge.graph.terms import Ids, Mask
from rdfkge.graph.triples import among

OVERLAP = 0.8
MIN_LINKS = 4


@dataclass(frozen=True)
class Twin:
    """Two roles with nearly the same pairs: a duplicate, an inverse, or a relation that is its own inverse."""

    relation: int
    role: int
    shares: tuple[float, float]
    """Of each one's pairs, those that the other has too."""


def find_twins(graph: Adjacency) -> list[Twin]:
    """Each once, with the larger relation first."""
    count, sizes = graph.relation_count, graph.role_sizes
    # A loop is its own mirror image, and says nothing about symmetry.
    edges = graph.entities != graph.others
    pairs = np.unique(
        graph.entities[edges].astype(np.int64) * graph.entity_count + graph.others[edges], return_inverse=True
    )[1]
    has = sparse.csr_array(
        (np.ones(len(pairs)), (pairs, graph.roles[edges])), (pairs.max(initial=0) + 1, graph.role_count)
    )
    overlap = (has[:, :count].T @ has).tocoo()
    return [
        Twin(relation, role, (round(both / sizes[relation], 3), round(both / sizes[role], 3)))
        for relation, role, both in sorted(
            zip(overlap.row.tolist(), overlap.col.tolist(), overlap.data.tolist(), strict=True)
        )
        if role != relation
        and (sizes[relation], -relation) >= (sizes[role], -(role % count))
        and sizes[role] >= MIN_LINKS
        and both > OVERLAP * sizes[relation]
    ]


def find_products(graph: Adjacency) -> dict[int, float]:
    """The relations that join nearly all their subjects to all their objects, with that share."""
    slots = np.unique(graph.entities.astype(np.int64) * graph.role_count + graph.roles)
    subjects, objects = np.bincount(slots % graph.role_count, minlength=graph.role_count).reshape(2, -1)
    sizes = graph.role_sizes[: graph.relation_count]
    shares = sizes / np.maximum(subjects * objects, 1)
    # With one subject or one object, any relation is a product.
    found = np.flatnonzero((shares > OVERLAP) & (np.minimum(subjects, objects) > 1) & (sizes >= MIN_LINKS))
    return dict(zip(found.tolist(), shares[found].round(3).tolist(), strict=True))


def given_away(links: Ids, seen: Ids, twins: list[Twin], relation_count: int) -> Mask:
    """The links whose counterpart under a twin is among `seen`."""
    leaked = np.zeros(len(links), bool)
    for twin in twins:
        backwards, other = divmod(twin.role, relation_count)
        for own, role in ((twin.relation, twin.role), (other, twin.relation + backwards * relation_count)):
            edges = links[rows := np.flatnonzero(links[:, 1] == own)]
            edges[:, 1] = role
            leaked[rows] |= among(as_links(edges, relation_count), seen)
    return leaked
