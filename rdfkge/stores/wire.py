"""An endpoint's answers as they arrive."""

import io
import re
from array import array
from collections.abc import Iterator
from typing import IO

import numpy as np
import pyoxigraph as ox

from rdfkge.graph.syntax import term_text
from rdfkge.graph.terms import Ids, Numbering
from rdfkge.names import PREFIXES
from rdfkge.stores.store import Answer

RDF_TYPES = "application/n-triples, text/turtle;q=0.9, application/rdf+xml;q=0.5"
RESULT_TYPES = "application/sparql-results+json, application/sparql-results+xml;q=0.9"
TSV = "text/tab-separated-values"
_BYTES_AT_ONCE = 1 << 20
# Virtuoso's blank node labels are not valid, and it drops a zero from years before 1 CE.
_VIRTUOSO_LABEL = re.compile(rb'(?<="bnode", "value": ")nodeID://|(?<=<bnode>)nodeID://')
_SHORT_YEAR = re.compile(rf'"-(?=\d\d\d(?:\D[^"]*)?"\^\^<{PREFIXES["xsd"]}(?:date|gYear))')


class NotSparql(Exception):
    pass


def rdf_syntax(media_type: str) -> ox.RdfFormat:
    vague = media_type in ("application/json", "application/xml") or "sparql-results" in media_type
    if vague or not (syntax := ox.RdfFormat.from_media_type(media_type)):
        raise NotSparql(media_type)
    return syntax


def any_answer(media_type: str, body: IO[bytes]) -> Answer:
    content = body.read()
    if results := ox.QueryResultsFormat.from_media_type(media_type):
        content = _VIRTUOSO_LABEL.sub(b"", content)
        # Parsing is lazy, so go through it once here, where a cut body can be named as such.
        ox.parse_query_results(content, results).serialize(format=ox.QueryResultsFormat.TSV)
        return ox.parse_query_results(content, results)
    triples = ox.Store()
    triples.load(content, rdf_syntax(media_type))
    return triples.query("CONSTRUCT WHERE { ?s ?p ?o }")


def detached(answer: Answer) -> Answer:
    """The same, with all its work done."""
    form = ox.RdfFormat.N_TRIPLES if isinstance(answer, ox.QueryTriples) else ox.QueryResultsFormat.JSON
    return any_answer(form.media_type, io.BytesIO(answer.serialize(format=form)))  # type: ignore[arg-type]


def numbered_triples(cells: Numbering, media_type: str, body: IO[bytes]) -> Ids:
    """With repeats. The terms are numbered as the store spelled them; `checked` then reads each just once."""
    numbers = array("i")
    for texts in _tsv_cells(body) if media_type == TSV else _rdf_cells(body, rdf_syntax(media_type)):
        numbers.extend(map(cells.__getitem__, texts))
    return np.frombuffer(numbers, np.int32).reshape(-1, 3)


def checked(cells: list[str]) -> list[str | None]:
    """As N-Triples, with new blank nodes. None for what is not valid RDF, which some stores hold."""
    cells = [_SHORT_YEAR.sub('"-0', cell) if cell.startswith('"-') else cell for cell in cells]
    if (texts := _parsed(cells)) is not None:
        return list(texts)
    valid = [_parsed([cell]) is not None for cell in cells]
    remaining = iter(_parsed([cell for cell, is_valid in zip(cells, valid, strict=True) if is_valid]) or ())
    return [next(remaining) if is_valid else None for is_valid in valid]


def _parsed(cells: list[str]) -> list[str] | None:
    document = "".join([f"<a:> <a:> {cell} .\n" for cell in cells])
    try:
        texts = [term_text(quad.object) for quad in ox.parse(document, ox.RdfFormat.TURTLE, rename_blank_nodes=True)]
    except SyntaxError:
        return None
    return texts if len(texts) == len(cells) else None


def _tsv_cells(body: IO[bytes]) -> Iterator[list[str]]:
    if body.readline() != b"?s\t?p\t?o\n":
        raise SyntaxError("the header is missing")
    while chunk := body.read(_BYTES_AT_ONCE) + body.readline():
        *texts, rest = chunk.decode().replace("\n", "\t").split("\t")
        if rest or len(texts) != 3 * chunk.count(b"\n"):
            raise SyntaxError(f"it ends in {chunk[-80:].decode(errors='replace').strip()!r}")
        yield texts


def _rdf_cells(body: IO[bytes], syntax: ox.RdfFormat) -> Iterator[tuple[str, str, str]]:
    for quad in ox.parse(body, syntax, lenient=True):
        yield str(quad.subject), str(quad.predicate), term_text(quad.object)
