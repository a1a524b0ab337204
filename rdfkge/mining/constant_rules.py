"""AnyBURL's rules with constants. Counting them all exactly is quicker than sampling them."""

import numpy as np

from rdfkge.graph.terms import Floats, Ids
from rdfkge.kernels import inlined, kernel
from rdfkge.mining.counting import DOUBT, MIN_SUPPORT
from rdfkge.mining.index import Index, RuleGraph, edges_of, has_edge, opposite, slot_of, wide
from rdfkge.threads import side_by_side

ANY = -1
CONSTANT_RULE = np.dtype(
    [
        ("head", np.int32),
        ("head_value", np.int32),
        ("body", np.int32),
        ("body_value", np.int32),
        ("confidence", np.float32),
        ("support", np.int32),
        ("predictions", np.int32),
        ("pca_predictions", np.int32),  # by the variable's end
    ]
)
"""What has the role `body` with that value, or with ANY, also has the role `head` with its value."""

_MIN_CONFIDENCE = 0.005
_RULES_PER_EDGE, _MIN_RULES, _MAX_RULES = 16, 200_000, 4_000_000
_MAX_MEAN_DEGREE = 1000
"""A body that only hubs have would take quadratic time, and path rules say what it could."""
_NO_VALUE, _SEVERAL_VALUES = -1, -2
_BUFFER = 1 << 19


def mine_constant_rules(graph: RuleGraph, room: float = 1) -> np.ndarray:
    """`room` is the share of the usual memory."""
    known, index = graph.known, graph.index
    limit = int(np.clip(_RULES_PER_EDGE * len(known.others), _MIN_RULES, room * _MAX_RULES))
    holders = np.diff(index.edge_starts)
    degree_sums = np.add.reduceat(known.degrees.astype(np.float32)[known.others], index.edge_starts[:-1])
    shared = (holders >= MIN_SUPPORT) & graph.is_named[graph.slot_entities]
    usable = shared & (degree_sums <= _MAX_MEAN_DEGREE * holders)
    head_facts = np.where(graph.is_head[known.roles] & shared[graph.fact_of_edge], graph.fact_of_edge, -1)

    def of_roles(roles: Ids) -> np.ndarray:
        parts, size, floor = [], 0, _MIN_CONFIDENCE
        buffer = np.empty(_BUFFER + len(holders), CONSTANT_RULE)
        counts, of_any = (
            np.zeros((3, max(len(holders), known.role_count)), np.int32),
            np.zeros(len(holders), np.float32),
        )
        for role in roles.tolist():
            facts = graph.slots_of(known.opposite(role))
            values, general = np.append(ANY, graph.slot_entities[facts[usable[facts]]]), buffer[:0]
            while len(values):
                done, written = _count(
                    index, graph.slot_entities, head_facts, role, values, floor, counts, of_any, buffer
                )
                parts.append(buffer[:written].copy())
                general = np.concatenate([general, parts[-1][parts[-1]["body_value"] == ANY]])
                values, size = values[done:], size + written
                if size > 1.5 * limit:
                    parts = [most_confident(np.concatenate(parts), limit)]
                    size, floor = len(parts[0]), float(parts[0]["confidence"].min(initial=1))
            of_any[graph.slots(general["head_value"], known.opposite(general["head"]))] = 0
        return np.concatenate([buffer[:0], *parts])

    bodies = np.flatnonzero(graph.is_spelling & (graph.holder_counts >= MIN_SUPPORT))
    bodies = bodies[np.argsort(-known.role_sizes[bodies], kind="stable")]
    return most_confident(np.concatenate(side_by_side(of_roles, [bodies[::2], bodies[1::2]])), limit)


def most_confident(rules: np.ndarray, limit: int) -> np.ndarray:
    if len(rules) <= limit:
        return rules
    return rules[rules["confidence"] > np.partition(rules["confidence"], -limit - 1)[-limit - 1]]


@inlined
def sole_value(index: Index, entity: int, role: int) -> int:
    """Other than itself. Under object identity it cannot be both the body's ANY and the head's value."""
    start, end = edges_of(index, entity, role)
    sole = _NO_VALUE
    for other in index.others[start : min(end, start + 3)]:
        if other != entity:
            sole = other if sole == _NO_VALUE else _SEVERAL_VALUES
    return sole


@inlined
def fits_any(sole: int, head_value: int) -> bool:
    return sole != _NO_VALUE and sole != head_value


@kernel
def _count(
    index: Index,
    slot_entities: Ids,
    head_facts: Ids,
    body: int,
    values: Ids,
    floor: float,
    counts: Ids,
    of_any: Floats,
    rules: np.ndarray,
) -> tuple[int, int]:
    """Gives how many of the body's values were done before `rules` was full, and how many rules it holds."""
    support, touched, with_role = counts[0], counts[1], counts[2]
    written = 0
    for done in range(len(values)):
        if written > _BUFFER:
            return done, written
        value, size, touched_count = values[done], 0, 0
        if value == ANY:
            holders = index.holders[index.holder_starts[body] : index.holder_starts[body + 1]]
        else:
            start, end = edges_of(index, value, opposite(index, body))
            holders = index.others[start:end]
        with_role[: len(index.holder_starts) - 1] = 0
        for holder in holders:
            sole = sole_value(index, holder, body) if value == ANY else _SEVERAL_VALUES
            if holder == value or sole == _NO_VALUE:
                continue
            size += 1
            for slot in range(index.slot_starts[holder], index.slot_starts[holder + 1]):
                with_role[index.slot_roles[slot]] += 1
                for edge in range(index.edge_starts[slot], index.edge_starts[slot + 1]):
                    fact, other = head_facts[edge], index.others[edge]
                    if fact >= 0 and other != holder and other != sole:
                        if not support[fact]:
                            touched[touched_count], touched_count = fact, touched_count + 1
                        support[fact] += 1

        for fact in touched[:touched_count]:
            right, support[fact] = support[fact], 0
            if right < MIN_SUPPORT or right < floor * size:
                continue
            head, head_value = opposite(index, index.slot_roles[fact]), slot_entities[fact]
            excluded, excluded_with_role = _excluded(index, body, wide(value), head, wide(head_value))
            confidence = np.float32(right / (size - excluded + DOUBT))
            # A constant must add something to what any value would give.
            if confidence >= floor and confidence > of_any[fact] and (head != body or head_value != value):
                rule, written = rules[written], written + 1
                rule.head, rule.head_value, rule.body, rule.body_value = head, head_value, body, value
                rule.confidence, rule.support, rule.predictions = confidence, right, size - excluded
                rule.pca_predictions = with_role[head] - excluded_with_role
                if value == ANY:
                    of_any[fact] = confidence
    return len(values), written


@inlined
def _excluded(index: Index, body: int, value: int, head: int, head_value: int) -> tuple[int, int]:
    """The body's holders that object identity rules out for this head, and those of them that have its role."""
    if value != ANY:
        count = wide(head_value != value and has_edge(index, head_value, body, value))
    else:
        count = wide(sole_value(index, head_value, body) != _NO_VALUE)
    with_role = count * (slot_of(index, head_value, head) >= 0)
    start, end = edges_of(index, head_value, opposite(index, body)) if value == ANY else (0, 0)
    for holder in index.others[start:end]:
        if sole_value(index, holder, body) == head_value:
            count, with_role = count + 1, with_role + (slot_of(index, holder, head) >= 0)
    return count, with_role
