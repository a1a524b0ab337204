"""Predicting missing links: rehearse with hidden facts, learn what a hit looks like, then do it for real."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import starmap

import numpy as np

from rdfkge.errors import InputError
from rdfkge.graph.finder import Finder
from rdfkge.graph.labels import Labels
from rdfkge.graph.terms import Floats, Ids
from rdfkge.graph.triples import NO_TRIPLES, among, positions
from rdfkge.memory import give_back
from rdfkge.prediction.assessor import WORTH_LISTING, Assessor, Rehearsal, Shortlist
from rdfkge.prediction.candidates import Focus, Scope
from rdfkge.prediction.doubts import doubts
from rdfkge.prediction.effort import Effort
from rdfkge.prediction.evidence import Embedded, Evidence, directions_of
from rdfkge.prediction.explanations import Explainer
from rdfkge.prediction.hiding import Knowledge, Split
from rdfkge.prediction.learning import Learned, Learner
from rdfkge.prediction.redundancy import MARGIN, restated_classes
from rdfkge.prediction.results import Findings
from rdfkge.prediction.reviewed import Answers, with_verdicts
from rdfkge.prediction.selection import select
from rdfkge.prediction.suspects import find_suspects
from rdfkge.progress import Stopwatch, log
from rdfkge.settings import Predicting

MIN_HITS = 50
"""Hidden facts that the rehearsals must find among their candidates, for a confidence to mean anything."""
_SECOND_OPINIONS = 4


@dataclass(frozen=True)
class Trained:
    """All that a later run can start from."""

    learned: Learned
    epochs: int
    held_out: dict[str, float] | None
    assessor: Assessor | None = None
    note: str | None = None
    """Why there is no assessor."""
    shortlist: Shortlist | None = None
    drift: int = 0
    """How many links have come or gone since it was learned in full."""
    rejected: Ids = field(default_factory=lambda: NO_TRIPLES)
    """The links that it has learned from as negatives."""


@dataclass(frozen=True)
class Prospect:
    """What is to be predicted."""

    knowledge: Knowledge
    predicting: Predicting
    labels: Labels
    watch: Stopwatch
    effort: Effort

    def relations(self) -> Ids:
        """By default those that the source states. The others, such as inverses, follow from them by entailment."""
        knowledge, stated = self.knowledge, self.knowledge.stated_relations
        own, representative = knowledge.vocabulary.relations[stated], knowledge.closure.engine.representative
        finder = Finder(knowledge.source.terms, self.labels, representative, knowledge.source.prefixes)
        found = [finder.find(name, own, "predicate") for name in self.predicting.predicate]
        return stated[np.isin(own, representative[found])] if found else stated

    @property
    def lowest_kept(self) -> float:
        return min(WORTH_LISTING, self.predicting.min_confidence - MARGIN)


def predict_missing(prospect: Prospect, learner: Learner) -> tuple[Trained, Findings]:
    prospect.relations()  # a mistyped name is better found now
    return conclude(
        prospect, *_rehearsed(prospect.knowledge, learner, prospect.predicting, prospect.watch), learner=learner
    )


def all_candidates(knowledge: Knowledge, learner: Learner) -> tuple[Ids, Floats]:
    """The links that `sync` would weigh, before the veto, and scores in the order of their confidence."""
    trained, evidence, others = _rehearsed(knowledge, learner, Predicting(), Stopwatch())
    if not (trained.assessor and evidence):
        raise InputError("the training data is too small for the fused predictor to rank pairs; choose another")
    opinions, scope = [trained.learned.embedded, *others], Scope(learner.effort)
    # Pairs are ranked however unlikely they are, so none is screened out.
    assessor = replace(trained.assessor, bars=None)
    links, confidence, floor = assessor.assess(evidence, opinions, knowledge.stated_relations, scope)
    return links, confidence + floor  # many have a confidence of 1


def _rehearsed(
    knowledge: Knowledge, learner: Learner, predicting: Predicting, watch: Stopwatch
) -> tuple[Trained, Evidence | None, list[Embedded]]:
    """With the second opinions."""

    def rehearse(split: Split, embedded: Embedded | None) -> Rehearsal:
        with watch.stage("rank"):
            # All relations, even if few are wanted: they teach the ranker and reveal the completeness.
            learned = Learned(learner.rules_of(split.graph(), embedded), embedded)
            return Rehearsal.of(split, learned, knowledge.stated_relations, learner.effort)

    with watch.stage("train"):
        rehearsals = list(starmap(rehearse, learner.rehearsals()))
        # Small graphs are rehearsed often and are noisy, so there the later rehearsals' models give second opinions.
        others = [other.embedded for other in rehearsals[1:][:_SECOND_OPINIONS] if other.embedded]
        rehearsals = [replace(rehearsal, embedded=None) for rehearsal in rehearsals]
        trained = Trained(learner.on_everything(), learner.epochs, learner.held_out)
    if (hits := sum(rehearsal.hits.sum() for rehearsal in rehearsals)) < MIN_HITS:
        note = (
            f"There is too little data to calibrate on, so no predictions are made: of {len(knowledge.links.stated):,} "
            f"links, {hits} could be hidden and proposed again, and {MIN_HITS} are needed."
        )
        return replace(trained, note=note), None, []

    log.info("Ranking and calibrating candidates.")
    with watch.stage("rank"):
        evidence = Evidence(trained.learned.rules)
        assessor = Assessor.fitted(rehearsals, evidence, predicting.completeness, learner.seed, learner.effort.room)
    del rehearsals
    give_back()
    return replace(trained, assessor=assessor), evidence, others


def conclude(
    prospect: Prospect,
    trained: Trained,
    evidence: Evidence | None = None,
    second_opinions: Sequence[Embedded] = (),
    focus: Focus | None = None,
    learner: Learner | None = None,
) -> tuple[Trained, Findings]:
    """From the shortlist, which is made if there is none. Suspects are looked for only with a `learner`."""
    trained = replace(trained, rejected=prospect.knowledge.rejected)
    if not trained.assessor:
        return trained, Findings(held_out=trained.held_out, note=trained.note)
    knowledge, predicting, labels, watch = prospect.knowledge, prospect.predicting, prospect.labels, prospect.watch
    embedded, wanted = trained.learned.embedded, prospect.relations()
    with watch.stage("rank"):
        evidence = evidence or Evidence(trained.learned.rules)
        # Of all relations, even if few are wanted, since any triple may be asked about later.
        opinions, scope, lowest = [embedded, *second_opinions], Scope(prospect.effort, focus), prospect.lowest_kept
        shortlist = trained.shortlist or Shortlist.of(
            trained.assessor.assess(evidence, opinions, knowledge.stated_relations, scope, lowest), lowest
        )
        explainer = Explainer(evidence.applier, embedded, knowledge.closure, labels)
        shortlist = _reviewed(shortlist, knowledge, embedded, explainer)
    with watch.stage("veto"):
        links, model_confidence, floor = shortlist.assessed
        confidence, is_open = shortlist.confidence, np.isin(links[:, 1], wanted) & ~among(links, knowledge.rejected)
        floor = np.minimum(floor, confidence)
        sure = is_open & (confidence.round(6) >= predicting.min_confidence)
        near = np.flatnonzero(is_open & (confidence >= predicting.min_confidence - MARGIN))
        triples = knowledge.vocabulary.decode(links[near])
        sure[near[restated_classes(knowledge.closure, triples, confidence[near])]] = False
        selection = select(knowledge, labels, links[sure], confidence[sure], floor[sure], predicting.selection)
        predictions, refusals = selection.records(explainer, knowledge.closure, labels)
    if knowledge.reviews:
        own = model_confidence[positions(selection.accepted_links, links)].round(6).tolist()
        predictions = [replace(item, model_confidence=value) for item, value in zip(predictions, own, strict=True)]
    rules = with_verdicts(explainer.cited, predictions, [item.confidence for item in predictions], knowledge.reviews)
    suspects = []
    if predicting.selection == "ilp" and learner:
        with watch.stage("suspects"):
            suspects = find_suspects(knowledge, doubts(knowledge, learner), selection, evidence.applier, labels)
    assumed = {
        knowledge.source.terms.texts[knowledge.vocabulary.relations[relation]]: round(share, 3)
        for relation, share in trained.assessor.assumed_completeness(wanted).items()
    }
    findings = Findings(
        predictions, refusals, rules, trained.held_out, assumed, suspects, quality=trained.assessor.quality
    )
    return replace(trained, shortlist=shortlist), findings


def _reviewed(shortlist: Shortlist, knowledge: Knowledge, embedded: Embedded | None, explainer: Explainer) -> Shortlist:
    if not knowledge.reviews:
        return shortlist
    directions, (links, confidence, _) = directions_of(embedded, knowledge.graph), shortlist.assessed
    answers = Answers(knowledge.reviews, knowledge.vocabulary, knowledge.closure.engine.representative, directions)
    items = answers.items(confidence, links, explainer.best_rule_ids(links))
    return replace(shortlist, reviewed=answers.feedback.confidence(items))
