"""Giving real candidates a confidence, from how the rehearsals' candidates turned out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rdfkge.embedding.embedding import Embedding
from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.graph.triples import among, positions
from rdfkge.prediction.calibration import Calibration
from rdfkge.prediction.completeness import Completeness
from rdfkge.prediction.features import Candidates, Evidence
from rdfkge.prediction.hiding import HIDDEN_SHARE, Split
from rdfkge.prediction.ranker import Ranker

_MIRRORED = 0.8
_SECOND_OPINIONS = 4


@dataclass(frozen=True)
class Rehearsal:
    embedding: Embedding
    candidates: Candidates
    hits: Mask

    @classmethod
    def of(cls, split: Split, embedding: Embedding, relations: Ids) -> "Rehearsal":
        candidates = Evidence(split.visible).candidates(embedding, relations)
        return cls(embedding, candidates, among(candidates.links, split.hidden))


class Assessor:
    def __init__(
        self, rehearsals: Sequence[Rehearsal], evidence: Evidence, stated_completeness: float | None, seed: int
    ) -> None:
        self._evidence = evidence
        # Small graphs are rehearsed often and are noisy, so there the later rehearsals' models give second opinions.
        self._second_opinions = [rehearsal.embedding for rehearsal in rehearsals[1:][:_SECOND_OPINIONS]]
        rehearsed = Candidates.joined([rehearsal.candidates for rehearsal in rehearsals])
        hits = np.concatenate([rehearsal.hits for rehearsal in rehearsals])
        self._ranker = Ranker(rehearsed, hits, len(rehearsals), seed)
        log_odds, relations = self._ranker.log_odds(rehearsed), rehearsed.links[:, 1]
        relation_count = evidence.known.relation_count
        if stated_completeness is None:
            mirrored = np.array([evidence.neighbourhood.mirroring(r) > _MIRRORED for r in range(relation_count)])
            self.completeness = Completeness.estimated(log_odds, hits, relations, len(rehearsals), mirrored)
        else:
            self.completeness = Completeness.stated(stated_completeness, relation_count)
        self._calibration = Calibration(log_odds, hits, relations, self.completeness)

    def assess(self, embedding: Embedding, relations: Ids) -> tuple[Ids, Floats, Floats]:
        """The links that this embedding proposes, with their confidence and its floor."""
        links, total = self._opinion(embedding, relations)
        opinions = np.ones(len(links))
        for other in self._second_opinions:
            its_links, log_odds = self._opinion(other, relations)
            found = positions(links, its_links)
            total[found >= 0] += log_odds[found[found >= 0]]
            opinions += found >= 0
        return links, *self._calibration.confidence(total / opinions, links[:, 1])

    def _opinion(self, embedding: Embedding, relations: Ids) -> tuple[Ids, Floats]:
        candidates = self._evidence.candidates(embedding, relations)
        candidates.thin(1 - HIDDEN_SHARE)
        return candidates.links, self._ranker.log_odds(candidates)
