"""One step of the conversation: a question with its answer, or a cell of the user's own."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from services.agent.number_check.check import check_answer
from services.agent.progress import Turn, turn_of
from services.session.blocks import Block
from services.session.session import Session
from services.session.steps import waiting_of
from services.store import events as ev
from services.store.usage import usage_of
from services.transcripts.reviews import original_of

from ..actions.chart_selection import selectable, selection_actions
from ..data.added_files import added_files
from ..data.load_notes import load_notes
from ..outputs.cell import outdated_notice, show_cell
from ..outputs.number_sources import checked_figures
from ..outputs.plan import show_plan
from ..outputs.row_account import row_account
from ..outputs.tool_result import show_tool_result
from ..shell.partial_runs import remove
from ..widgets.text import dotted, plain, prose, typed
from .ending import show_ending
from .notices import show_restored
from .package_offer import package_offer
from .rating import rate_answer
from .step_actions import step_actions

AVATARS = {
    "user": ":material/person:",
    "assistant": ":material/query_stats:",
    "load": ":material/table:",
    "click": ":material/touch_app:",
}


class Step:
    """Draws a block as it grows, each event once."""

    def __init__(self, session: Session, place: DeltaGenerator, first: int) -> None:
        self.session = session
        self.first = first
        """The number of its first event."""
        self.box = place.container(key=f"block-{first}")
        self.block: Block = []
        self.closed = False
        """Its turn's ending is drawn, so no event can be added."""
        self._own: DeltaGenerator | None = None
        self._answer: DeltaGenerator | None = None
        self._plan: DeltaGenerator | None = None
        self._actions: tuple[DeltaGenerator, bool] | None = None

    def extend(self, block: Block, *, idle: bool) -> None:
        """`block` begins with the events that are drawn already."""
        new, self.block = block[len(self.block) :], block
        for event in new:
            if event is block[0] and isinstance(event.body, ev.UserMessage):
                with self.box.chat_message("user", avatar=AVATARS["user"]):
                    typed(event.body.text)
            elif not isinstance(event.body, ev.Changed):
                with self._message(event):
                    self._show(event, idle=idle)

    def close(self, latest: Turn, notes: str, *, idle: bool) -> None:
        """Draws how its turn ended, unless that turn is still running."""
        session, block = self.session, self.block
        spoken = [event for event in block if event.agent]
        if self.closed or not spoken:
            return
        asked = isinstance(block[0].body, ev.UserMessage)
        turn = Turn(block) if asked else turn_of(session.log.line_to(block[-1].seq))
        is_latest = spoken[-1] is next((event for event in reversed(latest.events) if event.agent), None)
        ending = turn.ending
        if is_latest and not idle and not ending:
            return
        self.closed = True
        with self._message(spoken[-1]):
            answered = bool(ending and ending.outcome == "answered")
            if answered:
                figures = check_answer(session.log, turn, notes)
                row_account(session.log, turn, figures)
                checked_figures(session.log, turn, figures)
            show_ending(session, ending, latest=is_latest and idle and not waiting_of(session.log))
            originals = [session.log.event(original_of(session.log, event.seq)) for event in turn.events]
            if ending and (usage := usage_of(originals)).calls:
                replies = list(ev.of_kind(originals, ev.Reply))
                models = {event.body.call.model: None for event in replies if event.body.call}
                with st.container(horizontal=True, vertical_alignment="center"):
                    if answered:
                        rate_answer(session.log, replies[-1])
                    waiting = is_latest and ending.outcome == "waiting"
                    st.caption(dotted(waiting and "Waiting for your approval", ", ".join(models), usage))

    def offer_actions(self, *, latest: bool) -> None:
        """The row under the step. It is drawn anew when the step is no longer the latest."""
        if self._actions and self._actions[1] == latest:
            return
        if self._actions:
            remove(self._actions[0])
        self._actions = (self.box.container(), latest)
        with self._actions[0]:
            step_actions(self.session, self.block, latest=latest, idle=True)

    def _message(self, event: ev.Event[ev.Body]) -> DeltaGenerator:
        # A cell that was run while a turn waited is followed by the rest of that turn.
        if self._answer is None and (event.agent or isinstance(self.block[0].body, ev.UserMessage)):
            self._answer = self.box.chat_message("assistant", avatar=AVATARS["assistant"])
        if self._answer is not None:
            return self._answer
        if self._own is None:
            origin = next((cell.body.origin for cell in ev.of_kind(self.block, ev.Cell)), "load")
            self._own = self.box.chat_message(origin, avatar=AVATARS.get(origin, ":material/code:"))
        return self._own

    def _show(self, event: ev.Event[ev.Body], *, idle: bool) -> None:
        session = self.session
        match event.body:
            case ev.Reply() as reply:
                _show_reply(reply)
            case ev.Cell():
                _show_cell(session, next(ev.of_kind([event], ev.Cell)), idle=idle)
            case ev.Plan(steps=steps) if event is ev.last_of(self.block, ev.Plan):
                if self._plan is not None:
                    remove(self._plan)
                self._plan = st.container()
                with self._plan:
                    show_plan(steps)
            case ev.ToolResult() as result:
                show_tool_result(result, turn_of(session.log.line_to(event.seq), event.thread).events)
            case ev.ApprovalAnswered() as answer:
                verdict = "You approved" if answer.approved else "You rejected"
                edits = " with edits" if answer.code or answer.steps else ""
                st.caption(plain(f"{verdict} it{edits}{': ' + answer.feedback if answer.feedback else '.'}"))
            case ev.Restored():
                show_restored(session, next(ev.of_kind([event], ev.Restored)), idle=idle)
            case ev.FileAdded(unloaded=True) as added:
                added_files(session, added, event.seq)
            case ev.FileAdded(name=name, credit=credit) if credit or not ev.last_of(self.block, ev.Cell):
                st.caption(plain(f"Source: {credit}" if credit else f"Added {name}"))
            case ev.PackagesInstalled(pins=pins):
                st.caption(plain(f"Installed for this session: {', '.join(pins)}"))
            case ev.Prose(text=text):
                prose(text)
        if summaries := session.log.asides(event.seq, ev.Summary):
            with st.expander("The analyst's summary up to here", icon=":material/summarize:", type="compact"):
                prose(summaries[-1].body.text, quiet=True)


def _show_reply(reply: ev.Reply) -> None:
    if reply.reasoning:
        with st.expander("Reasoning", type="compact"):
            prose(reply.reasoning, quiet=True)
    if reply.call and reply.call.retries:
        with st.expander(f"The request took {len(reply.call.retries) + 1} attempts", type="compact"):
            typed("\n".join(reply.call.retries), quiet=True)
    if reply.text:
        outdated_notice(reply)
        prose(reply.text)


def _show_cell(session: Session, event: ev.Event[ev.Cell], *, idle: bool) -> None:
    on_select = partial(selection_actions, session, event) if selectable(event) else None
    show_cell(session, event, on_select=on_select, accounted=True)
    if event.body.reads_file:
        load_notes(session, event)
    if idle:
        package_offer(session, event)
