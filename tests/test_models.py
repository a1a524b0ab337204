"""What every model must do, and the kernels against their torch forms."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

import rdfkge
from rdfkge.embedding.adversarial import adversarial_gradient
from rdfkge.embedding.comparisons.band_kernel import band_squares, band_squares_in_torch
from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.guidance.methods import guidance_for
from rdfkge.embedding.models import MODELS, load_model
from rdfkge.embedding.recipe import Recipe
from rdfkge.embedding.sampling import thinned
from rdfkge.embedding.softmax import Contrast
from rdfkge.embedding.stepper import Stepper
from support import EX, knowledge_of

CPU = torch.device("cpu")


def band_distance(residuals, widths, inside):
    w = 2 * widths + 1
    return torch.where(inside, residuals / w, residuals * w - 0.5 * (w - 1) * (w - 1 / w))


def expressive(s, r, o):
    s, o, size = s.tanh(), o.tanh(), len(s)
    slopes, centres, widths = torch.cat([r, torch.zeros(6 * size - len(r))]).chunk(3)
    residuals, widths = (torch.cat([s, o]) - centres.tanh() - slopes * torch.cat([o, s])).abs(), widths.abs().tanh()
    return -band_distance(residuals, widths, (residuals <= widths).all()).norm()


def boxe(s, r, o):
    (s_position, s_bump), (o_position, o_bump), (centres, widths) = s.chunk(2), o.chunk(2), r.chunk(2)
    residuals = (torch.cat([s_position + o_bump, o_position + s_bump]) - centres).abs()
    return -band_distance(residuals, widths.abs(), residuals <= widths.abs()).view(2, -1).norm(dim=1).sum()


def numbers(row):
    return torch.view_as_complex(row.view(-1, 2))


def transh(s, r, o):
    shift, normal = r.chunk(2)
    projection = torch.eye(len(s)) - normal.outer(normal) / normal.dot(normal)
    return -(projection @ s + shift - projection @ o).norm()


def transd(s, r, o):
    shift, direction = r.chunk(2)
    s, o = ((direction.outer(second) + torch.eye(len(first))) @ first for first, second in (s.chunk(2), o.chunk(2)))
    return -(s + shift - o).norm()


FORMULAS = {
    "distmult": lambda s, r, o: (s * r * o).sum(),
    "cp": lambda s, r, o: (s[: len(r)] * r * o[len(r) :]).sum(),
    "hole": lambda s, r, o: sum(r[k] * s.dot(o.roll(-k)) for k in range(len(r))),
    "transh": transh,
    "transd": transd,
    "transf": lambda s, r, o: (s + r).dot(o) + s.dot(o - r),
    "complex": lambda s, r, o: (numbers(s) * numbers(r) * numbers(o).conj()).sum().real,
    "simple": lambda s, r, o: (s * r * torch.cat(o.chunk(2)[::-1])).sum(),
    "transe": lambda s, r, o: -(s + r - o).norm(),
    "transr": lambda s, r, o: -(r[len(s) :].view(len(s), -1) @ (s - o) + r[: len(s)]).norm(),
    "rotate": lambda s, r, o: -(numbers(s) * torch.exp(1j * r) - numbers(o)).norm(),
    "boxe": boxe,
    "expressive": expressive,
    "expressive-functional": expressive,
}


@pytest.mark.parametrize("name", MODELS)
def test_every_way_of_scoring_gives_the_published_formula(name):
    torch.manual_seed(0)
    embedding = Embedding.untrained(load_model(name), (2501, 3), 5, 0, CPU)
    embedding.entities.normal_(std=0.3), embedding.roles.normal_()
    if name == "expressive":
        embedding.roles[1, :20] *= 0.1
        embedding.roles[1, 20:] += 3  # so wide that the triple is inside
    s, r, o = np.array([0, 7, 2500]), np.array([0, 1, 2]), np.array([2500, 1, 1024])
    expected = [
        FORMULAS[name](*rows)
        for rows in zip(embedding.entities[s], embedding.roles[r], embedding.entities[o], strict=True)
    ]
    paired = [embedding.paired_scores(embedding.points(s), role, embedding.points(o))[role] for role in range(3)]
    found = [paired, embedding.scorer()(s, r)[range(3), o], embedding.scorer(o)(s, r).diagonal()]
    if not embedding.model.reciprocal:
        found.append(embedding.scorer(s)(o, r + 3).diagonal())
    by_role = embedding.model.relation_scores(embedding.points(s), embedding.points(o), embedding.roles)
    if by_role is not None:
        found.append(by_role.diagonal())
    np.testing.assert_allclose(found, [expected] * len(found), atol=1e-4)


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


def test_the_self_adversarial_gradient_is_that_of_its_loss():
    torch.manual_seed(0)
    positives, scores = (torch.randn(*shape).sub(3).requires_grad_() for shape in ([9], [9, 20]))
    contrast = Contrast(torch.arange(20), torch.full([9], 99), torch.zeros(1, 20), torch.zeros(9, dtype=torch.int64))
    shares, log_sigmoid = (2 * scores).softmax(dim=1).detach(), torch.nn.functional.logsigmoid
    loss = -log_sigmoid(3 + positives).sum() - (shares * log_sigmoid(-3 - scores)).sum()
    expected = torch.autograd.grad(loss, [positives, scores])
    torch.testing.assert_close(adversarial_gradient(positives.detach(), scores.detach(), contrast, 3, 2), expected)


def test_thinning_keeps_the_sum_and_has_no_bias():
    weights = torch.tensor([0.5, 0.02, 0.0, 0.08, 0.3, 0.1]).repeat(2000, 1)
    kept = thinned(weights, 2)
    assert (kept > 0).sum(dim=1).max() == 2
    torch.testing.assert_close(kept.sum(dim=1), torch.ones(2000))
    torch.testing.assert_close(kept.mean(dim=0), weights[0], atol=2e-3, rtol=0)


@pytest.mark.parametrize("name", MODELS)
def test_a_step_keeps_every_tensor_on_the_device(name, towns):
    """Torch's `meta` device takes the GPU's code path, and objects to a stray CPU tensor or to reading a value."""
    knowledge, meta = knowledge_of(towns.data, towns.ontology), torch.device("meta")
    embedding = Embedding.untrained(load_model(name), knowledge.vocabulary.sizes, 8, 0, meta)
    names = {"complex": ["nne-aer", "simple-plus", "transowl", "kale"], "expressive": ["geometry", "ruge", "sole"]}
    guidance = guidance_for(names.get(name, ["ontology", "equivalence"]), knowledge.background, embedding, np.inf)
    recipe = replace(Recipe.for_links(knowledge.links, embedding.model, 8, meta), negatives=32)
    with ThreadPoolExecutor(1) as pool:
        Stepper(embedding, knowledge.links, recipe, guidance, 0).step(0, pool)
    assert embedding.entities.is_meta and guidance


@pytest.mark.parametrize("name", MODELS)
def test_it_learns_and_is_saved(name, towns):
    result = rdfkge.train(towns.data, ontology=towns.ontology, model=name, dimension=24, predictor="embedding")
    assert result.held_out["mrr"] > 0.3
    missing = [fact.split() for fact in sorted(towns.withheld) if ":livesIn" in fact][:20]
    assert np.mean([rdfkge.predict(EX + s[1:], "livesIn", top=1)[0].object == EX + o[1:] for s, _, o in missing]) > 0.8


def test_sync_works_with_a_band_model_and_its_own_rules(towns, monkeypatch):
    monkeypatch.setattr("rdfkge.prediction.learning._WANTED_HIDDEN", 200)  # two rehearsals
    options = {"model": "expressive", "dimension": 24, "miner": "expressive", "guidance": "geometry"}
    result = rdfkge.sync(towns.data, ontology=towns.ontology, **options)
    found = {" ".join(item.triple).replace(f"<{EX}", ":").replace(">", "") for item in result.predictions}
    assert len(found & towns.withheld) > 60 and result.rules
