"""The options of the commands, grouped by the stage that uses them and checked once."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any

from rdfkge.errors import InputError
from rdfkge.names import DEFAULT_GRAPH_PREFIX

DEFAULT_WORKDIR = ".rdfkge"
DEFAULT_PORT = 7979
DEFAULT_BASE = "urn:rdfkge:entity:"
DEFAULT_PREDICATE_BASE = "urn:rdfkge:relation:"
MAX_TRIPLES = 200_000_000
MAX_DIMENSION = 4096
MAX_ATOMS = 5
PREDICTORS = ("fused", "embedding", "rules")
MINERS = ("anyburl", "amie", "rudik", "expressive")
GUIDANCE = (
    "ontology",
    "nne-aer",
    "simple-plus",
    "equivalence",
    "transowl",
    "reasonkge",
    "kale",
    "ruge",
    "sole",
    "geometry",
)
DEFAULT_MINERS, DEFAULT_GUIDANCE = ("anyburl", "rudik"), ("ontology",)
TIES = ("mean", "random", "best", "worst")
SELECTIONS = ("greedy", "ilp")

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Reading:
    ontology: tuple[Any, ...] = ()
    rules: tuple[FilePath, ...] = ()
    """Files of hard and soft rules."""
    graph: tuple[str, ...] = ()
    """Read only these named graphs."""
    base: str | None = None
    predicate_base: str | None = None
    graph_prefix: str = DEFAULT_GRAPH_PREFIX
    lenient: bool = False
    fetch_imports: bool = False


@dataclass(frozen=True)
class Learning:
    predictor: str = "fused"
    miner: tuple[str, ...] = ()
    """By default DEFAULT_MINERS. With `none`, only given rules are used."""
    model: str = "complex"
    guidance: tuple[str, ...] = ()
    """By default DEFAULT_GUIDANCE. It may be `none`."""
    dimension: int | None = None
    time: float | None = None
    """Seconds."""
    seed: int = 0
    device: str = "auto"

    def __post_init__(self) -> None:
        require(
            self.dimension is None or 1 <= self.dimension <= MAX_DIMENSION,
            "dimension",
            f"1 to {MAX_DIMENSION}",
        )
        require(0 <= self.seed < 2**32, "seed", f"0 to {2**32 - 1}")
        object.__setattr__(self, "predictor", self.predictor.lower())
        object.__setattr__(self, "model", self.model.lower())
        object.__setattr__(self, "miner", _some_of(self.miner or DEFAULT_MINERS, MINERS, "miner"))
        object.__setattr__(self, "guidance", _some_of(self.guidance or DEFAULT_GUIDANCE, GUIDANCE, "guidance"))
        refuse_unknown([self.predictor], PREDICTORS, "predictor")


def _some_of(given: Iterable[str], known: tuple[str, ...], what: str) -> tuple[str, ...]:
    names = sorted({name for text in given for name in re.split(r"[\s,]+", text.lower().strip(" ,"))})
    refuse_unknown(names, (*known, "none"), what)
    require("none" not in names or len(names) == 1, f"{what} none", f"the only {what}")
    return tuple(names)


@dataclass(frozen=True)
class Thresholds:
    """For the rules that are listed. The defaults are AMIE's."""

    min_confidence: float = 0.1
    """For amie, of both the standard and the PCA confidence."""
    min_head_coverage: float = 0.01
    max_atoms: int = 3
    """With the head."""
    approximate: bool = False
    """Skip paths whose estimated PCA confidence is too low, without counting it."""

    def __post_init__(self) -> None:
        require(0 <= self.min_confidence <= 1, "min-confidence", "from 0 to 1")
        require(0 <= self.min_head_coverage <= 1, "min-head-coverage", "from 0 to 1")
        require(2 <= self.max_atoms <= MAX_ATOMS, "max-atoms", f"2 to {MAX_ATOMS}")


@dataclass(frozen=True)
class Predicting:
    predicate: tuple[str, ...] = ()
    """Predict only these."""
    min_confidence: float = 0.5
    completeness: float | None = None
    merge: bool = False
    selection: str = "greedy"

    def __post_init__(self) -> None:
        object.__setattr__(self, "selection", self.selection.lower())
        refuse_unknown([self.selection], SELECTIONS, "selection")
        require(0 <= self.min_confidence <= 1, "min-confidence", "from 0 to 1")
        require(self.completeness is None or 0 < self.completeness <= 1, "completeness", "above 0 and at most 1")


def require(holds: bool, option: str, expected: str) -> None:
    if not holds:
        raise InputError(f"--{option} must be {expected}")


def group_options(options: Mapping[str, Any], *groups: type) -> list[Any]:
    """One instance of each group, filled from keyword arguments. None means the default."""
    known = {field.name: field for group in groups for field in fields(group)}
    refuse_unknown(options, known, "option")
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        if known[name].default == ():
            given[name] = as_tuple(value)
    if "time" in given:
        given["time"] = parse_duration(given["time"])
    return [group(**{f.name: given[f.name] for f in fields(group) if f.name in given}) for group in groups]


def as_tuple(value: Any) -> tuple[Any, ...]:
    """An option that can be repeated may also be given as one value."""
    return tuple(value) if isinstance(value, list | tuple | set) else () if value is None else (value,)


def refuse_unknown(names: Iterable[str], known: Iterable[str], what: str) -> None:
    choices = sorted(known)
    for name in names:
        if name not in choices:
            close = get_close_matches(name, choices, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"
            raise InputError(f"unknown {what} {name!r}; {hint}")


def parse_duration(duration: str | float, option: str = "time") -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(s|m|min|h|d|)", str(duration).strip().lower())
    if not match or not float(match[1]):
        raise InputError(f"--{option} must be a duration such as 90s, 10m or 2h, not {duration!r}")
    return float(match[1]) * {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}[match[2]]
