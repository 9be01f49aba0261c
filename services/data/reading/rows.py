"""Rows and columns that are not data: blank ones, repeated headers, footnotes and totals."""

import re

import pandas as pd

from ...wording import counted
from ..pycode import call, literal
from .arrays import as_arrow, may_be_padded
from .cells import kind_of
from .choices import Choices, Option, Unreadable
from .script import TABLE, Script, column
from .wording import quoted

_TOTAL = re.compile(
    r"(grand |sub-? ?)?(totals?|totale|totaal|totalt|sum|summe|summa|gesamt|gesamtsumme|insgesamt|итого|всего"
    r"|合計|合计|总计|總計|합계)( general| général| geral)?:?",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(
    r"(sources?|notes?|quelle|fuente|generated|exported|printed|created|copyright|end of|page \d|total (rows|records))\b"
    r"|[*©#†]|```|\x1a|\(?\d+ (rows?|records?)\b",
    re.IGNORECASE,
)
_LAST_ROWS = 20


def drop_what_is_not_data(
    script: Script, unnamed: list[str], header: list[str], choices: Choices
) -> set[str]:
    """Returns the columns that must stay text, because they hold the label of a totals row."""
    before = len(script.frame)
    _drop_blank_rows(script)
    empty = [name for name in unnamed if _blank(script.frame[name])]
    _drop_repeated_headers(script, header)
    if empty and len(script.frame):
        script.apply(f"{TABLE}.{call('drop', columns=empty)}", "no name and no values")
    _drop_footer(script, choices)
    labelled = _totals(script, choices)
    if len(script.frame) < before:
        script.apply(f"{TABLE}.reset_index(drop=True)")
    if not len(script.frame) and len(script.frame.columns) < 2:
        raise Unreadable("holds no table, only one line of text.")
    if not len(script.frame):
        script.note("The file has column names but no rows.")
    return labelled


def _blank(values: "pd.Series[str]") -> bool:
    return bool((values.isna() | values.str.isspace()).all())


def _drop_blank_rows(script: Script) -> None:
    columns = (as_arrow(values) for _, values in script.frame.items())
    if any(not text.null_count and not may_be_padded(text) for text in columns):
        return
    blank = script.frame
    for name in script.frame.columns:
        if blank.empty:
            return
        blank = blank[blank[name].isna() | blank[name].str.isspace()]
    if blank.notna().any(axis=None):
        text = f'{TABLE}.apply(lambda text: text.fillna("").str.strip())'
        script.apply(f'{TABLE}[{text}.ne("").any(axis=1)]', "blank rows")
    elif len(blank):
        script.apply(f'{TABLE}.dropna(how="all")', "blank rows")


def _drop_repeated_headers(script: Script, header: list[str]) -> None:
    pairs = [(name, cell) for name, cell in zip(script.frame.columns, header, strict=False) if cell.strip()]
    repeats = script.frame
    for name, cell in pairs:
        if not (same := repeats[name] == cell).any():
            return
        repeats = repeats[same]
    if len(pairs) > 1 and 0 < len(repeats) < len(script.frame):
        names, cells = (literal(list(part)) for part in zip(*pairs, strict=True))
        script.apply(f"{TABLE}[{TABLE}[{names}].ne({cells}).any(axis=1)]", "repeats of the header")
        script.note(f"Left out {counted(len(repeats), 'row')} repeating the header.")


def _last_rows(frame: pd.DataFrame) -> list[list[str]]:
    return [[cell.strip() for cell in row] for row in frame.tail(_LAST_ROWS).fillna("").to_numpy().tolist()]


def _holds_values(cells: "pd.Series[str]") -> bool:
    kinds = [kind_of(cell.strip()) for cell in cells.head(200).dropna()]
    return bool(kinds) and sum(kind in ("number", "date") for kind in kinds) >= 0.9 * len(kinds)


def _drop_footer(script: Script, choices: Choices) -> None:
    frame, lone = script.frame, list[str]()
    for row in reversed(_last_rows(frame)):
        if any(row[1:]) or kind_of(row[0]) != "text":
            break
        lone.insert(0, row[0])
    body = frame.iloc[: len(frame) - len(lone)]
    if frame.shape[1] < 2 or not lone or body.empty:
        return
    if not _holds_values(body.iloc[:, 0]):
        longest = body.iloc[:, 0].str.len().max()
        prose = (
            at for at, text in enumerate(lone) if _FOOTNOTE.match(text) or len(text) > max(40, 2 * longest)
        )
        lone = lone[next(prose, len(lone)) :]
    elif not any(" " in text or _FOOTNOTE.match(text) for text in lone):
        return  # One word may be an odd id.
    if not lone:
        return
    what = f"{counted(len(lone), 'row')} of text below the table{':' if len(lone) == 1 else ', from'}"
    if choices.keep_footer:
        script.note(f"Kept {what} {quoted(lone[0], 60)}.", Option("Leave out", {"keep_footer": False}))
        return
    script.apply(f"{TABLE}.iloc[:-{len(lone)}]", "text below the table")
    script.note(f"Left out {what} {quoted(lone[0], 60)}.", Option("Keep as data", {"keep_footer": True}))


def _totals(script: Script, choices: Choices) -> set[str]:
    frame = script.frame
    if len(frame) < 3:
        return set()
    last = _last_rows(frame)[-1]
    at = next((at for at, cell in enumerate(last) if cell), 0)
    if not any(kind_of(cell) == "number" for cell in last):
        return set()
    drop, keep = Option("Leave it out", {"keep_totals": False}), Option("Keep it", {"keep_totals": True})
    name, label = str(frame.columns[at]), last[at]
    if not _TOTAL.fullmatch(label):
        if at == 0 or frame.iloc[:-1, 0].hasnans or not _adds_up(frame):
            return set()
        if choices.keep_totals is False:
            script.apply(f"{TABLE}.iloc[:-1]", "the totals row")
            script.note("Left out the last row, which is the sum of the others.", keep)
        else:
            script.note(
                "The last row is the sum of the others, so totals would count everything twice.", drop
            )
        return set()
    count = int((frame[name].str.strip() == label).sum())
    among_values = _holds_values(frame[name].iloc[:-1])
    rows = f"the totals row, {quoted(label)}" if count == 1 else f"{count:,} totals rows, {quoted(label)}"
    # Among dates or numbers the label cannot be a value, and keeping it would turn them all into text.
    if choices.keep_totals is False or (choices.keep_totals is None and among_values):
        script.apply(f"{TABLE}[{column(name)}.str.strip() != {literal(label)}]", "totals")
        script.note(f"Left out {rows}.", keep)
        return set()
    script.note(f"Kept {rows}. Sums that include it count everything twice.", drop)
    return {name}


def _adds_up(frame: pd.DataFrame) -> bool:
    for name in frame.columns[frame.iloc[-1].notna().to_numpy()][:3]:
        values = pd.to_numeric(frame[name], errors="coerce")
        if values.iloc[:-1].abs().gt(0).sum() > 1 and abs(values.iloc[:-1].sum() - values.iloc[-1]) < 0.005:
            return True
    return False
