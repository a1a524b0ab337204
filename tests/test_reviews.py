"""Decisions: where they go, what they teach, and spreadsheets."""

import csv
import json
from pathlib import Path

import numpy as np
import openpyxl
import pyoxigraph as ox
import pytest
from scipy.special import expit, logit

import rdfkge
from rdfkge import InputError
from rdfkge.prediction.feedback import Feedback, Items
from rdfkge.prediction.hiding import PARTS, Knowledge
from rdfkge.prediction.learning import Learner
from rdfkge.prediction.results import Review
from rdfkge.reviews.accepted import accepted_text
from rdfkge.schema.closure import Closure
from servers import proxy
from support import EX, GRAPH, command, entailed, graph_content, read, rows, short, turtle

DECIDED = f"""SELECT ?s ?p ?o ?verdict ?who {{ GRAPH <{GRAPH}reviews> {{
    [] a kge:Review ; rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o ;
    kge:verdict ?verdict ; kge:reviewer ?who ; prov:generatedAtTime ?when FILTER (?when <= NOW()) }} }}"""


def decided(store=None):
    return {
        ((f"<{s}>", f"<{p}>", f"<{o}>"), verdict.split("#")[1], who) for s, p, o, verdict, who in rows(DECIDED, store)
    }


def probability(triple):
    return float(rows(f"SELECT (kge:probability({', '.join(triple)}) AS ?p) {{}}")[0][0])


def test_the_next_sync_learns_from_decisions(job, towns, monkeypatch):
    yes, no, unsure = (item.triple for item in job.first.predictions[:3])
    reviewing = rdfkge.review()
    assert reviewing.decide({yes: True, no: False, unsure: False}, "Ada") and reviewing.decide({unsure: None})
    assert decided() == {(yes, "Accepted", "Ada"), (no, "Rejected", "Ada")}
    assert (probability(yes), probability(no), probability(unsure)) == (1, 0, job.first.predictions[2].confidence)
    assert not {yes, no} & {question.prediction.triple for question in reviewing.questions(None)}

    result = job()
    predicted = {item.triple for item in result.predictions}
    assert (result.changed, result.incremental, result.reviews, result.changes.reviewed) == (True, True, 2, 2)
    assert unsure in predicted and not {yes, no} & predicted and len(decided()) == 2
    assert result.source_triples == job.first.source_triples and graph_content("entailed") == entailed(
        job.data, towns.ontology
    )
    assert rdfkge.explain(*no).status == "rejected" and rdfkge.explain(*yes).summary.startswith("Ada accepted it")
    assert [row[3] for row in rows("facts", values=dict(zip(("subject", "predicate"), yes, strict=False)))] == [
        "accepted"
    ]
    assert rows(
        f"SELECT (SUM(?n) AS ?all) {{ GRAPH <{GRAPH}rules> {{ [] kge:rejected ?n ; kge:reviewedConfidence [] }} }}"
    ) == [("1",)]
    assert not job().changed
    rdfkge.review().decide({no: None})
    monkeypatch.setattr(Learner, "rehearsals", lambda *_: iter(()))
    assert not job().incremental


def test_an_accepted_triple_is_evidence_and_a_rejected_one_stays_out_in_any_form(job):
    job([':newcomer rdfs:label "New"'])
    rdfkge.review().decide({(f"{EX}newcomer", f"{EX}worksAt", f"{EX}firm3"): True})
    predicted = {short(" ".join(item.triple)): item for item in job().predictions}
    assert (f"<{EX}newcomer>", f"<{EX}worksAt>", f"<{EX}firm3>") in predicted[":newcomer :livesIn :town3"].evidence
    job([":speaks owl:inverseOf :spokenBy", ":language0 :spokenBy :person0"], predictor="rules")
    rdfkge.review().decide({(f"{EX}language3", f"{EX}spokenBy", f"{EX}newcomer"): False})
    assert ":newcomer :speaks :language3" not in {
        short(" ".join(item.triple)) for item in job(predictor="rules").predictions
    }
    assert any("a rejection in review" in row[4] for row in rows("refused"))


