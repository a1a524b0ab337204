"""From calibrated candidates to the predictions that are published, and the refusals."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from rdfkge.graph.adjacency import as_links, both_directions
from rdfkge.graph.labels import Labels
from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.graph.triples import positions
from rdfkge.logic.rule import Atom
from rdfkge.prediction.explanations import Explainer
from rdfkge.prediction.hiding import Knowledge
from rdfkge.prediction.integer_program import IntegerProgram
from rdfkge.prediction.results import Prediction
from rdfkge.prediction.veto import Refusal, Veto
from rdfkge.schema.closure import Closure
from rdfkge.schema.guidelines import Guidelines

_MAX_ROUNDS = 20


@dataclass(frozen=True)
class Selection:
    """By candidate, most confident first."""

    links: Ids
    triples: list[Atom]
    confidence: Floats
    floor: Floats
    refusals: Sequence[Refusal | None]

    @property
    def accepted_links(self) -> Ids:
        return self.links[_accepted(self.refusals)]

    def records(
        self, explainer: Explainer, closure: Closure, labels: Labels
    ) -> tuple[list[Prediction], list[Prediction]]:
        """The accepted and the refused."""
        accepted, spelled = np.flatnonzero(_accepted(self.refusals)).tolist(), closure.terms.spelled
        numbers = np.stack([self.confidence, self.floor], axis=1).round(6).tolist()

        def record(number: int, reason: str, **details: Any) -> Prediction:
            s, p, o = triple = closure.wikibase.as_stated(self.triples[number])
            high, low = numbers[number]
            return Prediction(spelled(triple), (labels[s], labels[p], labels[o]), high, low, reason, **details)

        predictions = [
            record(number, why.text, evidence=tuple(map(spelled, why.evidence)), rules=why.rules, against=why.against)
            for number, why in zip(accepted, explainer.explain(self.links[accepted]), strict=True)
        ]
        return predictions, [
            record(number, no.reason, refused_by=no.rule) for number, no in enumerate(self.refusals) if no
        ]


def select(
    knowledge: Knowledge, labels: Labels, links: Ids, confidence: Floats, floor: Floats, method: str
) -> Selection:
    # Other reasoners apply the merges that we only report, and predictions must be new and consistent for them too.
    closures = knowledge.closure.readings()
    order = np.argsort(-confidence, kind="stable")
    order = order[~closures[-1].holds(knowledge.vocabulary.decode(links[order]))]
    links, confidence = links[order], confidence[order]
    triples: list[Atom] = [(s, p, o) for s, p, o in knowledge.vocabulary.decode(links).tolist()]

    def judge(numbers: Sequence[int]) -> list[Refusal | None]:
        with closing(Veto(closures, labels)) as veto:
            verdicts = dict(zip(numbers, veto.judge([triples[number] for number in numbers]), strict=True))
        return [verdicts[number] for number in range(len(triples))]

    best = latest = judge(range(len(triples)))
    if method == "ilp" and any(best):
        program, number_of = _program(knowledge.guidelines, links, confidence), {t: n for n, t in enumerate(triples)}
        # All that an ontology forbids cannot be listed, so each round adds the conflicts that the veto has met.
        for _ in range(_MAX_ROUNDS):
            for number, refusal in enumerate(latest):
                if refusal:
                    program.not_all([number, *map(number_of.__getitem__, refusal.rivals)])
            chosen = program.solve(_accepted(best))
            latest = judge(np.argsort(~chosen, kind="stable").tolist())
            best = max(best, latest, key=lambda verdicts: program.weights @ _accepted(verdicts))
            if _accepted(latest)[chosen].all():
                break
    return Selection(links, triples, confidence, floor[order], best)


def _accepted(refusals: Sequence[Refusal | None]) -> Mask:
    return np.array([refusal is None for refusal in refusals], bool)


def _program(guidelines: Guidelines, links: Ids, confidence: Floats) -> IntegerProgram:
    """With the at-most-one and implication constraints. Those of types come from the veto."""
    program, relation_count = IntegerProgram(confidence), len(guidelines.functional) // 2
    edges, sharing = both_directions(links, relation_count), dict[tuple[int, int], list[int]]()
    for number in np.flatnonzero(guidelines.functional[edges[:, 1]]).tolist():
        sharing.setdefault((edges[number, 0], edges[number, 1]), []).append(number % len(links))
    for group in sharing.values():
        program.at_most_one(group)
    implied = [(np.flatnonzero(links[:, 1] == role), other) for role, other in guidelines.implications.tolist()]
    if implied:
        numbers = np.concatenate([own for own, _ in implied])
        consequences = links[numbers].copy()
        consequences[:, 1] = np.concatenate([np.full(len(own), other) for own, other in implied])
        found = positions(as_links(consequences, relation_count), links)
        for number, consequence in np.stack([numbers, found], axis=1)[(found >= 0) & (found != numbers)].tolist():
            program.implies(number, consequence)
    return program
