"""SimplE (Kazemi and Poole 2018) with the N3 regulariser. Every row has a half for each direction.

score(s, r, o) = Σ s₁·r₁·o₂ + Σ o₁·r₂·s₂, which is twice the paper's        penalty(x) = Σ |x|³
"""

from torch import Tensor

from rdfkge.embedding.comparisons.dot import DiagonalModel


class SimplE(DiagonalModel):
    reals_per_dimension = 2
    reciprocal = False

    def mirror(self, weights: Tensor) -> Tensor:
        return _swapped(weights)

    def query(self, askers: Tensor, roles: Tensor) -> Tensor:
        return _swapped(askers * roles)

    def role_query(self, subjects: Tensor, objects: Tensor) -> Tensor:
        return subjects * _swapped(objects)


def _swapped(rows: Tensor) -> Tensor:
    return rows.roll(rows.shape[-1] // 2, dims=-1)
