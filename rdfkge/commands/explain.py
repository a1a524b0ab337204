from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rdfkge.commands.inputs import read_and_close
from rdfkge.graph.finder import Finder
from rdfkge.graph.labels import Labels
from rdfkge.graph.syntax import parse_literal
from rdfkge.graph.terms import LITERAL, Ids
from rdfkge.logic.proofs import Step, support
from rdfkge.logic.rule import Atom
from rdfkge.prediction.results import CitedRule, Findings, Triple
from rdfkge.prediction.veto import Veto
from rdfkge.progress import Stopwatch
from rdfkge.schema.closure import Closure
from rdfkge.settings import DEFAULT_WORKDIR, FilePath, Reading, group_options
from rdfkge.stores.places import Place
from rdfkge.workdir.job import Workdir
from rdfkge.workdir.review_log import ReviewLog
from rdfkge.workdir.saved_run import SavedRun


@dataclass(frozen=True)
class Fact:
    triple: Triple
    """N-Triples terms."""
    text: str


@dataclass(frozen=True)
class ProofStep(Fact):
    rule: str | None
    """None if the source states it."""
    premises: list[int]
    """Places in the proof, all after its own."""


@dataclass(frozen=True)
class Reason:
    rule: CitedRule
    facts: list[Fact]
    """Those that fired it, stated or entailed."""


@dataclass(frozen=True)
class ExplainResult:
    triple: Triple
    labels: Triple
    status: str
    """stated, entailed, predicted, refused, accepted, rejected, or not predicted; with `source`, not entailed."""
    summary: str
    confidence: float | None = None
    """The probability that it is true; of a refused candidate, what that would have been."""
    rules: list[Reason] = field(default_factory=list)
    """For it, and then against it."""
    resemblance: str | None = None
    """What the embedding's opinion rests on, where rules are weak or absent."""
    embedding_rank: int | None = None
    """Of the object, among the subject's new objects."""
    evidence: list[Fact] = field(default_factory=list)
    """The source facts behind all of this."""
    proof: list[ProofStep] = field(default_factory=list)
    """If it is entailed. The triple itself is first."""


def explain(
    subject: str,
    predicate: str,
    object: str,
    workdir: FilePath = DEFAULT_WORKDIR,
    source: Place | Sequence[Place] = None,
    **options: Any,
) -> ExplainResult:
    """Why any triple holds, was predicted, is refused or was not predicted, by the last `sync` or `train`.

    Each is an IRI, a prefixed name, the end of an IRI, or a label. With a `source` it reasons on that instead, as
    `materialize` does; `options` are then the fields of `rdfkge.settings.Reading`.
    """
    (reading,), saved, findings = group_options(options, Reading), None, Findings()
    if source is None or source in ([], ()):
        saved, findings = SavedRun.last_in(workdir)
        closure, finder = saved.closure(with_reviews=False), saved.finder
    else:
        read, given = read_and_close([source], reading, Stopwatch())
        closure = Closure(read.terms, read.triples, given=given.hard)
        finder = Finder(read.terms, Labels(read.terms, read.triples), closure.engine.representative, read.prefixes)
    terms, labels = closure.terms, finder.labels
    s, p, o = triple = _find(finder, closure, subject, predicate, object)
    merged = closure.engine.representative[np.array([triple])]

    result = ExplainResult(terms.spelled(triple), (labels[s], labels[p], labels[o]), "stated", "The source states it.")
    if (closure.stated == triple).all(axis=1).any():
        return replace(result, evidence=_facts([triple], finder))
    # What follows from Wikidata's taxonomy has RDF's predicate, and is no statement of Wikidata's.
    entailed = s, closure.wikibase.aliases.get(p, p), o
    if steps := closure.proof_of(entailed):
        why = support(steps.values())
        summary = f"It follows from the source by {', '.join(why.rules or ['owl:sameAs'])}."
        result = replace(result, triple=terms.spelled(entailed), status="entailed", summary=summary)
        return replace(result, evidence=_facts(why.stated, finder), proof=_proof(steps, finder))

    spelled = terms.spelled(closure.wikibase.as_stated(tuple(merged[0].tolist())))
    if recorded := next((item for item in (*findings.predictions, *findings.refusals) if item.triple == spelled), None):
        published = "predicted", "The last sync published it."
        status, summary = ("refused", recorded.reason) if recorded.refused_by else published
    else:
        with closing(Veto(closure.readings(), labels)) as veto:
            (refusal,) = veto.judge([triple])
        unlikely = (
            findings.note or "It is consistent with the source, but no sync has found it likely enough to publish."
        )
        neither = (
            ("not predicted", unlikely)
            if saved
            else ("not entailed", "It neither follows from the source nor breaks it.")
        )
        status, summary = ("refused", refusal.reason) if refusal else neither
    result = replace(result, status=status, summary=summary, confidence=recorded.confidence if recorded else None)
    if saved and ((link := saved.vocabulary.encode(merged)) >= 0).all():
        return _with_reasons(result, link, saved, findings, closure, Workdir(workdir))
    return result


