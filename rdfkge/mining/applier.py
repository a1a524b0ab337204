"""Answering queries with a rule set."""

import threading
from dataclasses import dataclass

import numpy as np

from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.logic.rule import Rule
from rdfkge.mining import firing
from rdfkge.mining.constant_rules import ANY
from rdfkge.mining.counting import DOUBT
from rdfkge.mining.index import range_starts
from rdfkge.mining.matcher import Search, holds
from rdfkge.mining.paths import MAX_LENGTH, NO_STEP, Trail, path_keys, reversed_paths
from rdfkge.mining.patterns import HEAD_RELATION
from rdfkge.mining.rule_set import RuleSet

WORK_PER_QUERY = 30_000
"""Edges visited for each shape of rule. The most confident rules get them first."""
WORK_PER_ASKER = 8000
"""Likewise, where every entity is asked about."""
_TRAIL_SIZE = 1 << 20
NO_PAIRS: Ids = np.empty((0, 2), np.int32)


@dataclass(frozen=True)
class Fired:
    pairs: Ids
    """The number of a query, in rising order, and an answer."""
    columns: Floats
    """`firing.COLUMNS`"""
    best_rules: Ids
    """Numbers in the rule set, padded with NO_RULE."""


class Applier:
    def __init__(self, rules: RuleSet) -> None:
        rules = rules.with_exceptions()
        self.rules, self._graph = rules, rules.graph
        self._patterns = rules.graph.compiler.compile(rules.others)
        self._negative = np.array([rule.negative for rule in rules.others], bool)
        self.has_stated_denials = any(rule.negative and not rule.counts for rule in rules.others)
        self._other_confidences = rules.confidences[len(rules) - len(rules.others) :]
        self._memory = threading.local()
        self._plan = firing.Plan(*self._paths(), *self._constants(), *self._others(), rules.graph.fact_of_edge)

    def answer(
        self,
        entities: Ids,
        roles: Ids | int,
        wanted: Ids | int,
        given: Ids = NO_PAIRS,
        allowed: Mask | None = None,
        work: int = WORK_PER_QUERY,
    ) -> Fired:
        """For each query its `wanted` best new answers, and those `given` as (number of the query, answer)."""
        index, starts = self._graph.index, range_starts(given[:, 0], len(entities))
        queries = np.stack(
            np.broadcast_arrays(entities, roles, wanted, starts[:-1], starts[1:]), axis=1, dtype=np.int64
        )
        answers = given[np.argsort(given[:, 0], kind="stable"), 1].astype(np.int32)
        if not hasattr(self._memory, "parts"):
            memo = np.zeros((self._plan.prefixes.max(initial=0) + 2, 3), np.int64)
            keys = np.empty(len(index.role_bits))
            self._memory.parts = Trail.on(index, _TRAIL_SIZE), memo, Search.on(index), firing.Sheet.on(index), keys
        allowed = np.ones(len(index.role_bits), bool) if allowed is None else allowed
        size = len(given) + queries[:, 2].sum()
        pairs, columns = np.empty((size, 2), np.int32), np.empty((size, len(firing.COLUMNS)), np.float32)
        best_rules = np.empty((size, firing.TOP), np.int32)
        count = firing.fire(
            index,
            self._plan,
            self._patterns,
            queries,
            answers,
            allowed,
            work,
            self._memory.parts,
            pairs,
            columns,
            best_rules,
        )
        return Fired(pairs[:count], columns[:count], best_rules[:count])

    def against(self, role: int, pairs: Ids, only_stated: bool = False) -> tuple[Floats, Ids]:
        """For each pair the confidence and number of the best negative rule that holds, or 0 and NO_RULE."""
        backwards, relation = divmod(role, self._graph.known.relation_count)
        rules = np.flatnonzero(self._negative & (self._patterns.rules[:, HEAD_RELATION] == relation))
        confidence, numbers = np.zeros(len(pairs), np.float32), np.full(len(pairs), firing.NO_RULE)
        for rule in rules[np.argsort(self._other_confidences[rules], kind="stable")].tolist():
            if not (only_stated and self.rules.others[rule].counts):
                (fires,) = holds(
                    self._graph.index, self._patterns, pairs[:, :: -1 if backwards else 1], np.array([rule])
                )
                confidence[fires], numbers[fires] = self._other_confidences[rule], self._plan.first_other_number + rule
        return confidence, numbers

    def _paths(self) -> tuple[Ids, Ids, Ids, Floats, Ids]:
        known, rules = self._graph.known, self.rules.paths
        heads = np.concatenate([rules["head"], known.opposite(rules["head"])])
        paths = np.concatenate([rules["path"], reversed_paths(self._graph, rules["path"])])
        confidence, support = np.tile(rules["confidence"], 2), np.tile(rules["support"], 2)
        # The doubt is scaled up with the counts.
        doubt = support / confidence - np.tile(rules["predictions"], 2)
        pca = support / (rules["pca_predictions"].T.ravel() + np.maximum(doubt, DOUBT))
        confidence = confidence * (firing.STEP_WEIGHT ** (paths[:, 1:] != NO_STEP).sum(axis=1)).astype(np.float32)
        order = np.lexsort((-confidence, heads))
        paths, steps = paths[order], np.arange(MAX_LENGTH)
        keys = np.stack([path_keys(np.where(steps <= step, paths, NO_STEP)) for step in steps], axis=1)
        prefixes = np.unique(keys, return_inverse=True)[1].reshape(keys.shape).astype(np.int32)
        weights, numbers = np.stack([confidence, pca], axis=1)[order], np.tile(np.arange(len(rules), dtype=np.int32), 2)
        return range_starts(heads, known.role_count), paths, prefixes, weights, numbers[order]

    def _constants(self) -> tuple[np.ndarray, Ids, Ids, Ids, Ids, Ids]:
        graph, rules, fact_count = self._graph, self.rules.constants, len(self._graph.slot_entities)
        bodies = graph.slots(rules["body_value"], graph.known.opposite(rules["body"]))
        bodies = np.where(rules["body_value"] == ANY, fact_count + rules["body"], bodies)
        order = np.argsort(bodies * graph.known.role_count + rules["head"], kind="stable")
        rules, numbers = rules.take(order), (order + len(self.rules.paths)).astype(np.int32)
        heads = graph.slots(rules["head_value"], graph.known.opposite(rules["head"]))
        weights = rules["confidence"] * np.where(rules["body_value"] == ANY, firing.ANY_VALUE_WEIGHT, 1)
        by_head = np.argsort(heads - weights, kind="stable").astype(np.int32)
        body_starts = range_starts(bodies, fact_count + graph.known.role_count)
        return rules, numbers, body_starts, rules["head"].copy(), range_starts(heads, fact_count), by_head

    def _others(self) -> tuple[Ids, Ids, Ids, Floats, int]:
        known, positive = self._graph.known, np.flatnonzero(~self._negative)
        kinds = [_kind(self.rules.others[rule], end) for end in (2, 0) for rule in positive.tolist()]
        relations, weights = (
            self._patterns.rules[positive, HEAD_RELATION],
            np.tile(self._other_confidences[positive], 2),
        )
        roles = np.concatenate([relations, known.opposite(relations)])
        order = np.lexsort((-weights, roles))
        rules = np.tile(positive, 2)[order]
        return (
            range_starts(roles, known.role_count),
            rules,
            np.array(kinds, np.int64)[order],
            weights[order],
            len(self.rules) - len(self.rules.others),
        )


def _kind(rule: Rule, answer_end: int) -> int:
    """The column in `firing.KINDS` of the mined rules that it is most like."""
    assert rule.head
    if max(rule.head[::2]) < 0:
        return min(max(len(rule.body), 1), 4) - 1
    if all(max(s, o) < 0 for s, _, o in rule.body):
        return firing.ANY_VALUE
    return firing.TO_CONSTANT if rule.head[answer_end] >= 0 else firing.FROM_CONSTANT
