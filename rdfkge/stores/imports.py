"""Fetching the ontologies that `owl:imports` names."""

from collections.abc import Iterator
from pathlib import Path

import httpx
import pyoxigraph as ox

from rdfkge.errors import InputError, StoreError
from rdfkge.stores.http import CONNECT_SECONDS, USER_AGENT, parse_url, public
from rdfkge.stores.rdf_files import rdf_format
from rdfkge.stores.rdf_parsing import Parsing, parse_chunks

MAX_IMPORTS, MAX_BYTES = 200, 500_000_000
_SILENCE_SECONDS = 120
_ACCEPT = "text/turtle, application/rdf+xml, application/n-triples, application/ld+json;q=0.5, */*;q=0.1"


def fetch_import(address: str) -> Iterator[ox.Quad]:
    """Over HTTP alone, so that no ontology can name a local file, and never with a store's login."""
    url, body = parse_url(address), bytearray()
    headers = {"Accept": _ACCEPT, "User-Agent": USER_AGENT}
    timeout = httpx.Timeout(_SILENCE_SECONDS, connect=CONNECT_SECONDS)
    try:
        with httpx.stream("GET", url, headers=headers, timeout=timeout, follow_redirects=True) as response:
            if not response.is_success:
                raise StoreError(f"the import {public(url)} answered {response.status_code} {response.reason_phrase}")
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise InputError(f"the import {public(url)} is over {MAX_BYTES:,} bytes; pass it with --ontology")
    except httpx.HTTPError as error:
        raise StoreError(f"cannot fetch the import {public(url)}: {error or type(error).__name__}") from None
    media_type = response.headers.get("Content-Type", "").split(";")[0]
    # File servers send any syntax as plain text.
    syntax = rdf_format(Path(response.url.path))
    if media_type not in ("", "text/plain", "application/octet-stream"):
        syntax = ox.RdfFormat.from_media_type(media_type)
    if not syntax:
        raise InputError(f"the import {public(url)} came as {media_type or 'an unknown type'}, which is not RDF")
    return parse_chunks(iter([bytes(body)]), syntax, f"the import {public(url)}", str(response.url), Parsing())
