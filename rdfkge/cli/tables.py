"""Printing rows and query answers."""

import csv
import sys
import unicodedata
from collections.abc import Iterable, Sequence

import pyoxigraph as ox

from rdfkge.graph.syntax import term_text
from rdfkge.stores.store import Answer
from rdfkge.texts import as_csv_cell, printable

FORMATS = ("table", "csv", "tsv", "json")
_HAVE_A_VALUE = (ox.NamedNode, ox.Literal)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    padded = []
    for column in zip(columns, *rows, strict=True):
        cells = {text: printable(text) for text in set(column)}
        widths = {text: _width(cell) for text, cell in cells.items()}
        widest = max(widths.values())
        cells = {text: cell + " " * (widest - widths[text]) for text, cell in cells.items()}
        title, *values = map(cells.__getitem__, column)
        padded.append([title, ("-" * min(widest, 60)).ljust(widest), *values])
    print("\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True)))


def print_answer(answer: Answer, form: str) -> None:
    if isinstance(answer, ox.QueryTriples):
        answer.serialize(sys.stdout.buffer, ox.RdfFormat.JSON_LD if form == "json" else ox.RdfFormat.N_TRIPLES)
    elif form == "json":
        answer.serialize(sys.stdout.buffer, ox.QueryResultsFormat.JSON)
        sys.stdout.buffer.write(b"\n")
    elif isinstance(answer, ox.QueryBoolean):
        print(str(bool(answer)).lower())
    elif form == "tsv":
        answer.serialize(sys.stdout.buffer, ox.QueryResultsFormat.TSV)
    else:
        columns = [variable.value for variable in answer.variables]
        rows = ([_plain(term) for term in solution] for solution in answer)
        if form == "table":
            print_table(columns, rows)
        else:
            writer = csv.writer(sys.stdout)
            writer.writerow(columns)
            writer.writerows(map(as_csv_cell, row) for row in rows)


def _plain(term: object) -> str:
    return term.value if isinstance(term, _HAVE_A_VALUE) else "" if term is None else term_text(term)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
