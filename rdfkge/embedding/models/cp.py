"""Canonical polyadic decomposition, as Lacroix et al. 2018 train it. An entity has a half to ask and one to answer.

score(s, r, o) = Σ s₁·r·o₂        penalty(x) = Σ |x|³
"""

from torch import Tensor
from torch.nn.functional import pad

from rdfkge.embedding.comparisons.dot import TrilinearModel
from rdfkge.embedding.models.model import Normal


class CP(TrilinearModel):
    reals_per_dimension = 2

    def initial(self, entities: int, roles: int, dimension: int, normal: Normal) -> tuple[Tensor, Tensor]:
        of_entities, of_roles = super().initial(entities, roles, dimension, normal)
        return of_entities, of_roles[:, :dimension].contiguous()

    def query(self, askers: Tensor, roles: Tensor) -> Tensor:
        return pad(askers.chunk(2, dim=1)[0] * roles, [roles.shape[1], 0])

    def role_query(self, subjects: Tensor, objects: Tensor) -> Tensor:
        return subjects.chunk(2, dim=1)[0] * objects.chunk(2, dim=1)[1]
