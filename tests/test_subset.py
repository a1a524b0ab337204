import gzip
import re
import shlex
import threading
import tracemalloc
from pathlib import Path

import pyoxigraph as ox
import pytest

import rdfkge
from harness import lines
from rdfkge import InputError, StoreError
from rdfkge.stores import addresses
from rdfkge.subsets import dump, facts, service
from servers import proxy
from support import DATA, EX, ROOT, Judge, command, knowledge_of, needs_data, read, rows, short, triples_in, turtle
from sync import DIRECT, ENTITY, as_ntriples, wikidata_schema

WIKIDATA = "http://www.wikidata.org/"
PARTS = {"wd": "entity/", "wds": "entity/statement/", "wdt": "prop/direct/", "p": "prop/", "ps": "prop/statement/"}
PARTS |= {"pq": "prop/qualifier/", "wdno": "prop/novalue/"}
PREFIXES = "".join(f"@prefix {name}: <{WIKIDATA}{part}> . " for name, part in PARTS.items())
PREFIXES += "@prefix wikibase: <http://wikiba.se/ontology#> . "

WANTED_OF_WIKIDATA = """
    wd:Q1 wdt:P31 wd:Q51 ; wdt:P19 wd:Q10 ; rdfs:label "Ada"@en, "Ada"@mul ; p:P19 wds:Q1-old .
    wds:Q1-old ps:P19 wd:Q11 ; wikibase:rank wikibase:DeprecatedRank .
    wd:Q2 wdt:P31 wd:Q5 ; a wdno:P19 ; wdt:P26 wd:Q1 .
    wd:Q3 wdt:P31 wd:Q5 ; wdt:P19 [] ; wdt:P26 <http://www.wikidata.org/.well-known/genid/7f> .
    wd:Q10 wdt:P31 wd:Q515 ; rdfs:label "London"@en-gb .
    wd:Q51 wdt:P279 wd:Q5 . wd:Q5 wdt:P279 wd:Q6 ; rdfs:label "human"@en .
    wd:Q515 wdt:P279 wd:Q7 . wd:Q7 wdt:P279 wd:Q8 .
    wd:P19 rdfs:label "place of birth"@en ; p:P2302 wds:P19-a, wds:P19-b ; wdt:P1647 wd:P276 .
    wds:P19-a ps:P2302 wd:Q21510865 ; pq:P2308 wd:Q7 .
    wds:P19-b ps:P2302 wd:Q19474404 ; wikibase:rank wikibase:DeprecatedRank .
"""
REST_OF_WIKIDATA = """
    wd:Q1 a wikibase:Item ; rdfs:label "Ада"@ru ; p:P19 wds:Q1-best ; <http://schema.org/version> 7 .
    wds:Q1-best a wikibase:BestRank ; ps:P19 wd:Q10 ; wikibase:rank wikibase:NormalRank ; pq:P580 "1815" .
    wds:Q1-old prov:wasDerivedFrom <http://www.wikidata.org/reference/1> .
    wds:P19-a a wikibase:BestRank ; wikibase:rank wikibase:NormalRank .
    <https://en.wikipedia.org/wiki/Ada> <http://schema.org/about> wd:Q1 .
    wd:Q10 wdt:P17 wd:Q20 . wd:Q20 wdt:P36 wd:Q10 ; rdfs:label "Britain"@en . wd:Q30 wdt:P50 wd:Q1 .
    wd:P17 p:P2302 wds:P17-a . wds:P17-a ps:P2302 wd:Q19474404 . wd:Q9 wdt:P279 wd:Q6 .
"""
WANTED_OF_YAGO = """
    :café a :Poet ; :bornIn :rome ; rdfs:label "Café"@en . :rome a :City .
    :Poet rdfs:subClassOf :Person, [ a owl:Restriction ; owl:onProperty :bornIn ; owl:allValuesFrom :Place ] .
    :Person a sh:NodeShape, rdfs:Class ; sh:property :birth ; owl:disjointWith :Place ; rdfs:label "Person" .
    :Animal sh:property :birth . :City rdfs:subClassOf :Place . :Ship rdfs:subClassOf :Vehicle .
    :birth sh:path :bornIn ; sh:maxCount 1 ; sh:or ( [ sh:class :Place ] [ sh:class :Ship ] ) .
    :bornIn a owl:FunctionalProperty ; rdfs:subPropertyOf :near . :near rdfs:range :Place .
"""
REST_OF_YAGO = """
    :café owl:sameAs :elsewhere . :rome :in :italy . :Person sh:property :death .
    :death sh:path :diedIn ; sh:minCount 1 ; sh:or ( [ sh:class :Place ] ) . :in rdfs:domain :Place .
"""


