"""Tracing derived facts back to stated ones."""

from collections.abc import Iterable
from dataclasses import dataclass

from rdfkge.logic.engine import Engine
from rdfkge.logic.equality import Equality
from rdfkge.logic.rule import Atom


@dataclass(frozen=True)
class Support:
    stated: list[Atom]
    rules: list[str]
    """Names of the rules used, earliest first."""


def support(engine: Engine, equality: Equality, facts: Iterable[int]) -> Support:
    """What one proof of each of `facts` rests on."""
    seen = set(facts)
    waiting = list(seen)
    triples = engine.triples
    stated: list[int] = []
    rules: dict[int, str] = {}
    while waiting:
        fact = waiting.pop()
        premises = engine.premises(fact)
        if rule := engine.rule(fact):
            rules[fact] = rule.name
            premises += engine.find(rule.axioms).tolist() if rule.axioms else []
        elif premises:
            for old, new in zip(triples[premises[0]].tolist(), triples[fact].tolist(), strict=True):
                premises += equality.links_between(old, new)
        else:
            stated.append(fact)
        waiting += set(premises) - seen
        seen.update(premises)
    return Support(
        [(s, p, o) for s, p, o in triples[sorted(stated)].tolist()],
        list(dict.fromkeys(rules[fact] for fact in sorted(rules))),
    )
