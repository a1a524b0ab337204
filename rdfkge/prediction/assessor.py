"""Giving real candidates a confidence, from how the rehearsals' candidates turned out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.graph.triples import NO_TRIPLES, among, from_columns, positions
from rdfkge.prediction.calibration import Calibration
from rdfkge.prediction.candidates import Scope
from rdfkge.prediction.completeness import Completeness, completeness_at
from rdfkge.prediction.effort import Effort
from rdfkge.prediction.evidence import Embedded, Evidence
from rdfkge.prediction.examining import examine
from rdfkge.prediction.features import COLUMN
from rdfkge.prediction.hiding import HIDDEN_SHARE, Split
from rdfkge.prediction.learning import Learned
from rdfkge.prediction.long_shots import LongShots, Sample
from rdfkge.prediction.quality import rehearsed_quality
from rdfkge.prediction.ranker import Candidates, Ranker
from rdfkge.prediction.results import Quality
from rdfkge.prediction.screening import rule_bars

WORTH_LISTING = 0.1
"""Candidates from this confidence are kept. The probability of any other triple is that of a long shot."""
_MIRRORED = 0.8


class Assessed(NamedTuple):
    links: Ids
    confidence: Floats
    floor: Floats

    def where(self, chosen: Mask) -> "Assessed":
        return Assessed(self.links[chosen], self.confidence[chosen], self.floor[chosen])


@dataclass(frozen=True)
class Shortlist:
    """All candidates that reach the confidence `lowest`."""

    assessed: Assessed
    lowest: float
    reviewed: Floats | None = None
    """Their confidence in the light of the reviews."""

    @classmethod
    def of(cls, assessed: Assessed, lowest: float) -> "Shortlist":
        return cls(assessed.where(assessed.confidence >= lowest), lowest)

    @property
    def confidence(self) -> Floats:
        return self.assessed.confidence if self.reviewed is None else self.reviewed


@dataclass(frozen=True)
class Rehearsal:
    embedded: Embedded | None
    candidates: Candidates
    hits: Mask
    hidden: Ids
    sample: Sample
    sampled_links: Floats | None
    """By relation, if only some entities were asked about."""

    @classmethod
    def of(cls, split: Split, learned: Learned, relations: Ids, effort: Effort) -> "Rehearsal":
        evidence, hidden = Evidence(learned.rules), split.hidden
        graph, known = evidence.graph, evidence.known
        sizes = (known.role_sizes * graph.is_head)[: known.relation_count]
        shares = effort.rehearsed_shares(sizes)
        limits = np.ceil(shares * known.entity_count).astype(int)
        forwards = np.array([graph.unique_role(relation) == relation for relation in range(len(sizes))])
        hidden = hidden[np.where(forwards[hidden[:, 1]], hidden[:, 0], hidden[:, 2]) < limits[hidden[:, 1]]]
        scope = Scope(effort, limits=limits)
        candidates = Candidates.joined(examine(evidence, learned.embedded, relations, scope, _unchanged))
        sample = Sample.of(evidence, learned.embedded, hidden, candidates.links, limits)
        sampled_links = shares * sizes if shares.min() < 1 else None
        return cls(learned.embedded, candidates, among(candidates.links, hidden), hidden, sample, sampled_links)


def _unchanged(candidates: Candidates) -> Candidates:
    return candidates


@dataclass(frozen=True)
class Assessor:
    ranker: Ranker
    calibration: Calibration
    long_shots: LongShots
    quality: Quality
    entity_codes: Ids
    relation_codes: Ids
    """The numbers that the ranker knows them by. They stay as the graph changes, and are -1 for a newcomer."""
    bars: Floats | None = None
    """By relation's code, in a large graph; see `screening`."""

    @classmethod
    def fitted(
        cls,
        rehearsals: Sequence[Rehearsal],
        evidence: Evidence,
        stated_completeness: float | None,
        seed: int,
        room: float,
    ) -> "Assessor":
        parts = [rehearsal.candidates for rehearsal in rehearsals]
        rehearsed = Candidates.joined(parts) if len(parts) > 1 else parts[0]
        hits = np.concatenate([rehearsal.hits for rehearsal in rehearsals])
        ranker = Ranker.fitted(rehearsed, hits, len(rehearsals), seed, room)
        log_odds, relations = ranker.log_odds(rehearsed), rehearsed.links[:, 1]
        entity_count, relation_count = evidence.graph.vocabulary.sizes
        if stated_completeness is None:
            mirrored = np.array([evidence.neighbourhood.mirroring(r) > _MIRRORED for r in range(relation_count)])
            completeness = Completeness.estimated(log_odds, hits, relations, len(rehearsals), mirrored)
        else:
            completeness = Completeness.stated(stated_completeness, relation_count)
        calibration = Calibration.fitted(log_odds, hits, relations, completeness)
        confidence, _ = calibration.confidence(log_odds, relations)
        listed = np.split(confidence >= WORTH_LISTING, np.cumsum([len(part.links) for part in parts])[:-1])
        unlisted = [
            own.sample.without(own.candidates.links[rows]) for own, rows in zip(rehearsals, listed, strict=True)
        ]
        hidden = np.bincount(np.concatenate([own.hidden[:, 1] for own in rehearsals]), minlength=relation_count)
        vocabulary, is_head = evidence.graph.vocabulary, evidence.graph.is_head[:relation_count]
        predicates = [vocabulary.terms.texts[term] for term in vocabulary.relations]
        quality = rehearsed_quality(confidence, hits, relations, hidden * is_head, completeness, predicates)
        long_shots = LongShots.fitted(Sample.joined(unlisted), seed)
        bars, rows = None, confidence >= WORTH_LISTING
        if (sampled_links := rehearsals[0].sampled_links) is not None:
            best_rule = rehearsed.features[rows, COLUMN["confidence_1"]].astype(np.float32)
            bars = rule_bars(relations[rows], best_rule, confidence[rows], sampled_links * len(rehearsals))
        return cls(ranker, calibration, long_shots, quality, np.arange(entity_count), np.arange(relation_count), bars)

    def assess(
        self, evidence: Evidence, opinions: Sequence[Embedded | None], relations: Ids, scope: Scope, lowest: float = 0
    ) -> Assessed:
        """The links that the first embedding and the rules propose. The other embeddings only help to score them.

        Those below the confidence `lowest` may be left out.
        """
        if self.bars is not None:
            scope = replace(scope, bars=self.bars[self.relation_codes] * (self.relation_codes >= 0))
        score = partial(self._scored, lowest if len(opinions) == 1 else 0)

        def opinion(embedded: Embedded | None) -> tuple[Ids, Floats]:
            parts = examine(evidence, embedded, relations, scope, score)
            links, log_odds = map(np.concatenate, zip((NO_TRIPLES, np.empty(0)), *parts, strict=True))
            return links, log_odds

        first, *others = map(opinion, opinions)
        (links, total), count = first, np.ones(len(first[0]))
        for its_links, log_odds in others:
            found = positions(links, its_links)
            total[found >= 0] += log_odds[found[found >= 0]]
            count += found >= 0
        confidence, floor = self.calibration.confidence(total / count, self.relation_codes[links[:, 1]])
        # The data may be too thin to teach what a user's own negative rule states.
        if evidence.applier.has_stated_denials:
            for relation in np.unique(links[:, 1]).tolist():
                rows = np.flatnonzero(links[:, 1] == relation)
                denial, _ = evidence.applier.against(relation, links[rows, ::2], only_stated=True)
                confidence[rows] *= 1 - denial
        return Assessed(links, confidence, np.minimum(floor, confidence))

    def assumed_completeness(self, relations: Ids) -> dict[int, float]:
        completeness = self.calibration.completeness
        return {
            relation: completeness_at(completeness.log_ceiling[code])
            for relation, code in zip(relations.tolist(), self.relation_codes[relations].tolist(), strict=True)
            if code >= 0 and completeness.trust[code] > 0
        }

    def log_odds(self, candidates: Candidates) -> Floats:
        s, p, o = candidates.links.T
        coded = from_columns(self.entity_codes[s], self.relation_codes[p], self.entity_codes[o])
        return self.ranker.log_odds(Candidates(coded, candidates.features), 1 - HIDDEN_SHARE)

    def _scored(self, lowest: float, candidates: Candidates) -> tuple[Ids, Floats]:
        links, log_odds = candidates.links, self.log_odds(candidates)
        kept = self.calibration.confidence(log_odds, self.relation_codes[links[:, 1]])[0] >= lowest
        return links[kept], log_odds[kept]
