import bz2
import gzip
import lzma
from pathlib import Path

import numpy as np
import pyoxigraph as ox
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from SPARQLWrapper import SPARQLWrapper

from rdfkge import InputError, StoreError
from rdfkge.graph.syntax import local_name
from rdfkge.graph.triples import among, distinct
from rdfkge.prediction.hiding import Knowledge
from rdfkge.schema.closure import Closure
from rdfkge.stores.tables import name_to_term
from support import CASES, EX, read, short, triples_in, turtle

SAMPLE = CASES / "write-back-escaping.nt"
OWN_OUTPUT = CASES / "own-output-in-input.trig"
TABLE = {":ada :knows :bob", ":bob :livesIn :New%20York"}


@pytest.mark.parametrize("suffix", ["nt", "nq", "ttl", "trig", "n3", "rdf", "jsonld", "TTL"])
@pytest.mark.parametrize("packer", [None, gzip, bz2, lzma])
def test_every_syntax_and_compression(suffix, packer):
    sample = turtle(':a :p :b , "é"@fr , 5 .')
    content = ox.serialize(ox.parse(path=sample), format=ox.RdfFormat.from_extension(suffix))
    path = Path(f"x.{suffix}" + {None: "", gzip: ".gz", bz2: ".bz2", lzma: ".xz"}[packer])
    path.write_bytes(packer.compress(content) if packer else content)
    assert triples_in(path) == triples_in(sample)


def test_every_kind_of_store(serve):
    memory, folder = ox.Store(), ox.Store("folder")
    for store in (memory, folder):
        store.load(path=SAMPLE, to_graph=ox.NamedNode(f"{EX}g"))
    del store, folder
    dataset = rdflib.Dataset()
    dataset.graph(rdflib.URIRef(f"{EX}g")).parse(data=ox.serialize(ox.parse(path=SAMPLE), format=ox.RdfFormat.TURTLE))
    url = serve().load(SAMPLE).url
    expected = triples_in(SAMPLE)
    assert len(expected) == 6
    for source in (memory, "folder", dataset, dataset.graph(rdflib.URIRef(f"{EX}g")), url, SPARQLWrapper(url)):
        assert triples_in(source) == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.tsv", "ada\tknows\tbob\nbob\tlivesIn\tNew York\n"),
        ("t.TSV", "\ufeffada\tknows\tbob\r\n\r\nbob\tlivesIn\tNew York \r\n"),
        ("t.tsv", '"head"\t"relation"\t"tail"\n"ada"\t"knows"\t"bob"\n"bob"\t"livesIn"\t"New York"'),
        ("t.csv", 'Subject,Predicate,Object\nada,knows,bob\n,,\nbob,livesIn,"New York"\n'),
        ("t.csv", "ada; knows; bob;\nbob; livesIn; New York;\n"),
        ("t.csv", "Our people, 2024\n\nsource;target;relation\nada;bob;knows\nbob;New York;livesIn\n"),
        ("t.csv", "id,subject,predicate,object,remark\n1,ada,knows,bob,\n2,bob,livesIn,New York,moved\n"),
        ("t.tsv", "# Our people\n\tada\tknows\tbob\n\tbob\tlivesIn\tNew York\n"),
        ("t.csv", f"<{EX}ada>,{EX}knows,bob\nbob,livesIn,New York\n"),
    ],
)
def test_tables_as_people_save_them(name, content):
    Path(name).write_bytes(content.encode())
    assert triples_in(name, base=EX) == TABLE


@pytest.mark.parametrize(("name", "separator"), [("t.tsv", "\t"), ("t.csv", ","), ("t.csv", "; ")])
def test_typed_and_tagged_cells_are_literals(name, separator):
    cells = [
        '"1971"^^<http://www.w3.org/2001/XMLSchema#gYear>',
        '"1972"^^xsd:gYear',
        '"Paris, \\"TX\\""@EN',
        "7",
        "b@en",
    ]
    Path(name).write_text("".join(separator.join(["ada", "has", cell]) + "\r\n" for cell in cells))
    objects = {triple.removeprefix(":ada :has ") for triple in triples_in(name, base=EX)}
    assert objects == {'"1971"^^xsd:gYear', '"1972"^^xsd:gYear', '"Paris, \\"TX\\""@en', ":7", ":b@en"}


def test_literals_as_a_spreadsheet_quotes_them():
    Path("t.csv").write_text('ada,has,"""Paris, TX""@en"\n"ada","has","@en"\n')
    assert triples_in("t.csv", base=EX) == {':ada :has "Paris, TX"@en', ":ada :has :@en"}


def test_awkward_labels_are_taken_as_they_are():
    source = read(CASES / "awkward-labels.tsv")
    names = {local_name(source.terms.texts[term]) for term in source.triples[:, ::2].ravel()}
    assert (len(source.triples), len(names), len(set(source.triples[:, 1]))) == (6, 11, 3)
    assert {"NA", "007", "7", '"open', 'shut"', "north field"} <= names


