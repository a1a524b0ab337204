"""The `rules` graph: the rules that the predictions name."""

from collections.abc import Iterable, Iterator

from rdfkge.graph.syntax import literal, typed
from rdfkge.names import iri
from rdfkge.prediction.results import CitedRule
from rdfkge.provenance.statements import about, boolean, decimal


def rule_node(rule_id: str) -> str:
    return f"<urn:rdfkge:rule:{rule_id}>"


def rules_graph(rules: Iterable[CitedRule], run: str) -> Iterator[str]:
    for rule in rules:
        node = rule_node(rule.id)
        yield from about(
            node,
            ("rdf:type", iri("kge:Rule")),
            ("kge:ruleText", literal(rule.text)),
            ("kge:construct", literal(rule.construct)),
            ("kge:origin", literal(rule.origin)),
            ("kge:forPredicate", rule.predicate),
            ("kge:negative", boolean(rule.negative)),
            ("kge:ruleConfidence", decimal(rule.confidence)),
            ("prov:wasGeneratedBy", run),
        )
        if rule.reviewed:
            accepted, rejected, share = rule.reviewed
            verdicts = (
                ("kge:accepted", typed(accepted, "xsd:integer")),
                ("kge:rejected", typed(rejected, "xsd:integer")),
            )
            yield from about(node, *verdicts, ("kge:reviewedConfidence", decimal(share)))
        if counts := rule.counts:
            yield from about(
                node,
                ("kge:support", typed(counts.support, "xsd:integer")),
                ("kge:cases", typed(counts.predictions, "xsd:integer")),
                ("kge:pcaConfidence", decimal(counts.pca_confidence)),
                ("kge:headCoverage", decimal(counts.head_coverage)),
                ("kge:exact", boolean(counts.exact)),
            )
