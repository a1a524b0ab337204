"""What learning gives, in terms' text, so that it can be saved and published without the model."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from rdfkge.logic.rule import Counts

Triple = tuple[str, str, str]
ACCEPTED, REJECTED, UNDONE = "accepted", "rejected", "undone"


@dataclass(frozen=True)
class Prediction:
    """Terms are N-Triples text."""

    triple: Triple
    labels: Triple
    confidence: float
    floor: float
    reason: str
    """Why it is predicted, or why it was refused."""
    evidence: tuple[Triple, ...] = ()
    """Source facts."""
    rules: tuple[str, ...] = ()
    """The ids of the best rules that give it."""
    against: tuple[str, ...] = ()
    """The id of the best negative rule that holds, if one does."""
    refused_by: str | None = None
    """The rule that it would break."""
    model_confidence: float | None = None
    """Without what reviews have taught, if there are any."""

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Prediction":
        tuples: dict[str, Any] = {name: tuple(saved[name]) for name in ("triple", "labels", "rules", "against")}
        tuples["evidence"] = tuple(map(tuple, saved["evidence"]))
        return cls(**saved | tuples)


@dataclass(frozen=True)
class Suspect:
    """A source fact that may be wrong."""

    triple: Triple
    labels: Triple
    doubt: float
    reason: str

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Suspect":
        tuples: dict[str, Any] = {name: tuple(saved[name]) for name in ("triple", "labels")}
        return cls(**saved | tuples)


@dataclass(frozen=True)
class CitedRule:
    id: str
    """It depends on what the rule says, and on nothing else."""
    text: str
    construct: str
    origin: str
    """A miner, or a file and line."""
    predicate: str
    negative: bool
    confidence: float
    counts: Counts | None
    """None for a negative rule of the user's, which is taken at its word."""
    reviewed: tuple[int, int, float] | None = None
    """How many of its predictions were accepted and rejected, and the share of all that is then taken to be true."""

    @property
    def record(self) -> str:
        if not (counts := self.counts):
            return f"stated with confidence {self.confidence:g}"
        figures = f"{counts.support:,} of {counts.predictions:,}"
        return (
            f"right in {figures} sampled cases"
            if self.negative
            else f"right in {'about ' * (not counts.exact)}{figures} cases"
        )

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "CitedRule":
        return replace(
            cls(**saved),
            counts=saved["counts"] and Counts(**saved["counts"]),
            reviewed=saved["reviewed"] and tuple(saved["reviewed"]),
        )


@dataclass(frozen=True)
class Review:
    key: str
    """A hash of the triple."""
    triple: Triple | None
    """None once it is undone."""
    verdict: str
    reviewer: str
    time: str
    """As `moment` writes it, so that later is greater."""
    confidence: float | None = None
    """The model's own, if this was a prediction."""
    rule: str | None = None
    """The id of that prediction's best rule."""

    @property
    def summary(self) -> str:
        return f"{self.reviewer} {self.verdict} it on {self.time[:10]}."


def moment(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="milliseconds")


@dataclass(frozen=True)
class Quality:
    """Estimates from the rehearsals."""

    reliability: list[tuple[float, float, int]]
    """For each tenth of confidence: the mean, the share that is true, and the number of candidates."""
    by_predicate: dict[str, tuple[int, int, float | None]]
    """Hidden facts; those found again at a confidence of 0.5; the share of such candidates that is true."""


@dataclass(frozen=True)
class Changes:
    """Counts of triples, against the run before."""

    added: int
    removed: int
    entailed_new: int
    entailed_withdrawn: int
    predicted_new: int
    predicted_withdrawn: int
    confirmed: int
    """Predictions that the source now states or entails."""
    reviewed: int = 0
    """Predictions that have been accepted or rejected."""


@dataclass(frozen=True)
class Findings:
    predictions: list[Prediction] = field(default_factory=list)
    """Most confident first."""
    refusals: list[Prediction] = field(default_factory=list)
    rules: list[CitedRule] = field(default_factory=list)
    held_out: dict[str, float] | None = None
    """The embedding's filtered ranking of hidden facts."""
    completeness: dict[str, float] = field(default_factory=dict)
    """By predicate, where an estimate was used."""
    suspects: list[Suspect] = field(default_factory=list)
    """Most doubtful first."""
    note: str | None = None
    """Why there can be no predictions."""
    incremental: bool = False
    """The model is an update of an earlier one, whose `held_out` this is."""
    changes: Changes | None = None
    confirmed: list[Prediction] = field(default_factory=list)
    """As the run before predicted them."""
    quality: Quality | None = None
