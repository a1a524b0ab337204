"""Links indexed from both ends."""

from functools import cached_property

import numpy as np

from rdfkge.graph.terms import Ids
from rdfkge.graph.triples import in_order, spans


def both_directions(links: Ids, relation_count: int) -> Ids:
    """The links, then each one reversed, with relation `r` renumbered `r + relation_count`."""
    return np.concatenate([links, links[:, ::-1] + np.array([0, relation_count, 0], links.dtype)])


def as_links(edges: Ids, relation_count: int) -> Ids:
    """Undoes the reversing."""
    return np.where(edges[:, 1:2] < relation_count, edges, edges[:, ::-1] - [0, relation_count, 0])


class Adjacency:
    """Edges `(entity, role, other)` in sorted order. A role is a relation with a direction."""

    def __init__(self, links: Ids, entity_count: int, relation_count: int) -> None:
        self.entity_count, self.relation_count = entity_count, relation_count
        self.role_count = 2 * relation_count
        edges = in_order(both_directions(links, relation_count))
        self.entities, self.roles, self.others = (np.ascontiguousarray(column, np.int32) for column in edges.T)
        del edges
        self.keys = self.key_of(self.entities, self.roles)
        self.starts = np.append(0, np.cumsum(np.bincount(self.entities, minlength=entity_count)))
        self.degrees = np.diff(self.starts)
        self.role_sizes = np.bincount(self.roles, minlength=self.role_count)
        self.has_loops = np.bincount(self.roles[self.entities == self.others], minlength=self.role_count) > 0

    @classmethod
    def around(cls, wanted: Ids, links: Ids, entity_count: int, relation_count: int) -> "Adjacency":
        """Enough of `links` to filter the ranks of the `wanted` ones."""
        is_end = np.bincount(wanted[:, ::2].ravel(), minlength=entity_count) > 0
        return cls(links[is_end[links[:, 0]] | is_end[links[:, 2]]], entity_count, relation_count)

    def opposite[Roles: (int, Ids)](self, roles: Roles) -> Roles:
        return (roles + self.relation_count) % self.role_count

    def key_of(self, entities: Ids, roles: Ids | int) -> Ids:
        return entities.astype(np.int64) * self.role_count + roles

    @cached_property
    def edge_starts(self) -> Ids:
        """Where the edges of each (entity, role) start, and where the last ones end."""
        return np.flatnonzero(np.diff(self.keys, prepend=-1, append=-2)).astype(np.int32)

    def span(self, entities: Ids, roles: Ids | int) -> tuple[Ids, Ids]:
        """Where each (entity, role) starts among the edges, and how many it has."""
        keys = self.key_of(entities, roles)
        starts = np.searchsorted(self.keys, keys)
        return starts, np.searchsorted(self.keys, keys, side="right") - starts

    def answers(self, entities: Ids, roles: Ids | int) -> tuple[Ids, Ids]:
        """All known answers to these queries: the number of each one's query, and the answer."""
        queries, edges = spans(*self.span(entities, roles))
        return queries, self.others[edges]
