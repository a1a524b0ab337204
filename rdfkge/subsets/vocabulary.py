"""The predicates that a subset treats specially, and the short names that users know."""

import re

from rdfkge.graph.labels import LABEL_PROPERTIES
from rdfkge.graph.syntax import parse_iri
from rdfkge.names import iri
from rdfkge.schema.wikibase import ONTOLOGY, WIKIDATA
from rdfkge.schema.wikidata_constraints import QUALIFIERS
from rdfkge.subsets.supplier import Ask

_PREFIXES = {
    "wd": f"{WIKIDATA}entity/",
    "wdt": f"{WIKIDATA}prop/direct/",
    "yago": "http://yago-knowledge.org/resource/",
    "schema": "http://schema.org/",
    "dbo": "http://dbpedia.org/ontology/",
    "dbr": "http://dbpedia.org/resource/",
}
_WIKIDATA_ID = re.compile(r"(?i)(?:wd:|https?://www\.wikidata\.org/(?:wiki/(?:Property:)?|entity/))?([QP][0-9]+)")


def named(prefix: str, names: str) -> set[str]:
    return {iri(f"{prefix}:{name}") for name in names.split()}


def wikidata(part: str, *numbers: str) -> set[str]:
    return {f"<{WIKIDATA}{part}{number}>" for number in numbers}


def parse_name(text: str, option: str) -> str:
    if found := _WIKIDATA_ID.fullmatch(text := text.strip()):
        text = f"{'wdt' if option == 'predicate' else 'wd'}:{found[1].upper()}"
    prefix, _, local = text.partition(":")
    return parse_iri(_PREFIXES[prefix] + local if prefix in _PREFIXES else text, f"--{option}")


TYPES = {iri("rdf:type")} | wikidata("prop/direct/", "P31")
SUBCLASSES = {iri("rdfs:subClassOf")} | wikidata("prop/direct/", "P279")
LABELS = set(LABEL_PROPERTIES)
RANK, BEST, DEPRECATED = (f"<{ONTOLOGY}{name}>" for name in ("rank", "BestRank", "DeprecatedRank"))

CONSTRAINT_LINKS = wikidata("prop/", "P2302")
CONSTRAINT_PARTS = wikidata("prop/statement/", "P2302") | wikidata("prop/qualifier/", *QUALIFIERS)
SUPERPROPERTIES, INVERSES = wikidata("prop/direct/", "P1647"), wikidata("prop/direct/", "P1696")
LOOKED_UP = (
    Ask(predicates=SUBCLASSES | CONSTRAINT_LINKS | CONSTRAINT_PARTS | SUPERPROPERTIES | INVERSES),
    Ask(predicates={RANK}, objects={DEPRECATED}),
)
"""The parts of a schema that can be large."""

LEADING_TO_TERMS = named("sh", "path inversePath property targetSubjectsOf targetObjectsOf") | {iri("owl:inverseOf")}
"""Their subjects are wanted if their objects are."""
DISJOINT_GROUPS = named("owl", "AllDisjointClasses AllDisjointProperties")
AXIOMS = (
    Ask(
        predicates=LEADING_TO_TERMS
        | named("rdf", "first rest")
        | named("rdfs", "domain range subPropertyOf")
        | named("owl", "disjointWith propertyDisjointWith equivalentProperty propertyChainAxiom hasKey members")
        | named("owl", "equivalentClass intersectionOf unionOf disjointUnionOf complementOf oneOf onProperty onClass")
        | named("owl", "someValuesFrom allValuesFrom hasValue hasSelf maxCardinality maxQualifiedCardinality")
        | named("owl", "minCardinality minQualifiedCardinality cardinality qualifiedCardinality")
        | named("sh", "targetClass targetNode class datatype or and not node nodeKind in hasValue disjoint")
        | named("sh", "maxCount minCount uniqueLang pattern flags deactivated severity")
    ),
    Ask(predicates={iri("rdfs:subClassOf")}, only_blank=True),
    Ask(
        predicates={iri("rdf:type")},
        objects=DISJOINT_GROUPS
        | named("sh", "NodeShape PropertyShape")
        | named("rdfs", "Class")
        | named("owl", "Class Restriction FunctionalProperty InverseFunctionalProperty TransitiveProperty")
        | named("owl", "SymmetricProperty AsymmetricProperty IrreflexiveProperty"),
    ),
)
"""OWL and SHACL. They are fetched whole, because their blank nodes must come in one reading."""
