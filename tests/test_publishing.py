"""These sources are too small for predictions, so they are quick. `test_sync.py` publishes predictions."""

import shutil
from pathlib import Path

import pyoxigraph as ox
import pytest
import rdflib
from SPARQLWrapper import SPARQLWrapper

import rdfkge
from rdfkge import InputError, StoreError
from servers import proxy
from support import CASES, EX, GRAPH, graph_content, rows, short, triples_in, turtle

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


def test_a_store_that_drops_triples_is_caught_before_the_swap(serve):
    server = serve().load(CLASH)
    rdfkge.sync(server.url, workdir="first")
    server.update(NEW_FACT)

    def meddle(request, forward):
        if request.path.startswith("/store") and request.body:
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


def test_results_follow_blank_nodes_that_were_replaced():
    data, store = turtle(":contains rdfs:range :Thing . :cellar :contains [ :colour :red ] ."), ox.Store()
    joined = f"SELECT ?colour {{ ?x <{EX}colour> ?colour GRAPH <{GRAPH}entailed> {{ ?x a <{EX}Thing> }} }}"
    for _ in range(2):
        store.clear_graph(ox.DefaultGraph())
        store.load(path=data)
        assert rdfkge.sync(store).changed and not rdfkge.sync(store).changed
        assert rows(joined, store) == [(f"{EX}red",)]
