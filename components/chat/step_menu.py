"""What can be done to one step, on any page: edit, insert, duplicate, move, rename and delete."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from services.data import clicking
from services.data.actions import ACTIONS, Action
from services.data.loading import is_load
from services.every_row.survey import Place
from services.replay import changes
from services.replay.recipes import action_behind
from services.replay.rewriting import items_of
from services.session.session import Session
from services.session.steps import CellEvent, absent_cells, step_id
from services.store import events as ev
from services.wording import counted

from ..actions.dialog import Placement, action_form, open_form
from ..outputs.to_report import add_to_report
from ..shell.context import show_problems, start, telling
from ..shell.open_dialog import lasting_dialog
from ..widgets.dialogs import in_dialog
from ..widgets.editor import code_editor
from ..widgets.text import plain

LATER_STEPS = "The later steps then run again. Undo takes back the whole change."
_CHOICES = {
    "code": ":material/code: Edit as code",
    "again": ":material/play_arrow: Run again",
    "fetch": ":material/database: Fetch today's result",
    "insert_action": ":material/touch_app: Insert an action below",
    "insert_code": ":material/add: Insert code below",
    "duplicate": ":material/content_copy: Duplicate",
    "up": ":material/arrow_upward: Move up",
    "down": ":material/arrow_downward: Move down",
    "rename": ":material/label: Rename",
    "delete": ":material/delete: Delete",
}


def step_controls(
    session: Session, event: CellEvent, *, disabled: bool = False, edit_code: Callable[[], None] | None = None
) -> None:
    """Edit, More and Add to report, for a row of buttons. `edit_code` opens an editor in place of the usual dialog."""
    step, action = step_id(event), action_behind(event.body)
    key = f"{session.id}-{event.seq}"
    editor = edit_code or partial(_code_dialog, session, event)
    # A load is changed through its notes and its Reading options.
    load, has_form = is_load(event.body), bool(action and action.group != "Selection")
    if not load and st.button(
        "Edit", icon=":material/edit:", type="tertiary", key=f"edit-step-{key}", disabled=disabled
    ):
        if event.body.query:
            st.switch_page("pages/databases.py", query_params={"session": session.id, "step": step})
        elif action and has_form:
            reopen(session, step, action)
        else:
            editor()
    chosen = st.menu_button(
        "More",
        [one for one in _CHOICES if {"code": load or has_form, "fetch": event.body.query}.get(one, True)],
        format_func=_CHOICES.__getitem__,
        type="tertiary",
        key=f"step-menu-{key}",
        disabled=disabled,
    )
    add_to_report(session, [event], key=key, disabled=disabled)
    match chosen:
        case None:
            return
        case "code":
            editor()
        case "insert_action":
            _insert_action_dialog(session, step)
        case "insert_code":
            _insert_code_dialog(session, step)
        case "rename":
            _rename_dialog(session, event)
        case _:
            with telling():
                _at_once(session, event, chosen)
            st.rerun()


def change(session: Session, function: Callable[..., changes.Done], *arguments: Any) -> bool:
    """Starts one of `replay.changes`."""
    return start(session, lambda stop: function(session, *arguments, stop, ask=True))


def step_editor(session: Session, event: CellEvent, *, disabled: bool = False) -> bool:
    """Returns True once its code has been sent to run."""
    step, cell = step_id(event), event.body
    code = code_editor(cell.code, key=f"editor-{session.id}-{step}", disabled=disabled)
    above = sum(one.seq < event.seq for one in absent_cells(session.log))
    facts = [
        LATER_STEPS,
        f"{counted(above, 'step')} above it will run first." * bool(above),
        "Changed code is no longer tied to its form, or written afresh for new data." * bool(cell.recipe),
    ]
    st.caption(" ".join(facts))
    return bool(code and change(session, changes.edit_code, step, code))


def _at_once(session: Session, event: CellEvent, chosen: str) -> None:
    step = step_id(event)
    if chosen == "again":
        change(session, changes.edit_code, step, event.body.code)
    elif chosen == "fetch":
        change(session, changes.edit_query, step, None)
    elif chosen in ("duplicate", "delete"):
        change(session, changes.duplicate if chosen == "duplicate" else changes.delete, step)
    else:
        changes.find(items := items_of(session.log), step)
        order = [None, *map(step_id, ev.of_kind(items, ev.Cell))]
        target = order.index(step) + (1 if chosen == "down" else -2)
        if 0 <= target < len(order):
            change(session, changes.move, step, order[target])
        else:
            st.toast(f"It is the {'last' if chosen == 'down' else 'first'} step already.")


def reopen(session: Session, step: str, action: Action) -> None:
    placement = Placement(
        partial(changes.state_at, session, step),
        partial(change, session, changes.edit_action, step),
        f"The preview uses the tables as they were before this step. {LATER_STEPS}",
        place=Place(edits=step),
    )
    open_form(session, type(action), action.model_dump(mode="json"), placement)


@lasting_dialog("Edit the code", width="large")
def _code_dialog(session: Session, event: CellEvent) -> None:
    if step_editor(session, event):
        st.rerun()
    show_problems()


@lasting_dialog("Insert code", width="large")
def _insert_code_dialog(session: Session, after: str) -> None:
    code = code_editor("", key=f"insert-{session.id}-{after}")
    st.caption(f"It runs with the variables as they are at that point. {LATER_STEPS}")
    if code and change(session, changes.insert_code, after, code):
        st.rerun()
    show_problems()


@lasting_dialog("Insert an action", width="large")
def _insert_action_dialog(session: Session, after: str) -> None:
    state = partial(changes.state_at, session, after, after=True)
    table = clicking.newest_table(state())
    if table is None:
        st.info("There is no table at that point yet.", icon=":material/info:")
        return
    key = st.selectbox(
        "Action",
        [key for key, kind in ACTIONS.items() if kind.group != "Selection"],
        index=None,
        format_func=lambda key: f"{ACTIONS[key].group}: {ACTIONS[key].name}",
        placeholder="Choose or type an action",
    )
    if key:
        placement = Placement(
            state,
            partial(change, session, changes.insert_action, after),
            f"The preview uses the tables as they are at that point. {LATER_STEPS}",
            partial(changes.unused_result_name, session),
            Place(follows=after),
        )
        action_form(session, ACTIONS[key], {"table": table}, f"insert-{after}-{key}", placement)


@lasting_dialog("Rename the step")
def _rename_dialog(session: Session, event: CellEvent) -> None:
    title = changes.title_of(session.log, event)
    with st.form("rename-step", border=False):
        name = st.text_input("Name", title, max_chars=200)
        st.caption(plain("Nothing runs again. Empty it to go back to the step's own title."))
        if st.form_submit_button("Rename", type="primary"):
            with in_dialog(), session.writing():
                if name != title:
                    changes.rename(session, step_id(event), name)