@pytest.fixture(params=["ttl", "nt.gz", "oxigraph", "virtuoso"])
def holding(request, serve):
    def source(text):
        path = turtle(PREFIXES + text, "dump.ttl")
        if request.param == "nt.gz":
            escaped = ox.serialize(ox.parse(path=path), format=ox.RdfFormat.N_TRIPLES).decode().replace("é", "\\u00E9")
            Path("dump.nt.gz").write_bytes(gzip.compress(escaped.replace("> <", ">\t<").encode()))
        if request.param in ("ttl", "nt.gz"):
            return f"dump.{request.param}"
        return (serve() if request.param == "oxigraph" else request.getfixturevalue("virtuoso")).load(path).url

    return source


def cut(source, **options):
    rdfkge.subset(source, output="subset.nt", **options)
    return {re.sub(r"_:\w+", "_", triple.replace(WIKIDATA, "")) for triple in triples_in("subset.nt")}


@pytest.mark.parametrize(
    ("wanted", "rest", "name"),
    [(WANTED_OF_WIKIDATA, REST_OF_WIKIDATA, "q5"), (WANTED_OF_YAGO, REST_OF_YAGO, f"{EX}Person")],
    ids=["wikidata", "yago"],
)
def test_a_class_brings_its_members_and_their_schema(holding, wanted, rest, name):
    expected = turtle(PREFIXES + wanted)
    found = cut(holding(wanted + rest), classes=name)
    assert found == {re.sub(r"_:\w+", "_", triple.replace(WIKIDATA, "")) for triple in triples_in(expected)}
    assert read("subset.nt").fingerprint == read(expected).fingerprint
    assert sorted(path.name for path in Path().glob("*subset*")) == ["subset.nt"]


def test_hops_predicates_and_limits(holding):
    source = holding(WANTED_OF_WIKIDATA + REST_OF_WIKIDATA)

    def links(**options):
        found = re.findall(r"(?m)^entity/(Q\d+) prop/direct/(P\d+) entity/(Q\d+)$", "\n".join(cut(source, **options)))
        return {" ".join(link) for link in found if link[1] not in ("P31", "P279")}

    assert links(entities="Q2") == {"Q2 P26 Q1"}
    assert links(entities="wd:Q2", hops=3) == {"Q2 P26 Q1", "Q1 P19 Q10", "Q10 P17 Q20"}
    assert links(entities="https://www.wikidata.org/wiki/Q1", incoming=True) == {
        "Q1 P19 Q10",
        "Q2 P26 Q1",
        "Q30 P50 Q1",
    }
    assert links(predicates=["P17", "wdt:P36"]) == {"Q10 P17 Q20", "Q20 P36 Q10"}
    assert links(classes="Q5", predicates="P19", hops=2) == {"Q1 P19 Q10"}
    assert rdfkge.subset(source, output="subset.nt", classes="Q5", limit=2).entities == 2
    assert 'entity/Q1 rdfs:label "Ада"@ru' in cut(source, entities="Q1", languages="RU")


def test_what_wikidata_has_settled_is_neither_learned_nor_proposed(holding):
    more = "wd:Q4 wdt:P31 wd:Q5 ; wdt:P19 wd:Q11 . wd:Q11 wdt:P31 wd:Q515 ."
    cut(holding(WANTED_OF_WIKIDATA + REST_OF_WIKIDATA + more), classes="Q5")
    knowledge = knowledge_of("subset.nt")
    texts = knowledge.source.terms.texts
    assert all(re.fullmatch(rf"<{WIKIDATA}entity/Q\d+>", texts[term]) for term in knowledge.vocabulary.entities)
    judge = Judge("subset.nt", [])
    names = [("Q1", "Q11"), ("Q2", "Q10"), ("Q4", "Q10")]
    judge.triples = [
        tuple(judge.source.terms[f"<{WIKIDATA}{part}>"] for part in (f"entity/{s}", "prop/direct/P19", f"entity/{o}"))
        for s, o in names
    ]
    assert [verdict and verdict.rule for verdict in judge.verdicts()] == ["wikibase-rank", "wikibase-no-value", None]


