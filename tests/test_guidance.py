"""Each method of guidance does what it promises."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
import torch

import rdfkge
from rdfkge import InputError
from rdfkge.embedding.trainer import Plan, train
from rdfkge.evaluation.ranking import filtered_ranks
from rdfkge.schema.role_rules import RoleRule, Shape
from rdfkge.settings import Learning
from support import EX, command, knowledge_of, number, rows, turtle


def trained(knowledge, guidance, model="complex", epochs=12):
    learning = Learning(model=model, guidance=(guidance,), dimension=16, device="cpu")
    return train(knowledge.background, learning, Plan(epochs=epochs))[0]


def all_scores(embedding, role):
    everything = np.arange(len(embedding.entities))
    return embedding.scorer()(everything, np.full(len(everything), role))


def random_pairs(seed, count, things=300):
    lots = random.Random(seed)
    return sorted({tuple(f":e{end}" for end in lots.sample(range(things), 2)) for _ in range(count)})


def graph(schema="", **pairs):
    facts = [f"{s} :{name} {o} ." for name, own in pairs.items() for s, o in own]
    return knowledge_of(turtle(schema + "\n".join(facts)))


def reciprocal_rank(embedding, knowledge, name, pairs):
    links = [
        [number(knowledge, s[1:], "entities"), number(knowledge, name), number(knowledge, o[1:], "entities")]
        for s, o in pairs
    ]
    return np.mean(1 / filtered_ranks(embedding.scorer(), np.array(links), knowledge.graph.known))


def test_axioms_become_rules_about_roles():
    axioms = """:p a owl:TransitiveProperty , owl:AsymmetricProperty ; owl:inverseOf :q .
        :r owl:propertyChainAxiom ( :p [ owl:inverseOf :p ] ) ; a owl:InverseFunctionalProperty ."""
    knowledge = graph(axioms + ":a :p :b .", r=[(":c", ":d")])
    p, q, r = (number(knowledge, name) for name in "pqr")
    rules = {version for rule in knowledge.guidelines.axioms for version in (rule, rule.backwards(6))}
    expected = [(Shape.COMPOSITION, (p, p), p), (Shape.IMPLICATION, (p + 3,), q), (Shape.EXCLUSION, (p + 3, p))]
    assert {RoleRule(*parts) for parts in expected} <= rules
    assert np.flatnonzero(knowledge.guidelines.functional).tolist() == [r + 3]


@pytest.mark.parametrize("model", ["complex", "simple"])
def test_nne_aer_keeps_a_subproperty_under_its_parent(model):
    knowledge = graph(":p rdfs:subPropertyOf :q .", p=random_pairs(0, 500), q=random_pairs(1, 500))
    p, q = number(knowledge, "p"), number(knowledge, "q")
    guided, plain = (trained(knowledge, name, model, 40) for name in ("nne-aer", "none"))
    assert guided.entities.min() >= 0 and guided.entities.max() <= 1
    for offset in (0, 2):
        assert (all_scores(guided, p + offset) <= all_scores(guided, q + offset) + 1e-5).all()
    assert (all_scores(plain, p) > all_scores(plain, q)).mean() > 0.2
    assert reciprocal_rank(guided, knowledge, "p", random_pairs(0, 500)) > 0.1


def test_nne_aer_follows_a_mined_implication_approximately():
    pairs = random_pairs(0, 500)
    knowledge = graph(p=pairs, q=pairs[40:] + random_pairs(1, 500))

    def excess(name):
        embedding = trained(knowledge, name)
        return np.maximum(
            all_scores(embedding, number(knowledge, "p")) - all_scores(embedding, number(knowledge, "q")), 0
        ).mean()

    assert excess("nne-aer") < excess("simple-plus") / 3


@pytest.mark.parametrize("model", ["simple", "complex"])
@pytest.mark.parametrize("epochs", [1, 10])
def test_simple_plus_has_subsumption_for_every_pair(model, epochs):
    schema = ":p rdfs:subPropertyOf :q , :r . :q rdfs:subPropertyOf :s ."
    schema += ":A rdfs:subClassOf :B , :C . :B rdfs:subClassOf :D ."
    schema += "".join(f":e{thing} a :{'ABCD'[thing % 4]} ." for thing in range(300))
    knowledge = graph(schema, **{name: random_pairs(seed, 200) for seed, name in enumerate("pqrs")})
    embedding = trained(knowledge, "simple-plus", model, epochs)
    for lower, higher in ("pq", "pr", "qs", "ps"):
        low, high = (all_scores(embedding, number(knowledge, name)) for name in (lower, higher))
        assert (low <= high + 1e-5).all() and (low < high).any()
    membership = all_scores(embedding, knowledge.graph.type_relation)
    for lower, higher in ("AB", "AC", "BD", "AD"):
        low, high = (membership[:, number(knowledge, name, "entities")] for name in (lower, higher))
        assert (low <= high + 1e-5).all() and (low < high).any()


@pytest.mark.parametrize("model", ["complex", "transe", "rotate", "expressive"])
def test_equivalence_ties_axioms_hard_and_mined_rules_softly(model):
    near = random_pairs(3, 500)
    schema = ":p owl:equivalentProperty :q ; owl:inverseOf :r ."
    knowledge = graph(
        schema, p=random_pairs(0, 200), q=random_pairs(1, 200), r=random_pairs(2, 200), s=near[30:], t=near[:-30]
    )
    p, q, r, s, t = (number(knowledge, name) for name in "pqrst")
    guided, plain = (trained(knowledge, name, model, 6) for name in ("equivalence", "none"))

    def difference(embedding, first, second):
        return np.abs(all_scores(embedding, first) - all_scores(embedding, second)).mean()

    assert difference(guided, p, q) < 1e-4 and difference(guided, p, r + 5) < 1e-4 < difference(plain, p, q) / 100
    assert 0 < difference(guided, s, t) < difference(plain, s, t) / 2


@pytest.mark.parametrize("model", ["transe", "transr"])
def test_transowl_uses_axioms_and_the_ontologys_negatives(model, towns):
    classes = turtle(":Trade0 rdfs:subClassOf :Craft . :Trade1 rdfs:subClassOf :Craft .")
    knowledge = knowledge_of(towns.data, towns.ontology, classes)
    guidelines, employs = knowledge.guidelines, number(knowledge, "employs")
    s, r, o = knowledge.links.entailed[knowledge.links.entailed[:, 1] == employs].T
    ruled_out = guidelines.ruled_out[employs, guidelines.kind_of_entity]

    def measure(name):
        embedding = trained(knowledge, name, model)
        scores, (lower, higher) = embedding.scorer()(s, r), embedding.entities[guidelines.subclasses.T]
        nearness = (lower - higher).norm(dim=1).mean() / torch.cdist(lower, embedding.entities).mean()
        return (scores[range(len(s)), o] - scores[:, ruled_out].max(axis=1)).mean(), nearness

    (lead, distance), (plain_lead, plain_distance) = measure("transowl"), measure("none")
    assert lead > plain_lead + 0.5 and distance < 0.8 * plain_distance


@pytest.mark.parametrize("model", ["complex", "transe"])
def test_reasonkge_halves_the_inconsistent_answers(model):
    lots = random.Random(0)
    facts = [
        f"e{thing}\t{name}\t{name}{lots.randrange(200)}\n"
        for thing in range(300)
        for name in ("likes", "owns", "wants")
    ]
    lots.shuffle(facts)
    for name, part in {"train": facts[150:], "test": facts[:150]}.items():
        Path(f"{name}.tsv").write_text("".join(part))
    ontology = "".join(f":{name} rdfs:domain :P ; rdfs:range :{name[0]} . " for name in ("likes", "owns", "wants"))
    options = {"ontology": turtle(ontology + "[] a owl:AllDisjointClasses ; owl:members ( :P :l :o :w ) ."), "base": EX}
    guided, plain = (
        rdfkge.evaluate(
            "train.tsv", "train.tsv", "test.tsv", predictor="embedding", model=model, guidance=name, **options
        )
        for name in ("reasonkge", "none")
    )
    assert plain.inconsistent_at_10 > 0.01 and guided.inconsistent_at_10 < plain.inconsistent_at_10 / 2


def composed(first, second):
    return sorted({(x, y) for x, z in first for middle, y in second if z == middle and x != y})


def chain(share, seed):
    """Random p and q, the share of their composition that is stated, and the rest of it."""
    p, q = random_pairs(2 * seed, 600), random_pairs(2 * seed + 1, 400)
    heads = composed(p, q)
    random.Random(seed).shuffle(heads)
    return p, q, heads[: int(share * len(heads))], heads[int(share * len(heads)) :]


@pytest.mark.parametrize("model", ["complex", "rotate"])
@pytest.mark.parametrize("name", ["kale", "ruge", "sole"])
def test_withheld_rule_heads_rise(name, model):
    p, q, stated, withheld = chain(0.9, 0)
    knowledge = graph(p=p, q=q, r=stated)
    embeddings = (trained(knowledge, guidance, model, 30) for guidance in (name, "none"))
    guided, plain = (reciprocal_rank(embedding, knowledge, "r", withheld) for embedding in embeddings)
    assert guided > 1.4 * plain


def test_ruge_raises_heads_in_step_with_confidence():
    (p, q, r, sure), (s, t, u, unsure) = chain(0.9, 0), chain(0.55, 1)
    knowledge = graph(p=p, q=q, r=r, s=s, t=t, u=u)
    guided, plain = (trained(knowledge, name) for name in ("ruge", "none"))
    gains = [
        reciprocal_rank(guided, knowledge, *heads) - reciprocal_rank(plain, knowledge, *heads)
        for heads in (("r", sure), ("u", unsure))
    ]
    assert gains[0] > gains[1] > 0


def test_sole_raises_heads_that_need_two_steps():
    p, q, r, withheld = chain(0.9, 0)
    s = random_pairs(5, 300)
    knowledge = graph(p=p, q=q, r=r, s=s, t=composed(r, s))
    far = sorted({*composed(withheld, s)} - {*composed(r, s)})
    sole, ruge, plain = (reciprocal_rank(trained(knowledge, n), knowledge, "t", far) for n in ("sole", "ruge", "none"))
    assert sole > 1.5 * max(ruge, plain)


@pytest.mark.parametrize(
    ("guidance", "model", "reason"),
    [
        ("nne-aer", "transe", "rises with a relation's weights.*complex or simple or distmult"),
        ("simple-plus", "rotate", "rises with"),
        ("geometry", "expressive-functional", "with a width.*--model expressive$"),
        ("kael", "complex", "did you mean 'kale'"),
        (["none", "kale"], "complex", "the only guidance"),
    ],
)
def test_a_misfit_is_refused_before_reading(guidance, model, reason):
    with pytest.raises(InputError, match=reason):
        rdfkge.sync("absent.ttl", guidance=guidance, model=model)


def test_several_names_follow_one_option_and_need_nothing_to_work_on():
    Path("few.tsv").write_text("a\tp\tb\nb\tp\tc\n")
    names = ["kale", "RUGE", "sole", "reasonkge", "transowl", "equivalence", "nne-aer", "simple-plus"]
    assert command("sync", "--guidance", *names, "few.tsv").returncode == 0
    ((settings,),) = rows("SELECT ?settings { GRAPH ?g { ?run kge:settings ?settings } }")
    assert json.loads(settings)["guidance"] == sorted(map(str.lower, names))
