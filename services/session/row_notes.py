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
    change: RowChange
    sentence: str
    warns: bool

    @property
    def text(self) -> str:
        again = f" That is the worst of its {self.change.times:,} runs." * (self.change.times > 1)
        return WARNING * self.warns + self.sentence + again


def row_notes(cell: Cell) -> list[RowNote]:
    """The warnings first."""
    notes: list[RowNote] = []
    for change in cell.rows if is_written(cell) else ():
        code = next((one.text for one in statements_of(cell.code) if change.line in one.lines), "")
        if change.sides:
            notes += [*_repeats(change, *change.sides, cell.code), *_unmatched(change, *change.sides, code)]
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


def _repeats(change: RowChange, left: JoinSide, right: JoinSide, code: str) -> Iterator[RowNote]:
    if change.how in ("cross", "asof", "anti"):
        return
    for side, other in ((left, right), (right, left)):
        both = bool(side.repeated and other.repeated)
        summed = tuple(column for column in side.numbers if _is_summed(column, code))
        if not (summed or (side is left and side.repeated)):
            continue
        one, another = _name(side, left), _name(other, left)
        sentence = (
            f"{_join(change)} added {counted(side.added, 'row')}: {_part(side.repeated, side.rows, 'row')} of {one} "
            f"matched more than one row of {another}{_such(side.repeated_keys, 'keys ')}."
        )
        if summed:
            sentence += f" So a total of {quoted(summed)} counts some values more than once."
        elif both:
            sentence += " The key repeats in both tables, so totals count some rows more than once."
        with_itself = bool(side.name) and side.name == other.name
        stray = side.repeated < FEW_REPEATED * (side.rows - side.unmatched)
        yield RowNote(change, sentence, bool(summed) or ((both or stray) and not with_itself))


def _is_summed(column: str, code: str) -> bool:
    """As it is, and not as a price that is first multiplied by a quantity."""
    name, total = re.escape(column), r"""["']sum["']"""
    ways = [
        rf"""(?:\[\[?[^]\[]*["']{name}["'][^]\[]*\]\]?|\.{name})\s*\.(?:sum\(|cumsum\(|agg\(\s*\[?[^)]*{total})""",
        rf"""["']{name}["']\s*[:,]\s*\[?{total}""",
        rf"""values=["']{name}["'][^)]*aggfunc={total}""",
    ]
    return bool(re.search("|".join(ways), code))


def _unmatched(change: RowChange, left: JoinSide, right: JoinSide, code: str) -> Iterator[RowNote]:
    if change.how in ("cross", "anti"):
        return
    detail = detail_side(change, left, right)
    for side, keeps in ((left, ("left", "outer", "asof")), (right, ("right", "outer"))):
        kept = change.how in keeps
        if not side.unmatched or not (side is detail or (side is left and change.how == "inner")):
            continue
        partner = right if side is left else left
        rows, other = _part(side.unmatched, side.rows, "row"), _name(partner, left)
        fate = (
            f"found no match in {other} for {rows} of {_name(side, left)}{_such(side.unmatched_keys, 'keys ')}. "
            "They stay, with missing values."
            if kept
            else f"dropped {rows} of {_name(side, left)} with no match in {other}{_such(side.unmatched_keys, 'keys ')}."
        )
        share = side.unmatched / max(side.rows, 1)
        # A table that is nearly all matched, and meets few of these rows, is a list of the ones that are wanted.
        picks = share > 0.5 and partner.unmatched < 0.2 * partner.rows
        meant = change.asked or picks or (kept and ".fillna(" in code and share < 1)
        warns = side is detail and not meant and share >= (LEFT_BLANK if kept else DROPPED)
        yield RowNote(change, f"{_join(change)} {fate}", warns)


def _ungrouped(change: RowChange) -> Iterator[RowNote]:
    key, counts = quoted(change.columns), change.how in ("value_counts", "shares")
    doing = (
        f"Counting the values{f' of {key}' * bool(key)}" if counts else f"Grouping{f' by {key}' * bool(key)}"
    )
    why = "that have none" if counts else "whose key is missing"
    warns = change.how != "value_counts" and change.lost >= DROPPED * change.before
    yield RowNote(change, f"{doing} left out {_part(change.lost, change.before, 'row')} {why}.", warns)


def _unconverted(change: RowChange, code: str, cell: Cell) -> Iterator[RowNote]:
    if change.how == "map" and _FILLS.search(code):
        return
    sentence = (
        f"Converting {quoted(change.columns) or 'a column'} {_CONVERTING.get(change.how, '')} made "
        f"{_part(change.lost, change.before, 'value')} missing{_such(change.examples)}."
    )
    tries = [one.lost for one in cell.rows if (one.how, one.columns) == (change.how, change.columns)]
    # Two formats were tried, and between them they can have read every value.
    in_turn = len(tries) > 1 and _FILLS.search(cell.code) and sum(tries) <= (len(tries) - 1) * change.before
    yield RowNote(change, sentence, not (change.placeholders or in_turn or _PROBES.search(code)))


def _join(change: RowChange) -> str:
    return "The join" + f" on {quoted(change.columns)}" * bool(change.columns)


def _name(side: JoinSide, left: JoinSide) -> str:
    return side.name or f"the {'first' if side is left else 'second'} table"


def _such(examples: tuple[str, ...], what: str = "") -> str:
    return f" ({what}such as {', '.join(examples)})" if examples else ""


def _part(part: int, whole: int, noun: str) -> str:
    return f"{part:,} of {counted(whole, noun)}"
