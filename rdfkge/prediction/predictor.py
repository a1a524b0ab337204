"""Predicting missing links: rehearse with hidden facts, learn what a hit looks like, then do it for real."""

from collections.abc import Sequence

import numpy as np

from rdfkge.embedding.embedding import Embedding
from rdfkge.graph.labels import Labels
from rdfkge.graph.terms import Ids
from rdfkge.prediction.assessor import Assessor, Rehearsal
from rdfkge.prediction.completeness import completeness_at
from rdfkge.prediction.explanations import Explainer
from rdfkge.prediction.features import Evidence
from rdfkge.prediction.hiding import Knowledge
from rdfkge.prediction.learning import Learner
from rdfkge.prediction.lookup import find_term
from rdfkge.prediction.redundancy import MARGIN, restated_classes
from rdfkge.prediction.results import Findings
from rdfkge.prediction.selection import select
from rdfkge.progress import Stopwatch, log
from rdfkge.settings import Predicting

MIN_HITS = 50
"""Hidden facts that the rehearsals must find among their candidates, for a confidence to mean anything."""


def predict_missing(
    knowledge: Knowledge, learner: Learner, predicting: Predicting, labels: Labels, watch: Stopwatch
) -> tuple[Embedding, Findings]:
    wanted = _chosen_relations(knowledge, predicting.predicate, labels)
    # All relations are rehearsed, even if few are wanted: they teach the ranker and reveal the completeness.
    relations = knowledge.stated_relations
    rehearsals = []
    with watch.stage("train"):
        for split, embedding in learner.rehearsals():
            with watch.stage("rank"):
                rehearsals.append(Rehearsal.of(split, embedding, relations))
        embedding = learner.on_everything()
    held_out = learner.held_out
    if (hits := sum(rehearsal.hits.sum() for rehearsal in rehearsals)) < MIN_HITS:
        note = (
            f"There is too little data to calibrate on, so no predictions are made: of {len(knowledge.links.stated):,} "
            f"links, {hits} could be hidden and proposed again, and {MIN_HITS} are needed."
        )
        return embedding, Findings(held_out=held_out, note=note)

    log.info("Ranking and calibrating candidates.")
    with watch.stage("rank"):
        evidence = Evidence(knowledge.links)
        assessor = Assessor(rehearsals, evidence, predicting.completeness, learner.seed)
        links, confidence, floor = assessor.assess(embedding, wanted)
    with watch.stage("veto"):
        sure = confidence.round(6) >= predicting.min_confidence
        near = np.flatnonzero(confidence >= predicting.min_confidence - MARGIN)
        triples = knowledge.vocabulary.decode(links[near])
        sure[near[restated_classes(knowledge.closure, triples, confidence[near])]] = False
        explainer = Explainer(embedding, evidence, knowledge.vocabulary, labels)
        predictions, refusals = select(knowledge, explainer, labels, links[sure], confidence[sure], floor[sure])
    assumed = {
        knowledge.source.terms.texts[knowledge.vocabulary.relations[relation]]: round(completeness_at(ceiling), 3)
        for relation, ceiling in zip(wanted, assessor.completeness.log_ceiling[wanted], strict=True)
        if assessor.completeness.trust[relation] > 0
    }
    return embedding, Findings(predictions, refusals, held_out, assumed)


def _chosen_relations(knowledge: Knowledge, names: Sequence[str], labels: Labels) -> Ids:
    """By default those that the source states. The others, such as inverses, follow from them by entailment."""
    stated = knowledge.stated_relations
    terms = knowledge.vocabulary.relations[stated].tolist()
    texts, words = [knowledge.source.terms.texts[term] for term in terms], [labels[term] for term in terms]
    return np.unique([stated[find_term(name, texts, words, "predicate")] for name in names]) if names else stated
