"""What a person can do to a step. Each runs inside a job, and one Undo takes it back.

With `ask`, later steps that were slow or used the network wait to be asked for.
"""

import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..data import clicking
from ..data.actions import Action, TableAction
from ..data.earlier_notes import remember
from ..data.inspection import State
from ..data.loading import is_load, read_again
from ..errors import InputError, NotFoundError
from ..session.lifecycle import clean_title
from ..session.notes import name_of
from ..session.session import Session
from ..session.steps import CellEvent, absent_cells, new_step_id, step_id, waiting_of
from ..session.updates import Working
from ..sources.databases.queries import Request, queried_again, query_cell
from ..store import events as ev
from ..store.log import Log
from ..wording import shortened
from .recipes import action_behind
from .rewriting import NEW, Item, items_of, out_of_turn, rewrite

Done = Working[ev.Changed]


def title_of(log: Log, event: CellEvent) -> str:
    """Its name, or what it does, or else the start of its code."""
    lines = [line.strip() for line in event.body.code.splitlines() if line.strip()]
    telling = next((line for line in lines if not line.startswith(("import ", "from "))), "".join(lines[:1]))
    return (event.seq != NEW and name_of(log, event.seq)) or event.body.title or shortened(telling, 60)


def find(items: Sequence[Item], step: str) -> tuple[int, CellEvent]:
    for position, item in enumerate(items):
        for cell in ev.of_kind([item], ev.Cell):
            if step_id(cell) == step:
                return position, cell
    raise NotFoundError(f"There is no step {step!r} in this session. It may have been deleted or undone.")


def state_at(session: Session, step: str, *, after: bool = False) -> State:
    """The variables just before the step, or just `after` it. For one that waits, those where the waiting begins."""
    _, cell = find(items_of(session.log), step)
    line = session.log.line
    for position, event in enumerate(line):
        if event.seq == cell.seq:
            return session.as_of(line[: position + after])
    waiting = waiting_of(session.log)
    return session.as_of([event for event in line if not waiting or event.seq < waiting.place])


def edit_code(session: Session, step: str, code: str, stop: threading.Event, *, ask: bool = False) -> Done:
    """New code takes the place of a recipe. The same code runs the step again as it is."""
    if not code.strip():
        raise InputError("The cell is empty. To be rid of a step, delete it.")
    cell = find(items_of(session.log), step)[1].body
    if code == cell.code:
        return _edit(session, step, {}, stop, ask, verb="Ran again")
    origin = "agent" if cell.call_id else "typed"
    plain = {"code": code, "origin": origin, "title": "", "notes": (), "recipe": None}
    return _edit(session, step, plain | {"edited": bool(cell.call_id)}, stop, ask)


def edit_action(
    session: Session,
    step: str,
    action: Action,
    stop: threading.Event,
    *,
    ask: bool = False,
    answers: ev.StoredFile | None = None,
) -> Done:
    """Raises `InputError`, and changes nothing, if the action does not fit the tables as they were there.

    A step that reads a model's answers keeps them, unless it is given others.
    """
    cell = find(items_of(session.log), step)[1].body
    old = action_behind(cell)
    # Later steps know the result by its name, so an automatic name is not made up again.
    name = getattr(old, "result", "") if isinstance(action, TableAction) and action.usual_name() else ""
    new = {"recipe": action.recipe(name), "origin": "click", "answers": answers or cell.answers}
    return _edit(session, step, new | {"edited": bool(cell.call_id)}, stop, ask)


def edit_reading(
    session: Session, step: str, choices: dict[str, Any], stop: threading.Event, *, ask: bool = False
) -> Done:
    """Reads a load's file with some choices changed."""
    cell = find(items_of(session.log), step)[1].body
    if not is_load(cell):
        raise InputError("That step is not a load, so it has no reading options.")
    load = yield from read_again(session, cell.recipe or {}, choices, stop)
    new = {"code": load.code, "title": load.title, "notes": load.notes, "recipe": load.recipe}
    return (yield from _edit(session, step, new, stop, ask))


def edit_query(
    session: Session, step: str, request: Request | None, stop: threading.Event, *, ask: bool = False
) -> Done:
    """With no `request`, the same query runs again. Raises `InputError`, and changes nothing, if it fails."""
    cell = find(items_of(session.log), step)[1].body
    if cell.query is None:
        raise InputError("That step is not a query.")
    fresh = yield from query_cell(session, request, stop) if request else queried_again(session, cell, stop)
    new = {name: getattr(fresh, name) for name in ("code", "title", "notes", "recipe", "query", "origin")}
    return (yield from _edit(session, step, new, stop, ask, verb="Edited" if request else "Fetched again"))


def insert_code(session: Session, after: str, code: str, stop: threading.Event, *, ask: bool = False) -> Done:
    if not code.strip():
        raise InputError("The cell is empty.")
    return _insert(session, after, ev.Cell(code=code, origin="typed", status="ok"), stop, ask)


def insert_action(
    session: Session,
    after: str,
    action: Action,
    stop: threading.Event,
    *,
    ask: bool = False,
    answers: ev.StoredFile | None = None,
) -> Done:
    remember(session, action)
    recipe = action.recipe(unused_result_name(session, action))
    cell = ev.Cell(code="", origin="click", status="ok", title=action.name, recipe=recipe, answers=answers)
    return _insert(session, after, cell, stop, ask)


