"""Which of a cell's counts are worth a sentence, and which of those could make a figure wrong.

Only for code that someone wrote. A load or a click knows what it meant to do, and has notes of its own.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..store.events import WARNING, Cell, JoinSide, RowChange
from ..wording import counted, some_names
from .meanings import is_written
from .statements import statements_of

MOST_NOTES = 8
DROPPED = 0.01
"""The share of rows from which their loss is a warning."""
LEFT_BLANK = 0.1
"""The same, for rows that a join keeps without a match."""
FEW_REPEATED = 0.2
"""A join that repeats fewer of its rows than this was most likely meant to repeat none."""
_STARTS = ("The join", "Grouping", "Counting", "Converting")
_PROBES = re.compile(r"\.(isna|isnull|notna|notnull)\(")
_FILLS = re.compile(r"\.(fillna|combine_first)\(")
_CONVERTING = {
    "to_numeric": "to numbers",
    "to_datetime": "to dates",
    "to_timedelta": "to durations",
    "map": "with a lookup",
    "cut": "to bins",
}


@dataclass(frozen=True)
class RowNote:
    text: str
    line: int = 0

    @property
    def warns(self) -> bool:
        return self.text.startswith(WARNING)


def row_notes(cell: Cell) -> list[RowNote]:
    """The warnings first."""
    notes: list[RowNote] = []
    for change in cell.rows if is_written(cell) else ():
        code = next((one.text for one in statements_of(cell.code) if change.line in one.lines), "")
        if change.sides:
            notes += [*_repeats(change, *change.sides), *_unmatched(change, *change.sides, code, cell)]
        elif change.lost:
            notes += _ungrouped(change) if change.kind == "group" else _unconverted(change, code, cell)
    return sorted(notes, key=lambda note: not note.warns)


def with_row_notes(cell: Cell, notes: Iterable[str]) -> list[str]:
    """In place of those that an earlier run of it left."""
    kept = [note for note in notes if not (is_written(cell) and is_row_note(note))]
    return [*kept, *list(dict.fromkeys(note.text for note in row_notes(cell)))[:MOST_NOTES]]


def is_row_note(note: str) -> bool:
    return note.removeprefix(WARNING).startswith(_STARTS)


def detail_side(change: RowChange, left: JoinSide, right: JoinSide) -> JoinSide:
    """The side whose rows the result is about: the orders, and not the customers that they look up."""
    return right if not right.repeated and (left.repeated or change.how == "right") else left


def quoted(columns: tuple[str, ...]) -> str:
    return some_names([f"“{one}”" for one in columns]) if columns else ""


def _repeats(change: RowChange, left: JoinSide, right: JoinSide) -> Iterator[RowNote]:
    """A total of what a lookup repeated is `repeats.py`'s to notice."""
    if change.how in ("cross", "asof", "anti"):
        return
    if left.blank and right.blank:
        rows = (
            f"{counted(left.blank, 'row')} of {_name(left, left)} to {right.blank:,} of {_name(right, left)}"
        )
        yield _note(change, f"{_join(change)} matched {rows} only because the key is missing in both.", True)
    if not left.repeated:
        return
    sentence = (
        f"{_join(change)} added {counted(left.added, 'row')}: {_part(left.repeated, left.rows, 'row')} of "
        f"{_name(left, left)} matched more than one row of {_name(right, left)}{_such(left.repeated_keys, 'keys ')}."
    )
    sentence += " The key repeats in both tables, so totals count some rows more than once." * bool(
        right.repeated
    )
    with_itself = bool(left.name) and left.name == right.name
    stray = left.repeated < FEW_REPEATED * (left.rows - left.unmatched)
    yield _note(change, sentence, bool(right.repeated or stray) and not with_itself)


def _unmatched(
    change: RowChange, left: JoinSide, right: JoinSide, code: str, cell: Cell
) -> Iterator[RowNote]:
    if change.how in ("cross", "anti"):
        return
    detail = detail_side(change, left, right)
    totals = [total for one in statements_of(cell.code) for total in one.totals]
    for side, partner, keeps in ((left, right, ("left", "outer", "asof")), (right, left, ("right", "outer"))):
        kept, share = change.how in keeps, side.unmatched / max(side.rows, 1)
        # That rows of a lookup go unused says nothing. Where neither side repeats, either may hold the amounts.
        is_lookup = side is right and (side.repeated or change.how == "asof")
        if not side.unmatched or not (side is detail or not (kept or is_lookup)):
            continue
        rows = f"{_part(side.unmatched, side.rows, 'row')} of {_name(side, left)}"
        other, keys = _name(partner, left), _such(side.unmatched_keys, "keys ")
        fate = (
            f"found no match in {other} for {rows}{keys}. They stay, with missing values."
            if kept
            else f"dropped {rows} with no match in {other}{keys}."
        )
        # A short list that is nearly all matched marks the rows that are wanted, if it was made for that.
        is_list = share > 0.5 and partner.unmatched < 0.2 * partner.rows
        selected = any(one.kind == "select" and one.after == partner.rows for one in cell.rows)
        picks = is_list and (kept or selected or side is not detail)
        meant = change.asked or picks or (kept and ".fillna(" in code and share < 1)
        matters = side is detail or (
            not side.repeated and any(one.takes(name) for one in totals for name in side.numbers)
        )
        yield _note(
            change,
            f"{_join(change)} {fate}",
            matters and not meant and share >= (LEFT_BLANK if kept else DROPPED),
        )


def _note(change: RowChange, sentence: str, warns: bool) -> RowNote:
    again = f" That is the worst of its {change.times:,} runs." * (change.times > 1)
    return RowNote(WARNING * warns + sentence + again, change.line)


def _ungrouped(change: RowChange) -> Iterator[RowNote]:
    key, counts = quoted(change.examples or change.columns), change.how in ("value_counts", "shares")
    doing = (
        f"Counting the values{f' of {key}' * bool(key)}" if counts else f"Grouping{f' by {key}' * bool(key)}"
    )
    why = "that have none" if counts else "whose key is missing"
    warns = change.how != "value_counts" and change.lost >= DROPPED * change.before
    yield _note(change, f"{doing} left out {_part(change.lost, change.before, 'row')} {why}.", warns)


def _unconverted(change: RowChange, code: str, cell: Cell) -> Iterator[RowNote]:
    filled = change.how == "map" and _FILLS.search(code)
    if filled and not re.search(
        r"""\.fillna\(\s*[-\d"']""", code
    ):  # With other values, and not with one for all.
        return
    sentence = (
        f"Converting {quoted(change.columns) or 'a column'} {_CONVERTING.get(change.how, '')} made "
        f"{_part(change.lost, change.before, 'value')} missing{_such(change.examples)}."
    )
    tries = [one.lost for one in cell.rows if (one.how, one.columns) == (change.how, change.columns)]
    # Two formats were tried, and between them they can have read every value.
    in_turn = len(tries) > 1 and _FILLS.search(cell.code) and sum(tries) <= (len(tries) - 1) * change.before
    yield _note(change, sentence, not (filled or change.placeholders or in_turn or _PROBES.search(code)))


def _join(change: RowChange) -> str:
    return "The join" + f" on {quoted(change.columns)}" * bool(change.columns)


def _name(side: JoinSide, left: JoinSide) -> str:
    return side.name or f"the {'first' if side is left else 'second'} table"


def _such(examples: tuple[str, ...], what: str = "") -> str:
    return f" ({what}such as {', '.join(examples)})" if examples else ""


def _part(part: int, whole: int, noun: str) -> str:
    return f"{part:,} of {counted(whole, noun)}"
