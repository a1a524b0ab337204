"""An `rdflib.Graph` or `Dataset`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import pyoxigraph as ox
import rdflib
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.term import Node

from rdfkge.errors import InputError
from rdfkge.stores.store import DEFAULT_GRAPH, Answer, LocalStore, Quad, documents


class RdflibStore(LocalStore):
    def __init__(self, graph: rdflib.Graph) -> None:
        self.graph = graph
        self.has_named_graphs = isinstance(graph, rdflib.ConjunctiveGraph)
        self.name = f"an rdflib {type(graph).__name__}"

    def query(self, text: str) -> Answer:
        result = self.graph.query(text)
        if result.graph is not None:
            triples = ox.Store()
            triples.load(result.graph.serialize(format="nt"), ox.RdfFormat.N_TRIPLES)
            return triples.query("CONSTRUCT WHERE { ?s ?p ?o }")
        return ox.parse_query_results(result.serialize(format="json"), ox.QueryResultsFormat.JSON)

    def update(self, text: str) -> None:
        self.graph.update(text)

    @property
    def takes_triple_terms(self) -> bool:
        return False

    def load(self, graph: str, triples: Sequence[str]) -> None:
        add_triples(rdflib.Graph(self.graph.store, rdflib.URIRef(graph[1:-1])), triples)

    def quads(self) -> Iterator[Quad]:
        text = lru_cache(maxsize=1 << 16)(node_text)
        parts = self.graph.store.contexts() if self.has_named_graphs else [self.graph]
        for part in list(parts):
            named = self.has_named_graphs and part.identifier != DATASET_DEFAULT_GRAPH_ID
            name = text(part.identifier) if named else DEFAULT_GRAPH
            for s, p, o in part.triples((None, None, None)):
                yield text(s), text(p), text(o), name


def add_triples(graph: rdflib.Graph, triples: Iterable[str]) -> None:
    for document in documents(triples):
        quads = ox.parse(document, ox.RdfFormat.N_TRIPLES)
        graph.addN((_node(q.subject), _node(q.predicate), _node(q.object), graph) for q in quads)


def node_text(node: Node) -> str:
    try:
        if isinstance(node, rdflib.BNode):
            return f"_:b{node.encode().hex()}"  # rdflib allows labels that N-Triples does not
        if not isinstance(node, rdflib.Literal):
            return str(ox.NamedNode(str(node)))
        datatype = ox.NamedNode(str(node.datatype)) if node.datatype else None
        return str(ox.Literal(str(node), datatype=datatype, language=node.language))
    except ValueError as error:
        raise InputError(f"the rdflib graph holds {str(node)!r}, which is not valid RDF: {error}") from None


def _node(term: object) -> Node:
    if isinstance(term, ox.NamedNode):
        return rdflib.URIRef(term.value)
    if isinstance(term, ox.BlankNode):
        return rdflib.BNode(bytes.fromhex(term.value[1:]).decode())
    if not isinstance(term, ox.Literal):
        raise InputError(f"rdflib cannot hold the triple term {term}; choose another target")
    datatype = term.datatype.value if str(term).endswith(">") else None
    return rdflib.Literal(term.value, term.language, datatype, normalize=False)
