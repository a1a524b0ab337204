"""A few rules that cover a relation's facts, and a few that cover its counter-examples (Ortona et al. 2018)."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.graph.triples import spans
from rdfkge.logic.rule import Atom, Counts, Rule
from rdfkge.mining.clusters import telling_classes
from rdfkge.mining.counting import DOUBT, MIN_SUPPORT, PCA_PREDICTIONS, SUPPORT, counted, tally
from rdfkge.mining.index import RuleGraph
from rdfkge.mining.matcher import holds
from rdfkge.mining.paths import NO_STEP, PathFinder, distinct_paths
from rdfkge.mining.patterns import X, Y, path_atoms, role_atom
from rdfkge.threads import side_by_side

_EXAMPLES = 1500
_PATHS, _REFINED = 40, 8
_WALKS = 6
_ATTRIBUTES_PER_END = 6
_FUNCTIONAL = 0.8
_MAX_RULES = 8
_MIN_COVERAGE = 0.01
_MIN_COUNTER_EXAMPLES = 10
_MIN_PCA = 0.1
_WORK_PER_RULE = 500_000
_A, _B, _LOW, _HIGH = -3, -4, -5, -6
_Finish = Callable[[Rule, int, int], Rule | None]
"""From a rule and how many wanted and unwanted examples it covers, to that rule with its statistics, if it will do."""


@dataclass(frozen=True)
class _Aim:
    negative: bool
    coverage_weight: float
    """Of coverage in the choice of rules. Errors weigh the rest."""
    least_precision: float


# A negative rule is to be a near-contradiction. "Unrelated things are rarely linked" would cover far more.
_POSITIVE, _NEGATIVE = _Aim(False, 0.3, 0.5), _Aim(True, 0.4, 0.95)


def mine_rudik(graph: RuleGraph, vectors: Floats | None, deadline: float, seed: int) -> list[Rule]:
    """Without `vectors` for the entities, no rule names a class."""
    finder = PathFinder(graph)

    def rules_for(relation: int) -> list[Rule]:
        if time.monotonic() > deadline:
            return []
        miner = _Miner(graph, finder, vectors, relation, np.random.default_rng([seed, relation]))
        return [*miner.positive_rules(), *miner.negative_rules()]

    heads = [head for head in range(graph.known.relation_count) if graph.is_head[head] and head != graph.type_relation]
    return [rule for rules in side_by_side(rules_for, heads) for rule in rules]


class _Miner:
    def __init__(
        self, graph: RuleGraph, finder: PathFinder, vectors: Floats | None, relation: int, random: np.random.Generator
    ) -> None:
        self._graph, self._finder, self._relation, self._random = graph, finder, relation, random
        self._head = role_atom(graph.vocabulary, X, relation, Y)
        self._facts = graph.pairs(relation, _EXAMPLES)
        self._counter_examples = self._find_counter_examples()
        self._comparisons = list(self._find_comparisons())
        self._class_atoms = [] if vectors is None else list(self._find_class_atoms(vectors))

    def positive_rules(self) -> list[Rule]:
        def confirmed(rule: Rule, *_: int) -> Rule | None:
            """Counter-examples are few beside all that a loose body gives, so it is counted on the whole graph too."""
            (row,) = tally(self._graph, self._graph.compiler.compile([rule]), _WORK_PER_RULE).tolist()
            return counted(self._graph, rule, row) if row[SUPPORT] >= _MIN_PCA * row[PCA_PREDICTIONS] else None

        return self._cover(self._paths(self._facts), self._facts, self._counter_examples, _POSITIVE, confirmed)

    def negative_rules(self) -> list[Rule]:
        wanted, unwanted = self._counter_examples, self._facts
        if len(wanted) < _MIN_COUNTER_EXAMPLES:
            return []

        def denial(rule: Rule, right: int, wrong: int) -> Rule:
            counts = Counts(right, right + wrong, right + wrong, len(wanted), exact=False)
            confidence = right / (right + wrong * len(wanted) / len(unwanted) + DOUBT)
            return replace(rule, negative=True, counts=counts, confidence=confidence)

        bodies = [*self._paths(wanted), *self._comparisons, *self._different_values()]
        return self._cover(bodies, wanted, unwanted, _NEGATIVE, denial)

    def _find_counter_examples(self) -> Ids:
        """A subject and an object of the relation that it does not join. Up to half are joined by something else."""
        known, facts, random = self._graph.known, self._facts, self._random
        is_object = self._graph.fan_out(known.opposite(self._relation)) > 0
        subjects = np.unique(facts[:, 0])
        owner, edges = spans(known.starts[subjects], np.minimum(known.degrees[subjects], _EXAMPLES))
        joined = np.stack([subjects[owner], known.others[edges]], axis=1)[is_object[known.others[edges]]]
        crossed = np.stack([random.choice(end, 2 * len(facts)) for end in facts.T], axis=1)
        itself = self._graph.compiler.compile([Rule("", (self._head,), self._head)])
        kept = []
        for pairs in (joined, crossed):
            keys = np.unique(pairs[:, 0].astype(np.int64) << 32 | pairs[:, 1])
            pairs = np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1)[random.permutation(len(keys))[: 4 * len(facts)]]
            kept.append(pairs[(pairs[:, 0] != pairs[:, 1]) & ~holds(self._graph.index, itself, pairs)[0]])
        return np.unique(np.concatenate([kept[0][: len(facts) // 2], kept[1]])[: len(facts)], axis=0)

    def _rule(self, *body: Atom, less: tuple[tuple[int, int], ...] = ()) -> Rule:
        return Rule("rudik", body, self._head, object_identity=True, less=less)

    def _paths(self, examples: Ids) -> list[Rule]:
        paths, frequency = distinct_paths(self._finder.between(examples, 2, _WALKS, self._random))
        commonest = paths[np.argsort(-frequency, kind="stable")[:_PATHS]]
        roles = [path[path != NO_STEP].tolist() for path in commonest]
        itself = [self._graph.spelling[self._relation]]
        return [self._rule(*path_atoms(self._graph.vocabulary, path)) for path in roles if path != itself]

    def _find_comparisons(self) -> Iterator[Rule]:
        attributes = self._graph.attributes
        for a, b in product(*(attributes.commonest(end, _ATTRIBUTES_PER_END) for end in self._facts.T)):
            if attributes.comparable(a, b):
                atoms = (X, int(attributes.predicates[a]), _LOW), (Y, int(attributes.predicates[b]), _HIGH)
                yield from (self._rule(*atoms, less=(order,)) for order in ((_LOW, _HIGH), (_HIGH, _LOW)))

    def _different_values(self) -> Iterator[Rule]:
        """Of a role that both ends have, and that mostly has one value."""
        graph, vocabulary = self._graph, self._graph.vocabulary
        ends = graph.overlap[[self._relation, graph.known.opposite(self._relation)]].toarray().min(axis=0)
        ends *= graph.is_spelling & (graph.holder_counts >= _FUNCTIONAL * graph.known.role_sizes)
        for role in np.argsort(-ends, kind="stable")[: min(_ATTRIBUTES_PER_END, np.count_nonzero(ends))].tolist():
            yield self._rule(role_atom(vocabulary, X, role, _A), role_atom(vocabulary, Y, role, _B))

    def _find_class_atoms(self, vectors: Floats) -> Iterator[Atom]:
        vocabulary, typing = self._graph.vocabulary, self._graph.type_relation
        if typing is not None and typing != self._relation:
            for variable, end in zip((X, Y), self._facts.T, strict=True):
                entities = np.unique(end)
                for name in telling_classes(
                    vectors[entities], *self._graph.known.answers(entities, typing), self._random
                ):
                    yield role_atom(vocabulary, variable, typing, int(vocabulary.entities[name]))

    def _covered(self, rules: list[Rule], examples: Ids) -> Mask:
        return holds(self._graph.index, self._graph.compiler.compile(rules), examples)

    def _has_relations(self, rule: Rule, examples: Ids) -> Mask:
        """Whether each example's ends have what the body says of them, with any value."""
        graph, result = self._graph, np.ones(len(examples), bool)
        for (s, p, o), (end, variable) in product(rule.body, enumerate((X, Y))):
            if s == variable and o in (_LOW, _HIGH):
                values = graph.attributes.by_entity(graph.compiler.attribute[p], graph.known.entity_count)
                result &= ~np.isnan(values[examples[:, end]])
            elif variable in (s, o):
                role = graph.compiler.relation[p] + graph.known.relation_count * (o == variable)
                result &= graph.known.span(examples[:, end], role)[1] > 0
        return result

    def _cover(self, bodies: list[Rule], wanted: Ids, unwanted: Ids, aim: _Aim, finish: _Finish) -> list[Rule]:
        """Greedy weighted set cover."""
        examples, size = np.concatenate([wanted, unwanted]), len(wanted)
        rules, covered = list(bodies), self._covered(bodies, examples)
        # Only a body that covers much, and not cleanly, can gain by a further condition.
        gains = covered[:, :size].sum(axis=1) * covered[:, size:].any(axis=1)
        classes = [self._rule(atom) for atom in self._class_atoms]
        both = [self._rule(*a.body, *b.body) for a, b in product(classes, repeat=2) if a.body[0][0] > b.body[0][0]]
        conditions = [*classes, *both, *self._comparisons]
        meets = self._covered(conditions, examples)
        refined = [
            (body, number)
            for body in np.argsort(-gains, kind="stable")[: min(_REFINED, np.count_nonzero(gains))].tolist()
            for number, condition in enumerate(conditions)
            if not (condition.less and bodies[body].less)
        ]
        rules += [
            self._rule(*bodies[b].body, *conditions[c].body, less=bodies[b].less + conditions[c].less)
            for b, c in refined
        ]
        covered = np.concatenate([covered, *(covered[[body]] & meets[number] for body, number in refined)])
        right, wrong = covered[:, :size], covered[:, size:]
        # Errors count against the examples that have the body's relations at all.
        possible = np.array([self._has_relations(rule, unwanted) for rule in bodies]).reshape(
            len(bodies), len(unwanted)
        )
        possible = np.concatenate([possible, possible[[body for body, _ in refined]]]).astype(bool)

        hits, errors = right.sum(axis=1), wrong.sum(axis=1)
        usable = hits >= aim.least_precision * (hits + errors * size / max(len(unwanted), 1))
        least = max(_MIN_COUNTER_EXAMPLES if aim.negative else MIN_SUPPORT, _MIN_COVERAGE * size)
        chosen: dict[int, Rule] = {}
        while len(chosen) < _MAX_RULES and usable.any():
            have = [table[list(chosen)].any(axis=0) for table in (right, wrong, possible)]
            gain = (right & ~have[0]).sum(axis=1)
            error_rate = (wrong | have[1]).sum(axis=1) / np.maximum((possible | have[2]).sum(axis=1), 1)
            rise = error_rate - have[1].sum() / max(int(have[2].sum()), 1)
            marginal = (1 - aim.coverage_weight) * rise - aim.coverage_weight * gain / size
            usable &= (gain >= least) & (marginal < 0)
            best = int(np.argmin(np.where(usable, marginal, 0)))
            if usable[best] and (rule := finish(rules[best], int(hits[best]), int(errors[best]))):
                chosen[best] = rule
            usable[best] = False
        return list(chosen.values())
