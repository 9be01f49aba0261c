"""Under an answer: the rows that it rests on, and any that were dropped or repeated on the way."""

import html
import itertools

import streamlit as st

from services.agent.number_check.check import Checked
from services.agent.progress import Turn
from services.agent.rows_behind import rows_behind
from services.session.row_paths import Path
from services.store.events import WARNING, Cell, of_kind
from services.store.log import Log

from ..widgets.text import plain
from .cell import show_notes
from .cell_outputs import is_rich, show_warning


def row_account(log: Log, turn: Turn, figures: list[Checked]) -> None:
    account = rows_behind(log, turn, figures)
    cells = (event.body for event in of_kind(turn.events, Cell))
    above = {note for cell in cells if any(map(is_rich, cell.outputs)) for note in cell.notes}
    for text in (note.text for note in account.notes if note.warns):
        if text in above:
            st.caption(f":orange[:material/warning:] {plain(text.removeprefix(WARNING))}")
        else:
            show_warning(text)
    quiet = [note.text for note in account.notes if not note.warns]
    if not account.paths and not quiet:
        return
    with st.expander(
        f"Rows behind this answer{_outline(account.paths)}", icon=":material/conversion_path:", type="compact"
    ):
        for path in account.paths:
            st.html(_drawn(path))
        show_notes(quiet)


def _outline(paths: tuple[Path, ...]) -> str:
    if any(path.stages[-1].rows is None for path in paths):
        return ""
    counts = {tuple(rows for rows, _ in itertools.groupby(_counts(path))) for path in paths}
    return f" ({' → '.join(f'{rows:,}' for rows in counts.pop())})" if len(counts) == 1 else ""


def _counts(path: Path) -> list[int]:
    return [stage.rows for stage in path.stages if stage.rows is not None]


def _drawn(path: Path) -> str:
    lines, before = [], None
    for stage in path.stages:
        change = stage.rows - before if stage.rows is not None and before is not None else 0
        cells = [
            stage.label,
            f"{change:+,}".replace("-", "−") * bool(change),
            "not counted" if stage.rows is None else f"{stage.rows:,}",
        ]
        lines.append(f"<li>{''.join(f'<span>{html.escape(cell)}</span>' for cell in cells)}</li>")
        before = stage.rows
    return f'<ol class="nw-path" aria-label="Rows at each stage">{"".join(lines)}</ol>'
