"""The overview of a run, for the review page and for `rdfkge report`."""

from collections import Counter
from importlib.resources import files
from pathlib import Path
from typing import Any

import pyoxigraph as ox
from jinja2 import Environment, PackageLoader, StrictUndefined

from rdfkge.graph.syntax import graph_names, parse_literal
from rdfkge.names import DEFAULT_GRAPH_PREFIX
from rdfkge.prediction.results import ACCEPTED, REJECTED
from rdfkge.reviews.session import Session
from rdfkge.stores.ledger import Ledger
from rdfkge.stores.oxigraph import OxigraphStore

_LISTED, _PREDICATES_LISTED = 15, 60
_REVIEW_BINS, _REVIEWS_FOR_A_POINT = 5, 5
_templates = Environment(
    loader=PackageLoader("rdfkge.server"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {"number": "{:,}".format, "percent": lambda share: "" if share is None else f"{share:.0%}"}


def overview_html(session: Session, generation: Path, standalone: bool) -> str:
    style = files("rdfkge.server").joinpath("static", "style.css").read_text("utf-8")
    template = _templates.get_template("report.html" if standalone else "overview.html")
    return template.render(style=style, standalone=standalone, **_facts(session, generation))


def _facts(session: Session, generation: Path) -> dict[str, Any]:
    job, findings = session.workdir.job(), session.findings
    store, names = (
        OxigraphStore(ox.Store.read_only(str(generation))),
        graph_names(job.get("graph_prefix", DEFAULT_GRAPH_PREFIX)),
    )
    results = f"GRAPH {names.live('violations')} {{ ?result kge:brokenRule ?rule ; sh:resultMessage ?message }}"
    violations = store.rows(f"SELECT ?rule ?message {{ {results} }} ORDER BY ?rule ?message LIMIT {_LISTED}")
    verdicts = Counter(review.verdict for review in session.standing())
    uses = Counter(rule for item in session.predictions for rule in item.rules[:1])
    rules = sorted(session.rules(), key=lambda rule: -uses[rule.id])[:_LISTED]
    return {
        "run": session.workdir.run_description(),
        "target": job.get("target"),
        "findings": findings,
        "counts": Ledger.read(store, names).published().counts,
        "accepted": verdicts[ACCEPTED],
        "rejected": verdicts[REJECTED],
        "predicates": _by_predicate(session),
        "reliability": findings.quality.reliability if findings.quality else [],
        "reviewed": _reviewed_reliability(session),
        "rules": [(uses[rule.id], rule) for rule in rules if uses[rule.id]],
        "violations": [[parse_literal(cell).value for cell in row] for row in violations],
        "suspects": findings.suspects[:_LISTED],
    }


def _by_predicate(session: Session) -> list[dict[str, Any]]:
    findings, terms = session.findings, session.saved.terms
    representative = session.saved.arrays["representative"]
    predicted = Counter(terms.texts[representative[terms[item.triple[1]]]] for item in session.predictions)
    rows: list[dict[str, Any]] = [
        {
            "label": session.saved.labels[terms[predicate]],
            "predicted": predicted[predicate],
            "hidden": hidden,
            "found": found / hidden,
            "right": right,
            "completeness": findings.completeness.get(predicate),
        }
        for predicate, (hidden, found, right) in (findings.quality.by_predicate if findings.quality else {}).items()
        if predicate in terms
    ]
    return sorted(rows, key=lambda row: (-row["predicted"], -row["hidden"]))[:_PREDICATES_LISTED]


def _reviewed_reliability(session: Session) -> list[tuple[float, float, int]]:
    bins: dict[int, list[tuple[float, bool]]] = {}
    for review in session.standing():
        if review.confidence is not None:
            number = min(int(review.confidence * _REVIEW_BINS), _REVIEW_BINS - 1)
            bins.setdefault(number, []).append((review.confidence, review.verdict == ACCEPTED))
    return [
        (sum(value for value, _ in own) / len(own), sum(yes for _, yes in own) / len(own), len(own))
        for _, own in sorted(bins.items())
        if len(own) >= _REVIEWS_FOR_A_POINT
    ]
