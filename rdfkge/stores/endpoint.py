"""A store behind the SPARQL 1.1 Protocol."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import IO, Any

import httpx

from rdfkge.errors import CutShort, Refused, StoreError
from rdfkge.graph.syntax import parse_iri
from rdfkge.graph.terms import Ids, Numbering
from rdfkge.stores import addresses, wire
from rdfkge.stores.endpoint_writing import Writer
from rdfkge.stores.http import Connection, Consumer, parse_url, public
from rdfkge.stores.login import Login
from rdfkge.stores.paging import read_whole
from rdfkge.stores.patience import patiently, pause
from rdfkge.stores.store import VIRTUOSO_SYSTEM_GRAPHS, Answer, Store, Triple

_DATASET_PARAMETERS = ("default-graph-uri", "named-graph-uri")
_RETRIES_OF_SHORT_ANSWERS = 3


class Endpoint(Store):
    def __init__(self, url: str, connection: Connection, update_url: str | None, store_url: str | None) -> None:
        self.url = parse_url(url)
        # As parameters these would hide our own graphs from us, so they become a choice of graphs to read.
        self.graphs = [
            parse_iri(graph, name) for name in _DATASET_PARAMETERS for graph in self.url.params.get_list(name)
        ]
        for name in _DATASET_PARAMETERS:
            self.url = self.url.copy_remove_param(name)
        self.name, self.connection = public(self.url), connection
        self.is_public_service = addresses.is_public_service(self.url)
        given = (parse_url(url) if url else None for url in (update_url, store_url))
        self._writer = Writer(connection, self.url, *given)

    @classmethod
    def from_wrapper(
        cls, wrapper: Any, otherwise: Login, update_url: str | None, store_url: str | None, contact: str | None
    ) -> "Endpoint":
        """With the URLs, login, headers, parameters and timeout of a `SPARQLWrapper`."""
        login = Login(wrapper.user, wrapper.passwd, None, True) if wrapper.user else otherwise
        connection = Connection(login, wrapper.customHttpHeaders, wrapper.timeout, contact)
        url = parse_url(wrapper.endpoint).copy_merge_params(wrapper.parameters)
        own_update_url = wrapper.updateEndpoint if wrapper.updateEndpoint != wrapper.endpoint else None
        return cls(str(url), connection, update_url or own_update_url, store_url)

    def query(self, text: str) -> Answer:
        return self._ask(self.url, text, f"{wire.RESULT_TYPES}, {wire.RDF_TYPES}", wire.any_answer)

    def own_query(self, text: str) -> Answer:
        ask = partial(self._ask, addresses.without_inference(self.url), text, wire.RESULT_TYPES, wire.any_answer)
        for failures in range(_RETRIES_OF_SHORT_ANSWERS):
            with suppress(CutShort):
                return ask()
            pause(failures)
        return ask()

    @property
    def sends_tables(self) -> bool:
        """TSV is several times quicker than CONSTRUCT, but other stores' TSV alters literals."""
        return (self.connection.software or "").startswith("oxigraph")

    def fetch(self, selection: str, window: str, cells: Numbering, as_table: bool) -> Ids:
        """The rows of a SELECT query for ?s ?p ?o. A CONSTRUCT may or may not drop repeats, so there must be none."""
        form, accept = ("SELECT ?s ?p ?o", wire.TSV) if as_table else ("CONSTRUCT { ?s ?p ?o }", wire.RDF_TYPES)
        text = f"{form} WHERE {{ {{ {selection} }} }} {window}"
        return self._ask(addresses.without_inference(self.url), text, accept, partial(wire.numbered_triples, cells))

    def matching(self, pattern: str) -> list[Triple]:
        texts, triples = read_whole(self, pattern)
        return [(texts[s], texts[p], texts[o]) for s, p, o in triples.tolist()]

    def update(self, text: str) -> None:
        patiently(partial(self._writer.update, text))

    def update_once(self, text: str) -> None:
        self._writer.update(text)

    def first_update(self, text: str, took_effect: Callable[[], bool]) -> None:
        self._writer.find_update_url(text, took_effect)

    def load(self, graph: str, triples: Sequence[str]) -> None:
        self._writer.load(graph, triples)

    @cached_property
    def is_virtuoso(self) -> bool:
        """A proxy may hide its name, and another store may hold a dump of its graphs."""
        return self.has(f"GRAPH {VIRTUOSO_SYSTEM_GRAPHS[0]} {{ ?s ?p ?o }}") and self._knows(
            "BIND (bif:length('') AS ?n)"
        )

    @cached_property
    def takes_triple_terms(self) -> bool:
        return self._knows("BIND (<<( <a:s> <a:p> <a:o> )>> AS ?term)")

    @cached_property
    def takes_graphs(self) -> bool:
        """Blazegraph in triples mode, as in a Wikibase, refuses any query that mentions one."""
        try:
            self.own_query("SELECT * { GRAPH <a:g> { ?s ?p ?o } } LIMIT 1")
        except Refused as refusal:
            if "triplesmode" not in str(refusal).lower().replace(" ", ""):
                raise
            return False
        return True

    def _knows(self, pattern: str) -> bool:
        try:
            return self.has(pattern)
        except Refused as refusal:
            if refusal.status not in (httpx.codes.BAD_REQUEST, httpx.codes.INTERNAL_SERVER_ERROR):
                raise
            return False

    def _ask[T](self, url: httpx.URL, text: str, accept: str, consume: Consumer[T]) -> T:
        def parse(media_type: str, body: IO[bytes]) -> T:
            try:
                return consume(media_type, body)
            except (SyntaxError, UnicodeDecodeError, MemoryError) as error:
                cause = getattr(error, "msg", error)
                raise CutShort(f"{self.name} sent an answer that is cut short or malformed: {cause}") from None
            except wire.NotSparql:
                kind = media_type or "no media type"
                raise StoreError(f"{self.name} answered a query with {kind}; is it the query URL?") from None

        return patiently(partial(self.connection.request, "POST", url, {"Accept": accept}, parse, data={"query": text}))
