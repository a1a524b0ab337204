"""Choosing what to read from an endpoint, so that neither our output nor a store's own graphs are evidence."""

from collections.abc import Sequence

from rdfkge.graph.syntax import parse_literal
from rdfkge.names import GraphNames
from rdfkge.stores.store import Store

_VIRTUOSO_SYSTEM_GRAPHS = [
    "<http://www.openlinksw.com/schemas/virtrdf#>",
    "<http://www.w3.org/ns/ldp#>",
    "<http://localuriqaserver/sparql>",
    "<urn:core:services:sparql>",
    "<urn:activitystreams-owl:map>",
]
_SAMPLE = 50


def source_pattern(store: Store, names: GraphNames, graphs: Sequence[str]) -> str:
    """A graph pattern that binds ?s ?p ?o to each source triple, some perhaps more than once."""
    recorded = store.rows("SELECT ?g ?prefix WHERE { GRAPH ?g { ?g kge:graphPrefix ?prefix } }")
    outputs = [names, *recorded_outputs(recorded)]
    if graphs:
        chosen = [graph for graph in graphs if not any(output.covers(graph) for output in outputs)]
        return f"VALUES ?g {{ {' '.join(chosen)} }} GRAPH ?g {{ ?s ?p ?o }}"

    skipped = [graph for graph, _ in recorded] + _VIRTUOSO_SYSTEM_GRAPHS
    skipped = list(dict.fromkeys(skipped + [graph for output in outputs for graph in output.reserved]))
    staging = "".join(f' && !STRSTARTS(STR(?g), "{output.staging_prefix}")' for output in outputs)
    named = f"GRAPH ?g {{ ?s ?p ?o }} FILTER (?g NOT IN ({', '.join(skipped)}){staging})"
    only_in_default = " FILTER NOT EXISTS { GRAPH ?any { ?s ?p ?o } }" if shows_in_default(store, skipped) else ""
    return f"{{ ?s ?p ?o{only_in_default} }} UNION {{ {named} }}"


def recorded_outputs(records: Sequence[tuple[str, ...]]) -> list[GraphNames]:
    """The jobs that have published in a store, from its (graph, `kge:graphPrefix`) pairs."""
    outputs = [(graph, GraphNames(parse_literal(prefix).value)) for graph, prefix in records if prefix[0] == '"']
    return [names for graph, names in outputs if graph == names.meta]


def shows_in_default(store: Store, graphs: Sequence[str]) -> bool:
    """Whether the default graph is a union, judged by the first of `graphs` that has content."""
    for graph in graphs:
        sample = f"{{ SELECT ?s ?p ?o WHERE {{ GRAPH {graph} {{ ?s ?p ?o }} }} LIMIT {_SAMPLE} }}"
        if store.count(sample):
            return not store.count(f"{sample} FILTER NOT EXISTS {{ ?s ?p ?o }}")
    return False
