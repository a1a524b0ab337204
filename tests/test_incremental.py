"""A sync after the source has changed, and one that is cut off."""

import json
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import rdfkge
from rdfkge import StoreError
from rdfkge.embedding import stepper
from rdfkge.prediction import learning
from rdfkge.workdir.saved_model import SavedModel
from servers import proxy
from support import CASES, EX, PROGRAMS, command, entailed, graph_content, rows, short, turtle


def predicted(result):
    return {short(" ".join(item.triple)): item.confidence for item in result.predictions}


def test_additions_and_deletions(job, towns, monkeypatch):
    monkeypatch.setattr(learning.Learner, "rehearsals", None)  # learning in full would now fail
    before = list(predicted(job.first))
    came_true, gone = before[0], next(fact for fact in before if fact.split()[0] != before[0].split()[0]).split()[0]
    result = job([came_true, ":newcomer :worksAt :firm3"], lambda fact: fact.startswith(f"{gone} "))
    now = predicted(result)

    assert result.incremental and graph_content("entailed") == entailed(job.data, towns.ontology)
    assert {":newcomer :livesIn :town3", ":newcomer :speaks :language3"} <= now.keys() == graph_content("predicted")
    assert came_true not in now and not [fact for fact in now if fact.startswith(f"{gone} ")]
    assert len(now.keys() & towns.withheld) > 0.9 * len(set(before) & towns.withheld)
    assert len(now.keys() - towns.withheld) < 10
    changes = result.changes
    assert (changes.added, changes.confirmed, changes.entailed_new, changes.entailed_withdrawn) == (2, 1, 2, 2)
    assert changes.removed == job.first.source_triples + 2 - result.source_triples
    assert changes.predicted_new == len(now.keys() - before)
    assert changes.predicted_withdrawn == len(set(before) - now.keys()) - 1
    assert rows("confirmed") == [(f"{job.first.predictions[0].confidence:g}", *job.first.predictions[0].labels)]
    assert rdfkge.predict("newcomer", "livesIn", top=1)[0].label == "town3"
    assert not job().changed


def test_a_deleted_fact_that_the_rest_implies_is_predicted_as_a_fresh_run_would(job):
    deleted = [line[:-2] for line in job.data.read_text().splitlines() if ":livesIn" in line][:10]
    assert len(predicted(job(removed=lambda fact: fact[:-2] in deleted)).keys() & deleted) >= 8


def test_another_threshold_or_predicate_needs_no_training(job, monkeypatch):
    monkeypatch.setattr(stepper.Stepper, "step", None)
    before = predicted(job.first)
    assert predicted(job(min_confidence=0.9)) == {fact: value for fact, value in before.items() if value >= 0.9}
    assert predicted(job(predicate="speaks")) == {fact: value for fact, value in before.items() if ":speaks" in fact}
    assert len(predicted(job(min_confidence=0.001))) > len(before)


def test_drift_adds_up_until_it_is_learned_in_full(job, caplog, monkeypatch):
    monkeypatch.setattr("rdfkge.prediction.learning._WANTED_HIDDEN", 200)  # two rehearsals
    results = [job([f":new{step}-{n} :worksAt :firm{n}" for n in range(40)]) for step in range(3)]
    assert [result.incremental for result in results] == [True, True, False]
    assert "links have come or gone since the last full run" in caplog.text
    assert job([":last :worksAt :firm1"]).incremental


@pytest.mark.parametrize(
    ("added", "options"),
    [([f":person{n} :knows :person{n + 1}" for n in range(6)], {}), ([], {"seed": 1}), ([], {"relearn": True})],
    ids=["a new predicate", "other settings", "on request"],
)
def test_other_reasons_to_learn_in_full(job, monkeypatch, added, options):
    monkeypatch.setattr(learning.Learner, "rehearsals", lambda *_: iter(()))
    result = job(added, **options)
    assert result.changed and not result.incremental


