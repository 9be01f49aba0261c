"""A repeat in a run: its earlier rounds folded away, the last one open, and how each ended."""

from collections.abc import Callable

import streamlit as st

from services.chains.chain import Repeat
from services.chains.progress import RunProgress, StepProgress
from services.chains.route import AGAIN, key_of
from services.chains.rules import in_words
from services.wording import counted

from ..widgets.text import plain, show_error
from .navigation import BADGES, go


def repeat_state(progress: RunProgress, repeat: Repeat) -> tuple[str, str]:
    """One of `BADGES`, and a few words on its rounds."""
    assert progress.route
    end, rounds = progress.latest[repeat.id], progress.route.rounds_of(repeat)
    if end.failure or (end.finished and end.finished.warning):
        return "failed" if end.failure else "warned", "Out of rounds"
    if end.finished:
        return "finished", counted(rounds, "round")
    if not rounds:
        return (
            end.state,
            "Skipped" if end.state == "skipped" else f"Up to {counted(repeat.max_rounds, 'round')}",
        )
    inside = {progress.steps[key].state for key in progress.route.latest[repeat.id].needs}
    state = next((one for one in ("failed", "waiting") if one in inside), "")
    return state or (
        "running" if progress.state == "running" else "unfinished"
    ), f"Round {rounds} of {repeat.max_rounds}"


def repeat_card(
    run_id: str,
    progress: RunProgress,
    repeat: Repeat,
    card: Callable[[StepProgress], None],
    chain_id: str | None,
) -> None:
    assert progress.route
    route, (state, note) = progress.route, repeat_state(progress, repeat)
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.markdown(
            f":material/repeat: **{plain(repeat.label.strip())}** &nbsp; :{BADGES[state]}", width="content"
        )
        st.caption(plain(f"{note} · until {in_words(repeat.until)}"), width="content")
    for number in range(1, route.latest[repeat.id].round + 1):
        end = progress.steps[key_of(repeat.id, number)]
        steps = [progress.steps[key] for key in route.visits[end.id].needs]
        if end.finished and end.finished.branch == AGAIN:
            label = plain(f"Round {number}: {end.finished.reason}")
            with st.expander(label, key=f"round-{run_id}-{end.id}", on_change="rerun") as folded:
                for step in steps if folded.open else ():
                    card(step)
            continue
        for step in sorted(steps, key=lambda step: step.review is None):
            card(step)
        if end.failure:
            show_error(end.failure)
        elif end.finished and end.finished.warning:
            st.warning(plain(end.finished.warning), icon=":material/warning:")
        elif end.finished:
            st.caption(plain(f"It ended in round {number}: {end.finished.reason}"))
    if chain_id and progress.state != "running":
        with st.container(key=f"chain-actions-{repeat.id}"):
            place = {"chain": chain_id, "step": repeat.id, "from": run_id}
            st.button(
                "Edit the repeat",
                icon=":material/edit:",
                type="tertiary",
                key=f"edit-{run_id}-{repeat.id}",
                on_click=go,
                kwargs=place,
            )