@given(st.text(min_size=1).filter(lambda name: not set(name) & set(":/")))
def test_any_name_becomes_a_valid_iri_that_gives_it_back(name):
    term = name_to_term(name, "urn:x:")
    assert str(ox.NamedNode(term[1:-1])) == term and local_name(term) == name


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.nt", b"", "x.nt holds no triples"),
        ("x.csv", b"s,p,o\n", "x.csv holds no triples"),
        ("x.ttl", b"<a:a> <a:b> <a:c> .\n<a:a> oops", "x.ttl is not valid Turtle.*line 2"),
        ("x.tsv", b"a\tb\tc\nd\te\n", "x.tsv, line 2: expected a subject"),
        ("x.tsv", b"a\tb\tc\nd\t\tf\n", "x.tsv, line 2: expected a subject"),
        ("x.tsv", b"a\tb\nd\te\tf\n", "x.tsv, line 1: expected a subject"),
        ("x.tsv", b"a b c\nd e f\n", "x.tsv, line 1: expected a subject"),
        ("x.csv", b"a,b,c,d\n", "x.csv, line 1: .* a header must name those three"),
        ("x.csv", b"a,b,http://two words\n", "x.csv, line 1: .* is not an IRI"),
        ("x.csv", "é,b,c".encode("cp1252"), "x.csv is not UTF-8"),
        ("x.ttl", '<a:a> <a:b> "é" .'.encode("cp1252"), "x.ttl is not valid Turtle.*line 1.*save it as UTF-8"),
        ("x.nt.gz", gzip.compress(b"<a:a> <a:b> <a:c> .\n" * 99, mtime=0)[:-9], "cannot read x.nt.gz"),
        ("x.nt.xz", b"plain text, and long enough", "cannot read x.nt.xz"),
        ("x.tsv", b'a\tb\t"\\q"@en\n', "x.tsv, line 1: .* is not a valid literal"),
        ("x.docx", b"?", "cannot tell the format of x.docx"),
    ],
)
def test_bad_files_name_their_cause(name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(name)


def test_bad_lines(caplog):
    with pytest.raises(InputError, match=r"bad-lines\.nt.*line 2"):
        read(CASES / "bad-lines.nt")
    assert triples_in(CASES / "bad-lines.nt", lenient=True) == {":a :next :b", ":b :next :c", ":c :next :d"}
    assert "3 bad lines: 2, 4, 5" in caplog.text


def test_odd_literals_load_unchanged():
    triples = triples_in(CASES / "odd-literals.ttl")
    assert len(triples) == 8
    assert {':wall :gateCount "007"^^xsd:int', ':tower :standing "yes"^^xsd:boolean'} <= triples


def test_blank_nodes_of_two_files_stay_apart():
    source = read(CASES / "blank-scope-a.ttl", CASES / "blank-scope-b.ttl")
    assert len(source.triples) == 4
    assert sum(text.startswith("_:") for text in source.terms.texts) == 2


def test_an_ontology_must_share_a_term_with_the_data():
    data, middle = turtle(":x a :C ."), turtle(":C rdfs:subClassOf :D .", "middle.ttl")
    upper = turtle(":D rdfs:subClassOf :E . :E a owl:Class .", "upper.ttl")
    assert len(triples_in(data, ontology=(upper, middle))) == 4
    with pytest.raises(InputError, match=r"upper\.ttl shares no term"):
        read(data, ontology=(upper,))


def test_own_output_is_no_evidence(serve):
    facts = {":bridge1 :crosses :river1", ":bridge2 :crosses :river1"}
    for source in (OWN_OUTPUT, serve().load(OWN_OUTPUT).url, serve("--union-default-graph").load(OWN_OUTPUT).url):
        assert triples_in(source, graph_prefix=EX) == facts


def test_chosen_graphs(serve):
    trig = CASES / "new-entity.trig"
    url = serve().load(trig).url
    for source in (trig, url):
        assert triples_in(source, graph=(f"{EX}later",)) == {":airVent :partOf :boiler2"}
        with pytest.raises(InputError, match="no source has triples"):
            read(source, graph=(f"{EX}later", f"{EX}typo"))
    wrapper = SPARQLWrapper(url, defaultGraph=f"{EX}later")
    assert triples_in(wrapper) == {":airVent :partOf :boiler2"}


def test_a_locked_store_folder_suggests_its_endpoint(serve):
    serve("--location", "db").load(SAMPLE)
    with pytest.raises(StoreError, match=r"locked.*endpoint URL"):
        read("db")


def test_the_fingerprint_ignores_order_and_blank_labels_but_not_structure():
    def fingerprint(text):
        return read(turtle(text)).fingerprint

    original = fingerprint("_:a :p :x ; :q :y . _:b :p :z .")
    assert original == fingerprint("_:n :p :z . _:m :q :y ; :p :x .")
    assert original != fingerprint("_:a :p :x . _:b :p :z ; :q :y .")


def training_links(path):
    source = read(path)
    links = Knowledge(source, Closure(source.terms, source.triples, merge=False), 0).links
    return {short(line) for line in source.terms.lines(links.vocabulary.decode(links.all))}


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("reified-not-asserted", {":bee :pollinates :clover", ":bee a :Insect"}),
        ("same-as-chain", {":pump1 :fills :tank1"}),
        ("odd-literals", {":tower :guards :wall"}),
        ("all-different-pair", set()),
    ],
)
def test_only_facts_about_things_are_learned_from(case, expected):
    assert training_links(CASES / f"{case}.ttl") == expected


def test_what_is_said_about_schema_and_statements_is_not_learned_from():
    data = """:C a owl:Class ; :seenIn :book . :p rdfs:domain :C ; :madeBy :ada . :x :p :y ; :studies :C .
              :claim rdf:subject :x ; :source :book . :x :parts ( :y :z ) ."""
    assert training_links(turtle(data)) == {":x :p :y", ":x :studies :C", ":x a :C"}


ids = st.sampled_from([0, 1, 2, 2**21, 2**31 - 1])
triple_lists = st.lists(st.tuples(ids, ids, ids), max_size=12)


@given(triple_lists, triple_lists)
def test_set_operations_on_triples(left, right):
    arrays = [np.array(triples, np.int32).reshape(-1, 3) for triples in (left, right)]
    assert among(*arrays).tolist() == [triple in right for triple in left]
    assert list(map(tuple, distinct(arrays[0]).tolist())) == list(dict.fromkeys(left))