def _with_reasons(
    result: ExplainResult, link: Ids, saved: SavedRun, findings: Findings, closure: Closure, workdir: Workdir
) -> ExplainResult:
    from rdfkge.live.model import LiveModel  # torch is slow to import
    from rdfkge.prediction.explanations import Explainer
    from rdfkge.workdir.saved_model import SavedModel

    model = LiveModel(SavedModel.extending(saved), findings, int(link[0, 1]), closure)
    if result.status == "not predicted":
        result = replace(result, confidence=model.probabilities([result.triple])[0])
    if review := next((own for own in ReviewLog(workdir.reviews).all() if own.triple == result.triple), None):
        result = replace(result, status=review.verdict, summary=review.summary)
    applier, embedded = model.evidence.applier, model.embedded
    (why,) = Explainer(applier, embedded, closure, saved.labels).explain(link)
    rank = embedded.rank(link, applier.rules.graph.known) if embedded else None
    reasons = [Reason(firing.rule, _facts(firing.facts, saved.finder)) for firing in why.firings + why.denials]
    evidence = _facts(why.evidence, saved.finder)
    return replace(result, rules=reasons, resemblance=why.resemblance, embedding_rank=rank, evidence=evidence)


def _facts(triples: list[Atom], finder: Finder) -> list[Fact]:
    return [Fact(finder.terms.spelled(triple), finder.labels.sentence(triple)) for triple in triples]


def _proof(steps: dict[int, Step], finder: Finder) -> list[ProofStep]:
    places = {number: place for place, number in enumerate(reversed(steps))}
    return [
        ProofStep(fact.triple, fact.text, step.rule, [places[premise] for premise in step.premises])
        for step in reversed(steps.values())
        for fact in _facts([step.triple], finder)
    ]


def _find(finder: Finder, closure: Closure, subject: str, predicate: str, object: str) -> Atom:
    s, p, o = closure.facts.T
    things, is_literal = np.concatenate([s, o]), closure.terms.kinds() == LITERAL
    things = things[~is_literal[things]]
    first = finder.find(subject, things, "subject")
    # A property that only an axiom names can be asked about too.
    named = finder.matches(predicate, np.append(p, [closure.type, closure.same_as]))
    second = finder.find(predicate, finder.representative[named] if named else np.concatenate([p, s]), "predicate")
    # A literal can only be stated or entailed, so it is looked for among the subject's own values.
    representative, texts = finder.representative, closure.terms.texts
    for value in o[(s == representative[first]) & (p == representative[second]) & is_literal[o]].tolist():
        if str(object).strip() in (texts[value], parse_literal(texts[value]).value):
            return first, second, value
    return first, second, finder.find(object, things, "object")
