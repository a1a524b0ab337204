"""Which entities plausibly have which roles, judged by the roles and classes that they do have."""

import numpy as np
from numba import njit
from scipy import sparse

from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.mining.applier import NO_PAIRS
from rdfkge.mining.index import RuleGraph

_MIN_PLAUSIBILITY = 0.02


class Profiles:
    """A trait is a role or a class."""

    def __init__(self, graph: RuleGraph) -> None:
        known = graph.known
        typed, classes = (NO_PAIRS if graph.type_relation is None else graph.pairs(graph.type_relation)).T
        distinct, numbers = np.unique(classes, return_inverse=True)
        entities = np.concatenate([graph.slot_entities, typed])
        traits = np.concatenate([graph.index.slot_roles, known.role_count + numbers], dtype=np.int32)
        shape = known.entity_count, known.role_count + len(distinct)
        by_entity = sparse.csr_array((np.ones(len(traits), np.float32), (entities, traits)), shape)
        by_trait = by_entity.T.tocsr()
        self.together = by_trait[: known.role_count] @ by_entity
        self.traits, self.bearers = ((table.indptr, table.indices) for table in (by_entity, by_trait))
        self.sizes = np.diff(by_trait.indptr).astype(np.float32)


class Plausibility:
    """Of one role. It is worked out only where it is asked for, so a rare role is cheap in a large graph."""

    def __init__(self, profiles: Profiles, role: int, has_role: Mask) -> None:
        self._profiles, self._role, self._has_role = profiles, role, has_role
        self._together = profiles.together[[role]].toarray()[0]
        self._shares, self._is_known = np.empty((len(has_role), 2), np.float32), np.zeros(len(has_role), bool)

    def plausible(self) -> Mask:
        """By entity: whether it has the role, or a trait that often goes with it."""
        result, (starts, bearers) = self._has_role.copy(), self._profiles.bearers
        for trait in np.flatnonzero(self._together / (self._profiles.sizes + 1) >= _MIN_PLAUSIBILITY).tolist():
            result[bearers[starts[trait] : starts[trait + 1]]] = True
        return result

    def of(self, entities: Ids) -> Floats:
        """The highest and the lowest share, over each one's other traits, of their bearers that have the role."""
        counts = self._together, self._profiles.sizes
        wanted = np.ascontiguousarray(entities, np.int32)
        _extreme_shares(
            *self._profiles.traits, *counts, self._has_role, self._role, wanted, self._is_known, self._shares
        )
        return self._shares[entities].T


@njit(cache=True, nogil=True, error_model="numpy")
def _extreme_shares(
    starts: Ids,
    traits: Ids,
    together: Floats,
    bearers: Floats,
    has_role: Mask,
    role: int,
    entities: Ids,
    is_known: Mask,
    shares: Floats,
) -> None:
    for entity in entities:
        if not is_known[entity]:
            highest, lowest = 0.0, 1.0
            for trait in traits[starts[entity] : starts[entity + 1]]:
                if trait != role:
                    # The entity itself is left out, and one more bearer keeps rare traits from deciding.
                    others = together[trait] - has_role[entity]
                    highest = max(highest, others / (bearers[trait] + 1))
                    lowest = min(lowest, (others + 1) / bearers[trait])
            shares[entity, 0], shares[entity, 1], is_known[entity] = highest, lowest, True
