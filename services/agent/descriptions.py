"""Cells, tables and mishaps, put into words for a model."""

from collections.abc import Iterable

from ..data.patterns import shape_of
from ..kernels.outputs import shorten
from ..notebook.markdown import fenced
from ..store.events import (
    WARNING,
    Cell,
    Column,
    Event,
    FileAdded,
    Restored,
    Variable,
)
from ..wording import counted
from .shown import outputs_text

TABLE_CHARACTERS = 5_000
VARIABLES_CHARACTERS = 12_000
FILE_LINES = 15

_AFTERMATH = {
    "stopped": "The user stopped this cell.",
    "timeout": "This cell ran out of time and was stopped. Do less work, or do it more efficiently.",
    "died": "Python crashed in this cell, most likely for lack of memory. Do not run it again unchanged.",
}
_WHO = {
    "typed": "The user ran this cell",
    "click": "The user clicked an action, which ran this cell",
    "load": "The app ran this cell to load the user's file",
}


def cell_result(cell: Cell, limit: int) -> str:
    """What came of a cell. `limit` is in characters, and bounds the output and the tables separately."""
    parts = [shorten(outputs_text(cell), limit) or ("(no output)" if cell.finished else "")]
    if cell.edited and cell.call_id:
        parts.insert(
            0, f"[The user edited your code. This is what ran]\n{shorten(cell.code, limit)}\n[Its output]"
        )
    if not cell.finished:
        effect = (
            "Python is restarted, with the variables as they were before it."
            if cell.kernel_lost
            else "It will not run in the exported notebook, so do not rely on anything that it set."
        )
        parts.append(f"[{_AFTERMATH[cell.status]} {effect}]")
    if cell.origin == "agent":
        parts += [f"[{note}]" for note in cell.notes if note.startswith(WARNING)]
    elif cell.call_id:
        parts += [f"[Note: {note}]" for note in cell.notes]
    if cell.files:
        parts.append(f"[Files written: {', '.join(file.path for file in cell.files)}]")
    if tables := [variable for variable in cell.changed if variable.is_table]:
        parts.append(
            f"[Tables that are new or changed]\n{variables_text(tables, min(limit * 3 // 2, VARIABLES_CHARACTERS))}"
        )
    return "\n".join(filter(None, parts))


def users_cell(cell: Cell, limit: int) -> str:
    """A cell that the model did not ask for."""
    who = _WHO.get(cell.origin, "This cell was run")
    who = "The user ran a query, whose stored result this cell reads" if cell.query else who
    notes = "".join(f"\n[Note: {note}]" for note in cell.notes if not cell.call_id or cell.origin == "agent")
    return f"[{who}]\n{fenced(shorten(cell.code, limit))}{notes}\n[Output]\n{cell_result(cell, limit // 2)}"


def files_text(added: FileAdded, limit: int) -> str:
    """Files whose paths differ only in their numbers share a line."""
    alike: dict[tuple[str, str], list[str]] = {}
    for path in (file.path for file in added.files):
        alike.setdefault((shape_of(path), path.rpartition(".")[2]), []).append(path)
    lines = [
        repr(paths[0]) if len(paths) == 1 else f"{len(paths):,} files, from {paths[0]!r} to {paths[-1]!r}"
        for paths in sorted(alike.values(), key=len, reverse=True)
    ]
    more = ["... and others. List them with pathlib."] * (len(lines) > FILE_LINES)
    listing = shorten("\n".join([*lines[:FILE_LINES], *more]), limit)
    return f"[The user added {counted(len(added.files), 'file')} to the current folder]\n{listing}"


def restored_text(restored: Restored, code: Iterable[str], limit: int) -> str:
    lost = "; ".join(f"{name} ({why})" for name, why in restored.lost.items())
    cells = "\n".join(map(fenced, code))
    parts = [
        "Python was restarted.",
        restored.problem.removeprefix("Python was restarted. "),
        lost and f"These variables are gone: {lost}.",
        cells and "The effects of the cells below may be missing. Run what you need of them again.",
    ]
    return f"[{shorten(' '.join(filter(None, parts)), limit)}]\n{shorten(cells, limit)}".strip()


def waiting_text(cells: Iterable[Event[Cell]], limit: int) -> str:
    code = "\n".join(fenced(event.body.code or event.body.title) for event in cells)
    return (
        "[The user changed an earlier step, and the steps below have not run since, so the variables lack their "
        f"effects. Do not run them yourself. If your answer depends on them, say so.]\n{shorten(code, limit)}"
    )


def variables_text(variables: Iterable[Variable], limit: int = VARIABLES_CHARACTERS) -> str:
    listed = list(variables)
    tables = [variable for variable in listed if variable.is_table]
    share = min(max(limit // max(len(tables), 1), 200), TABLE_CHARACTERS)
    lines = [_table(table, share) for table in tables]
    if others := [_other(variable) for variable in listed if not variable.is_table]:
        lines.append("Other names: " + shorten("; ".join(others), 1_500))
    return shorten("\n".join(lines), limit + 3_000)


def _other(variable: Variable) -> str:
    details = [variable.type, str(variable.shape or ""), variable.preview]
    return f"{variable.name} ({' '.join(filter(None, details))})"


def _table(table: Variable, limit: int) -> str:
    rows, width = table.shape if table.shape and len(table.shape) == 2 else (0, len(table.columns))
    heading = f"{table.name}: {counted(rows, 'row')}, {counted(width, 'column')}" + (
        f", index {table.index}" if table.index else ""
    )
    full = "".join(
        f"\n  {_column(column)}: {', '.join(column.examples) or 'empty in the first rows'}"
        for column in table.columns
    )
    if len(full) <= limit and len(table.columns) == width:
        return heading + full
    brief: list[str] = []
    for column in table.columns:
        limit -= len(_column(column)) + 2
        if limit < 0:
            break
        brief.append(_column(column))
    more = width - len(brief)
    hint = (
        f"\n  ... and {more:,} more. Search them with, for example, {table.name}.filter(like='word').dtypes"
    )
    return f"{heading}\n  {', '.join(brief)}{hint if more else ''}"


def _column(column: Column) -> str:
    return f"{column.literal[:120]} ({column.dtype})"
