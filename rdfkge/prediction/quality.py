"""How the rehearsals turned out, for people to judge a run by."""

from collections.abc import Sequence

import numpy as np

from rdfkge.evaluation.classification import by_tenth
from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.graph.triples import rows_by_group
from rdfkge.prediction.completeness import Completeness
from rdfkge.prediction.results import Quality

LIKELY = 0.5


def rehearsed_quality(
    confidence: Floats, hits: Mask, relations: Ids, hidden: Ids, completeness: Completeness, predicates: Sequence[str]
) -> Quality:
    """`hidden` counts the hidden facts by relation.

    The completeness says how many facts that the source really lacks go with each hidden one that is found. They are
    among the misses, which is how the share of true candidates is estimated.
    """
    trust = completeness.trust[relations]
    lacking = hits * trust * np.exp(-completeness.log_ceiling[relations])

    def share_true(rows: Ids) -> float:
        misses = max(int(np.count_nonzero(~hits[rows])), 1)
        return round(min(1.0, float(lacking[rows].sum() / misses + (hits[rows] * (1 - trust[rows])).mean())), 3)

    likely = np.flatnonzero(confidence >= LIKELY)
    reliability = [
        (round(float(confidence[rows].mean()), 3), share_true(rows), len(rows))
        for rows in by_tenth(confidence)[1:]
        if len(rows)
    ]
    by_relation = rows_by_group(relations[likely], len(hidden))
    by_predicate = {
        predicates[relation]: (int(hidden[relation]), int(hits[rows].sum()), share_true(rows) if len(rows) else None)
        for relation in np.flatnonzero(hidden).tolist()
        for rows in [likely[by_relation[relation]]]
    }
    return Quality(reliability, by_predicate)
