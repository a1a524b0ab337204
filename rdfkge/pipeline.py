"""The job: read → reason → mine rules → train → rank and calibrate → veto → publish."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rdfkge.errors import as_store_error
from rdfkge.files import file_digest
from rdfkge.graph.hashing import digest
from rdfkge.graph.labels import Labels
from rdfkge.graph.source import Source
from rdfkge.memory import give_back
from rdfkge.prediction.footprint import Footprint
from rdfkge.prediction.results import Changes, Findings, Prediction
from rdfkge.progress import Stopwatch, log
from rdfkge.provenance.descriptions import Run
from rdfkge.provenance.publication import Reasoned, publication_of
from rdfkge.reviews.exchange import exchange_reviews
from rdfkge.rule_files.reading import GivenRules
from rdfkge.schema.closure import Closure
from rdfkge.schema.notices import report_notices
from rdfkge.settings import FilePath, Learning, Predicting
from rdfkge.stores.target import Target
from rdfkge.version import VERSION
from rdfkge.workdir.changes import Contents
from rdfkge.workdir.job import Workdir
from rdfkge.workdir.run_folder import load_findings

if TYPE_CHECKING:
    from rdfkge.workdir.lesson import Lesson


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
    memory: int | None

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
    reviews: int
    """The decisions that the run took into account."""
    seconds: dict[str, float]
    entailed: int
    omitted: int
    """Entailed triples with terms that would not keep their identity in the target."""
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

    @property
    def folder_name(self) -> str:
        return self.run.partition("-")[0]


def run_job(job: Job, source: Source, given: GivenRules, target: Target, watch: Stopwatch, started: str) -> SyncResult:
    with watch.stage("publish"):
        state = target.prepare(job.dry_run)
        reviews = exchange_reviews(job.workdir, target, job.dry_run)
    asserted = job.assert_predictions or not state.union_default
    verdicts = sorted((review.key, review.verdict) for review in reviews)
    learned_id = digest(json.dumps([source.fingerprint, job.settings, verdicts, VERSION]))[:16]
    run_id = "-".join(filter(None, [learned_id, target.blank_identity(source), "" if asserted else "described"]))
    findings, counts = None if job.relearn else load_findings(job.workdir.runs / learned_id), state.counts

    # A model that was learned again has the same name as the one in the target.
    if changed := state.run != run_id or job.relearn or job.workdir.job().get("unpublished", False):
        if not job.dry_run:
            with watch.stage("publish"), as_store_error(f"cannot write to {target.name}"):
                target.check_access()
        Footprint.before_reasoning(source).require_room_to_reason(job.memory)
        closure, reasoned = _reasoned(job, source, given, target, watch)
        if not findings:
            with watch.stage("train"):
                lesson, contents = _lesson(job, learned_id), Contents.of(source, reasoned.entailed)
                findings = lesson.learn(source, closure, given.soft, reviews, reasoned.labels, contents, watch)
                give_back()
        run = Run(run_id, job.source_names, source.fingerprint, len(source.triples), job.settings, started, now())
        publication = publication_of(run, reasoned, findings, asserted)
        counts = publication.counts
        if not job.dry_run:
            job.workdir.describe_run(learned_id, vars(run))
            with watch.stage("publish"), as_store_error(f"cannot write to {target.name}"):
                target.publish(publication, source)

    shown, sizes = findings or Findings(), (len(source.triples), source.skipped_lines, len(reviews))
    details = {name: getattr(shown, name) for name in ("held_out", "incremental", "note", "predictions")}
    details |= {"changes": shown.changes if changed else None} | counts
    return SyncResult(run_id, target.name, changed, asserted, *sizes, watch.seconds, **details)


def _reasoned(
    job: Job, source: Source, given: GivenRules, target: Target, watch: Stopwatch
) -> tuple[Closure, Reasoned]:
    with watch.stage("reason"):
        closure = Closure(source.terms, source.triples, merge=job.predicting.merge, given=given.hard)
        report_notices(closure)
        reasoned = Reasoned.of(closure, Labels(source.terms, source.triples), target.writable_terms(source))
    sizes = f"{len(reasoned.entailed):,}", f"{reasoned.violations.total:,}"
    log.info("Reasoned: %s triples follow, with %s violations.", *sizes)
    return closure, reasoned


def _lesson(job: Job, name: str) -> "Lesson":
    # torch takes a second to import, which a run with nothing to do is spared.
    from rdfkge.workdir.lesson import Lesson

    return Lesson(job.workdir, name, job.recipe, job.learning, job.predicting, job.relearn, job.dry_run, job.memory)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
