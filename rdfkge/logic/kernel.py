"""The engine's inner loops: forward chaining, one fact at a time, over an append-only table.

A fact joins only with the facts before it, so each derivation is made once (semi-naive evaluation).
Because the table only grows, a trial is undone by cutting it back.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from rdfkge.graph.terms import Ids, Mask
from rdfkge.logic import program as layout
from rdfkge.logic.program import Program

# Columns of `Table.facts`. The two NEXT columns chain the facts that share a predicate and that end.
S, P, O, NEXT_BY_SUBJECT, NEXT_BY_OBJECT, RULE, PREMISES = range(7)  # noqa: E741
# Positions in `Table.counts`.
FACTS, INDEXED, JOINED, PREMISE_COUNT = range(4)
# Rule numbers of facts that no rule derived.
STATED, REWRITTEN = -1, -2
# Outcomes.
DONE, FULL, CLASH = range(3)
NONE = -1


class Table(NamedTuple):
    facts: Ids
    premises: Ids
    """The facts that each derived fact came from, starting at its PREMISES column."""
    slots: Ids
    """Three hash tables of fact numbers: by the whole triple (LOOKUP), BY_SUBJECT and BY_OBJECT."""
    counts: Ids
    representative: Ids
    """By term. Facts about any other member of a `sameAs` group take no part in joins."""


@njit(cache=True, inline="always")
def _slot(facts: Ids, slots: Ids, access: int, s: int, p: int, o: int) -> int:
    """Where this key is in its hash table, or the free slot where it would go."""
    s_part = 0 if access == layout.BY_OBJECT else s
    o_part = 0 if access == layout.BY_SUBJECT else o
    mixed = np.uint64(s_part) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(o_part) * np.uint64(0xC2B2AE3D27D4EB4F)
    mixed = (mixed ^ (mixed >> np.uint64(32)) ^ np.uint64(p)) * np.uint64(0xD6E8FEB86659FD93)
    mask = slots.shape[1] - 1
    slot = int(np.int64(mixed >> np.uint64(32))) & mask
    while True:
        fact = slots[access, slot]
        if fact == NONE or (
            facts[fact, P] == p
            and (access == layout.BY_OBJECT or facts[fact, S] == s)
            and (access == layout.BY_SUBJECT or facts[fact, O] == o)
        ):
            return slot
        slot = (slot + 1) & mask


@njit(cache=True)
def find(table: Table, triples: Ids) -> Ids:
    """Each triple's fact number, or NONE."""
    facts, slots = table.facts, table.slots
    found = np.empty(len(triples), np.int32)
    for i in range(len(triples)):
        slot = _slot(facts, slots, layout.LOOKUP, triples[i, 0], triples[i, 1], triples[i, 2])
        found[i] = slots[layout.LOOKUP, slot]
    return found


@njit(cache=True)
def admit(table: Table, end: int) -> None:
    """Count in the rows that were written after the last fact, up to `end`, dropping repeats."""
    facts, slots, counts = table.facts, table.slots, table.counts
    for row in range(counts[FACTS], end):
        if facts[row, P] != NONE:
            slot = _slot(facts, slots, layout.LOOKUP, facts[row, S], facts[row, P], facts[row, O])
            if slots[layout.LOOKUP, slot] != NONE:
                continue
            slots[layout.LOOKUP, slot] = counts[FACTS]
        for column in range(facts.shape[1]):
            facts[counts[FACTS], column] = facts[row, column]
        counts[FACTS] += 1


