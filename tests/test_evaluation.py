"""Tie rules, breakdowns and audits."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

import rdfkge
from rdfkge import InputError
from rdfkge.evaluation.breakdown import Breakdown
from rdfkge.evaluation.ranking import rank_bounds, with_ties
from rdfkge.graph.adjacency import Adjacency
from support import DATA, command, needs_data, triples_in


@given(st.lists(st.integers(0, 3), min_size=6, max_size=6))
def test_tie_rules_agree_with_scipy(row):
    link = np.array([[0, 0, 3]])
    bounds = rank_bounds(
        lambda entities, _: np.tile(np.array(row, np.float32), (len(entities), 1)), link, Adjacency(link, 6, 1)
    )
    for rule, method in {"best": "min", "worst": "max", "mean": "average"}.items():
        assert with_ties(bounds, rule, 0).tolist() == rankdata(-np.array(row), method)[[3, 0]].tolist()
    assert set(with_ties(np.tile(bounds[:1], (200, 1)), "random", 0)) == set(range(bounds[0, 0], bounds[0, 1] + 1))


def test_a_breakdown():
    training = np.array([[n, 0, 200] for n in range(150)] + [[n, 1, n + 1] for n in range(0, 10, 2)])
    found = Breakdown.of(
        np.array([1, 2, 4, 10.0]), np.array([[150, 0, 200], [1, 1, 2]]), Adjacency(training, 201, 2), ["in", "next"]
    )

    def mrrs(groups):
        return {name: (group["queries"], group["mrr"]) for name, group in groups.items()}

    assert mrrs(found.by_relation) == {"in": (2, 0.625), "next": (2, 0.3)}
    assert mrrs(found.by_cardinality) == {
        "N-1, object": (1, 1),
        "N-1, subject": (1, 0.25),
        "1-1, object": (1, 0.5),
        "1-1, subject": (1, 0.1),
    }
    assert mrrs(found.by_degree) == {"0": (1, 0.25), "1-3": (2, 0.3), "101-1000": (1, 1)}
    assert found.without_hubs["mrr"] == 0.3


def write_split(train, valid, test):
    for name, facts in {"train": train, "valid": valid, "test": test}.items():
        Path(f"{name}.tsv").write_text("".join("\t".join(map(str, fact)) + "\n" for fact in facts))
    return {name: f"{name}.tsv" for name in ("train", "valid", "test")}


def test_a_predictor_that_knows_nothing_is_flattered_only_on_request():
    files = write_split([(n, "p", n + 100) for n in range(20)], [(0, "p", 101)], [(1, "p", 102)])
    results = {
        rule: rdfkge.evaluate(**files, predictor="rules", miner="none", ties=rule) for rule in (None, "BEST", "worst")
    }
    assert results["BEST"].mean_rank < results[None].mean_rank < results["worst"].mean_rank
    assert (results[None].ties, results[None].tied_share) == ("mean rank", 1)
    shown = command(
        "evaluate", *(f"--{name}={path}" for name, path in files.items()), "--predictor=rules", "--breakdown"
    )
    assert "1-1, subject" in shown.stdout and "100.0% of the answers" in shown.stdout


def test_an_audit_finds_each_kind_and_cleans_the_split():
    pairs = [(f"a{n}", f"b{n}") for n in range(30)]
    facts = [(s, p, o) for s, o in pairs for p in ("holds", "keeps")] + [(o, "heldBy", s) for s, o in pairs[1:]]
    facts += [(f"a{n}", "meets", f"a{n ^ 1}") for n in range(30)] + [
        (f"a{n}", "sees", f"b{(7 * n + 1) % 30}") for n in range(30)
    ]
    facts += [(f"a{m}", "suits", f"c{n}") for m, n in product(range(5), range(5))] + [
        (f"a{n}", "is", f"a{n}") for n in range(9)
    ]
    test = [
        ("b3", "heldBy", "a3"),
        ("a4", "holds", "b4"),
        ("a0", "meets", "a1"),
        ("a1", "suits", "c1"),
        ("a0", "sees", "b1"),
    ]
    valid = [("a1", "sees", "b8")]
    files = write_split([fact for fact in facts if fact not in test + valid], valid, [*test, ("a9", "keeps", "b9")])
    result = rdfkge.audit(**files, clean="clean", predicate_base="a:")
    found = {(own.kind, *sorted(own.predicates)) for own in result.redundancies}
    twins = {
        ("duplicate", "a:holds", "a:keeps"),
        ("inverse", "a:heldBy", "a:holds"),
        ("inverse", "a:heldBy", "a:keeps"),
    }
    assert found == twins | {("symmetric", "a:meets"), ("cartesian", "a:suits")}
    assert vars(result.leakage["test"]) == {
        "links": 6,
        "known": 1,
        "by_twin": 4,
        "of_products": 1,
        "leaked": 5,
        "already_linked": 4,
    }
    assert [triple.split()[1] for triple in triples_in("clean/test.nt")] == ["a:sees"]
    again = rdfkge.audit(**{name: f"clean/{name}.nt" for name in files})
    assert again.relations == 5 and not any(own.leaked for own in again.leakage.values())
    with pytest.raises(InputError, match="either sources, or all of"):
        rdfkge.audit(train="train.tsv")


@needs_data
def test_the_twin_properties_of_dbpedia_music():
    done = command("audit", DATA / "dbpedia-music", "--clean", "clean", "--json")
    found = {
        tuple(sorted(iri.rpartition("/")[2] for iri in own["predicates"]))
        for own in json.loads(done.stdout)["redundancies"]
    }
    assert found >= {("associatedBand", "associatedMusicalArtist"), ("musicalArtist", "musicalBand")}
    leakage = rdfkge.audit(**{name: f"clean/{name}.nt" for name in ("train", "valid", "test")}).leakage["test"]
    assert leakage.links > 5000 and leakage.already_linked == 0
