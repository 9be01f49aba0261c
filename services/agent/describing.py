"""Before a model is called: measures the tables that it has not been told of, and logs what it is to be told.

Clicks and loads do not pay for this, and a table that changed ten times since the last call is measured once.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..data.earlier_notes import earlier_notes
from ..data.inspection import asked
from ..errors import NotewrightError, StorageError
from ..session.session import Session
from ..session.statements import loop_variables
from ..session.updates import Status, Working
from ..store import events as ev
from ..store.log import Log
from .shown import outputs_text
from .table_descriptions import (
    VARIABLES_CHARACTERS,
    Spread,
    bases_of,
    new_columns,
    share_of,
    shown_text,
    size_of,
    table_text,
)
from .window import Window, window_of

FEW_ROWS = 20
"""A table that is this short has been seen whole once it was shown."""
WIDE = 12
MOST_MEASURED = 30
SLOW_VALUES = 5_000_000
_READS_A_FILE = re.compile(r"\bread_\w+\(")


@dataclass(frozen=True)
class _Wanted:
    holder: int
    table: ev.Variable
    bases: tuple[ev.Variable, ...] = ()
    shown: bool = False
    loaded: bool = False
    opening: bool = False
    needs_values: bool = True


def describe_tables(session: Session, thread: str = "", limit: int = VARIABLES_CHARACTERS) -> Working[None]:
    """Inside a job. If the kernel cannot answer, the model gets names and types alone."""
    wanted = list(_untold(session.log, window_of(session.log, thread), session.variables))
    measured = [one.table for one in wanted if one.needs_values][-MOST_MEASURED:]
    spreads: dict[str, list[Spread | None]] = {}
    if sum(rows * width for rows, width in map(size_of, measured)) > SLOW_VALUES:
        yield Status("Looking at the whole table")
    if measured:
        try:
            names = [one.name for one in measured]
            spreads = asked(session, dict[str, list[Spread | None]], "spreads.spreads", wait=120, names=names)
        except StorageError:
            raise
        except NotewrightError:
            pass
    texts: dict[tuple[int, bool], dict[str, str]] = {}
    for one in wanted:
        values = spreads.get(one.table.name, ())
        if one.shown:
            text = shown_text(one.table, values)
        else:
            text = table_text(
                one.table, values, one.bases, share_of(min(limit, VARIABLES_CHARACTERS), len(measured))
            )
        text += _earlier(session, one.table.name) if one.loaded else ""
        texts.setdefault((one.holder, one.opening), {})[one.table.name] = text
    for (holder, opening), tables in texts.items():
        session.log.attach(holder, ev.Described(tables=tables, opening=opening), thread=thread)


def is_shown_whole(table: ev.Variable) -> bool:
    """By a load's preview. pandas shows up to 60 rows."""
    rows, width = size_of(table)
    return rows <= 60 and rows * width <= 300


def told_of(log: Log, seq: int, *, opening: bool = False) -> dict[str, str]:
    asides = (one.body for one in log.asides(seq, ev.Described) if one.body.opening == opening)
    return {name: text for aside in asides for name, text in aside.tables.items()}


def opening_holder(window: Window) -> int | None:
    """The event that the description of the tables from before the window hangs off."""
    first = window.summary or next(iter(window.events), None)
    return first.seq if first and window.before else None


def _untold(log: Log, window: Window, now: Mapping[str, ev.Variable]) -> Iterator[_Wanted]:
    cells = [one for one in ev.of_kind(window.events, ev.Cell) if not one.body.kernel_lost]
    last = {table.name: event.seq for event in cells for table in event.body.changed}
    known: dict[str, ev.Variable] = {}
    # Next year's file has the columns of this year's, and other values.
    loads = (one.body for one in ev.of_kind(log.line, ev.Cell) if one.body.origin == "load")
    loaded = {table.name for cell in loads for table in cell.changed}
    if holder := opening_holder(window):
        told = told_of(log, holder, opening=True)
        earlier = (one.body for one in ev.of_kind(window.before, ev.Cell))
        made = {
            table.name: table.name in loop_variables(cell.code) for cell in earlier for table in cell.changed
        }
        for table in (one for one in now.values() if one.is_table and one.name in made):
            if not told and not made[table.name]:
                yield _Wanted(
                    holder,
                    table,
                    () if table.name in loaded else bases_of(table, known.values()),
                    opening=True,
                )
            if table.name in told or not (told or made[table.name]):
                known[table.name] = table
    for event in cells:
        cell, told = event.body, told_of(log, event.seq)
        for table in (one for one in cell.changed if one.is_table):
            is_current = last[table.name] == event.seq and table.name in now
            if table.name not in told:
                if not is_current or (table.name not in known and table.name in loop_variables(cell.code)):
                    continue
                yield _wanted(event, table, known if table.name in known or table.name not in loaded else {})
            known[table.name] = table


def _wanted(event: ev.Event[ev.Cell], table: ev.Variable, known: Mapping[str, ev.Variable]) -> _Wanted:
    cell = event.body
    if cell.origin == "load":
        seen = is_shown_whole(table) and bool(cell.query)
        return _Wanted(event.seq, table, shown=seen, loaded=True, needs_values=not seen)
    words = set(re.findall(r"\w+", cell.code))
    named = [one for one in known.values() if one.name in words]
    bases = (
        () if _READS_A_FILE.search(cell.code) else bases_of(table, named) or bases_of(table, known.values())
    )
    (rows, width), text = size_of(table), outputs_text(cell)
    is_small, new = rows <= FEW_ROWS, new_columns(table, bases)
    if _all_named(table.columns, text) and (is_small or (width > WIDE and new)):
        return _Wanted(event.seq, table, shown=True, needs_values=not is_small)
    return _Wanted(
        event.seq, table, bases, needs_values=bool(new) and not (is_small and _all_named(new, text))
    )


def _all_named(columns: Sequence[ev.Column], text: str) -> bool:
    return all(re.search(rf"(?<!\w){re.escape(one.name)}(?!\w)", text) for one in columns)


def _earlier(session: Session, name: str) -> str:
    found = earlier_notes(session, name)
    if not found or not found.notes:
        return ""
    notes = [found.notes.about or "", *(f"{one.column!r}: {one.text}" for one in found.notes.columns)]
    heading = f"\n  The user's notes on {found.source!r}, an earlier file with the same columns, which may hold here too: "
    return heading + "; ".join(filter(None, notes))
