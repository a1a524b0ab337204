"""TransH (Wang et al. 2014). A role's weights are a vector and the normal w of its hyperplane.

score(s, r, o) = -‖P·s + r - P·o‖₂        P·x = x - (w·x)·w, with ‖w‖ = 1
"""

from torch import Tensor
from torch.linalg import vecdot
from torch.nn.functional import normalize

from rdfkge.embedding.comparisons.distance import DistanceModel, Roles
from rdfkge.embedding.models.model import Normal
from rdfkge.embedding.products import Factor


class TransH(DistanceModel):
    def initial(self, entities: int, roles: int, dimension: int, normal: Normal) -> tuple[Tensor, Tensor]:
        return normal(entities, dimension) / dimension**0.5, normal(roles, 2 * dimension) / dimension**0.5

    def role_table(self, weights: Tensor) -> Roles:
        shifts, normals = weights.chunk(2, dim=1)
        return shifts, normalize(normals)

    def query(self, askers: Tensor, roles: Roles) -> tuple[Tensor, Tensor]:
        shifts, normals = roles
        lift = vecdot(shifts, normals)
        moved = askers + shifts
        in_plane = moved - vecdot(moved, normals)[:, None] * normals
        return in_plane, vecdot(in_plane, in_plane) + lift.square()

    def paired_sizes(self, roles: Roles, answers: Tensor) -> Tensor:
        return vecdot(answers, answers) - vecdot(roles[1], answers).square()

    def all_sizes(self, roles: Roles, answers: Factor) -> Tensor:
        return super().all_sizes(roles, answers) - (roles[1] @ answers.rows.T).square()