def test_accepted_triples_are_never_hidden_and_rejected_ones_are_negatives():
    source = read(turtle("".join(f":a{n} :p :a{n + 1} . " for n in range(50))))
    reviews = [
        Review(str(n), (f"<{EX}a{n}>", f"<{EX}p>", f"<{EX}a0>"), ("accepted", "rejected")[n % 2], "", "")
        for n in range(2, 42)
    ]
    knowledge = Knowledge.reviewed(source, Closure(source.terms, source.triples, merge=False), 0, (), reviews)
    assert len(knowledge.links.stated) == 70 and len(knowledge.background.rejected) == 20
    assert sum(len(knowledge.split(part).hidden) for part in range(PARTS)) == 50


@pytest.mark.parametrize("into", ["oxigraph", "virtuoso", "results.nq", "folder"])
def test_decisions_reach_the_target_and_other_workdirs(job, towns, request, serve, into):
    into = serve().url if into == "oxigraph" else request.getfixturevalue(into).url if into == "virtuoso" else into
    yes, no = (item.triple for item in job(into=into).predictions[:2])
    assert rdfkge.review().decide({yes: True, no: True}, 'Ada "\\u0041" é') and rdfkge.review().decide(
        {no: False}, "Bo"
    )
    assert decided(into) == {(yes, "Accepted", 'Ada "\\u0041" é'), (no, "Rejected", "Bo")}
    options = {"ontology": towns.ontology, "into": into, "workdir": "other", "predictor": "rules"}
    other = rdfkge.sync(job.data, **options)
    assert other.reviews == 2 and not {yes, no} & {item.triple for item in other.predictions}
    rdfkge.review("other").decide({no: None})
    assert job(into=into).reviews == 1 and len(decided(into)) == 1


def test_decisions_wait_while_the_store_is_down(job, serve, caplog):
    server, down = serve(), []
    with proxy(server, lambda _, forward: (503, {}, b"") if down else forward()) as url:
        triple = job(into=url).predictions[0].triple
        down.append(True)
        assert not rdfkge.review().decide({triple: False}) and "will be sent later" in caplog.text
        down.clear()
        assert job(into=url).reviews == 1 and len(decided(server.url)) == 1
        server.update("DROP ALL")
        assert job(into=url).reviews == 1 and len(decided(server.url)) == 1


def calibration_error(confidence, true):
    bins = (confidence * 10).astype(int)
    return np.abs(np.bincount(bins, confidence - true)).sum() / len(true)


@pytest.mark.parametrize("seed", range(3))
def test_a_hundred_answers_halve_the_calibration_error(seed):
    random = np.random.default_rng(seed)
    links = np.stack(
        [random.integers(500, size=3000), random.integers(6, size=3000), random.integers(500, size=3000)], axis=1
    )
    items = Items(random.uniform(0.1, 0.9, 3000), links, random.integers(40, size=3000))
    true = random.random(3000) < expit(logit(items.confidence) + np.array([3, 2.5, 2, 1, 0, -1])[links[:, 1]])
    directions = random.normal(size=(500, 16)) / 4
    asked = np.empty(0, int)
    for _ in range(10):
        feedback, left = Feedback(items[asked], true[asked], directions), np.setdiff1d(np.arange(3000), asked)
        asked = np.concatenate([asked, left[feedback.most_informative(items[left], 10)]])
    after = Feedback(items[asked], true[asked], directions).confidence(items[left])
    assert calibration_error(after, true[left]) < calibration_error(items.confidence[left], true[left]) / 2


def test_an_answer_spreads_most_to_what_is_most_alike():
    directions = np.array([[1, 0], [1, 0], [0, 1], [0.6, 0.8]])
    links = np.array([[0, 0, 3], [1, 0, 3], [2, 0, 3], [2, 0, 3], [1, 1, 3]])
    items = Items(np.full(5, 0.7), links, np.array([5, 5, 5, 6, 7]))
    _, *others = Feedback(items[:1], np.array([False]), directions).confidence(items)
    assert others == sorted(set(others)) and others[-1] < 0.7


def filled(path, separator=",", encoding="utf-8", above=()):
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *body = csv.reader(file)
    for row, word in zip(body, ("Accept ", "NO", "", "skip"), strict=False):
        row[0] = word
    with Path(path).open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(
            [*above, [name.title() for name in header[::-1]], [], *(row[::-1] for row in body)]
        )
    return [tuple(f"<{iri}>" for iri in row[7:]) for row in body]


