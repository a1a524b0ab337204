"""The state of a training in one file. In a team the leader keeps it, so the ranks cannot get out of step."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.recipe import Recipe
from rdfkge.embedding.shares import Shares
from rdfkge.files import replacing
from rdfkge.progress import log

CHECKPOINT_SECONDS = 20.0
_TRAINING_PER_SAVING = 20
"""In time, at least, so that large tables are saved less often."""


@dataclass
class Course:
    """How far training has come."""

    steps: int = 0
    epochs: int = 0
    links_seen: int = 0
    seconds_in_steps: float = 0.0
    best_epoch: int = 0
    best_mrr: float = -1.0
    last_gain_epoch: int = 0
    last_gain_mrr: float = -1.0


class Checkpoint:
    def __init__(self, path: Path | None, state: Sequence[Embedding], recipe: Recipe, shares: Shares) -> None:
        self._path, self._state, self._recipe, self._shares = path, state, repr(recipe), shares
        self._saved_at, self._pause = time.monotonic(), CHECKPOINT_SECONDS

    def is_due(self) -> bool:
        return self._path is not None and time.monotonic() - self._saved_at > self._pause

    def is_worth_saving(self, course: Course) -> bool:
        return course.seconds_in_steps > self._pause / 4

    def save(self, course: Course) -> None:
        if self._path is None:
            return
        started, tables = time.monotonic(), [table for part in self._state for table in self._shares.whole(part).tables]
        if self._shares.team.leads:
            with replacing(self._path, SafetensorError) as draft:
                named = {str(number): table for number, table in enumerate(tables)}
                save_file(named, draft, {"recipe": self._recipe, "course": json.dumps(asdict(course))})
        self._saved_at = time.monotonic()
        self._pause = max(CHECKPOINT_SECONDS, _TRAINING_PER_SAVING * (self._saved_at - started))

    def restore(self) -> Course:
        shares, leads = self._shares, self._shares.team.leads
        if not (course := shares.team.agreed(self._saved_course() if leads else None)):
            return Course()
        tables = [(table, table is part.entities) for part in self._state for table in part.tables]
        file = safe_open(self._path, "pt") if leads else None
        for number, (table, is_divided) in enumerate(tables):
            saved = file.get_tensor(str(number)) if file else None
            if is_divided:
                shares.hand_out(saved, table)
            else:
                shares.copy_the_leaders(table if saved is None else table.copy_(saved))
        log.info("Resuming training from a checkpoint, after %d epochs.", course.epochs)
        return course

    def _saved_course(self) -> Course | None:
        if self._path is None or not self._path.exists():
            return None
        try:
            notes = safe_open(self._path, "pt").metadata()
        except SafetensorError:
            log.warning("The checkpoint %s is damaged, so training starts again.", self._path)
            return None
        # Another device, or number of cores, has another recipe.
        return Course(**json.loads(notes["course"])) if notes["recipe"] == self._recipe else None
