"""Mining and training: first with facts hidden, to see how long to train and how good that is, then on all."""

import math
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from rdfkge.embedding.devices import choose_device
from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.models import load_model
from rdfkge.embedding.recipe import with_dimension
from rdfkge.embedding.trainer import MAX_EPOCHS, Plan, train
from rdfkge.evaluation.ranking import Metrics, filtered_ranks
from rdfkge.graph.adjacency import Adjacency
from rdfkge.graph.terms import Ids
from rdfkge.memory import give_back
from rdfkge.mining.index import RuleGraph
from rdfkge.mining.miners import mine
from rdfkge.mining.rule_set import RuleSet
from rdfkge.prediction.effort import Effort
from rdfkge.prediction.evidence import Embedded
from rdfkge.prediction.footprint import Footprint
from rdfkge.prediction.geometric_miner import with_geometry
from rdfkge.prediction.hiding import HIDDEN_SHARE, PARTS, Knowledge, Split
from rdfkge.progress import Stopwatch, log
from rdfkge.settings import Learning

MIN_HELD_OUT = 10
"""Below this a metric would be noise."""
_EPOCHS_WITHOUT_VALIDATION = 30
_WANTED_HIDDEN = 6000
_MAX_EVALUATED = 5000
_FOLDS = 5
_MIN_EPOCHS_IF_LARGE, _VISITS_IF_LARGE = 4, 8_000_000
_FIRST_SHARE_OF_TIME = 0.3
"""For the first rehearsal, which sets the length of all other training."""
_MINING_SHARE_OF_TIME = 0.1


@dataclass(frozen=True)
class Learned:
    rules: RuleSet
    embedded: Embedded | None


