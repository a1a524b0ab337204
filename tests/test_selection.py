"""Selection by integer programming, and suspect source facts."""

import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rdfkge
from rdfkge.graph.labels import Labels
from rdfkge.prediction.integer_program import IntegerProgram
from rdfkge.prediction.selection import select
from rdfkge.schema.closure import Closure
from support import EX, command, knowledge_of, number, rows, turtle

groups = st.lists(st.sets(st.integers(0, 7), min_size=1, max_size=4), max_size=4)
pairs = st.lists(st.lists(st.integers(0, 7), min_size=2, max_size=2, unique=True), max_size=3)


@given(st.lists(st.integers(-3, 9), min_size=8, max_size=8), groups, groups, pairs)
def test_the_program_finds_the_optimum(weights, conflicts, exclusive, implications):
    program = IntegerProgram(np.array(weights))
    for add, sets in ((program.not_all, conflicts), (program.at_most_one, exclusive)):
        for items in sets:
            add(items)
    for pair in implications:
        program.implies(*pair)

    def allowed(x):
        return (
            not any(x[list(items)].all() for items in conflicts)
            and all(x[list(items)].sum() <= 1 for items in exclusive)
            and all(x[item] <= x[consequence] for item, consequence in implications)
        )

    chosen = program.solve(np.zeros(8, bool))
    assert allowed(chosen)
    assert chosen @ weights == max(x @ weights for x in map(np.array, product([0, 1], repeat=8)) if allowed(x))


SCHEMA = """:spouse a owl:FunctionalProperty , owl:InverseFunctionalProperty ; rdfs:subPropertyOf :knows .
    :boss a owl:AsymmetricProperty ; rdfs:range :Adult ; owl:propertyDisjointWith :knows .
    :minds rdfs:range :Child . :Adult owl:disjointWith :Child . :e5 a :Child .
    :u :spouse :v . :u :boss :w . :u :minds :v . :e0 :near :e1 , :e2 , :e3 , :e4 , :e5 ."""


def selected(knowledge, candidates, method):
    links = np.array(
        [
            [number(knowledge, s, "entities"), number(knowledge, p), number(knowledge, o, "entities")]
            for s, p, o in candidates
        ]
    )
    confidence, source = np.array(list(candidates.values())), knowledge.source
    selection = select(knowledge, Labels(source.terms, source.triples), links, confidence, confidence, method)
    kept = [n for n, refusal in enumerate(selection.refusals) if refusal is None]
    return [selection.triples[n] for n in kept], selection.confidence[kept].sum()


def test_two_likely_marriages_beat_one_likelier():
    knowledge = knowledge_of(turtle(SCHEMA))
    candidates = {
        ("e0", "spouse", "e1"): 0.9,
        ("e0", "spouse", "e2"): 0.8,
        ("e3", "spouse", "e1"): 0.7,
        ("e0", "boss", "e5"): 0.95,
    }
    assert [selected(knowledge, candidates, method)[1] for method in ("greedy", "ilp")] == pytest.approx([0.9, 1.5])


@pytest.mark.parametrize("seed", range(12))
def test_the_selection_is_the_best_consistent_one(seed):
    knowledge, lots = knowledge_of(turtle(SCHEMA)), random.Random(seed)
    possible = list(
        product([f"e{n}" for n in range(3)], ["spouse", "knows", "boss", "minds"], ["e0", "e1", "e2", "e5"])
    )
    candidates = {triple: lots.uniform(0.5, 1) for triple in lots.sample(possible, 9)}
    terms, engine = knowledge.source.terms, knowledge.closure.engine

    def fits(triples):
        before = engine.mark()
        result = all(engine.try_adding(triple, terms.mask([])) is None for triple in triples)
        engine.cut_back(before)
        return result

    weights = {tuple(terms[f"<{EX}{name}>"] for name in triple): weight for triple, weight in candidates.items()}
    subsets = ([t for t, taken in zip(weights, x, strict=True) if taken] for x in product([0, 1], repeat=9))
    best = max(sum(map(weights.get, subset)) for subset in subsets if fits(subset))
    chosen, total = selected(knowledge, candidates, "ilp")
    assert total == pytest.approx(best) and total >= selected(knowledge, candidates, "greedy")[1] - 1e-9
    assert not len(Closure(terms, np.concatenate([knowledge.source.triples, chosen]), merge=False).engine.clashes())


def test_wrong_facts_are_published_as_suspects(towns):
    lines, planted = towns.data.read_text().splitlines(), set()
    for place in [place for place, line in enumerate(lines) if " :speaks " in line][::40]:
        person, _, language, _ = lines[place].split()
        lines[place] = f"{person} :speaks :language{(int(language[-1]) + 2) % 5} ."
        planted.add(tuple(EX + word[1:] for word in lines[place].split()[:3]))
    person, _, town, _ = next(line for line in lines if " :livesIn " in line).split()
    second_home = EX + person[1:], f"{EX}livesIn", f"{EX}town{(int(town[-1]) + 1) % 10}"
    data = turtle("\n".join([*lines, "<{}> <{}> <{}> .".format(*second_home)]))

    printed = command("sync", data, "--ontology", towns.ontology, "--selection", "ILP")
    assert "suspect source facts" in printed.stdout
    suspects = {row[-3:]: row[:5] for row in rows("suspects")}
    assert len(planted & suspects.keys()) > max(len(planted), len(suspects)) / 2
    assert "two values of a functional property" in suspects[second_home][4] and float(suspects[second_home][0]) > 0.9
    assert (second_home[0], second_home[1], EX + town[1:]) not in suspects
    assert len(rows("violations")) == 1
    assert rdfkge.sync(data, ontology=towns.ontology, selection="ilp").suspects == len(suspects)
