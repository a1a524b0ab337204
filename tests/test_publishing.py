"""These sources are too small for predictions, so they are quick. `test_sync.py` publishes predictions."""

import base64
import hashlib
import shutil
from pathlib import Path
from urllib.request import parse_http_list, parse_keqv_list

import pyoxigraph as ox
import pytest
import rdflib
from SPARQLWrapper import SPARQLWrapper

import rdfkge
from rdfkge import InputError, StoreError
from support import CASES, EX, GRAPH, graph_content, proxy, rows, short, triples_in, turtle

CLASH = CASES / "disjoint-clash.ttl"
ENTAILED = {":ferry1 a :Vessel", ":ferry1 a :Harbour", ":tug1 a :Vessel", ":northQuay a :Harbour"}
NEW_FACT = f"INSERT DATA {{ <{EX}tug2> <{EX}docksAt> <{EX}northQuay> }}"


@pytest.fixture(params=["embedded", "folder", "nq", "trig", "endpoint", "wrapper", "insert", "store", "dataset"])
def target(request, serve):
    """What to publish into, and how to query it."""
    return {
        "embedded": lambda: None,
        "folder": lambda: "results",
        "nq": lambda: "results.nq",
        "trig": lambda: "results.trig.gz",
        "endpoint": lambda: serve().url,
        "wrapper": lambda: SPARQLWrapper(serve().url),
        "insert": lambda: serve().root + "/sparql",
        "store": ox.Store,
        "dataset": rdflib.Dataset,
    }[request.param]()


def test_publishing_replacing_and_doing_nothing(target):
    shutil.copy(CLASH, "data.ttl")
    first = rdfkge.sync("data.ttl", into=target)
    assert (first.changed, first.entailed, first.violations) == (True, 4, 1)
    assert graph_content("entailed", target) == ENTAILED
    assert [row[:3] for row in rows("violations", target)] == [("violation", "cax-adc", f"{EX}ferry1")]

    provenance = graph_content("provenance", target)
    second = rdfkge.sync("data.ttl", into=target)
    assert (second.changed, second.entailed, second.violations) == (False, 4, 1)
    assert graph_content("provenance", target) == provenance

    turtle(":x :p :y .")
    assert rdfkge.sync("data.ttl", into=target).changed
    assert graph_content("entailed", target) == set()
    graphs = {graph for (graph,) in rows("SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } }", target)}
    assert graphs == {GRAPH + name for name in ("meta", "provenance", "violations")}


def test_awkward_text_survives(target):
    copying = turtle(":text rdfs:subPropertyOf :copy . :near rdfs:subPropertyOf :copy .")
    rdfkge.sync(CASES / "write-back-escaping.nt", ontology=copying, into=target)
    stated = triples_in(CASES / "write-back-escaping.nt")
    assert graph_content("entailed", target) == {t.replace(":text", ":copy").replace(":near", ":copy") for t in stated}


def test_literals_that_a_store_merges_do_not_fail_verification(target):
    data = turtle(':p rdfs:subPropertyOf :q . :x :p 4 , 04 , "4"^^xsd:int .')
    assert rdfkge.sync(data, into=target).entailed == 3
    assert not rdfkge.sync(data, into=target).changed


def test_a_plain_graph_gets_the_union():
    graph = rdflib.Graph()
    rdfkge.sync(CLASH, into=graph)
    assert triples_in(graph) >= ENTAILED
    assert not rdfkge.sync(CLASH, into=graph).changed
    graph.add((rdflib.URIRef(EX), rdflib.RDFS.label, rdflib.Literal("mine")))
    with pytest.raises(InputError, match="did not write"):
        rdfkge.sync(CLASH, into=graph)


@pytest.mark.parametrize("union", [False, True])
def test_the_source_is_untouched_and_output_is_never_read(serve, union):
    server = serve(*["--union-default-graph"] * union).load(CASES / "new-entity.trig")
    server.update(
        f"INSERT DATA {{ GRAPH <{EX}g> {{ <{EX}partOf> <http://www.w3.org/2002/07/owl#inverseOf> <{EX}has> }} }}"
    )
    before = server.dump()
    first = rdfkge.sync(server.url)
    assert (first.entailed, first.asserted) == (5, not union)
    after = server.dump()
    assert {quad for quad in after if f"<{GRAPH}" not in quad} == before
    assert not rdfkge.sync(server.url).changed
    assert server.dump() == after
    other_job = rdfkge.sync(server.url, graph_prefix="urn:other:", workdir="other")
    assert (other_job.source_triples, other_job.entailed) == (first.source_triples, 5)
    assert not rdfkge.sync(server.url).changed
    assert len(rows("provenance", workdir="other")) > 5
    assert sorted(status for *_, status, _ in rows("facts")) == ["entailed"] * 5 + ["stated"] * 12


