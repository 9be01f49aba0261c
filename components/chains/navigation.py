"""Moving between the views of the Chains page, which the URL names, and starting runs from any of them."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from services.chains import library
from services.chains.progress import RunProgress
from services.chains.runs import advance
from services.session.desk import Desk
from services.session.session import Session

from ..shell.context import desk, hub, start
from ..shell.double_clicks import once
from ..widgets.text import plain

BADGES = {
    "pending": "gray-badge[Not started]",
    "running": "blue-badge[:material/sync: Running]",
    "finished": "green-badge[:material/check: Finished]",
    "waiting": "orange-badge[:material/pending: Waiting for review]",
    "stopped": "orange-badge[:material/pause: Stopped]",
    "unfinished": "orange-badge[:material/pause: Unfinished]",
    "interrupted": "orange-badge[:material/pause: Interrupted]",
    "warned": "orange-badge[:material/warning: Finished with a warning]",
    "rejected": "orange-badge[:material/block: Rejected]",
    "skipped": "gray-badge[:material/redo: Skipped]",
    "failed": "red-badge[:material/error: Failed]",
}


def badge_of(progress: RunProgress) -> str:
    return BADGES["warned" if progress.state == "finished" and progress.warnings else progress.state]


def close_dialog_of_other_view() -> None:
    """The browser's Back and Forward change the view without `go`."""
    view = [st.query_params.get(name) for name in ("chain", "run", "batch")]
    if st.session_state.get("chain-view") != view:
        st.session_state.pop("chain-dialog", None)
    st.session_state["chain-view"] = view


def go(**place: str) -> None:
    """`chain=`, `run=` or `batch=` an id. With none, the list. Use it in a callback, or rerun after it."""
    st.session_state.pop("chain-dialog", None)
    st.query_params.from_dict(place)


def header() -> DeltaGenerator:
    """The row of a view's title and buttons."""
    return st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="chain-header")


def heading(title: str, back: str, **place: str) -> None:
    """The start of a view's header row."""
    st.button(
        "Back",
        icon=":material/arrow_back:",
        type="tertiary",
        help=back,
        on_click=go,
        kwargs=place,
        key="back",
    )
    st.header(plain(title.strip() or "Untitled chain"), anchor=False, width="stretch")


def carry_on(run: Session) -> None:
    own, toolbox = desk(), hub().mcp.toolbox()
    start(run, lambda stop: advance(own, run, stop, toolbox))


def begin(request: object, create: Callable[[Desk], Session], chain_id: str | None) -> None:
    """Starts a new run and opens it. `request` tells it from any other that could be asked for."""
    own, toolbox = desk(), hub().mcp.toolbox()

    def started() -> str:
        run = create(own)
        if chain_id:
            library.add_run(own, chain_id, run.id)
        run.start(lambda stop: advance(own, run, stop, toolbox))
        return run.id

    go(run=once(request, started))
