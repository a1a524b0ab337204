"""The `reviews` graph."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

from rdfkge.graph.syntax import literal, parse_literal, typed
from rdfkge.names import abbreviate, iri
from rdfkge.prediction.results import ACCEPTED, REJECTED, UNDONE, Review, Triple, moment
from rdfkge.provenance.rules import rule_node
from rdfkge.provenance.statements import about, decimal, reification

_NODE = "<urn:rdfkge:review:"
_VERDICTS = {iri("kge:Accepted"): ACCEPTED, iri("kge:Rejected"): REJECTED}


def review_node(review: Review) -> str:
    return f"{_NODE}{review.key}>"


def describe_review(review: Review) -> list[str]:
    node, when = review_node(review), typed(review.time, "xsd:dateTime")
    if not review.triple:
        return about(node, ("kge:undoneAt", when))
    return reification(node, review.triple, "kge:Review") + about(
        node,
        ("kge:verdict", iri(f"kge:{review.verdict.title()}")),
        ("kge:reviewer", literal(review.reviewer)),
        ("prov:generatedAtTime", when),
        *([("kge:modelConfidence", decimal(review.confidence))] if review.confidence is not None else []),
        *([("kge:aboutRule", rule_node(review.rule))] if review.rule else []),
    )


def reviews_in(triples: Iterable[Triple]) -> Iterator[Review]:
    """Whatever else the graph holds is passed over."""
    nodes: dict[str, dict[str, str]] = defaultdict(dict)
    for s, p, o in triples:
        if s.startswith(_NODE):
            nodes[s[len(_NODE) : -1]][abbreviate(p)] = o
    for key, said in nodes.items():
        values = {name: parse_literal(term).value for name, term in said.items() if term[0] == '"'}
        try:
            time = moment(datetime.fromisoformat(values.get("prov:generatedAtTime") or values["kge:undoneAt"]))
            if "kge:verdict" not in said:
                yield Review(key, None, UNDONE, "", time)
                continue
            triple = said["rdf:subject"], said["rdf:predicate"], said["rdf:object"]
            confidence = float(values["kge:modelConfidence"]) if "kge:modelConfidence" in values else None
            rule = said["kge:aboutRule"][:-1].rpartition(":")[2] if "kge:aboutRule" in said else None
            yield Review(key, triple, _VERDICTS[said["kge:verdict"]], values["kge:reviewer"], time, confidence, rule)
        except (KeyError, ValueError):
            continue
