"""OWL 2 RL's rules for literals. They apply only where they can matter, and literals keep their spelling."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rdfkge.graph import literals
from rdfkge.graph.terms import LITERAL, Ids, Terms
from rdfkge.graph.triples import from_columns
from rdfkge.logic.engine import Engine
from rdfkge.logic.rule import Atom, Rule

SAME_VALUE = "kge:sameValue"
"""From a literal to the first spelling of its value."""
_RESPELLING = "eq-rep-o"
X, Y, Z = -1, -2, -3


def same_value_facts(terms: Terms, same_value: Ids) -> Ids:
    others = _other_spellings(same_value)
    return from_columns(others, terms.named(SAME_VALUE), same_value[others])


def by_value(rules: Sequence[Rule], terms: Terms, same_value: Ids) -> Sequence[Rule]:
    """Where a rule compares a predicate's values, its facts are repeated in the first spelling (dt-eq, eq-rep-o)."""
    others = _other_spellings(same_value)
    ambiguous, in_lists = {*others.tolist(), *same_value[others].tolist()}, terms.get_named("rdf:first")
    if not ambiguous:
        return rules
    compared, result = set[int](), list[Rule]()
    for rule in rules:
        objects = [o for _, p, o in rule.body if p != in_lists]
        compared |= {
            p for _, p, o in rule.body if o in objects and (o in ambiguous or (o < 0 and objects.count(o) > 1))
        }
        if ambiguous.intersection(objects):
            rule = replace(rule, body=tuple((s, p, int(same_value[o]) if o >= 0 else o) for s, p, o in rule.body))
        result.append(rule)
    same = terms.named(SAME_VALUE)
    return result + [Rule(_RESPELLING, ((X, p, Y), (Y, same, Z)), (X, p, Z)) for p in sorted(compared)]


def respelled(engine: Engine, same_value: Ids) -> Ids:
    """The rows of facts that hold with another spelling of their literal, and have this one only from `by_value`."""
    triples = engine.triples
    others = triples[engine.rows_with((), _other_spellings(same_value))]
    rows = engine.find(from_columns(others[:, 0], others[:, 1], same_value[others[:, 2]]))

    def is_repeat(row: int | None) -> bool:
        while row is not None and not ((rule := engine.rule(row)) and rule.name == _RESPELLING):
            row = next((fact for fact in engine.premises(row) if triples[fact, 2] == triples[row, 2]), None)
        return row is not None

    return np.array([row for row in rows[rows >= engine.stated_count].tolist() if is_repeat(row)], np.int32)


def datatypes_asked(terms: Terms, rules: Sequence[Rule], every: bool) -> set[int]:
    a, known = terms.named("rdf:type"), _datatypes(terms)
    return known if every else known & {o for rule in rules for _, p, o in rule.body if p == a}


def literal_types(terms: Terms, stated: Ids, datatypes: set[int]) -> list[Atom]:
    """Of dt-type2."""
    a, texts = terms.named("rdf:type"), terms.texts
    used = np.flatnonzero(terms.mask(stated[:, 2]) & (terms.kinds() == LITERAL)).tolist() if datatypes else []
    return [(term, a, kind) for kind in sorted(datatypes) for term in used if literals.fits(texts[term], texts[kind])]


def outside_their_datatype(engine: Engine, terms: Terms) -> Iterator[int]:
    """Of dt-not-type: the rows that give a literal a datatype without its value."""
    rows, texts = engine.rows_with((), _datatypes(terms)), terms.texts
    s, p, o = engine.triples[rows].T
    typing = (p == terms.named("rdf:type")) & (terms.kinds()[s] == LITERAL) & engine.current(rows)
    for row, term, kind in np.stack([rows, s, o], axis=1)[typing].tolist():
        if literals.fits(texts[term], texts[kind]) is False:
            yield row


def _datatypes(terms: Terms) -> set[int]:
    return {terms[datatype] for datatype in literals.DATATYPES if datatype in terms}


def _other_spellings(same_value: Ids) -> Ids:
    return np.flatnonzero(same_value != np.arange(len(same_value)))
