"""Soft rules by the million. The two commonest shapes are rows of numbers until they are asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rdfkge.graph.terms import Floats
from rdfkge.logic.rule import Counts, Rule
from rdfkge.mining.constant_rules import ANY, CONSTANT_RULE
from rdfkge.mining.index import RuleGraph
from rdfkge.mining.path_rules import PATH_RULE
from rdfkge.mining.paths import NO_STEP
from rdfkge.mining.patterns import X, Y, path_atoms, role_atom


@dataclass(frozen=True)
class RuleSet:
    """A sequence of `Rule`s, counted on `graph`: the path rules, the rules with constants, and the others."""

    graph: RuleGraph
    paths: np.ndarray = field(default_factory=lambda: np.empty(0, PATH_RULE))
    constants: np.ndarray = field(default_factory=lambda: np.empty(0, CONSTANT_RULE))
    others: Sequence[Rule] = ()

    def __len__(self) -> int:
        return len(self.paths) + len(self.constants) + len(self.others)

    def __iter__(self) -> Iterator[Rule]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, number: int) -> Rule:
        if number < len(self.paths):
            return self._path_rule(*self.paths[number].item())
        number -= len(self.paths)
        if number < len(self.constants):
            return self._constant_rule(*self.constants[number].item())
        return self.others[number - len(self.constants)]

    def with_exceptions(self) -> "RuleSet":
        """Less the rules that give nothing new on this graph."""
        paths = self.paths[self.paths["support"] < self.paths["predictions"] + ~self.paths["exact"]]
        return replace(
            self, paths=paths, constants=self.constants[self.constants["support"] < self.constants["predictions"]]
        )

    def reaching(self, bars: Floats) -> "RuleSet":
        """The positive rules with at least the confidence given for their head's relation. A bar of 0 admits none."""
        bars, numbers = np.tile(np.where(bars > 0, bars, np.inf), 2), self.graph.vocabulary.relation_numbers
        paths, constants = (table[table["confidence"] >= bars[table["head"]]] for table in (self.paths, self.constants))
        others = [r for r in self.others if r.head and not r.negative and r.confidence >= bars[numbers[r.head[1]]]]
        return RuleSet(self.graph, paths, constants, others)

    def about(self, relation: int) -> "RuleSet":
        count, predicate = self.graph.known.relation_count, self.graph.vocabulary.relations[relation]
        paths, constants = (table[table["head"] % count == relation] for table in (self.paths, self.constants))
        return RuleSet(self.graph, paths, constants, [r for r in self.others if r.head and r.head[1] == predicate])

    @cached_property
    def confidences(self) -> Floats:
        others = np.array([rule.confidence for rule in self.others], np.float32)
        return np.concatenate([self.paths["confidence"], self.constants["confidence"], others])

    def _path_rule(
        self, head: int, path: np.ndarray, confidence: float, support: float, size: float, pca: Floats, exact: bool
    ) -> Rule:
        vocabulary, relation = self.graph.vocabulary, head % self.graph.known.relation_count
        ends = (X, Y) if head == relation else (Y, X)
        body = path_atoms(vocabulary, path[path != NO_STEP].tolist(), *ends)[:: 1 if head == relation else -1]
        pca_size = float(pca[int(self.graph.unique_role(relation) != head)])
        counts = Counts(round(support), round(size), round(pca_size), int(self.graph.known.role_sizes[head]), exact)
        atom = role_atom(vocabulary, X, relation, Y)
        return Rule("anyburl", body, atom, confidence=confidence, counts=counts, object_identity=True)

    def _constant_rule(
        self, head: int, head_value: int, body: int, value: int, confidence: float, support: int, size: int, pca: int
    ) -> Rule:
        vocabulary, relation = self.graph.vocabulary, head % self.graph.known.relation_count
        holder = X if head == relation else Y
        atom = role_atom(vocabulary, holder, head, int(vocabulary.entities[head_value]))
        condition = role_atom(vocabulary, holder, body, Y - 1 if value == ANY else int(vocabulary.entities[value]))
        pca_size = pca if self.graph.unique_role(relation) == head else size
        counts = Counts(support, size, pca_size, int(self.graph.known.role_sizes[head]))
        return Rule("anyburl", (condition,), atom, confidence=confidence, counts=counts, object_identity=True)
