"""The functions and the top-k pattern in rdflib. It imports this module through an entry point."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

from rdflib import XSD, BNode, Literal, URIRef, Variable
from rdflib.plugins.sparql import evaluate as engine
from rdflib.plugins.sparql.operators import register_custom_function
from rdflib.plugins.sparql.parserutils import CompValue
from rdflib.plugins.sparql.sparql import AlreadyBound, SPARQLError

from rdfkge.live.calls import ARITIES, KGE, PATTERN_PROPERTIES, Call, as_decimal
from rdfkge.live.patterns import Pattern, unbound
from rdfkge.settings import DEFAULT_WORKDIR, FilePath

WORKDIRS: WeakKeyDictionary[Any, FilePath] = WeakKeyDictionary()
"""By a graph's store."""
_ROWS_AT_ONCE = 10_000


def evaluate(context: Any, part: CompValue) -> Iterator[Any]:
    """rdflib offers each part of a query to its plugins, which decline by NotImplementedError."""
    if part.name == "BGP" and any(_local_name(p) in PATTERN_PROPERTIES for _, p, _ in part.triples):
        return _with_patterns(context, part.triples)
    if part.name in ("Extend", "Filter", "OrderBy", "Group") and (calls := list(_calls_in(part.expr))):
        if part.p.name != "Prefetch":
            part["p"] = CompValue("Prefetch", p=part.p, calls=calls, _vars=part.p._vars)
    elif part.name == "Prefetch":
        return _prefetching(context, part)
    raise NotImplementedError


def _prefetching(context: Any, part: CompValue) -> Iterator[Any]:
    """Passes the rows on, having answered their calls in batches."""
    rows = engine.evalPart(context, part.p)
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        arguments = (
            (name, [row.get(term) if isinstance(term, Variable) else term for term in terms])
            for row in batch
            for name, terms in part.calls
        )
        _answers(context, [(name, *map(_text, terms)) for name, terms in arguments if None not in terms])
        yield from batch


def _calls_in(expression: Any) -> Iterator[tuple[str, list[Any]]]:
    """Those whose arguments are plain terms. The others are answered singly."""
    if isinstance(expression, CompValue):
        name, arguments = _local_name(dict.get(expression, "iri")), dict.get(expression, "expr") or ()
        if name in ARITIES and len(arguments) == ARITIES[name] and not any(isinstance(a, CompValue) for a in arguments):
            yield name, list(arguments)
        expression = list(dict.values(expression))
    for part in expression if isinstance(expression, list) else ():
        yield from _calls_in(part)


def _with_patterns(context: Any, triples: list[tuple[Any, Any, Any]]) -> Iterator[Any]:
    said: dict[Any, list[tuple[str, Any]]] = defaultdict(list)
    for s, p, o in triples:
        if (name := _local_name(p)) in PATTERN_PROPERTIES:
            said[s].append((name, o))
    plain = [triple for triple in triples if _local_name(triple[1]) not in PATTERN_PROPERTIES]
    return _joined(context, plain, list(map(Pattern.of, said.values())))


def _joined(context: Any, triples: list[tuple[Any, Any, Any]], patterns: list[Pattern[Any]]) -> Iterator[Any]:
    """A pattern runs as soon as its inputs are bound, so that its results narrow the triples after it."""
    if not patterns:
        yield from engine.evalBGP(context, triples)
    elif ready := next((own for own in patterns if all(context[term] is not None for term in own.inputs)), None):
        (found,) = _answers(context, [(ready.name, *(_text(context[term]) for term in ready.inputs), str(ready.limit))])
        for term, score in found:
            pairs = (ready.result, URIRef(term[1:-1])), (ready.score, _literal(score))
            if inner := _bound(context, [pair for pair in pairs if None not in pair]):
                yield from _joined(inner, triples, [own for own in patterns if own is not ready])
    else:
        missing = {term for own in patterns for term in own.inputs if context[term] is None}
        if not (first := next((triple for triple in triples if missing & set(triple)), None)):
            raise unbound(min(missing).n3(), patterns[0].name)
        for row in engine.evalBGP(context, [first]):
            yield from _joined(context.thaw(row), [triple for triple in triples if triple is not first], patterns)


def _bound(context: Any, pairs: Iterable[tuple[Any, Any]]) -> Any:
    inner = context.push()
    try:
        for term, value in pairs:
            if isinstance(term, Variable | BNode):
                inner[term] = value
            elif term != value:
                return None
    except AlreadyBound:
        return None
    return inner


def _answers(context: Any, calls: list[Call]) -> list[Any]:
    from rdfkge.live.current import answer_from

    # Every context of one evaluation shares this dictionary of rdflib's, so the answers last just as long.
    known = context.bnodes.setdefault(KGE, {})
    if new := [call for call in dict.fromkeys(calls) if call not in known]:
        workdir = WORKDIRS.get(context.graph.store) or os.environ.get("RDFKGE_WORKDIR", DEFAULT_WORKDIR)
        known.update(zip(new, answer_from(workdir, new), strict=True))
    return [known[call] for call in calls]


def _function(name: str, expression: Any, row: Any) -> Literal:
    arguments = expression.expr or ()
    if len(arguments) != ARITIES[name] or any(isinstance(term, SPARQLError | Variable) for term in arguments):
        raise SPARQLError(f"kge:{name} takes {ARITIES[name]} bound arguments")
    if (value := _literal(_answers(getattr(row, "ctx", row), [(name, *map(_text, arguments))])[0])) is None:
        raise SPARQLError("the model does not know one of these terms")
    return value


def _literal(value: float | str | None) -> Literal | None:
    if isinstance(value, float):
        return Literal(as_decimal(value), datatype=XSD.decimal)
    return None if value is None else Literal(value)


def _text(term: Any) -> str:
    from rdfkge.stores.rdflib_store import node_text

    return f"<{term}>" if isinstance(term, URIRef) else node_text(term)


def _local_name(term: Any) -> str:
    return str(term).removeprefix(KGE) if isinstance(term, URIRef) and str(term).startswith(KGE) else ""


for _name in ARITIES:
    register_custom_function(URIRef(KGE + _name), partial(_function, _name), override=True, raw=True)
