"""Which entities plausibly have which roles, judged by the roles and classes that they do have."""

import numpy as np
from numba import njit
from scipy import sparse

from rdfkge.graph.adjacency import Adjacency
from rdfkge.graph.terms import Floats, Ids, Mask


class Profiles:
    def __init__(self, known: Adjacency, type_relation: int | None) -> None:
        typing = known.roles == type_relation
        entities = np.concatenate([known.entities, known.entities[typing]])
        traits = np.concatenate([known.roles, known.role_count + known.others[typing]])
        shape = known.entity_count, known.role_count + known.entity_count
        self._traits = (sparse.csr_array((np.ones(len(traits), np.float32), (entities, traits)), shape) > 0).astype(
            np.float32
        )
        self._bearers = self._traits.sum(axis=0)
        self._together = (self._traits[:, : known.role_count].T @ self._traits).tocsr()

    def plausibility(self, role: int, has_role: Mask) -> tuple[Floats, Floats]:
        """By entity: the highest and the lowest share, over its other traits, of their bearers that have the role."""
        together = self._together[[role]].toarray()[0]
        return _extreme_shares(self._traits.indptr, self._traits.indices, together, self._bearers, has_role, role)


@njit(cache=True, nogil=True)
def _extreme_shares(
    starts: Ids, traits: Ids, together: Floats, bearers: Floats, has_role: Mask, role: int
) -> tuple[Floats, Floats]:
    highest, lowest = np.zeros(len(has_role), np.float32), np.ones(len(has_role), np.float32)
    for entity in range(len(has_role)):
        for trait in traits[starts[entity] : starts[entity + 1]]:
            if trait != role:
                # The entity itself is left out, and one more bearer keeps rare traits from deciding.
                others = together[trait] - has_role[entity]
                highest[entity] = max(highest[entity], others / (bearers[trait] + 1))
                lowest[entity] = min(lowest[entity], (others + 1) / bearers[trait])
    return highest, lowest
