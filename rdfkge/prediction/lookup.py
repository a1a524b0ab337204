"""Finding the term that a user means."""

from collections.abc import Sequence
from difflib import get_close_matches

from rdfkge.errors import InputError
from rdfkge.graph.syntax import local_name
from rdfkge.names import abbreviate

_MAX_SEARCHED_FOR_HINTS = 50_000


def find_term(name: str, terms: Sequence[str], labels: Sequence[str], what: str) -> int:
    """The position of the term with this IRI or, failing that, this end of an IRI or this label."""
    name = name.strip()
    if (full := f"<{name.removeprefix('<').removesuffix('>')}>") in terms:
        return terms.index(full)
    endings = list(map(local_name, terms))
    for wanted, spellings in (
        (name, map(abbreviate, terms)),
        (name, endings),
        (name, labels),
        (name.casefold(), map(str.casefold, labels)),
    ):
        matches = [position for position, spelling in enumerate(spellings) if spelling == wanted]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(
                f"the {what} {name!r} is ambiguous; give one of {', '.join(terms[m] for m in matches[:5])}"
            )
    close = get_close_matches(local_name(full), endings[:_MAX_SEARCHED_FOR_HINTS], n=1, cutoff=0.7)
    hint = f"; did you mean {terms[endings.index(close[0])]}?" if close else ""
    raise InputError(f"unknown {what} {name!r}: it is in no link that was learned from{hint}")
