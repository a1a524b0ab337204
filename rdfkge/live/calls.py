"""The SPARQL functions, apart from any engine: what a call is, and how a batch of calls is answered."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from rdfkge.names import PREFIXES

if TYPE_CHECKING:
    from rdfkge.live.model import LiveModel

KGE = PREFIXES["kge"]
ARITIES = {"probability": 3, "similarity": 2, "explain": 3}
TOP_OBJECT, TOP_SUBJECT, TOP_SIMILAR = "topObject", "topSubject", "topSimilar"
PATTERNS = {
    TOP_OBJECT: (("subject", "predicate"), "probability"),
    TOP_SUBJECT: (("object", "predicate"), "probability"),
    TOP_SIMILAR: (("entity",), "similarity"),
}
"""By the property that gives the result: the inputs, and the property that gives its score."""
PATTERN_PROPERTIES = {"limit", *PATTERNS, *(name for inputs, score in PATTERNS.values() for name in (*inputs, score))}
DEFAULT_LIMIT, MAX_LIMIT = 10, 1000

Call = tuple[str, ...]
"""A function's name and its arguments as N-Triples text; or a pattern's, with the limit last."""
Answerer = Callable[[Sequence[Call]], list[Any]]


def answer_calls(model: "LiveModel", calls: Sequence[Call]) -> list[Any]:
    """A number, a text or None for a function. A list of terms with their scores for a pattern."""
    results: list[Any] = [None] * len(calls)
    places = defaultdict(list)
    for place, (name, *arguments) in enumerate(calls):
        if name == TOP_SIMILAR:
            results[place] = model.most_similar(arguments[0], int(arguments[1]))
        elif name in PATTERNS:
            results[place] = model.top(arguments[0], arguments[1], name == TOP_SUBJECT, int(arguments[2]))
        else:
            places[name].append(place)
    batched: dict[str, Callable[[Any], list[Any]]] = {
        "probability": model.probabilities,
        "similarity": model.similarities,
        "explain": model.explanations,
    }
    for name, own in places.items():
        for place, value in zip(own, batched[name]([calls[place][1:] for place in own]), strict=True):
            results[place] = value
    return results


def as_decimal(number: float) -> str:
    """Without an exponent, which xsd:decimal lacks."""
    return f"{number:.12f}".rstrip("0").rstrip(".")
