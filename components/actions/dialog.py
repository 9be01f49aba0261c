"""An action's form beside a preview of its result and the code that it will run."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from services.data import clicking
from services.data.actions import Action, Scope, Table, TableAction, Written, action_from
from services.data.actions.ask_model import AskModel
from services.data.actions.charts import Chart
from services.data.actions.rows import Filter
from services.data.form_defaults import draft
from services.data.inspection import State
from services.errors import NotewrightError
from services.every_row.survey import AT_THE_END, Place
from services.session.meanings import said_in
from services.session.session import Session
from services.store.events import WARNING

from ..charts.editor import chart_editor
from ..outputs.cell import show_notes
from ..outputs.cell_outputs import show_sentences
from ..outputs.chart import show_chart
from ..outputs.table import show_table
from ..shell.context import show_started, start
from ..shell.open_dialog import lasting_dialog
from ..widgets.text import plain, show_error
from .fields import Form
from .model_form import choose_model, has_model, trial_and_run, with_last_question


@dataclass(frozen=True)
class Placement:
    """Where in the list of steps a form's action goes, if not at the end."""

    state: Callable[[], State]
    submit: Callable[[Action], bool] | None
    caption: str
    result_name: Callable[[Action], str] = lambda _: ""
    """For an automatic name, where the later steps have a say in it."""
    place: Place = AT_THE_END
    """For a step that asks a model, which has calls to make before it can be submitted."""


def run(session: Session, action: Action) -> bool:
    return start(session, partial(clicking.run_action, session, action))


def open_form(
    session: Session, kind: type[Action], values: Mapping[str, Any], placement: Placement | None = None
) -> None:
    """`values` names the table, and any fields to start from."""
    if issubclass(kind, Chart):
        dialog = lasting_dialog("Chart", width=1500, icon=":material/bar_chart:")
    else:
        dialog = lasting_dialog(kind.name, width="large", icon=f":material/{kind.icon}:")
    dialog(action_form)(session, kind, values, f"form-{secrets.token_hex(4)}", placement)


def action_form(
    session: Session,
    kind: type[Action],
    values: Mapping[str, Any],
    key: str,
    placement: Placement | None = None,
) -> None:
    try:
        state = placement.state() if placement else session
    except NotewrightError as error:
        show_error(error)
        return
    scope = clicking.scope(state)
    if kind is AskModel:
        _model_form(session, state, scope, values, key, placement)
        return
    if placement:
        st.caption(placement.caption)
    submit = (placement and placement.submit) or partial(run, session)
    if issubclass(kind, Chart):
        chart_editor(state, kind, values, key, submit=submit, ask_filter=partial(_ask_filter, state, scope))
        return
    left, right = st.columns([2, 3], gap="large")
    action, wanting = None, ""
    try:
        with left:
            action, wanting = _ask(state, scope, kind, values, key, placement)
        cell = clicking.written(state, action) if action else None
    except NotewrightError as error:
        right.warning(plain(error), icon=":material/warning:")
        return
    if action is None or cell is None:
        right.info(plain(wanting), icon=":material/info:")
        return
    with right:
        with st.container(horizontal=True, vertical_alignment="center", key=f"preview-head-{key}"):
            title = "Preview" if cell.title == kind.name else cell.title
            st.markdown(f"**{plain(title)}**", width="stretch")
            button = partial(
                st.container(width="content").empty().button,
                "Run",
                type="primary",
                icon=":material/play_arrow:",
            )
        # Drawn before the preview, so that nobody has to wait for a slow one.
        if button(key=f"{key}-run"):
            submit(action)
            show_started()
        show_notes(note for note in cell.notes if note.startswith(WARNING))
        if not _preview(state, action, cell, key):
            button(key=f"{key}-cannot-run", disabled=True)
        show_notes(note for note in cell.notes if not note.startswith(WARNING))
        with st.expander("Code", expanded=True, type="compact"):
            st.code(cell.code, language="python", wrap_lines=True)


