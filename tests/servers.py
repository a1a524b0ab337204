"""Real stores on loopback, and a proxy to stand before them."""

import os
import re
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import httpx
import pyoxigraph as ox
import pytest

from rdfkge.stores.store import VIRTUOSO_SYSTEM_GRAPHS
from support import EX, PROGRAMS

ROW_CAP = 100
SOURCE_GRAPH = f"{EX}source"
_VIRTUOSO_SETTINGS = """[Database]
DatabaseFile = v.db
[Parameters]
ServerPort = 127.0.0.1:{sql_port}
DisableUnixSocket = 1
CaseMode = 2
[HTTPServer]
ServerPort = 127.0.0.1:{port}
MaxClientConnections = 10
[SPARQL]
ResultSetMaxRows = {cap}
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Oxigraph:
    query_path, update_path, store_path, login = "/query", "/update", "/store", None

    def __init__(self):
        self.port = free_port()
        self.root = f"http://127.0.0.1:{self.port}"
        self.url = self.root + self.query_path
        self.client = httpx.Client(base_url=self.root, auth=self.login, timeout=60)

    def load(self, *paths, graph=None):
        for path in paths:
            syntax = ox.RdfFormat.from_extension(Path(path).suffix[1:])
            where = f"?graph={graph}" if graph else "" if syntax.supports_datasets else "?default"
            self.post(where, Path(path).read_bytes(), syntax.media_type)
        return self

    def post(self, where, content, media_type="application/n-triples"):
        self.client.post(
            self.store_path + where, content=content, headers={"Content-Type": media_type}
        ).raise_for_status()

    def update(self, text):
        self.client.post(self.update_path, data={"update": text}).raise_for_status()

    def state(self, triples):
        self.update(f"INSERT DATA {{ GRAPH <{SOURCE_GRAPH}> {{ {triples} }} }}")

    def dump(self):
        response = self.client.get(self.store_path, headers={"Accept": "application/n-quads"})
        return set(response.raise_for_status().text.splitlines())

    @contextmanager
    def running(self, *arguments, **options):
        with self.client, subprocess.Popen(arguments, stderr=subprocess.DEVNULL, **options) as process:
            try:
                for _ in range(1200):
                    with suppress(httpx.TransportError):
                        if self.client.get(self.url, params={"query": "ASK {}"}).is_success:
                            break
                    time.sleep(0.05)
                yield self
            finally:
                process.kill()


class Virtuoso(Oxigraph):
    query_path, update_path, store_path = "/sparql", "/sparql-auth", "/sparql-graph-crud-auth"
    login = httpx.DigestAuth("dba", "dba")
    _not_its_own = f"GRAPH ?g {{ ?s ?p ?o }} FILTER (?g NOT IN ({', '.join(VIRTUOSO_SYSTEM_GRAPHS)}))"

    def load(self, *paths, graph=SOURCE_GRAPH):
        for path in paths:
            graphs = {}
            for quad in ox.parse(path=path, rename_blank_nodes=True):
                graphs.setdefault(getattr(quad.graph_name, "value", None) or graph, []).append(f"{quad.triple} .\n")
            for name, lines in graphs.items():
                self.post(f"?graph={name}", "".join(lines).encode())
        return self

    def dump(self):
        rows = self._select(f"SELECT ?s ?p ?o ?g {{ {self._not_its_own} }} ORDER BY ?g ?s ?p ?o")
        return {
            f"<{row['s']['value']}> <{row['p']['value']}> {row['o']['value']} <{row['g']['value']}> ." for row in rows
        }

    def emptied(self):
        for row in self._select(f"SELECT DISTINCT ?g {{ {self._not_its_own} }} ORDER BY ?g"):
            self.update(f"CLEAR GRAPH <{row['g']['value']}>")
        return self

    def _select(self, query):
        """It must be ordered, or Virtuoso's pages overlap now and then."""
        rows, accept = [], {"Accept": "application/sparql-results+json"}
        while True:
            asked = {"query": f"SELECT * {{ {{ {query} }} }} OFFSET {len(rows)} LIMIT {ROW_CAP}"}
            page = self.client.post(self.url, data=asked, headers=accept).json()["results"]["bindings"]
            rows += page
            if len(page) < ROW_CAP:
                return rows


def oxigraph_server(*options):
    server = Oxigraph()
    return server.running(PROGRAMS / "oxigraph", "serve", "--bind", f"127.0.0.1:{server.port}", *options)


def virtuoso_server(folder, cap=ROW_CAP):
    """VIRTUOSO names the program, if it is not the `virtuoso-t` on the path."""
    if not (program := shutil.which(os.environ.get("VIRTUOSO", "virtuoso-t"))):
        pytest.skip("Virtuoso is not installed; on Debian it is the package virtuoso-opensource-7-bin")
    server = Virtuoso()
    (folder / "virtuoso.ini").write_text(_VIRTUOSO_SETTINGS.format(port=server.port, sql_port=free_port(), cap=cap))
    return server.running(program, "+foreground", "+configfile", "virtuoso.ini", cwd=folder)


@contextmanager
def serving(*options, **environment):
    """`rdfkge serve` in the current folder."""
    arguments = [PROGRAMS / "rdfkge", "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            said = ""
            while "Review at" not in said:
                said += process.stderr.readline()
                assert process.poll() is None, said
            root = "http://127.0.0.1:" + re.search(r":(\d+)/", said)[1]
            with httpx.Client(base_url=root, timeout=60) as client:
                yield SimpleNamespace(root=root, url=f"{root}/sparql", process=process, client=client)
        finally:
            process.kill()
            assert "Traceback" not in process.stderr.read()


class Request(BaseHTTPRequestHandler):
    """What a proxy's `meddle` is given. It may change `path` and `body` before it forwards them."""

    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    _PASSED_BACK = ("content-type", "www-authenticate", "x-sparql-maxrows", "x-sql-state")

    @property
    def parameters(self):
        is_form = self.headers["Content-Type"] == "application/x-www-form-urlencoded"
        found = parse_qs(urlsplit(self.path).query) | (parse_qs(self.body.decode()) if is_form else {})
        return {name: values[0] for name, values in found.items()}

    @property
    def query(self):
        return self.parameters.get("query", "")

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        answer = self.server.meddle(self, self.forward)
        self.close_connection = not answer or "Content-Length" in answer[1]
        if answer:
            status, headers, body = answer
            self.send_response_only(status)
            for name, value in {"Content-Length": str(len(body)), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def do_GET(self):
        self.do_POST()

    def forward(self):
        headers = {
            name: self.headers[name] for name in ("Accept", "Content-Type", "Authorization") if self.headers[name]
        }
        response = self.server.client.request(self.command, self.path, content=self.body, headers=headers)
        kept = {name.title(): value for name, value in response.headers.items() if name in self._PASSED_BACK}
        return response.status_code, kept, response.content

    def handle(self):
        with suppress(ConnectionError):  # the client may have been killed
            super().handle()


@contextmanager
def proxy(server, meddle, path=None):
    """`meddle(request, forward)` gives (status, headers, body) for each request, or None to drop the connection."""
    with (
        httpx.Client(base_url=server.root, timeout=60) as client,
        ThreadingHTTPServer(("127.0.0.1", 0), Request) as front,
    ):
        front.meddle, front.client = meddle, client
        threading.Thread(target=front.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{front.server_port}{path or server.query_path}"
        finally:
            front.shutdown()
