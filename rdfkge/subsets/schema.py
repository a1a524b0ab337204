"""The schema that a subset's facts need: class ancestors, axioms, shapes, constraints, and labels for all of them."""

from collections.abc import Callable, Iterable

from rdfkge.names import iri, is_built_in, property_entity
from rdfkge.schema.wikibase import is_bookkeeping
from rdfkge.stores.store import Triple
from rdfkge.subsets import vocabulary as known
from rdfkge.subsets.supplier import Ask, Supplier


def gather_schema(supplier: Supplier, facts: set[Triple]) -> set[Triple]:
    predicates = {p for p in {p for _, p, _ in facts} if not is_built_in(p) and not is_bookkeeping(p)}
    of_wikibase = {entity for entity in map(property_entity, predicates) if entity}
    others = {p for p in predicates if not property_entity(p)}
    schema = _constraints(supplier, of_wikibase)
    classifying = known.TYPES | known.SUBCLASSES | known.wikidata("prop/qualifier/", "P2308")
    classes = _own(o for _, p, o in facts | schema if p in classifying and not is_bookkeeping(o))

    def parents(terms: set[str]) -> list[Triple]:
        named = {term for term in terms if term[0] == "<"}
        return [triple for triple in supplier.look_up(Ask(named, known.SUBCLASSES)) if triple[2][0] == "<"]

    def parents_and_axioms(terms: set[str]) -> list[Triple]:
        # A class may have shapes for many properties. Those that are wanted lead back to it.
        forwards = [triple for triple in supplier.axioms(Ask(terms)) if triple[1] != iri("sh:property")]
        return parents(terms) + forwards + supplier.axioms(Ask(None, known.LEADING_TO_TERMS, terms))

    if of_wikibase and not others - known.LABELS - known.named("skos", "altLabel") - {
        "<http://schema.org/description>"
    }:
        schema |= _closure(classes, parents)
    else:
        groups = {s for s, _, _ in supplier.axioms(Ask(None, {iri("rdf:type")}, known.DISJOINT_GROUPS))}
        schema |= _closure(classes | others | groups, parents_and_axioms)
    mentioned = _own(term for s, p, o in schema for term in (s, o) if "/statement/" not in term)
    labelled = {s for s, p, _ in facts if p in known.LABELS}
    unlabelled = {term for term in mentioned | classes | others | of_wikibase if term[0] == "<"} - labelled
    return schema | set(supplier.find(Ask(unlabelled, known.LABELS)))


def _constraints(supplier: Supplier, properties: set[str]) -> set[Triple]:
    found = supplier.look_up(Ask(properties, known.CONSTRAINT_LINKS | known.INVERSES))
    statements = {o for _, p, o in found if p in known.CONSTRAINT_LINKS and o[0] == "<"}
    found += supplier.look_up(Ask(statements, known.CONSTRAINT_PARTS))
    found += supplier.look_up(Ask(statements, {known.RANK}, {known.DEPRECATED}))
    return {*found, *_closure(properties, lambda terms: supplier.look_up(Ask(terms, known.SUPERPROPERTIES)))}


def _closure(terms: set[str], step: Callable[[set[str]], list[Triple]]) -> set[Triple]:
    found, seen, frontier = set[Triple](), set(terms), terms
    while frontier:
        found.update(triples := step(frontier))
        frontier = _own(term for triple in triples for term in triple[::2]) - seen
        seen |= frontier
    return found


def _own(terms: Iterable[str]) -> set[str]:
    return {term for term in terms if term[0] != '"' and not term.startswith("<<") and not is_built_in(term)}
