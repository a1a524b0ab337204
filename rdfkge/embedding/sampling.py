"""Batches and negatives. Both depend only on the seed and the step, so a resumed run repeats a whole one."""

import numpy as np

from rdfkge.graph.links import Links
from rdfkge.graph.terms import Floats, Ids

_ENTAILED_PER_STATED = 0.5
"""In each epoch at most. Otherwise one transitive property or a deep taxonomy could crowd out the rest."""


class Batches:
    def __init__(self, links: Links, size: int, seed: int) -> None:
        self._links, self._size, self._seed = links, size, seed
        self.per_epoch = -(-epoch_size(links) // size)
        self._epoch, self._shuffled = -1, links.stated

    def at(self, step: int) -> Ids:
        epoch, position = divmod(step, self.per_epoch)
        if epoch != self._epoch:
            random = np.random.default_rng([self._seed, epoch])
            stated, entailed = self._links.stated, self._links.entailed
            drawn = entailed[random.permutation(len(entailed))[: epoch_size(self._links) - len(stated)]]
            links = np.concatenate([stated, drawn]).astype(np.int64)
            # Repeating a few links makes the last batch as large as the others.
            order = np.resize(random.permutation(len(links)), self.per_epoch * self._size)
            self._epoch, self._shuffled = epoch, links[order]
        return self._shuffled[position * self._size :][: self._size]


def epoch_size(links: Links) -> int:
    return len(links.stated) + min(len(links.entailed), int(_ENTAILED_PER_STATED * len(links.stated)))


class Negatives:
    """Entities drawn half uniformly and half by frequency, or all of them where they are few."""

    def __init__(self, links: Links, count: int) -> None:
        self._entity_count = len(links.vocabulary.entities)
        self.count = min(count, self._entity_count)
        self._mentions = links.stated[:, ::2].ravel()
        frequency = np.bincount(self._mentions, minlength=self._entity_count) / len(self._mentions)
        self._corrections = -np.log(self.count * (frequency + 1 / self._entity_count) / 2).astype(np.float32)

    def draw(self, random: np.random.Generator) -> tuple[Ids, Floats]:
        """The entities, and what to add to their scores so that the sample stands for all entities."""
        if self.count == self._entity_count:
            return np.arange(self.count), np.zeros(self.count, np.float32)
        uniform = random.integers(self._entity_count, size=self.count // 2)
        frequent = self._mentions[random.integers(len(self._mentions), size=self.count - len(uniform))]
        drawn = np.concatenate([uniform, frequent])
        return drawn, self._corrections[drawn]
