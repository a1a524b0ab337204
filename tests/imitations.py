"""Stores that cannot be run here, as their documents describe them. An Oxigraph server does the work behind each."""

import base64
import re
from dataclasses import dataclass, field
from urllib.parse import urlencode, urlsplit

from servers import SOURCE_GRAPH

USER, SECRET = "ada", "s3cret"
BASIC, BEARER = "Basic " + base64.b64encode(f"{USER}:{SECRET}".encode()).decode(), f"Bearer {SECRET}"
_CUT_AFTER = 70


@dataclass
class Imitation:
    query: str
    update: str
    store: str | None
    late_error: bytes
    """What follows a long answer that is cut short, with status 200."""
    union: bool = True
    default_graph: str = SOURCE_GRAPH
    hides_default_graph: bool = False
    infers: bool = False
    login: str | None = None
    loads_any_post: bool = False
    """RDF that is posted anywhere under the query URL goes into the default graph."""
    used: set = field(default_factory=set)

    def __call__(self, request, forward):
        path, parameters = urlsplit(request.path).path, request.parameters
        if "query" in parameters and path == self.query:
            return self._answer(request, forward)
        if self.login and request.headers["Authorization"] != self.login:
            return (401, {"WWW-Authenticate": "Basic"}, b"") if self.login == BASIC else (403, {}, b"no token")
        if request.headers["Content-Type"] == "application/sparql-update" and path == self.update:
            request.path = "/update"
        elif "graph" in parameters and path == self.store:
            request.path = "/store?" + urlencode({"graph": parameters["graph"]})
        elif self.loads_any_post and path.startswith(self.query):
            if request.command == "GET":
                return 200, {"Content-Type": "text/turtle"}, b"[] a <urn:Service> ."
            request.path = "/store?" + urlencode({"graph": self.default_graph})
        else:
            return 400 if path == self.query else 404, {}, b"no such service"
        self.used.add((request.command, path))
        return forward()

    def _answer(self, request, forward):
        query = request.query
        if "<<(" in query:
            return 400, {}, b"syntax error"
        if self.hides_default_graph:
            query = query.replace("?g NOT IN (", f"?g NOT IN (<{self.default_graph}>, ")
        if self.infers and request.parameters.get("infer") != "false":
            query = query.replace(
                "{ ?s ?p ?o } UNION", "{ ?s ?p ?o } UNION { VALUES (?s ?p ?o) { (<a:> <a:> 1) } } UNION"
            )
        request.path, request.body = "/query", urlencode({"query": query}).encode()
        status, headers, body = forward()
        if "CONSTRUCT" in query and len(lines := body.splitlines(keepends=True)) > _CUT_AFTER:
            body = b"".join(lines[:_CUT_AFTER]) + self.late_error
        return status, headers, body


def imitation(name):
    repository, namespace = "/repositories/kb", "/bigdata/namespace/kb/sparql"
    return {
        "Fuseki": Imitation("/ds/query", "/ds/update", "/ds/data", b"##  Query cancelled\n", union=False, login=BASIC),
        "Fuseki at /sparql": Imitation("/ds/sparql", "/ds/update", "/ds/data", b"##\n", union=False),
        "Fuseki at its dataset": Imitation("/ds", "/ds", "/ds", b"##\n"),
        "GraphDB": Imitation(
            repository,
            f"{repository}/statements",
            f"{repository}/rdf-graphs/service",
            b"",
            default_graph="http://www.openrdf.org/schema/sesame#nil",
            hides_default_graph=True,
            infers=True,
            login=BASIC,
        ),
        "QLever": Imitation(
            "/",
            "/",
            "/",
            b"\n !!!!>># An error has occurred while exporting the query result",
            default_graph="http://qlever.cs.uni-freiburg.de/builtin-functions/default-graph",
            hides_default_graph=True,
            login=BEARER,
        ),
        "Blazegraph": Imitation(
            namespace, namespace, None, b"java.util.concurrent.TimeoutException\n\tat java.", loads_any_post=True
        ),
        "Neptune": Imitation(
            "/sparql",
            "/sparql",
            "/sparql/gsp/",
            b'{"code":"TimeLimitExceededException"}',
            default_graph="http://aws.amazon.com/neptune/vocab/v01/DefaultNamedGraph",
        ),
        "Stardog": Imitation("/db/query", "/db/update", "/db", b"", union=False, login=BASIC),
    }[name]


def relabelled(body):
    """As a store does that numbers the blank nodes of each answer from 0."""
    labels = {}
    return re.sub(rb"_:\w+", lambda found: labels.setdefault(found[0], b"_:b%d" % len(labels)), body)
