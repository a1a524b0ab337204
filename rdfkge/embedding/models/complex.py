"""ComplEx (Trouillon et al. 2016) with the N3 regulariser (Lacroix et al. 2018).

score(s, r, o) = Re Σ s·r·conj(o)        penalty(x) = Σ |x|³
"""

import torch
from torch import Tensor

from rdfkge.embedding.models.model import Model


class ComplEx(Model):
    reals_per_dimension = 2

    def query(self, entities: Tensor, roles: Tensor) -> Tensor:
        return _as_reals(_as_complex(entities) * _as_complex(roles))

    def role_query(self, subjects: Tensor, objects: Tensor) -> Tensor:
        return _as_reals(_as_complex(subjects).conj() * _as_complex(objects))

    def penalty_gradient(self, rows: Tensor) -> Tensor:
        numbers = _as_complex(rows)
        # |x|² + 0i, made |x|² in both parts by one more product, which is quicker than `abs`.
        squares = _as_reals((numbers * numbers.conj()).mul_(9 + 9j))
        return squares.sqrt_().mul_(rows)


def _as_complex(rows: Tensor) -> Tensor:
    return torch.view_as_complex(rows.unflatten(-1, (-1, 2)))


def _as_reals(numbers: Tensor) -> Tensor:
    return torch.view_as_real(numbers).flatten(-2)
