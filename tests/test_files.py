"""Files as people bring them, and files that must be refused."""

import gzip
import json
from pathlib import Path

import pytest

import rdfkge
from rdfkge import InputError
from rdfkge.names import PREFIXES
from rdfkge.stores import file_streams, reading
from servers import proxy
from support import EX, HEADER, command, read, triples_in, turtle

XML_BODY = f"""<r:RDF xmlns:r="{PREFIXES["rdf"]}" xmlns="{EX}">
    <r:Description r:about="{{}}"><name>{{}}</name></r:Description></r:RDF>"""
NAMED = {':a :name "é"'}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.OWL", XML_BODY.format(f"{EX}a", "é").encode("utf-8-sig")),
        ("x.xml", ("<?xml version='1.0' encoding='ISO-8859-1'?>" + XML_BODY.format(f"{EX}a", "é")).encode("latin-1")),
        ("x.rdf", ('<?xml version="1.0" encoding="UTF-16"?>' + XML_BODY.format(f"{EX}a", "é")).encode("utf-16")),
        ("x.owl", (f"<!DOCTYPE r:RDF [ <!ENTITY ex '{EX}'> ]>" + XML_BODY.format("&ex;a", "&#233;")).encode()),
        ("x.owl", f'# Saved as Turtle\r\n\r\n{HEADER}:a :name "é" .'.encode("utf-8-sig")),
        ("x.owl", f'<{EX}a> <{EX}name> "é" .'.encode()),
        ("x.NT.GZ", gzip.compress(f'\r\n<{EX}a>\t<{EX}name>\t"é" .\r\n\r\n'.encode("utf-8-sig"), mtime=0)),
        ("x.jsonld", json.dumps({"@context": {"@vocab": EX}, "@id": f"{EX}a", "name": "é"}).encode("utf-8-sig")),
    ],
)
def test_ways_to_save_one_triple(name, content):
    Path(name).write_bytes(content)
    assert triples_in(name) == NAMED


def test_relative_iris():
    for name, text in {
        "x.ttl": '<a> <name> "é" .',
        "x.nt": '<a> <name> "é" .',
        "x.rdf": XML_BODY.format("a", "é"),
    }.items():
        Path(name).write_text(text, encoding="utf-8")
        assert triples_in(name, base=EX) == NAMED
    assert triples_in("x.ttl") == {f'{Path("a").resolve().as_uri()} {Path("name").resolve().as_uri()} "é"'}
    with pytest.raises(InputError, match=r"x\.nt.*line 1.*--base"):
        read("x.nt")


def test_a_folder(caplog):
    Path("data/more").mkdir(parents=True)
    turtle(":p rdfs:domain :C .", "data/schema.TTL")
    Path("data/more/facts.csv").write_text("s;p;o\nx;p;y\n")
    for name in ("empty.nt", "README.txt", "catalog-v001.xml", ".draft.ttl", "~$facts.csv"):
        Path("data", name).write_text("Not data." * (name != "empty.nt"))
    assert triples_in("data", base=EX) == {":p rdfs:domain :C", ":x :p :y"}
    assert "but not README.txt, catalog-v001.xml" in caplog.text
    options = {"base": EX, "workdir": "data/job", "into": "data/results.nq"}
    assert rdfkge.sync("data", **options).entailed == 1
    assert not rdfkge.sync("data", **options).changed
    Path("nothing").mkdir()
    with pytest.raises(InputError, match="holds no files that end in"):
        read("nothing")


def test_lenient_reading_counts_what_it_skips():
    Path("x.nt").write_bytes(b'<a:a> <a:b> "\xe9" .\n<a:a> <a:b> "open .\n<a:a> <a:b> <a:c> .\n<a:a> <a:b')
    Path("x.tsv").write_text("a\tb\tc\nd\te\nf\tg\th\n")
    summary = json.loads(command("sync", "x.nt", "x.tsv", "--lenient", "--json").stdout)
    assert (summary["source_triples"], summary["skipped_lines"]) == (3, 4)


