"""Telling a knowledge base's facts about things from its schema and its bookkeeping."""

import numpy as np

from rdfkge.graph.hashing import Hashes
from rdfkge.graph.links import Links, Vocabulary
from rdfkge.graph.terms import BLANK, IRI, Ids, Mask
from rdfkge.graph.triples import among, distinct, in_order
from rdfkge.names import is_built_in
from rdfkge.schema.closure import Closure

# Whatever is the subject of one of these is a list cell, a description of a triple, or part of an axiom.
_SCAFFOLDING_PREDICATES = (
    "rdf:first", "rdf:rest", "rdf:subject", "rdf:predicate", "rdf:object", "rdf:reifies", "owl:onProperty",
    "owl:annotatedSource", "owl:sourceIndividual", "owl:members", "owl:distinctMembers", "sh:path",
)  # fmt: skip
_SCAFFOLDING_CLASSES = ("rdf:Statement", "rdf:List", "owl:Ontology", "owl:Axiom", "sh:PropertyShape")
# A class or a property may be the value of a fact, but what is said about it is schema.
_SCHEMA_PREDICATES = (
    "rdfs:subClassOf", "rdfs:subPropertyOf", "rdfs:domain", "rdfs:range", "owl:equivalentClass",
    "owl:equivalentProperty", "owl:inverseOf", "owl:disjointWith", "sh:property", "sh:targetClass",
)  # fmt: skip
_INDIVIDUAL_CLASSES = ("owl:Thing", "owl:NamedIndividual", "rdfs:Resource", "rdf:Bag", "rdf:Seq", "rdf:Alt")


class DataLinks:
    """Picks the links out of a closure, or out of the closure of any part of the same source."""

    def __init__(self, closure: Closure, hashes: Hashes) -> None:
        terms = closure.terms
        s, p, o = closure.facts.T
        typing = p == closure.type

        def having(names: tuple[str, ...], column: Ids) -> Mask:
            return terms.mask_named(*names)[column]

        scaffolding = having(_SCAFFOLDING_PREDICATES, p) | (typing & having(_SCAFFOLDING_CLASSES, o))
        kinds = terms.kinds()
        own = ~np.array([is_built_in(text) for text in terms.texts])
        schema = having(_SCHEMA_PREDICATES, p) | (typing & ~own[o] & ~having(_INDIVIDUAL_CLASSES, o))
        punned = terms.mask(s[typing & having(("owl:NamedIndividual",), o)])
        punned[closure.wikibase.classes()] = True
        own &= ~closure.wikibase.not_data(closure.facts)

        self._type = closure.type
        self._predicates = (own & (kinds == IRI)) | terms.mask([closure.type])
        self._objects = own & (kinds <= BLANK) & ~terms.mask(s[scaffolding])
        self._subjects = self._objects & (punned | ~terms.mask(s[schema]))
        self._classes = self._objects & (kinds == IRI)

        self._size = int(np.count_nonzero(self.is_link(closure.engine.representative[closure.stated])))
        # Numbered by hash, so that results do not depend on the order of the source's triples.
        links = closure.facts[self.is_link(closure.facts)]
        entities, relations = (np.flatnonzero(terms.mask(ids)) for ids in (links[:, ::2], links[:, 1]))
        self.vocabulary = Vocabulary(
            terms, *(ids[np.argsort(hashes[ids])].astype(np.int32) for ids in (entities, relations))
        )

    def is_link(self, triples: Ids) -> Mask:
        s, p, o = triples.T
        return self._subjects[s] & self._predicates[p] & np.where(p == self._type, self._classes[o], self._objects[o])

    def of(self, closure: Closure) -> Links:
        stated = distinct(self.encode(closure.engine.representative[closure.stated]))
        links = self.encode(closure.facts)
        return Links(self.vocabulary, stated, links[~among(links, stated)], self._size)

    def encode(self, triples: Ids) -> Ids:
        """Those of `triples` that are links, in sorted order."""
        links = self.vocabulary.encode(triples[self.is_link(triples)])
        links = links[(links >= 0).all(axis=1)]
        return np.ascontiguousarray(in_order(links[:, ::-1])[:, ::-1])
