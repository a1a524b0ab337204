"""Candidates as rows of numbers for the ranker."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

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


class Feature(NamedTuple):
    rising: bool
    """More of it never makes a fact less likely. Told so, the ranker cannot learn the accidents of hiding."""
    counted: bool
    """It grows with the share of the facts that is visible."""
    identifying: bool = False
    """In a small graph it gives away which entity or relation this is."""


_OF_THE_PAIR = {
    "relation": Feature(rising=False, counted=False, identifying=True),
    "promise": Feature(rising=True, counted=False),
    "cosine": Feature(rising=False, counted=False),
    "both_scores": Feature(rising=True, counted=False),
    "companion_share": Feature(rising=True, counted=True),
    "shared_neighbours": Feature(rising=False, counted=True),
    "adamic_adar": Feature(rising=False, counted=True),
}
_OF_EACH_END = {
    "score": Feature(rising=True, counted=False),
    "log_share": Feature(rising=True, counted=False),
    "lead": Feature(rising=True, counted=False),
    "above_known_answers": Feature(rising=True, counted=False),
    "known_answers": Feature(rising=False, counted=True),
    "degree": Feature(rising=False, counted=True, identifying=True),
    "highest_plausibility": Feature(rising=True, counted=True),
    "lowest_plausibility": Feature(rising=True, counted=True),
    "usual_answers": Feature(rising=False, counted=True, identifying=True),
    "best_peer_share": Feature(rising=True, counted=True),
    "second_peer_share": Feature(rising=True, counted=True),
    "mean_peer_share": Feature(rising=True, counted=True),
}
FEATURES = _OF_THE_PAIR | {
    f"{end}_{name}": kind for end in ("subject", "object") for name, kind in _OF_EACH_END.items()
}
"""The columns, in order."""
RELATION_COLUMN, PROMISE_COLUMN = 0, 1
MIN_LINKS = 5
"""A relation with fewer shows no pattern, and gets no candidates."""
_LINKS_AT_ONCE = 2048


@dataclass(frozen=True)
class Candidates:
    links: Ids
    features: Floats

    @classmethod
    def joined(cls, parts: list["Candidates"]) -> "Candidates":
        if not parts:
            return cls(np.empty((0, 3), np.int32), np.empty((0, len(FEATURES)), np.float32))
        if len(parts) == 1:
            return parts[0]
        return cls(np.concatenate([part.links for part in parts]), np.concatenate([part.features for part in parts]))

    def thin(self, visible_share: float) -> None:
        """Give them the counts that they would have if only this share of the facts were visible, as in a rehearsal."""
        factors = np.array([visible_share if feature.counted else 1 for feature in FEATURES.values()], np.float32)
        np.multiply(self.features, factors, out=self.features)


class Evidence:
    """Known links, indexed for proposing and describing candidates."""

    def __init__(self, links: Links) -> None:
        vocabulary = links.vocabulary
        self.known = Adjacency(links.all, *vocabulary.sizes)
        self.neighbourhood = Neighbourhood(self.known)
        typing = np.flatnonzero(vocabulary.relations == vocabulary.terms.get_named("rdf:type"))
        self._type = int(typing[0]) if len(typing) else None
        self._profiles = Profiles(self.known, self._type)
        self.named = (vocabulary.terms.kinds()[vocabulary.entities] == IRI) & (self.known.degrees > 0)
        # Other classes only ever follow from links, as from a domain, and will follow from predicted ones too.
        self._stated_classes = np.zeros_like(self.named)
        self._stated_classes[links.stated[links.stated[:, 1] == self._type, 2]] = True

    def candidates(self, embedding: Embedding, relations: Ids) -> Candidates:
        sizes = self.known.role_sizes[relations]
        largest_first = relations[np.argsort(-sizes, kind="stable")][: np.count_nonzero(sizes >= MIN_LINKS)]
        parts = side_by_side(partial(self._of_relation, embedding), largest_first.tolist())
        return Candidates.joined([part for part in parts if part])

    def _of_relation(self, embedding: Embedding, relation: int) -> Candidates | None:
        objects = self._stated_classes if relation == self._type else self.named
        proposal = propose(embedding, self.known, self._profiles, relation, (self.named, objects))
        if proposal is None:
            return None
        links = proposal.links
        parts = [self._scores(embedding, links[rows]) for rows in slices(len(links), _LINKS_AT_ONCE)]
        forward, backward, cosine = np.concatenate(parts).T
        shared_neighbours, adamic_adar = self.neighbourhood.shared_neighbours(links).T
        columns = {
            "relation": links[:, 1],
            "promise": proposal.promise,
            "cosine": cosine,
            "both_scores": forward + backward,
            "companion_share": self.neighbourhood.companions(links)[1],
            "shared_neighbours": shared_neighbours,
            "adamic_adar": adamic_adar,
        }
        for end, (prefix, scores) in enumerate({"subject": forward, "object": backward}.items()):
            seen = self._seen_from(end, proposal, links, scores)
            columns |= {f"{prefix}_{name}": column for name, column in seen.items()}
        features = np.stack([columns[name] for name in FEATURES], axis=1, dtype=np.float32)
        return Candidates(links.astype(np.int32), features)

    def _scores(self, embedding: Embedding, links: Ids) -> Floats:
        """Columns: forwards, backwards, and the cosine of the two ends."""
        s, relations, o = links.T
        subjects, objects = embedding.vectors(s), embedding.vectors(o)
        forward, backward = (embedding.roles[role] for role in (relations[0], self.known.opposite(relations[0])))
        dot = torch.linalg.vecdot
        columns = [
            dot(embedding.model.query(subjects, forward), objects),
            dot(embedding.model.query(objects, backward), subjects),
            dot(subjects, objects) / (subjects.norm(dim=1) * objects.norm(dim=1)),
        ]
        return torch.stack(columns, dim=1).cpu().numpy()

    def _seen_from(self, end: int, proposal: Proposal, links: Ids, scores: Floats) -> dict[str, np.ndarray]:
        """The candidates as answers to a query about their subject (end 0) or their object (end 1)."""
        side, ranked, query = proposal.sides[end], proposal.ranked[end], proposal.pairs[:, end]
        entities, answers = links[:, 2 * end], links[:, 2 - 2 * end]
        counts = side.known_answers
        best, second = ranked.scores[query, 0], np.maximum(ranked.scores[query, 1], scores - 20)
        is_best = ranked.answers[query, 0] == proposal.pairs[:, 1 - end]
        peer_shares = self.neighbourhood.peers(entities, side.role, answers)
        return {
            "score": scores,
            "log_share": scores - ranked.log_total[query],
            "lead": scores - np.where(is_best, second, best),
            "above_known_answers": scores - ranked.known_mean[query],
            "known_answers": counts[query],
            "degree": self.known.degrees[entities],
            "highest_plausibility": side.highest_plausibility[query],
            "lowest_plausibility": side.lowest_plausibility[query],
            "usual_answers": np.full(len(links), counts.sum() / max(np.count_nonzero(counts), 1)),
            "best_peer_share": peer_shares[:, 0],
            "second_peer_share": peer_shares[:, 1],
            "mean_peer_share": peer_shares[:, 2],
        }
