"""The same demands on Oxigraph, on Virtuoso with a low row cap, and on imitations of other stores."""

import random

import pytest
from SPARQLWrapper import SPARQLWrapper

import rdfkge
from imitations import BEARER, SECRET, USER, imitation, relabelled
from rdfkge import InputError, StoreError, pipeline
from rdfkge.live.named_queries import named_queries
from rdfkge.names import PREFIXES
from rdfkge.stores import addresses
from rdfkge.stores.http import parse_url
from servers import SOURCE_GRAPH, proxy
from support import CASES, EX, GRAPH, entailed, graph_content, read, rows, triples_in, turtle

XSD = PREFIXES["xsd"]


def catalogue(items=250, restrictions=0):
    """No links between things, so that nothing is trained."""
    text = ":code rdfs:domain :Item . :name rdfs:subPropertyOf rdfs:label .\n"
    text += "".join(f':caf\u00e9{n} :code {n} ; :name "\u00dc{n}"@de, "U{n}" .\n' for n in range(items))
    for n in range(restrictions):
        restriction = f"[ owl:onProperty :code ; owl:hasValue {n} ]"
        text += f":Coded{n} owl:equivalentClass [ owl:intersectionOf ( :Item {restriction} ) ] .\n"
    return turtle(text)


def capped(cap, relabel=False):
    def meddle(request, forward):
        status, headers, body = forward()
        if "CONSTRUCT" in request.query:
            body = b"".join(body.splitlines(keepends=True)[:cap])
        return status, headers, relabelled(body) if relabel else body

    return meddle


def test_a_sync_reads_all_and_publishes_all(server):
    data = catalogue()
    before = server.load(data, graph=SOURCE_GRAPH).load(data, graph=f"{EX}copy").dump()
    assert triples_in(server.url) == triples_in(data)
    result = rdfkge.sync(server.url)
    assert (result.source_triples, result.entailed) == (752, 750)
    assert rows(f"SELECT (COUNT(*) AS ?n) {{ GRAPH <{GRAPH}entailed> {{ ?s ?p ?o }} }}") == [("750",)]
    assert {quad for quad in server.dump() if f"<{GRAPH}" not in quad} == before
    assert not rdfkge.sync(server.url).changed
    assert read(server.url).fingerprint == read(data).fingerprint


def test_predictions_are_published_and_the_named_queries_find_them(server, towns):
    result = rdfkge.sync(server.load(towns.ontology, towns.data).url, predictor="rules", predicate=f"{EX}speaks")
    assert result.asserted == ("sparql" not in server.url) and 20 < result.predicted < 100
    assert len(graph_content("predicted")) == result.predicted * result.asserted
    best = result.predictions[0]
    assert float(rows("top")[0][0]) == best.confidence
    assert best.reason in [row[4] for row in rows("why", values={"entity": best.labels[0]})]
    assert rows("about", values={"entity": best.triple[0]}) and rows("evidence", values={"entity": best.labels[0]})
    for name in named_queries().keys() - {
        "facts",
        "evidence",
        "rules",
        "violations",
        "suspects",
        "refused",
        "confirmed",
    }:
        assert rows(name), name
    assert rows("violations") == rows("refused") == rows("suspects") == []
    assert rdfkge.sync(server.url, predictor="rules", predicate=f"{EX}speaks").source_triples == result.source_triples


@pytest.mark.parametrize("restrictions", [3, 40])
def test_restrictions_and_lists_survive_paging(server, restrictions):
    data = catalogue(restrictions=restrictions)
    with proxy(server.load(data), capped(60)) as url:
        assert read(url).fingerprint == read(data).fingerprint
        assert ":caf\u00e92 a :Coded2" in entailed(url)


def test_blank_nodes_that_are_relabelled_in_each_answer(serve):
    with proxy(serve().load(few := catalogue(restrictions=3)), capped(60, relabel=True)) as url:
        assert read(url).fingerprint == read(few).fingerprint
    with (
        proxy(serve().load(catalogue(restrictions=40)), capped(60, relabel=True)) as url,
        pytest.raises(StoreError, match=r"320 triples about blank nodes.*raise its row cap"),
    ):
        read(url)


def test_pages_in_an_unstable_order(serve):
    def meddle(request, forward):
        if b"OFFSET" in request.body and b"ORDER" not in request.body:
            request.body = request.body.replace(b"+OFFSET", b"+ORDER+BY+RAND()+OFFSET")
        return capped(60)(request, forward)

    with proxy(serve().load(data := catalogue()), meddle) as url:
        assert triples_in(url) == triples_in(data)


