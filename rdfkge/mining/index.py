"""The links as the miners' kernels read them."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from rdfkge.graph.adjacency import Adjacency
from rdfkge.graph.attributes import Attributes
from rdfkge.graph.links import Links
from rdfkge.graph.terms import IRI, Floats, Ids, Mask
from rdfkge.graph.triples import from_columns, in_order, spans
from rdfkge.kernels import inlined, kernel
from rdfkge.mining.patterns import Compiler
from rdfkge.mining.spectrum import Spectrum

wide: Any = np.int64
"""A kernel is compiled anew for each width of integer, and for each constant, that it is called with."""


class Index(NamedTuple):
    """A slot is an entity with one of its roles. Each `_starts` gives ranges in the array after it."""

    role_bits: Ids
    """By entity: bit `role % 64` is set for each of its roles."""
    slot_starts: Ids
    slot_roles: Ids
    edge_starts: Ids
    others: Ids
    holder_starts: Ids
    holders: Ids
    """For each role, the entities that have it."""
    value_starts: Ids
    value_attributes: Ids
    value_sizes: Floats


class RuleGraph:
    def __init__(self, links: Links, attributes: Attributes, implications: Ids) -> None:
        """`implications` are the ontology's: pairs of roles."""
        self.links, self.vocabulary, self.attributes = links, links.vocabulary, attributes
        self.known = known = Adjacency(links.all, *self.vocabulary.sizes)
        first_edges = known.edge_starts[:-1]
        self.slot_entities, slot_roles = known.entities[first_edges], known.roles[first_edges]
        role_bits = np.zeros(known.entity_count, np.int64)
        np.bitwise_or.at(role_bits, self.slot_entities, np.int64(1) << slot_roles % 64)
        self.holder_counts = np.bincount(slot_roles, minlength=known.role_count)
        self._slots_by_role = np.argsort(slot_roles, kind="stable").astype(np.int32)
        self.index = Index(
            role_bits,
            range_starts(self.slot_entities, known.entity_count),
            slot_roles,
            known.edge_starts,
            known.others,
            range_starts(slot_roles, known.role_count),
            self.slot_entities[self._slots_by_role],
            range_starts(attributes.entities, known.entity_count),
            attributes.attributes,
            attributes.sizes,
        )
        typing = np.flatnonzero(self.vocabulary.relations == self.vocabulary.terms.get_named("rdf:type"))
        self.type_relation = int(typing[0]) if len(typing) else None
        self.is_named: Mask = (self.vocabulary.terms.kinds()[self.vocabulary.entities] == IRI) & (known.degrees > 0)
        stated = np.tile(np.bincount(links.stated[:, 1], minlength=known.relation_count), 2)
        self.is_head: Mask = stated > 0
        """By role. The other relations follow from these by entailment."""
        self.spelling = _spellings(implications, stated)
        """By role: the one that rules' bodies use among those that the ontology makes equal."""
        self.is_spelling: Mask = self.spelling == np.arange(known.role_count)

    def slots(self, entities: Ids, roles: Ids | int) -> Ids:
        """Which must exist."""
        slots = np.full(len(entities), roles, np.int32)
        _find_slots(self.index, np.ascontiguousarray(entities, np.int32), slots)
        return slots

    @cached_property
    def fact_of_edge(self) -> Ids:
        """A fact is a role with its value. It is numbered as the slot whose edges lead to its holders."""
        return self.slots(self.known.others, self.known.opposite(self.known.roles))

    @cached_property
    def head_sizes(self) -> dict[int, int]:
        """By predicate's term."""
        return dict(zip(self.vocabulary.relations.tolist(), self.known.role_sizes.tolist(), strict=False))

    @cached_property
    def compiler(self) -> Compiler:
        return Compiler(self.vocabulary, self.attributes)

    @cached_property
    def spectrum(self) -> Spectrum:
        return Spectrum(self.known)

    @cached_property
    def overlap(self) -> sparse.csr_array:
        """By role and role: how many entities have both."""
        shape = self.known.entity_count, self.known.role_count
        ones = np.ones(len(self.slot_entities), np.int32)
        has = sparse.csr_array((ones, self.index.slot_roles, self.index.slot_starts), shape)
        return (has.T @ has).tocsr()

    @cached_property
    def by_neighbour(self) -> tuple[Ids, Ids]:
        """The other ends and the roles of each entity's edges, sorted by the other end."""
        edges = in_order(from_columns(self.known.entities, self.known.others, self.known.roles))
        return edges[:, 1].copy(), edges[:, 2].copy()

    def fan_out(self, role: int) -> Ids:
        """By entity: how many values of the role it has."""
        slots, counts = self.slots_of(role), np.zeros(self.known.entity_count, np.int32)
        counts[self.slot_entities[slots]] = self.index.edge_starts[slots + 1] - self.index.edge_starts[slots]
        return counts

    def pairs(self, role: int, limit: int | None = None) -> Ids:
        """The entities that the role joins, or an even sample of them."""
        slots = self.slots_of(role)
        starts = self.index.edge_starts[slots]
        edges = spans(starts, self.index.edge_starts[slots + 1] - starts)[1]
        edges = edges[:: 1 + len(edges) // limit] if limit else edges
        return np.stack([self.known.entities[edges], self.known.others[edges]], axis=1)

    def slots_of(self, role: int) -> Ids:
        return self._slots_by_role[self.index.holder_starts[role] : self.index.holder_starts[role + 1]]

    def unique_role(self, relation: int) -> int:
        """The direction that is nearer to a function, from which PCA confidence is counted."""
        backward = relation + self.known.relation_count
        return relation if self.holder_counts[relation] >= self.holder_counts[backward] else backward


def range_starts(groups: Ids, group_count: int) -> Ids:
    """Where each group starts once they are sorted, and where the last one ends."""
    return np.append(0, np.cumsum(np.bincount(groups, minlength=group_count))).astype(np.int32)


def _spellings(implications: Ids, stated: Ids) -> Ids:
    spelling, pairs = np.arange(len(stated), dtype=np.int32), set(map(tuple, implications.tolist()))
    for role, other in pairs:
        if (other, role) in pairs and (stated[other], -other) > (stated[spelling[role]], -spelling[role]):
            spelling[role] = other
    return spelling


@inlined
def first_not_below(values: Ids, start: int, end: int, wanted: int) -> int:
    while start < end:
        middle = (start + end) >> 1
        start, end = (middle + 1, end) if values[middle] < wanted else (start, middle)
    return start


@inlined
def may_have(index: Index, entity: int, role: int) -> bool:
    return (index.role_bits[entity] >> (role & 63)) & 1 != 0


@inlined
def slot_of(index: Index, entity: int, role: int) -> int:
    """Or -1."""
    if may_have(index, entity, role):
        end = index.slot_starts[entity + 1]
        slot = first_not_below(index.slot_roles, wide(index.slot_starts[entity]), wide(end), role)
        if slot < end and index.slot_roles[slot] == role:
            return slot
    return -1


@kernel
def _find_slots(index: Index, entities: Ids, roles_then_slots: Ids) -> None:
    for row in range(len(entities)):
        roles_then_slots[row] = slot_of(index, entities[row], roles_then_slots[row])


@inlined
def edges_of(index: Index, entity: int, role: int) -> tuple[int, int]:
    slot = slot_of(index, entity, role)
    return (wide(index.edge_starts[slot]), wide(index.edge_starts[slot + 1])) if slot >= 0 else (0, 0)


@inlined
def has_edge(index: Index, entity: int, role: int, other: int) -> bool:
    start, end = edges_of(index, entity, role)
    edge = first_not_below(index.others, start, end, other)
    return edge < end and index.others[edge] == other


@inlined
def opposite(index: Index, role: int) -> int:
    relation_count = len(index.holder_starts) // 2
    return role + relation_count if role < relation_count else role - relation_count


@inlined
def holder_count(index: Index, role: int) -> int:
    return index.holder_starts[role + 1] - index.holder_starts[role]
