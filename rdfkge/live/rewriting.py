"""Top-k patterns as function calls, for pyoxigraph, which has custom functions but no property functions."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import pyoxigraph as ox

from rdfkge.live.calls import ARITIES, KGE, PATTERN_PROPERTIES, PATTERNS
from rdfkge.live.patterns import Pattern, unbound
from rdfkge.live.tokens import Token, tokens_of

RESULT_AT, SCORE_AT = f"{KGE}resultAt", f"{KGE}scoreAt"
"""Functions of a rank, a pattern's name, its inputs and its limit."""
_Span = tuple[int, int]


def is_live(query: str) -> bool:
    return any(token.ours in ARITIES or token.ours in PATTERNS for token in tokens_of(query))


def rewritten(query: str, check: Callable[[str], object]) -> str:
    """`check` sees every text before pyoxigraph does."""
    check(query)
    _require_bound_arguments(tokens := tokens_of(query))
    while statements := _first_pattern(tokens):
        query = _Rewriter(query, tokens, check).without_pattern(*statements)
        check(query)
        tokens = tokens_of(query)
    return query


def _require_bound_arguments(tokens: list[Token]) -> None:
    """A variable that stands nowhere but in our calls and in projections would silently give no value."""
    callers = {
        place + 1: token.ours
        for place, token in enumerate(tokens[:-1])
        if token.ours in ARITIES and tokens[place + 1].text == "("
    }
    bound, projecting = set[str](), False
    for place, token in enumerate(tokens):
        projecting = token.is_word("SELECT") or (projecting and token.text != "{")
        if (
            token.kind == "variable"
            and token.parent not in callers
            and (not projecting or tokens[place - 1].is_word("AS"))
        ):
            bound.add(token.text[1:])
    for token in tokens:
        if token.kind == "variable" and token.parent in callers and token.text[1:] not in bound:
            raise unbound(token.text, str(callers[token.parent]))


def _first_pattern(tokens: list[Token]) -> tuple[Pattern[str], list[_Span], int] | None:
    """With the spans of tokens that state it, and the place of its group's opening brace."""
    nodes: dict[object, list[tuple[_Span, list[tuple[str, str]]]]] = defaultdict(list)
    for (start, end), said in _statements(tokens):
        subject = tokens[start]
        nodes[subject.parent, start if subject.text == "[" else subject.text].append(((start, end), said))
    for statements in nodes.values():
        spans = [span for span, _ in statements]
        if (group := tokens[spans[0][0]].parent) >= 0 and tokens[group].text == "{" and tokens[group].partner > 0:
            return Pattern.of([pair for _, said in statements for pair in said]), spans, group
    return None


def _statements(tokens: list[Token]) -> Iterator[tuple[_Span, list[tuple[str, str]]]]:
    """Subjects with properties of a pattern, from the subject to after the closing dot."""
    texts, place = [*(token.text for token in tokens), "", "", ""], 1
    while place < len(tokens):
        start, said = place - 1 - (texts[place - 1] == "]"), []
        is_predicate = texts[start] == "[" or tokens[start].kind == "variable" or texts[start].startswith("_:")
        while (
            is_predicate
            and place + 1 < len(tokens)
            and tokens[place].ours in PATTERN_PROPERTIES
            and tokens[place + 1].kind != "mark"
        ):
            said.append((str(tokens[place].ours), texts[place + 1]))
            place += 2
            is_predicate = texts[place] == ";"
            place += is_predicate
        if not said:
            place += 1
            continue
        place += texts[place] == "]"
        place += texts[place] == "."
        yield (start, place), said


class _Rewriter:
    def __init__(self, query: str, tokens: list[Token], check: Callable[[str], object]) -> None:
        self._query, self._tokens, self._check = query, tokens, check
        form = next((token for token in tokens if token.is_word("SELECT", "ASK", "CONSTRUCT", "DESCRIBE")), tokens[0])
        self._prologue = query[: form.start]

    def without_pattern(self, pattern: Pattern[str], spans: list[_Span], group: int) -> str:
        """It goes where it stood if its inputs are bound by then, and otherwise to the end of its group."""
        tokens, closing = self._tokens, self._tokens[group].partner
        edits = [(tokens[start].start, tokens[end - 1].end, " ") for start, end in spans]
        needed, outer = {_name(term) for term in pattern.inputs if term[0] in "?$"}, set[str]()
        if tokens[group - 1].is_word("OPTIONAL") and tokens[group].parent >= 0:
            outer = self._scope(tokens[group].parent, group - 1, [])
            edits += [(tokens[group - 1].start,) * 2 + ("LATERAL { ",), (tokens[closing].end,) * 2 + (" }",)]
        elif tokens[group - 1].is_word("LATERAL") and tokens[group].parent >= 0:
            outer = self._scope(tokens[group].parent, group - 1, [])
        for place in (spans[-1][1], closing):
            if needed <= (scope := self._scope(group, place, spans) | outer):
                position = tokens[place].start
                return _edited(self._query, [*edits, (position, position, _as_calls(pattern, scope))])
        raise unbound(f"?{min(needed - scope)}", pattern.name)

    def _scope(self, group: int, end: int, without: list[_Span]) -> set[str]:
        """The variables that this much of a group binds, as the engine's own parser sees it."""
        tokens = self._tokens
        gaps = [(tokens[start].start, tokens[stop - 1].end, " ") for start, stop in without if stop <= end]
        part = _edited(self._query[: tokens[end].start], gaps)[tokens[group].start :]
        try:
            self._check(probe := f"{self._prologue} SELECT * {{ {part} }} }} LIMIT 0")
            answer = ox.Store().query(probe, custom_functions=_ANY_CALL)
        except (SyntaxError, RuntimeError):  # the whole query will fail too, and say where
            return {_name(token.text) for token in tokens[group:end] if token.kind == "variable"}
        assert isinstance(answer, ox.QuerySolutions)
        return {variable.value for variable in answer.variables}


_ANY_CALL: dict[ox.NamedNode, Any] = {
    ox.NamedNode(iri): lambda *_: None for iri in (RESULT_AT, SCORE_AT, *(KGE + name for name in ARITIES))
}


def _as_calls(pattern: Pattern[str], scope: set[str]) -> str:
    arguments = f'(?kge_rank, "{pattern.name}", {", ".join(pattern.inputs)}, {pattern.limit})'
    shown, steps = {_name(term) for term in pattern.inputs if term[0] in "?$"}, []
    for term, function in ((pattern.result, RESULT_AT), (pattern.score, SCORE_AT)):
        is_variable = term is not None and term[0] in "?$"
        if term and is_variable and _name(term) not in scope:
            steps.append(f"BIND (<{function}>{arguments} AS {term})")
        elif term:
            steps.append(f"FILTER (<{function}>{arguments} = {term})")
        shown |= {_name(term)} if term and is_variable else set()
    ranks, variables = " ".join(map(str, range(pattern.limit))), " ".join(f"?{name}" for name in sorted(shown)) or "*"
    found = f"FILTER (isIRI(<{RESULT_AT}>{arguments}))"
    return f" LATERAL {{ SELECT {variables} {{ VALUES ?kge_rank {{ {ranks} }} {found} {' '.join(steps)} }} }} "


def _name(variable: str) -> str:
    return variable[1:]


def _edited(text: str, edits: list[tuple[int, int, str]]) -> str:
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text
