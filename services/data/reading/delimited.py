"""CSV, TSV and their kin."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ...wording import counted
from ..pycode import Code, call, literal
from .choices import MAX_COLUMNS, Choices, Unreadable
from .columns import convert_columns
from .dialect import Dialect, declared_separator, find_dialect
from .layout import ROWS_SEEN, Layout, find_layout
from .rows import drop_what_is_not_data
from .script import BYTES, STREAM, Script, evaluate
from .source import Source
from .text import Text

_ONLY_EMPTY_IS_MISSING: dict[str, Any] = {"keep_default_na": False, "na_values": [""]}


@dataclass
class _Survey:
    """The shape of every row below the header."""

    widths: Counter[int] = field(default_factory=Counter)
    """Of rows that hold something."""
    widest: int = 0
    long: list[int] = field(default_factory=list)
    """Rows with a value past the last name."""
    last_width: int = 0


def plan_start(script: Script, text: Text, choices: Choices) -> tuple[Dialect, list[list[str]], Layout]:
    """The dialect, the first rows, and where the table is in them."""
    dialect = find_dialect(text, choices.separator)
    return _laid_out(script, text, dialect, choices)


def read_delimited(script: Script, source: Source, text: Text, choices: Choices) -> None:
    dialect, rows, layout = plan_start(script, text, choices)
    width = max(len(row) for row in [layout.labels, *rows[layout.first_row :]])
    if width > MAX_COLUMNS:
        raise Unreadable(f"has more than the limit of {MAX_COLUMNS:,} columns.")
    frame = _read_quickly(source, text, dialect, layout, layout.names(width))
    quick = frame is not None
    if frame is None:
        settled = _settle_quotes(script, source, text, dialect)
        if settled != dialect:
            dialect, rows, layout = _laid_out(script, text, settled, choices)
        survey = _survey(source, text, dialect, layout)
        width = max(survey.widest, len(layout.labels))
        if width > MAX_COLUMNS:
            raise Unreadable(f"has more than the limit of {MAX_COLUMNS:,} columns.")
    script.notes += layout.notes
    names = layout.names(width)
    header = [] if layout.header_row is None else rows[layout.header_row]
    options = dialect.pandas_options()
    repairs = _repairs(text, layout)
    if text.encoding != "utf-8" and not repairs:
        options["encoding"] = text.encoding
    if frame is None:
        _note_ragged_rows(script, survey, layout)
        frame = _read_carefully(source, text, options, layout, names)
    script.frame, length = frame, len(frame)
    del frame

    unnamed = [name for at, name in enumerate(names) if at >= len(layout.labels) or not layout.labels[at]]
    labelled = drop_what_is_not_data(script, unnamed, header, choices)
    all_rows = len(script.frame) == length
    conversions = convert_columns(
        script, choices, european=dialect.separator == ";", keep_text=labelled, read_as_numbers=all_rows
    )

    own_header = header == names and layout.first_row - 1 == layout.header_row
    if skipped := layout.first_row - own_header:
        options["skiprows"] = skipped
    if not own_header:
        numbered = Code(f'[f"column_{{number}}" for number in range(1, {width + 1})]')
        options |= {"header": Code("None"), "names": numbered if not layout.labels and width > 4 else names}
    numbers = {name: each.plain for name, each in conversions.items() if each.plain and all_rows}
    if len(numbers) < len(conversions) or not conversions:
        options["dtype"] = {name: "str" for name in conversions if name not in numbers} if numbers else "str"
    options |= _ONLY_EMPTY_IS_MISSING
    # Before pandas 3.1 the pyarrow engine drops leading zeros, so it reads only files with no such doubts.
    if quick and own_header and all_rows and not any(each.remarks for each in conversions.values()):
        options["engine"] = "pyarrow"
    file = Code(STREAM)
    if text.has_nul:
        script.note("Took NUL characters, which some exports pad with, out of the text.")
    if repairs:
        script.imports.add("import io")
        file = Code(f"io.StringIO({BYTES}.decode({literal(text.encoding)}){repairs})")
    script.start_with(call("pd.read_csv", file, **options))


def _repairs(text: Text, layout: Layout) -> str:
    """The code that rids the text of what pandas misreads: NUL ends a cell, and a lone CR upsets its rows."""
    start = "".join(text.head[:100_000].splitlines(keepends=True)[: max(layout.first_row, 1)])
    line_ends = r'.replace("\r\n", "\n").replace("\r", "\n")' if re.search(r"\r(?!\n)", start) else ""
    return r'.replace("\0", "")' * text.has_nul + line_ends


def _laid_out(
    script: Script, text: Text, dialect: Dialect, choices: Choices
) -> tuple[Dialect, list[list[str]], Layout]:
    rows = dialect.first_rows(text.head.replace("\0", ""), ROWS_SEEN)
    layout = find_layout(rows, choices, ignore_first=declared_separator(text.head) is not None)
    script.found |= {"separator": dialect.separator, **layout.found}
    return dialect, rows, layout


def _read_quickly(
    source: Source, text: Text, dialect: Dialect, layout: Layout, names: list[str]
) -> pd.DataFrame | None:
    """A large file with one even row on each line, which pyarrow and pandas read alike."""
    if (
        text.whole
        or _repairs(text, layout)
        or len(names) < 2
        or dialect != Dialect(dialect.separator)
        or dialect.separator == " "
    ):
        return None
    try:
        table = pyarrow.csv.read_csv(
            pa.input_stream(source.path, compression=None),
            pyarrow.csv.ReadOptions(
                column_names=names,
                skip_rows=layout.first_row,
                encoding="utf8" if text.encoding.startswith("utf-8") else text.encoding,
                block_size=4 << 20,
            ),
            pyarrow.csv.ParseOptions(delimiter=dialect.separator),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    lines = layout.first_row + table.num_rows
    if text.has_quotes and text.line_feeds not in (lines, lines - 1):
        return None
    if text.has_quotes and (
        _ends_in_open_quote(source) or _bad_quote(io.StringIO(text.head, newline=""), dialect)
    ):
        return None
    return pd.DataFrame({name: pd.array(table[name], dtype="str") for name in names}, copy=False)


def _ends_in_open_quote(source: Source) -> bool:
    with source.path.open("rb") as file:
        file.seek(-min(source.size, 65536), 2)
        return file.read().rstrip().rpartition(b"\n")[2].count(b'"') % 2 == 1


def _bad_quote(lines: Any, dialect: Dialect) -> tuple[int, bool] | None:
    """The row at which quoting goes wrong, and whether that is because the file ends inside a quote."""
    row = 0
    try:
        for row, _ in enumerate(dialect.rows(lines, strict=True), 1):  # noqa: B007
            pass
    except csv.Error as error:
        return row + 1, "end of data" in str(error)
    return None


def _settle_quotes(script: Script, source: Source, text: Text, dialect: Dialect) -> Dialect:
    """A stray quote would swallow the rows after it, or vanish from its cell."""
    if not text.has_quotes:
        return dialect
    with source.path.open(encoding=text.encoding, newline="") as file:
        fault = _bad_quote(file, dialect)
        if fault is None:
            return dialect
        row, at_end = fault
        unquoted = replace(dialect, quote=None)
        file.seek(0)
        literally = Counter(len(cells) for cells in unquoted.rows(file) if cells)
        file.seek(0)
        by_quotes = Counter(len(cells) for cells in dialect.rows(file) if cells)
        file.seek(0)
        wrapped = sum(
            cell.strip().startswith('"') and cell.strip().endswith('"')
            for cells in unquoted.rows(file)
            for cell in cells
        )
    swallowed = literally.total() - by_quotes.total()
    even = literally.most_common(1)[0][1] >= by_quotes.most_common(1)[0][1]
    if even and wrapped < literally.total() / 2 and (swallowed or not at_end):
        script.note(f"The quotes in row {row:,} do not pair up, so quotes are read as ordinary characters.")
        return unquoted
    if at_end:
        raise Unreadable(
            f"is truncated, or has a stray quote: the one that opens in row {row:,} never closes."
        )
    script.note(f"Row {row:,} has text after a closing quote. Check it: its quotes were dropped.")
    return dialect


def _survey(source: Source, text: Text, dialect: Dialect, layout: Layout) -> _Survey:
    survey, named = _Survey(), len(layout.labels)
    with source.path.open(encoding=text.encoding, newline="") as file:
        for index, row in enumerate(dialect.rows(file)):
            if index < layout.first_row:
                continue
            survey.widest = max(survey.widest, len(row))
            if len(row) > 1 and any(row):
                survey.widths[len(row)] += 1
                if len(row) > named > 0 and "".join(row[named:]).strip():
                    survey.long.append(index + 1)
            survey.last_width = len(row) or survey.last_width
    return survey


def _note_ragged_rows(script: Script, survey: _Survey, layout: Layout) -> None:
    if survey.long:
        script.note(
            f"Found more cells than column names in {counted(len(survey.long), 'row')}, first in row "
            f"{survey.long[0]:,}. The extra cells are in numbered columns; a stray separator may have shifted them."
        )
    named = max((at + 1 for at, label in enumerate(layout.labels) if label), default=0)
    expected = named or max(survey.widths, default=0)
    short = sum(count for width, count in survey.widths.items() if width < expected)
    if short == 1 and 1 < survey.last_width < expected:
        script.note(
            "The last row has too few cells, so the file may be truncated. The rest are missing values."
        )
    elif short:
        script.note(f"Filled the end of {counted(short, 'short row')} with missing values.")


def _read_carefully(
    source: Source, text: Text, options: dict[str, Any], layout: Layout, names: list[str]
) -> pd.DataFrame:
    file: Any = source.path
    if repairs := _repairs(text, layout):
        file = io.StringIO(
            evaluate(f"content{repairs}", content=source.path.read_bytes().decode(text.encoding))
        )
    try:
        frame: pd.DataFrame = pd.read_csv(
            file,
            header=None,
            names=names,
            skiprows=layout.first_row,
            dtype="str",
            compression=None,
            **options,
            **_ONLY_EMPTY_IS_MISSING,
        )
    except pd.errors.ParserError as error:
        raise Unreadable(
            f"cannot be split into rows: {str(error).rpartition('error: ')[2].strip()}."
        ) from None
    return frame.reset_index(drop=True) if frame.empty else frame
