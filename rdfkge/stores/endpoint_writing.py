"""Writing to an endpoint, by SPARQL Update and, where it has one, by the Graph Store Protocol."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import IO

import httpx
import pyoxigraph as ox

from rdfkge.errors import Refused, StoreError
from rdfkge.graph.syntax import safe_in_sparql
from rdfkge.stores import addresses, wire
from rdfkge.stores.http import Connection, public
from rdfkge.stores.patience import patiently
from rdfkge.stores.store import document

_TRIPLES_PER_INSERT = 1000  # Virtuoso refuses 1,500
_CHARACTERS_PER_INSERT, _CHARACTERS_PER_POST = 1_000_000, 12_000_000
_TOO_LARGE = (400, 413, 500)
_NOT_HERE = (404, 405, 501)
_PROBE_BYTES = 1 << 20


class Writer:
    def __init__(
        self, connection: Connection, query_url: httpx.URL, update_url: httpx.URL | None, store_url: httpx.URL | None
    ) -> None:
        self._connection, self._query_url = connection, query_url
        self._update_url, self._store_url = update_url, store_url
        self._store_url_is_given = self._store_url_is_settled = store_url is not None
        self._most_triples: dict[bool, int] = {False: _TRIPLES_PER_INSERT}
        """In one request, by whether it goes to the Graph Store."""

    def find_update_url(self, text: str, took_effect: Callable[[], bool]) -> None:
        """Try the update at each likely URL, until its effect shows."""
        given, failures = self._update_url, list[StoreError]()
        for url in [given] if given else addresses.update_urls(self._query_url, self._connection.software or ""):
            self._update_url = url
            try:
                patiently(partial(self.update, text))
            except Refused as refusal:
                if refusal.status in (429, 503):
                    raise
                failures.append(refusal)
                continue
            if took_effect():
                return
            failures.append(StoreError(f"{public(url)} accepted an update, but queries do not show it"))
        self._update_url = given
        advice = "Choose another --into, or give --update-url" if not given else "Choose another --into or --update-url"
        raise StoreError(f"cannot write to {public(self._query_url)}: {min(failures, key=_vagueness)}. {advice}")

    def update(self, text: str) -> None:
        assert self._update_url, "`find_update_url` comes first"
        self._post(self._update_url, "application/sparql-update", text)

    def load(self, graph: str, triples: Sequence[str]) -> None:
        """Without blank nodes, so that any request can be repeated."""
        if triples and not self._store_url_is_settled:
            self._send(graph, triples[:1])
            self._store_url, self._store_url_is_settled = self._find_store_url(graph, triples[0]), True
            triples = triples[1:]
        done = 0
        while done < len(triples):
            in_bulk = self._store_url is not None
            part = triples[done : done + self._most_triples.get(in_bulk, len(triples))]
            while len(part) > 1 and sum(map(len, part)) > (_CHARACTERS_PER_POST if in_bulk else _CHARACTERS_PER_INSERT):
                part = part[: len(part) // 2]
            try:
                self._send(graph, part)
                done += len(part)
            except Refused as refusal:
                if in_bulk and not self._store_url_is_given and refusal.status in (*_NOT_HERE, 401, 403, 415):
                    self._store_url = None  # it only reads
                elif refusal.status in _TOO_LARGE and len(part) > 1:
                    self._most_triples[in_bulk] = len(part) // 2
                else:
                    raise

    def _send(self, graph: str, triples: Sequence[str]) -> None:
        if self._store_url:
            url = self._store_url.copy_set_param("graph", graph[1:-1])
            patiently(partial(self._post, url, "application/n-triples", document(triples)))
        else:
            patiently(
                partial(self.update, f"INSERT DATA {{ GRAPH {graph} {{\n{safe_in_sparql(document(triples))}}} }}")
            )

    def _post(self, url: httpx.URL, media_type: str, text: str) -> None:
        # If it is asked for an RDF type, Virtuoso writes the data and then answers 406.
        headers = {"Content-Type": media_type, "Accept": "*/*"}
        self._connection.request("POST", url, headers, lambda _, body: body.read(), writes=True, content=text.encode())

    def _find_store_url(self, graph: str, only_triple: str) -> httpx.URL | None:
        """By reading alone. A POST to a URL that ignores `graph`, as Blazegraph's does, would change the source."""

        def shows_it(media_type: str, body: IO[bytes]) -> bool:
            quads = ox.parse(body.read(_PROBE_BYTES), wire.rdf_syntax(media_type))
            return [[str(quad.subject), str(quad.predicate)] for quad in quads] == [only_triple.split(" ")[:2]]

        assert self._update_url
        for url in addresses.graph_store_urls(self._update_url):
            asking = "GET", url.copy_set_param("graph", graph[1:-1]), {"Accept": wire.RDF_TYPES}, shows_it
            try:
                if patiently(partial(self._connection.request, *asking, writes=True)):
                    return url
            except (Refused, SyntaxError, wire.NotSparql):
                continue
        return None


def _vagueness(failure: StoreError) -> int:
    status = failure.status if isinstance(failure, Refused) else None
    return 0 if status in (401, 403) else 2 if status in _NOT_HERE else 1
