"""The top-k pattern, apart from any engine.

[] kge:subject ?person ; kge:predicate :livesIn ; kge:topObject ?town ; kge:probability ?p ; kge:limit 3 .
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rdfkge.errors import InputError
from rdfkge.live.calls import DEFAULT_LIMIT, MAX_LIMIT, PATTERNS


@dataclass(frozen=True)
class Pattern[Term]:
    name: str
    inputs: list[Term]
    result: Term
    score: Term | None
    limit: int

    @classmethod
    def of(cls, said: Sequence[tuple[str, Term]]) -> "Pattern[Term]":
        """From the local names and values of one node's properties."""
        values = dict(said)
        if len(names := [name for name, _ in said if name in PATTERNS]) != 1:
            raise InputError("a top-k pattern needs one of kge:topObject, kge:topSubject and kge:topSimilar")
        (name,), limit = names, str(values.get("limit", DEFAULT_LIMIT))
        inputs, score = PATTERNS[name]
        if len(values) < len(said) or not {*inputs} <= values.keys() <= {name, *inputs, score, "limit"}:
            needed = " and ".join(f"kge:{own}" for own in inputs)
            raise InputError(f"kge:{name} needs {needed}, once each, and may have kge:{score} and kge:limit")
        if not (digits := re.fullmatch(r'"?(\d{1,4})("\^\^\S+)?', limit)) or not 1 <= int(digits[1]) <= MAX_LIMIT:
            raise InputError(f"kge:limit must be a whole number from 1 to {MAX_LIMIT}")
        return cls(name, [values[own] for own in inputs], values[name], values.get(score), int(digits[1]))


def unbound(variable: str, user: str) -> InputError:
    return InputError(
        f"{variable} is an input of kge:{user}, but nothing in the same group binds it. In a federated query, bind it "
        "inside the SERVICE block, with VALUES or a pattern: most stores send no outer bindings"
    )
