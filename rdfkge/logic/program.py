"""Rules compiled to join plans for the engine.

Every position of a rule is a register; terms are registers that start filled. A rule gets one plan for each
body atom, which runs when a new fact matches that atom and joins the other atoms to it.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from rdfkge.graph.terms import Ids
from rdfkge.logic.rule import Atom, Rule

# How a step finds its facts. The first two are also the bits of `Program.flags` that ask for that index.
BY_SUBJECT, BY_OBJECT, LOOKUP = 1, 2, 0
# Further bits of `Program.flags`: some plan starts from this predicate with any object, or a given one.
ANY_OBJECT_TRIGGERS, GIVEN_OBJECT_TRIGGERS = 4, 8
# Columns of `Program.plans`.
RULE, REGISTERS, REGISTER_COUNT, STEPS, STEP_COUNT, RESUME, HEAD_S, HEAD_P, HEAD_O, LEFT, RIGHT = range(11)

_Step = tuple[int, int, int, int]


class Program(NamedTuple):
    flags: Ids
    """By predicate."""
    trigger_keys: Ids
    """For each plan, in sorted order: predicate << 32 | (object + 1, or 0 for any object)."""
    plans: Ids
    steps: Ids
    """Access method and the registers of subject, predicate and object. A plan's first is its trigger."""
    registers: Ids
    """Starting values: term ids, or negative for variables."""


def compile_rules(rules: Sequence[Rule], first_rule: int, term_count: int) -> Program:
    """`first_rule` is the number that derived facts record for `rules[0]`."""
    flags = np.zeros(term_count, np.uint8)
    keys: list[int] = []
    plans: list[tuple[int, ...]] = []
    steps: list[_Step] = []
    registers: list[int] = []
    for number, rule in enumerate(rules, first_rule):
        values = list(dict.fromkeys(term for atom in (*rule.body, rule.head or ()) for term in atom))
        register = {term: position for position, term in enumerate(values)}
        body = tuple((register[s], register[p], register[o]) for s, p, o in rule.body)
        pair = tuple(register[variable] for variable in rule.distinct) if rule.distinct else (-1, -1)
        # A broken constraint is a fact without a predicate, about the equated pair or the first atom's ends.
        ends = pair if rule.equates else body[0][::2]
        head = [register[term] for term in rule.head] if rule.head else [ends[0], -1, ends[1]]
        filled = frozenset(register[term] for term in values if term >= 0)
        for trigger, (_, predicate, obj) in enumerate(rule.body):
            order, resume = _join_order(body, filled, trigger, pair if rule.equates else ())
            keys.append(predicate << 32 | max(obj + 1, 0))
            plans.append((number, len(registers), len(values), len(steps), len(order), resume, *head, *pair))
            steps += order
            flags[predicate] |= GIVEN_OBJECT_TRIGGERS if obj >= 0 else ANY_OBJECT_TRIGGERS
            for access, _, joined, _ in order[1:]:
                flags[values[joined]] |= access
        registers += values
    by_key = np.argsort(np.array(keys, np.int64), kind="stable")
    return Program(
        flags,
        np.array(keys, np.int64)[by_key],
        np.array(plans, np.int32).reshape(-1, 11)[by_key],
        np.array(steps, np.int32).reshape(-1, 4),
        np.array(registers, np.int32),
    )


@cache
def _join_order(
    body: tuple[Atom, ...], filled: frozenset[int], trigger: int, equated: tuple[int, ...]
) -> tuple[tuple[_Step, ...], int]:
    """The steps, and the step at which the search goes on after a match."""
    bound = filled | set(body[trigger])
    order: list[_Step] = [(LOOKUP, *body[trigger])]
    waiting = [atom for position, atom in enumerate(body) if position != trigger]

    def selectivity(atom: Atom) -> tuple[int, bool, bool]:
        ends = [end for end in (atom[0], atom[2]) if end in bound]
        return len(ends), any(end not in filled for end in ends), atom[0] in bound

    resume = len(body) - 1
    while waiting:
        s, p, o = atom = max(waiting, key=selectivity)
        waiting.remove(atom)
        if p not in filled or not {s, o} & bound:
            raise ValueError("a rule needs terms as predicates, and atoms that are connected")
        if new := {s, o} - bound:
            resume = len(order) - 1 if new & set(equated) else len(body) - 1
        order.append((LOOKUP if not new else BY_SUBJECT if s in bound else BY_OBJECT, s, p, o))
        bound |= new
    return tuple(order), resume