def test_reading_a_file_fetches_nothing(serve):
    requests = []
    Path("secret").write_text("private")
    with proxy(serve(), lambda request, _: requests.append(request.path)) as url:
        Path("x.jsonld").write_text(json.dumps({"@context": url, "@id": "a:a", "name": "x"}))
        with pytest.raises(InputError, match="put the context into the file"):
            read("x.jsonld")
        for address in (url, Path("secret").resolve().as_uri()):
            Path("x.rdf").write_text(f'<!DOCTYPE r [ <!ENTITY e SYSTEM "{address}"> ]>' + XML_BODY.format("a:a", "&e;"))
            with pytest.raises(InputError, match="entities in other files are not read"):
                read("x.rdf")
        Path("x.rdf").write_text(f'<!DOCTYPE r SYSTEM "{url}">' + XML_BODY.format(f"{EX}a", "&#233;"))
        assert triples_in("x.rdf") == NAMED
        read(turtle(f":ontology owl:imports <{url}> ."))
    assert not requests


def nested(depth):
    return {
        "blank.ttl": "<a:a> <a:b> " + "[ <a:b> " * depth + "1" + " ]" * depth + " .",
        "term.nt": "<a:a> <a:b> " + "<<( <a:a> <a:b> " * depth + "<a:c>" + " )>>" * depth + " .",
        "object.jsonld": '{"a:]":' * depth + "1" + "}" * depth,
    }


@pytest.mark.parametrize("name", nested(0))
def test_the_limit_of_nesting(name):
    Path(name).write_text(nested(1000)[name].replace(']":', 'b":'))
    assert len(read(name).triples)
    Path(name).write_text(nested(200_000)[name])
    with pytest.raises(InputError, match="nested more than 1,000 levels"):
        read(name)


def test_brackets_in_text_are_not_nesting():
    assert len(read(turtle("".join(f':m{n} :mood ":(" . ' for n in range(3000)))).triples) == 3000


def bomb():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    return f'<!DOCTYPE r [ <!ENTITY e0 "laugh"> {levels} ]>' + XML_BODY.format("a:a", "&e10;")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("bomb.rdf", bomb, "amplification"),
        ("late.rdf", lambda: f"<!--{' ' * 2**21}-->{bomb()}", "outside a DOCTYPE at its start"),
        ("deep.rdf", lambda: XML_BODY.format("a:a", "<C><p>" * 40_000), "deeper than"),
        ("term.nt", lambda: f'<a:a> <a:b> "{"x" * 2**25}" .', "term of over 16 MB"),
        ("line.csv", lambda: "x" * 2**25, "line of over 16 MB"),
        ("functional.owl", lambda: "Prefix(:=<a:>)\nOntology(<a:o>)", "save it as RDF/XML or Turtle"),
        ("xml.owl", lambda: '<?xml version="1.0"?>\n<Ontology xmlns="a:" ontologyIRI="a:o"/>', "save it as RDF/XML"),
    ],
)
def test_files_that_are_refused(name, content, message):
    Path(name).write_text(content())
    with pytest.raises(InputError, match=message):
        read(name)


def test_the_limits_of_size(monkeypatch):
    monkeypatch.setattr(file_streams, "_EXPANSION_ALLOWANCE", 0)
    Path("x.nt.gz").write_bytes(gzip.compress(b"\n" * 10**7))
    with pytest.raises(InputError, match="unpacks to over 500 times"):
        read("x.nt.gz")
    with Path("huge.nt").open("wb") as sparse:
        sparse.truncate(reading.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match=r"limit of 50 GB.*rdfkge subset"):
        read("huge.nt")
    Path("huge.nt").unlink()
    monkeypatch.setattr(reading, "MAX_TRIPLES", 2)
    with pytest.raises(InputError, match="limit of 2 triples"):
        read(turtle(":a :b 1, 2, 3 ."))


@pytest.mark.parametrize("other", ["KÖNNT", "ko\u0308nnt"])
def test_names_that_look_alike_are_pointed_out(other, caplog):
    Path("a.csv").write_text(f"a,könnt,b\na,{other},b\na,Könnt,b\n")
    assert len(read("a.csv").triples) == 3
    assert caplog.text.count("stay two names") == 1 and other in caplog.text
