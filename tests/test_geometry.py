"""ExpressivE's parallelograms: the paper's Table 1, reading rules from them, putting rules in, and pictures."""

import json
import random
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread

import rdfkge
from rdfkge import InputError
from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.guidance.geometry import faults
from rdfkge.embedding.models import load_model
from rdfkge.embedding.parallelograms import Parallelograms
from rdfkge.embedding.region_rules import read_rules
from rdfkge.embedding.regions import Regions
from rdfkge.embedding.trainer import Plan, train
from rdfkge.schema.role_rules import RoleRule, Shape
from rdfkge.settings import Learning
from support import command, knowledge_of, turtle

MODEL = load_model("expressive")
POINTS = torch.rand(400, 1, generator=torch.Generator().manual_seed(0)) * 1.9 - 0.95


def relation(centres, widths, slopes=(0.0, 0.0)):
    """In one dimension."""
    return [*slopes, *np.arctanh(centres), *np.arctanh(widths)]


def embedding_of(*relations):
    return Embedding(MODEL, POINTS.atanh(), torch.tensor(relations, dtype=torch.float32))


def truths(*relations):
    """For each relation, by subject and object: whether the model takes the triple to be true."""
    shapes, pairs = (
        MODEL.parallelograms(embedding_of(*relations).roles),
        torch.cartesian_prod(POINTS[:, 0], POINTS[:, 0]),
    )
    held = [
        shapes.of(torch.tensor([r])).holds(pairs[:, :1], pairs[:, 1:]).view(400, 400) for r in range(len(relations))
    ]
    assert all(table.any() and not table.all() for table in held)
    return held


def implies(body, head):
    return bool(body.any() and not (body & ~head).any())


def chained(first, second):
    return first.float() @ second.float() > 0


SYMMETRIC = relation((0.2, 0.2), (0.2, 0.2), (-0.5, -0.5))
LEFT = relation((-0.5, 0.4), (0.2, 0.25), (0.1, 0.3))
MIRRORED = relation((0.4, -0.5), (0.25, 0.2), (0.3, 0.1))
AROUND_LEFT = relation((-0.5, 0.4), (0.35, 0.4), (0.1, 0.3))
UPRIGHT, FLAT, CROSSING = relation((0, 0), (0.1, 0.8)), relation((0, 0), (0.8, 0.1)), relation((0, 0), (0.15, 0.15))
FIRST, SECOND = relation((-0.5, 0), (0.2, 0.2)), relation((0, 0.5), (0.3, 0.2))
DEFINED, WIDER = relation((-0.5, 0.5), (0.2, 0.2)), relation((-0.5, 0.5), (0.4, 0.4))


def test_symmetry():
    (p,) = truths(SYMMETRIC)
    assert torch.equal(p, p.T)


def test_anti_symmetry():
    (p,) = truths(LEFT)
    assert implies(p, ~p.T)


def test_inversion():
    p, q = truths(LEFT, MIRRORED)
    assert torch.equal(p, q.T) and not torch.equal(p, q)


def test_hierarchy():
    p, q = truths(LEFT, AROUND_LEFT)
    assert implies(p, q) and not implies(q, p)


def test_intersection():
    p, q, r = truths(UPRIGHT, FLAT, CROSSING)
    assert implies(p & q, r) and not implies(p, r) and not implies(q, r) and not implies(r, p)


def test_mutual_exclusion():
    p, q = truths(LEFT, CROSSING)
    assert implies(p, ~q)


def test_compositional_definition():
    p, q, r = truths(FIRST, SECOND, DEFINED)
    assert torch.equal(chained(p, q), r) and not implies(chained(q, p), r)


def test_general_composition_of_sloped_relations_beside_a_hierarchy():
    slanted = relation((-0.2, 0.3), (0.1, 0.15), (0.5, 0.4)), relation((0.1, 0.2), (0.2, 0.1), (0.6, -0.3))
    shapes = MODEL.parallelograms(embedding_of(*slanted).roles)
    slopes, centres, widths = (
        part.flatten().tolist() for part in shapes.of(torch.tensor([0])).then(shapes.of(torch.tensor([1])))
    )
    heads = [relation(centres, np.add(widths, more), slopes) for more in (0.05, 0.2)]
    p, q, r, above = truths(*slanted, *heads)
    assert implies(chained(p, q), r) and not implies(r, chained(p, q)) and implies(r, above)


