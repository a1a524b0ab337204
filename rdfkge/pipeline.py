"""The job: read → reason → mine rules → train → rank and calibrate → veto → publish."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rdfkge.errors import as_store_error
from rdfkge.files import file_digest
from rdfkge.graph.hashing import digest
from rdfkge.graph.labels import Labels
from rdfkge.graph.source import Source
from rdfkge.prediction.results import Changes, Findings, Prediction
from rdfkge.progress import Stopwatch, log
from rdfkge.provenance.descriptions import Run, provenance_graph
from rdfkge.provenance.report import violations_graph
from rdfkge.provenance.rules import rules_graph
from rdfkge.rule_files.reading import GivenRules
from rdfkge.schema.closure import Closure
from rdfkge.schema.entailed import entailed
from rdfkge.schema.notices import report_notices
from rdfkge.schema.violations import find_violations
from rdfkge.settings import FilePath, Learning, Predicting
from rdfkge.stores.target import Publication, Target
from rdfkge.version import VERSION
from rdfkge.workdir.changes import Contents, with_changes
from rdfkge.workdir.job import Workdir
from rdfkge.workdir.run_folder import load_contents, load_findings, save_run

if TYPE_CHECKING:
    from rdfkge.prediction.predictor import Prospect, Trained


@dataclass(frozen=True)
class Job:
    source_names: Sequence[str]
    rule_files: Sequence[FilePath]
    learning: Learning
    predicting: Predicting
    workdir: Workdir
    assert_predictions: bool
    relearn: bool
    dry_run: bool

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Those that shape the result."""
        chosen = asdict(self.learning) | asdict(self.predicting) | {"rules": list(map(file_digest, self.rule_files))}
        return {name: value for name, value in chosen.items() if name != "device"}

    @property
    def recipe(self) -> str:
        """The same for jobs that can share a model."""
        shared = {name: value for name, value in self.settings.items() if name not in ("predicate", "min_confidence")}
        return digest(json.dumps([shared, VERSION]))

    def identify(self, source: Source) -> str:
        return digest(json.dumps([source.fingerprint, self.settings, VERSION]))[:16]


@dataclass(frozen=True)
class SyncResult:
    run: str
    target: str
    changed: bool
    """False if the target already held this run. In a dry run, whether it would change."""
    asserted: bool
    """Whether the predictions are also in the `predicted` graph, as plain triples."""
    source_triples: int
    skipped_lines: int
    seconds: dict[str, float]
    entailed: int
    omitted: int
    """Entailed triples about blank nodes that would not keep their identity in the target."""
    violations: int
    suspects: int
    """Source facts that may be wrong. Only the `ilp` selection looks for them."""
    predicted: int
    refused: int
    rules: int
    """Those that the predictions name."""
    incremental: bool = False
    """Whether the model is an update of an earlier one."""
    changes: Changes | None = None
    """Against this workdir's run before, if this one changed anything."""
    held_out: dict[str, float] | None = None
    note: str | None = None
    predictions: list[Prediction] = field(default_factory=list, repr=False)


