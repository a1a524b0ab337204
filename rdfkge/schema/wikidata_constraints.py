"""Wikidata's property constraints (P2302), and what any Wikibase says is no value."""

from dataclasses import replace

from rdfkge.graph.terms import Ids
from rdfkge.logic.rule import Atom
from rdfkge.schema.axioms import Axioms
from rdfkge.schema.constraints import FOCUS, OTHER, VALUE, Allowed, Constraints, Scope
from rdfkge.schema.wikibase import ONTOLOGY, WIKIDATA, Wikibase

_NAMES = {
    "Q21503250": "subject-type",
    "Q21510865": "value-type",
    "Q19474404": "single-value",
    "Q52060874": "single-value",  # "single best value": direct claims have only the best rank
    "Q21502410": "distinct-values",
    "Q21502838": "conflicts-with",
    "Q21510859": "one-of",
    "Q52558054": "none-of",
    "Q21510862": "symmetric",
    "Q21510855": "inverse",
}
QUALIFIERS = "P2308", "P2309", "P2306", "P2305", "P2303", "P2316", "P4155", "P4680"
_CLASS, _RELATION, _PROPERTY, _VALUE, _EXCEPTION, _STATUS, _SEPARATOR, _SCOPE = QUALIFIERS
_INSTANCE, _SUBCLASS, _SUGGESTION, _ON_MAIN_VALUE = "Q21503252", "Q21514624", "Q62026391", "Q46466787"


def read_wikidata_constraints(wikibase: Wikibase, triples: Ids, constraints: Constraints) -> None:
    terms = wikibase.terms
    if not wikibase.direct:
        return
    _forbid_what_is_settled(wikibase, constraints)
    links = triples[triples[:, 1] == terms.get(f"<{WIKIDATA}prop/P2302>", -1)]
    axioms = Axioms(terms, triples[terms.mask(links[:, 2])[triples[:, 0]]])
    for subject, claim, statement in links.tolist():
        predicate = wikibase.of_wikidata.get(wikibase.number_of(subject))
        ranks = [terms.texts[o] for _, _, o in axioms.about(statement, f"<{ONTOLOGY}rank>")]
        if predicate is not None and f"<{ONTOLOGY}DeprecatedRank>" not in ranks:
            for kind in axioms.about(statement, f"<{WIKIDATA}prop/statement/P2302>"):
                scope = Scope(statement, predicate, ((subject, claim, statement), kind))
                if unused := _Statement(wikibase, axioms, scope).add_to(constraints):
                    constraints.unused[f"Wikidata constraint {unused}"].append(predicate)


class _Statement:
    def __init__(self, wikibase: Wikibase, axioms: Axioms, scope: Scope) -> None:
        self._wikibase, self._axioms, self._node = wikibase, axioms, scope.node
        self._scope = replace(scope, exceptions=self._terms(_EXCEPTION))

    def add_to(self, constraints: Constraints) -> str | None:
        """Or say what it is, if it cannot be used."""
        scope, wikibase = self._scope, self._wikibase
        assert scope.path is not None
        number = wikibase.number_of(scope.axioms[1][2])
        kind, values, classes = _NAMES.get(number), self._terms(_VALUE), self._terms(_CLASS)
        name, others = f"wikidata-{kind}", self._numbers(_PROPERTY)
        if kind in ("symmetric", "inverse"):
            own = wikibase.direct[scope.path][1]
            wikibase.soft_rules += filter(None, (wikibase.inversion(own, other) for other in others or [own]))
        elif _SUGGESTION in self._numbers(_STATUS):
            return "that is only a suggestion"
        elif self._terms(_SEPARATOR) or _ON_MAIN_VALUE not in (self._numbers(_SCOPE) or [_ON_MAIN_VALUE]):
            return "that depends on qualifiers"
        elif wikibase.is_alias(scope.path):
            return "on P31 or P279"
        elif kind in ("subject-type", "value-type") and classes:
            (relation, *_) = self._numbers(_RELATION) or [_INSTANCE]
            allowed = Allowed(scope.node, classes, as_instance=relation != _SUBCLASS, as_subclass=relation != _INSTANCE)
            constraints.allow(name, scope, allowed, of_focus=kind == "subject-type")
        elif kind == "single-value":
            constraints.limit(name, scope, 1)
        elif kind == "distinct-values":
            constraints.reverse(scope.path, scope.node, scope)
            constraints.limit(name, replace(scope, path=scope.node, exceptions=()), 1)
        elif kind == "one-of" and values:
            constraints.allow(name, scope, Allowed(scope.node, values=values))
        elif kind == "none-of":
            for value in values:
                constraints.forbid(name, scope, value=value)
        elif kind == "conflicts-with":
            for other in (wikibase.of_wikidata[other] for other in others if other in wikibase.of_wikidata):
                for value in values or [OTHER]:
                    constraints.forbid(name, scope, (FOCUS, other, value))
        else:
            return number
        return None

    def _terms(self, qualifier: str) -> tuple[int, ...]:
        return tuple(o for _, _, o in self._axioms.about(self._node, f"<{WIKIDATA}prop/qualifier/{qualifier}>"))

    def _numbers(self, qualifier: str) -> list[str]:
        return list(map(self._wikibase.number_of, self._terms(qualifier)))


def _forbid_what_is_settled(wikibase: Wikibase, constraints: Constraints) -> None:
    """A value that is stated at a lower rank, such as a deprecated one, is no news. Nor is there one for "no value"."""
    terms, a = wikibase.terms, wikibase.terms.named("rdf:type")
    for predicate, (base, number) in wikibase.direct.items():
        claim, value, none = (terms.get(f"<{base}prop/{part}{number}>") for part in ("", "statement/", "novalue/"))
        scope = Scope(predicate, predicate, ())
        if claim is not None and value is not None:
            stated: tuple[Atom, ...] = (FOCUS, claim, OTHER), (OTHER, value, VALUE)
            best = (OTHER, a, terms[f"<{ONTOLOGY}BestRank>"])
            constraints.forbid("wikibase-rank", scope, *stated, unless=(best,), guesses=True)
        if none is not None:
            constraints.forbid("wikibase-no-value", scope, (FOCUS, a, none), guesses=True)
