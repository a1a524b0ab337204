import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from servers import free_port
from support import CASES, EX, command, turtle

GOOD = CASES / "disjoint-clash.ttl"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["sync", "missing.ttl"], 2, "missing.ttl does not exist"),
        (["sync", "empty.nt"], 2, "empty.nt holds no triples"),
        (["sync", CASES / "bad-lines.nt"], 2, "line 2"),
        (["sync", "CLOSED"], 3, "cannot reach"),
        (["sync", GOOD, "--into", "CLOSED"], 3, "cannot reach"),
        (["sync", GOOD, "--time", "soon"], 2, "--time must be a duration"),
        (["sync", GOOD, "--min-confidence", "50"], 2, "from 0 to 1"),
        (["sync", GOOD, "--model", "compelx"], 2, "did you mean 'complex'"),
        (["sync", GOOD, "--device", "cuda:99"], 2, "no such GPU"),
        (["sync", GOOD, "--graph", "not an iri"], 2, "is not an IRI"),
        (["sync", GOOD, "--workdir", "empty.nt"], 2, "choose another --workdir"),
        (["sync", GOOD, "--colour"], 2, "No such option"),
        (["train", CASES / "functional-literal-clash.ttl"], 2, "no links between entities"),
        (["materialize", GOOD, "-o", "out.doc"], 2, "cannot tell an RDF syntax"),
        (["materialize", "empty.nt", "-o", "./empty.nt"], 2, "one of the inputs"),
        (["materialize", GOOD, "--profile", "dl"], 2, "unknown profile"),
        (["predict", "a", "b"], 2, "there is no model"),
        (["query", "top"], 2, "run `rdfkge sync` first"),
        (["query", "tpo", "--store", GOOD], 2, "named queries: about"),
        (["query", "top", "--store", "nowhere"], 2, "nowhere does not exist"),
        (["query", "ASK { _:b rdfs:label ?l ; shop:price ?p }", "--store", GOOD], 2, "PREFIX shop:"),
        (["query", "SELECT { oops", "--store", GOOD], 2, "not a valid SPARQL query"),
        (["query", "INSERT DATA { <a:a> <a:b> <a:c> }", "--store", GOOD], 2, "not a valid SPARQL query"),
        (["query", "facts", "--store", GOOD, "--set", "threshold=high"], 2, "must be a number"),
        (["query", "top", "--store", "CLOSED"], 3, "cannot reach"),
    ],
)
def test_bad_input_gets_one_message_and_its_status(arguments, status, message):
    Path("empty.nt").touch()
    result = command(*(f"http://127.0.0.1:{free_port()}/query" if word == "CLOSED" else word for word in arguments))
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr.splitlines()[-1] and "Traceback" not in result.stderr


def test_a_bad_query_is_the_users_fault_on_an_endpoint_too(serve):
    assert command("query", "SELECT { oops", "--store", serve().url).returncode == 2


def test_options_can_stand_in_a_file():
    Path("rdfkge.toml").write_text(f'sources = "{GOOD}"\nprofile = "rdfs"\njson = true\nmin_confidence = 0.7\n')
    assert json.loads(command("materialize").stdout)["violations"] == 0
    assert json.loads(command("materialize", "--profile", "owl-rl").stdout)["violations"] == 1
    for text, message in [("min-confidense = 1", "did you mean 'min-confidence'"), ("seed = [1, 2]", "one value")]:
        Path("rdfkge.toml").write_text(text)
        result = command("sync", GOOD)
        assert result.returncode == 2 and message in result.stderr


def test_query_formats_keep_text_as_text():
    data = turtle(':a :says "=cmd()\\u001b[2J" . :b :says -5 .')
    Path("said.rq").write_text("SELECT ?s ?o { ?s ?p ?o } ORDER BY ?s")

    def answer(form):
        return command("query", "said.rq", "--store", data, "--format", form).stdout

    assert "=cmd() [2J" in answer("table")
    assert list(csv.reader(answer("csv").splitlines()))[1:] == [[f"{EX}a", "'=cmd()\x1b[2J"], [f"{EX}b", "-5"]]
    assert answer("tsv").splitlines()[::2] == ["?s\t?o", f"<{EX}b>\t-5"]
    assert json.loads(answer("json"))["results"]["bindings"][0]["o"]["value"] == "=cmd()\x1b[2J"
    assert command("query", "ASK { ?s ?p -5 }", "--store", data).stdout == "true\n"
    assert command("query", "CONSTRUCT WHERE { ?s ?p ?o }", "--store", data).stdout.count("\n") == 2


def test_models():
    assert "complex" in json.loads(command("models", "--json").stdout)


def test_help_and_query_import_nothing_heavy():
    script = (
        f"import sys, rdfkge, rdfkge.cli.main; rdfkge.query('top', {str(GOOD)!r}); "
        "print({'numpy', 'numba', 'torch', 'rdflib', 'httpx'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
