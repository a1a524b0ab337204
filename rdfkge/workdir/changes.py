"""What has changed since the last run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rdfkge.graph.hashing import Hashes, text_hashes, triple_hashes
from rdfkge.graph.source import Source
from rdfkge.graph.terms import Ids
from rdfkge.prediction.results import Changes, Findings, Review


@dataclass(frozen=True)
class Contents:
    """A hash of each triple, which is enough to count the differences."""

    stated: Hashes
    entailed: Hashes

    @classmethod
    def of(cls, source: Source, entailed: Ids) -> "Contents":
        hashes = source.hashes
        return cls(triple_hashes(hashes, source.triples, 0), triple_hashes(hashes, entailed, 0))


def with_changes(
    findings: Findings, contents: Contents, earlier: Findings, earlier_contents: Contents, reviews: Sequence[Review]
) -> Findings:
    def only_in(some: Hashes, others: Hashes) -> int:
        return int(np.count_nonzero(~np.isin(some, others)))

    before, now = ({item.triple: item for item in run.predictions} for run in (earlier, findings))
    gone = [item for triple, item in before.items() if triple not in now]
    hashes = text_hashes([term for item in gone for term in item.triple])
    gone_hashes = triple_hashes(hashes, np.arange(len(hashes)).reshape(-1, 3), 0)
    is_fact = np.isin(gone_hashes, np.concatenate([contents.stated, contents.entailed]))
    confirmed = [item for item, holds in zip(gone, is_fact.tolist(), strict=True) if holds]
    reviewed = ({item.triple for item in gone} - {item.triple for item in confirmed}) & {r.triple for r in reviews}
    changes = Changes(
        added=only_in(contents.stated, earlier_contents.stated),
        removed=only_in(earlier_contents.stated, contents.stated),
        entailed_new=only_in(contents.entailed, earlier_contents.entailed),
        entailed_withdrawn=only_in(earlier_contents.entailed, contents.entailed),
        predicted_new=len(now.keys() - before.keys()),
        predicted_withdrawn=len(gone) - len(confirmed) - len(reviewed),
        confirmed=len(confirmed),
        reviewed=len(reviewed),
    )
    return replace(findings, changes=changes, confirmed=confirmed)
