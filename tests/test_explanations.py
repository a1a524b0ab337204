import json

import pytest

import rdfkge
from rdfkge import InputError
from support import CASES, EX, command, short, triples_in, turtle


@pytest.fixture(scope="module")
def job(towns, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("job")
    return workdir, rdfkge.sync(towns.data, ontology=towns.ontology, workdir=workdir)


def test_each_prediction_names_rules_and_source_facts(towns, job):
    stated = triples_in(towns.data, towns.ontology)
    for item in job[1].predictions:
        evidence = {short(" ".join(fact)) for fact in item.evidence}
        assert item.rules and item.reason.startswith("Because ") and evidence and evidence <= stated


def test_a_published_prediction_is_explained_as_it_was_published(job):
    workdir, result = job
    item = next(item for item in result.predictions if item.labels[1] == "livesIn")
    why = rdfkge.explain(item.labels[0].upper(), ":livesIn", item.triple[2], workdir)
    assert (why.triple, why.status, why.confidence) == (item.triple, "predicted", item.confidence)
    assert tuple(reason.rule.id for reason in why.rules) == item.rules and why.embedding_rank == 1
    assert tuple(fact.triple for fact in why.evidence) == item.evidence
    printed = command("explain", *item.labels, "--workdir", workdir).stdout
    assert all(fact.text in printed for reason in why.rules for fact in reason.facts) and "right in" in printed
    assert json.loads(command("explain", *item.labels, "--workdir", workdir, "--json").stdout)["status"] == "predicted"


@pytest.mark.parametrize(
    ("triple", "status", "words"),
    [
        (":firm3 :basedIn :town3", "stated", "states it"),
        (":town3 a :Town", "entailed", "prp-rng"),
        (":firm3 :livesIn :town3", "refused", "disjoint"),
        (":firm3 :basedIn :town4", "not predicted", "consistent"),
    ],
)
def test_any_triple_is_explained(job, triple, status, words):
    why = rdfkge.explain(*triple.split(), job[0])
    assert why.status == status and words in why.summary
    assert why.confidence < 0.01 if status == "not predicted" else why.confidence is None


def test_a_literal_and_an_unknown_name(job):
    assert rdfkge.explain(f"{EX}person3", "rdfs:label", "Person 3", job[0]).status == "stated"
    with pytest.raises(InputError, match=r"unknown object 'twn3'.*town3"):
        rdfkge.explain("firm3", "basedIn", "twn3", job[0])
    with pytest.raises(InputError, match="there is no model"):
        rdfkge.explain("firm3", "basedIn", "town3")


@pytest.mark.parametrize(
    ("triple", "status", "rule"),
    [
        (":motor1 :standsIn :hallA", "not predicted", ""),
        (":lathe1 a :Machine", "entailed", "cax-sco"),
        (":motor1 :standsIn :lathe1", "refused", "cax-dw"),
        (":lathe1 :standsIn :hallC", "refused", "prp-fp"),
        (":motor1 :standsIn :hallC", "refused", "prp-npa1"),
    ],
)
def test_refusals_are_explained_without_having_been_proposed(triple, status, rule):
    rdfkge.sync(CASES / "candidate-vetoes.ttl", predictor="rules")
    why = rdfkge.explain(*triple.split())
    assert why.status == status and rule in why.summary


def test_other_names_of_an_entity_are_understood():
    rdfkge.sync(turtle(":a owl:sameAs :b . :a :knows :c . :c :knows :d ."), predictor="rules")
    assert rdfkge.explain(":b", "knows", "c").status == rdfkge.explain(":b", "owl:sameAs", ":a").status == "entailed"
    assert {short(" ".join(fact.triple)) for fact in rdfkge.explain("b", "knows", "c").evidence} == {
        ":a owl:sameAs :b",
        ":a :knows :c",
    }


def test_without_a_rule_the_similar_entities_are_named(towns):
    result = rdfkge.sync(towns.data, predictor="embedding")
    assert result.predicted > 50 and result.rules == 0
    for item in result.predictions:
        assert "No rule fires, so it rests on the embedding" in item.reason and "resembles" in item.reason
        assert {short(" ".join(fact)) for fact in item.evidence} <= triples_in(towns.data) and item.evidence
    assert "resembles" in rdfkge.explain(*result.predictions[0].triple).resemblance


def test_a_new_entity_gets_its_answer_from_a_rule():
    rdfkge.sync(CASES / "new-entity.trig")
    best = rdfkge.predict("airVent", "sitedIn")[0]
    assert (best.label, best.rule) == ("loft", "?x partOf ?a ∧ ?a sitedIn ?y ⇒ ?x sitedIn ?y")
