"""A store behind the SPARQL 1.1 Protocol and, where it has one, the Graph Store Protocol."""

from collections.abc import Iterable, Iterator
from typing import Any

import httpx
import pyoxigraph as ox

from rdfkge.errors import Refused, StoreError
from rdfkge.graph.syntax import safe_in_sparql
from rdfkge.stores.http import Connection, Login, parse_url, public
from rdfkge.stores.store import Answer, Quad, Store, as_text, documents

_RDF_TYPES = "application/n-triples, text/turtle;q=0.9, application/rdf+xml;q=0.5"
_RESULT_TYPES = "application/sparql-results+json, application/sparql-results+xml;q=0.9"
_DATASET_PARAMETERS = ("default-graph-uri", "named-graph-uri")
_TRIPLES_PER_INSERT = 1000  # Virtuoso refuses 1,500
_NO_GRAPH_STORE = (httpx.codes.NOT_FOUND, httpx.codes.METHOD_NOT_ALLOWED)


class Endpoint(Store):
    def __init__(self, url: str, connection: Connection, update_url: str | None, store_url: str | None) -> None:
        self.url = parse_url(url)
        # As parameters these would hide our own graphs from us, so they become a choice of graphs to read.
        self.graphs = [graph for name in _DATASET_PARAMETERS for graph in self.url.params.get_list(name)]
        for name in _DATASET_PARAMETERS:
            self.url = self.url.copy_remove_param(name)
        self.name = public(self.url)
        self.connection = connection
        self._update_url = parse_url(update_url) if update_url else self._beside_query("update") or self.url
        self._store_url = parse_url(store_url) if store_url else None if update_url else self._beside_query("store")
        self._store_url_is_a_guess = not store_url

    @classmethod
    def from_wrapper(cls, wrapper: Any, otherwise: Login, update_url: str | None, store_url: str | None) -> "Endpoint":
        """With the URLs, login, headers, parameters and timeout of a `SPARQLWrapper`."""
        login = Login(wrapper.user, wrapper.passwd, None, True) if wrapper.user else otherwise
        connection = Connection(login, wrapper.customHttpHeaders, wrapper.timeout)
        url = parse_url(wrapper.endpoint).copy_merge_params(wrapper.parameters)
        own_update_url = wrapper.updateEndpoint if wrapper.updateEndpoint != wrapper.endpoint else None
        return cls(str(url), connection, update_url or own_update_url, store_url)

    def _beside_query(self, name: str) -> httpx.URL | None:
        folder, _, last = self.url.path.rstrip("/").rpartition("/")
        return self.url.copy_with(path=f"{folder}/{name}") if last == "query" else None

    def query(self, text: str) -> Answer:
        accept = {"Accept": f"{_RESULT_TYPES}, {_RDF_TYPES}"}
        with self.connection.post(self.url, data={"query": text}, headers=accept) as (media_type, body):
            content = body.read()
        try:
            if "sparql-results" not in media_type and (rdf := _rdf_format(media_type)):
                triples = ox.Store()
                triples.load(content, rdf)
                return triples.query("CONSTRUCT WHERE { ?s ?p ?o }")
            if not (results := ox.QueryResultsFormat.from_media_type(media_type)):
                raise self._not_sparql(media_type)
            # Parsing is lazy, so go through it once here, where a cut body can be named as such.
            ox.parse_query_results(content, results).serialize(format=ox.QueryResultsFormat.TSV)
            return ox.parse_query_results(content, results)
        except SyntaxError as error:
            raise self._broken(error) from None

    def construct(self, text: str) -> Iterator[Quad]:
        """Stream the answer to a CONSTRUCT query."""
        with self.connection.post(self.url, data={"query": text}, headers={"Accept": _RDF_TYPES}) as response:
            media_type, body = response
            if not (rdf := _rdf_format(media_type)):
                raise self._not_sparql(media_type)
            try:
                yield from as_text(ox.parse(body, rdf, rename_blank_nodes=True))
            except SyntaxError as error:
                raise self._broken(error) from None

    def update(self, text: str) -> None:
        headers = {"Content-Type": "application/sparql-update"}
        with self.connection.post(self._update_url, content=text.encode(), headers=headers) as (_, body):
            body.read()

    def load(self, graph: str, triples: Iterable[str]) -> None:
        for document in documents(triples):
            if not self._post_to_graph_store(graph, document):
                for part in documents(document[:-3].split(" .\n"), _TRIPLES_PER_INSERT):
                    self.update(f"INSERT DATA {{ GRAPH {graph} {{\n{safe_in_sparql(part)}}} }}")

    def _post_to_graph_store(self, graph: str, document: str) -> bool:
        if self._store_url is None:
            return False
        url = self._store_url.copy_set_param("graph", graph[1:-1])
        headers = {"Content-Type": "application/n-triples", "Accept": "*/*"}
        try:
            with self.connection.post(url, content=document.encode(), headers=headers) as (_, body):
                body.read()
        except Refused as refusal:
            if not (self._store_url_is_a_guess and refusal.status in _NO_GRAPH_STORE):
                raise
            self._store_url = None
        return self._store_url is not None

    def _not_sparql(self, media_type: str) -> StoreError:
        return StoreError(f"{self.name} answered a query with {media_type or 'no media type'}; is it the query URL?")

    def _broken(self, error: SyntaxError) -> StoreError:
        return StoreError(f"{self.name} sent an answer that is cut short or malformed: {error.msg}")


def _rdf_format(media_type: str) -> ox.RdfFormat | None:
    return None if media_type in ("application/json", "application/xml") else ox.RdfFormat.from_media_type(media_type)
