"""Choosing what to read from an endpoint, so that neither our output nor a store's own graphs are evidence."""

from collections.abc import Sequence

from rdfkge.graph.syntax import parse_literal
from rdfkge.names import GraphNames
from rdfkge.stores.store import VIRTUOSO_SYSTEM_GRAPHS, Store

_DEFAULT_GRAPH_NAMES = (
    "<http://www.openrdf.org/schema/sesame#nil>",  # GraphDB and RDF4J
    "<http://qlever.cs.uni-freiburg.de/builtin-functions/default-graph>",
)
"""Of the triples that are in no named graph, on stores whose default graph is a union."""
_SAMPLE = 6


def outputs_in(store: Store) -> list[GraphNames]:
    if not store.takes_graphs:
        return []
    return recorded_outputs(sorted(store.rows("SELECT ?g ?prefix WHERE { GRAPH ?g { ?g kge:graphPrefix ?prefix } }")))


def recorded_outputs(records: Sequence[tuple[str, ...]]) -> list[GraphNames]:
    """The jobs that have published in a store, from its (graph, `kge:graphPrefix`) pairs."""
    outputs = [(graph, GraphNames(parse_literal(prefix).value)) for graph, prefix in records if prefix[0] == '"']
    return [names for graph, names in outputs if graph == names.meta]


def in_graphs(graphs: Sequence[str]) -> str:
    return " UNION ".join(f"{{ GRAPH {graph} {{ ?s ?p ?o }} }}" for graph in graphs)


def source_pattern(store: Store, own: GraphNames, recorded: Sequence[GraphNames]) -> str:
    """A graph pattern that binds ?s ?p ?o to each source triple, some perhaps more than once."""
    if not store.takes_graphs:
        return "?s ?p ?o ."
    outputs = list(dict.fromkeys([own, *recorded]))
    skipped = [graph for output in outputs for graph in output.reserved] + VIRTUOSO_SYSTEM_GRAPHS
    staging = "".join(f' && !STRSTARTS(STR(?g), "{output.staging_prefix}")' for output in outputs)
    named = f"GRAPH ?g {{ ?s ?p ?o }} FILTER (?g NOT IN ({', '.join(skipped)}){staging})"
    if store.is_virtuoso:  # it has only named graphs
        return f"{{ {named} }}"
    union = is_union(store, recorded[0]) if recorded else _shows_in_default(store, skipped)
    unnamed = _unnamed_in_union(store, outputs) if union else ["?s ?p ?o"]
    return " UNION ".join(f"{{ {part} }}" for part in [*unnamed, named])


def is_union(store: Store, published: GraphNames) -> bool:
    """Whether the default graph shows all graphs, judged by the one triple of a job that never changes."""
    return store.has(f"{published.meta} kge:graphPrefix []")


def _shows_in_default(store: Store, graphs: Sequence[str]) -> bool:
    sample = store.rows(f"SELECT ?s ?p ?o WHERE {{ {in_graphs(graphs)} FILTER (isIRI(?s)) }} LIMIT {_SAMPLE}")
    return bool(sample) and store.has(" . ".join(f"{s} {p} {o if o[0] == '<' != o[1] else '[]'}" for s, p, o in sample))


def _unnamed_in_union(store: Store, outputs: Sequence[GraphNames]) -> list[str]:
    for name in _DEFAULT_GRAPH_NAMES:
        if store.has(by_name := in_graphs([name])):
            return [by_name]
    nowhere_else = "?s ?p ?o FILTER NOT EXISTS { GRAPH ?any { ?s ?p ?o } }"
    if not store.has(nowhere_else):
        return []
    # Someone may have stated what we published. Oxigraph's union then shows it once more than the named graphs do.
    ours = " ".join(output.live(name) for output in outputs for name in ("entailed", "predicted"))
    stated_since = (
        f"SELECT ?s ?p ?o WHERE {{ VALUES ?own {{ {ours} }} GRAPH ?own {{ ?s ?p ?o }} ?s ?p ?o . "
        "GRAPH ?any { ?s ?p ?o } } GROUP BY ?s ?p ?o "
        "HAVING (COUNT(*) > COUNT(DISTINCT ?own) * COUNT(DISTINCT ?any) * COUNT(DISTINCT ?any))"
    )
    return [nowhere_else, stated_since]
