"""Reviewing in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.worksheet.datavalidation import DataValidation

from rdfkge.errors import InputError
from rdfkge.files import replacing
from rdfkge.prediction.results import ACCEPTED, REJECTED, Triple
from rdfkge.reviews.session import Question, Session, key_of
from rdfkge.stores.file_streams import naming_failures
from rdfkge.texts import as_csv_cell, printable

MAX_BYTES = 1 << 30
_WIDTHS = {"decision": 10, "confidence": 11, "subject": 30, "predicate": 24, "object": 30, "reason": 90}
_WIDTHS |= dict.fromkeys(("id", "subject IRI", "predicate IRI", "object IRI"), 14)
_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_VERDICTS = dict.fromkeys(("accept", "accepted", "a", "yes", "y", "true", "1"), ACCEPTED)
_VERDICTS |= dict.fromkeys(("reject", "rejected", "r", "no", "n", "false", "0"), REJECTED)
_UNDECIDED = ("", "skip", "s", "?", "-")
_ID_PREFIX = "p-"
"""Without it, a spreadsheet would take some hashes for numbers."""
_LONGEST_CELL, _ROWS_ABOVE = 32_000, 50

_Row = tuple[int, list[str]]


def write_sheet(path: Path, questions: Sequence[Question]) -> None:
    rows = [
        [
            *map(printable, (*q.prediction.labels, q.prediction.reason[:_LONGEST_CELL])),
            _ID_PREFIX + q.key,
            *(term[1:-1] for term in q.prediction.triple),
        ]
        for q in questions
    ]
    confidences = [round(question.confidence, 3) for question in questions]
    with replacing(path) as draft:
        if _suffix(path) == ".xlsx":
            _write_workbook(draft, confidences, rows)
            return
        with draft.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark to read UTF-8
            writer = csv.writer(file, delimiter=_SEPARATORS[_suffix(path)])
            writer.writerow(_WIDTHS)
            writer.writerows(["", value, *map(as_csv_cell, row)] for value, row in zip(confidences, rows, strict=True))


def read_decisions(path: Path, session: Session) -> dict[Triple, str]:
    """Columns may be moved, added or dropped, as long as `decision` and `id` stay."""
    with naming_failures(path):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20:,} MB")
        rows = _workbook_rows(path) if _suffix(path) == ".xlsx" else _text_rows(path)
        decisions: dict[Triple, tuple[int, str]] = {}
        for number, cells in _below_header(path, rows):
            word, place = cells["decision"].lower().rstrip(".!"), f"{path}, row {number}"
            is_remark = word not in _VERDICTS and not cells["id"]  # such as a total under the table
            if word in _UNDECIDED or is_remark:
                continue
            if word not in _VERDICTS:
                raise InputError(f"{place}: the decision {cells['decision'][:40]!r} is not accept, reject or empty")
            earlier, verdict = decisions.setdefault(_triple(cells, session, place), (number, _VERDICTS[word]))
            if verdict != _VERDICTS[word]:
                raise InputError(f"{place}: row {earlier} decides the other way about the same prediction")
    return {triple: verdict for triple, (_, verdict) in decisions.items()}


def _suffix(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in (".xlsx", *_SEPARATORS):
        raise InputError(f"{path}: a review sheet ends in .xlsx, .csv or .tsv")
    return suffix


def _write_workbook(path: Path, confidences: list[float], rows: list[list[str]]) -> None:
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Review")
    sheet.freeze_panes = "B2"
    for letter, width in zip("ABCDEFGHIJ", _WIDTHS.values(), strict=True):
        sheet.column_dimensions[letter].width = width
    choices = DataValidation(type="list", formula1='"accept,reject"', allow_blank=True, sqref=f"A2:A{len(rows) + 2}")
    sheet.data_validations.append(choices)

    def text(value: str, font: Font | None = None) -> WriteOnlyCell:
        cell = WriteOnlyCell(sheet, value)
        cell.data_type, cell.number_format = "s", "@"  # or openpyxl would write "=..." as a formula
        if font:
            cell.font = font
        return cell

    sheet.append([text(name, Font(bold=True)) for name in _WIDTHS])
    for confidence, row in zip(confidences, rows, strict=True):
        sheet.append([None, confidence, *map(text, row)])
    workbook.save(path)


def _workbook_rows(path: Path) -> Iterator[_Row]:
    try:
        with ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path} unpacks to over {MAX_BYTES >> 20:,} MB")
        workbook = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()
            if any(_columns(list(map(_text, row))) for row in islice(sheet.values, _ROWS_ABOVE)):
                yield from enumerate(([_text(value) for value in row] for row in sheet.values), 1)
    except (BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(f"{path} is not an Excel workbook: {error}") from None


def _text(value: object) -> str:
    return "" if value is None else str(value)


def _text_rows(path: Path) -> Iterator[_Row]:
    # Decisions and ids are ASCII, so whichever code page Excel has saved the rest in does not matter.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text[:200]:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV or as an Excel workbook")
    try:
        for separator in ",;\t|":
            if any(map(_columns, islice(csv.reader(io.StringIO(text), delimiter=separator), _ROWS_ABOVE))):
                yield from enumerate(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), 1)
                return
    except csv.Error as error:
        raise InputError(f"{path} is not a table: {error}") from None


def _columns(row: list[str]) -> dict[str, int] | None:
    """If this is the header."""
    columns = {re.sub(r"[\W_]", "", name.lower()): place for place, name in reversed(list(enumerate(row)))}
    return columns if {"decision", "id"} <= columns.keys() else None


def _below_header(path: Path, rows: Iterator[_Row]) -> Iterator[tuple[int, dict[str, str]]]:
    columns, found = None, False
    for number, row in rows:
        columns = columns if number > 1 else None
        if header := _columns(row):
            columns, found = header, True
        elif columns:
            yield (
                number,
                {name: row[place].strip().lstrip("'") if place < len(row) else "" for name, place in columns.items()},
            )
    if not found:
        raise InputError(
            f"{path} has no header with the columns `decision` and `id`; start from `rdfkge review export`"
        )


def _triple(cells: dict[str, str], session: Session, place: str) -> Triple:
    key = cells["id"].lower().removeprefix(_ID_PREFIX)
    s, p, o = (f"<{cells.get(f'{part}iri')}>" for part in ("subject", "predicate", "object"))
    if key_of((s, p, o)) == key and not any(re.search(r'[\s<>"\\]', term[1:-1]) for term in (s, p, o)):
        return s, p, o  # even if a later sync no longer predicts it
    try:
        return session.triple_of(key)
    except InputError:
        raise InputError(f"{place}: the id {cells['id'][:50]!r} is not that of a prediction in this workdir") from None