def test_an_entailed_triple_that_becomes_stated_is_read(serve):
    server = serve().load(CLASH)
    first = rdfkge.sync(server.url)
    server.update(f"INSERT DATA {{ <{EX}tug1> a <{EX}Vessel> }}")
    second = rdfkge.sync(server.url)
    assert (second.source_triples, second.entailed) == (first.source_triples + 1, 3)


def test_a_store_folder_is_its_own_default_target():
    ox.Store("db").load(path=CLASH)
    rdfkge.sync("db")
    assert graph_content("entailed", "db") == graph_content("entailed") == ENTAILED
    assert not rdfkge.sync("db").changed


@pytest.mark.parametrize("name", ["predicted", "meta"])
@pytest.mark.parametrize("after_a_sync", [False, True])
def test_foreign_content_in_our_graphs_is_refused(serve, name, after_a_sync):
    server = serve().load(CLASH)
    if after_a_sync:
        rdfkge.sync(server.url)
    server.update(f"INSERT DATA {{ GRAPH <{GRAPH}{name}> {{ <{EX}mine> <{EX}is> <{EX}precious> }} }} ; {NEW_FACT}")
    before = server.dump()
    with pytest.raises(InputError, match=f"{name}> holds triples that rdfkge did not write"):
        rdfkge.sync(server.url)
    assert server.dump() == before


@pytest.mark.parametrize(
    ("into", "file"), [("out.nq", "out.nq"), ("folder", "folder/notes.txt"), (None, ".rdfkge/store/notes.txt")]
)
def test_foreign_files_are_refused(into, file):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text("<a:a> <a:b> <a:c> .\n")
    with pytest.raises(InputError, match=r"did not write|not an Oxigraph store"):
        rdfkge.sync(CLASH, into=into)
    assert Path(file).read_text() == "<a:a> <a:b> <a:c> .\n"


def test_reviews_survive_a_run(serve):
    review = f"<{EX}a> <{EX}b> <{EX}c>"
    Path("out.nq").write_text(f"{review} <{GRAPH}reviews> .\n")
    for into in ("out.nq", serve().load("out.nq").url):
        rdfkge.sync(CLASH, into=into)
        assert graph_content("reviews", into) == {short(review)}


def test_a_dropped_graph_is_published_again(serve):
    server = serve().load(CLASH)
    rdfkge.sync(server.url)
    server.update(f"DROP GRAPH <{GRAPH}entailed>")
    assert rdfkge.sync(server.url).changed
    assert graph_content("entailed", server.url) == ENTAILED


def test_blank_nodes_are_written_only_where_they_keep_their_identity(serve):
    data = turtle(":contains rdfs:range :Thing . :cellar :contains [ :colour :red ] .")
    store, dataset = ox.Store(), rdflib.Dataset()
    store.load(path=data)
    dataset.parse(data)
    joined = f"SELECT ?colour {{ ?x <{EX}colour> ?colour GRAPH <{GRAPH}entailed> {{ ?x a <{EX}Thing> }} }}"
    for number, (source, queried) in enumerate([(data, None), (store, store), (dataset, dataset)]):
        assert rdfkge.sync(source, workdir=f"job{number}").omitted == 0
        assert rows(joined, queried, workdir=f"job{number}") == [(f"{EX}red",)]
    server = serve().load(data)
    remote = rdfkge.sync(server.url)
    assert (remote.entailed, remote.omitted) == (0, 1)
    assert not rdfkge.sync(server.url).changed


@pytest.mark.parametrize("takes_effect", [False, True])
def test_a_failure_at_any_write_loses_nothing(serve, takes_effect):
    """The request fails, either before the store has seen it or after."""
    server = serve().load(CLASH)
    writes_left = [-1]

    def meddle(request, forward):
        if not request.path.startswith("/query"):
            writes_left[0] -= 1
            if writes_left[0] == 0:
                if takes_effect:
                    forward()
                return 500, {}, b"failed"
        return forward()

    with proxy(server, meddle) as url:
        rdfkge.sync(url)
        for failing_write in range(1, 99):
            old = graph_content("entailed", server.url)
            new = old | {f":boat{failing_write} a :Vessel"}
            server.update(NEW_FACT.replace("tug2", f"boat{failing_write}"))
            writes_left[0] = failing_write
            try:
                rdfkge.sync(url)
                break
            except StoreError:
                assert graph_content("entailed", server.url) in (old, new)
            rdfkge.sync(url)
            assert graph_content("entailed", server.url) == new
            assert not [quad for quad in server.dump() if "staging" in quad or "filling" in quad]
    assert failing_write > 10


