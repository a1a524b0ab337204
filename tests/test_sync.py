import json
import random
import re
from importlib.resources import files
from pathlib import Path

import pyoxigraph as ox
import pytest

import rdfkge
from rdfkge import InputError, StoreError
from rdfkge.live.named_queries import named_queries
from rdfkge.prediction import predictor
from servers import proxy
from support import CASES, EX, GRAPH, command, entailed, graph_content, rows, short, triples_in, turtle


def test_withheld_links_and_classes_are_predicted(towns, synced):
    right = synced.predicted & towns.withheld
    assert len(synced.predicted) == synced.result.predicted
    assert len(right) > 0.9 * len(synced.predicted) and len(right) > 0.8 * len(towns.withheld)
    assert {fact.split()[1] for fact in right} == {":livesIn", ":speaks", "a"}


def test_predictions_are_new_and_consistent(towns, synced):
    known = triples_in(towns.data) | entailed(towns.data, towns.ontology)
    assert not synced.predicted & known
    checked = rdfkge.check(towns.data, towns.ontology, turtle("".join(f"{fact} . " for fact in synced.predicted)))
    assert checked.consistent and not checked.merges


def test_every_prediction_is_described(towns, synced):
    described = rows(
        f"""SELECT ?s ?p ?o ?confidence ?floor ?why (DATATYPE(?confidence) AS ?type) {{ GRAPH <{GRAPH}provenance> {{
            ?x a kge:Prediction, rdf:Statement ; rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o ;
               kge:confidence ?confidence ; kge:confidenceFloor ?floor ; kge:explanation ?why ;
               prov:wasGeneratedBy [ a prov:Activity ; kge:sourceFingerprint [] ; kge:mrr [] ] }} }}""",
        synced.store,
    )
    assert {short(f"<{s}> <{p}> <{o}>") for s, p, o, *_ in described} == synced.predicted
    for *_, confidence, floor, why, datatype in described:
        assert 0 < float(floor) <= float(confidence) <= 1 and float(confidence) >= 0.5
        assert "Because" in why and datatype.endswith("#decimal")


def test_the_shipped_vocabulary_defines_what_is_published(synced):
    used = rows("SELECT DISTINCT ?term { GRAPH ?g { { ?s ?term ?o } UNION { ?s a ?term } } }", synced.store)
    vocabulary = files("rdfkge.provenance").joinpath("vocabulary.ttl").read_bytes()
    defined = {quad.subject.value for quad in ox.parse(vocabulary, ox.RdfFormat.TURTLE)}
    assert {term for (term,) in used if term.startswith("urn:rdfkge:ns#")} <= defined


def test_the_named_queries(towns, synced):
    best, store = synced.result.predictions[0], synced.store
    top = rows("top", store)
    assert len(top) == 25 and float(top[0][0]) == best.confidence and top[0][1].startswith("Person ")
    assert [float(row[0]) for row in top] == sorted((float(row[0]) for row in top), reverse=True)
    about_it = [item for item in synced.result.predictions if item.triple[0] == best.triple[0]]
    for entity in (best.labels[0], best.triple[0], best.triple[0][1:-1]):
        assert len(rows("about", store, values={"entity": entity})) == len(about_it)
        assert {row[4] for row in rows("why", store, values={"entity": entity})} == {item.reason for item in about_it}
    assert rows("about", store, values={"entity": '" } DROP ALL #\\u0022'}) == []
    assert sum(int(row[1]) for row in rows("counts", store)) == synced.result.predicted
    assert str(towns.data) in [value for *_, value in rows("provenance", store)]
    assert rows("violations", store) == []
    assert {row[4:] for row in rows("evidence", store, values={"entity": best.labels[0]})} == {
        tuple(term[1:-1] for term in fact) for item in about_it for fact in item.evidence
    }
    for_one = rows("rules", store, values={"predicate": f"{EX}livesIn"})
    assert len(rows("rules", store)) > len(for_one) and for_one[0][4] == "?x worksAt ?a ∧ ?a basedIn ?y ⇒ ?x livesIn ?y"
    for threshold in (0.5, 0.97):
        statuses = [row[3] for row in rows("facts", store, values={"threshold": threshold})]
        assert statuses.count("stated") == synced.result.source_triples
        assert statuses.count("entailed") == synced.result.entailed
        assert statuses.count("predicted") == sum(p.confidence >= threshold for p in synced.result.predictions)
    assert set(re.findall(r"\w+", command("query", "--help").stdout)) >= set(named_queries())


def test_predict_shows_the_published_confidence(synced):
    best = synced.result.predictions[0]
    (answer,) = rdfkge.predict(*best.triple[:2], top=1, workdir=synced.workdir)
    assert (f"<{answer.object}>", answer.confidence) == (best.triple[2], best.confidence)


def test_a_second_run_changes_nothing_and_says_so(towns, synced):
    arguments = "sync", towns.data, "--ontology", towns.ontology, "--workdir", synced.workdir
    assert "Nothing changed" in command(*arguments).stdout
    summary = json.loads(command(*arguments, "--json").stdout)
    assert summary["changed"] is False and "read" in summary["seconds"]
    for key in ("source_triples", "entailed", "predicted", "refused"):
        assert summary[key] == getattr(synced.result, key)


