"""Leaving out class memberships that only restate a more specific one."""

import numpy as np

from rdfkge.graph.terms import IRI, Floats, Ids, Mask
from rdfkge.graph.triples import spans
from rdfkge.schema.closure import Closure

MARGIN = 0.15
"""A superclass is worth predicting beside its subclass only if it is this much more likely."""
_DOMINANT = 0.95


def restated_classes(closure: Closure, triples: Ids, confidence: Floats) -> Mask:
    """Which candidates say `x a Animal` where another, about as confident, says `x a Politician`.

    Or where nearly all animals are people, so that it is only a roundabout way to say `x a Person`.
    """
    rows = np.flatnonzero(triples[:, 1] == closure.type)
    rows = rows[np.argsort(triples[rows, 0], kind="stable")]
    subjects = triples[rows, 0]
    starts = np.searchsorted(subjects, subjects)
    general, specific = (rows[side] for side in spans(starts, np.searchsorted(subjects, subjects, "right") - starts))

    def is_subclass(lower: Ids, upper: Ids) -> Mask:
        predicate = np.full(len(lower), closure.terms.named("rdfs:subClassOf"))
        return closure.holds(np.stack([triples[lower, 2], predicate, triples[upper, 2]], axis=1))

    strictly = is_subclass(specific, general) & ~is_subclass(general, specific)
    restated = (triples[:, 1] == closure.type) & _dominated_classes(closure)[triples[:, 2]]
    restated[general[strictly & (confidence[specific] + MARGIN >= confidence[general])]] = True
    return restated


def _dominated_classes(closure: Closure) -> Mask:
    """By term: one smaller named subclass holds nearly all its members."""
    s, p, o = closure.facts.T
    terms = closure.terms
    is_subclass = p == terms.named("rdfs:subClassOf")
    sizes = np.bincount(o[p == closure.type], minlength=len(terms))
    lower, upper = s[is_subclass], o[is_subclass]
    nearly_all = (sizes[lower] < sizes[upper]) & (sizes[lower] > _DOMINANT * sizes[upper])
    return terms.mask(upper[nearly_all & (terms.kinds()[lower] == IRI)])