def test_the_score_is_best_inside():
    (p,) = truths(LEFT)
    scores = torch.from_numpy(embedding_of(LEFT).scorer()(np.arange(400), np.zeros(400, int)))
    assert scores[p].min() > scores[~p].max() - 0.1 and scores[p].mean() > scores[~p].mean() + 0.5


@given(st.integers(0, 10_000), st.sampled_from(Shape))
def test_a_rule_without_penalty_holds_of_all_points(seed, shape):
    torch.manual_seed(seed)
    count, (x, y, z) = 3000, torch.rand(3, 50, 1, 1) * 2 - 1

    def some(widest):
        return Parallelograms(
            0.15 * torch.randn(count, 2, 1), 0.3 * torch.randn(count, 2, 1), widest * torch.rand(count, 2, 1)
        )

    p, q, r = some(0.4), some(0.4), some(1.5)
    shapes, broken = {
        Shape.IMPLICATION: ((p, r), p.holds(x, y) & ~r.holds(x, y)),
        Shape.COMPOSITION: ((p, q, r), p.holds(x, z) & q.holds(z, y) & ~r.holds(x, y)),
        Shape.INTERSECTION: ((p, q, r), p.holds(x, y) & q.holds(x, y) & ~r.holds(x, y)),
        Shape.EXCLUSION: ((p, q), p.holds(x, y) & q.holds(x, y)),
    }[shape]
    free = faults(shape, *shapes) == 0
    assert free.any() and broken.any() and not broken[:, free].any()


def read_from(*relations):
    links = np.concatenate([np.insert(np.argwhere(p.numpy()), 1, r, axis=1) for r, p in enumerate(truths(*relations))])
    roles = 2 * len(relations)
    return dict(read_rules(Regions(embedding_of(*relations), links), np.ones((roles, roles)), np.ones(roles, bool)))


def test_constructed_rules_are_read_with_degree_one():
    relations = SYMMETRIC, LEFT, MIRRORED, AROUND_LEFT, UPRIGHT, FLAT, CROSSING, FIRST, SECOND, WIDER
    degrees = read_from(*relations)
    held = [
        RoleRule(Shape.IMPLICATION, (10,), 0),
        RoleRule(Shape.IMPLICATION, (11,), 2),
        RoleRule(Shape.IMPLICATION, (1,), 3),
        RoleRule(Shape.EXCLUSION, (11, 1)),
        RoleRule(Shape.EXCLUSION, (6, 1)),
    ]
    assert [degrees[rule] for rule in held] == [1] * len(held)
    assert (
        degrees.get(RoleRule(Shape.IMPLICATION, (3,), 1), 0) < 0.6 and RoleRule(Shape.EXCLUSION, (1, 3)) not in degrees
    )
    for three, rule in ((relations[4:7], Shape.INTERSECTION), (relations[7:], Shape.COMPOSITION)):
        assert read_from(*three)[RoleRule(rule, (0, 1), 2)] == 1


@pytest.fixture(scope="module")
def clans(tmp_path_factory):
    """Each pattern holds of some relations."""
    lots, facts = random.Random(1), set()
    for clan in range(120):
        mother, father, *children = (f":p{clan}_{number}" for number in range(5))
        facts |= {f"{mother} :spouse {father}", f"{father} :spouse {mother}"}
        facts |= {f"{person} :livesIn :town{clan % 30}" for person in (mother, father, *children)}
        for child in children:
            facts |= {f"{child} :mother {mother}", f"{child} :parent {mother}", f"{child} :parent {father}"}
            facts |= {f"{mother} :child {child}", f"{father} :child {child}"}
        for child, parent in ((child, parent) for child in children for parent in (mother, father)):
            likes, visits = lots.random() < 0.5, lots.random() < 0.5
            chosen = {"likes": likes, "visits": visits, "helps": likes and visits, "avoids": not visits}
            facts |= {f"{child} :{name} {parent}" for name, holds in chosen.items() if holds}
    return turtle(" .\n".join(sorted(facts)) + " .\n", tmp_path_factory.mktemp("clans") / "clans.ttl")