def test_a_spreadsheet_round_trip(job):
    labels = ("=1+1", "-2+3", "@cmd", "007", "Ünï\\u0007 שלום")
    job(
        [
            f':{kind}{n} rdfs:label "{labels[n % 5]}"'
            for kind, count in (("town", 10), ("language", 5))
            for n in range(count)
        ]
    )
    assert "review.xlsx" in command("review", "export").stdout
    workbook = openpyxl.load_workbook("review.xlsx")
    cells = [row[4] for row in workbook.active.iter_rows(min_row=2)]
    assert {cell.data_type for cell in cells} == {"s"} and {"=1+1", "007", "Ünï  שלום"} <= {
        cell.value for cell in cells
    }
    workbook.active["A2"], workbook.active["A3"] = True, "reject"
    workbook.active.insert_rows(1)
    workbook.create_sheet("Notes", 0)["A1"] = "Mine"
    workbook.save("review.xlsx")
    assert "have not been imported" in command("review", "export").stderr
    summary = json.loads(command("review", "import", "review.xlsx", "--reviewer", "Ada", "--json").stdout)
    assert summary == {"accepted": 1, "rejected": 1, "unchanged": 0, "sent": True} and len(decided()) == 2

    reviewing = rdfkge.review()
    assert reviewing.export_sheet("sheet.csv") == len(cells) - 2
    assert "'=1+1" in Path("sheet.csv").read_text(encoding="utf-8") and ",=1" not in Path("sheet.csv").read_text(
        encoding="utf-8"
    )
    yes, no, *_ = filled("a.csv", ";", "cp1252", [["sep=;"], ["Our review"]])
    assert reviewing.import_sheet("a.csv", "Bo").accepted == 1
    assert decided() >= {(yes, "Accepted", "Bo"), (no, "Rejected", "Bo")}
    filled("b.TXT", "\t", "utf-8-sig")
    assert reviewing.import_sheet("b.TXT").unchanged == 2


@pytest.mark.parametrize(
    ("name", "rows_", "message"),
    [
        ("x.csv", "decision,id\nyes,{0}\nmaybe,{1}", "row 3: the decision 'maybe'"),
        ("x.csv", "decision,id\nyes,{0}\nyes,p-1", "row 3: the id 'p-1'"),
        ("x.csv", "decision,id\nyes,{0}\nno,{0}", "row 3: row 2 decides the other way"),
        ("x.csv", "verdict,id\nyes,{0}", "no header"),
        ("x.xlsx", "decision,id", "not an Excel workbook"),
        ("x.ods", "", "ends in .xlsx"),
    ],
)
def test_a_wrong_sheet_records_nothing(job, name, rows_, message):
    reviewing = rdfkge.review()
    Path(name).write_text(rows_.format(*(f"p-{question.key}" for question in reviewing.questions(2))))
    with pytest.raises(InputError, match=message):
        reviewing.import_sheet(name)
    assert not decided()


def test_accepted_facts(job):
    yes, no = (item.triple for item in job.first.predictions[:2])
    rdfkge.review().decide({yes: True, no: False})
    assert command("review", "accepted").stdout == " ".join(yes) + " .\n"
    rdfkge.review().accepted("add.ru", graph=f"{EX}g")
    (store := ox.Store()).update(Path("add.ru").read_text())
    assert list(map(str, store)) == [f"{' '.join(yes)} <{EX}g>"]
    claim = tuple(f"<http://www.wikidata.org/{part}>" for part in ("entity/Q1", "prop/direct/P2", "entity/Q3"))
    assert accepted_text([claim, yes], "quickstatements", None) == "Q1\tP2\tQ3\n"


def test_the_report_and_the_embeddings(job):
    job([':livesIn rdfs:label "<script>lives</script>"', ":firm1 a :Town"])
    page = rdfkge.report().read_text(encoding="utf-8")
    assert all(part in page for part in ("&lt;script&gt;lives", "<polyline", "cax-adc", "?x worksAt ?a"))
    assert not any(part in page for part in ("<script", "src=", "href="))
    assert "463 vectors" in command("export").stdout and rdfkge.export("e.npz").vectors == 463
    saved, table = np.load("e.npz"), [line.split("\t") for line in Path("embeddings.tsv").read_text().splitlines()]
    assert saved["iris"].tolist() == [row[0] for row in table] and f"{EX}firm3" in saved["iris"]
    assert np.allclose(saved["vectors"], np.array([row[1:] for row in table], float), atol=1e-6)
    result = rdfkge.export("r.txt", relations=True)
    assert Path("r.txt").read_text().startswith(f"{result.vectors} {result.columns}\n") and result.vectors == 6