def test_a_public_service_is_asked_politely_and_never_written_to(serve, monkeypatch):
    monkeypatch.setattr(addresses, "_PUBLIC_SERVICES", ("127.0.0.1",))
    monkeypatch.setattr(service, "TERMS_PER_QUERY", 40)
    people = "".join(f"wd:Q{n} wdt:P31 wd:Q5 ; wdt:P19 wd:Q10 . " for n in range(100, 200))
    server, asked, busy = serve().load(turtle(PREFIXES + WANTED_OF_WIKIDATA + people)), [], threading.Lock()

    def meddle(request, forward):
        assert busy.acquire(blocking=False)
        asked.append(request)
        answer = forward()
        busy.release()
        assert re.fullmatch(r"rdfkge/\S+ \(ada@example.org\)", request.headers["User-Agent"])
        assert "VALUES" in request.query and "GRAPH" not in request.query
        too_slow = request.query.count("/entity/Q1") > 30
        return (500, {}, b"TimeoutException") if too_slow else answer

    with proxy(server, meddle) as url:
        with pytest.raises(InputError, match="--contact"):
            cut(url, classes="Q5")
        assert not asked
        assert cut(url, classes="Q5", contact="ada@example.org") == cut("data.ttl", classes="Q5")
    assert len(asked) < 70


def test_an_endpoint_without_graphs(serve):
    def meddle(request, forward):
        return (400, {}, b"QuadsOperationInTriplesModeException") if "GRAPH" in request.query else forward()

    with proxy(serve().load(data := turtle(PREFIXES + WANTED_OF_WIKIDATA)), meddle) as url:
        assert cut(url, classes="Q5") == cut(data, classes="Q5")
        assert read(url).fingerprint == read(data).fingerprint
        with pytest.raises(StoreError, match="no named graphs"):
            rdfkge.sync(url)


def test_an_interrupted_subset_goes_on_where_it_stopped(serve):
    server, answered, fails_at = serve().load(turtle(PREFIXES + WANTED_OF_WIKIDATA)), [], [6]

    def meddle(request, forward):
        if "CONSTRUCT" in request.query:
            if len(answered) in fails_at:
                return 503, {}, b""
            answered.append(request.query)
        return forward()

    with proxy(server, meddle) as url:
        with pytest.raises(StoreError, match="503"):
            cut(url, classes="Q5")
        assert not Path("subset.nt").exists()
        fails_at.clear()
        assert cut(url, classes="Q5") == cut("data.ttl", classes="Q5")
        assert len(answered) == len(set(answered)) > 6
        server.update(f"INSERT DATA {{ <{WIKIDATA}entity/Q99> a <{WIKIDATA}entity/Q5> }}")
        assert "entity/Q99 a entity/Q5" in cut(url, classes="Q5")


def test_an_interrupted_dump_is_not_read_again_for_what_it_has_given(monkeypatch):
    data, passes, scan = turtle(PREFIXES + WANTED_OF_WIKIDATA), [], dump.Dump._likely

    def counted(*arguments):
        passes.append(1)
        if len(passes) == 4:
            raise KeyboardInterrupt
        return scan(*arguments)

    monkeypatch.setattr(dump.Dump, "_likely", counted)
    with pytest.raises(KeyboardInterrupt):
        cut(data, classes="Q5")
    assert "entity/Q1 prop/direct/P19 entity/Q10" in cut(data, classes="Q5")
    assert len(passes) == 6


