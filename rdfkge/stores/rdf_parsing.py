"""Parsing RDF from anywhere, without the network and within limits."""

import io
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any
from xml.etree import ElementTree

import pyoxigraph as ox

from rdfkge.errors import InputError
from rdfkge.files import stream_of
from rdfkge.progress import log
from rdfkge.stores.file_streams import whole_lines

MAX_NESTING = 1000
"""Far deeper triple terms crash pyoxigraph, and far deeper JSON takes it quadratic time."""
LINE_BASED = ox.RdfFormat.N_TRIPLES, ox.RdfFormat.N_QUADS
_BAD_LINES_NAMED = 20
_AS_BRACKETS = bytes.maketrans(b'[{]}"', b"(()))"), bytes(set(range(256)) - set(b'([{)]}"'))
_JSON_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?')
_NEEDS_FULL_XML = re.compile(rb"""<!DOCTYPE|\A\xff\xfe|\A\xfe\xff|\A<\?xml[^>]*encoding\s*=\s*["'](?!(?i:utf-8))""")
_HINTS = {
    "LoadDocumentCallback": "its @context is an address, and rdfkge fetches nothing; put the context into the file",
    "Invalid UTF-8": "it is not UTF-8 text; save it as UTF-8",
    "No scheme found": "--base gives the namespace of relative IRIs",
}


@dataclass
class Parsing:
    """How to parse, and what the documents so far have shown."""

    lenient: bool = False
    base: str | None = None
    prefixes: dict[str, str] = field(default_factory=dict)
    """Where two documents differ, the earlier one counts."""
    skipped_lines: int = 0

    def report_skipped(self, place: object, lines: list[int]) -> None:
        self.skipped_lines += len(lines)
        if lines:
            listed = ", ".join(map(str, lines[:_BAD_LINES_NAMED])) + " and more" * (len(lines) > _BAD_LINES_NAMED)
            log.warning("%s: skipped %d bad lines: %s.", place, len(lines), listed)


def parse_chunks(
    chunks: Iterator[bytes], syntax: ox.RdfFormat, place: object, base: str, parsing: Parsing, rename: bool = True
) -> Iterator[ox.Quad]:
    chunks = {"RDF/XML": _plain_xml, "JSON-LD": _shallow_json}.get(syntax.name, shallow_turtle)(chunks, place)
    # N-Triples forbids relative IRIs, but is otherwise Turtle.
    read_as = ox.RdfFormat.TURTLE if syntax == ox.RdfFormat.N_TRIPLES and parsing.base else syntax
    parse = partial(ox.parse, format=read_as, base_iri=parsing.base or base)
    bad_lines: list[int] = []
    if parsing.lenient and syntax in LINE_BASED:
        chunks = _good_lines(whole_lines(chunks, place), parse, bad_lines)
    parser = parse(stream_of(chunks), rename_blank_nodes=rename)
    try:
        yield from parser
    except MemoryError:
        raise InputError(f"{place} has a term of over 16 MB, or a quotation that is never closed") from None
    except SyntaxError as error:
        raise not_valid(place, syntax, error.msg) from None
    parsing.prefixes.update(parser.prefixes | parsing.prefixes)
    parsing.report_skipped(place, bad_lines)


def not_valid(place: object, syntax: ox.RdfFormat, cause: str) -> InputError:
    hints = [hint for sign, hint in _HINTS.items() if sign in cause]
    hints += ["--lenient skips such lines"] * (syntax in LINE_BASED)
    return InputError(f"{place} is not valid {syntax.name}: {cause[:300]}" + f" ({'; '.join(hints)})" * bool(hints))


def _good_lines(blocks: Iterator[bytes], parse: Callable[..., Any], bad_lines: list[int]) -> Iterator[bytes]:
    """pyoxigraph can go on after an error, but then an open quotation swallows the lines that follow."""

    def is_valid(text: bytes) -> bool:
        try:
            deque(parse(text), 0)
        except SyntaxError:
            return False
        return True

    before = 0
    for block in blocks:
        if is_valid(block):
            yield block
        else:
            for number, line in enumerate(block.splitlines(keepends=True), before + 1):
                if is_valid(line):
                    yield line
                else:
                    bad_lines.append(number)
        before += block.count(b"\n")


def _too_deep(place: object) -> InputError:
    return InputError(f"{place} is nested more than {MAX_NESTING:,} levels deep")


def shallow_turtle(chunks: Iterator[bytes], place: object) -> Iterator[bytes]:
    """Counts brackets that open in a row. A quotation mark ends the row, so that no text is taken for nesting."""
    brackets = b""
    for chunk in chunks:
        brackets = brackets[-MAX_NESTING:] + chunk.translate(*_AS_BRACKETS)
        if b"(" * (MAX_NESTING + 1) in brackets:
            raise _too_deep(place)
        yield chunk


def _shallow_json(chunks: Iterator[bytes], place: object) -> Iterator[bytes]:
    import numpy as np  # `query` starts without it

    content = b"".join(chunks)
    brackets = np.frombuffer(_JSON_STRING.sub(b"", content).translate(*_AS_BRACKETS), np.uint8)
    if np.cumsum(np.where(brackets == ord("("), 1, -1)).max(initial=0) > MAX_NESTING:
        raise _too_deep(place)
    yield content


def _plain_xml(chunks: Iterator[bytes], place: object) -> Iterator[bytes]:
    """pyoxigraph reads only UTF-8 and some entities. Expat reads all, limits their expansion, and fetches none."""
    opening = next(chunks, b"")
    if not _NEEDS_FULL_XML.search(opening):
        tail = b""
        for chunk in chain([opening], chunks):
            if b"<!ENTITY" in tail + chunk:  # pyoxigraph would expand it without limit
                raise InputError(f"{place} declares an XML entity outside a DOCTYPE at its start")
            tail = chunk[-8:]
            yield chunk
        return
    plain = io.StringIO()
    try:
        ElementTree.canonicalize(from_file=stream_of(chain([opening], chunks)), out=plain)
    except InputError:
        raise
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        hint = " (entities in other files are not read)" if "undefined entity" in str(error) else ""
        raise InputError(f"{place} is not valid RDF/XML: {error}{hint}") from None
    yield plain.getvalue().encode()
