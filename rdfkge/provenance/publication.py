"""All the graphs of a run."""

from dataclasses import dataclass

from rdfkge.graph.labels import Labels
from rdfkge.graph.terms import Ids, Mask
from rdfkge.prediction.results import Findings
from rdfkge.provenance.descriptions import Run, provenance_graph
from rdfkge.provenance.report import violations_graph
from rdfkge.provenance.rules import rules_graph
from rdfkge.schema.closure import Closure
from rdfkge.schema.entailed import entailed
from rdfkge.schema.violations import Violations, find_violations
from rdfkge.stores.target import Publication


@dataclass(frozen=True)
class Reasoned:
    closure: Closure
    labels: Labels
    writable: Mask
    entailed: Ids
    omitted: int
    violations: Violations

    @classmethod
    def of(cls, closure: Closure, labels: Labels, writable: Mask) -> "Reasoned":
        new = entailed(closure)
        kept = new[writable[new].all(axis=1)]
        return cls(closure, labels, writable, kept, len(new) - len(kept), find_violations(closure))


def publication_of(run: Run, reasoned: Reasoned, findings: Findings, asserted: bool) -> Publication:
    terms, violations = reasoned.closure.terms, reasoned.violations
    counts = {
        "entailed": len(reasoned.entailed),
        "omitted": reasoned.omitted,
        "violations": violations.total,
        "suspects": len(findings.suspects),
        "predicted": len(findings.predictions),
        "refused": len(findings.refusals),
        "rules": len(findings.rules),
    }
    graphs = {
        "entailed": terms.lines(reasoned.entailed),
        "predicted": (" ".join(prediction.triple) for prediction in findings.predictions if asserted),
        "provenance": provenance_graph(run, findings),
        "rules": rules_graph(findings.rules, run.node),
        "violations": violations_graph(
            violations, findings.suspects, run.node, terms, reasoned.labels, reasoned.writable
        ),
    }
    return Publication(run.id, counts, graphs)
