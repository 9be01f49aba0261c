"""Follows the columns that a pandas join repeated through a cell's statements, to the totals that they spoil."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..store.events import Cell, Repeats, RowChange, Variable
from .statements import Statement, statements_of

Repeated = dict[str, Repeats]
"""By column."""


@dataclass(frozen=True)
class Followed:
    tables: dict[str, Repeated]
    """At the cell's end, for each variable that it set or altered."""
    added_up: Repeated


def followed(cell: Cell, known: Mapping[str, Variable]) -> Followed | None:
    """None unless it is someone's own plain Python, with no SQL. `known` is from before the cell."""
    statements = statements_of(cell.code)
    if not statements or cell.origin in ("click", "load") or "duckdb" in cell.code or ".sql(" in cell.code:
        return None
    state = {
        name: {one.name: one.meaning.repeats for one in table.columns if one.meaning and one.meaning.repeats}
        for name, table in known.items()
        if table.is_table
    }
    columns = {one.name for table in (*known.values(), *cell.changed) for one in table.columns}
    touched: set[str] = set()
    added_up: Repeated = {}
    for statement in statements:
        changes = [one for one in cell.rows if one.line in statement.lines]
        joins = [one for one in changes if one.sides]
        joined = {column: one for name in statement.uses for column, one in state.get(name, {}).items()}
        joined |= {column: one for join in joins for column, one in _repeated_by(join).items()}
        for total in statement.totals:
            there = joined if total.joins else state.get(total.table, {})
            added_up |= {name: one for name, one in there.items() if total.takes(name)}
        first = next((state[name] for name in statement.uses if name in state), {})
        carried = dict(joined if joins or "concat" in statement.labels else first)
        carried |= _worked_out(statement, carried, columns)
        if any(one.how == "drop_duplicates" for one in changes):
            carried = {}
        state |= dict.fromkeys(statement.sets, carried)
        for name in statement.alters & state.keys():
            state[name] = state[name] | _worked_out(statement, state[name], columns)
        touched |= statement.sets | statement.alters
    return Followed({name: state[name] for name in touched & state.keys()}, added_up)


def _repeated_by(join: RowChange) -> Repeated:
    sides = (side for side in join.sides or () if side.repeated and join.how != "asof")
    return {
        column: Repeats(table=side.name or "one of its tables", keys=join.columns)
        for side in sides
        for column in side.numbers
    }


def _worked_out(statement: Statement, repeated: Repeated, columns: set[str]) -> Repeated:
    """A column made from repeated ones alone is repeated too. A price times a quantity is not."""
    others = statement.labels - statement.parts
    sources = [repeated[name] for name in others if name in repeated]
    if not sources or any(name in columns and name not in repeated for name in others):
        return {}
    return dict.fromkeys(statement.parts, sources[0])
