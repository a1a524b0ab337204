"""The model of a workdir's last run, loaded on first use and again after each sync or review."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rdfkge.live.calls import Call, answer_calls
from rdfkge.settings import FilePath
from rdfkge.workdir.job import Workdir

if TYPE_CHECKING:
    from rdfkge.live.model import LiveModel

_lock = threading.RLock()


def answer_from(workdir: FilePath, calls: Sequence[Call]) -> list[Any]:
    from rdfkge.threads import workers

    with _lock, workers():
        return answer_calls(current_model(workdir), calls)


def current_model(workdir: FilePath) -> "LiveModel":
    home = Workdir(workdir)
    return _with_reviews(home.path.resolve(), home.run_stamp(), home.reviews_stamp())


@lru_cache(maxsize=1)
def _with_reviews(path: Path, run_stamp: object, _: object) -> "LiveModel":
    from rdfkge.workdir.review_log import ReviewLog

    model = _loaded(path, run_stamp)
    model.take_reviews(ReviewLog(Workdir(path).reviews).by_key())
    return model


@lru_cache(maxsize=2)
def _loaded(path: Path, _: object) -> "LiveModel":
    from rdfkge.live.model import LiveModel  # torch is slow to import
    from rdfkge.workdir.saved_model import SavedModel

    return LiveModel(*SavedModel.last_in(path))
