"""Trying a query, clicked or typed, and making a step of it."""

import threading
from dataclasses import dataclass
from functools import partial

import streamlit as st

from services.data.names import variable_name
from services.errors import InputError
from services.replay import changes
from services.session.session import Session
from services.session.updates import Working
from services.sources.databases.building import Built, sql_of
from services.sources.databases.connections import Database
from services.sources.databases.fetching import PREVIEW_ROWS, Preview, preview
from services.sources.databases.guard import admitted
from services.sources.databases.queries import Request, run_query
from services.sources.databases.repeats import warnings_on
from services.sources.databases.schemas import Schema, Table
from services.store import events as ev
from services.wording import counted, some_names

from ..outputs.cell import show_notes
from ..outputs.table import show_table
from ..shell.context import desk, ensure_session, show_problems, start, telling
from ..widgets.editor import sql_editor
from ..widgets.text import plain, show_error
from .query_form import QueryForm
from .waiting import asked, forget, show_waiting

UNASKED_ROWS = 1_000_000
"""A filter or a grouping on more rows than this is previewed only on request, to spare the server."""
_LOADING = "query-loading"


@dataclass(frozen=True)
class Place:
    database: Database
    schema: Schema
    session: Session | None
    step: str = ""
    query: ev.Query | None = None
    """That of the step which is being edited."""

    @property
    def key(self) -> str:
        # A step keeps its id in a branch or a refresh, where it may have another query.
        return (
            f"query-{self.database.name!a}-{self.step}{self.session.id if self.session and self.step else ''}"
        )

    @property
    def verb(self) -> str:
        return "Update the step" if self.query else "Load it"


def leave_if_loaded() -> None:
    """A query that fails keeps the user here, with all that they chose."""
    work = st.session_state.get(_LOADING)
    if work and work.done and not work.error:
        del st.session_state[_LOADING]
        if not work.stop.is_set():
            st.switch_page("pages/workbench.py")


def by_clicking(place: Place, table: Table) -> None:
    database, stored = place.database, place.query and place.query.built
    earlier = Built.model_validate(stored) if stored else None
    key, start_from = (
        f"{place.key}-{table.label!a}",
        earlier if earlier and earlier.table == table.label else Built(table=table.label),
    )
    form = QueryForm(database, place.schema, table, start_from, key)
    if gone := [f"“{one}”" for one in start_from.labels if one not in form.reached]:
        said = (
            f"The step used {some_names(gone)}, which the database no longer has. That choice is blank below."
        )
        st.warning(plain(said), icon=":material/warning:")
    is_settled = not gone or st.checkbox("I have chosen another column, or want none", key=f"{key}-settled")
    built = form.ask()
    try:
        sql = sql_of(built, place.schema, database.engine)
        first_rows = sql_of(built, place.schema, database.engine, PREVIEW_ROWS + 1)
    except InputError as error:
        st.info(plain(error), icon=":material/info:")
        return
    with st.expander("SQL", icon=":material/code:", type="compact"):
        st.code(sql, language="sql")
        st.button("Go on in the SQL editor", size="small", on_click=_to_editor, args=(place, sql))
    is_light = not (built.filters or built.groups or built.measures or table.is_view)
    unasked = is_light or (not table.is_view and (table.rows or 0) <= UNASKED_ROWS)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        into = _name_field(place, table.name, key)
        if st.button(place.verb, type="primary", disabled=_is_loading() or not is_settled, key="load-query"):
            _load(
                place, Request(database.name, sql, into, built.model_dump(mode="json", exclude_defaults=True))
            )
        if not unasked and st.button("Preview"):
            forget("preview")
            st.session_state["previewed"] = first_rows
    _show_loading()
    if unasked or st.session_state.get("previewed") == first_rows:
        _show_preview(place, first_rows)
    else:
        forget("preview")


def by_typing(place: Place) -> None:
    database, key = place.database, f"{place.key}-sql"
    into = _name_field(place, "result", key)
    tables = {label: [one.name for one in table.columns] for label, table in place.schema.tables.items()}
    number, sql = st.session_state.get(f"{key}-start", (0, place.query.sql if place.query else ""))
    names = {"grammar": database.engine.grammar, "tables": tables}
    trying, keeping = sql_editor(sql, names, key=f"{key}-{number}", keep=place.verb, disabled=_is_loading())
    if trying is not None:
        forget("preview")
        st.session_state.pop(_LOADING, None)
        st.session_state[f"{key}-tried"] = trying
    if keeping is not None:
        st.session_state.pop(f"{key}-tried", None)
        _load(place, Request(database.name, keeping, into))
    _show_loading()
    if (tried := st.session_state.get(f"{key}-tried")) is not None:
        _show_preview(place, tried)


def _to_editor(place: Place, sql: str) -> None:
    key = f"{place.key}-sql-start"
    st.session_state[key] = st.session_state.get(key, (0, ""))[0] + 1, sql
    st.session_state[f"{place.key}-way"] = "sql"


def _name_field(place: Place, usual: str, key: str) -> str:
    taken = place.session.variables if place.session else {}
    start_with = place.query.into if place.query else variable_name(usual, taken)
    name = st.text_input("Name of the table", start_with, key=f"{key}-into-{start_with}", width=240).strip()
    if name in taken and name != start_with:
        st.caption(plain(f"It will take the place of the session's {name}."), width="content")
    return name


def _load(place: Place, request: Request) -> None:
    if _is_loading():
        return
    with telling():
        session = place.session or ensure_session()
        editing = partial(changes.edit_query, session, place.step, request, ask=True)
        if start(session, editing if place.query else partial(run_query, session, request)):
            st.session_state[_LOADING] = session.work
            st.rerun()


def _is_loading() -> bool:
    return bool((work := st.session_state.get(_LOADING)) and not work.done)


def _show_loading() -> None:
    with st.container():
        show_problems()
        if (work := st.session_state.get(_LOADING)) and work.done and work.error:
            show_error(work.error)
        elif work:
            show_waiting(work)


def _show_preview(place: Place, sql: str) -> None:
    database, settings = place.database, desk().settings

    def working(stop: threading.Event) -> Working[tuple[Preview, list[str]]]:
        query = admitted(sql, database.engine)
        return (yield from preview(database, query, settings, stop)), warnings_on(query.tree, place.schema)

    tried = asked("preview", (database, sql), working)
    if tried.error:
        show_error(tried.error)
        st.button("Try again", on_click=forget, args=("preview",), key="preview-again")
    elif tried.answer:
        first, warnings = tried.answer
        show_notes(ev.WARNING + one for one in warnings)
        rows = counted(first.table["rows"], "row")
        st.caption(
            f"The first {rows}. Loading fetches all of them." if first.more else f"All of the result: {rows}."
        )
        show_table(first.table, key="query-preview", rows_shown=10, sized=False, preview=True)
        show_notes(first.notes)
