"""Sparing the search of a large graph where its rehearsal has shown that nothing comes of it.

Where nearly all that was worth listing had a rule of some confidence, that confidence is the relation's bar. Then
only the entities for which such a rule gives a new answer are examined.
"""

import numpy as np

from rdfkge.graph.terms import Floats, Ids
from rdfkge.graph.triples import rows_by_group

_LOWEST_BAR, _HIGHEST_BAR = 0.05, 0.5
_LOST_SHARE, _LOST_PER_LINK = 0.02, 1e-4
"""Of the summed confidence of a relation's listed candidates, a bar may cost the larger of these."""


def rule_bars(relations: Ids, best_rule: Floats, confidence: Floats, rehearsed_links: Floats) -> Floats:
    """By relation, or 0 for none. The first three arguments are by listed candidate."""
    bars = np.zeros(len(rehearsed_links), np.float32)
    for relation, rows in enumerate(rows_by_group(relations, len(bars))):
        rows = rows[np.argsort(best_rule[rows])]
        bearable = max(_LOST_SHARE * confidence[rows].sum(), _LOST_PER_LINK * rehearsed_links[relation])
        kept = rows[np.cumsum(confidence[rows]) > bearable]
        bars[relation] = best_rule[kept].min(initial=_HIGHEST_BAR)
    return np.where(bars >= _LOWEST_BAR, bars, 0)
