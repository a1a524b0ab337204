"""Other people's text, made harmless for a terminal or a spreadsheet."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![0-9.]+([eE][+-]?[0-9]+)?$))|[\t\r]")


def printable(text: str) -> str:
    return text if text.isprintable() else _CONTROL.sub(" ", text)


def as_csv_cell(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if _FORMULA.match(text) else text
