"""DistMult (Yang et al. 2015) with the N3 regulariser.

score(s, r, o) = Σ s·r·o        penalty(x) = Σ |x|³
"""

from torch import Tensor

from rdfkge.embedding.comparisons.dot import DiagonalModel


class DistMult(DiagonalModel):
    def query(self, askers: Tensor, roles: Tensor) -> Tensor:
        return askers * roles

    def role_query(self, subjects: Tensor, objects: Tensor) -> Tensor:
        return subjects * objects
