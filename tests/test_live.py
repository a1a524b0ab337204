"""The SPARQL functions and the top-k pattern, in each engine."""

import os
import subprocess
import sys

import numpy as np
import pyoxigraph as ox
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

import rdfkge
from rdfkge import InputError
from rdfkge.live import current
from rdfkge.live.tokens import tokens_of
from rdfkge.names import SPARQL_PREFIXES
from support import CASES, EX, GRAPH, command, rows, short, turtle

PROLOGUE = f"PREFIX : <{EX}> {SPARQL_PREFIXES}"


@pytest.fixture(scope="module", params=["embedded", "pyoxigraph", "rdflib"])
def ask(request, synced, towns):
    if request.param == "rdflib":
        rdfkge.attach(graph := rdflib.Graph().parse(towns.data), synced.workdir)
        return lambda text: [
            tuple(term if term is None else str(term) for term in row) for row in graph.query(PROLOGUE + text)
        ]
    if (store := ox.Store() if request.param == "pyoxigraph" else None) is not None:
        store.load(path=towns.data)
    return lambda text: rows(PROLOGUE + text, store, workdir=synced.workdir)


@pytest.fixture(scope="module")
def best(synced):
    return next(item for item in synced.result.predictions if "livesIn" in item.triple[1])


def probability(ask, triple):
    ((value, _),) = ask(f"SELECT (kge:probability({', '.join(triple.split())}) AS ?p) (1 AS ?row) {{}}")
    return value and float(value)


def test_a_published_triple_has_its_number_and_reason(ask, synced):
    values = " ".join(f"({' '.join(item.triple)})" for item in synced.result.predictions)
    found = ask(f"""SELECT ?s ?p ?o (kge:probability(?s, ?p, ?o) AS ?n) (kge:explain(?s, ?p, ?o) AS ?why)
        {{ VALUES (?s ?p ?o) {{ {values} }} }}""")
    published = {(*item.triple, item.confidence, item.reason) for item in synced.result.predictions}
    assert {(f"<{s}>", f"<{p}>", f"<{o}>", float(n), why) for s, p, o, n, why in found} == published


def test_other_triples(ask):
    assert probability(ask, ":firm3 :basedIn :town3") == probability(ask, ":person1 rdf:type :Person") == 1
    assert probability(ask, ":firm3 :livesIn :town3") == 0
    assert 0 < probability(ask, ":firm3 :basedIn :town4") < 0.02
    assert probability(ask, ":firm3 :employs :person1") == probability(ask, ":person1 :worksAt :firm3")
    for unknown in (":nobody :livesIn :town3", ":person1 :dances :town3", ':person1 :livesIn "x"'):
        assert probability(ask, unknown) is None
    for triple, opening in {
        ":firm3, :basedIn, :town3": "The source states it",
        ":firm3, :livesIn, :town3": "With it, ",
    }.items():
        assert ask(f"SELECT (kge:explain({triple}) AS ?why) {{}}")[0][0].startswith(opening)
    assert "embedding" in ask("SELECT (kge:explain(:firm3, :basedIn, :town4) AS ?why) {}")[0][0]


def test_similarity(ask):
    ((same, near, far, unknown),) = ask("""SELECT (kge:similarity(:firm3, :firm3) AS ?a)
        (kge:similarity(:firm3, :firm23) AS ?b) (kge:similarity(:firm3, :language1) AS ?c)
        (kge:similarity(:firm3, :nobody) AS ?d) {}""")
    assert float(same) == pytest.approx(1) and float(near) > float(far) and unknown is None
    found = ask("""SELECT ?x ?n (kge:similarity(:firm3, ?x) AS ?m)
        { [] kge:entity :firm3 ; kge:topSimilar ?x ; kge:similarity ?n }""")
    assert len(found) == 10 and all(n == m for _, n, m in found) and f"{EX}firm3" not in [x for x, *_ in found]


