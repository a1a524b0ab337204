import gzip
import random
from pathlib import Path

import numpy as np
import pytest

import rdfkge
from rdfkge.graph.triples import among
from rdfkge.prediction.calibration import Calibration
from rdfkge.prediction.completeness import Anchor, Completeness, completeness_at
from rdfkge.prediction.hiding import HIDDEN_SHARE, PARTS
from support import CASES, DATA, knowledge_of, needs_data


def sync_table(name, triples, **options):
    Path(name).write_text("".join("\t".join(triple) + "\n" for triple in triples))
    return rdfkge.sync(name, dry_run=True, **options)


def test_both_directions_of_a_fact_are_hidden_together():
    knowledge = knowledge_of(CASES / "inverse-leak.ttl")
    splits = [knowledge.split(part) for part in range(PARTS)]
    assert sum(len(split.hidden) for split in splits) == 8
    assert all(len(split.visible.entailed) == 0 and len(split.hidden) % 2 == 0 for split in splits)


def test_nothing_hidden_follows_from_what_is_visible(towns):
    split = knowledge_of(towns.data, towns.ontology).split(0)
    assert len(split.hidden) > 50 and not among(split.hidden, split.visible.all).any()


def simulate(chances, completeness, seed=0):
    """Candidates that are true with these chances, in graphs this complete, seen in one rehearsal."""
    lots = np.random.default_rng(seed)
    true = lots.random(len(chances)) < chances
    stated = true & (lots.random(len(chances)) < completeness)
    hidden = stated & (lots.random(len(chances)) < HIDDEN_SHARE)
    seen = hidden | ~stated
    return np.log(chances[seen]), hidden[seen], true[seen], seen


@pytest.mark.parametrize("completeness", [0.7, 0.9, 0.98])
def test_certain_patterns_reveal_the_completeness(completeness):
    chances = np.repeat([1, 0.9, 0.5, 0.05], [200_000, 50_000, 50_000, 200_000])
    log_odds, hidden, true, _ = simulate(chances, completeness)
    relations = np.zeros(len(hidden), int)
    estimate = Completeness.estimated(log_odds, hidden, relations, 1, np.array([False]))
    assert completeness_at(estimate.log_ceiling[0]) == pytest.approx(completeness, abs=0.02)
    confidence, floor = Calibration.fitted(log_odds, hidden, relations, estimate).confidence(log_odds, relations)
    for level in np.unique(log_odds):
        group = (log_odds == level) & ~hidden
        assert confidence[group].mean() == pytest.approx(true[group].mean(), abs=0.08)
    assert (floor <= confidence).all()


def test_a_complete_relation_does_not_silence_the_others():
    relations = np.repeat([0, 1, 2], 20_000)
    log_odds, hidden, _, seen = simulate(np.ones(60_000), np.where(relations == 0, 1, 0.8))
    estimate = Completeness.estimated(log_odds, hidden, relations[seen], 1, np.zeros(3, bool))
    assert [completeness_at(ceiling) for ceiling in estimate.log_ceiling] == pytest.approx([1, 0.8, 0.8], abs=0.02)


@pytest.mark.parametrize("rule_holds", [0, 0.3, 0.45])
def test_a_random_graph_gets_next_to_nothing(rule_holds):
    lots = random.Random(1)
    triples = {(f"e{lots.randrange(300)}", f"r{lots.randrange(4)}", f"e{lots.randrange(300)}") for _ in range(4000)}
    triples |= {(s, "echo", o) for s, r, o in sorted(triples) if r == "r0" and lots.random() < rule_holds}
    result = sync_table("random.tsv", triples)
    assert len([item for item in result.predictions if not rule_holds or item.labels[1] == "echo"]) <= 5


@needs_data
@pytest.mark.parametrize("share", [0.1, 0.3])
def test_confident_predictions_on_umls_are_right(share):
    facts = []
    for name in ("train", "valid", "test"):
        with gzip.open(DATA / "umls" / f"{name}.tsv.gz", "rt") as lines:
            facts += [tuple(line.split()) for line in lines]
    removed = set(random.Random(5).sample(facts, int(share * len(facts))))
    result = sync_table("umls.tsv", set(facts) - removed, min_confidence=0.8)
    right = sum(item.labels in removed for item in result.predictions)
    assert right >= 0.85 * result.predicted and right >= 0.4 * len(removed)


def test_a_complete_relation_does_not_bend_the_curve_of_the_others():
    chances = np.random.default_rng(1).random(300_000)
    log_odds, hidden, _, _ = simulate(chances, 0.8)
    relations, probe = np.zeros(len(hidden), int), (np.log([0.3, 0.6, 0.9]), np.zeros(3, int))
    completeness = Completeness(np.log([0.4, 0.4, 50]), np.ones(3))
    alone = Calibration.fitted(log_odds, hidden, relations, completeness).confidence(*probe)[0]
    twin = np.log(50 / 0.4 * chances[:5000]), np.ones(5000, bool), np.full(5000, 2)
    together = Calibration.fitted(
        *map(np.concatenate, zip((log_odds, hidden, relations), twin, strict=True)), completeness
    )
    assert together.confidence(*probe)[0] == pytest.approx(alone, abs=0.05)


def test_a_lucky_start_does_not_move_a_well_measured_anchor():
    hidden = np.random.default_rng(0).random(60_000) < np.linspace(0.45, 0, 60_000)
    lucky = np.concatenate([np.arange(24) % 4 > 0, hidden])
    assert Anchor.of(lucky, 1).ceiling == pytest.approx(Anchor.of(hidden, 1).ceiling, abs=0.05)
