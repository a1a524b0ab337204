"""The SPARQL 1.1 Protocol, for queries alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import parse_qsl

import pyoxigraph as ox
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MultiDict
from starlette.requests import Request
from starlette.responses import Response

from rdfkge.live.calls import ARITIES, KGE, PATTERNS
from rdfkge.server.guard import limited_body
from rdfkge.server.state import State
from rdfkge.server.worker import Failure, Task
from rdfkge.server.workers import Workers

# In order of preference.
RESULT_TYPES = (
    "application/sparql-results+json",
    "application/sparql-results+xml",
    "text/tab-separated-values",
    "text/csv",
    "application/json",
    "application/xml",
)
GRAPH_TYPES = ("text/turtle", "application/n-triples", "application/rdf+xml", "application/ld+json")


@dataclass(frozen=True)
class SparqlEndpoint:
    state: State
    workers: Workers
    seconds: float
    max_bytes: int

    async def respond(self, request: Request) -> Response:
        parameters, accept = await _parameters(request), request.headers.get("Accept") or "*/*"
        if "update" in parameters:
            raise Failure(403, "This endpoint is read-only.")
        queries, graph_type = parameters.getlist("query"), negotiated(accept, GRAPH_TYPES)
        if not queries and request.method != "POST":
            return _description(str(request.url.replace(query="")), graph_type or GRAPH_TYPES[0])
        if len(queries) != 1:
            raise Failure(400, "A request needs exactly one `query`.")
        dataset = parameters.getlist("default-graph-uri"), parameters.getlist("named-graph-uri")
        task = Task(
            "", queries[0], negotiated(accept, RESULT_TYPES), graph_type, *dataset, self.seconds, self.max_bytes
        )
        media_type, body = await run_in_threadpool(self._run, task)
        return Response(body, media_type=media_type, headers={"Vary": "Accept"})

    def _run(self, task: Task) -> tuple[str, bytes]:
        self.state.mirror_reviews()
        snapshot = self.state.snapshot
        return self.workers.run(
            replace(task, generation=str(snapshot.generation())), partial(self.state.score, snapshot)
        )


def negotiated(accept: str, offered: Sequence[str]) -> str | None:
    """The most specific range that matches a type gives its weight (RFC 9110, 12.5.1)."""
    weights: dict[str, float] = {}
    for part in accept.lower().split(","):
        weight = re.search(r";\s*q\s*=\s*(\d(\.\d*)?|\.\d+)", part)
        weights.setdefault(part.partition(";")[0].strip(), float(weight[1]) if weight else 1.0)

    def standing(media_type: str) -> tuple[float, int]:
        ranges = media_type, media_type.partition("/")[0] + "/*", "*/*"
        return next(((weights[own], -place) for place, own in enumerate(ranges) if own in weights), (0, 0))

    return best if standing(best := max(offered, key=standing))[0] else None


async def _parameters(request: Request) -> MultiDict:
    pairs = request.query_params.multi_items()
    if request.method == "POST":
        media_type = request.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        try:
            body = (await limited_body(request)).decode()
        except UnicodeDecodeError:
            raise Failure(400, "The request is not UTF-8.") from None
        if media_type == "application/x-www-form-urlencoded":
            pairs += parse_qsl(body, keep_blank_values=True)
        elif media_type in ("application/sparql-query", "application/sparql-update"):
            pairs.append((media_type.rpartition("-")[2], body))
        else:
            raise Failure(415, "Send a form, or application/sparql-query.")
    return MultiDict([(name, value) for name, value in pairs if value or name in ("query", "update")])


def _description(url: str, media_type: str) -> Response:
    """SPARQL 1.1 Service Description."""
    formats = (
        "SPARQL_Results_JSON SPARQL_Results_XML SPARQL_Results_TSV SPARQL_Results_CSV Turtle N-Triples RDF_XML JSON-LD"
    )
    text = f"""@prefix sd: <http://www.w3.org/ns/sparql-service-description#> .
        [] a sd:Service ; sd:endpoint <> ; sd:supportedLanguage sd:SPARQL11Query ;
            sd:resultFormat {", ".join(f"<http://www.w3.org/ns/formats/{name}>" for name in formats.split())} ;
            sd:extensionFunction {", ".join(f"<{KGE}{name}>" for name in ARITIES)} ;
            sd:propertyFeature {", ".join(f"<{KGE}{name}>" for name in PATTERNS)} ."""
    triples = ox.parse(text, ox.RdfFormat.TURTLE, base_iri=url, lenient=True)
    body = ox.serialize(triples, format=ox.RdfFormat.from_media_type(media_type))
    return Response(body, media_type=media_type, headers={"Vary": "Accept"})
