"""TransD (Ji et al. 2015). Each entity and role x has a second vector x', from which the projections are made.

score(s, r, o) = -‖(s + (s'·s)·r') + r - (o + (o'·o)·r')‖₂
"""

import torch
from torch import Tensor
from torch.linalg import vecdot

from rdfkge.embedding.comparisons.distance import DistanceModel, Roles
from rdfkge.embedding.models.model import Normal
from rdfkge.embedding.products import Factor


class TransD(DistanceModel):
    reals_per_dimension = 2

    def initial(self, entities: int, roles: int, dimension: int, normal: Normal) -> tuple[Tensor, Tensor]:
        return normal(entities, 2 * dimension) / dimension**0.5, normal(roles, 2 * dimension) / dimension**0.5

    def points(self, weights: Tensor) -> Tensor:
        """x, and then x'·x."""
        vectors, projectors = weights.chunk(2, dim=1)
        return torch.cat([vectors, vecdot(vectors, projectors)[:, None]], dim=1)

    def role_table(self, weights: Tensor) -> Roles:
        return weights.chunk(2, dim=1)

    def query(self, askers: Tensor, roles: Roles) -> tuple[Tensor, Tensor]:
        shifts, directions = roles
        targets = _projected(askers, directions) + shifts
        return torch.cat([targets, vecdot(targets, directions)[:, None]], dim=1), vecdot(targets, targets)

    def paired_sizes(self, roles: Roles, answers: Tensor) -> Tensor:
        projected = _projected(answers, roles[1])
        return vecdot(projected, projected)

    def all_sizes(self, roles: Roles, answers: Factor) -> Tensor:
        vectors, steps, directions = answers.rows[:, :-1], answers.rows[:, -1], roles[1]
        along = 2 * directions @ vectors.T + vecdot(directions, directions)[:, None] * steps
        return vecdot(vectors, vectors) + steps * along


def _projected(points: Tensor, directions: Tensor) -> Tensor:
    return points[:, :-1] + points[:, -1:] * directions
