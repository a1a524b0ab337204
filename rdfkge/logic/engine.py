"""The rule engine: a growing set of facts, each with the rule and the premises that gave it."""

from collections.abc import Sequence

import numpy as np

from rdfkge.errors import InputError
from rdfkge.graph.terms import Ids, Mask
from rdfkge.logic import kernel
from rdfkge.logic.kernel import FACTS, INDEXED, JOINED, NONE, REWRITTEN, STATED
from rdfkge.logic.program import compile_rules
from rdfkge.logic.rule import Atom, Rule

Mark = tuple[int, int]
MAX_FACTS = 200_000_000
_NOTHING_FORBIDDEN = np.zeros(0, bool)


class Engine:
    """Facts are numbered in the order they arrive. A broken constraint is a fact with predicate NONE."""

    def __init__(self, stated: Ids, term_count: int) -> None:
        self._rules: list[Rule] = []
        self._program = compile_rules([], 0, term_count)
        self._first_of_last_run = 0
        self._table = kernel.Table(
            np.empty((0, 7), np.int32),
            np.empty(1024, np.int32),
            np.empty((3, 0), np.int32),
            np.zeros(4, np.int64),
            np.arange(term_count, dtype=np.int32),
        )
        self._reserve(2 * len(stated) + 1024)
        self._append(stated, STATED, 0)

    def __len__(self) -> int:
        return int(self._table.counts[FACTS])

    @property
    def triples(self) -> Ids:
        """Every row, by fact number."""
        return self._table.facts[: len(self), :3]

    @property
    def representative(self) -> Ids:
        return self._table.representative

    def current(self) -> Mask:
        """The rows that are facts, and name only representatives."""
        triples = self.triples
        replaced = self.representative != np.arange(len(self.representative))
        is_fact = triples[:, 1] != NONE
        return is_fact & ~replaced[triples].any(axis=1) if replaced.any() else is_fact

    def find(self, triples: Ids | Sequence[Atom]) -> Ids:
        """Each triple's fact number, or NONE."""
        return kernel.find(self._table, np.ascontiguousarray(triples, np.int32).reshape(-1, 3))

    def run(self, rules: Sequence[Rule]) -> None:
        """Apply `rules` to all facts until nothing new follows. They replace the rules of any earlier run."""
        self._program = compile_rules(rules, len(self._rules), len(self.representative))
        self._rules += rules
        self._first_of_last_run = len(self)
        self._table.slots[1:] = NONE
        self._table.counts[[INDEXED, JOINED]] = 0
        self._saturate(_NOTHING_FORBIDDEN)

    def equate(self, representative: Ids) -> None:
        """Restate every fact in terms of these representatives. The old facts stay, for proofs."""
        before = self.current()
        self.representative[:] = representative
        outdated = np.flatnonzero(before & ~self.current())
        self._append(representative[self.triples[outdated]], REWRITTEN, outdated)

    def clashes(self) -> Ids:
        """The rows of the constraints that the last run found broken."""
        return self._first_of_last_run + np.flatnonzero(self.triples[self._first_of_last_run :, 1] == NONE)

    def rule(self, fact: int) -> Rule | None:
        number = self._table.facts[fact, kernel.RULE]
        return self._rules[number] if number >= 0 else None

    def derived_by(self, names: frozenset[str]) -> Mask:
        # Two more for STATED and REWRITTEN, which index from the end.
        chosen = np.array([rule.name in names for rule in self._rules] + [False, False])
        return chosen[self._table.facts[: len(self), kernel.RULE]]

    def premises(self, fact: int) -> list[int]:
        """The facts that matched the rule's body, or the one that was restated."""
        number, start = self._table.facts[fact, kernel.RULE :].tolist()
        if number < 0:
            return [start] if number == REWRITTEN else []
        return self._table.premises[start : start + len(self._rules[number].body)].tolist()

    def try_adding(self, triple: Atom, forbidden: Mask) -> int | None:
        """Add a triple with all that follows, up to the first clash. Gives the row of that, if there is one.

        A clash is a broken constraint or a derived fact with a `forbidden` predicate. After one, `cut_back`.
        """
        self._append([triple], STATED, 0)
        return len(self) - 1 if self._saturate(forbidden) == kernel.CLASH else None

    def mark(self) -> Mark:
        return len(self), int(self._table.counts[kernel.PREMISE_COUNT])

    def cut_back(self, mark: Mark) -> None:
        """Forget what was added since `mark`."""
        kernel.cut_back(self._table, self._program.flags, *mark)

    def _saturate(self, forbidden: Mask) -> int:
        while (outcome := kernel.saturate(self._table, self._program, forbidden)) == kernel.FULL:
            if len(self) == len(self._table.facts):
                self._reserve(len(self) + 1)
            else:
                premises = self._table.premises
                self._table = self._table._replace(premises=np.concatenate([premises, np.empty_like(premises)]))
        return outcome

    def _append(self, triples: Ids | Sequence[Atom], rule: int, premises: Ids | int) -> None:
        start = len(self)
        end = start + len(triples)
        self._reserve(end)
        rows = self._table.facts[start:end]
        rows[:, :3], rows[:, kernel.RULE], rows[:, kernel.PREMISES] = triples, rule, premises
        kernel.admit(self._table, end)

    def _reserve(self, fact_count: int) -> None:
        if fact_count <= len(self._table.facts):
            return
        count = len(self)
        if count > MAX_FACTS:
            rule = self.rule(count - 1)
            culprit = f"; rule {rule.name} was still adding more" if rule else ""
            raise InputError(f"the closure has passed the limit of {MAX_FACTS:,} triples{culprit}")
        capacity = 1 << (fact_count - 1).bit_length()
        facts = np.empty((capacity, 7), np.int32)
        facts[:count] = self._table.facts[:count]
        self._table = self._table._replace(facts=facts, slots=np.full((3, 2 * capacity), NONE, np.int32))
        self._table.counts[[FACTS, INDEXED]] = 0
        kernel.admit(self._table, count)
