"""`rdfkge serve` as a SPARQL endpoint."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pyoxigraph as ox
import pytest
import rdflib
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from SPARQLWrapper import JSON, POST, SPARQLWrapper

from rdfkge.server.protocol import RESULT_TYPES, negotiated
from servers import proxy, serving
from support import EX, GRAPH, command, rows

PROLOGUE = f"PREFIX : <{EX}> PREFIX kge: <urn:rdfkge:ns#> "
TOP = "[] kge:subject ?s ; kge:predicate ?p ; kge:topObject ?o ; kge:probability ?n ; kge:limit 1"
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"


@pytest.fixture(scope="module")
def served(synced):
    with serving("--workdir", synced.workdir, "--timeout", "3s", "--max-answer", 1) as server:
        yield server


@pytest.fixture(scope="module")
def best(synced):
    item = synced.result.predictions[0]
    values = f"VALUES (?s ?p) {{ ({item.triple[0]} {item.triple[1]}) }}"
    return f"{values} {TOP}", (item.triple[2][1:-1], item.confidence)


def select(server, text, **options):
    response = server.client.post("/sparql", data={"query": PROLOGUE + text}, **options)
    assert response.status_code == 200, response.text
    return [
        tuple(term and term.value for term in row)
        for row in ox.parse_query_results(response.content, ox.QueryResultsFormat.JSON)
    ]


def test_real_clients(served, best):
    where, expected = best
    text = f"{PROLOGUE} SELECT ?o ?n {{ {where} }}"
    wrapper = SPARQLWrapper(served.url, returnFormat=JSON)
    wrapper.setQuery(text)
    for _ in ("GET", "POST"):
        (row,) = wrapper.queryAndConvert()["results"]["bindings"]
        assert (row["o"]["value"], float(row["n"]["value"])) == expected
        wrapper.setMethod(POST)
    graph = rdflib.Graph(SPARQLStore(served.url), rdflib.graph.DATASET_DEFAULT_GRAPH_ID)
    assert [(str(o), float(n)) for o, n in graph.query(text)] == [expected]
    assert list(graph.objects(rdflib.URIRef(f"{EX}firm3"), rdflib.URIRef(f"{EX}basedIn"))) == [
        rdflib.URIRef(f"{EX}town3")
    ]
    assert len(rows("top", served.url)) == 25


def test_service_from_an_oxigraph_server(served, serve, best):
    (where, expected), store = best, serve()
    store.state(f"<{expected[0]}> <{EX}size> 7")
    inner = f"{where} BIND (kge:probability(?s, ?p, ?o) AS ?m)"
    found = rows(
        f"{PROLOGUE} SELECT ?o ?n ?m ?size {{ SERVICE <{served.url}> {{ {inner} }} GRAPH ?g {{ ?o :size ?size }} }}",
        store.url,
    )
    assert [(o, float(n), float(m), size) for o, n, m, size in found] == [(*expected, expected[1], "7")]
    for inner in (TOP, "BIND (kge:probability(?s, :speaks, :language1) AS ?n)"):
        text = f"{PROLOGUE} SELECT * {{ GRAPH ?g {{ ?s ?p 7 }} SERVICE <{served.url}> {{ {inner} }} }}"
        assert "inside the SERVICE block" in store.client.post(store.url, data={"query": text}).text


@pytest.mark.parametrize(
    ("query", "accept", "expected"),
    [
        ("ASK {}", "*/*", "application/sparql-results+json"),
        ("SELECT * {}", "text/html, application/sparql-results+xml;q=0.9, */*;q=0.1", "application/sparql-results+xml"),
        ("SELECT * {}", "text/csv", "text/csv"),
        ("SELECT * {}", "text/*, text/csv;q=0.5", "text/tab-separated-values"),
        (f"DESCRIBE <{EX}firm3>", "*/*", "text/turtle"),
        ("CONSTRUCT WHERE { ?s ?p ?o } LIMIT 1", "application/ld+json", "application/ld+json"),
        ("SELECT * {}", "image/png", None),
    ],
)
def test_content_negotiation(served, query, accept, expected):
    response = served.client.post(
        "/sparql", content=query, headers={"Accept": accept, "Content-Type": "application/sparql-query"}
    )
    assert response.status_code == (200 if expected else 406)
    assert response.headers["Content-Type"].split(";")[0] == (expected or "text/plain")
    assert negotiated("*/*, application/sparql-results+json;q=0", RESULT_TYPES) == "application/sparql-results+xml"


def test_the_service_description_and_the_dataset(served, synced):
    description = rdflib.Graph().parse(served.url)
    assert {served.url, "urn:rdfkge:ns#probability", "urn:rdfkge:ns#topObject"} <= set(map(str, description.objects()))
    counted = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"
    assert select(served, counted) == [(str(synced.result.source_triples),)]
    assert select(served, counted, params={"default-graph-uri": f"{GRAPH}predicted"}) == [
        (str(synced.result.predicted),)
    ]


@pytest.mark.parametrize(
    ("request_", "status", "message"),
    [
        ({"data": {"update": "DROP ALL"}}, 403, "read-only"),
        ({"content": "DROP ALL", "headers": {"Content-Type": "application/sparql-update"}}, 403, "read-only"),
        ({"data": {"query": "ASK { ?s shop:price ?p }"}}, 400, "PREFIX shop:"),
        ({"data": {"query": "DROP ALL"}}, 400, "not a valid SPARQL query"),
        ({"data": {"query": "SELECT * { BIND (<a:f>(1) AS ?x) }"}}, 400, "a:f"),
        ({"data": {"query": ["ASK {}", "ASK {}"]}}, 400, "exactly one"),
        ({"data": {"query": "ASK {}", "default-graph-uri": "no iri"}}, 400, "IRI"),
        ({"content": b"\xff", "headers": {"Content-Type": "application/sparql-query"}}, 400, "UTF-8"),
        ({"content": "ASK {}"}, 415, "form"),
        ({"data": {"query": "ASK {}" + " " * 3_000_000}}, 413, "2 MB"),
        ({"data": {"query": "SELECT * { ?a ?b ?c . ?d ?e ?f }"}}, 400, "1 MB"),
        ({"data": {"query": "ASK " + "{" * 200_000 + "}" * 200_000}}, 400, "nested too deeply"),
        ({"data": {"query": "ASK {}"}, "headers": {"Host": "rebound.example"}}, 421, "--allow-host"),
        ({"data": {"query": "ASK {}"}, "headers": {"Origin": "http://other.example"}}, 403, "other sites"),
        ({"data": {"query": "ASK {}"}, "headers": {"Origin": "null"}}, 403, "other sites"),
        ({"data": {"query": "ASK {}"}, "headers": {"Sec-Fetch-Site": "same-site"}}, 403, "other sites"),
    ],
)
def test_refusals(served, request_, status, message):
    response = served.client.post("/sparql", **request_)
    assert (response.status_code, message in response.text) == (status, True), response.text
    assert select(served, "SELECT (1 AS ?n) {}") == [("1",)]


def test_it_calls_no_service(served, serve):
    called = []
    with proxy(serve(), lambda request, forward: called.append(request) or forward()) as url:
        for text in (
            f"SELECT * {{ service silent <{url}> {{ ?s ?p ?o }} }}",
            f"ASK {{ FILTER EXISTS {{ SERVICE#\n<{url}> {{}} }} }}",
            f"ASK {{ BIND (<{url}> AS ?x) SERVICE?x{{}} }}",
            f"PREFIX x: <{url}> ASK {{ SERVICEx:{{}} }}",
            f"PREFIX x: <{url}> ASK {{ FILTER(1<2)SERVICEx:#>\n{{}} }}",
            f"ASK {{ \\u0053ERVICE <{url}> {{}} }}",
            f"{PROLOGUE} ASK {{ SERVICE <{url}> {{ ?s ?p 1 }} {TOP} }}",
        ):
            assert served.client.post("/sparql", data={"query": text}).status_code in (400, 403), text
    assert not called
    assert select(
        served, 'PREFIX service: <a:SERVICE> SELECT ?service { BIND ("SERVICE <a:b> {}" AS ?service) } # service'
    )


def test_an_endless_query_is_stopped_and_holds_up_no_other(served, best):
    with ThreadPoolExecutor(1) as pool:
        endless = pool.submit(served.client.get, "/sparql", params={"query": ENDLESS})
        assert select(served, f"SELECT ?o {{ {best[0]} }}") and not endless.done()
        assert endless.result().status_code == 503 and "over 3 s" in endless.result().text


def test_many_clients_at_once(served, best):
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda _: select(served, f"SELECT ?o {{ {best[0]} }}"), range(160)))
    assert answers == [[best[1][:1]]] * 160


def test_decisions_cannot_come_from_another_site(served):
    for headers in (
        {"Origin": "http://other.example", "Content-Type": "application/json"},
        {"Content-Type": "text/plain"},
    ):
        assert served.client.post("/api/decide", content="{}", headers=headers).status_code in (403, 415)
    assert served.client.get("/api/decide").status_code == 405
    for body in ("[", "[]", '{"key": 1}', '{"key": "x"}'):
        assert (
            served.client.post("/api/decide", content=body, headers={"Content-Type": "application/json"}).status_code
            == 400
        )


def test_other_machines_need_a_token(synced):
    for option in (["--host", "0.0.0.0"], ["--allow-host", "kge.example"]):
        refused = command("serve", "--workdir", synced.workdir, *option)
        assert refused.returncode == 2 and "RDFKGE_SERVE_TOKEN" in refused.stderr
    token = "a-long-enough-secret"
    with serving("--workdir", synced.workdir, "--allow-host", "kge.example", RDFKGE_SERVE_TOKEN=token) as server:
        for path in ("/", "/sparql", "/overview", "/static/main.js"):
            assert server.client.get(path, auth=("", "wrong")).status_code == 401
        for login in (
            {"auth": ("ada", token)},
            {"params": {"token": token}},
            {"headers": {"Authorization": f"Bearer {token}", "Host": "kge.example"}},
        ):
            assert select(server, "SELECT * {}", **login) == [()]
        assert token not in server.client.get("/sparql", params={"token": token}).text


def test_it_answers_during_a_sync_and_then_from_the_new_run(job):
    text = f"""SELECT (kge:probability(:newcomer, :livesIn, :town3) AS ?live) ?stored {{
        OPTIONAL {{ GRAPH <{GRAPH}provenance> {{
        [] rdf:subject :newcomer ; rdf:predicate :livesIn ; kge:confidence ?stored }} }} }}"""
    seen, stop = [], threading.Event()

    def keep_asking():
        while not stop.is_set() and not (seen and seen[-1][0]):
            seen.extend(select(server, text))
            time.sleep(0.02)

    with serving() as server, ThreadPoolExecutor(1) as pool:
        asking = pool.submit(keep_asking)
        try:
            job([":newcomer :worksAt :firm3"])
            asking.result(30)
        finally:
            stop.set()
    assert seen[0] == (None, None) and float(seen[-1][0]) > 0.5 and all(live == stored for live, stored in seen)


def test_a_taken_port_and_a_missing_run(served, synced):
    assert (
        "choose another --port"
        in command("serve", "--workdir", synced.workdir, "--port", httpx.URL(served.root).port).stderr
    )
    assert "there is no model" in command("serve").stderr
