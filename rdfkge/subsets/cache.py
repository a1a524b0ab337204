"""Answers on disk, so that an interrupted subset goes on where it stopped, and a dump's schema needs no memory."""

import json
import sqlite3
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from rdfkge.errors import InputError
from rdfkge.progress import log
from rdfkge.stores.store import Triple
from rdfkge.subsets.supplier import Ask

MAX_AGE_DAYS = 7
_TABLES = """
    PRAGMA locking_mode = EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS questions (number INTEGER PRIMARY KEY, key TEXT UNIQUE);
    CREATE TABLE IF NOT EXISTS answers (number INTEGER, searched INTEGER, s TEXT, p TEXT, o TEXT);
    CREATE INDEX IF NOT EXISTS by_question ON answers (number);
    CREATE INDEX IF NOT EXISTS by_subject ON answers (number, s) WHERE searched;
    CREATE INDEX IF NOT EXISTS by_object ON answers (number, o) WHERE searched AND o NOT LIKE '"%';
"""


class Cache:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def filled(self, key: str, fetch: Callable[[], Iterable[Triple]], searched: bool = True) -> int:
        """The number of this question, whose answer is now kept whole. If `searched`, it is indexed for `select`."""
        if known := self._database.execute("SELECT number FROM questions WHERE key = ?", [key]).fetchone():
            return known[0]
        with self._database as database:
            number = database.execute("INSERT INTO questions (key) VALUES (?)", [key]).lastrowid
            database.executemany(f"INSERT INTO answers VALUES ({number}, {searched:d}, ?, ?, ?)", fetch())
        assert number
        return number

    def answer(self, key: str, fetch: Callable[[], Iterable[Triple]]) -> list[Triple]:
        rows = self._database.execute(
            "SELECT s, p, o FROM answers WHERE number = ? ORDER BY rowid", [self.filled(key, fetch, searched=False)]
        )
        return [(sys.intern(s), sys.intern(p), sys.intern(o)) for s, p, o in rows]

    def select(self, number: int, ask: Ask) -> list[Triple]:
        """By subjects, or else by objects that are no literals."""
        index, column = ("by_subject", "s") if ask.subjects is not None else ("by_object", "o NOT LIKE '\"%' AND o")
        condition = f"searched AND number = ? AND {column} IN (SELECT value FROM json_each(?))"
        query = f"SELECT s, p, o FROM answers INDEXED BY {index} WHERE {condition}"
        terms = json.dumps(list(ask.subjects or ask.objects or ()))
        return [row for row in self._database.execute(query, [number, terms]) if ask.matches(*row)]


@contextmanager
def cache_at(path: Path) -> Iterator[Cache]:
    """It is deleted once the work has succeeded, so that the next subset is of the source as it is then."""
    if path.exists() and time.time() - path.stat().st_mtime > MAX_AGE_DAYS * 86_400:
        path.unlink()
    if path.exists():
        log.info("Going on from the answers in %s.", path)
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            database.executescript(_TABLES)
            yield Cache(database)
    except sqlite3.Error as error:
        raise InputError(f"cannot use the cache {path}: {error}") from None
    except InputError:
        path.unlink(missing_ok=True)
        raise
    path.unlink()
