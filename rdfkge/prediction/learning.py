"""Training: first with facts hidden, to find out how long to train and how good the result is, then on all."""

import math
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.recipe import default_dimension
from rdfkge.embedding.trainer import Plan, train
from rdfkge.evaluation.ranking import Metrics, filtered_ranks
from rdfkge.graph.adjacency import Adjacency
from rdfkge.prediction.hiding import HIDDEN_SHARE, PARTS, Knowledge, Split
from rdfkge.progress import log
from rdfkge.settings import Learning

MIN_HELD_OUT = 10
"""Below this a metric would be noise."""
_EPOCHS_WITHOUT_VALIDATION = 30
_WANTED_HIDDEN = 6000
_MAX_EVALUATED = 5000
_FIRST_SHARE_OF_TIME = 0.3
"""For the first rehearsal, which sets the length of all other training."""


class Learner:
    """Call `rehearsals`, then `on_everything`. They share `--time` with what the caller does in between."""

    def __init__(self, knowledge: Knowledge, learning: Learning, checkpoints: Path | None) -> None:
        self._knowledge, self._checkpoints = knowledge, checkpoints
        self._learning = replace(learning, dimension=learning.dimension or default_dimension(knowledge.links))
        self._deadline = time.monotonic() + (learning.time or math.inf)
        self._latest: Embedding | None = None
        # What the last rehearsal spent on training, and what the caller then spent on its candidates.
        self._training_seconds = self._ranking_seconds = 0.0
        self.seed = learning.seed
        self.epochs = _EPOCHS_WITHOUT_VALIDATION
        self.held_out: dict[str, float] | None = None

    def rehearsals(self, most: int = PARTS) -> Iterator[tuple[Split, Embedding]]:
        """Each hides another part of the facts. Small graphs need several to calibrate on."""
        vocabulary, stated = self._knowledge.vocabulary, self._knowledge.links.stated
        # Class memberships can be many, but most would still be entailed when hidden.
        countable = np.count_nonzero(vocabulary.relations[stated[:, 1]] != self._knowledge.closure.type) or len(stated)
        wanted = min(most, math.ceil(_WANTED_HIDDEN / (HIDDEN_SHARE * countable)))
        for part in range(wanted):
            if self._latest and self._time_left() < 2 * self._training_seconds + 4 * self._ranking_seconds:
                return
            split = self._knowledge.split(part)
            if len(split.held_out) < MIN_HELD_OUT:
                continue
            plan = self._plan(f"rehearsal-{part + 1}", f"Rehearsal {part + 1} of {wanted}")
            if self._latest:
                self._latest, _ = train(split.visible, split.guidelines, self._learning, plan)
            else:
                self._latest = self._first_rehearsal(split, plan)
            handed_over = time.monotonic()
            yield split, self._latest
            self._ranking_seconds = time.monotonic() - handed_over

    def on_everything(self) -> Embedding:
        """For as many epochs as the rehearsals, so that its scores mean what theirs did."""
        if self._latest and self._time_left() < 1.2 * self._training_seconds + 2 * self._ranking_seconds:
            log.info("There is no time left to train on all facts, so the model is that of the last rehearsal.")
            return self._latest
        plan = self._plan("final", "Training on all facts")
        return train(self._knowledge.links, self._knowledge.guidelines, self._learning, plan)[0]

    def _first_rehearsal(self, split: Split, plan: Plan) -> Embedding:
        validation, test = np.array_split(np.random.default_rng(self.seed).permutation(split.held_out), 2)
        seconds = _FIRST_SHARE_OF_TIME * self._time_left()
        plan = Plan(plan.title, validation, seconds=seconds, checkpoint=plan.checkpoint)
        embedding, course = train(split.visible, split.guidelines, self._learning, plan)
        self.epochs = course.best_epoch
        self._training_seconds = course.seconds_in_steps * course.best_epoch / course.epochs
        test = test[:_MAX_EVALUATED]
        known = Adjacency(self._knowledge.links.all, *self._knowledge.vocabulary.sizes)
        self.held_out = {"triples": len(test), **asdict(Metrics.of(filtered_ranks(embedding.scorer(), test, known)))}
        return embedding

    def _plan(self, name: str, title: str) -> Plan:
        checkpoint = self._checkpoints and self._checkpoints / f"{name}.safetensors"
        return Plan(title, epochs=self.epochs, seconds=self._time_left(), checkpoint=checkpoint)

    def _time_left(self) -> float:
        return max(0, self._deadline - time.monotonic())
