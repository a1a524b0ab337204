"""Logic in training: parts that plug into the trainer and work with any model."""

import numpy as np
import torch
from torch import Tensor

from rdfkge.graph.terms import Floats, Ids
from rdfkge.schema.guidelines import Guidelines


class Guidance:
    def margins(self, roles: Ids, negatives: Ids) -> Floats | float:
        """By role and negative: how much further below the answer this negative should score."""
        return 0.0

    def penalty(self, roles: Tensor) -> Tensor | float:
        """A term of the loss, for each link in a batch, given the table of roles."""
        return 0.0


class RuledOutNegatives(Guidance):
    """Other negatives may be missing facts, but these contradict the ontology, so they are pushed further."""

    MARGIN = np.float32(2.0)

    def __init__(self, guidelines: Guidelines) -> None:
        self._ruled_out, self._kinds = guidelines.ruled_out, guidelines.kind_of_entity

    def margins(self, roles: Ids, negatives: Ids) -> Floats:
        return self._ruled_out[roles].take(self._kinds[negatives], axis=1) * self.MARGIN


class TiedRoles(Guidance):
    """Draws together the rows of roles that imply one another (after Minervini et al. 2017).

    Equivalent, inverse and symmetric properties imply each other both ways, and are tied more tightly than a
    subproperty is to its parent.
    """

    MUTUAL, ONE_WAY = 0.02, 0.0005

    def __init__(self, guidelines: Guidelines, device: torch.device) -> None:
        pairs = {(first, second) for first, second in guidelines.implications.tolist()}
        self._pairs = torch.tensor(sorted(pairs), device=device).T
        weights = [self.MUTUAL if (second, first) in pairs else self.ONE_WAY for first, second in sorted(pairs)]
        self._weights = torch.tensor(weights, device=device)

    def penalty(self, roles: Tensor) -> Tensor:
        differences = roles.index_select(0, self._pairs[0]) - roles.index_select(0, self._pairs[1])
        return differences.square().sum(dim=1) @ self._weights


def guidance_from(guidelines: Guidelines, device: torch.device) -> list[Guidance]:
    parts: list[Guidance] = []
    if guidelines.ruled_out.any():
        parts.append(RuledOutNegatives(guidelines))
    if len(guidelines.implications):
        parts.append(TiedRoles(guidelines, device))
    return parts
