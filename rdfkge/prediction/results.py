"""What learning gives, in terms' text, so that it can be saved and published without the model."""

from dataclasses import dataclass, field
from typing import Any

Triple = tuple[str, str, str]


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
    refused_by: str | None = None
    """The rule that it would break."""

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Prediction":
        tuples: dict[str, Any] = {name: tuple(saved[name]) for name in ("triple", "labels")}
        tuples["evidence"] = tuple(map(tuple, saved["evidence"]))
        return cls(**saved | tuples)


@dataclass(frozen=True)
class Findings:
    predictions: list[Prediction] = field(default_factory=list)
    """Most confident first."""
    refusals: list[Prediction] = field(default_factory=list)
    held_out: dict[str, float] | None = None
    """The embedding's filtered ranking of hidden facts."""
    completeness: dict[str, float] = field(default_factory=dict)
    """By predicate, where an estimate was used."""
    note: str | None = None
    """Why there can be no predictions."""
