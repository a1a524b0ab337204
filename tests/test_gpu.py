"""The GPU against the CPU, and the commands on a GPU."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import rdfkge
from band_forms import compare_with_torch
from rdfkge.embedding import stepper as stepping
from rdfkge.embedding.adagrad import Descent, adagrad_step
from rdfkge.embedding.checkpoint import Checkpoint
from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.guidance.background import Background
from rdfkge.embedding.guidance.methods import guidance_for
from rdfkge.embedding.models import MODELS, load_model
from rdfkge.embedding.recipe import Recipe
from rdfkge.embedding.sampling import Batches, Lots
from rdfkge.embedding.search import search_in
from rdfkge.embedding.team_stepper import TeamStepper
from rdfkge.embedding.trainer import Plan, train
from rdfkge.evaluation import ranking
from rdfkge.graph.adjacency import Adjacency
from rdfkge.graph.links import Links, Vocabulary
from rdfkge.schema.guidelines import Guidelines
from rdfkge.settings import Learning
from support import CASES, EX, knowledge_of

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no CUDA GPU")

CPU, GPU = torch.device("cpu"), torch.device("cuda")
SMALL = Learning(dimension=16, device="cuda")


@pytest.fixture(scope="module")
def knowledge(towns):
    return knowledge_of(towns.data, towns.ontology)


def random_graph(entity_count, link_count):
    """With hubs, whose many gradients a GPU would add up in no fixed order, and with both kinds of guidance."""
    random = np.random.default_rng(0)
    links = (random.random((link_count, 3)) ** [1, 2, 6] * [entity_count, 5, entity_count]).astype(np.int32)
    vocabulary = Vocabulary(None, np.arange(entity_count), np.arange(5))
    kinds, ruled_out = random.integers(3, size=entity_count), random.random((10, 3)) < 0.3
    guidelines = Guidelines(np.array([[0, 1], [0, 2], [1, 0], [3, 0]]), kinds, ruled_out, *[None] * 4)
    return Background(Links(vocabulary, *np.split(links, [link_count // 2])), guidelines, None, None)


@pytest.mark.parametrize(("size", "count"), [(50, 500), (5000, 500), (50, 5000), (50_000, 5000)])
def test_adagrad_equals_the_cpus(size, count):
    torch.manual_seed(0)
    rows = (torch.rand(count) ** 4 * size).long()
    on_cpu = torch.randn(size, 24), torch.rand(size, 24), rows, torch.randn(count, 24)
    on_gpu = tuple(part.to(GPU) for part in on_cpu)
    for parts in (on_cpu, on_gpu):
        adagrad_step(*parts, Descent(0.1), 0, 1)
    torch.testing.assert_close(on_gpu, on_cpu, check_device=False, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(("product", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 2e-2)])
@pytest.mark.parametrize(("shards", "negatives"), [(1, 64), (2, 10_000)])
def test_replayed_steps_equal_the_cpus(monkeypatch, product, tolerance, shards, negatives):
    background = random_graph(1000, 1000)
    recipe = Recipe(dimension=8, shards=shards, shard_size=100, negatives=negatives, regulariser_weight=0.05)
    monkeypatch.setattr(stepping, "product_type", lambda device: torch.float32 if device == CPU else product)

    def changes(device):
        monkeypatch.setattr(Lots, "permutation", lambda _, length: torch.randperm(length).to(device))
        monkeypatch.setattr(Lots, "below", lambda _, limit, count: torch.randint(limit, [count]).to(device))
        torch.manual_seed(0)
        embedding = Embedding.untrained(load_model("complex"), background.links.vocabulary.sizes, 8, 0, device)
        before = [table.mul_(500).clone() for table in embedding.tables]
        stepper = stepping.Stepper(
            embedding, background.links, recipe, guidance_for(["ontology"], background, embedding, 0), 0
        )
        for squares in stepper.squares.tables:
            squares.fill_(1)  # or a first step would follow the mere sign of a gradient near zero
        with ThreadPoolExecutor(1) as pool:
            for number in range(10):
                stepper.step(number, pool)
        return [(table - start).cpu() for table, start in zip(embedding.tables, before, strict=True)]

    for actual, expected in zip(changes(GPU), changes(CPU), strict=True):
        assert (actual - expected).norm() < tolerance * expected.norm()


@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
@pytest.mark.parametrize("name", MODELS)
def test_steps_do_not_wait_for_the_gpu(name):
    background = random_graph(20_000, 100_000)
    links = background.links
    embedding = Embedding.untrained(load_model(name), links.vocabulary.sizes, 8, 0, GPU)
    stepper = stepping.Stepper(
        embedding,
        links,
        Recipe.for_links(links, embedding.model, 8, GPU),
        guidance_for(["ontology"], background, embedding, 0),
        0,
    )
    stepper.step(0, None)
    torch.cuda.set_sync_debug_mode("error")
    try:
        for number in range(1, stepper.batches.per_epoch + 2):
            stepper.step(number, None)
    finally:
        torch.cuda.set_sync_debug_mode("default")


def test_a_teams_step_over_nccl_equals_a_lone_one():
    """With one rank, since NCCL allows no more on one GPU."""
    links, results = random_graph(1000, 4000).links, []
    torch.distributed.init_process_group("nccl", store=torch.distributed.HashStore(), rank=0, world_size=1)
    try:
        for kind in (stepping.Stepper, TeamStepper):
            embedding = Embedding.untrained(load_model("complex"), links.vocabulary.sizes, 8, 0, GPU)
            before = [table.mul_(500).clone() for table in embedding.tables]
            stepper = kind(embedding, links, Recipe.for_links(links, embedding.model, 8, GPU), [], 0)
            with ThreadPoolExecutor(1) as pool:
                for squares in stepper.squares.tables:
                    squares.fill_(1)
                for number in range(10):
                    stepper.step(number, pool)
            results.append([table - start for table, start in zip(embedding.tables, before, strict=True)])
    finally:
        torch.distributed.destroy_process_group()
    for alone, in_team in zip(*results, strict=True):
        assert (alone - in_team).norm() < 1e-2 * alone.norm()


def test_each_epoch_has_every_stated_link_in_a_new_order():
    links = random_graph(1000, 1000).links
    batches = Batches(links, 64, 0, GPU)
    first, second = torch.cat([batches.at(step) for step in range(2 * batches.per_epoch)]).chunk(2)
    assert not torch.equal(first, second)
    for epoch in (first, second):
        assert set(map(tuple, epoch.tolist())) >= set(map(tuple, links.stated.tolist()))


def test_scores_and_ranks_equal_the_cpus(monkeypatch):
    """Small whole numbers make the scores exact, with many ties."""
    monkeypatch.setattr(ranking, "SCORES_AT_ONCE_ON_DEVICE", 100_000)
    torch.manual_seed(0)
    links = random_graph(1500, 5000).links
    tables = [torch.randint(-2, 3, [rows, 8]).float() for rows in (1500, 10)]
    tables[0][7] = torch.nan
    on_cpu, on_gpu = (Embedding(load_model("complex"), *(t.to(device) for t in tables)) for device in (CPU, GPU))
    s, r, o = links.stated[:100].T
    np.testing.assert_array_equal(on_gpu.scorer(o)(s, r), on_cpu.scorer(o)(s, r))
    known = Adjacency(links.entailed, *links.vocabulary.sizes)
    np.testing.assert_array_equal(*(ranking.filtered_ranks(e.scorer(), links.all, known) for e in (on_gpu, on_cpu)))


@pytest.mark.parametrize("size", [7, 500, 1100])
@pytest.mark.parametrize(("halves", "whole"), [(1, True), (2, False)])
@pytest.mark.parametrize("paired", [False, True])
def test_the_fused_band_distance_and_its_gradients_equal_torchs(paired, halves, whole, size):
    compare_with_torch(GPU, (300, 150, size), paired, halves, whole)


def test_the_best_answers_equal_the_cpus():
    torch.manual_seed(0)
    tables, askers, pool = [torch.randn(rows, 8) for rows in (1500, 10)], np.arange(100), np.arange(50, 1500)
    on_cpu, on_gpu = (
        search_in(Embedding(load_model("complex"), *(t.to(device) for t in tables)), pool, False).best(
            askers, 3, 2 + askers % 5, (askers, 2 * askers)
        )
        for device in (CPU, GPU)
    )
    for actual, expected in zip(on_gpu, on_cpu, strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-3)


@pytest.mark.parametrize("model", ["expressive", "boxe", "rotate", "conve"])
def test_a_seed_gives_the_same_weights(model):
    graph, learning = random_graph(2000, 20_000), replace(SMALL, model=model)
    first, second = (train(graph, learning, Plan(epochs=2))[0] for _ in range(2))
    assert all(map(torch.equal, first.tables, second.tables))


@pytest.mark.parametrize("sizes", [(300, 2000), (20_000, 200_000)])
def test_a_seed_gives_the_same_weights_even_after_an_interruption(monkeypatch, sizes):
    graph = random_graph(*sizes)
    whole, _ = train(graph, SMALL, Plan(epochs=3))
    assert not torch.equal(train(graph, replace(SMALL, seed=1), Plan(epochs=3))[0].entities, whole.entities)
    plan, step = Plan(epochs=3, checkpoint=Path("state.safetensors")), stepping.Stepper.step
    taken = []

    def interrupted(self, number, pool):
        taken.append(number)
        if len(taken) == 25:
            raise KeyboardInterrupt
        step(self, number, pool)

    monkeypatch.setattr(Checkpoint, "is_due", lambda _: True)
    monkeypatch.setattr(stepping.Stepper, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train(graph, SMALL, plan)
    resumed, _ = train(graph, SMALL, plan)
    assert taken[24:26] == [24, 24]
    assert all(map(torch.equal, resumed.tables, whole.tables))


def test_training_is_as_good_as_the_cpus_and_keeps_the_deadline(knowledge):
    split = knowledge.split(0)
    on_gpu, on_cpu = (
        train(split.background, replace(SMALL, device=name), Plan(validation=split.held_out))[1]
        for name in ("cuda:0", "cpu")
    )
    assert on_gpu.best_mrr > on_cpu.best_mrr - 0.03
    assert train(split.background, SMALL, Plan(seconds=0))[1].steps == 1


@pytest.mark.parametrize(
    ("model", "guidance"),
    [
        *((name, "ontology") for name in MODELS if name != "complex"),
        ("complex", "nne-aer equivalence transowl reasonkge kale ruge sole"),
        ("simple", "simple-plus"),
        ("expressive", "geometry"),
    ],
)
def test_every_model_and_guidance_learns_and_scores_as_on_a_cpu(knowledge, model, guidance):
    split = knowledge.split(0)
    learning = replace(SMALL, model=model, guidance=(guidance,))
    embedding, course = train(split.background, learning, Plan(validation=split.held_out, epochs=40))
    assert course.best_mrr > 0.3
    on_cpu, query = embedding.with_tables(table.cpu() for table in embedding.tables), split.held_out.T[:2]
    np.testing.assert_allclose(embedding.scorer()(*query), on_cpu.scorer()(*query), atol=5e-3)


def test_a_full_gpu_is_explained():
    graph = random_graph(200_000, 1000)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1e-4)
    try:
        with pytest.raises(rdfkge.InputError, match="too little free memory"):
            train(graph, replace(SMALL, dimension=128), Plan(epochs=1))
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def test_a_sync_predicts_and_opens_without_a_gpu(towns):
    assert rdfkge.sync(towns.data, ontology=towns.ontology, device="cuda").predicted > 80
    code = "import rdfkge; print(rdfkge.predict('person1', 'livesIn', top=3))"
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert printed.count(b"Answer(") == 3


def test_train_then_predict(towns):
    assert rdfkge.train(towns.data, ontology=towns.ontology, device="cuda").held_out["mrr"] > 0.3
    missing = [fact.split() for fact in sorted(towns.withheld) if ":livesIn" in fact]
    assert np.mean([rdfkge.predict(EX + s[1:], "livesIn", top=1)[0].object == EX + o[1:] for s, _, o in missing]) > 0.9


def test_graphs_smaller_than_a_batch():
    assert rdfkge.train(CASES / "split-cannot-cover.tsv", device="cuda").links == 10
    Path("train.tsv").write_text("a\tp\tb\nb\tp\tc\nc\tp\ta\n")
    Path("test.tsv").write_text("new\tp\ta\na\tnever\tnewer\nb\tp\ta\n")
    assert rdfkge.evaluate("train.tsv", "train.tsv", "test.tsv", predictor="embedding", device="cuda").test_triples == 3