def unused_result_name(session: Session, action: Action) -> str:
    """A name for its result that no step, earlier or later, uses for something else."""
    if not isinstance(action, TableAction) or action.result.strip() or not action.usual_name():
        return ""
    cells = [event.body for event in ev.of_kind(items_of(session.log), ev.Cell)]
    names = {variable.name for cell in cells for variable in cell.changed}
    names |= {str(cell.recipe.get("result")) for cell in cells if cell.recipe}
    return action.result_name(replace(clicking.scope(session), names=frozenset(names)))


def duplicate(session: Session, step: str, stop: threading.Event, *, ask: bool = False) -> Done:
    """A copy just after it. A click that makes a table of its own makes another."""
    cell = find(items_of(session.log), step)[1].body
    if action := action_behind(cell):
        if isinstance(action, TableAction) and action.result != action.table and action.usual_name():
            action = action.model_copy(update={"result": ""})
        return insert_action(session, step, action, stop, ask=ask, answers=cell.answers)
    origin = "typed" if cell.call_id and cell.origin != "load" else cell.origin
    copy = ev.Cell(
        code=cell.code,
        origin=origin,
        status="ok",
        title=cell.title,
        notes=cell.notes,
        recipe=cell.recipe,
        query=cell.query,
        answers=cell.answers,
    )
    return _insert(session, step, copy, stop, ask)


def delete(session: Session, step: str, stop: threading.Event, *, ask: bool = False) -> Done:
    items = items_of(session.log)
    position, cell = find(items, step)
    items[position : position + 1] = _in_its_place(cell, "deleted")
    label = f"Deleted “{title_of(session.log, cell)}”"
    return rewrite(session, label, items, stop, changed=position, ask=ask)


def move(session: Session, step: str, after: str | None, stop: threading.Event, *, ask: bool = False) -> Done:
    """To just after another step or, with None, to the start."""
    items = items_of(session.log)
    position, cell = find(items, step)
    if after == step:
        raise InputError("A step cannot be moved to after itself.")
    items[position : position + 1] = _in_its_place(cell, "moved")
    target = 0 if after is None else _after(items, after)
    items.insert(target, out_of_turn(cell))
    label, first = f"Moved “{title_of(session.log, cell)}”", min(position, target)
    return rewrite(session, label, items, stop, changed=first, ask=ask)


def rename(session: Session, step: str, name: str) -> None:
    """While writing. Nothing is run. No name gives the step its own title back."""
    log, name = session.log, clean_title(name)
    _, cell = find(items_of(log), step)
    if name != (old := name_of(log, cell.seq)):
        waiting, label = waiting_of(log), f"Renamed “{title_of(log, cell)}”"
        change = waiting.change if waiting else ev.Changed(label="", before=None)
        seqs = tuple(event.seq for event in waiting.events) if waiting else ()
        log.attach(cell.seq, ev.CellNamed(name=name))
        new = {
            "label": label,
            "before": log.head,
            "waiting": seqs,
            "place": waiting and waiting.place,
            "renamed": (cell.seq, old),
        }
        log.append(change.model_copy(update=new))


def run_outstanding(session: Session, stop: threading.Event) -> Done:
    """Runs the steps that wait, and those whose variables are not here, as after an import."""
    items, waiting = items_of(session.log), waiting_of(session.log)
    if not waiting and not absent_cells(session.log):
        raise InputError("Every step has run already.")
    changed = find(items, step_id(waiting.cells[0]))[0] if waiting and waiting.cells else len(items)
    return rewrite(session, "Ran the remaining steps", items, stop, changed=changed)


def drop_waiting(session: Session) -> None:
    """While writing."""
    if waiting_of(session.log):
        session.log.append(ev.Changed(label="Deleted the waiting steps", before=session.log.head))


def _edit(
    session: Session, step: str, new: dict[str, Any], stop: threading.Event, ask: bool, verb: str = "Edited"
) -> Done:
    items = items_of(session.log)
    position, cell = find(items, step)
    same = {"step": step, "replay_of": cell.seq, "status": "ok", "outputs": (), "kernel_lost": False}
    items[position] = replace(cell, seq=NEW, body=cell.body.model_copy(update=same | new))
    label = f"{verb} “{title_of(session.log, cell)}”"
    return rewrite(session, label, items, stop, changed=position, own=position, ask=ask)


def _insert(session: Session, after: str, cell: ev.Cell, stop: threading.Event, ask: bool) -> Done:
    items = items_of(session.log)
    position = _after(items, after)
    new = ev.Event(NEW, None, time.time(), cell.model_copy(update={"step": new_step_id()}))
    items.insert(position, new)
    label = f"Inserted “{title_of(session.log, new)}”"
    return rewrite(session, label, items, stop, changed=position, own=position, ask=ask)


def _after(items: Sequence[Item], step: str) -> int:
    """Where a step goes to follow that one. After a turn's last cell, it follows the answer too."""
    start = find(items, step)[0] + 1
    for position, item in enumerate(items[start:], start):
        if isinstance(item.body, ev.Cell) and item.body.call_id:
            return start
        if isinstance(item.body, ev.Cell | ev.UserMessage | ev.FileAdded | ev.Prose):
            return position
    return len(items)


def _in_its_place(cell: CellEvent, fate: str) -> list[Item]:
    """Every tool call needs a result."""
    if not cell.body.call_id:
        return []
    text = f"The user has since {fate} this step."
    result = ev.ToolResult(call_id=cell.body.call_id, name="run_python", text=text, failed=True)
    return [ev.Event(NEW, None, cell.at, result, cell.agent)]
