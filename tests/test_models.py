"""What every model must do, and the kernels against their torch forms."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn.functional import conv1d

import rdfkge
from rdfkge.embedding.comparisons.band_kernel import band_squares, band_squares_in_torch
from rdfkge.embedding.comparisons.curve_kernel import LOG, RELU, SINE, curve_sums, curve_sums_in_torch
from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.guidance.methods import guidance_for
from rdfkge.embedding.models import MODELS, load_model
from rdfkge.embedding.models.transr import MATRIX_SCALE
from rdfkge.embedding.neighbours import Neighbours
from rdfkge.embedding.recipe import Recipe
from rdfkge.embedding.sampling import Lots, thinned
from rdfkge.embedding.stepper import Stepper
from rdfkge.embedding.trainer import Plan, train
from rdfkge.mining.rule_set import RuleSet
from rdfkge.prediction.evidence import Embedded
from rdfkge.prediction.learning import Learned
from rdfkge.prediction.predictor import Trained
from rdfkge.prediction.results import Findings
from rdfkge.settings import Learning
from rdfkge.workdir.run_folder import save_run
from rdfkge.workdir.saved_model import SavedModel
from support import EX, knowledge_of, random_links, randomised

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def knowledge(towns):
    return knowledge_of(towns.data, towns.ontology)


def band_distance(residuals, widths, inside):
    w = 2 * widths + 1
    return torch.where(inside, residuals / w, residuals * w - 0.5 * (w - 1) * (w - 1 / w))


def expressive(s, r, o, shared):
    s, o, size = s.tanh(), o.tanh(), len(s)
    slopes, centres, widths = torch.cat([r, torch.zeros(6 * size - len(r))]).chunk(3)
    residuals, widths = (torch.cat([s, o]) - centres.tanh() - slopes * torch.cat([o, s])).abs(), widths.abs().tanh()
    return -band_distance(residuals, widths, (residuals <= widths).all()).norm()


def hake(s, r, o, shared):
    (s_turns, s_moduli), (r_turns, r_moduli), (o_turns, o_moduli) = (row.chunk(2) for row in (s, r, o))
    angles, weight = 2 * torch.pi * (s_turns + r_turns - o_turns), shared["phase_weight"].abs() / len(r_turns) ** 0.5
    return -(s_moduli * r_moduli.abs() - o_moduli).norm() - weight * (angles / 2).sin().abs().sum()


def transg(s, r, o, shared):
    return (r[:3].softmax(0) @ (-(s + r[3:].view(3, -1) - o).square().sum(dim=1)).exp()).log()


def ctransr(s, r, o, shared):
    shift, matrix, offsets = (part.view(-1, len(s)) for part in r.split([len(s), len(s) ** 2, 3 * len(s)]))
    return (
        -((MATRIX_SCALE * matrix @ (s - o) + shift + offsets).square() + 0.1 * offsets.square()).sum(dim=1).min().sqrt()
    )


def sme(s, r, o, shared):
    (left, right), (first, second) = (r @ shared["tensors"]).view(2, len(s), -1), shared["biases"]
    return (left @ s + first).dot(right @ o + second)


def capse(s, r, o, shared):
    maps = (shared["filters"] @ torch.stack([s, r, o, torch.ones_like(s)])).relu()
    return (shared["output"] @ maps.flatten() + shared["capsule_bias"][:, 0]).norm()


def projected(maps, o, shared):
    (mean, scale), (bias, gain) = shared["normalisation"], shared["affine"]
    return ((shared["projection"] @ maps.flatten() - mean) * scale * gain + bias).relu().dot(o)


def hyper(s, r, o, shared):
    return projected(conv1d(s[None], (shared["hypernetwork"] @ r).view(min(3, len(s)), -1).T[:, None]).T, o, shared)


def sacn(s, r, o, shared):
    return projected(conv1d(torch.stack([s, r[:-1]]), shared["filters"].view(-1, 2, 3), padding=1).relu(), o, shared)


FORMULAS = {
    "expressive": expressive,
    "expressive-functional": expressive,
    "hake": hake,
    "transg": transg,
    "ctransr": ctransr,
    "sme": sme,
    "capse": capse,
    "hyper": hyper,
    "sacn": sacn,
    "rgcn": lambda s, r, o, shared: (s * r[: len(s)] * o).sum(),
    "vrgcn": lambda s, r, o, shared: (s * r * o).sum(),
    "compgcn": lambda s, r, o, shared: (s * (shared["of_roles"] @ r) * o).sum(),
}
"""Those that test_pykeen.py does not compare."""


@pytest.mark.parametrize("dimension", [1, 5])
@pytest.mark.parametrize("name", MODELS)
def test_single_chunked_and_whole_scores_agree_with_the_formula(name, dimension):
    embedding = randomised(Embedding.untrained(load_model(name), (2501, 3), dimension, 0, CPU))
    if name == "expressive":
        embedding.roles[1, 4 * dimension :] += 3  # so wide that the triple is inside
    s, r, o = np.array([0, 7, 2500]), np.array([2, 1, 0]), np.array([2500, 1, 1024])
    single = [embedding.paired_scores(embedding.points(s[[n]]), r[n], embedding.points(o[[n]]))[0] for n in range(3)]
    found = [embedding.scorer()(s, r)[range(3), o], embedding.scorer(o)(s, r).diagonal()]
    found.append([embedding.scorer()(s[[n]], r[[n]])[0, o[n]] for n in range(3)])
    if not embedding.model.reciprocal:
        found.append(embedding.scorer(s)(o, r + 3).diagonal())
    by_role = embedding.model.relation_scores(embedding.points(s), embedding.points(o), embedding.roles)
    if by_role is not None:
        found.append(by_role[range(3), r])
    if name in FORMULAS:
        triples = zip(embedding.entities[s], embedding.roles[r], embedding.entities[o], strict=True)
        found.append([FORMULAS[name](*rows, embedding.model.shared).item() for rows in triples])
    np.testing.assert_allclose(found, [single] * len(found), atol=2e-4)


@pytest.mark.parametrize("name", ["vrgcn", "sacn"])
def test_an_encoder_gives_its_formula(name):
    links = random_links(30, 2, 200)
    embedding = randomised(Embedding.untrained(load_model(name), (31, 2), 4, 0, CPU))
    links = replace(links, vocabulary=replace(links.vocabulary, entities=np.arange(31)))  # the last has no link
    table, roles, heard = embedding.entities, embedding.roles, [[] for _ in range(31)]
    for s, r, o in links.all.tolist():
        heard[s].append(table[o] - roles[r] if name == "vrgcn" else table[o] * roles[r, -1])
        heard[o].append(table[s] + roles[r] if name == "vrgcn" else table[s] * roles[r + 2, -1])
    means = torch.stack([sum(own, torch.zeros(4)) / max(len(own), 1) for own in heard])
    expected = ((table + means) @ embedding.model.shared["matrix"].T).tanh()
    torch.testing.assert_close(Neighbours(links, embedding.model, CPU).encoded(embedding).entities, expected)


def test_sampled_neighbours_stand_for_all():
    links, count = random_links(30, 2, 200), 4000
    neighbours, own = Neighbours(links, load_model("vrgcn"), CPU), links.all[(links.all[:, ::2] == 0).any(axis=1)]
    others = np.concatenate([own[own[:, 0] == 0, 2], own[own[:, 2] == 0, 0]])
    edges = neighbours.sample(torch.zeros(count, dtype=torch.int64), Neighbours.draw(Lots(CPU, 0), count))
    shares = np.bincount(edges.others.flatten(), edges.weights.flatten(), 30) / count
    np.testing.assert_allclose(shares, np.bincount(others, minlength=30) / len(others), atol=0.005)


@pytest.mark.parametrize("curve", [RELU, LOG, SINE])
def test_the_curve_kernel_equals_its_torch_form(curve):
    torch.manual_seed(0)
    inputs = [torch.randn(rows, 19) for rows in (30, 13, 3)]
    inputs = [(part.exp() if curve == LOG else part).requires_grad_() for part in inputs]
    fused, plain = (form(*inputs, curve) for form in (curve_sums, curve_sums_in_torch))
    torch.testing.assert_close(fused, plain, rtol=1e-4, atol=2e-4)
    factors = torch.randn(3, 30, 13).relu()
    torch.testing.assert_close(*(torch.autograd.grad(x, inputs, factors) for x in (fused, plain)), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("name", ["expressive", "boxe"])
def test_the_band_kernel_equals_its_torch_form(name, paired):
    torch.manual_seed(0)
    model = load_model(name)
    weights = torch.randn(4, 19 * (6 if name == "expressive" else 4))
    weights[:2, -38:] += 4  # wide enough to hold some triples
    weights[:2, :-38] *= 0.1
    askers, answers = (0.3 * torch.randn(count, model.reals_per_dimension, 19) for count in (30, 30 if paired else 13))
    inputs = [part.requires_grad_() for part in (askers, model.role_table(weights), answers)]
    roles, factors = torch.randint(4, [30]), torch.randn(2, 30, 1 if paired else 13).relu()
    fused, plain = (form(*inputs, roles, paired, model.as_a_whole) for form in (band_squares, band_squares_in_torch))
    torch.testing.assert_close(fused, plain, rtol=1e-4, atol=1e-4)
    torch.testing.assert_close(*(torch.autograd.grad(x, inputs, factors) for x in (fused, plain)), rtol=1e-3, atol=1e-3)


def test_thinning_keeps_the_sum_and_has_no_bias():
    weights = torch.tensor([0.5, 0.02, 0.0, 0.08, 0.3, 0.1]).repeat(2000, 1)
    kept = thinned(weights, 2)
    assert (kept > 0).sum(dim=1).max() == 2
    torch.testing.assert_close(kept.sum(dim=1), torch.ones(2000))
    torch.testing.assert_close(kept.mean(dim=0), weights[0], atol=2e-3, rtol=0)


@pytest.mark.parametrize("name", MODELS)
def test_a_step_keeps_every_tensor_on_the_device(name, knowledge):
    """Torch's `meta` device takes the GPU's code path, and objects to a stray CPU tensor or to reading a value."""
    meta = torch.device("meta")
    embedding = Embedding.untrained(load_model(name), knowledge.vocabulary.sizes, 8, 0, meta)
    names = {"complex": ["nne-aer", "simple-plus", "transowl", "kale"], "expressive": ["geometry", "ruge", "sole"]}
    guidance = guidance_for(names.get(name, ["ontology", "equivalence"]), knowledge.background, embedding, np.inf)
    recipe = replace(Recipe.for_links(knowledge.links, embedding.model, 8, meta), negatives=32)
    with ThreadPoolExecutor(1) as pool:
        Stepper(embedding, knowledge.links, recipe, guidance, 0).step(0, pool)
    assert embedding.entities.is_meta and guidance


@pytest.mark.parametrize("name", MODELS)
def test_it_learns_and_saving_changes_nothing(name, knowledge):
    split = knowledge.split(0)
    epochs, dimension = (30, 64) if load_model(name).normalises else (12, 24)  # dropout needs room
    plan = Plan(validation=split.held_out, epochs=epochs)
    embedding, course = train(split.background, Learning(model=name, dimension=dimension), plan)
    assert course.best_mrr > 0.3
    learned = Learned(RuleSet(knowledge.graph), Embedded.of(embedding, knowledge.links))
    save_run(Path("run"), SavedModel.of(name, Trained(learned, 1, None), knowledge), Findings())
    loaded, queries = SavedModel.load(Path("run")).embedded().embedding, split.held_out.T[:2]
    np.testing.assert_array_equal(loaded.scorer()(*queries), embedding.scorer()(*queries))


def test_a_graph_network_is_synced_asked_and_updated(towns, monkeypatch, caplog):
    monkeypatch.setattr("rdfkge.prediction.learning._WANTED_HIDDEN", 200)  # two rehearsals
    monkeypatch.setattr("rdfkge.prediction.learning.MAX_EPOCHS", 30)
    data, options = Path("towns.ttl"), {"ontology": towns.ontology, "model": "sacn", "dimension": 24}
    data.write_text(towns.data.read_text())
    assert rdfkge.sync(data, **options).predicted > 80
    data.write_text(towns.data.read_text() + ":newcomer :worksAt :firm3 .\n")
    rdfkge.sync(data, **options)
    assert "Starting from the last model" in caplog.text
    assert rdfkge.predict(EX + "newcomer", "livesIn", top=1)[0].object == EX + "town3"


def test_sync_works_with_a_band_model_and_its_own_rules(towns, monkeypatch):
    monkeypatch.setattr("rdfkge.prediction.learning._WANTED_HIDDEN", 200)  # two rehearsals
    monkeypatch.setattr("rdfkge.prediction.learning.MAX_EPOCHS", 30)
    options = {"model": "expressive", "dimension": 24, "miner": "expressive", "guidance": "geometry"}
    result = rdfkge.sync(towns.data, ontology=towns.ontology, **options)
    found = {" ".join(item.triple).replace(f"<{EX}", ":").replace(">", "") for item in result.predictions}
    assert len(found & towns.withheld) > 60 and result.rules
