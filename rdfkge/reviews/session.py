"""Reviewing the predictions of a run: which to ask about next, and recording the answers."""

import getpass
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

import numpy as np

from rdfkge.errors import InputError
from rdfkge.graph.hashing import digest
from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.prediction.feedback import Items
from rdfkge.prediction.results import (
    ACCEPTED,
    REJECTED,
    UNDONE,
    CitedRule,
    Findings,
    Prediction,
    Review,
    Triple,
    moment,
)
from rdfkge.prediction.reviewed import Answers, as_links, numbered, with_verdicts
from rdfkge.settings import refuse_unknown, require
from rdfkge.workdir.job import Workdir
from rdfkge.workdir.review_log import ReviewLog
from rdfkge.workdir.saved_run import SavedRun

ORDERS = ("informative", "confident", "doubtful")
MAX_NAME = 200
_MOST_CHOSEN = 200
"""By information. Any more follow by confidence."""


@dataclass(frozen=True)
class Filters:
    predicate: str | None = None
    """An IRI, its end, or a label."""
    rule: str | None = None
    """An id."""
    entity: str | None = None
    """Part of a label or an IRI, at either end."""
    min_confidence: float = 0.0
    max_confidence: float = 1.0


@dataclass(frozen=True)
class Question:
    key: str
    prediction: Prediction
    confidence: float
    """In the light of all decisions so far."""


def key_of(triple: Triple) -> str:
    return digest(" ".join(triple))


class Session:
    def __init__(self, workdir: Workdir, saved: SavedRun, findings: Findings) -> None:
        self.workdir, self.saved, self.findings = workdir, saved, findings
        self.predictions = findings.predictions
        self.places = {key_of(item.triple): place for place, item in enumerate(self.predictions)}
        self._log, self._lock = ReviewLog(workdir.reviews), threading.RLock()
        self._stamp: int | None = None
        self._reviews: dict[str, Review] = {}
        self._learned: tuple[Answers, Floats] | None = None

    def reviews(self) -> dict[str, Review]:
        """By key, with those that were undone. Another process may have added some."""
        with self._lock:
            if (stamp := self.workdir.reviews_stamp()) != self._stamp:
                self._stamp, reviews = stamp, self._log.by_key()
                if reviews != self._reviews:
                    self._reviews, self._learned = reviews, None
            return self._reviews

    def standing(self) -> list[Review]:
        return [review for review in self.reviews().values() if review.triple]

    def confidences(self) -> Floats:
        """Of each prediction, in the light of all decisions so far."""
        return self._feedback()[1]

    def rules(self) -> list[CitedRule]:
        return with_verdicts(self.findings.rules, self.predictions, self.confidences().tolist(), self.standing())

    def questions(
        self,
        count: int | None,
        filters: Filters = Filters(),
        order: str = ORDERS[0],
        skipping: Iterable[str] = (),
    ) -> tuple[list[Question], int]:
        """Undecided predictions, and how many pass the filters."""
        refuse_unknown([order], ORDERS, "order")
        answers, confidence = self._feedback()
        passing = self._passing(filters, confidence)
        passing[[self.places[r.key] for r in self.standing() if r.key in self.places]] = False
        total = int(passing.sum())
        passing[[self.places[key] for key in skipping if key in self.places]] = False
        rows = np.flatnonzero(passing)
        rows = rows[np.argsort(confidence[rows] * (1 if order == "doubtful" else -1), kind="stable")]
        if order == "informative" and len(rows):
            first = answers.feedback.most_informative(self._items(answers)[rows], min(count or len(rows), _MOST_CHOSEN))
            rows = np.concatenate([rows[first], np.delete(rows, first)])
        chosen = [(self.predictions[row], float(confidence[row])) for row in rows[:count].tolist()]
        return [Question(key_of(item.triple), item, round(value, 6)) for item, value in chosen], total

    def decide(self, decisions: Sequence[tuple[Triple, str]], reviewer: str | None = None) -> None:
        """Each is a triple with `accepted`, `rejected` or `undone`. All are on disk when this returns."""
        reviewer = " ".join((reviewer or login_name()).split())
        require(
            0 < len(reviewer) <= MAX_NAME and reviewer.isprintable(),
            "reviewer",
            f"a name of up to {MAX_NAME} characters",
        )
        refuse_unknown((verdict for _, verdict in decisions), (ACCEPTED, REJECTED, UNDONE), "verdict")
        with self._lock:
            self._log.add([self._review(triple, verdict, reviewer, self.reviews()) for triple, verdict in decisions])
            self._stamp = None

    def triple_of(self, key: str) -> Triple:
        if key in self.places:
            return self.predictions[self.places[key]].triple
        if (review := self.reviews().get(key)) and review.triple:
            return review.triple
        raise InputError("the last sync no longer makes this prediction")

    def _review(self, triple: Triple, verdict: str, reviewer: str, earlier: dict[str, Review]) -> Review:
        key, time = key_of(triple), datetime.now(UTC)
        if before := earlier.get(key):  # it must be the later one, whatever the clocks say
            time = max(time, datetime.fromisoformat(before.time) + timedelta(milliseconds=1))
        if verdict == UNDONE:
            return Review(key, None, verdict, "", moment(time))
        confidence, rule = (before.confidence, before.rule) if before else (None, None)
        if key in self.places:
            confidence, rule = float(self._model_confidence[self.places[key]]), self._best_rules[self.places[key]]
        return Review(key, triple, verdict, reviewer, moment(time), confidence, rule)

    def _feedback(self) -> tuple[Answers, Floats]:
        with self._lock:
            standing, saved = self.standing(), self.saved
            if not self._learned:
                directions = saved.arrays.get("directions", np.empty((0, 1)))
                answers = Answers(standing, saved.vocabulary, saved.arrays["representative"], directions)
                self._learned = answers, answers.feedback.confidence(self._items(answers))
            return self._learned

    def _items(self, answers: Answers) -> Items:
        return answers.items(self._model_confidence, self._links, self._best_rules)

    def _passing(self, filters: Filters, confidence: Floats) -> Mask:
        passing = (confidence >= filters.min_confidence) & (confidence <= filters.max_confidence)
        if filters.predicate:
            term = self.saved.finder.find(filters.predicate, self.saved.vocabulary.relations, "predicate")
            passing &= self.saved.vocabulary.relations[self._links[:, 1]] == self.saved.arrays["representative"][term]
        if filters.rule:
            passing &= np.array([filters.rule in item.rules for item in self.predictions], bool)
        if part := (filters.entity or "").strip().casefold():
            passing &= np.array([part in names for names in self._names], bool)
        return passing

    @cached_property
    def rule_texts(self) -> dict[str, str]:
        return {rule.id: rule.text for rule in self.findings.rules}

    @cached_property
    def _links(self) -> Ids:
        triples = numbered(self.saved.terms, [item.triple for item in self.predictions])
        return as_links(triples, self.saved.vocabulary, self.saved.arrays["representative"])

    @cached_property
    def _model_confidence(self) -> Floats:
        return np.array(
            [item.confidence if item.model_confidence is None else item.model_confidence for item in self.predictions]
        )

    @cached_property
    def _best_rules(self) -> list[str | None]:
        return [item.rules[0] if item.rules else None for item in self.predictions]

    @cached_property
    def _names(self) -> list[str]:
        return ["\n".join((*item.triple[::2], *item.labels[::2])).casefold() for item in self.predictions]


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "someone"
