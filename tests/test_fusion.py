import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rdfkge
from rdfkge import InputError
from rdfkge.evaluation.shortlist import shortlist_scorer
from rdfkge.graph.adjacency import Adjacency
from rdfkge.mining.miners import mine
from rdfkge.prediction import classifier, learning
from rdfkge.prediction.evidence import Embedded, Evidence
from rdfkge.prediction.features import lead_in_query
from rdfkge.prediction.hiding import Knowledge
from rdfkge.schema.closure import Closure
from support import DATA, graph_content, needs_data, read, turtle


def split(name):
    return [DATA / name / f"{part}.tsv.gz" for part in ("train", "valid", "test")]


def table(name, triples):
    Path(name).write_text("".join("\t".join(triple) + "\n" for triple in triples))
    return name


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3)), min_size=1))
def test_the_lead_is_over_the_best_other_answer(rows):
    askers, values = np.array(sorted(rows, key=lambda row: row[0])).T
    others = [[v for j, v in enumerate(values) if j != i and askers[j] == askers[i]] for i in range(len(rows))]
    assert lead_in_query(askers, values).tolist() == [
        v - max(o, default=0) for v, o in zip(values, others, strict=True)
    ]


def test_a_shortlist_stands_between_the_known_answers_and_the_rest():
    known, edges = Adjacency(np.array([[0, 0, 5]]), 6, 1), np.array([[0, 0, 1], [1, 0, 0], [0, 0, 2], [0, 0, 3]])
    rest = np.arange(6, dtype=np.float32)[None]
    scorer = shortlist_scorer(edges, np.array([0.5 + 1e-12, 9, 0.5, 0.5]), lambda *_: rest.copy(), known)
    (scores,) = scorer(np.array([0]), np.array([0]))
    assert scores[5] > scores[1] > scores[2] == scores[3] > scores[4] > scores[0]


def test_an_entity_without_a_vector_gets_predictions_from_rules(towns, monkeypatch):
    final = learning.Learner._final_embedding

    def without_people(learner):
        embedded, vocabulary = final(learner), learner._knowledge.vocabulary
        people = np.array(["person" in vocabulary.terms.texts[term] for term in vocabulary.entities])
        embedded.embedding.entities[people] = 1e-3
        return Embedded(embedded.embedding, ~people)

    monkeypatch.setattr(learning.Learner, "_final_embedding", without_people)
    monkeypatch.setattr("rdfkge.prediction.predictor._SECOND_OPINIONS", 0)
    result = rdfkge.sync(towns.data)
    right = graph_content("predicted") & towns.withheld
    assert len(right) > 0.9 * result.predicted and len(right) > 0.7 * len(towns.withheld)
    best = result.predictions[0]
    assert "embedding" not in best.reason and rdfkge.explain(*best.triple).embedding_rank is None
    assert rdfkge.predict(*best.triple[:2])[0].rule


def test_dates_decide_what_links_cannot():
    """Each pupil's teacher is the one in their school who was born a generation earlier."""
    lots, links, dates = random.Random(0), [], []
    for school in range(25):
        for era in range(6):
            year, teacher = 1300 + 100 * era, f":t{school}x{era}"
            dates += [f'{teacher} :born "{year}"^^xsd:gYear ; :teachesAt :s{school} .']
            for pupil in (f":p{school}x{era}x{number}" for number in range(4)):
                dates += [f'{pupil} :born "{year + lots.randrange(20, 40)}-05-01"^^xsd:date ; :learnsAt :s{school} .']
                links.append(f"{pupil} :taughtBy {teacher} .")
    lots.shuffle(links)
    valid, test = turtle("\n".join(links[:120]), "valid.ttl"), turtle("\n".join(links[120:240]), "test.ttl")
    undated = [f"{line.split()[0]} {line.split(';')[1]}" for line in dates]
    with_dates, without = (
        rdfkge.evaluate(turtle("\n".join(facts + links[240:])), valid, test).mrr for facts in (dates, undated)
    )
    assert with_dates > 0.9 and without < 0.6


def test_nothing_is_learned_from_the_test_facts():
    lots = random.Random(2)
    facts = sorted(
        {(f"e{lots.randrange(200)}", f"r{lots.randrange(3)}", f"e{lots.randrange(200)}") for _ in range(2400)}
    )
    lots.shuffle(facts)
    parts = table("train.tsv", facts[600:]), table("valid.tsv", facts[:300]), table("test.tsv", facts[300:600])
    assert rdfkge.evaluate(*parts).mrr < 0.06  # chance gives 0.03
    with pytest.raises(InputError, match="needs both"):
        rdfkge.evaluate(*parts, test_negatives=parts[0])


@needs_data
def test_the_fused_predictor_beats_both_of_its_parts():
    mrr = {name: rdfkge.evaluate(*split("umls"), predictor=name).mrr for name in ("fused", "embedding", "rules")}
    assert mrr["fused"] > max(mrr["embedding"], mrr["rules"]) and mrr["rules"] > 0.9


@needs_data
def test_verified_false_triples_are_told_from_true_ones():
    negatives = [DATA / "codex-s" / f"{part}_negatives.tsv.gz" for part in ("valid", "test")]
    result = rdfkge.evaluate(*split("codex-s"), *negatives, predictor="rules")
    assert result.accuracy > 0.83 and result.f1 > 0.83 and result.mrr > 0.4


def test_a_verdict_does_not_depend_on_the_other_triples_judged(towns):
    source = read(towns.data)
    knowledge = Knowledge(source, Closure(source.terms, source.triples), 0)
    evidence, links = Evidence(mine(knowledge.graph, ["anyburl"])), knowledge.links.stated
    guesses = np.column_stack([links[:, :2], np.roll(links[:, 2], 7)])
    columns = classifier.EVIDENCE_OF["fused"]
    together, alone = (classifier._described(evidence, None, part, columns) for part in (guesses, guesses[::9]))
    assert together.shape[1] > len(columns)
    np.testing.assert_array_equal(together[::9], alone)
