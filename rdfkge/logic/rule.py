"""The one representation of rules and constraints."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

Atom = tuple[int, int, int]
"""Subject, predicate and object: term ids, or negative numbers for variables."""


@dataclass(frozen=True)
class Rule:
    """If every atom of `body` holds, so does `head`. A rule without a head is a constraint.

    When a rule runs, its predicates are terms and its atoms are connected through their variables or terms.
    """

    name: str
    body: tuple[Atom, ...]
    head: Atom | None
    distinct: tuple[int, int] | None = None
    """Two variables that must differ."""
    equates: bool = False
    """The rule makes the `distinct` pair equal. Equality is transitive, so one partner for each will do."""
    axioms: tuple[Atom, ...] = ()
    """The schema triples that the rule was made from, for proofs."""

    def bound(self, values: Mapping[int, int], axioms: tuple[Atom, ...]) -> "Rule":
        """This rule with terms in place of some variables."""
        body = tuple(substitute(atom, values) for atom in self.body)
        return replace(self, body=body, head=self.head and substitute(self.head, values), axioms=axioms)


def substitute(atom: Atom, values: Mapping[int, int]) -> Atom:
    s, p, o = atom
    return values.get(s, s), values.get(p, p), values.get(o, o)
