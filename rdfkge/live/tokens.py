"""SPARQL as tokens (SPARQL 1.1, section 19.8), with the names in our namespace recognised."""

import re
from dataclasses import dataclass
from itertools import pairwise

from rdfkge.live.calls import KGE
from rdfkge.names import PREFIXES

_TOKEN = re.compile(
    r"""(?P<blank>\s++|\#[^\r\n]*+)
    |(?P<text>(?:\"\"\"(?:[^"\\]|\\.|"(?!""))*+\"\"\"|'''(?:[^'\\]|\\.|'(?!''))*+'''
        |"(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\\\r\n]|\\.)*+')(?:\^\^(?:<[^<>\s]*+>|[\w:.-]*\w)|@[\w-]++)?)
    |(?P<iri><[^<>"{}|^`\s]*+>)
    |(?P<variable>[?$]\w++)
    |(?P<name>(?:\w(?:[\w-]|\.++(?=[\w-]))*+)?:(?:[\w:%-]|\\.|\.++(?=[\w:%\\-]))*+)
    |(?P<word>\w++)
    |(?P<mark>.)""",
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"{": "}", "(": ")", "[": "]"}


@dataclass
class Token:
    kind: str
    text: str
    start: int
    end: int
    ours: str | None = None
    """Its local name, if it is an IRI in the `kge:` namespace and not inside SERVICE, which is another's to answer."""
    partner: int = -1
    """The place of the matching bracket."""
    parent: int = -1
    """The place of the innermost bracket that is open here."""

    def is_word(self, *words: str) -> bool:
        return self.kind == "word" and self.text.upper() in words


def with_prefixes(text: str) -> str:
    """Declares the standard prefixes that a query uses without declaring them."""
    missing = [name for name in PREFIXES if f"{name}:" in text and not re.search(rf"(?i)prefix\s+{name}:", text)]
    return "".join(f"PREFIX {name}: <{PREFIXES[name]}> " for name in missing) + text


def why_invalid(query: str, error: Exception) -> str:
    """Of an undeclared prefix, the commonest slip, pyoxigraph says only what else it expected."""
    tokens = tokens_of(with_prefixes(query))
    declared = {name.text[:-1] for word, name in pairwise(tokens) if word.is_word("PREFIX")} | {"_"}
    for prefix in (token.text.partition(":")[0] for token in tokens if token.kind == "name"):
        if prefix not in declared and isinstance(error, SyntaxError):  # an endpoint may have prefixes of its own
            return f"not a valid SPARQL query: it lacks a line such as PREFIX {prefix}: <https://example.org/>"
    return f"not a valid SPARQL query: {' '.join(str(error).split())[:400]}"


def tokens_of(query: str) -> list[Token]:
    """Any text gives tokens; it is for the engine to say whether they are a query."""
    tokens = [Token(m.lastgroup or "", m[0], *m.span()) for m in _TOKEN.finditer(query) if m.lastgroup != "blank"]
    namespaces, open_brackets = dict[str, str](), list[int]()
    remote: list[int] = []
    for place, token in enumerate(tokens):
        if open_brackets and token.text == _CLOSERS[tokens[open_brackets[-1]].text]:
            token.partner, tokens[open_brackets[-1]].partner = open_brackets[-1], place
            open_brackets.pop()
        token.parent = open_brackets[-1] if open_brackets else -1
        if token.text in _CLOSERS:
            open_brackets.append(place)
            if token.text == "{" and any(before.is_word("SERVICE") for before in tokens[max(place - 3, 0) : place]):
                remote.append(place)
        elif remote and remote[-1] in open_brackets:
            continue
        elif token.kind == "iri" and place >= 2 and tokens[place - 2].is_word("PREFIX"):
            namespaces[tokens[place - 1].text[:-1]] = token.text[1:-1]
        elif token.kind in ("iri", "name"):
            prefix, _, local = token.text.partition(":")
            iri = token.text[1:-1] if token.kind == "iri" else namespaces.get(prefix, "") + local
            token.ours = iri.removeprefix(KGE) or None if iri.startswith(KGE) else None
    return tokens