def test_functions_anywhere_in_a_query(ask, synced):
    expected = sum(item.confidence > 0.8 and "speaks" in item.triple[1] for item in synced.result.predictions)
    pairs = "?s :worksAt [] . { SELECT DISTINCT ?o { [] :speaks ?o } } FILTER NOT EXISTS { ?s :speaks ?o }"
    assert ask(f"SELECT (COUNT(*) AS ?n) {{ {pairs} FILTER (kge:probability(?s, :speaks, ?o) > 0.8) }}") == [
        (str(expected),)
    ]
    ((s, o),) = ask(f"SELECT ?s ?o {{ {pairs} }} ORDER BY DESC(kge:probability(?s, :speaks, ?o)) LIMIT 1")
    assert probability(ask, f"<{s}> :speaks <{o}>") == max(
        i.confidence for i in synced.result.predictions if "speaks" in i.triple[1]
    )


def test_top_objects_and_subjects(ask, best):
    s, _, o = best.triple
    found = ask(f"""SELECT ?town ?n {{ [] kge:subject {s} ; kge:predicate :livesIn ; kge:topObject ?town ;
        kge:probability ?n ; kge:limit 3 }} ORDER BY DESC(?n)""")
    assert len(found) == 3 and (f"<{found[0][0]}>", float(found[0][1])) == (o, best.confidence)
    assert [float(n) for _, n in found] == [probability(ask, f"{s} :livesIn <{town}>") for town, _ in found]
    people = ask(f"SELECT ?x {{ [ kge:predicate :livesIn ; kge:object {o} ; kge:topSubject ?x ; kge:limit 20 ] }}")
    assert (s[1:-1],) in people
    assert ask("SELECT ?o { [] kge:subject :nobody ; kge:predicate :livesIn ; kge:topObject ?o }") == []


@pytest.mark.parametrize(
    "where",
    [
        "?x rdfs:label ?name . PATTERN . ?firm :basedIn ?town . ?x :worksAt ?firm",
        "?firm :basedIn ?town . PATTERN . ?x :worksAt ?firm",
        "PATTERN . ?x :worksAt [ :basedIn ?town ]",
        "FILTER (?n > 0) ?x :worksAt ?firm OPTIONAL { PATTERN } ?firm :basedIn ?town",
        "{ SELECT * { ?x :worksAt/:basedIn ?town . # kge:topObject }\n PATTERN } }",
        """?x :worksAt/:basedIn ?town . _:q kge:subject ?x . _:q <urn:rdfkge:ns#topObject> ?town .
           _:q kge:predicate :livesIn . _:q kge:probability ?n . _:q kge:limit 1""",
    ],
)
def test_the_pattern_joins_with_ordinary_ones(ask, synced, where):
    pattern = "[] kge:subject ?x ; kge:predicate :livesIn ; kge:topObject ?town ; kge:probability ?n ; kge:limit 1"
    some = {item.triple[0]: item for item in synced.result.predictions[:30] if "livesIn" in item.triple[1]}
    values = f"VALUES ?x {{ {' '.join(some)} :firm1 }}"
    where = where.replace("SELECT * {", f"SELECT * {{ {values}")
    found = ask(f"SELECT ?x ?town ?n {{ {values} {where.replace('PATTERN', pattern)} }}")
    assert {(f"<{x}>", f"<{town}>", float(n)) for x, town, n in found} == {
        (s, i.triple[2], i.confidence) for s, i in some.items()
    }


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("kge:subject ?x ; kge:predicate :livesIn ; kge:topObject ?o", r"\?x is an input of kge:topObject.*SERVICE"),
        ("kge:subject :person1 ; kge:topObject ?o", "needs kge:subject and kge:predicate"),
        ("kge:subject :person1 ; kge:predicate :livesIn", "needs one of"),
        ("kge:entity :person1 ; kge:topSimilar ?o ; kge:limit 1001", "from 1 to 1000"),
    ],
)
def test_wrong_patterns(ask, pattern, message):
    with pytest.raises(InputError, match=message):
        ask(f"SELECT (kge:similarity(:a, :b) AS ?n) {{ [] {pattern} }}")


