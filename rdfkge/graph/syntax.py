"""Making and taking apart single terms."""

import re
from urllib.parse import unquote

import pyoxigraph as ox

from rdfkge.errors import InputError
from rdfkge.names import PREFIXES, GraphNames, iri


def literal(text: str) -> str:
    return str(ox.Literal(text))


def typed(value: object, datatype: str) -> str:
    return f'"{value}"^^{iri(datatype)}'


def parse_literal(term: str) -> ox.Literal:
    (quad,) = ox.parse(f"<a:s> <a:p> {term} .", ox.RdfFormat.N_TRIPLES, lenient=True)
    assert isinstance(quad.object, ox.Literal)
    return quad.object


def parse_iri(text: str, what: str) -> str:
    """An IRI as a user types it (bare, in angle brackets, or with a standard prefix) as a term."""
    text = text.strip().removeprefix("<").removesuffix(">")
    prefix, colon, local = text.partition(":")
    if colon and prefix in PREFIXES:
        text = PREFIXES[prefix] + local
    try:
        return str(ox.NamedNode(text))
    except ValueError as error:
        raise InputError(f"{what} {text!r} is not an IRI: {error}") from None


def local_name(term: str) -> str:
    """The readable end of an IRI, or any other term as it is."""
    if term[0] != "<":
        return term
    return unquote(re.split(r"[#/]" if "/" in term or "#" in term else ":", term[1:-1].rstrip("/#"))[-1])


def term_text(term: object) -> str:
    """A pyoxigraph term as N-Triples."""
    return f"<<( {term} )>>" if type(term) is ox.Triple else str(term)


def graph_names(prefix: str) -> GraphNames:
    return GraphNames(parse_iri(f"{prefix}meta", "--graph-prefix")[1:-1].removesuffix("meta"))


def safe_in_sparql(ntriples: str) -> str:
    r"""SPARQL 1.1 expands `\u` escapes before it parses, even after an escaped backslash.

    Writing such a `u` as an escape itself reads the same whether a store expands them early or late.
    """
    pieces = ntriples.split("\\\\")
    escaped = {"u": "\\U00000075", "U": "\\U00000055"}
    return "\\\\".join([pieces[0], *(escaped.get(piece[:1], piece[:1]) + piece[1:] for piece in pieces[1:])])