def test_a_store_that_drops_triples_is_caught_before_the_swap(serve):
    server = serve().load(CLASH)
    rdfkge.sync(server.url, workdir="first")
    server.update(NEW_FACT)

    def meddle(request, forward):
        if request.path.startswith("/store"):
            request.body = request.body.split(b"\n", 1)[1]
        return forward()

    with proxy(server, meddle) as url, pytest.raises(StoreError, match="kept 4 of the 5 triples"):
        rdfkge.sync(url)
    assert graph_content("entailed", server.url) == ENTAILED


def test_a_dry_run_writes_nothing(serve):
    server = serve().load(CLASH)
    before = server.dump()
    assert rdfkge.sync(server.url, dry_run=True).entailed == 4
    for into in (None, "folder", "out.nq"):
        assert rdfkge.sync(CLASH, into=into, dry_run=True).changed
    assert server.dump() == before and not list(Path().iterdir())


def test_the_embedded_store_stays_readable_while_it_is_replaced():
    rdfkge.sync(turtle(":p rdfs:domain :C . :x :p :y ."))
    reading = rdfkge.query(f"SELECT ?s {{ GRAPH <{GRAPH}entailed> {{ ?s ?p ?o }} }}")
    rdfkge.sync(turtle(":p rdfs:domain :C . :z :p :y ."))
    assert [row["s"].value for row in reading] == [f"{EX}x"]
    rdfkge.sync(turtle(":p rdfs:domain :C . :w :p :y ."))
    assert graph_content("entailed") == {":w a :C"}
    assert len(list(Path(".rdfkge/store").glob("generation-*"))) == 2


def test_a_workdir_can_be_moved():
    rdfkge.sync(CLASH)
    Path(".rdfkge").rename("moved")
    assert graph_content("entailed", workdir="moved") == ENTAILED


def test_a_workdir_belongs_to_one_job():
    with pytest.raises(InputError, match="does not exist"):
        rdfkge.sync("typo.ttl")
    rdfkge.sync(CLASH)
    with pytest.raises(InputError, match=r"belongs to another job.*--workdir"):
        rdfkge.sync(CASES / "recursive-chain.ttl")


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({"RDFKGE_USER": "ada", "RDFKGE_PASSWORD": "s3cret"}, "Basic " + base64.b64encode(b"ada:s3cret").decode()),
        ({"RDFKGE_TOKEN": "s3cret"}, "Bearer s3cret"),
    ],
)
def test_credentials_are_used_and_go_nowhere_else(serve, monkeypatch, caplog, environment, expected):
    seen_by_source = set()

    def guard(request, forward):
        return forward() if request.headers["Authorization"] == expected else (401, {"WWW-Authenticate": "Basic"}, b"")

    def watch(request, forward):
        seen_by_source.add(request.headers["Authorization"])
        return forward()

    private = serve()
    with proxy(serve().load(CLASH), watch) as source, proxy(private, guard) as into:
        with pytest.raises(StoreError, match=r"401.*RDFKGE_USER"):
            rdfkge.sync(source, into=into)
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        assert rdfkge.sync(source, into=into).entailed == 4
    assert seen_by_source == {None}
    saved = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert b"s3cret" not in saved and "s3cret" not in caplog.text + str(private.dump())


def test_a_digest_login(serve, monkeypatch):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    def guard(request, forward):
        scheme, _, rest = (request.headers["Authorization"] or "").partition(" ")
        assert scheme != "Basic"
        sent = parse_keqv_list(parse_http_list(rest))
        secret, asked = md5("ada", "store", "s3cret"), md5("POST", request.path)
        if sent and sent["response"] == md5(secret, "n1", sent["nc"], sent["cnonce"], "auth", asked):
            return forward()
        return 401, {"WWW-Authenticate": 'Digest realm="store", nonce="n1", qop="auth"'}, b""

    monkeypatch.setenv("RDFKGE_USER", "ada")
    monkeypatch.setenv("RDFKGE_PASSWORD", "s3cret")
    with proxy(serve().load(CLASH), guard) as url:
        assert rdfkge.sync(url).entailed == 4


def test_a_login_in_a_url_is_refused_without_repeating_it():
    with pytest.raises(InputError, match="RDFKGE_USER") as refusal:
        rdfkge.sync("http://ada:s3cret@127.0.0.1/query")
    assert "s3cret" not in str(refusal.value)
