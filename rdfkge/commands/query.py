import os
import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from rdfkge.errors import InputError, Refused, StoreError
from rdfkge.graph.syntax import graph_names, literal, parse_iri, safe_in_sparql
from rdfkge.names import DEFAULT_GRAPH_PREFIX, PREFIXES
from rdfkge.settings import DEFAULT_WORKDIR, FilePath, refuse_unknown
from rdfkge.stores.file_streams import open_text
from rdfkge.stores.oxigraph import OxigraphStore
from rdfkge.stores.places import Place, Places, as_path, holds_a_store
from rdfkge.stores.store import Answer, Store
from rdfkge.workdir.job import Workdir

_PARAMETER = re.compile(r"VALUES \?(\w+) \{ ([^{}\s]+) \}")
_BAD_REQUEST = 400


def query(
    query: FilePath,
    store: Place = None,
    values: Mapping[str, object] | None = None,
    workdir: FilePath = DEFAULT_WORKDIR,
    graph_prefix: str | None = None,
) -> Answer:
    """Run a named query, a file or SPARQL text on `store`, by default the target of the last sync.

    `values` fills the query's one-value `VALUES ?name { ... }` lines. The answer is pyoxigraph's.
    """
    job = Workdir(workdir).job()
    text = _with_values(_query_text(query, graph_prefix or job.get("graph_prefix")), values or {})
    place = Workdir(workdir).last_target() if store is None else store
    if place is None:
        raise InputError(f"{workdir} records no target to query; run `rdfkge sync` first, or give --store")
    with Places([place]) as places:
        try:
            return _open(place, places).query(_with_prefixes(text))
        except (SyntaxError, Refused) as error:
            if isinstance(error, Refused) and error.status != _BAD_REQUEST:
                raise
            raise InputError(f"this is not a valid SPARQL query: {' '.join(str(error).split())[:400]}") from None
        except RuntimeError as error:
            raise StoreError(f"the query failed: {error}") from None


def named_queries() -> dict[str, str]:
    shipped = [entry for entry in files("rdfkge.queries").iterdir() if entry.name.endswith(".rq")]
    return dict(sorted((entry.name.removesuffix(".rq"), entry.read_text("utf-8")) for entry in shipped))


def _query_text(query: FilePath, graph_prefix: str | None) -> str:
    if isinstance(query, str) and "{" in query:
        return query
    named, name = named_queries(), str(query).removesuffix(".rq").lower().replace("_", "-")
    if os.path.isfile(query):  # noqa: PTH113  (`Path.is_file` raises on long query text)
        with open_text(Path(query)) as file:
            return file.read()
    if name in named:
        prefix = graph_names(graph_prefix or DEFAULT_GRAPH_PREFIX).prefix
        return named[name].replace(f"<{DEFAULT_GRAPH_PREFIX}", f"<{prefix}")
    if re.match(r"\s*(select|ask|construct|describe|prefix|base)\s", str(query), re.IGNORECASE):
        return str(query)
    raise InputError(f"{str(query)!r} is not SPARQL, a file, or one of the named queries: {', '.join(named)}")


def _with_values(text: str, values: Mapping[str, object]) -> str:
    parameters = dict(_PARAMETER.findall(text))
    if values and not parameters:
        raise InputError("this query has no `VALUES ?name { ... }` line to set")
    refuse_unknown(values, parameters, "query parameter")
    terms = {name: _term(name, str(value), parameters[name]) for name, value in values.items()}
    return _PARAMETER.sub(lambda line: f"VALUES ?{line[1]} {{ {terms.get(line[1], line[2])} }}", text)


def _term(name: str, value: str, default: str) -> str:
    if re.fullmatch(number := r"[0-9]*\.?[0-9]+", default):
        if not re.fullmatch(number, value):
            raise InputError(f"{name} must be a number such as {default}, not {value!r}")
        return value
    is_iri = re.fullmatch(r"<[^<>\s]+>|[A-Za-z][\w+.-]*:[^<>\s]+", value)
    return parse_iri(value, name) if is_iri else safe_in_sparql(literal(value))


def _with_prefixes(text: str) -> str:
    """Declares the standard prefixes that a query uses without declaring them."""
    missing = [name for name in PREFIXES if f"{name}:" in text and not re.search(rf"(?i)prefix\s+{name}:", text)]
    return "".join(f"PREFIX {name}: <{PREFIXES[name]}> " for name in missing) + text


def _open(place: Place, places: Places) -> Store:
    path = as_path(place)
    if path and path.is_file():
        return OxigraphStore.from_file(path)
    if path and not holds_a_store(path):
        raise InputError(f"{path} is not an RDF file or a store folder" if path.exists() else f"{path} does not exist")
    return places.store(place)
