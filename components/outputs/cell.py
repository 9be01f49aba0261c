"""One cell in the conversation."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import PurePosixPath

import streamlit as st

from services.kernels.folder import safe_name
from services.replay.answers import OUTDATED
from services.session.notes import name_of
from services.session.row_notes import is_row_note
from services.session.session import Session
from services.session.steps import waiting_of
from services.store.events import WARNING, Body, Cell, Event, Reply, Stream, WrittenFile
from services.store.log import Log
from services.wording import counted, size_text

from ..widgets.text import plain
from .cell_outputs import OnSelect, is_rich, show_outputs, show_warning
from .chart import under_heading


def show_cell(
    session: Session, event: Event[Cell], *, on_select: OnSelect | None = None, accounted: bool = False
) -> None:
    """With a button for each file that it wrote."""
    show_result(session.log, event, on_select=on_select, accounted=accounted)
    if event.body.files:
        with st.container(horizontal=True):
            for position, file in enumerate(event.body.files):
                st.download_button(
                    f"{plain(file.path)} ({size_text(file.size)})",
                    _content(session, file),
                    file_name=safe_name(PurePosixPath(file.path).name),
                    mime="application/octet-stream",
                    icon=":material/download:",
                    on_click="ignore",
                    key=f"cell-{session.id}-{event.seq}-file-{position}",
                )


def show_result(
    log: Log, event: Event[Cell], *, on_select: OnSelect | None = None, accounted: bool = False
) -> None:
    """Tables and charts lead. A typed cell shows its code; other code, and an agent's raw output, is folded.

    Where the rows are `accounted` for under the answer, the row notes of such a folded cell are folded with it.
    """
    cell, blobs, key = event.body, log.blobs, f"cell-{log.id}-{event.seq}"
    leading = cell.outputs
    heading = name_of(log, event.seq) or cell.title
    if heading:
        st.markdown(f"**{plain(heading)}**")
    if cell.query:
        lines = cell.query.sql.count("\n")
        st.code(cell.query.sql, language="sql", wrap_lines=True, height=170 if lines > 6 else "content")
    unseen = accounted and cell.origin == "agent" and not any(map(is_rich, cell.outputs))
    notes = [note for note in cell.notes if not (unseen and is_row_note(note))]
    if cell.origin == "typed":
        st.code(cell.code)
    else:
        folded = [output for output in cell.outputs if cell.origin == "agent" and not is_rich(output)]
        leading = tuple(output for output in cell.outputs if cell.origin != "agent" or is_rich(output))
        label = "Code and output" if folded else "Code"
        if cell.failure and folded:
            label = f"A cell failed: {plain(cell.failure.name)}"
        with st.expander(
            label, icon=":material/error:" if cell.failure else ":material/code:", type="compact"
        ):
            st.code(cell.code)
            show_outputs(blobs, folded, key=f"{key}-raw")
            show_notes(note for note in cell.notes if note not in notes)
    show_notes(note for note in notes if note.startswith(WARNING))
    printed = [output.text for output in leading if isinstance(output, Stream)]
    with under_heading(heading or "", [*cell.notes, *printed]):
        show_outputs(blobs, leading, key=key, on_select=on_select, cell=cell)
    if cell.mishap:
        st.warning(cell.mishap, icon=":material/warning:")
    if not cell.reads_file:
        show_notes(note for note in notes if not note.startswith(WARNING))


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        if note.startswith(WARNING):
            show_warning(note)
        else:
            st.caption(plain(note))


def outdated_notice(body: Body) -> None:
    """Above an answer whose cells have since given other results."""
    if isinstance(body, Reply) and body.outdated:
        st.warning(OUTDATED, icon=":material/update:")


def waiting_notice(log: Log) -> None:
    """For where the waiting steps themselves are not in view."""
    if (waiting := waiting_of(log)) and (count := len(waiting.cells)):
        st.warning(
            f"{counted(count, 'step')} of “{plain(log.row.title or 'this session')}” "
            f"{'has' if count == 1 else 'have'} not run since an earlier one was changed.",
            icon=":material/pending:",
        )


def _content(session: Session, file: WrittenFile) -> Callable[[], bytes]:
    def current() -> bytes:
        with session.folder.open(file.path) as source:
            return source.read()

    return partial(session.log.blobs.read, file.blob) if file.blob else current