def test_calls_are_answered_in_one_batch(ask, monkeypatch):
    batches, answer = [], current.answer_calls
    monkeypatch.setattr(current, "answer_calls", lambda model, calls: batches.append(calls) or answer(model, calls))
    assert len(ask("SELECT ?s ?n { ?s :worksAt [] BIND (kge:probability(?s, :speaks, :language1) AS ?n) }")) == 400
    assert list(map(len, batches)) == [400]


def test_the_functions_on_a_users_own_pyoxigraph_store(synced, best):
    text = f"{PROLOGUE} SELECT (kge:probability({', '.join(best.triple)}) AS ?p) (kge:probability(1) AS ?q) {{}}"
    ((value, wrong),) = ox.Store().query(text, custom_functions=rdfkge.functions(synced.workdir))
    assert (float(value.value), wrong) == (best.confidence, None)


def test_rdflib_finds_the_plugin_by_itself(synced, best):
    pattern = f"[] kge:subject {best.triple[0]} ; kge:predicate :livesIn ; kge:topObject ?o ; kge:limit 1"
    text = f"{PROLOGUE} SELECT ?o {{ {pattern} }}"
    script = f"""import sys, rdflib
list(rdflib.Graph().query("SELECT * {{ ?s ?p ?o }}"))
assert not {{"torch", "numpy", "pyoxigraph"}} & set(sys.modules)
print(*(row.o.n3() for row in rdflib.Graph().query({text!r})))"""
    environment = os.environ | {"RDFKGE_WORKDIR": str(synced.workdir)}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip() == best.triple[2]


def test_the_command_asks_a_local_copy_if_the_target_is_an_endpoint(job, serve, best):
    job(into=serve().url)
    text = f"""SELECT ?name ?stored (kge:probability(?s, ?p, ?o) AS ?live) {{
        VALUES ?s {{ {best.triple[0]} }} ?s rdfs:label ?name GRAPH <{GRAPH}provenance> {{
        [] rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o ; kge:confidence ?stored }} }}"""
    found = [line.split(",") for line in command("query", text, "--format", "csv").stdout.splitlines()[1:]]
    assert found and all(name == best.labels[0] and stored == live for name, stored, live in found)


def test_triples_that_are_never_proposed_have_their_own_calibration(synced, towns):
    """Over all pairs, the small probabilities add up to about the number of true triples among them."""
    model = current.current_model(synced.workdir)
    things = [
        f"<{EX}{kind}{n}>" for kind, count in (("person", 400), ("firm", 40), ("language", 5)) for n in range(count)
    ]
    triples = [(s, f"<{EX}speaks>", o) for s in things for o in things[::10] + things[-4:]]
    values = np.array(model.probabilities(triples))
    unlisted = values < 0.1
    true = np.array([short(" ".join(triple)) in towns.withheld for triple in triples])
    assert unlisted.sum() > 20_000 and abs(values[unlisted].sum() - true[unlisted].sum()) < 5


def test_a_run_without_calibration_ranks_but_gives_no_probability():
    rdfkge.sync(CASES / "new-entity.trig")
    pattern = "[] kge:subject :airVent ; kge:predicate :sitedIn ; kge:topObject ?o ; kge:probability ?n ; kge:limit 1"
    assert rows(f"{PROLOGUE} SELECT ?o ?n {{ {pattern} }}") == [(f"{EX}loft", None)]
    rdfkge.sync(turtle(':a :b "c" .'), workdir="literals")
    calls = '(kge:probability(:a, :b, "c") AS ?p) (kge:similarity(:a, :a) AS ?q) (kge:explain(:a, :b, :a) AS ?r)'
    assert rows(f"{PROLOGUE} SELECT {calls} {{}}", workdir="literals") == [("1", None, None)]


def test_without_a_run():
    with pytest.raises(InputError, match="there is no model"):
        rdfkge.query("SELECT (kge:similarity(<a:a>, <a:b>) AS ?n) {}")


@given(st.text("kge:<>{}()[]\"'#\\?$ .;\n_1a", max_size=40))
def test_tokens_cover_any_text_in_order(text):
    tokens = tokens_of(text)
    assert all(text[token.start : token.end] == token.text for token in tokens)
    assert all(tokens[token.partner].partner == place for place, token in enumerate(tokens) if token.partner >= 0)
