"""Training: first with facts hidden, to find out how long to train and how good the result is, then on all."""

import math
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.recipe import default_dimension
from rdfkge.embedding.trainer import EPOCHS_WITHOUT_VALIDATION, Plan, train
from rdfkge.evaluation.ranking import Metrics, filtered_ranks
from rdfkge.graph.adjacency import Adjacency
from rdfkge.prediction.hiding import HIDDEN_SHARE, PARTS, Knowledge, Split
from rdfkge.settings import Learning

MIN_HELD_OUT = 10
"""Below this a metric would be noise."""
_WANTED_HIDDEN = 6000
_MAX_EVALUATED = 5000


class Learner:
    """Call `rehearsals`, then `on_everything`. They share `--time`."""

    def __init__(self, knowledge: Knowledge, learning: Learning, checkpoints: Path | None) -> None:
        self._knowledge, self._checkpoints = knowledge, checkpoints
        self._learning = replace(learning, dimension=learning.dimension or default_dimension(knowledge.links))
        self._deadline = None if learning.time is None else time.monotonic() + learning.time
        self.seed = learning.seed
        self.epochs = EPOCHS_WITHOUT_VALIDATION
        self.held_out: dict[str, float] | None = None

    def rehearsals(self, most: int = PARTS) -> Iterator[tuple[Split, Embedding]]:
        """Each hides another part of the facts. Small graphs need several to calibrate on."""
        wanted = min(most, math.ceil(_WANTED_HIDDEN / (HIDDEN_SHARE * len(self._knowledge.links.stated))))
        pace = 0.0
        for part in range(wanted):
            started = time.monotonic()
            if self._deadline is not None and self.held_out and started + 2.5 * pace > self._deadline:
                return
            split = self._knowledge.split(part)
            if len(split.held_out) < MIN_HELD_OUT:
                continue
            # The first sets the length of all others. It leaves time for them, and for ranking their candidates.
            share = 0.45 if self.held_out else 0.35 if wanted == 1 else 0.22
            plan = self._plan(f"rehearsal-{part + 1}", f"Rehearsal {part + 1} of {wanted}", share)
            if self.held_out:
                yield (
                    split,
                    train(split.visible, split.guidelines, self._learning, replace(plan, epochs=self.epochs))[0],
                )
            else:
                yield split, self._first_rehearsal(split, plan)
            pace = time.monotonic() - started

    def on_everything(self) -> Embedding:
        """For as many epochs as the rehearsals, so that its scores mean what theirs did."""
        plan = replace(self._plan("final", "Training on all facts", 0.8), epochs=self.epochs)
        return train(self._knowledge.links, self._knowledge.guidelines, self._learning, plan)[0]

    def _first_rehearsal(self, split: Split, plan: Plan) -> Embedding:
        validation, test = np.array_split(np.random.default_rng(self._learning.seed).permutation(split.held_out), 2)
        embedding, course = train(split.visible, split.guidelines, self._learning, replace(plan, validation=validation))
        self.epochs = course.best_epoch
        test = test[:_MAX_EVALUATED]
        known = Adjacency(self._knowledge.links.all, *self._knowledge.vocabulary.sizes)
        self.held_out = {
            "triples": len(test),
            **asdict(Metrics.of(filtered_ranks(embedding.scorer(), test, known))),
        }
        return embedding

    def _plan(self, name: str, title: str, share_of_time_left: float) -> Plan:
        left = None if self._deadline is None else max(0, self._deadline - time.monotonic())
        return Plan(
            title,
            seconds=None if left is None else share_of_time_left * left,
            checkpoint=self._checkpoints and self._checkpoints / f"{name}.safetensors",
        )
