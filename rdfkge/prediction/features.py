"""Candidates as rows of numbers for the ranker."""

from dataclasses import dataclass

import numpy as np
import torch

from rdfkge.embedding.embedding import Embedding
from rdfkge.graph.adjacency import Adjacency
from rdfkge.graph.links import Links
from rdfkge.graph.terms import IRI, Floats, Ids
from rdfkge.prediction.candidates import Proposal, propose
from rdfkge.prediction.neighbourhood import Neighbourhood
from rdfkge.prediction.profiles import Profiles
from rdfkge.threads import side_by_side, slices

RELATION_COLUMN, PROMISE_COLUMN = 0, 1
_LINKS_AT_ONCE = 2048


@dataclass(frozen=True)
class Candidates:
    links: Ids
    features: Floats

    @classmethod
    def joined(cls, parts: list["Candidates"]) -> "Candidates":
        if not parts:
            return cls(np.empty((0, 3), np.int32), np.empty((0, 0), np.float32))
        return cls(np.concatenate([part.links for part in parts]), np.concatenate([part.features for part in parts]))


class Evidence:
    """An embedding and the links that it was trained on."""

    def __init__(self, embedding: Embedding, links: Links) -> None:
        vocabulary = links.vocabulary
        self.embedding = embedding
        self.known = Adjacency(links.all, *vocabulary.sizes)
        self.neighbourhood = Neighbourhood(self.known)
        typing = np.flatnonzero(vocabulary.relations == vocabulary.terms.get_named("rdf:type"))
        self._profiles = Profiles(self.known, int(typing[0]) if len(typing) else None)
        self.named = (vocabulary.terms.kinds()[vocabulary.entities] == IRI) & (self.known.degrees > 0)

    def candidates(self, relations: Ids) -> Candidates:
        sizes = np.bincount(self.known.roles, minlength=self.known.role_count)[relations]
        parts = side_by_side(self._of_relation, relations[np.argsort(-sizes, kind="stable")].tolist())
        return Candidates.joined([part for part in parts if part])

    def _of_relation(self, relation: int) -> Candidates | None:
        proposal = propose(self.embedding, self.known, self._profiles, relation, self.named)
        if proposal is None:
            return None
        links = proposal.links
        *scores, cosine = np.concatenate([self._scores(links[rows]) for rows in slices(len(links), _LINKS_AT_ONCE)]).T
        columns = [
            links[:, 1],
            proposal.promise,
            cosine,
            scores[0] + scores[1],
            self.neighbourhood.companions(links)[1],
            *self.neighbourhood.shared_neighbours(links).T,
            *self._seen_from(0, proposal, links, scores[0]),
            *self._seen_from(1, proposal, links, scores[1]),
        ]
        return Candidates(links.astype(np.int32), np.stack(columns, axis=1, dtype=np.float32))

    def _scores(self, links: Ids) -> Floats:
        """Columns: forwards, backwards, and the cosine of the two ends."""
        embedding, (s, relations, o) = self.embedding, links.T
        subjects, objects = embedding.vectors(s), embedding.vectors(o)
        forward, backward = (embedding.roles[role] for role in (relations[0], self.known.opposite(relations[0])))
        dot = torch.linalg.vecdot
        columns = [
            dot(embedding.model.query(subjects, forward), objects),
            dot(embedding.model.query(objects, backward), subjects),
            dot(subjects, objects) / (subjects.norm(dim=1) * objects.norm(dim=1)),
        ]
        return torch.stack(columns, dim=1).cpu().numpy()

    def _seen_from(self, end: int, proposal: Proposal, links: Ids, scores: Floats) -> list[np.ndarray]:
        """The candidates as answers to a query about their subject (end 0) or their object (end 1)."""
        side, ranked, query = proposal.sides[end], proposal.ranked[end], proposal.pairs[:, end]
        entities, answers = links[:, 2 * end], links[:, 2 - 2 * end]
        counts = side.known_answers
        best, second = ranked.scores[query, 0], np.maximum(ranked.scores[query, 1], scores - 20)
        is_best = ranked.answers[query, 0] == proposal.pairs[:, 1 - end]
        return [
            scores,
            scores - ranked.log_total[query],
            scores - np.where(is_best, second, best),
            scores - ranked.known_mean[query],
            counts[query],
            self.known.degrees[entities],
            side.highest_plausibility[query],
            side.lowest_plausibility[query],
            np.full(len(links), counts.sum() / max(np.count_nonzero(counts), 1)),
            *self.neighbourhood.peers(entities, side.role, answers).T,
        ]
