"""The RDF of Wikibase (its "RDF Dump Format"), and the properties by which Wikidata states its schema."""

import re
from collections import defaultdict

import numpy as np

from rdfkge.graph.terms import BLANK, Ids, Mask, Terms
from rdfkge.logic.rule import Atom, Counts, Rule

WIKIDATA = "http://www.wikidata.org/"
ONTOLOGY = "http://wikiba.se/ontology#"
_DIRECT = re.compile(r"<(.*/)prop/direct/(P[0-9]+)>")
_BOOKKEEPING = re.compile(rf"<({re.escape(ONTOLOGY)}|.*/prop/(?!direct/)([a-z-]+/)*P[0-9]+>)")
# Statements, references, values, properties and pages have one of these predicates or classes, and items have none.
_OF_A_NODE = re.compile(rf"<(.*/prop/(statement|qualifier|reference)/.*|{re.escape(ONTOLOGY)}rank)>")
_NODE_CLASS = re.compile(rf"<({re.escape(ONTOLOGY)}(?!Item>|Lexeme>).*|http://schema\.org/(Article|Dataset))>")
_ALIASES = {"P31": "rdf:type", "P279": "rdfs:subClassOf"}
_SUBPROPERTY, _INVERSE = "P1647", "P1696"
X, Y = -1, -2


def is_bookkeeping(term: str) -> bool:
    """A class or a predicate of statements, qualifiers, references and missing values."""
    return bool(_BOOKKEEPING.match(term))


def is_unknown_value(term: str) -> bool:
    return "/.well-known/genid/" in term


def implied(number: str) -> str:
    """The predicate for what a property's subproperties imply, which must not pass for a statement."""
    return f"<urn:rdfkge:wikidata:{number}-implied>"


class Wikibase:
    def __init__(self, terms: Terms, triples: Ids) -> None:
        self.terms, self._triples = terms, triples
        used = np.flatnonzero(terms.mask(triples[:, 1])).tolist()
        self.direct = {p: (found[1], found[2]) for p in used if (found := _DIRECT.fullmatch(terms.texts[p]))}
        """The base and the number of each predicate that gives a statement's value directly."""
        self.of_wikidata = {number: p for p, (base, number) in self.direct.items() if base == WIKIDATA}
        self.aliases = {self.of_wikidata[n]: terms.named(name) for n, name in _ALIASES.items() if n in self.of_wikidata}
        self.subproperty_rules = self._subproperty_rules()
        self.soft_rules = [
            rule
            for one, other, _ in self._between(_INVERSE)
            for rule in (self.inversion(one, other), self.inversion(other, one))
            if rule
        ]
        """To be counted on the data: child is the inverse of father and of mother, but gives neither."""

    def is_alias(self, predicate: int) -> bool:
        return predicate in self.aliases

    def as_stated(self, triple: Atom) -> Atom:
        """With the source's own predicate for class membership."""
        s, p, o = triple
        is_item = self.terms.texts[o].startswith(f"<{WIKIDATA}")
        return s, next((alias for alias, term in self.aliases.items() if term == p and is_item), p), o

    def inversion(self, one: str, other: str) -> Rule | None:
        if not {one, other} <= self.of_wikidata.keys() - _ALIASES.keys():
            return None
        body, head = (Y, self.of_wikidata[one], X), (X, self.of_wikidata[other], Y)
        return Rule("wikidata", (body,), head, confidence=0.0, counts=Counts(0, 0, 0, 0))

    def number_of(self, term: int) -> str:
        return self.terms.texts[term].removeprefix(f"<{WIKIDATA}entity/")[:-1]

    def classes(self) -> Ids:
        """Items with a superclass. Unlike other classes, they have ordinary facts too."""
        return self._triples[self._triples[:, 1] == self.of_wikidata.get("P279", -1), 0]

    def not_data(self, facts: Ids) -> Mask:
        """By term: what is neither an entity to learn about, nor a predicate or class to learn from."""
        terms = self.terms
        if not self.direct:
            return terms.mask([])
        s, p, o = facts.T

        def matching(pattern: re.Pattern[str], column: Ids) -> Mask:
            found = [term for term in np.unique(column).tolist() if pattern.fullmatch(terms.texts[term])]
            return terms.mask(found)[column]

        typing = p == terms.named("rdf:type")
        about_properties = terms.mask(p for n, p in self.of_wikidata.items() if n in (_SUBPROPERTY, _INVERSE, "P2302"))
        nodes = terms.mask(s[matching(_OF_A_NODE, p) | about_properties[p]])
        nodes[s[typing][matching(_NODE_CLASS, o[typing])]] = True
        # A dump gives an unknown value as a blank node, and the query service as an IRI.
        nodes |= terms.mask(o[terms.mask(self.direct)[p]]) & (terms.kinds() == BLANK)
        return nodes | about_properties | [is_bookkeeping(text) or is_unknown_value(text) for text in terms.texts]

    def _between(self, number: str) -> list[tuple[str, str, Atom]]:
        stated = self._triples[self._triples[:, 1] == self.of_wikidata[number]] if number in self.of_wikidata else []
        return [(self.number_of(s), self.number_of(o), (int(s), int(p), int(o))) for s, p, o in stated]

    def _subproperty_rules(self) -> list[Rule]:
        parents: dict[str, list[tuple[str, Atom]]] = defaultdict(list)
        for lower, higher, axiom in self._between(_SUBPROPERTY):
            if re.fullmatch("P[0-9]+", higher):
                parents[lower].append((higher, axiom))
        used = {number: p for number, p in self.of_wikidata.items() if number not in _ALIASES}
        waiting, reached, rules = list(used.items()), set[str](), list[Rule]()
        while waiting:
            lower, predicate = waiting.pop()
            for higher, axiom in parents[lower]:
                head = X, self.terms[implied(higher)], Y
                rules.append(Rule("wikidata-subproperty", ((X, predicate, Y),), head, axioms=(axiom,)))
                if higher not in reached:
                    reached.add(higher)
                    waiting.append((higher, head[1]))
                    rules += [Rule("wikidata-subproperty", ((X, used[higher], Y),), head)] if higher in used else []
        return rules
