"""Models whose score is the dot product of a query's vector and the answer."""

from abc import abstractmethod

import torch
from torch import Tensor

from rdfkge.embedding.models.model import Model, Normal
from rdfkge.embedding.products import Factor, Layout
from rdfkge.embedding.row_sums import rows_of

_INITIAL_SCALE = 1e-3


class DotModel(Model):
    @abstractmethod
    def query(self, askers: Tensor, roles: Tensor) -> Tensor: ...

    def initial(self, entities: int, roles: int, dimension: int, normal: Normal) -> tuple[Tensor, Tensor]:
        width = dimension * self.reals_per_dimension
        return _INITIAL_SCALE * normal(entities, width), _INITIAL_SCALE * normal(roles, width)

    def ask(self, askers: Tensor, role_table: Tensor, roles: Tensor, layout: Layout) -> Factor:
        return Factor(self.query(askers, rows_of(role_table, roles)), layout)

    def paired(self, queries: Factor, answers: Tensor) -> Tensor:
        return torch.linalg.vecdot(queries.rows, answers)

    def against(self, queries: Factor, answers: Factor) -> Tensor:
        return queries.dots(answers)


class TrilinearModel(DotModel):
    """The score is linear in the role too, so relations are predicted as cheaply as entities. The penalty is N3."""

    @abstractmethod
    def role_query(self, subjects: Tensor, objects: Tensor) -> Tensor:
        """The vectors whose dot product with a role's row is the same score."""

    def relation_scores(self, subjects: Tensor, objects: Tensor, roles: Tensor) -> Tensor:
        return self.role_query(subjects, objects) @ roles.T

    def penalty_gradient(self, weights: Tensor) -> Tensor:
        return weights.abs().mul_(weights).mul_(3)


class DiagonalModel(TrilinearModel):
    """A role scales each of an entity's columns."""

    def rising_columns(self, width: int) -> Tensor:
        """A mask of a role's weights: between non-negative entities, no score falls when one of these rises."""
        return torch.ones(width, dtype=torch.bool)