@pytest.mark.parametrize("changes", [1, 10**6])
def test_a_source_that_changes_between_pages_but_keeps_its_size(server, changes):
    pages = iter(range(10**6))

    def meddle(request, forward):
        if "OFFSET" in request.query and (page := next(pages)) % 5 == 4 and page // 5 < changes:
            item = f"GRAPH <{SOURCE_GRAPH}> {{ <{EX}caf\u00e9{page // 5}> <{EX}name>"
            server.update(f'DELETE DATA {{ {item} "U{page // 5}" }} }} ; INSERT DATA {{ {item} "new" }} }}')
        return capped(60)(request, forward)

    with proxy(server.load(catalogue(), graph=SOURCE_GRAPH), meddle) as url:
        if changes == 1:
            assert triples_in(url) == triples_in(server.url) > {':caf\u00e90 :name "new"'}
        else:
            with pytest.raises(StoreError, match=r"incomplete read.*(kept changing|overlap)"):
                read(url)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_random_faults_give_a_whole_read_or_an_error(server, seed):
    lots, data = random.Random(seed), catalogue(60, restrictions=2)

    def meddle(request, forward):
        status, headers, body = forward()
        faults = [
            None,
            (lots.choice([429, 500, 502, 503, 504]), {"Retry-After": "0"}, b"busy"),
            (status, headers | {"Content-Length": str(len(body) + 9)}, body),
            (status, headers, body[: lots.randrange(len(body))]),
            (status, headers, body[: body.rfind(b"\n", 0, len(body) // 2) + 1]),
            (206, headers, body),
        ]
        headers["Server"] = "Oxigraph" * (seed % 2) * ("sparql" not in server.url)
        return lots.choice(faults) if lots.random() < 0.15 else (status, headers, body)

    with proxy(server.load(data), meddle) as url:
        for _ in range(3):
            assert read(url).fingerprint == read(data).fingerprint


def test_awkward_text_goes_there_and_back(server):
    copying = turtle(":text rdfs:subPropertyOf :copy . :near rdfs:subPropertyOf :copy .")
    stated = triples_in(sample := CASES / "write-back-escaping.nt")
    for store_url in (None, f"{server.root}{server.store_path}"):
        rdfkge.sync(sample, ontology=copying, into=server.url, store_url=store_url, seed=int(bool(store_url)))
        assert graph_content("entailed") == {t.replace(":text", ":copy").replace(":near", ":copy") for t in stated}
    assert triples_in(server.load(sample).url) == stated


def test_literals_that_virtuoso_would_spoil_are_omitted(virtuoso):
    values = f'4, 4.0, 4e0, "abc"^^xsd:integer, {"1" * 30}, "NaN"^^xsd:double, <<( :a :b :c )>>'
    result = rdfkge.sync(turtle(f":p rdfs:subPropertyOf :q . :x :p {values} ."), into=virtuoso.url)
    assert (result.entailed, result.omitted) == (3, 4)
    assert {float(triple.split('"')[1]) for triple in graph_content("entailed")} == {4}


def test_what_virtuoso_holds_but_rdf_forbids(virtuoso, caplog):
    odd = f"""<{EX}100%> <{EX}code> "1" . <{EX}a> <{EX}two\\u0020words> "2" . _:x <{EX}code> "3" .
        <{EX}a> <{EX}code> "-0044-03-15"^^<{XSD}date>, "0.87345671"^^<{XSD}double>, "0.87345672"^^<{XSD}double> ."""
    virtuoso.load(catalogue(0)).post(f"?graph={SOURCE_GRAPH}", odd, "text/turtle")
    assert ':a :code "-0044-03-15"^^xsd:date' in triples_in(virtuoso.url)
    assert "terms that are not valid RDF (2)" in caplog.text
    result = rdfkge.sync(virtuoso.url)
    assert (graph_content("entailed"), result.omitted, result.violations) == ({":a a :Item"}, 2, 0)
    assert len(rows(f"SELECT ?s {{ ?s <{EX}code> ?o FILTER isBlank(?s) }}")) == 1


def test_a_query_that_virtuoso_caps_is_an_error(virtuoso):
    with pytest.raises(StoreError, match="cut its answer short"):
        rdfkge.query("SELECT * { ?s ?p ?o }", virtuoso.url)


def test_a_configured_wrapper_logs_in_to_virtuoso(virtuoso, monkeypatch):
    monkeypatch.delenv("RDFKGE_USER")
    wrapper = SPARQLWrapper(virtuoso.load(catalogue(3)).url)
    wrapper.setCredentials("dba", "dba")
    assert rdfkge.sync(wrapper).entailed == 9


@pytest.mark.parametrize("synced_before", [False, True])
def test_write_access_is_checked_before_learning(virtuoso, monkeypatch, synced_before):
    virtuoso.load(catalogue(3))
    if synced_before:
        rdfkge.sync(virtuoso.url)
        virtuoso.state(f'<{EX}new> <{EX}code> "1"')
    before = virtuoso.dump()
    monkeypatch.setenv("RDFKGE_PASSWORD", "wrong")
    monkeypatch.setattr(pipeline, "Closure", None)
    with pytest.raises(StoreError, match=r"cannot write to.*sparql-auth answered 401.*RDFKGE_USER"):
        rdfkge.sync(virtuoso.url)
    assert virtuoso.dump() == before


def test_a_read_only_server_is_refused(serve):
    def meddle(request, forward):
        return forward() if request.query else (200, {"Content-Type": "text/html"}, b"<p>Welcome")

    with proxy(serve().load(catalogue(3)), meddle) as url, pytest.raises(StoreError, match="queries do not show it"):
        rdfkge.sync(url)


@pytest.mark.parametrize(
    "name",
    ["Fuseki", "Fuseki at /sparql", "Fuseki at its dataset", "GraphDB", "QLever", "Blazegraph", "Neptune", "Stardog"],
)
def test_an_imitated_store(serve, monkeypatch, name):
    store, data = imitation(name), catalogue(100, restrictions=2)
    server = serve(*["--union-default-graph"] * store.union).load(data, graph=store.default_graph)
    for variable, value in (
        {"TOKEN": SECRET}.items() if store.login == BEARER else [("USER", USER), ("PASSWORD", SECRET)]
    ):
        monkeypatch.setenv(f"RDFKGE_{variable}", value)
    before = server.dump()
    with proxy(server, store, store.query) as url:
        result = rdfkge.sync(url)
        assert (result.source_triples, result.asserted) == (len(triples_in(data)), not store.union)
        assert graph_content("entailed") == {triple for triple in entailed(data) if "_:" not in triple}
        assert {quad for quad in server.dump() if f"<{GRAPH}" not in quad} == before
        assert {path for method, path in store.used if method == "POST"} == {store.update, store.store or store.update}
        assert not rdfkge.sync(url).changed
        server.update(f"INSERT DATA {{ GRAPH <{store.default_graph}> {{ <{EX}caf\u00e91> a <{EX}Item> }} }}")
        assert rdfkge.sync(url).entailed == result.entailed - 1


def test_stating_an_entailed_triple_in_the_default_graph_of_a_union(serve):
    server = serve("--union-default-graph").load(catalogue(3))
    assert rdfkge.sync(server.url).entailed == 9
    server.update(f"INSERT DATA {{ <{EX}caf\u00e91> a <{EX}Item> }}")
    assert rdfkge.sync(server.url).entailed == 8
    assert not rdfkge.sync(server.url).changed


@pytest.mark.parametrize("has_graph_store", [False, True])
def test_requests_that_are_too_large_are_halved(server, has_graph_store):
    def meddle(request, forward):
        if "graph=" in request.path and not has_graph_store:
            return 404, {}, b""
        return (413, {}, b"") if len(request.body) > 20_000 else forward()

    with proxy(server, meddle) as url:
        assert rdfkge.sync(catalogue(), into=url).entailed == 750
    assert sum(f"<{GRAPH}entailed> ." in quad for quad in server.dump()) == 750


def test_more_than_virtuoso_takes_in_one_insert(virtuoso):
    with proxy(virtuoso, lambda request, forward: (404, {}, b"") if "graph=" in request.path else forward()) as url:
        assert rdfkge.sync(catalogue(900), into=url).entailed == 2700


def test_public_services_are_neither_written_nor_read_whole(serve, monkeypatch):
    assert addresses.is_public_service(parse_url("https://query.wikidata.org/sparql"))
    assert not addresses.is_public_service(parse_url("https://notwikidata.org/sparql"))
    monkeypatch.setattr(addresses, "_PUBLIC_SERVICES", ("127.0.0.1",))
    server = serve()
    with pytest.raises(InputError, match="rdfkge subset"):
        rdfkge.sync(server.url)
    with pytest.raises(InputError, match="never writes"):
        rdfkge.sync(catalogue(3), into=server.url)
    assert not server.dump()
