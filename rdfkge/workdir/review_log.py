"""People's decisions, in SQLite. The target's `reviews` graph mirrors them."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from rdfkge.errors import InputError
from rdfkge.prediction.results import Review
from rdfkge.workdir.job import FORMAT

_TABLE = f"""
    CREATE TABLE IF NOT EXISTS reviews (
        key TEXT PRIMARY KEY, triple TEXT, verdict TEXT NOT NULL, reviewer TEXT NOT NULL, time TEXT NOT NULL,
        confidence REAL, rule TEXT, sent INTEGER NOT NULL
    );
    PRAGMA user_version = {FORMAT};
"""
_COLUMNS = "key, triple, verdict, reviewer, time, confidence, rule"


class ReviewLog:
    """The latest decision about each triple. One that was undone stays as a mark, so that no copy brings it back."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def all(self, only_unsent: bool = False) -> list[Review]:
        if not self._path.is_file():
            return []
        with self._opened() as database:
            rows = database.execute(
                f"SELECT {_COLUMNS} FROM reviews WHERE sent <= ? ORDER BY time, key", [not only_unsent]
            )
            return [Review(key, triple and tuple(json.loads(triple)), *rest) for key, triple, *rest in rows]

    def by_key(self) -> dict[str, Review]:
        return {review.key: review for review in self.all()}

    def add(self, reviews: Iterable[Review], sent: bool = False) -> None:
        """All or none, and on disk when this returns. Of two about one triple, the later stands."""
        rows = [
            (r.key, r.triple and json.dumps(r.triple), r.verdict, r.reviewer, r.time, r.confidence, r.rule, sent)
            for r in reviews
        ]
        if rows:
            with self._opened() as database:
                database.executemany(
                    "INSERT OR REPLACE INTO reviews SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8 "
                    "WHERE NOT EXISTS (SELECT * FROM reviews WHERE key = ?1 AND time >= ?5)",
                    rows,
                )

    def mark_sent(self, reviews: Iterable[Review]) -> None:
        if rows := [(review.key, review.time) for review in reviews]:
            with self._opened() as database:
                database.executemany("UPDATE reviews SET sent = 1 WHERE key = ? AND time = ?", rows)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version not in (0, FORMAT):
                    raise InputError(
                        f"{self._path} has format {version}, but this rdfkge reads format {FORMAT}; upgrade rdfkge"
                    )
                if not version:
                    database.executescript(_TABLE)
                yield database
        except sqlite3.Error as error:
            raise InputError(f"cannot use the reviews in {self._path}: {error}") from None
