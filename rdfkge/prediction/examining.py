"""Proposing and describing the candidates of many relations, on all cores and all ranks."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

import numpy as np

from rdfkge.graph.terms import Ids
from rdfkge.mining.rule_set import RuleSet
from rdfkge.prediction.candidates import Proposer, Scope
from rdfkge.prediction.evidence import Embedded, Evidence
from rdfkge.prediction.features import describe
from rdfkge.prediction.ranker import Candidates
from rdfkge.progress import counting
from rdfkge.team import current_team
from rdfkge.threads import workers

MIN_LINKS = 5
"""A relation with fewer shows no pattern, and gets no candidates."""


def examine[T](
    evidence: Evidence, embedded: Embedded | None, relations: Ids, scope: Scope, keep: Callable[[Candidates], T]
) -> list[T]:
    """What `keep` makes of each part of the candidates. A large graph's would not fit in memory together."""
    shared = evidence.applier.rules, embedded, relations, scope, keep
    return list(chain.from_iterable(current_team().on_every_rank(_on_rank, *shared, evidence=evidence)))


def _on_rank[T](
    rules: RuleSet,
    embedded: Embedded | None,
    relations: Ids,
    scope: Scope,
    keep: Callable[[Candidates], T],
    evidence: Evidence | None = None,
) -> list[T]:
    evidence, team = evidence or Evidence(rules), current_team()
    proposer = Proposer(evidence, embedded, replace(scope, part=(team.rank, team.size)))

    def of_relation(relation: int) -> list[T]:
        role, kept = evidence.graph.unique_role(relation), []
        for proposal in proposer.proposals(role):
            links = np.insert(proposal.pairs[:, :: 1 if role == relation else -1], 1, relation, axis=1)
            kept.append(keep(Candidates(links, describe(evidence, embedded, proposal))))
        return kept

    sizes = evidence.known.role_sizes[relations]
    largest_first = relations[np.argsort(-sizes, kind="stable")][: np.count_nonzero(sizes >= MIN_LINKS)]
    with workers() as pool:
        tasks = [pool.submit(of_relation, relation) for relation in largest_first.tolist()]
        weights = evidence.known.role_sizes[largest_first].tolist()
        return [part for task in counting(tasks, "Examining the relations", weights) for part in task.result()]
