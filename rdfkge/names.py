"""Namespaces and the names of the published graphs. Terms are N-Triples text throughout."""

from dataclasses import dataclass
from functools import cache

PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "sh": "http://www.w3.org/ns/shacl#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "prov": "http://www.w3.org/ns/prov#",
    "kge": "urn:rdfkge:ns#",
}
SPARQL_PREFIXES = "".join(f"PREFIX {prefix}: <{iri}> " for prefix, iri in PREFIXES.items())
DEFAULT_GRAPH_PREFIX = "urn:rdfkge:graph:"
# What a run replaces. `reviews` is reserved beside them, and `meta` records them.
RESULT_GRAPHS = ("entailed", "predicted", "provenance", "rules", "violations")

_BUILT_IN = tuple(f"<{PREFIXES[prefix]}" for prefix in ("rdf", "rdfs", "owl", "xsd", "sh", "kge"))


@cache
def iri(prefixed: str) -> str:
    """`rdf:type` as a term."""
    prefix, local = prefixed.split(":")
    return f"<{PREFIXES[prefix]}{local}>"


def is_built_in(term: str) -> bool:
    """Whether the term belongs to a schema language, and so says nothing about the user's domain."""
    return term.startswith(_BUILT_IN)


def property_entity(predicate: str) -> str | None:
    """A Wikibase describes a property under another name than its data uses."""
    return predicate.replace("/prop/direct/", "/entity/") if "/prop/direct/" in predicate else None


def abbreviate(term: str) -> str:
    for prefix, namespace in PREFIXES.items():
        if term.startswith(f"<{namespace}"):
            return f"{prefix}:{term[len(namespace) + 1 : -1]}"
    return term


@dataclass(frozen=True)
class GraphNames:
    """The graphs that one job may write."""

    prefix: str = DEFAULT_GRAPH_PREFIX

    def live(self, name: str) -> str:
        return f"<{self.prefix}{name}>"

    def staging(self, run: str, name: str) -> str:
        return f"<{self.staging_prefix}{run}:{name}>"

    @property
    def staging_prefix(self) -> str:
        return f"{self.prefix}staging:"

    @property
    def meta(self) -> str:
        return self.live("meta")

    @property
    def reserved(self) -> list[str]:
        return [self.live(name) for name in ("meta", *RESULT_GRAPHS, "reviews")]

    def covers(self, graph: str) -> bool:
        return graph in self.reserved or graph.startswith(f"<{self.staging_prefix}")
