"""Ranks by relation, by its cardinality and by how well known the answer is. One mean can hide much."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from rdfkge.evaluation.ranking import Metrics
from rdfkge.graph.adjacency import Adjacency, both_directions
from rdfkge.graph.terms import Floats, Ids, Mask

MANY = 1.5
"""Values on average, from which an end of a relation counts as N (Bordes et al. 2013)."""
HUB_SHARE = 0.01
_DEGREES = {"0": 0, "1-3": 1, "4-10": 4, "11-30": 11, "31-100": 31, "101-1000": 101, "over 1000": 1001}

Group = dict[str, float]
"""`queries`, and the fields of `Metrics`."""


@dataclass(frozen=True)
class Breakdown:
    by_relation: dict[str, Group]
    by_cardinality: dict[str, Group]
    """For each of 1-1, 1-N, N-1 and N-N, and for each end that is asked for."""
    by_degree: dict[str, Group]
    """Of the answer, in the training data."""
    without_hubs: Group | None
    """The triples neither of whose ends is among the hundredth of the entities with the most links."""

    @classmethod
    def of(cls, ranks: Floats, links: Ids, training: Adjacency, relation_names: Sequence[str]) -> "Breakdown":
        """`ranks` are those of the links' objects, and then of their subjects."""
        _, roles, answers = both_directions(links, training.relation_count).T
        slots = np.unique(training.entities.astype(np.int64) * training.role_count + training.roles)
        has_many = training.role_sizes >= MANY * np.maximum(
            np.bincount(slots % training.role_count, minlength=training.role_count), 1
        )
        objects, subjects = np.where(has_many, "N", "1").reshape(2, -1)
        kinds = [f"{s}-{o}, {end}" for end in ("object", "subject") for s, o in zip(subjects, objects, strict=True)]
        bins = np.searchsorted(list(_DEGREES.values()), training.degrees[answers], "right") - 1
        is_hub = training.degrees > np.quantile(training.degrees, 1 - HUB_SHARE)
        return cls(
            _grouped(ranks, roles % training.relation_count, relation_names, sorted(relation_names)),
            _grouped(ranks, roles, kinds, sorted(set(kinds))),
            _grouped(ranks, bins, list(_DEGREES), list(_DEGREES)),
            _group(ranks, np.tile(~is_hub[links[:, ::2]].any(axis=1), 2)),
        )


def _grouped(ranks: Floats, numbers: Ids, names: Sequence[str], order: Sequence[str]) -> dict[str, Group]:
    places = {name: place for place, name in enumerate(order)}
    own = np.array([places[name] for name in names])[numbers]
    return {order[place]: group for place in np.unique(own).tolist() if (group := _group(ranks, own == place))}


def _group(ranks: Floats, chosen: Mask) -> Group | None:
    return {"queries": int(chosen.sum()), **asdict(Metrics.of(ranks[chosen]))} if chosen.any() else None
