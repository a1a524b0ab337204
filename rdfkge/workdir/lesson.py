"""Learning for one sync: from the workdir's last run where that will do, and saved as a run of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rdfkge.graph.labels import Labels
from rdfkge.graph.source import Source
from rdfkge.logic.rule import Rule
from rdfkge.prediction.hiding import Knowledge
from rdfkge.prediction.learning import Learner
from rdfkge.prediction.predictor import Prospect, Trained, predict_missing
from rdfkge.prediction.results import Findings, Review
from rdfkge.prediction.updating import Update
from rdfkge.progress import Stopwatch, log
from rdfkge.schema.closure import Closure
from rdfkge.settings import Learning, Predicting
from rdfkge.workdir.changes import Contents, with_changes
from rdfkge.workdir.job import Workdir
from rdfkge.workdir.run_folder import load_contents, load_findings, save_run
from rdfkge.workdir.saved_model import SavedModel


@dataclass(frozen=True)
class Lesson:
    workdir: Workdir
    name: str
    recipe: str
    learning: Learning
    predicting: Predicting
    relearn: bool
    dry_run: bool
    memory: int | None

    def learn(
        self,
        source: Source,
        closure: Closure,
        soft_rules: Sequence[Rule],
        reviews: Sequence[Review],
        labels: Labels,
        contents: Contents,
        watch: Stopwatch,
    ) -> Findings:
        """The findings are saved before they are published, so a failure to publish does not cost the training."""
        knowledge = Knowledge.reviewed(source, closure, self.learning.seed, soft_rules, reviews)
        trained, findings = None, Findings(note="The source has no links between entities to learn from.")
        if len(knowledge.links.stated):
            checkpoints = None if self.dry_run else self.workdir.checkpoints(self.name)
            learner = Learner(knowledge, self.learning, checkpoints, watch, self.memory)
            prospect = Prospect(knowledge, self.predicting, labels, watch, learner.effort)
            trained, findings = self._train_or_update(prospect, learner)
        last = self.workdir.last_run()
        if (earlier_contents := load_contents(last)) and (earlier := load_findings(last)):
            findings = with_changes(findings, contents, earlier, earlier_contents, reviews)
        if not self.dry_run:
            if self.relearn:
                self.workdir.record(unpublished=True)
            model = SavedModel.of(self.learning.model, trained, knowledge, self.recipe)
            save_run(self.workdir.runs / self.name, model, findings, contents)
        return findings

    def _train_or_update(self, prospect: Prospect, learner: Learner) -> tuple[Trained, Findings]:
        last = self.workdir.last_run()
        # Suspects need models that never saw the facts that they judge.
        may_update = last.is_dir() and not self.relearn and self.predicting.selection != "ilp"
        if may_update and (saved := SavedModel.load(last)).fields.get("recipe") == self.recipe:
            update = Update(
                saved.trained(), saved.arrays["entities_hashes"], saved.arrays["relations_hashes"], prospect
            )
            if not update.obstacle:
                is_same_source = saved.fields["fingerprint"] == prospect.knowledge.source.fingerprint
                trained, findings = update.run(learner, is_same_source)
                return trained, replace(findings, incremental=True)
            log.info("Learning in full, because %s.", update.obstacle)
        return predict_missing(prospect, learner)
