"""Leaving out class memberships that only restate a more specific one."""

import numpy as np

from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.graph.triples import spans
from rdfkge.schema.closure import Closure

MARGIN = 0.15
"""A superclass is worth predicting beside its subclass only if it is this much more likely."""


def restated_classes(closure: Closure, triples: Ids, confidence: Floats) -> Mask:
    """Which candidates say `x a Animal` where another, about as confident, says `x a Politician`."""
    rows = np.flatnonzero(triples[:, 1] == closure.type)
    rows = rows[np.argsort(triples[rows, 0], kind="stable")]
    subjects = triples[rows, 0]
    starts = np.searchsorted(subjects, subjects)
    general, specific = (rows[side] for side in spans(starts, np.searchsorted(subjects, subjects, "right") - starts))

    def is_subclass(lower: Ids, upper: Ids) -> Mask:
        predicate = np.full(len(lower), closure.terms.named("rdfs:subClassOf"))
        return closure.holds(np.stack([triples[lower, 2], predicate, triples[upper, 2]], axis=1))

    strictly = is_subclass(specific, general) & ~is_subclass(general, specific)
    restated = np.zeros(len(triples), bool)
    restated[general[strictly & (confidence[specific] + MARGIN >= confidence[general])]] = True
    return restated
