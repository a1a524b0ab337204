"""Predicting missing links: rehearse with hidden facts, learn what a hit looks like, then do it for real."""

from collections.abc import Sequence

import numpy as np

from rdfkge.embedding.embedding import Embedding
from rdfkge.graph.labels import Labels
from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.graph.triples import among
from rdfkge.prediction.calibration import Calibration
from rdfkge.prediction.completeness import Completeness, completeness_at
from rdfkge.prediction.features import Candidates, Evidence
from rdfkge.prediction.hiding import HIDDEN_SHARE, Knowledge
from rdfkge.prediction.learning import Learner
from rdfkge.prediction.lookup import find_term
from rdfkge.prediction.ranker import Ranker
from rdfkge.prediction.redundancy import MARGIN, restated_classes
from rdfkge.prediction.results import Findings
from rdfkge.prediction.selection import select
from rdfkge.progress import Stopwatch, log
from rdfkge.settings import Predicting

MIN_HITS = 50
"""Hidden facts that the rehearsals must find among their candidates, for a confidence to mean anything."""
_MIRRORED = 0.8


def predict_missing(
    knowledge: Knowledge, learner: Learner, predicting: Predicting, labels: Labels, watch: Stopwatch
) -> tuple[Embedding, Findings]:
    wanted = _chosen_relations(knowledge, predicting.predicate, labels)
    # All relations are rehearsed, even if few are wanted: they teach the ranker and reveal the completeness.
    relations = np.flatnonzero(knowledge.stated_relations)
    parts, outcomes = [], []
    with watch.stage("train"):
        for split, embedding in learner.rehearsals():
            with watch.stage("rank"):
                parts.append(Evidence(embedding, split.visible).candidates(relations))
                outcomes.append(among(parts[-1].links, split.hidden))
        embedding = learner.on_everything()
    held_out = learner.held_out
    if (hits := sum(map(np.count_nonzero, outcomes))) < MIN_HITS:
        note = (
            f"There is too little data to calibrate on, so no predictions are made: of {len(knowledge.links.stated):,} "
            f"links, {hits} could be hidden and proposed again, and {MIN_HITS} are needed."
        )
        return embedding, Findings(held_out=held_out, note=note)

    log.info("Ranking and calibrating candidates.")
    with watch.stage("rank"):
        evidence = Evidence(embedding, knowledge.links)
        candidates = evidence.candidates(wanted)
        candidates.thin(1 - HIDDEN_SHARE)
        completeness, confidence, floor = _assess(candidates, parts, outcomes, evidence, predicting, learner.seed)
    with watch.stage("veto"):
        sure = confidence.round(6) >= predicting.min_confidence
        near = np.flatnonzero(confidence >= predicting.min_confidence - MARGIN)
        triples = knowledge.vocabulary.decode(candidates.links[near])
        sure[near[restated_classes(knowledge.closure, triples, confidence[near])]] = False
        predictions, refusals = select(
            knowledge, evidence, labels, candidates.links[sure], confidence[sure], floor[sure]
        )
    assumed = {
        knowledge.source.terms.texts[knowledge.vocabulary.relations[relation]]: round(completeness_at(ceiling), 3)
        for relation, ceiling in zip(wanted, completeness.log_ceiling[wanted], strict=True)
        if completeness.trust[relation] > 0
    }
    return embedding, Findings(predictions, refusals, held_out, assumed)


def _assess(
    candidates: Candidates,
    rehearsals: list[Candidates],
    outcomes: list[Mask],
    evidence: Evidence,
    predicting: Predicting,
    seed: int,
) -> tuple[Completeness, Floats, Floats]:
    rehearsed, hidden = Candidates.joined(rehearsals), np.concatenate(outcomes)
    ranker = Ranker(rehearsed, hidden, len(rehearsals), seed)
    log_odds, relations = ranker.log_odds(rehearsed), rehearsed.links[:, 1]
    relation_count = evidence.known.relation_count
    if predicting.completeness is None:
        mirrored = np.array([evidence.neighbourhood.mirroring(r) > _MIRRORED for r in range(relation_count)])
        completeness = Completeness.estimated(log_odds, hidden, relations, len(rehearsals), mirrored)
    else:
        completeness = Completeness.stated(predicting.completeness, relation_count)
    calibration = Calibration(log_odds, hidden, relations, completeness)
    return completeness, *calibration.confidence(ranker.log_odds(candidates), candidates.links[:, 1])


def _chosen_relations(knowledge: Knowledge, names: Sequence[str], labels: Labels) -> Ids:
    """By default those that the source states. The others, such as inverses, follow from them by entailment."""
    stated = np.flatnonzero(knowledge.stated_relations)
    terms = knowledge.vocabulary.relations[stated].tolist()
    texts, words = [knowledge.source.terms.texts[term] for term in terms], [labels[term] for term in terms]
    return np.unique([stated[find_term(name, texts, words, "predicate")] for name in names]) if names else stated
