"""What training can draw on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rdfkge.graph.links import Links
from rdfkge.graph.terms import Ids
from rdfkge.graph.triples import NO_TRIPLES
from rdfkge.logic.rule import Rule
from rdfkge.schema.closure import Closure
from rdfkge.schema.guidelines import Guidelines

MIN_GUIDING_CONFIDENCE = 0.5


@dataclass(frozen=True)
class Background:
    """The two functions are dear, so only the methods that need them call them."""

    links: Links
    guidelines: Guidelines
    closure: Callable[[], Closure]
    """That of the facts from which the links come."""
    soft_rules: Callable[[int, float], Sequence[Rule]]
    """Given and mined ones, counted on the links. Takes the most atoms in a mined body, and a deadline."""
    rejected: Ids = field(default_factory=lambda: NO_TRIPLES)
    """Links that are known to be false."""
