"""The `provenance` graph: the run, and a description of each prediction and refusal."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rdfkge.graph.syntax import literal, typed
from rdfkge.names import iri
from rdfkge.prediction.results import Findings, Prediction
from rdfkge.provenance.rules import rule_node
from rdfkge.provenance.statements import EvidenceWriter, about, boolean, decimal, labelled, node_for, reification
from rdfkge.stores.ledger import RUN
from rdfkge.version import VERSION

_METRICS = {"mrr": "mrr", "mean_rank": "meanRank", **{f"hits_at_{k}": f"hitsAt{k}" for k in (1, 3, 10)}}


@dataclass(frozen=True)
class Run:
    id: str
    sources: Sequence[str]
    fingerprint: str
    source_triples: int
    settings: dict[str, Any]
    started: str
    ended: str

    @property
    def node(self) -> str:
        return f"<{RUN}{self.id}>"


def provenance_graph(run: Run, findings: Findings) -> Iterator[str]:
    yield from _describe_run(run, findings)
    evidence = EvidenceWriter()
    for prediction in findings.predictions:
        node = node_for("prediction", *prediction.triple)
        yield from reification(node, prediction.triple, "kge:Prediction", "rdf:Statement")
        yield from about(
            node,
            ("kge:confidence", decimal(prediction.confidence)),
            ("kge:confidenceFloor", decimal(prediction.floor)),
            ("kge:explanation", literal(prediction.reason)),
            *(("kge:byRule", rule_node(rule)) for rule in prediction.rules),
            *(("kge:despiteRule", rule_node(rule)) for rule in prediction.against),
            *_shared(prediction, run),
        )
        for fact in prediction.evidence:
            yield from evidence.cite(node, fact)
    for refusal in findings.refusals:
        node = node_for("refusal", *refusal.triple)
        yield from reification(node, refusal.triple, "kge:Refusal")
        yield from about(
            node,
            ("kge:refusedAt", decimal(refusal.confidence)),
            ("kge:brokenRule", literal(refusal.refused_by or "")),
            ("kge:refusalReason", literal(refusal.reason)),
            *_shared(refusal, run),
        )
    for confirmed in findings.confirmed:
        node = node_for("confirmation", *confirmed.triple)
        yield from reification(node, confirmed.triple, "kge:Confirmation")
        yield from about(node, ("kge:hadConfidence", decimal(confirmed.confidence)), *_shared(confirmed, run))


def _shared(prediction: Prediction, run: Run) -> list[tuple[str, str]]:
    return [*labelled(prediction.labels), ("prov:wasGeneratedBy", run.node)]


def _describe_run(run: Run, findings: Findings) -> Iterator[str]:
    yield from about(
        run.node,
        ("rdf:type", iri("prov:Activity")),
        ("rdf:type", iri("kge:Run")),
        *(("kge:source", literal(source)) for source in dict.fromkeys(run.sources)),
        ("kge:sourceFingerprint", literal(run.fingerprint)),
        ("kge:sourceTriples", typed(run.source_triples, "xsd:integer")),
        ("kge:settings", literal(json.dumps(run.settings))),
        ("kge:version", literal(VERSION)),
        ("prov:startedAtTime", typed(run.started, "xsd:dateTime")),
        ("prov:endedAtTime", typed(run.ended, "xsd:dateTime")),
    )
    yield from about(run.node, ("kge:incremental", boolean(findings.incremental)))
    if findings.changes:
        yield from about(run.node, ("kge:changes", literal(json.dumps(vars(findings.changes)))))
    if findings.note:
        yield from about(run.node, ("kge:note", literal(findings.note)))
    if held_out := findings.held_out:
        metrics = [(f"kge:{name}", decimal(held_out[key])) for key, name in _METRICS.items()]
        yield from about(run.node, ("kge:heldOutTriples", typed(held_out["triples"], "xsd:integer")), *metrics)
    for predicate, share in findings.completeness.items():
        node = node_for("completeness", run.id, predicate)
        yield from about(run.node, ("kge:assumed", node))
        yield from about(node, ("kge:forPredicate", predicate), ("kge:completeness", decimal(share)))
