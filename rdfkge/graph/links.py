"""The part of a knowledge base that is learned from: links between entities, numbered densely."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rdfkge.graph.terms import Ids, Terms

LARGE = 500_000
"""Past this many stated links, a graph is learned with less work for each."""


@dataclass(frozen=True)
class Vocabulary:
    """Entity and relation numbers, and the term ids that they stand for."""

    terms: Terms
    entities: Ids
    relations: Ids

    def encode(self, triples: Ids) -> Ids:
        """Triples of terms as links, with -1 for a term that is not in the vocabulary."""
        entity, relation = self._numbers
        return np.stack([entity[triples[:, 0]], relation[triples[:, 1]], entity[triples[:, 2]]], axis=1)

    def entity_number(self, term: int) -> int:
        return int(self._numbers[0, term])

    def decode(self, links: Ids) -> Ids:
        return np.stack([self.entities[links[:, 0]], self.relations[links[:, 1]], self.entities[links[:, 2]]], axis=1)

    @property
    def sizes(self) -> tuple[int, int]:
        return len(self.entities), len(self.relations)

    @cached_property
    def relation_numbers(self) -> dict[int, int]:
        """By term id."""
        return {term: number for number, term in enumerate(self.relations.tolist())}

    @cached_property
    def _numbers(self) -> Ids:
        numbers = np.full((2, len(self.terms)), -1, np.int32)
        numbers[0, self.entities] = np.arange(len(self.entities))
        numbers[1, self.relations] = np.arange(len(self.relations))
        return numbers


@dataclass(frozen=True)
class Links:
    vocabulary: Vocabulary
    stated: Ids
    entailed: Ids
    whole_size: int = 0
    """The stated links of the graph that this is, or is a part of. Its parts are treated alike."""

    @property
    def is_large(self) -> bool:
        return self.whole_size > LARGE

    @cached_property
    def all(self) -> Ids:
        return np.concatenate([self.stated, self.entailed])
