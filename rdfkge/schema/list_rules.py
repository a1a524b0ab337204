"""The OWL 2 RL rules whose axioms hold an RDF list, so that their length depends on the ontology."""

from collections.abc import Iterator
from itertools import combinations

from rdfkge.logic.rule import Atom, Rule
from rdfkge.schema.axioms import Axioms

LIST_PREDICATES = (
    "rdf:first",
    "rdf:rest",
    "owl:propertyChainAxiom",
    "owl:hasKey",
    "owl:intersectionOf",
    "owl:unionOf",
    "owl:oneOf",
    "owl:members",
    "owl:distinctMembers",
)
LIST_CLASSES = ("owl:AllDifferent", "owl:AllDisjointClasses", "owl:AllDisjointProperties")
IN_DISJOINT_GROUP = "kge:inDisjointGroup"
"""An internal predicate. Looking a class up in its group spares a rule for every pair of members."""

X, Y, Z, W = -1, -2, -3, -4


def list_rules(axioms: Axioms) -> Iterator[Rule]:
    named = axioms.terms.named
    a, subclass, in_group = named("rdf:type"), named("rdfs:subClassOf"), named(IN_DISJOINT_GROUP)

    for axiom, firsts in _lists(axioms, "owl:propertyChainAxiom"):
        chain = tuple((X - step, link, X - step - 1) for step, (_, _, link) in enumerate(firsts))
        yield Rule("prp-spo2", chain, (X, axiom[0], X - len(chain)), axioms=(axiom, *firsts))

    for axiom, firsts in _lists(axioms, "owl:hasKey"):
        keys = [(owner, key, Z - part) for owner in (X, Y) for part, (_, _, key) in enumerate(firsts)]
        body = (*keys, (X, a, axiom[0]), (Y, a, axiom[0]))
        yield Rule("prp-key", body, (X, named("owl:sameAs"), Y), (X, Y), True, (axiom, *firsts))

    for axiom, firsts in _lists(axioms, "owl:intersectionOf"):
        parts = tuple((X, a, part) for _, _, part in firsts)
        yield Rule("cls-int1", parts, (X, a, axiom[0]), axioms=(axiom, *firsts))
        for first in firsts:
            yield Rule("scm-int", (first,), (axiom[0], subclass, first[2]), axioms=(axiom,))
            yield Rule("cls-int2", ((X, a, axiom[0]),), (X, a, first[2]), axioms=(axiom, first))

    for axiom, firsts in _lists(axioms, "owl:unionOf"):
        for first in firsts:
            yield Rule("scm-uni", (first,), (first[2], subclass, axiom[0]), axioms=(axiom,))
            yield Rule("cls-uni", ((X, a, first[2]),), (X, a, axiom[0]), axioms=(axiom, first))

    for axiom, firsts in _lists(axioms, "owl:oneOf"):
        for first in firsts:
            yield Rule("cls-oo", (first,), (first[2], a, axiom[0]), axioms=(axiom,))

    for group, firsts in _groups(axioms, "owl:AllDisjointClasses", "owl:members"):
        for first in firsts:
            yield Rule("cax-adc", (first,), (first[2], in_group, group[0][0]), axioms=group)
        yield Rule("cax-adc", ((X, a, Y), (X, a, Z), (Y, in_group, W), (Z, in_group, W)), None, (Y, Z))

    for group, firsts in _groups(axioms, "owl:AllDisjointProperties", "owl:members"):
        for one, other in combinations(firsts, 2):
            yield Rule("prp-adp", ((X, one[2], Y), (X, other[2], Y)), None, axioms=(*group, one, other))

    for name, predicate in (("eq-diff2", "owl:members"), ("eq-diff3", "owl:distinctMembers")):
        for group, firsts in _groups(axioms, "owl:AllDifferent", predicate):
            # Equal members have been rewritten to one representative, so they show as repeats.
            earliest: dict[int, Atom] = {}
            for first in firsts:
                if (earlier := earliest.setdefault(first[2], first)) != first:
                    yield Rule(name, (earlier, first), None, axioms=group)


def _lists(axioms: Axioms, predicate: str) -> Iterator[tuple[Atom, list[Atom]]]:
    for axiom in axioms.having(predicate):
        if firsts := axioms.members(axiom[2]):
            yield axiom, firsts


def _groups(axioms: Axioms, kind: str, predicate: str) -> Iterator[tuple[tuple[Atom, Atom], list[Atom]]]:
    for axiom, firsts in _lists(axioms, predicate):
        for declaration in axioms.about(axiom[0], "rdf:type"):
            if declaration[2] == axioms.terms.named(kind):
                yield (declaration, axiom), firsts
