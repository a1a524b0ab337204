"""What a model is: its mathematics, on rows of the entity and role tables."""

from abc import ABC, abstractmethod

from torch import Tensor


class Model(ABC):
    """The score of (entity, role, answer) is the dot product of `query(entity, role)` and the answer.

    Each relation has a row for each of its two roles, so subjects are predicted in the same way as objects.
    """

    reals_per_dimension: int

    @abstractmethod
    def query(self, entities: Tensor, roles: Tensor) -> Tensor: ...

    @abstractmethod
    def role_query(self, subjects: Tensor, objects: Tensor) -> Tensor:
        """The vectors whose dot product with a role's row is the same score."""

    @abstractmethod
    def penalty_gradient(self, rows: Tensor) -> Tensor:
        """Of the regulariser, which is a sum over rows."""