class Learner:
    """Call `rehearsals`, then `on_everything`. They share `--time` with what the caller does in between."""

    def __init__(
        self,
        knowledge: Knowledge,
        learning: Learning,
        checkpoints: Path | None,
        watch: Stopwatch,
        memory: int | None = None,
    ) -> None:
        self._knowledge, self._checkpoints, self._watch = knowledge, checkpoints, watch
        self._learning, self.effort = _within(memory, knowledge, learning)
        self._deadline = time.monotonic() + (learning.time or math.inf)
        self._latest: Embedded | None = None
        # What the last rehearsal spent on training, and on all else, the caller's work included.
        self._training_seconds = self._other_seconds = 0.0
        self.seed = learning.seed
        self.epochs = _EPOCHS_WITHOUT_VALIDATION
        self.held_out: dict[str, float] | None = None

    def rehearsals(self, most: int = PARTS) -> Iterator[tuple[Split, Embedded | None]]:
        """Each hides another part of the facts. Small graphs need several to calibrate on."""
        wanted = min(most, _rehearsals_wanted(self._knowledge))
        for part in range(wanted):
            if self._other_seconds and self._time_left() < 2 * self._training_seconds + 4 * self._other_seconds:
                return
            split = self._knowledge.split(part)
            if len(split.held_out) < MIN_HELD_OUT:
                continue
            if self._learning.predictor != "rules":
                plan = self._plan(f"rehearsal-{part + 1}", f"Rehearsal {part + 1} of {wanted}")
                if self._latest:
                    embedding, _ = train(split.background, self._learning, plan)
                else:
                    embedding = self._first_rehearsal(split, plan)
                self._latest = Embedded.of(embedding, split.visible)
            handed_over = time.monotonic()
            yield split, self._latest
            give_back()
            self._other_seconds = time.monotonic() - handed_over

    def folds(self) -> Iterator[tuple[Split, Embedded | None]]:
        """Between them they hide every fact once. Call this last."""
        for fold in range(_FOLDS):
            if self._time_left() < self._training_seconds + 2 * self._other_seconds:
                log.warning(
                    "The time was enough to look for suspects in only %d of %d parts of the facts.", fold, _FOLDS
                )
                return
            split, embedded = self._knowledge.split(*range(fold, PARTS, _FOLDS)), None
            if self._learning.predictor != "rules":
                plan = self._plan(f"fold-{fold + 1}", f"Looking for suspects, part {fold + 1} of {_FOLDS}")
                embedded = Embedded.of(train(split.background, self._learning, plan)[0], split.visible)
            yield split, embedded

    def any_embedding(self) -> Embedded:
        """The first rehearsal's, or if the graph is too small for one, that of all facts."""
        list(self.rehearsals(most=1))
        embedded = self._latest or self._final_embedding()
        assert embedded
        return embedded

    def rules_of(self, graph: RuleGraph, embedded: Embedded | None, known_paths: Ids | None = None) -> RuleSet:
        with self._watch.stage("mine"):
            if self._learning.predictor == "embedding":
                return RuleSet(graph)
            # The same for every graph, so that the rules of a rehearsal are as good as the final ones.
            seconds = _MINING_SHARE_OF_TIME * (self._learning.time or math.inf)
            given, room = self._knowledge.soft_rules, self.effort.room
            mined = mine(graph, self._learning.miner, given, self.seed, seconds, known_paths=known_paths, room=room)
            return with_geometry(mined, embedded) if "expressive" in self._learning.miner else mined

    def on_everything(self) -> Learned:
        embedded = self._final_embedding()
        return Learned(self.rules_of(self._knowledge.graph, embedded), embedded)

    def continued(self, start: Embedding, epochs: int) -> Embedded:
        """Instead of all the rest: a few more epochs, on all facts."""
        plan = replace(self._plan("update", "Updating the embedding"), epochs=epochs, start=start)
        learning = replace(self._learning, dimension=start.dimension)
        return Embedded.of(train(self._knowledge.background, learning, plan)[0], self._knowledge.links)

    def _final_embedding(self) -> Embedded | None:
        """Trained for as many epochs as the rehearsals, so that its scores mean what theirs did."""
        if self._learning.predictor == "rules":
            return None
        if self._latest and self._time_left() < 1.2 * self._training_seconds + 1.5 * self._other_seconds:
            log.info("There is no time left to train on all facts, so the model is that of the last rehearsal.")
            return self._latest
        self._latest = None  # its memory is wanted
        links, plan = self._knowledge.links, self._plan("final", "Training on all facts")
        return Embedded.of(train(self._knowledge.background, self._learning, plan)[0], links)

    def _first_rehearsal(self, split: Split, plan: Plan) -> Embedding:
        validation, test = np.array_split(np.random.default_rng(self.seed).permutation(split.held_out), 2)
        seconds = _FIRST_SHARE_OF_TIME * self._time_left()
        plan = Plan(plan.title, validation, self._most_epochs(), seconds=seconds, checkpoint=plan.checkpoint)
        embedding, course = train(split.background, self._learning, plan)
        self.epochs = course.best_epoch
        self._training_seconds = course.seconds_in_steps * course.best_epoch / course.epochs
        links = self._knowledge.links
        test = test[: _MAX_EVALUATED // (5 if links.is_large else 1)]
        known = Adjacency.around(test, links.all, *links.vocabulary.sizes)
        self.held_out = {"triples": len(test), **asdict(Metrics.of(filtered_ranks(embedding.scorer(), test, known)))}
        return embedding

    def _most_epochs(self) -> int:
        """On a CPU a large graph could gain a little for hours, so it gets that long only by `--time`."""
        links, learning = self._knowledge.links, self._learning
        if learning.time or not links.is_large or choose_device(learning.device).type != "cpu":
            return MAX_EPOCHS
        return max(_MIN_EPOCHS_IF_LARGE, _VISITS_IF_LARGE // links.whole_size)

    def _plan(self, name: str, title: str) -> Plan:
        checkpoint = self._checkpoints and self._checkpoints / f"{name}.safetensors"
        return Plan(title, epochs=self.epochs, seconds=self._time_left(), checkpoint=checkpoint)

    def _time_left(self) -> float:
        return max(0, self._deadline - time.monotonic())


def _rehearsals_wanted(knowledge: Knowledge) -> int:
    stated = knowledge.links.stated
    # Class memberships can be many, but most would still be entailed when hidden.
    countable = np.count_nonzero(knowledge.vocabulary.relations[stated[:, 1]] != knowledge.closure.type) or len(stated)
    return min(PARTS, math.ceil(_WANTED_HIDDEN / (HIDDEN_SHARE * countable)))


def _within(memory: int | None, knowledge: Knowledge, learning: Learning) -> tuple[Learning, Effort]:
    """A dimension that the user chose is kept."""
    links, usual = knowledge.links, with_dimension(learning, knowledge.links).dimension or 0
    width = 0 if learning.predictor == "rules" else usual * load_model(learning.model).reals_per_dimension
    sizes = len(knowledge.closure.engine), len(links.all), *links.vocabulary.sizes, _rehearsals_wanted(knowledge)
    room, divisor = Footprint(knowledge.source, *sizes).fitted(memory, width, learning.dimension is None)
    if room < 1:
        narrower = f", and the embedding has {usual // divisor} dimensions for {usual}" * (divisor > 1)
        log.info("To fit in memory, fewer rules and candidates are held%s.", narrower)
    return replace(learning, dimension=usual // divisor), Effort.for_links(links, room)
