"""ReasonKGE (Jain et al. 2021): predictions that contradict the ontology come back as negatives, with their like."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.guidance.negatives import RuledOutNegatives
from rdfkge.embedding.guidance.rejected import Rejected
from rdfkge.evaluation.ranking import best_new_answers
from rdfkge.graph.adjacency import Adjacency, as_links
from rdfkge.graph.links import Links
from rdfkge.graph.terms import Ids, Mask
from rdfkge.logic.rule import Atom
from rdfkge.schema.closure import Closure
from rdfkge.schema.consistency import opposing_facts

_QUERIES, _MIN_QUERIES_PER_ROLE, _ANSWERS = 1000, 4, 10
_MARGIN = 6.0
_ANY = -1
_Trait = tuple[int, int, int]
"""Which end of a fact an entity is at, the predicate, and the class if it is a membership."""


class ReasonKge(Rejected):
    """Its examples are the inconsistent predictions themselves. Their like get a margin among the shared negatives."""

    weight = 1.0

    def __init__(self, closure: Closure, links: Links, device: torch.device) -> None:
        self._closure, self._vocabulary, self._device = closure, links.vocabulary, device
        self._known = Adjacency(links.all, *links.vocabulary.sizes)
        self.edges = torch.empty(0, 1, 3, dtype=torch.int64, device=device)
        self._roles_against: dict[frozenset[_Trait], set[int]] = {}
        self._like: RuledOutNegatives | None = None
        self._next_round = 1

    def margins(self, roles: Tensor, negatives: Tensor) -> Tensor | float:
        return self._like.margins(roles, negatives) if self._like else 0.0

    def revise(self, scored: Callable[[], Embedding], epochs: int) -> bool:
        if epochs < self._next_round:
            return False
        self._next_round = 2 * epochs
        known, embedding = self._known, scored()
        edges = best_new_answers(embedding.scorer(), self._queries(np.random.default_rng(epochs)), known, _ANSWERS)
        causes = opposing_facts(self._closure, self._vocabulary.decode(as_links(edges, known.relation_count)))
        wrong = [number for number, facts in enumerate(causes) if facts is not None]
        for number in wrong:
            asker, answer = self._vocabulary.entities[edges[number, ::2]].tolist()
            if traits := self._traits_to_blame(causes[number] or [], asker, answer):
                self._roles_against.setdefault(traits, set()).add(int(edges[number, 1]))
        self.edges = torch.cat([self.edges, embedding.index(edges[wrong, None])])
        self._like = self._generalised() if self._roles_against else None
        return bool(wrong)

    def _queries(self, random: np.random.Generator) -> Ids:
        """A sample of the links' own, and each again for an entity that shares some role with its asker."""
        known = self._known
        chances = np.maximum(_QUERIES / len(known.roles), _MIN_QUERIES_PER_ROLE / known.role_sizes[known.roles])
        drawn = random.random(len(chances)) < chances
        askers, roles = known.entities[drawn], known.roles[drawn]
        shared = known.roles[random.integers(known.starts[askers], known.starts[askers + 1])]
        by_role, ends = np.argsort(known.roles, kind="stable"), np.cumsum(known.role_sizes)
        others = known.entities[by_role[random.integers(ends[shared] - known.role_sizes[shared], ends[shared])]]
        return np.unique(np.stack([np.concatenate([askers, others]), np.tile(roles, 2)], axis=1), axis=0)

    def _traits_to_blame(self, facts: list[Atom], asker: int, answer: int) -> frozenset[_Trait]:
        """None unless the answer alone is at fault."""
        if any(asker in fact[::2] for fact in facts):
            return frozenset()
        typing, about = self._closure.type, [fact for fact in facts if answer in fact[::2]]
        return frozenset((0, p, o if p == typing else _ANY) if s == answer else (2, p, _ANY) for s, p, o in about)

    def _generalised(self) -> RuledOutNegatives:
        holders = {traits: self._having(traits) for traits in self._roles_against}
        lots = np.random.default_rng(0).integers(1 << 40, size=len(holders))
        signatures = sum(lot * mask for lot, mask in zip(lots, holders.values(), strict=True))
        _, examples, kinds = np.unique(signatures, return_index=True, return_inverse=True)
        ruled_out = np.zeros((self._known.role_count, len(examples)), bool)
        for traits, roles in self._roles_against.items():
            ruled_out[list(roles)] |= holders[traits][examples]
        return RuledOutNegatives(ruled_out, kinds, _MARGIN, self._device)

    def _having(self, traits: frozenset[_Trait]) -> Mask:
        facts, having = self._closure.facts, np.ones(self._known.entity_count, bool)
        for end, predicate, value in traits:
            matching = (facts[:, 1] == predicate) & ((facts[:, 2] == value) | (value == _ANY))
            having &= np.isin(self._vocabulary.entities, facts[matching, end])
        return having