def test_each_pattern_is_read_from_a_trained_model_and_counted(clans):
    printed = command("rules", clans, "--miner", "expressive", "--dimension", 48, "--json", "-o", "rules.json")
    found = {rule["text"]: rule for rule in json.loads(printed.stdout)["rules"]}
    expected = {
        "?y spouse ?x ⇒ ?x spouse ?y": ("symmetry", 240),
        "?y mother ?x ⇒ not ?x mother ?y": ("anti-symmetry", 360),
        "?y child ?x ⇒ ?x parent ?y": ("inversion", 720),
        "?x mother ?y ⇒ ?x parent ?y": ("hierarchy", 360),
        "?x mother ?a ∧ ?a livesIn ?y ⇒ ?x livesIn ?y": ("composition", 360),
    }
    assert {text: (found[text]["pattern"], found[text]["support"]) for text in expected} == expected
    assert all(found[text]["standard_confidence"] == 1 and 0.5 <= found[text]["degree"] <= 1 for text in expected)
    exact = {(rule["pattern"], rule["text"].split()[-2]) for rule in found.values() if rule["standard_confidence"] == 1}
    assert ("intersection", "helps") in exact and any(pattern == "mutual exclusion" for pattern, _ in exact)
    assert rdfkge.rules(clans, rules="rules.json", miner="none").found > 20


def test_axioms_shape_the_parallelograms(clans):
    axioms = """:spouse a owl:SymmetricProperty . :mother rdfs:subPropertyOf :parent ; a owl:AsymmetricProperty .
        :livesIn owl:propertyChainAxiom ( :mother :livesIn ) . :visits owl:propertyDisjointWith :avoids ."""
    background = knowledge_of(clans, turtle(axioms)).background

    def total_faults(guidance):
        embedding, _ = train(
            background, Learning(model="expressive", dimension=24, guidance=(guidance,)), Plan(epochs=30)
        )
        shapes, totals = MODEL.parallelograms(MODEL.both_ways(embedding.roles)), {}
        for rule in background.guidelines.axioms:
            fault = faults(rule.shape, *(shapes.of(torch.tensor([role])) for role in rule.roles))
            totals[rule.shape] = totals.get(rule.shape, 0) + fault.item()
        return totals

    guided, plain = total_faults("geometry"), total_faults("none")
    assert guided.keys() == {Shape.IMPLICATION, Shape.COMPOSITION, Shape.EXCLUSION}
    assert all(guided[shape] <= plain[shape] / 4 for shape in guided), (guided, plain)


def test_plot_writes_svg_and_png(clans):
    labels = turtle(':spouse rdfs:label "costs $1 <b>&</b> $2" .', "labels.ttl")
    rdfkge.train(clans, labels, model="expressive", dimension=8, predictor="embedding", time="2s")
    assert "Drew costs $1" in command("plot", "spouse", "mother", "--subspace", 2).stdout
    texts = {
        "".join(node.itertext()) for node in ElementTree.parse("parallelograms.svg").iter() if node.tag.endswith("text")
    }
    assert {"costs $1 <b>&</b> $2", "mother", "Dimension 2"} <= texts
    result = rdfkge.plot(output="Picture.PNG")
    assert len(result.predicates) == 4 and len(result.subspaces) == 3 and imread("Picture.PNG").std() > 0.02
    for arguments, message in [({"subspace": 9}, "1 to 8"), ({"output": "a.pdf"}, r"\.svg or \.png")]:
        with pytest.raises(InputError, match=message):
            rdfkge.plot(**arguments)
    with pytest.raises(InputError, match="unknown predicate"):
        rdfkge.plot("nothing")


def test_other_models_have_no_geometry():
    Path("few.tsv").write_text("a\tp\tb\nb\tp\tc\n")
    rdfkge.train("few.tsv")
    with pytest.raises(InputError, match="--model expressive"):
        rdfkge.plot()
    with pytest.raises(InputError, match="needs --model expressive"):
        rdfkge.sync("few.tsv", miner="expressive")
    assert rdfkge.rules("few.tsv", miner="expressive").found == 0
