"""Tables of triples, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain, islice
from pathlib import Path
from urllib.parse import quote

from rdfkge.errors import InputError
from rdfkge.graph.syntax import parse_iri
from rdfkge.names import PREFIXES
from rdfkge.settings import DEFAULT_BASE, DEFAULT_PREDICATE_BASE, Reading
from rdfkge.stores.rdf_files import content_suffix, open_text
from rdfkge.stores.store import DEFAULT_GRAPH, Quad

SEPARATORS = {"tsv": "\t,;|", "csv": ",;\t|"}
"""By suffix, in order of preference."""

_COLUMN_NAMES = (
    {"subject", "subj", "s", "head", "h", "source", "from", "entity1", "node1"},
    {"predicate", "pred", "p", "relation", "rel", "r", "property", "relationship", "label", "edge"},
    {"object", "obj", "o", "tail", "t", "target", "to", "entity2", "node2", "value"},
)
_LINES_INSPECTED = 50
_IS_IRI = re.compile(rf"<[a-zA-Z][\w+.-]*:.*>$|[a-zA-Z][\w+.-]*://|(?:urn|mailto|{'|'.join(PREFIXES)}):")
# What an IRI's path cannot hold (RFC 3987), and the percent sign, so that different names stay different.
_UNSAFE = re.compile(r"[^A-Za-z0-9._~!$&'()*+,;=:@/\u00a1-\ud7ff-]+")

_Row = tuple[int, list[str]]


def read_table(path: Path, reading: Reading) -> Iterator[Quad]:
    entity = _namer(reading.base or DEFAULT_BASE, "--base")
    relation = _namer(reading.predicate_base or reading.base or DEFAULT_PREDICATE_BASE, "--predicate-base")
    with open_text(path) as text:
        opening = list(islice(text, _LINES_INSPECTED))
        separator = max(SEPARATORS[content_suffix(path)], key=lambda mark: _rows_of_three(path, opening, mark))
        quoted = _is_quoted(opening, separator)
        header_line, header, (s, p, o) = _header(_rows(path, opening, separator, quoted))
        for line, fields in _rows(path, chain(opening, text), separator, quoted):
            if line <= header_line or fields == header:
                continue
            if len(fields) != 3 or not all(fields):
                raise InputError(
                    f"{path}, line {line}: expected a subject, a predicate and an object, "
                    f"but found {separator.join(fields)[:100]!r}"
                )
            try:
                yield entity(fields[s]), relation(fields[p]), entity(fields[o]), DEFAULT_GRAPH
            except InputError as error:
                raise InputError(f"{path}, line {line}: {error}") from None


def name_to_term(name: str, base: str) -> str:
    if _IS_IRI.match(name):
        return parse_iri(name, "the name")
    return f"<{base}{_UNSAFE.sub(lambda unsafe: quote(unsafe[0], safe=''), name)}>"


def _namer(base: str, option: str) -> Callable[[str], str]:
    checked = parse_iri(f"{base}x", option)[1:-2]
    return cache(lambda name: name_to_term(name, checked))


def _rows(path: Path, lines: Iterable[str], separator: str, quoted: bool) -> Iterator[_Row]:
    """The rows that are not empty, without empty columns at either side."""
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True)
    try:
        for row in reader:
            fields = [field.strip() for field in row]
            while fields and not fields[-1]:
                fields.pop()
            while len(fields) > 3 and not fields[0]:
                del fields[0]
            if fields:
                yield reader.line_num, fields
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None


def _rows_of_three(path: Path, lines: list[str], separator: str) -> int:
    return sum(len(fields) == 3 for _, fields in _rows(path, lines, separator, _is_quoted(lines, separator)))


def _is_quoted(lines: list[str], separator: str) -> bool:
    """Between tabs a quotation mark is part of the name, unless a whole row is written in them."""
    return separator != "\t" or any(re.fullmatch(r'("[^\t]*"\t){2}"[^\t]*"', line.strip()) for line in lines)


def _header(rows: Iterable[_Row]) -> tuple[int, list[str], list[int]]:
    """The header's line and fields, and the columns of subject, predicate and object. Titles may precede it."""
    for line, fields in rows:
        if len(fields) == 3 and all(fields):
            names = [re.sub(r"^[?#]|[ _-]?(id|iri|uri|name)$|[ _-]", "", field.lower()) for field in fields]
            columns = [column for known in _COLUMN_NAMES for column, name in enumerate(names) if name in known]
            if len(columns) == 3 and all(known & set(names) for known in _COLUMN_NAMES):
                return line, fields, columns
            break
    return 0, [], [0, 1, 2]
