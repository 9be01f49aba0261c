"""Cells and mishaps, put into words for a model."""

import json
from collections.abc import Iterable, Mapping

from ..data.loading import is_load
from ..kernels.outputs import shorten
from ..notebook.markdown import fenced
from ..replay.recipes import action_behind
from ..session.statements import loop_variables
from ..store.events import (
    WARNING,
    Cell,
    Display,
    Event,
    Restored,
    Variable,
)
from ..wording import counted
from .describing import is_shown_whole
from .shown import outputs_text
from .table_descriptions import VARIABLES_CHARACTERS, share_of, size_of, table_text

_AFTERMATH = {
    "stopped": "The user stopped this cell.",
    "timeout": "This cell ran out of time and was stopped. Do less work, or do it more efficiently.",
    "died": "Python crashed in this cell, most likely for lack of memory. Do not run it again unchanged.",
}
_WHO = {
    "typed": "The user ran this cell",
    "click": "The user clicked an action, which ran this cell",
}


def cell_result(cell: Cell, limit: int, told: Mapping[str, str] | None = None) -> str:
    """What came of a cell. `limit` is in characters, and bounds the output and the tables separately.

    `told` is what `describing` found of its tables. Any other has since been changed, or is a loop's.
    """
    tables = [one for one in cell.changed if one.is_table]
    if told and cell.reads_file and cell.status == "ok" and not all(map(is_shown_whole, tables)):
        # The description says more than the ten rows of the preview.
        cell = cell.model_copy(
            update={"outputs": tuple(one for one in cell.outputs if not isinstance(one, Display))}
        )
    parts = [shorten(outputs_text(cell), limit) or ("(no output)" if cell.finished and not tables else "")]
    if cell.edited and cell.call_id and (fields := _fields(cell, limit)):
        parts.insert(0, f"[The user edited your action. Its fields are now {fields}]")
    elif cell.edited and cell.call_id:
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
    warnings = cell.warnings if cell.reads_file else ()
    for note in cell.notes:
        parts.append(
            f"[{'' if note.startswith(WARNING) else WARNING if note in warnings else 'Note: '}{note}]"
        )
    recipe = (cell.recipe or {}) if is_load(cell) else {}
    if len(members := recipe.get("members", ())) > 1 and "files" not in recipe["found"]:
        parts.append(
            f"[This is only one of the {len(members):,} files in the zip. load_data takes the others, or a pattern]"
        )
    for frame in (one for one in cell.changed if one.type.endswith(".DataFrame") and one.shape):
        parts.append(f"[{frame.name} is a {frame.type} of shape {frame.shape}: {frame.preview}]")
    if cell.files:
        parts.append(f"[Files written: {', '.join(file.path for file in cell.files)}]")
    room = min(limit * 3 // 2, VARIABLES_CHARACTERS)
    if lines := list(_tables(cell, tables, told or {}, share_of(room, len(tables)))):
        parts.append("[Tables]\n" + shorten("\n".join(lines), room + 3_000))
    return "\n".join(filter(None, parts)) or "(no output)"


def _tables(cell: Cell, tables: list[Variable], told: Mapping[str, str], limit: int) -> Iterable[str]:
    for table in tables:
        if table.name in told:
            yield told[table.name]
        elif cell.origin == "load":
            yield table_text(table, limit=limit)
        elif table.name not in loop_variables(cell.code):
            yield f"{table.name}: {counted(size_of(table)[0], 'row')}, {counted(size_of(table)[1], 'column')}"


def _fields(cell: Cell, limit: int) -> str:
    action = action_behind(cell)
    fields = action.model_dump(mode="json", exclude_defaults=True) if action else None
    return shorten(json.dumps(fields, ensure_ascii=False), limit) if fields else ""


def users_cell(cell: Cell, limit: int, told: Mapping[str, str] | None = None) -> str:
    """A cell that the model did not ask for. The code of a load, a chart or an analysis says less than its title."""
    action = action_behind(cell)
    if cell.query:
        start = f"[The user ran a query on {cell.query.source!r}]\n{fenced(shorten(cell.query.sql, limit), 'sql')}"
    elif cell.origin == "load" and cell.title:
        start = f"[The app read the user's file: {cell.title}]"
    elif action and (action.group in ("Chart", "Analyse", "Test and model") or action.key == "notes"):
        start = f"[The user clicked the action {action.key}, with {_fields(cell, limit)}]"
    else:
        start = (
            f"[{_WHO.get(cell.origin, 'This cell was run')}]\n{fenced(shorten(cell.code, limit))}\n[Output]"
        )
    return f"{start}\n{cell_result(cell, limit if told else limit // 2, told)}"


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
