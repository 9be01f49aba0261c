"""A shown table as text that is short, keeps its digits, and says what it leaves out."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from . import shell
from .tables import POLARS_TYPES, counts_rows, from_polars, label_text

WIDE_COLUMNS = 12
WIDE_CHARACTERS = 120
WIDE_PREVIEW_ROWS = 5
NAMES_CHARACTERS = 600
_ROUNDED = re.compile(r"\de\+\d\d")

Part = Callable[[Sequence[int], int], pd.DataFrame]
"""Gives the rows at these positions, with this many of the first columns."""


def install() -> None:
    formatter = shell().display_formatter.formatters["text/plain"]
    for kind in (pd.DataFrame, pd.Series):
        formatter.for_type(kind, _printer(_pandas_text))
    for name in POLARS_TYPES:
        formatter.for_type(name, _printer(_polars_text))


def _printer(describe: Callable[[Any], str]) -> Callable[[Any, Any, bool], None]:
    def write(value: Any, printer: Any, _: bool) -> None:
        try:
            text = describe(value)
        except Exception:  # A table can hold anything, and an odd one must still be shown.
            text = repr(value)
        for position, line in enumerate(text.split("\n")):
            if position:
                printer.break_()
            printer.text(line)

    return write


def _polars_text(value: Any) -> str:
    """Polars' own text has eight columns, and writes 1234567890.12 as 1.2346e9."""
    frame = value.to_frame() if hasattr(value, "to_frame") else value
    text = _compact(
        lambda rows, width: from_polars(frame[list(rows), :width]).set_axis(pd.Index(rows, dtype=int)),
        len(frame),
        frame.columns,
    )
    kinds = ", ".join(map(str, frame.dtypes[: pd.get_option("display.max_columns") or None]))
    return f"Polars {type(value).__name__} of {kinds}\n{text}"


def _pandas_text(value: Any) -> str:
    """pandas' own text, unless that is wide, or writes 1234567890.12 as 1.234568e+09."""
    frame = value.to_frame("value" if value.name is None else value.name) if value.ndim == 1 else value
    if frame.empty:
        return repr(value)
    if frame.shape[1] <= WIDE_COLUMNS:
        text = repr(value)
        if max(map(len, text.splitlines())) <= WIDE_CHARACTERS and not _ROUNDED.search(text):
            return text
    return _compact(lambda rows, width: frame.iloc[list(rows), :width], len(frame), list(frame.columns))


def _compact(part: Part, length: int, labels: Sequence[object]) -> str:
    """Values between bars, within pandas' display options. Only a row's number comes before the first bar."""
    width = min(len(labels), pd.get_option("display.max_columns") or len(labels))
    count = length
    if length > (most := pd.get_option("display.max_rows") or length):
        count = min(pd.get_option("display.min_rows") or most, most)
        count = min(count, WIDE_PREVIEW_ROWS) if len(labels) > WIDE_COLUMNS else count
    first = (count + 1) // 2
    frame = part([*range(first), *range(length - count + first, length)], width)
    index, numbered = frame.index, counts_rows(frame.index)
    levels = [] if numbered else [index.get_level_values(level) for level in range(index.nlevels)]
    columns = [*levels, *(values for _, values in frame.items())]
    names = [*(label_text(level.name) or "(index)" for level in levels), *map(label_text, labels[:width])]
    starts = list(map(str, index)) if numbered else [""] * count
    texts = [[_text(value) for value in values.array] for values in columns]
    lines = ["|".join(row) for row in zip(starts, *texts, strict=True)]
    if count < length:
        lines.insert(first, f"[... {length - count:,} rows left out ...]")
    facts = [f"{length:,} rows x {len(labels):,} columns"]
    if levels:
        facts.append(f"the index is {', '.join(names[: len(levels)])}")
    if rest := ", ".join(map(label_text, labels[width:])):
        cut = rest if len(rest) <= NAMES_CHARACTERS else f"{rest[:NAMES_CHARACTERS]}..."
        facts.append(f"{len(labels) - width:,} columns left out: {cut}")
    return "\n".join(["|" + "|".join(_quoted(name) for name in names), *lines, f"[{'; '.join(facts)}]"])


def _text(value: object) -> str:
    if isinstance(value, float | np.floating):
        return _number(value)
    text = str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else str(value)
    if len(text) > (most := pd.get_option("display.max_colwidth") or len(text)):
        text = f"{text[:most]}..."
    return _quoted(text) if isinstance(value, str) else " ".join(text.replace("|", "¦").split())


def _quoted(text: str) -> str:
    """In quotes where it would otherwise look like other text, two values or a missing one."""
    plain = text and text == text.strip() and text.isprintable() and "|" not in text
    return text if plain and text not in ("NaN", "NaT", "None", "<NA>") else repr(text)


def _number(value: Any) -> str:
    if math.isnan(value):
        return "NaN"
    if chosen := pd.get_option("display.float_format"):
        return str(chosen(value))
    # Through its text, or a float32's 0.1 would gain digits.
    number, places = float(str(value)), pd.get_option("display.precision")
    return repr(float(f"{round(number, places):.15g}" if abs(number) >= 1 else f"{number:.{places}g}"))