def _model_form(
    session: Session,
    state: State,
    scope: Scope,
    values: Mapping[str, Any],
    key: str,
    placement: Placement | None,
) -> None:
    edits = placement.place.edits if placement else None
    if edits or not placement:
        values = st.session_state.setdefault(f"{key}-start", with_last_question(session, values, edits))
    if not has_model(str(values.get("model", ""))):
        return
    left, right = st.columns([2, 3], gap="large")
    try:
        with left:
            action, wanting = _ask(state, scope, AskModel, values, key, placement)
            model = choose_model(session, str(values.get("model", "")), key)
    except NotewrightError as error:
        right.warning(plain(error), icon=":material/warning:")
        return
    with right:
        if isinstance(action, AskModel):
            place = placement.place if placement else AT_THE_END
            trial_and_run(session, action.model_copy(update={"model": model}), place, key)
        else:
            st.info(plain(wanting), icon=":material/info:")


def _ask(
    state: State,
    scope: Scope,
    kind: type[Action],
    values: Mapping[str, Any],
    key: str,
    placement: Placement | None,
) -> tuple[Action | None, str]:
    names = list(scope.tables)
    # A step that is reopened may name a table that an earlier change took away.
    gone = values["table"] not in names
    table = scope.table(names[-1] if gone and names else values["table"])
    if (gone or len(names) > 1) and kind.group != "SQL":
        table = scope.table(st.selectbox("Table", names, names.index(table.name), key=f"{key}-table"))
    first = draft(kind, scope, table) | (dict(values) if placement or table.name == values["table"] else {})
    form = Form(state, scope, table)
    fields = form.fields(kind, first, f"{key}-{table.name}") | {"table": table.name}
    if kind.group == "SQL":
        _list_tables(scope)
    if form.wanting:
        return None, form.wanting[0]
    action = action_from(kind.key, fields)
    if isinstance(action, TableAction):
        usual = action.result_name(scope)
        own = values.get("result", "")
        kept = (action.usual_name() and own) or (placement and placement.result_name(action)) or ""
        name = st.text_input("Name of the result", own, key=f"{key}-result", placeholder=kept or usual)
        action = action.model_copy(update={"result": name or kept})
        if (result := action.result_name(scope)) in scope.tables:
            st.caption(plain(f"This replaces {result}. Type a new name to keep both."))
    return action, ""


def _ask_filter(
    state: State, scope: Scope, table: Table, start: Mapping[str, Any], key: str
) -> tuple[dict[str, Any], list[str]]:
    form = Form(state, scope, table)
    return form.fields(Filter, start, key), form.wanting


def _list_tables(scope: Scope) -> None:
    for table in scope.tables.values():
        names = ", ".join(column.name for column in table.columns[:40]) + ", …" * (len(table.columns) > 40)
        st.caption(f"**{plain(table.name)}**: {plain(names)}")


def _preview(state: State, action: Action, cell: Written, key: str) -> bool:
    """Returns False if it shows that the cell would fail."""
    try:
        with st.spinner("Working out a preview"):
            preview = clicking.preview(state, action)
    except NotewrightError as error:
        st.warning(plain(f"There is no preview. {error}"), icon=":material/warning:")
        return True
    shown = preview.shown
    show_sentences(shown.text)
    if shown.error:
        show_error(shown.error)
    try:
        if shown.chart:
            show_chart(shown.chart, key=f"{key}-chart", alt="Preview of the chart", height=380, export=False)
        if shown.table:
            source, result = clicking.scope(state).tables.get(action.table), cell.recipe["result"]
            columns = source.columns if source else ()
            meanings = {one.name: one.meaning for one in columns} | said_in(cell.recipe).get(result, {})
            # In a wide table, the columns that a step adds would be out of sight.
            old = {one.name for one in columns} if result == action.table and len(columns) > 5 else ()
            show_table(
                shown.table.model_dump(),
                key=f"{key}-preview",
                rows_shown=6,
                meanings=meanings,
                last=old,
                preview=True,
            )
    except (ValueError, TypeError, AttributeError, OSError):  # The kernel's answer is untrusted.
        st.caption("The preview could not be drawn.")
    if preview.rows_used:
        st.caption(
            f"This preview uses only the first {preview.rows_used:,} rows. Run is not limited to them."
        )
    return not shown.error or preview.rows_used is not None
