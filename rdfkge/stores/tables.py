"""Tables of triples, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Literal, NamedTuple
from unicodedata import normalize
from urllib.parse import quote

import pyoxigraph as ox

from rdfkge.errors import InputError
from rdfkge.graph.syntax import parse_iri, parse_literal
from rdfkge.names import PREFIXES
from rdfkge.progress import log
from rdfkge.settings import DEFAULT_BASE, DEFAULT_PREDICATE_BASE, Reading
from rdfkge.stores.file_streams import content_suffix, open_text
from rdfkge.stores.rdf_parsing import Parsing
from rdfkge.stores.store import DEFAULT_GRAPH, Quad

SEPARATORS = {"tsv": "\t,;|", "csv": ",;\t|"}
"""By suffix, in order of preference."""

# Each in order of preference.
_COLUMN_NAMES = (
    ("subject", "subj", "s", "head", "h", "entity1", "node1", "source", "from"),
    ("predicate", "pred", "p", "relation", "rel", "r", "property", "relationship", "edge", "label"),
    ("object", "obj", "o", "tail", "t", "entity2", "node2", "target", "to", "value"),
)
_LINES_INSPECTED = 50
_IS_IRI = re.compile(rf"<[a-zA-Z][\w+.-]*:.*>$|[a-zA-Z][\w+.-]*://|(?:urn|mailto|{'|'.join(PREFIXES)}):")
# What an IRI's path cannot hold (RFC 3987), and the percent sign, so that different names stay different.
_UNSAFE = re.compile(r"[^A-Za-z0-9._~!$&'()*+,;=:@/\u00a1-\ud7ff-]+")
_LITERAL = re.compile(r'("(?:[^"\\]|\\.)*")(?:@([a-zA-Z]+(?:-[a-zA-Z0-9]+)*)|\^\^(<[^<>\s]+>|[\w-]*:[\w./#:-]+))')

_Row = tuple[int, list[str]]


class _Layout(NamedTuple):
    first_line: int
    header: list[str]
    columns: list[int]
    """Of subject, predicate and object."""


def read_table(path: Path, reading: Reading, parsing: Parsing) -> Iterator[Quad]:
    (entity, relation), bad_lines = (_namer(base, path) for base in table_bases(reading)), []
    with open_text(path) as text:
        opening = list(islice(text, _LINES_INSPECTED))
        separator = max(SEPARATORS[content_suffix(path)], key=lambda mark: _fit(path, opening, mark))
        quoted = _is_quoted(opening, separator)
        layout = _layout(_rows(path, opening, separator, quoted))
        if layout.first_line > 1 and not layout.header:
            log.info("%s: the triples start at line %d.", path, layout.first_line)
        for line, fields in _rows(path, chain(opening, text), separator, quoted):
            if line < layout.first_line or fields == layout.header:
                continue
            s, p, o = (fields[column] if column < len(fields) else "" for column in layout.columns)
            try:
                if not (s and p and o) or len(fields) > (len(layout.header) or layout.columns[-1] + 1):
                    hint = "; with more columns, a header must name those three" if s and p and o else ""
                    found = separator.join(fields)[:100]
                    raise InputError(f"expected a subject, a predicate and an object, but found {found!r}{hint}")
                yield entity(s), relation(p), (o[0] == '"' and literal_to_term(o)) or entity(o), DEFAULT_GRAPH
            except InputError as error:
                if not parsing.lenient:
                    raise InputError(f"{path}, line {line}: {error}") from None
                bad_lines.append(line)
    parsing.report_skipped(path, bad_lines)


def name_to_term(name: str, base: str) -> str:
    if _IS_IRI.match(name):
        return parse_iri(name, "the name")
    return f"<{base}{_UNSAFE.sub(lambda unsafe: quote(unsafe[0], safe=''), name)}>"


def literal_to_term(text: str) -> str | None:
    """The term for a literal that is written with a datatype or a language, or None for any other text."""
    if not (match := _LITERAL.fullmatch(text)):
        return None
    quoted, language, datatype = match.groups()
    try:
        kind = ox.NamedNode(parse_iri(datatype, "the datatype")[1:-1]) if datatype else None
        return str(ox.Literal(parse_literal(quoted).value, language=language, datatype=kind))
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{text[:100]} is not a valid literal: {getattr(error, 'msg', error)}") from None


def table_bases(reading: Reading) -> tuple[str, str]:
    """What the names of entities, and those of relations, are put under."""
    entities, relations = reading.base or DEFAULT_BASE, reading.predicate_base or reading.base or DEFAULT_PREDICATE_BASE
    return parse_iri(f"{entities}x", "--base")[1:-2], parse_iri(f"{relations}x", "--predicate-base")[1:-2]


def _namer(base: str, path: Path) -> Callable[[str], str]:
    """Names that look alike may be one name mistyped, or two identifiers. The first such pair is pointed out."""
    spellings: dict[str, str] | None = {}

    def term(name: str) -> str:
        nonlocal spellings
        if spellings is not None and (other := spellings.setdefault(normalize("NFKC", name).casefold(), name)) != name:
            log.warning("%s: %r and %r differ in letter case or Unicode form, and stay two names.", path, other, name)
            spellings = None
        return name_to_term(name, base)

    return cache(term)


def _protecting_literals(lines: Iterable[str], separator: str) -> Iterator[str]:
    """Quote the cells that are bare literals, whose own quotation marks the CSV reader would drop."""
    cell = re.compile(rf"(?<=[{separator}]) *{_LITERAL.pattern}(?= *(?:[{separator}\r\n]|$))")
    for line in lines:
        marked = '"@' in line or '"^^' in line
        yield cell.sub(lambda found: '"' + found[0].replace('"', '""') + '"', line) if marked else line


def _rows(path: Path, lines: Iterable[str], separator: str, quoted: bool) -> Iterator[_Row]:
    """The rows that are not empty, without empty columns at their end."""
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    lines = _protecting_literals(lines, separator) if quoted else lines
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True)
    try:
        for row in reader:
            fields = [field.strip() for field in row]
            while fields and not fields[-1]:
                fields.pop()
            if fields:
                yield reader.line_num, fields
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None


def _fit(path: Path, lines: list[str], separator: str) -> tuple[bool, int, int]:
    """How much the lines look like a table with this separator."""
    rows = list(_rows(path, lines, separator, _is_quoted(lines, separator)))
    widths = [len(list(filter(None, fields))) for _, fields in rows]
    return bool(_layout(rows).header), sum(width >= 3 for width in widths), widths.count(3)


def _is_quoted(lines: list[str], separator: str) -> bool:
    """Between tabs a quotation mark is part of the name, unless a whole row is written in them."""
    return separator != "\t" or any(re.fullmatch(r'("[^\t]*"\t){2,}"[^\t]*"', line.strip()) for line in lines)


def _layout(rows: Iterable[_Row]) -> _Layout:
    """Titles may stand above the first full row. Without a header they have one cell, lest a broken triple pass."""
    first_line = 0
    for line, fields in rows:
        filled = [column for column, field in enumerate(fields) if field]
        first_line = first_line or (line if len(filled) > 1 else 0)
        if len(filled) >= 3:
            names = [re.sub(r"^[?#]|[ _-]?(id|iri|uri|name)$|[ _-]", "", field.lower()) for field in fields]
            found = [[names.index(name) for name in known if name in names] for known in _COLUMN_NAMES]
            if all(found):
                return _Layout(line, fields, [columns[0] for columns in found])
            indent = filled[0] if len(fields) - filled[0] == 3 else 0
            return _Layout(first_line, [], [indent, indent + 1, indent + 2])
    return _Layout(1, [], [0, 1, 2])
