"""What only a large graph needs, on small ones with the thresholds lowered."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import rdfkge
from rdfkge.embedding import search
from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.guidance.background import Background
from rdfkge.embedding.models import load_model
from rdfkge.embedding.trainer import Plan, train
from rdfkge.evaluation.ranking import DeviceScorer
from rdfkge.graph import links
from rdfkge.graph.triples import distinct, in_order, positions
from rdfkge.prediction import candidates, effort
from rdfkge.prediction.effort import Effort
from rdfkge.prediction.screening import rule_bars
from rdfkge.schema.guidelines import Guidelines
from rdfkge.settings import Learning
from rdfkge.workdir.saved_model import SavedModel
from support import ROOT, random_links
from synthetic import BASE, generate

numbers = st.integers(0, 3) | st.integers(2**31 - 3, 2**31 - 1)


@given(st.lists(st.tuples(numbers, numbers, numbers), max_size=30))
def test_triples_are_ordered_and_found_even_where_three_numbers_overflow_a_key(rows):
    triples = np.array(rows, np.int32).reshape(-1, 3)
    assert list(map(tuple, in_order(triples).tolist())) == sorted(rows)
    assert list(map(tuple, distinct(triples).tolist())) == list(dict.fromkeys(rows))
    assert (positions(triples, triples[:3]) >= 0).tolist() == [row in rows[:3] for row in rows]


@given(st.lists(st.integers(0, 10**7) | st.integers(0, 500), min_size=1, max_size=40))
def test_a_rehearsal_samples_every_relation_within_its_budget(sizes):
    sizes = np.array(sizes)
    samples = Effort().rehearsed_shares(sizes) * sizes
    assert samples.sum() == pytest.approx(min(sizes.sum(), 500_000))
    assert (samples >= np.minimum(sizes, 300) - 1e-6).all() and (samples <= sizes).all()


def test_a_bar_is_set_only_where_rules_stand_behind_what_was_listed():
    best_rule = np.r_[np.linspace(0.3, 0.9, 1000), 0, np.linspace(0, 0.9, 1000) ** 4, 0]
    relations = np.repeat([0, 1, 2], [1001, 1000, 1])
    bars = rule_bars(relations, best_rule, np.full(len(relations), 0.5), np.full(4, 20_000))
    assert bars.tolist() == pytest.approx([0.31, 0, 0.5, 0.5], abs=0.005)


def embedding_of(name, count, dimension):
    torch.manual_seed(0)
    embedding = Embedding.untrained(load_model(name), (count, 2), dimension, 0, torch.device("cpu"))
    width = embedding.entities.shape[1]
    embedding.entities[:] = torch.randn(100, width)[torch.arange(count) % 100] + 0.5 * torch.randn(count, width)
    embedding.roles[:] = 0.5 * torch.randn(embedding.roles.shape)
    return embedding


def best_of(searching, barred):
    askers = np.arange(200)
    return searching.best(askers, 1, 2 + askers % 4, barred)


def test_the_search_on_a_device_equals_the_cpus_even_if_its_memory_is_short():
    scorer, barred = embedding_of("complex", 500, 8).scorer(), (np.arange(400) // 2, np.arange(400))

    def on_device(entities, roles):
        if len(entities) > 30:
            raise torch.OutOfMemoryError
        return torch.from_numpy(scorer(entities, roles).copy())

    cramped = search.DeviceSearch(DeviceScorer(torch.device("cpu"), on_device), 500)
    for actual, expected in zip(
        best_of(cramped, barred), best_of(search.ExactSearch(scorer, 500), barred), strict=True
    ):
        np.testing.assert_allclose(actual, expected, atol=1e-3)


@pytest.mark.skipif(sys.platform != "linux", reason="faiss is used on Linux only")
@pytest.mark.parametrize(("name", "dimension"), [("complex", 16), ("cp", 15), ("rescal", 9)])
def test_the_index_finds_most_best_answers_and_no_barred_one(name, dimension):
    embedding, pool, none = embedding_of(name, 14_000, dimension), np.arange(1000, 14_000), np.empty(0, int)
    exact, indexed = (search.search_in(embedding, pool, may) for may in (False, True))
    assert isinstance(indexed, search.IndexedSearch)
    barred = np.arange(200), best_of(exact, (none, none)).places[:, 0]
    expected, actual = best_of(exact, barred), best_of(indexed, barred)
    same = actual.places[:, 0] == expected.places[:, 0]
    assert same.mean() > 0.6 and not (actual.places == barred[1][:, None]).any()
    assert ((actual.places >= 0) == (expected.places >= 0)).all()
    np.testing.assert_allclose(actual.scores[same, 0], expected.scores[same, 0], atol=1e-3)
    np.testing.assert_allclose(actual.barred_scores, expected.barred_scores, atol=1e-3)
    assert np.median(abs(actual.log_totals - expected.log_totals)) < 1


@pytest.mark.parametrize("model", ["transe", "conve"])
def test_only_products_are_searched_through_the_index(model):
    assert search.searches_large_pools(embedding_of(model, 10, 64)) == (model == "conve" and sys.platform == "linux")


def test_a_large_graph_is_sampled_screened_and_updated(monkeypatch):
    for module, name, value in [
        (links, "LARGE", 3000),
        (effort, "LARGE", 3000),
        (effort, "_REHEARSED_LINKS", 18_000),
        (effort, "_LINKS_AT_ONCE", 300),
        (search, "INDEXED_FROM", 2000),
        (candidates, "INDEXED_FROM", 2000),
    ]:
        monkeypatch.setattr(module, name, value)
    graph = generate(Path(), 40_000, seed=3, relations=4, depth=12)

    def sync():
        result = rdfkge.sync(graph.data, ontology=graph.ontology, dimension=16, time="12s")
        sure = {" ".join(item.triple) + " ." for item in result.predictions if item.confidence >= 0.8}
        assert len(sure & graph.withheld) > 0.9 * len(sure) and len(sure & graph.implied) > 0.5 * len(graph.implied)
        return result

    sync()
    saved, _ = SavedModel.last_in(".rdfkge")
    bars = dict(
        zip(
            (saved.labels[term] for term in saved.vocabulary.relations.tolist()), saved.arrays["rule_bars"], strict=True
        )
    )
    assert bars["link1"] > 0 and bars["livesIn"] > 0
    with graph.data.open("a") as file:
        file.write(f"<{BASE}newcomer> <{BASE}worksAt> <{BASE}firm0> .\n")
    updated = sync()
    assert updated.incremental and ("newcomer", "livesIn") in [item.labels[:2] for item in updated.predictions]


def test_relations_are_told_apart_when_they_are_too_many_to_score_all():
    graph, no_guidelines = random_links(200, 600, 6000), Guidelines(np.empty((0, 2), int), *[None] * 6)
    embedding, _ = train(
        Background(graph, no_guidelines, None, None), Learning(dimension=32, guidance=("none",)), Plan(epochs=15)
    )
    subjects, objects = map(embedding.points, graph.all[:, ::2].T)
    guesses = embedding.model.relation_scores(subjects, objects, embedding.roles[:600]).argmax(dim=1)
    assert np.mean(guesses.numpy() == graph.all[:, 1]) > 0.3


def test_the_gpu_benchmark_needs_only_torch_numpy_and_numba():
    others = "scipy pyoxigraph rdflib lightgbm safetensors httpx typer rich psutil faiss filelock pytest"
    code = f"import sys, runpy; sys.modules |= dict.fromkeys({others.split()})\n"
    code += "runpy.run_module('benchmarks.gpu', run_name='__main__')"
    options = ["--device=cpu", "--entities=300", "--seconds=0", "--no-tests"]
    table = subprocess.check_output([sys.executable, "-c", code, *options], cwd=ROOT, text=True)
    assert "| 300 | complex | 256 | 2048 |" in table and "| 300 | expressive | 500 | 100 |" in table


@pytest.mark.skipif(not find_spec("triton"), reason="this build of torch comes without Triton")
def test_the_gpus_band_kernels_equal_torch_in_tritons_interpreter():
    subprocess.run(
        [sys.executable, ROOT / "tests" / "band_forms.py"], env=os.environ | {"TRITON_INTERPRET": "1"}, check=True
    )
