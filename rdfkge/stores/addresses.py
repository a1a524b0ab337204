"""Where the common stores take updates and bulk loads, judging by the URL for queries. Each guess is then tested."""

import re

import httpx

_PUBLIC_SERVICES = ("wikidata.org", "yago-knowledge.org", "dbpedia.org", "qlever.dev", "qlever.cs.uni-freiburg.de")
_REPOSITORY = re.compile(r"(.*/repositories/[^/]+)(/statements)?")
"""GraphDB and RDF4J."""


def is_public_service(url: httpx.URL) -> bool:
    return any(f".{url.host.rstrip('.')}".endswith(f".{host}") for host in _PUBLIC_SERVICES)


def without_inference(url: httpx.URL) -> httpx.URL:
    """What a store infers may follow from our own output."""
    return url.copy_set_param("infer", "false") if _REPOSITORY.fullmatch(url.path.rstrip("/")) else url


def update_urls(url: httpx.URL, software: str) -> list[httpx.URL]:
    path = url.path.rstrip("/")
    folder, _, last = path.rpartition("/")
    if repository := _REPOSITORY.fullmatch(path):
        paths = [f"{repository[1]}/statements"]
    elif last == "query":  # Oxigraph, Fuseki, Stardog
        paths = [f"{folder}/update", url.path]
    elif last == "sparql" and "virtuoso" in software:
        paths = [f"{path}-auth", url.path]
    elif last == "sparql":  # Blazegraph, Neptune and QLever; Virtuoso behind a proxy; Fuseki
        paths = [url.path, f"{path}-auth", f"{folder}/update"]
    else:
        paths = [url.path, f"{path}/update"]
    return [url.copy_with(path=path) for path in paths]


def graph_store_urls(update_url: httpx.URL) -> list[httpx.URL]:
    path = update_url.path.rstrip("/")
    folder, _, last = path.rpartition("/")
    if repository := _REPOSITORY.fullmatch(path):
        paths = [f"{repository[1]}/rdf-graphs/service"]
    elif last == "update":  # Oxigraph, Fuseki, Stardog
        paths = [f"{folder}/store", f"{folder}/data", folder or "/"]
    elif last == "sparql-auth":  # Virtuoso
        paths = [f"{folder}/sparql-graph-crud-auth"]
    elif last == "sparql":  # Neptune, Oxigraph, an open Virtuoso, QLever
        paths = [f"{path}/gsp/", f"{folder}/store", f"{path}-graph-crud", path]
    else:  # Fuseki, QLever
        paths = [update_url.path, f"{path}/data"]
    return [update_url.copy_with(path=path) for path in paths]