@njit(cache=True)
def saturate(table: Table, program: Program, forbidden: Mask) -> int:
    """Index and join the waiting facts until nothing new follows, or until the table is FULL.

    With `forbidden` (by predicate) it is a trial: it ends in CLASH at the first broken constraint or fact with
    such a predicate, which is then the table's last row.
    """
    facts, premises, slots, counts, representative = table
    flags, trigger_keys, plans, steps, starting_values = program
    registers = np.empty(len(starting_values), np.int32)
    matched = np.empty(len(steps), np.int32)
    while counts[INDEXED] < counts[FACTS] or counts[JOINED] < counts[FACTS]:
        fact = min(counts[INDEXED], counts[JOINED])
        s, p, o = facts[fact, S], facts[fact, P], facts[fact, O]
        current = p != NONE and representative[s] == s and representative[p] == p and representative[o] == o
        wanted = flags[p] if current else 0
        if fact == counts[INDEXED]:
            for access in range(layout.BY_SUBJECT, layout.BY_OBJECT + 1):
                if wanted & access:
                    slot = _slot(facts, slots, access, s, p, o)
                    facts[fact, O + access] = slots[access, slot]
                    slots[access, slot] = fact
            counts[INDEXED] += 1
        if fact < counts[JOINED]:
            continue
        for given in range(2):
            if not wanted & (layout.GIVEN_OBJECT_TRIGGERS if given else layout.ANY_OBJECT_TRIGGERS):
                continue
            key = np.int64(p) << 32 | (o + 1) * given
            plan, high = 0, len(trigger_keys)
            while plan < high:
                middle = (plan + high) >> 1
                plan, high = (middle + 1, high) if trigger_keys[middle] < key else (plan, middle)
            plan -= 1
            while plan + 1 < len(trigger_keys) and trigger_keys[plan + 1] == key:
                plan += 1
                first, length = plans[plan, layout.STEPS], plans[plan, layout.STEP_COUNT]
                for register in range(plans[plan, layout.REGISTER_COUNT]):
                    registers[register] = starting_values[plans[plan, layout.REGISTERS] + register]
                if registers[steps[first, 1]] >= 0 and registers[steps[first, 1]] != s:
                    continue
                registers[steps[first, 1]], registers[steps[first, 3]] = s, o
                if registers[steps[first, 1]] != s:  # one variable at both ends
                    continue
                matched[0] = fact
                depth, descending = 1, True
                while depth > 0:
                    if depth < length:
                        step = first + depth
                        access, at_s, at_p, at_o = (
                            steps[step, 0],
                            steps[step, 1],
                            steps[step, 2],
                            steps[step, 3],
                        )
                        if descending:
                            slot = _slot(facts, slots, access, registers[at_s], registers[at_p], registers[at_o])
                            match = slots[access, slot]
                        else:
                            match = NONE if access == layout.LOOKUP else facts[matched[depth], O + access]
                        descending = 0 <= match <= fact
                        if descending:
                            matched[depth] = match
                            registers[at_s], registers[at_o] = facts[match, S], facts[match, O]
                        depth += 1 if descending else -1
                        continue
                    descending = False
                    left, right = plans[plan, layout.LEFT], plans[plan, layout.RIGHT]
                    if left >= 0 and registers[left] == registers[right]:
                        depth -= 1
                        continue
                    depth = plans[plan, layout.RESUME]
                    new, stored = counts[FACTS], counts[PREMISE_COUNT]
                    if new == len(facts) or stored + length > len(premises):
                        return FULL
                    head_s, head_p = registers[plans[plan, layout.HEAD_S]], NONE
                    head_o = registers[plans[plan, layout.HEAD_O]]
                    if plans[plan, layout.HEAD_P] != NONE:
                        head_p = registers[plans[plan, layout.HEAD_P]]
                        slot = _slot(facts, slots, layout.LOOKUP, head_s, head_p, head_o)
                        if slots[layout.LOOKUP, slot] != NONE:
                            continue
                        slots[layout.LOOKUP, slot] = new
                    facts[new, S], facts[new, P], facts[new, O] = head_s, head_p, head_o
                    facts[new, RULE], facts[new, PREMISES] = plans[plan, layout.RULE], stored
                    for position in range(length):
                        premises[stored + position] = matched[position]
                    counts[FACTS] += 1
                    counts[PREMISE_COUNT] += length
                    if len(forbidden) and (head_p == NONE or forbidden[head_p]):
                        return CLASH
        counts[JOINED] += 1
    return DONE


@njit(cache=True)
def cut_back(table: Table, flags: Ids, fact_count: int, premise_count: int) -> None:
    """Forget the facts from `fact_count` on. Newest first, which leaves linear probing as it was."""
    facts, _, slots, counts, _ = table
    for fact in range(counts[FACTS] - 1, fact_count - 1, -1):
        s, p, o = facts[fact, S], facts[fact, P], facts[fact, O]
        if p == NONE:
            continue
        for access in range(3):
            slot = _slot(facts, slots, access, s, p, o)
            if slots[access, slot] == fact:
                slots[access, slot] = facts[fact, O + access] if flags[p] & access else NONE
    counts[FACTS] = counts[INDEXED] = counts[JOINED] = fact_count
    counts[PREMISE_COUNT] = premise_count