def test_memory_does_not_grow_with_the_dump():
    def peak(size):
        subclass = f"<{WIKIDATA}prop/direct/P279>"
        text = "".join(f"<{EX}s{n}> <{EX}p> <{EX}o{n}> .\n<{EX}c{n}> {subclass} <{EX}d{n}> .\n" for n in range(size))
        Path("dump.nt.gz").write_bytes(gzip.compress(text.encode(), 1))
        tracemalloc.start()
        assert cut("dump.nt.gz", entities=f"{EX}s7") == {":s7 :p :o7"}
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    assert peak(45_000) < 1.2 * peak(20_000)


def test_bad_lines_in_a_dump(caplog):
    Path("dump.nt").write_text(f"<{EX}a> <{EX}p> <{EX}b> .\n# A remark\n<{EX}a> <{EX}p> <two words> .\ncut\n")
    with pytest.raises(InputError, match=r"dump\.nt, line 3,.*--lenient"):
        cut("dump.nt", entities=f"{EX}a")
    assert cut("dump.nt", entities=f"{EX}a", lenient=True) == {":a :p :b"}
    assert "skipped 2 bad lines: 3, 4" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "say what to cut"),
        ({"classes": "Q404"}, "nothing in the source is a member of .*Q404"),
        ({"entities": ["Q1", "Q404"]}, "Q404>: the source says nothing"),
        ({"entities": "Q1> } DROP ALL"}, "is not an IRI"),
        ({"entities": "Q1", "languages": 'en")'}, "--language must be"),
        ({"entities": "Q1", "output": "data.ttl"}, "one of the inputs"),
        ({"classes": "Q5"}, "over 2 entities"),
    ],
)
def test_bad_requests(monkeypatch, options, message):
    monkeypatch.setattr(facts, "MAX_ENTITIES", 2)
    with pytest.raises(InputError, match=message):
        rdfkge.subset(turtle(PREFIXES + WANTED_OF_WIKIDATA), **{"output": "out.nt"} | options)
    assert [path.name for path in Path().iterdir()] == ["data.ttl"]


@needs_data
def test_an_item_in_the_full_dump_format():
    found = cut(DATA / "wikidata-dump", entities="Q42")
    whole = {triple.replace(WIKIDATA, "") for triple in triples_in(DATA / "wikidata-dump" / "Q42.ttl.gz")}
    assert {triple for triple in whole if re.match(r"entity/Q42 prop/direct/P\d+ entity", triple)} <= found
    assert not [triple for triple in found if re.search("reference|qualifier|BestRank|@de$", triple)]


def walk_through(name, url):
    """With less time to learn than the page gives."""
    text = (ROOT / "examples" / name).read_text(encoding="utf-8")
    for line in re.findall(r"(?m)^rdfkge (.*)", text):
        done = command(*shlex.split(re.sub(r"https://\S+", url, line).replace("10m", "5s --predictor rules")))
        assert done.returncode == 0, done.stderr


@needs_data
def test_the_wikidata_walk_through(serve):
    server = serve()
    known = lines(DATA / "wikidata-truthy" / "codex-s-train.nt.gz") + wikidata_schema(DATA / "wikidata-schema")
    types = (line.replace("\t", "\tP31\t") for line in lines(DATA / "codex-s" / "entity_types.tsv.gz"))
    known += as_ntriples(types, ENTITY, DIRECT)
    server.post("?default", "\n".join(known))
    walk_through("wikidata.md", server.url)
    subset = "\n".join(triples_in("people.nt.gz"))
    assert all(part in subset for part in ("qualifier/P2308", "direct/P279", "rdfs:label"))
    assert {row[0] for row in rows("counts")} <= {"P27", "P1412"} and rows("top")
    assert len(server.dump()) == len(set(known))


@needs_data
def test_the_yago_walk_through(serve):
    server = serve()
    Path("yago").mkdir()
    for file in [*(DATA / "yago4-19k").iterdir(), DATA / "yago-schema" / "yago-4.5-final-schema.ttl.gz"]:
        Path("yago", file.stem).write_bytes(gzip.decompress(file.read_bytes()))
    walk_through("yago.md", server.load(*Path("yago").iterdir()).url)
    assert any("birthPlace_property sh:maxCount" in triple for triple in triples_in("people.nt.gz"))
    assert any("Albert_Einstein" in short(triple) for triple in triples_in("einstein.nt.gz"))
    assert rows("top")