def test_a_new_entity_gets_a_vector_and_the_others_keep_theirs():
    def vectors():
        saved = SavedModel.last_in(".rdfkge")[0]
        names = [saved.terms.texts[term] for term in saved.vocabulary.entities]
        return dict(zip(names, saved.arrays["entity_table"], strict=True))

    rdfkge.sync(CASES / "new-entity.trig", graph=f"{EX}first")
    before = vectors()
    assert rdfkge.sync(CASES / "new-entity.trig").incremental
    after = vectors()
    assert after.keys() - before.keys() == {f"<{EX}airVent>"}
    for name, vector in before.items():
        assert min(after, key=lambda other: np.linalg.norm(after[other] - vector)) == name
    assert rdfkge.predict("airVent", "sitedIn", top=1)[0].object == f"{EX}loft"


@pytest.mark.parametrize("options", [{"model": "rotate"}, {"model": "expressive", "time": 3}, {"predictor": "rules"}])
def test_other_learners_update_too(options):
    facts = "".join(f":a{n} :p :a{n + 1} ; :q [ :r :a{n} ] . " for n in range(12))
    rdfkge.sync(turtle(facts + ":a0 :gone :a5 ."), **options)
    assert rdfkge.sync(turtle(facts + ":b :p :a1 ; :rare :a2 ."), **options).incremental
    assert rdfkge.explain("b", "p", "a3").status != "stated"


def test_watching_outlasts_a_failure(serve, caplog):
    server, down = serve().load(turtle(':code rdfs:domain :Item . :a :code "1" .')), []
    with proxy(server, lambda _, forward: (down.pop(), {}, b"") if down else forward()) as url:
        runs = rdfkge.watch(url, interval=0.01)
        assert [next(runs).changed, next(runs).changed] == [True, False]
        server.state(f'<{EX}b> <{EX}code> "2"')
        down.append(404)
        assert next(runs).changes.entailed_new == 1
        assert "The last results stay" in caplog.text
        down.append(404)
        with pytest.raises(StoreError):
            next(rdfkge.watch(url, interval="1s"))


def test_the_command_watches_until_it_is_interrupted():
    data = turtle(':code rdfs:domain :Item . :a :code "1" .')
    arguments = [PROGRAMS / "rdfkge", "sync", data, "--watch", "0.2s", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    with subprocess.Popen(
        arguments, **pipes, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        counts = (json.loads(line)["entailed"] for line in process.stdout)
        assert next(counts) == 1
        turtle(':code rdfs:domain :Item . :a :code "1" . :b :code "2" .')
        assert 2 in counts
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1] and process.returncode == 130
    assert graph_content("entailed") == {":a a :Item", ":b a :Item"}


def test_after_ctrl_c_training_resumes(job, monkeypatch, caplog):
    step, steps = stepper.Stepper.step, []

    def interrupted(self, number, pool):
        steps.append(number)
        if len(steps) == 40:
            raise KeyboardInterrupt
        step(self, number, pool)

    monkeypatch.setattr(stepper.Stepper, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        job([":newcomer :worksAt :firm3"])
    assert graph_content("predicted") == predicted(job.first).keys() and rdfkge.predict("person1", "speaks")
    assert ":newcomer :livesIn :town3" in predicted(job())
    assert "Resuming training" in caplog.text and steps[39] == steps[40]


@pytest.mark.parametrize("room", [0, 2000, 40_000, 150_000])
def test_a_full_disk_leaves_the_last_run_usable(room):
    """A limit on the size of files fails each write that would pass it, as a full disk does."""

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    facts = ":code rdfs:domain :Item . " + "".join(f":a{n} :code {n} . " for n in range(900))
    rdfkge.sync(turtle(facts))
    done = command("sync", turtle(f"{facts} :b :code 1 ."), preexec_fn=limit_files)
    assert done.returncode in (2, 3) and "Traceback" not in done.stderr
    assert "File too large" in done.stderr and ".rdfkge" in done.stderr
    assert len(graph_content("entailed")) == 900 and not list(Path(".rdfkge").rglob(".draft*"))
    assert rdfkge.sync("data.ttl").changes.entailed_new == 1