def run_job(job: Job, source: Source, given: GivenRules, target: Target, watch: Stopwatch, started: str) -> SyncResult:
    with watch.stage("publish"):
        state = target.prepare(job.dry_run)
    asserted = job.assert_predictions or not state.union_default
    learned_id = job.identify(source)
    run_id = "-".join(filter(None, [learned_id, target.blank_identity(source), "" if asserted else "described"]))
    findings = None if job.relearn else load_findings(job.workdir.runs / learned_id)
    counts = state.counts

    # A model that was learned again has the same name as the one in the target.
    if changed := state.run != run_id or job.relearn or job.workdir.job().get("unpublished", False):
        if not job.dry_run:
            with watch.stage("publish"), as_store_error(f"cannot write to {target.name}"):
                target.check_access()
        with watch.stage("reason"):
            closure = Closure(source.terms, source.triples, merge=job.predicting.merge, given=given.hard)
            labels, writable = Labels(source.terms, source.triples), target.writable_terms(source)
            report_notices(closure)
            new, violations = entailed(closure), find_violations(closure)
            kept = new[writable[new].all(axis=1)]
        log.info("Reasoned: %s triples follow, with %s violations.", f"{len(kept):,}", f"{violations.total:,}")

        findings = findings or _learn(job, source, closure, given, labels, Contents.of(source, kept), watch)
        counts = {"entailed": len(kept), "omitted": len(new) - len(kept), "violations": violations.total}
        counts |= {
            "suspects": len(findings.suspects),
            "predicted": len(findings.predictions),
            "refused": len(findings.refusals),
            "rules": len(findings.rules),
        }

        run = Run(run_id, job.source_names, source.fingerprint, len(source.triples), job.settings, started, now())
        graphs = {
            "entailed": source.terms.lines(kept),
            "predicted": (" ".join(prediction.triple) for prediction in findings.predictions if asserted),
            "provenance": provenance_graph(run, findings),
            "rules": rules_graph(findings.rules, run.node),
            "violations": violations_graph(violations, findings.suspects, run.node, source.terms, labels, writable),
        }
        if not job.dry_run:
            with watch.stage("publish"), as_store_error(f"cannot write to {target.name}"):
                target.publish(Publication(run_id, counts, graphs), source)

    shown = findings or Findings()
    details: dict[str, Any] = {
        "held_out": shown.held_out,
        "incremental": shown.incremental,
        "changes": shown.changes if changed else None,
        "note": shown.note,
        "predictions": shown.predictions,
    }
    details |= counts
    sizes = len(source.triples), source.skipped_lines
    return SyncResult(run_id, target.name, changed, asserted, *sizes, watch.seconds, **details)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _learn(
    job: Job, source: Source, closure: Closure, given: GivenRules, labels: Labels, contents: Contents, watch: Stopwatch
) -> Findings:
    """The findings are saved before they are published, so a failure to publish does not cost the training."""
    with watch.stage("train"):
        # torch takes a second to import, which a run with nothing to do is spared.
        from rdfkge.prediction.hiding import Knowledge
        from rdfkge.prediction.predictor import Prospect
        from rdfkge.workdir.saved_model import SavedModel

        knowledge, last = Knowledge(source, closure, job.learning.seed, given.soft), job.workdir.last_run()
        trained, findings = None, Findings(note="The source has no links between entities to learn from.")
        if len(knowledge.links.stated):
            trained, findings = _train_or_update(job, Prospect(knowledge, job.predicting, labels, watch))
        if (earlier_contents := load_contents(last)) and (earlier := load_findings(last)):
            findings = with_changes(findings, contents, earlier, earlier_contents)
        if not job.dry_run:
            model = SavedModel.of(job.learning.model, trained, knowledge, job.recipe)
            if job.relearn:
                job.workdir.record(unpublished=True)
            save_run(job.workdir.runs / job.identify(source), model, findings, contents)
    return findings


def _train_or_update(job: Job, prospect: "Prospect") -> tuple["Trained", Findings]:
    from rdfkge.prediction.learning import Learner
    from rdfkge.prediction.predictor import predict_missing
    from rdfkge.prediction.updating import Update
    from rdfkge.workdir.saved_model import SavedModel

    source, last = prospect.knowledge.source, job.workdir.last_run()
    checkpoints = None if job.dry_run else job.workdir.checkpoints(job.identify(source))
    learner = Learner(prospect.knowledge, job.learning, checkpoints, prospect.watch)
    # Suspects need models that never saw the facts that they judge.
    if last.is_dir() and not job.relearn and job.predicting.selection != "ilp":
        saved = SavedModel.load(last)
        if saved.fields.get("recipe") == job.recipe:
            update = Update(
                saved.trained(), saved.arrays["entities_hashes"], saved.arrays["relations_hashes"], prospect
            )
            if not update.obstacle:
                trained, findings = update.run(learner, saved.fields["fingerprint"] == source.fingerprint)
                return trained, replace(findings, incremental=True)
            log.info("Learning in full, because %s.", update.obstacle)
    return predict_missing(prospect, learner)
