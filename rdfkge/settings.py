"""The options of the commands, grouped by the stage that uses them and checked once."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from rdfkge.errors import InputError
from rdfkge.names import DEFAULT_GRAPH_PREFIX

CONFIG = Path("rdfkge.toml")
DEFAULT_WORKDIR = ".rdfkge"
DEFAULT_PORT = 7979
DEFAULT_BASE = "urn:rdfkge:entity:"
DEFAULT_PREDICATE_BASE = "urn:rdfkge:relation:"
MAX_TRIPLES = 200_000_000
MAX_DIMENSION = 4096
MAX_ATOMS = 5
MAX_PAIRS = 10_000
GB = 10**9
PREDICTORS = ("fused", "embedding", "rules")
MINERS = ("anyburl", "amie", "rudik", "drum", "rlvlr", "expressive")
LOSSES = ("cross-entropy", "self-adversarial", "logistic", "margin")
NEGATIVES = ("frequent", "uniform", "bernoulli", "type-constrained", "1-to-all")
REGULARISERS = ("n3", "dura", "l2", "none")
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
    loss: str | None = None
    """This and the next five are by default the model's own."""
    negatives: str | None = None
    regulariser: str | None = None
    regulariser_weight: float | None = None
    learning_rate: float | None = None
    margin: float | None = None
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
        for name, known in (("loss", LOSSES), ("negatives", NEGATIVES), ("regulariser", REGULARISERS)):
            if (choice := getattr(self, name)) is not None:
                object.__setattr__(self, name, choice.lower())
                refuse_unknown([choice.lower()], known, name)
        require(0 <= (self.regulariser_weight or 0) <= 10, "regulariser-weight", "from 0 to 10")
        require(self.learning_rate is None or 0 < self.learning_rate <= 10, "learning-rate", "above 0 and at most 10")
        require(0 <= (self.margin or 0) <= 100, "margin", "from 0 to 100")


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


@dataclass(frozen=True)
class Protocols:
    """How `evaluate` measures, and what beside the ranks of the answers."""

    ties: str = TIES[0]
    already_linked: bool = True
    """The ranker may see whether a pair is linked in another way."""
    pairs: int | None = None
    """Rank all pairs of each relation, and judge this many."""
    careful: bool = False
    """Classify against the best-scored objects of a wrong class."""
    separation: bool = False
    types: tuple[Any, ...] = ()
    """Class memberships and a taxonomy for those two, which are not learned from."""
    reliability: FilePath | None = None
    """A picture to write of the classification."""
    keep: tuple[float, ...] = ()
    """Learn again from each of these shares of the training links."""
    noise: tuple[float, ...] = ()
    """Learn again with each of these shares of false links added."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "ties", self.ties.lower())
        refuse_unknown([self.ties], TIES, "tie rule")
        require(self.pairs is None or 1 <= self.pairs <= MAX_PAIRS, "pairs", f"1 to {MAX_PAIRS:,}")
        for name in ("keep", "noise"):
            require(all(0 < share <= 1 for share in getattr(self, name)), name, "above 0 and at most 1")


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


def parse_size(size: str | int | None) -> int | None:
    """Text needs a unit. An integer is in bytes."""
    if size is None or (isinstance(size, int) and size >= GB // 1000):
        return size
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([mgt])(i?)b?", str(size).strip().lower())
    if not match or not float(match[1]):
        raise InputError(f"--memory must be a size such as 1500MB, 8GB or 8GiB, not {size!r}")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** (2 + "mgt".index(match[2])))


def parse_duration(duration: str | float, option: str = "time") -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(s|m|min|h|d|)", str(duration).strip().lower())
    if not match or not float(match[1]):
        raise InputError(f"--{option} must be a duration such as 90s, 10m or 2h, not {duration!r}")
    return float(match[1]) * {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}[match[2]]
