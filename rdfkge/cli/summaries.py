"""The commands' results, for people and as JSON."""

import json
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

from rdfkge.cli.tables import print_table, printable
from rdfkge.names import abbreviate

if TYPE_CHECKING:
    from rdfkge.commands.check import CheckResult, Finding
    from rdfkge.commands.evaluate import EvaluateResult
    from rdfkge.commands.materialize import MaterializeResult
    from rdfkge.commands.predict import Answer
    from rdfkge.commands.train import TrainResult
    from rdfkge.pipeline import SyncResult

_PREDICTIONS_SHOWN = 10
_FINDINGS_SHOWN = 20
_TRIPLES_SHOWN = 12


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
    print(f"  {result.source_triples:>9,} source triples")
    print(f"  {result.entailed:>9,} entailed{_omitted(result.omitted)}")
    print(f"  {result.predicted:>9,} predicted")
    print(f"  {result.refused:>9,} refused by the ontology")
    print(f"  {result.violations:>9,} violations in the source")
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
            print("\nSee more with `rdfkge query top`, and the reasons with `rdfkge query why`.")


def materialize_summary(result: "MaterializeResult") -> str:
    violations = f" The source has {result.violations:,} violations; `check` lists them." if result.violations else ""
    return (
        f"{result.entailed:,} new triples follow from {result.source_triples:,}{_omitted(result.omitted)}.{violations}"
    )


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
        f"and saved the model in {result.folder}."
    )
    if held_out := result.held_out:
        print(
            f"On {held_out['triples']:,} hidden facts: MRR {held_out['mrr']:.3f}, hits@10 {held_out['hits_at_10']:.3f}."
        )
    else:
        print(result.note)


def print_evaluate(result: "EvaluateResult") -> None:
    numbers = result.mrr, result.mean_rank, result.hits_at_1, result.hits_at_3, result.hits_at_10
    print_table(["MRR", "mean rank", "hits@1", "hits@3", "hits@10"], [[f"{number:.3f}" for number in numbers]])
    print(f"\n{result.test_triples:,} test triples, both directions, filtered; ties get their mean rank.")
    if result.test_triples_known:
        print(f"The training data states or entails {result.test_triples_known:,} of them, which flatters the result.")


def print_answers(answers: "list[Answer]") -> None:
    rows = [[f"{a.score:.2f}", f"{a.confidence:.3f}" if a.confidence else "", a.label, a.object] for a in answers]
    print_table(["score", "confidence", "label", "object"], rows)


def _omitted(count: int) -> str:
    return f" (and {count:,} about blank nodes, omitted)" if count else ""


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
