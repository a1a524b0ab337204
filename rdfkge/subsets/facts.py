"""The entities of a subset, and what is said about them."""

import re
from dataclasses import dataclass, field

from rdfkge.errors import InputError
from rdfkge.names import iri, is_built_in
from rdfkge.progress import log
from rdfkge.schema.wikibase import is_bookkeeping, is_unknown_value
from rdfkge.stores.store import Triple
from rdfkge.subsets.supplier import Ask, Supplier
from rdfkge.subsets.vocabulary import AXIOMS, BEST, LABELS, RANK, SUBCLASSES, TYPES

MAX_ENTITIES = 5_000_000
_DESCRIBING = TYPES | SUBCLASSES | LABELS
_CLAIM = re.compile(r"<.*/prop/P[0-9]+>")
_ITEM = re.compile(r"<.*/entity/[QPL][0-9]+>")
_OF_A_PAGE = {"<http://schema.org/version>", "<http://schema.org/dateModified>"}


@dataclass(frozen=True)
class Choice:
    classes: set[str]
    entities: set[str]
    predicates: set[str]
    hops: int
    incoming: bool
    limit: int | None


@dataclass
class Facts:
    triples: set[Triple] = field(default_factory=set)
    covered: set[str] = field(default_factory=set)
    """The entities whose facts are here. Their neighbours have only labels and classes."""


def gather_facts(supplier: Supplier, choice: Choice) -> Facts:
    facts, frontier, claims = Facts(), _starts(supplier, choice), set[Triple]()
    claimed = {predicate.replace("/prop/direct/", "/prop/") for predicate in choice.predicates}
    wanted = choice.predicates | claimed | _DESCRIBING if choice.predicates else None
    for hop in range(choice.hops):
        if len(facts.covered) + len(frontier) > MAX_ENTITIES:
            raise InputError(
                f"the subset has over {MAX_ENTITIES:,} entities; narrow it, or give --limit or fewer --hops"
            )
        if frontier:
            log.info("Hop %d: the facts of %s entities.", hop + 1, f"{len(frontier):,}")
        facts.covered |= frontier
        asks = [Ask(frontier, wanted, spare_best=any(map(_ITEM.fullmatch, frontier)))]
        asks += [Ask(None, choice.predicates or None, frontier)] * choice.incoming
        found = [t for t in supplier.find(*asks) if _is_fact(t, choice) and (t[0] in frontier or _is_link(t))]
        claims.update(triple for triple in found if _CLAIM.fullmatch(triple[1]))
        facts.triples.update(triple for triple in found if triple not in claims)
        frontier = {term for triple in filter(_is_link, found) for term in triple[::2]} - facts.covered
    for entity in sorted(choice.entities - {term for triple in facts.triples | claims for term in triple[::2]}):
        raise InputError(f"--entity {entity}: the source says nothing about it")

    statements = {o for _, _, o in claims}
    found = supplier.find(Ask(frontier, _DESCRIBING), Ask(statements))
    facts.triples.update(triple for triple in found if triple[0] not in statements and _is_fact(triple, choice))
    # A direct claim repeats each statement of the best rank. The others say what must not be proposed.
    lesser = statements - {s for s, _, o in found if o == BEST}
    values = [t for t in found if t[0] in lesser and (t[1] == RANK or re.search("/prop/statement/P[0-9]+>", t[1]))]
    described = {s for s, _, _ in values}
    facts.triples.update(values, (claim for claim in claims if claim[2] in described))
    return facts


def descendants(supplier: Supplier, classes: set[str]) -> set[str]:
    found, frontier = set(classes), classes
    while frontier:
        frontier = {s for s, _, _ in supplier.look_up(Ask(None, SUBCLASSES, frontier)) if s[0] == "<"} - found
        found |= frontier
    return found


def _starts(supplier: Supplier, choice: Choice) -> set[str]:
    if choice.entities and not choice.classes:
        return set(choice.entities)
    ask = Ask(None, TYPES, descendants(supplier, choice.classes)) if choice.classes else Ask(None, choice.predicates)
    if not (found := supplier.holders(ask, choice.limit or MAX_ENTITIES + 1)):
        what = "is a member of" if choice.classes else "has"
        raise InputError(f"nothing in the source {what} {' or '.join(sorted(choice.classes or choice.predicates))}")
    return {*found, *choice.entities}


def _is_fact(triple: Triple, choice: Choice) -> bool:
    s, p, o = triple
    if p in choice.predicates or _CLAIM.fullmatch(p):
        return True
    # Links to other knowledge bases would have every fact entailed again for each name.
    if p == iri("owl:sameAs") or is_bookkeeping(p) or (p in _OF_A_PAGE and _ITEM.fullmatch(s)):
        return False
    if is_built_in(p) and any(ask.matches(s, p, o) for ask in AXIOMS):
        return False
    return not is_bookkeeping(o) or "/prop/novalue/" in o


def _is_link(triple: Triple) -> bool:
    """Whether it joins two things, rather than a thing and a class, a statement, a web page or a value."""
    s, p, o = triple
    if p in _DESCRIBING or is_bookkeeping(p) or not all(term[0] == "<" != term[1] for term in (s, o)):
        return False
    if "/prop/direct/" in p or _ITEM.fullmatch(o):
        return bool(_ITEM.fullmatch(o)) and p != "<http://schema.org/about>"
    return not is_unknown_value(o)
