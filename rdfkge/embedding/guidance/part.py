"""What a part of guidance can do."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

from torch import Tensor

from rdfkge.embedding.embedding import Embedding

USUAL_FACT, USUAL_NEGATIVE = 2.0, -3.0
"""As log odds of being true."""


class Guidance:
    """On a GPU all methods but `revise` are recorded and replayed, so they may only do arithmetic on its tensors."""

    bounds = (-math.inf, math.inf)
    """Of the entities' weights."""
    regulariser_share = 1.0
    """Of the recipe's weight."""
    constrains = False
    alike: Sequence[tuple[int, int]] = ()
    """Pairs of roles, of which the second starts with the first's weights."""

    def margins(self, roles: Tensor, negatives: Tensor) -> Tensor | float:
        """By role and negative: how much further below the answer this negative should score."""
        return 0.0

    def penalty(self, roles: Tensor) -> Tensor | None:
        """A term of the loss, for each link in a batch, given the weights of every role."""
        return None

    def constrain(self, entities: Tensor, roles: Tensor) -> None:
        """If it `constrains`: move the weights to where they are allowed, after each step."""

    def revise(self, scored: Callable[[], Embedding], epochs: int) -> bool:
        """Between epochs. Says whether any of its tensors was replaced."""
        return False


class Scored(NamedTuple):
    """By example and edge."""

    log_odds: Tensor
    starts: Tensor
    ends: Tensor
    """The points of the two entities."""


class Examples(Guidance, ABC):
    """Has groups of triples, of which each step scores a sample."""

    edges: Tensor
    """By example and edge: entity, role and answer."""

    @abstractmethod
    def loss(self, drawn: Tensor, scored: Scored) -> Tensor:
        """Summed over the examples with these numbers."""


def truth_scale(positives: Tensor, negatives: Tensor) -> Callable[[Tensor], Tensor]:
    """From any model's scores to log odds, by where a batch's facts and negatives lie. Scores are never stretched."""
    usual = positives.mean()
    unit = ((usual - negatives.mean().float()) / (USUAL_FACT - USUAL_NEGATIVE)).clamp(min=1)
    return lambda scores: USUAL_FACT + (scores - usual) / unit
