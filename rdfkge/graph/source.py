"""A knowledge base as it was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rdfkge.graph import hashing
from rdfkge.graph.terms import Ids, Terms


@dataclass(frozen=True)
class Source:
    terms: Terms
    triples: Ids
    """Distinct triples of the data and the ontologies."""
    own_blank_nodes: Ids
    """Blank nodes that keep their identity if written back to the first source."""
    prefixes: Mapping[str, str] = field(default_factory=dict)
    """The namespaces that its files declare. Where two differ, the earlier file counts."""
    skipped_lines: int = 0

    @property
    def hashes(self) -> hashing.Hashes:
        """Also of the IRIs that reasoning has added, such as `rdf:type`, which links can have by entailment alone."""
        known = self._hashes_as_read
        return np.concatenate([known, hashing.text_hashes(self.terms.texts[len(known) :])])

    @cached_property
    def _hashes_as_read(self) -> hashing.Hashes:
        return hashing.term_hashes(self.terms, self.triples)

    @cached_property
    def fingerprint(self) -> str:
        return hashing.fingerprint(self._hashes_as_read, self.triples)


def unresolved_imports(terms: Terms, triples: Ids) -> list[int]:
    s, p, o = triples.T
    if not (imports := p == terms.get_named("owl:imports")).any():
        return []
    present = s[(p == terms.get_named("rdf:type")) & (o == terms.get_named("owl:Ontology"))]
    return np.setdiff1d(o[imports], np.concatenate([present, o[p == terms.get_named("owl:versionIRI")]])).tolist()
