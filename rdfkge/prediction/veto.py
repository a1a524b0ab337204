"""Refusing candidates that contradict the ontology, alone or together with a more confident one."""

from dataclasses import dataclass

from rdfkge.graph.labels import Labels
from rdfkge.logic.engine import NONE
from rdfkge.logic.rule import Atom
from rdfkge.schema.closure import Closure
from rdfkge.schema.violations import describe
from rdfkge.schema.wording import listed, problem


@dataclass(frozen=True)
class Refusal:
    rule: str
    reason: str


class Veto:
    """Each accepted candidate joins the closure's engine, with all that follows, until `close`."""

    def __init__(self, closure: Closure, labels: Labels) -> None:
        self._closure, self._labels = closure, labels
        # A guess must neither merge entities nor change the ontology.
        self._forbidden = closure.terms.mask([closure.same_as, *closure.axiom_predicates()])
        self._accepted: set[Atom] = set()
        self._start = closure.engine.mark()

    def close(self) -> None:
        self._closure.engine.cut_back(self._start)

    def judge(self, triple: Atom) -> Refusal | None:
        """Give candidates in falling order of confidence."""
        with self._closure.engine.trial(triple, self._forbidden) as clash:
            if clash is not None:
                return self._refusal(triple, clash)
        self._accepted.add(triple)
        return None

    def _refusal(self, triple: Atom, clash: int) -> Refusal:
        closure, labels = self._closure, self._labels
        if closure.engine.triples[clash, 1] not in (NONE, closure.same_as):
            return Refusal("schema", "It would add an axiom to the ontology.")
        violation = describe(closure, clash)
        rules = violation.rules_used
        reason = f"With it, {problem(violation, labels)}"
        if violation.would_merge:
            left, right = violation.would_merge
            different = closure.terms.named("owl:differentFrom")
            if (closure.engine.find([(left, different, right), (right, different, left)]) != NONE).any():
                rules = [*rules, "eq-diff1"]
                reason += f" {labels[left]} and {labels[right]} are declared different."
            else:
                reason += f" That would merge {labels[left]} and {labels[right]}."
        if rivals := [fact for fact in violation.stated if fact in self._accepted and fact != triple]:
            reason += f" It gives way to the more confident prediction {listed(rivals, labels)}."
        return Refusal(violation.rule, f"{reason} (Rules: {', '.join(rules)}.)")