def test_an_endpoint_gets_the_same_predictions_even_after_a_failure(towns, synced, serve, monkeypatch):
    server, broken = serve().load(towns.ontology, towns.data), [True]

    def meddle(request, forward):
        return (503, {}, b"") if broken and b"COPY GRAPH" in request.body else forward()

    with proxy(server, meddle) as url:
        with pytest.raises(StoreError, match="503"):
            rdfkge.sync(url)
        broken.clear()
        monkeypatch.setattr(predictor, "conclude", None)  # learning again would now fail
        assert rdfkge.sync(url).predicted == synced.result.predicted
    assert graph_content("predicted", server.url) == synced.predicted
    for name in named_queries().keys() - {"provenance", "facts"}:
        assert len(rows(name, server.url)) == len(rows(name, synced.store))


def test_guesses_are_not_asserted_on_a_union_store_unless_asked(towns, serve):
    server = serve("--union-default-graph")
    data = ox.serialize(ox.parse(path=towns.data), format=ox.RdfFormat.N_TRIPLES).decode()
    server.update(f"INSERT DATA {{ GRAPH <{EX}g> {{ {data} }} }}")
    first = command("sync", server.url, "--predicate", f"{EX}speaks", "--predictor=rules")
    assert "--assert-predictions" in first.stdout and graph_content("predicted") == set()
    assert [row[0] for row in rows("counts")] == ["speaks"]
    second = rdfkge.sync(server.url, predicate=f"{EX}speaks", assert_predictions=True, predictor="rules")
    assert second.changed and len(graph_content("predicted")) == second.predicted > 20


def test_refusals_keep_their_reason(towns, synced):
    s, p, o = synced.result.predictions[0].triple
    denial = turtle(f"[] owl:sourceIndividual {s} ; owl:assertionProperty {p} ; owl:targetIndividual {o} .")
    assert rdfkge.sync(towns.data, ontology=[towns.ontology, denial]).refused >= 1
    assert graph_content("predicted") == synced.predicted - {short(f"{s} {p} {o}")}
    assert any("prp-npa1" in row[4] for row in rows("refused"))


def test_a_stated_completeness_replaces_the_estimate(towns):
    assert rdfkge.sync(towns.data, completeness=1, time="5s").predicted == 0
    assert set(rows(f"SELECT ?c {{ GRAPH <{GRAPH}provenance> {{ ?x kge:completeness ?c }} }}")) == {("1",)}


def test_merges_are_reported_and_applied_only_on_request():
    assert rdfkge.sync(CASES / "placeholder-key.ttl").entailed == 0
    assert {row[:2] for row in rows("violations")} == {("warning", "prp-ifp")}
    rdfkge.sync(CASES / "placeholder-key.ttl", merge=True)
    assert ":lamp1 owl:sameAs :oven1" in graph_content("entailed") and rows("violations") == []


@pytest.mark.parametrize(
    "links",
    [
        [(a, "p", b) for a in range(30) for b in range(30) if a != b],
        [(a, p, a) for a in range(300) for p in "pq"],
        [(a, p, "hub") for a in range(300) for p in "pqr"],
        [("hub", p, a) for a in range(300) for p in "pqr"],
    ],
    ids=["clique", "loops", "one object", "one subject"],
)
def test_extreme_shapes_get_their_holes_filled(links):
    lines = ["\t".join(map(str, link)) for link in links]
    missing = set(random.Random(0).sample(lines, len(lines) // 10))
    Path("shape.tsv").write_text("\n".join(set(lines) - missing))
    predicted = {"\t".join(item.labels) for item in rdfkge.sync("shape.tsv", dry_run=True).predictions}
    assert predicted <= missing and len(predicted) > 0.8 * len(missing)


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir() if path.name != "bad-lines.nt"))
def test_a_graph_too_small_to_learn_from_says_so(case):
    result = rdfkge.sync(CASES / case)
    assert (result.predicted, result.held_out) == (0, None)
    assert re.search("too little data|no links", result.note)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"predicate": f"{EX}livesAt"}, "unknown predicate.*did you mean.*livesIn"),
        ({"min_confidense": 0.5}, "unknown option.*did you mean 'min_confidence'"),
        ({"into": "out.ttl"}, r"must end in \.nq or \.trig"),
        ({"into": 5}, "cannot use a int"),
    ],
)
def test_bad_options(towns, options, message):
    with pytest.raises(InputError, match=message):
        rdfkge.sync(towns.data, **options)


def test_a_run_folder_of_a_later_format_is_refused():
    rdfkge.sync(CASES / "split-cannot-cover.tsv")
    (model,) = Path(".rdfkge/runs").glob("*/model.json")
    model.write_text(json.dumps(json.loads(model.read_text()) | {"format": 2}))
    with pytest.raises(InputError, match="has format 2"):
        rdfkge.predict("depot", "serves")
