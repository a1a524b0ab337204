"""Queries with live functions on a pyoxigraph store.

pyoxigraph calls a function one row at a time, and a model is quick only in batches. So a query is run with functions
that note the calls that they cannot answer yet; those are answered together, and the query is run again. A run that
notes nothing new is exact, wherever in the query the calls stand.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import pyoxigraph as ox

from rdfkge.graph.syntax import term_text
from rdfkge.live.calls import ARITIES, KGE, Answerer, Call, as_decimal
from rdfkge.live.rewriting import RESULT_AT, SCORE_AT, rewritten
from rdfkge.names import PREFIXES
from rdfkge.stores.store import Answer

_ROUNDS = 8
"""Each lets one more call depend on another's result. After them, as with RAND(), calls are answered singly."""
_DECIMAL = ox.NamedNode(f"{PREFIXES['xsd']}decimal")
Functions = dict[ox.NamedNode, Callable[..., Any]]


def evaluate[T](
    store: ox.Store,
    query: str,
    answerer: Answerer,
    consume: Callable[[Answer], T],
    check: Callable[[str], object] = str,
    **options: Any,
) -> T:
    """`consume` must go through the whole answer.

    `check` sees every text before pyoxigraph does. `options` are those of `Store.query`.
    """
    query, known, waiting = rewritten(query, check), dict[Call, Any](), dict[Call, None]()

    def look_up(call: Call) -> Any:
        if call not in known:
            waiting[call] = None
        return known.get(call)

    for _ in range(_ROUNDS):
        result = consume(store.query(query, custom_functions=functions_over(look_up), **options))
        if not waiting:
            return result
        known.update(zip(waiting, answerer(list(waiting)), strict=True))
        waiting.clear()
    singly = functions_over(lambda call: known[call] if call in known else answerer([call])[0])
    return consume(store.query(query, custom_functions=singly, **options))


def functions_over(look_up: Callable[[Call], Any]) -> Functions:
    def function(name: str, *arguments: object) -> ox.Literal | None:
        return _literal(look_up((name, *map(term_text, arguments)))) if len(arguments) == ARITIES[name] else None

    def ranked(is_score: bool, rank: ox.Literal, name: ox.Literal, *arguments: Any) -> ox.Literal | ox.NamedNode | None:
        found = look_up((name.value, *map(term_text, arguments[:-1]), arguments[-1].value)) or ()
        if int(rank.value) >= len(found):
            return None
        term, score = found[int(rank.value)]
        return _literal(score) if is_score else ox.NamedNode(term[1:-1])

    named: dict[str, Callable[..., Any]] = {KGE + name: partial(function, name) for name in ARITIES}
    named |= {RESULT_AT: partial(ranked, False), SCORE_AT: partial(ranked, True)}
    return {ox.NamedNode(iri): call for iri, call in named.items()}


def _literal(value: float | str | None) -> ox.Literal | None:
    if isinstance(value, float):
        return ox.Literal(as_decimal(value), datatype=_DECIMAL)
    return None if value is None else ox.Literal(value)
