"""The commands' results, for people and as JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

from rdfkge.cli.tables import print_table
from rdfkge.names import abbreviate
from rdfkge.texts import printable

if TYPE_CHECKING:
    from rdfkge.commands.check import CheckResult, Finding
    from rdfkge.commands.explain import ExplainResult, ProofStep
    from rdfkge.commands.materialize import MaterializeResult
    from rdfkge.commands.plot import PlotResult
    from rdfkge.commands.predict import Answer
    from rdfkge.commands.rules import RulesResult
    from rdfkge.commands.subset import SubsetResult
    from rdfkge.commands.train import TrainResult
    from rdfkge.pipeline import SyncResult

_PREDICTIONS_SHOWN = 10
_FINDINGS_SHOWN = 20
_TRIPLES_SHOWN = 12
_MAX_INDENT = 16


def print_json(result: Any) -> None:
    if not isinstance(result, list):
        result = {field.name: getattr(result, field.name) for field in fields(result) if field.repr}
    print(json.dumps(result, default=asdict, ensure_ascii=False))


def print_sync(result: "SyncResult", dry_run: bool) -> None:
    if not result.changed:
        print(f"Nothing changed: {result.target} already holds the results for this source and these settings.")
    else:
        done = "Dry run: nothing was written to" if dry_run else "Published to"
        print(f"{done} {result.target} ({sum(result.seconds.values()):.1f} s).")
    skipped = f" (and {result.skipped_lines:,} bad lines, skipped)" * bool(result.skipped_lines)
    print(f"  {result.source_triples:>9,} source triples{skipped}")
    print(f"  {result.entailed:>9,} entailed{_omitted(result.omitted)}")
    print(f"  {result.predicted:>9,} predicted" + f", by {result.rules:,} rules" * bool(result.rules))
    print(f"  {result.refused:>9,} refused by the ontology")
    print(f"  {result.violations:>9,} violations in the source")
    if result.reviews:
        print(f"  {result.reviews:>9,} reviews taken into account")
    if result.suspects:
        print(f"  {result.suspects:>9,} suspect source facts; `rdfkge query suspects` lists them")
    if changes := result.changes:
        print(f"Since the last run, whose model was {'updated' if result.incremental else 'replaced'}:")
        print(f"  source triples  {changes.added:,} added, {changes.removed:,} removed")
        print(f"  entailed        {changes.entailed_new:,} new, {changes.entailed_withdrawn:,} withdrawn")
        facts = f"{changes.confirmed:,} now facts" + " (`rdfkge query confirmed`)" * bool(changes.confirmed)
        facts += f", {changes.reviewed:,} reviewed" * bool(changes.reviewed)
        print(f"  predicted       {changes.predicted_new:,} new, {changes.predicted_withdrawn:,} withdrawn, {facts}")
    if not result.asserted:
        print(
            "This store shows all graphs in its default graph, where a guess would pass for a fact. So predictions\n"
            "are only described, and the `predicted` graph is empty; --assert-predictions fills it."
        )
    if result.note:
        print(result.note)
    if result.changed and result.predictions:
        print()
        rows = [[f"{item.confidence:.3f}", *item.labels] for item in result.predictions[:_PREDICTIONS_SHOWN]]
        print_table(["confidence", "subject", "predicate", "object"], rows)
        if not dry_run:
            print("\nSee more with `rdfkge query top` and `rdfkge query why`, or review them with `rdfkge serve`.")


def print_subset(result: "SubsetResult") -> None:
    print(
        f"Wrote {result.triples:,} triples to {result.output}: the facts of {result.entities:,} entities, and "
        f"{result.schema_triples:,} triples of schema.\nNext: rdfkge sync {result.output}"
    )


def materialize_summary(result: "MaterializeResult") -> Iterator[str]:
    violations = f" The source has {result.violations:,} violations; `check` lists them." if result.violations else ""
    omitted = _omitted(result.omitted)
    yield f"{result.entailed:,} new triples follow from {result.source_triples:,}{omitted}.{violations}"
    if peer := result.cross_check:
        yield (
            f"owlrl agrees on {peer.agreed:,} of them. Only rdfkge gives {peer.only_ours:,}, and only owlrl "
            f"{peer.only_owlrl:,}. It reports {len(peer.owlrl_errors):,} errors."
        )
        yield from (f"    {example.triple} ({example.note})" for example in peer.examples)
        yield from (f"    owlrl: {error}" for error in peer.owlrl_errors[:_FINDINGS_SHOWN])


def print_check(result: "CheckResult") -> None:
    _print_findings(result.details, result.violations, "Violation")
    _print_findings(result.merges, len(result.merges), "Merge")
    counts = ", ".join(f"{rule} {count:,}" for rule, count in result.by_rule.items())
    verdict = "No violations" if result.consistent else f"Violations: {result.violations:,} ({counts})"
    merges = f" Groups of merged entities: {len(result.merges):,}." if result.merges else ""
    print(f"{verdict} in {result.source_triples:,} triples.{merges}")


def print_train(result: "TrainResult") -> None:
    print(
        f"Trained on {result.links:,} links between {result.entities:,} entities for {result.epochs} epochs, "
        f"mined {result.rules:,} rules, and saved the model in {result.folder}."
    )
    if held_out := result.held_out:
        print(
            f"On {held_out['triples']:,} hidden facts: MRR {held_out['mrr']:.3f}, hits@10 {held_out['hits_at_10']:.3f}."
        )
    else:
        print(result.note)


def print_plot(result: "PlotResult") -> None:
    dimensions = ", ".join(map(str, result.subspaces))
    print(printable(f"Drew {', '.join(result.predicates)} in dimensions {dimensions} to {result.output}."))


def print_answers(answers: "list[Answer]") -> None:
    rows = [
        [f"{a.score:.3f}", f"{a.confidence:.3g}" if a.confidence else "", a.label, a.object, a.rule or ""]
        for a in answers
    ]
    print_table(["score", "confidence", "label", "object", "best rule"], rows)


def print_rules(result: "RulesResult") -> None:
    def row(rule: dict[str, Any]) -> list[str]:
        if rule["support"] is None:
            return ["", "", f"{rule['confidence']:.3f}", "", "", rule["text"]]
        counts = (f"{'' if rule['exact'] else '~'}{rule[name]:,}" for name in ("support", "predictions"))
        shares = (f"{rule[name]:.3f}" for name in ("standard_confidence", "pca_confidence", "head_coverage"))
        return [*counts, *shares, rule["text"]]

    if result.rules:
        names, rows = ["support", "cases", "confidence", "PCA", "head coverage", "rule"], list(map(row, result.rules))
        if any("degree" in rule for rule in result.rules):
            names[:0] = "pattern", "degree"
            for cells, rule in zip(rows, result.rules, strict=True):
                cells[:0] = (rule["pattern"], f"{rule['degree']:.3f}") if "degree" in rule else ("", "")
        print_table(names, rows)
        print()
    shown = f"; --top or -o gives more than these {len(result.rules):,}" if result.found > len(result.rules) else ""
    print(f"Found {result.found:,} rules" + (f", and wrote them to {result.output}." if result.output else f"{shown}."))


def print_explain(result: "ExplainResult") -> None:
    confidence = "" if result.confidence is None else f", confidence {result.confidence:.3g}"
    lines = [f"{' '.join(result.labels)}: {result.status}{confidence}", result.summary]
    for reason in result.rules:
        lines += ["", f"{'Against it' if reason.rule.negative else 'Rule'} ({reason.rule.record}): {reason.rule.text}"]
        lines += [f"    {fact.text}" for fact in reason.facts]
    if result.embedding_rank:
        opening = "" if any(not reason.rule.negative for reason in result.rules) else "No rule fires. "
        rank = f"The embedding ranks it number {result.embedding_rank:,} among new objects."
        lines += ["", f"{opening}{rank} {result.resemblance or ''}"]
    if result.proof:
        lines += ["", *_proof_tree(result.proof)]
    if result.evidence and result.status != "stated":
        lines += ["", "Source facts:", *(f"    {' '.join(map(abbreviate, fact.triple))}" for fact in result.evidence)]
    print("\n".join(printable(line).rstrip() for line in lines))


def _proof_tree(proof: "list[ProofStep]") -> Iterator[str]:
    waiting, shown = [(0, 0)], set()
    while waiting:
        place, depth = waiting.pop()
        step, level = proof[place], f"(level {depth}) " * (depth > _MAX_INDENT)
        repeated = place in shown and step.premises
        why = "see above" if repeated else step.rule or "stated"
        yield f"{'    ' * min(depth, _MAX_INDENT)}{level}{step.text}  [{why}]"
        waiting += [] if repeated else [(premise, depth + 1) for premise in reversed(step.premises)]
        shown.add(place)


def _omitted(count: int) -> str:
    return f" (and {count:,} that cannot be written there, omitted)" if count else ""


def _print_findings(findings: "list[Finding]", total: int, title: str) -> None:
    for finding in findings[:_FINDINGS_SHOWN]:
        print(printable(f"{title} ({finding.rule}): {finding.message}"))
        for triple in finding.source_triples[:_TRIPLES_SHOWN]:
            print("   ", printable(" ".join(map(abbreviate, triple.split(" ", 2)))))
        if len(finding.source_triples) > _TRIPLES_SHOWN:
            print(f"    ... and {len(finding.source_triples) - _TRIPLES_SHOWN:,} more source triples")
        print()
    if total > _FINDINGS_SHOWN:
        print(f"... and {total - _FINDINGS_SHOWN:,} more; --json lists further ones.\n")
