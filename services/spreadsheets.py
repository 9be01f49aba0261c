"""Writing CSV for a spreadsheet, in which no text may turn into a formula."""

import csv
import io
import re
from collections.abc import Iterable
from typing import IO

# The kernel has the same two patterns, in kernels/inside/spreadsheets.py.
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?")


def write_csv(rows: Iterable[Iterable[object]], file: IO[str]) -> None:
    """`file` must encode as UTF-8 and leave line endings alone. The mark at the start tells Excel so."""
    file.write("\ufeff")
    csv.writer(file).writerows(map(_defused, row) for row in rows)


def to_csv(rows: Iterable[Iterable[object]]) -> bytes:
    write_csv(rows, file := io.StringIO())
    return file.getvalue().encode(errors="replace")


def _defused(value: object) -> object:
    """With an apostrophe before what could be a formula. A plain number, such as -5, stays a number."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value
