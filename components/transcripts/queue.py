"""Going through answers one at a time, by keyboard."""

import itertools
from dataclasses import dataclass, replace

import streamlit as st

from services.errors import NotFoundError
from services.store import events as ev
from services.store.catalog import facet_values
from services.store.log import Log
from services.transcripts import reviews
from services.transcripts.selection import Filters, review_queue
from services.transcripts.timeline import Item, timeline_of
from services.wording import counted

from ..shell.context import desk, telling
from ..widgets.text import plain
from .filters import clear_filters
from .items import said, show_item
from .navigation import go_to, show
from .reviewing import correction, edit, tag_field

BATCH = 200


@dataclass
class _Queue:
    """Fixed when it is opened, so that an answer just rated can still be gone back to."""

    filters: Filters
    answers: list[tuple[str, int]]
    place: int = 0

    def move(self, by: int) -> None:
        self.place = min(max(self.place + by, 0), len(self.answers))


def review_queue_view(filters: Filters) -> None:
    queue: _Queue | None = st.session_state.get("review-queue")
    if queue is None or queue.filters != filters or not queue.answers:
        with st.spinner("Finding the answers"):
            found = review_queue(desk(), replace(filters, rating=filters.rating or "unrated"))
            queue = st.session_state["review-queue"] = _Queue(filters, list(itertools.islice(found, BATCH)))
    if queue.place == len(queue.answers):
        _show_end(queue)
        return
    log_id, seq = queue.answers[queue.place]
    try:
        log = desk().log(log_id)
    except NotFoundError:
        del queue.answers[queue.place]
        st.rerun()
    total = f"{len(queue.answers):,}{'+' * (len(queue.answers) == BATCH)}"
    st.progress(queue.place / len(queue.answers), f"Answer {queue.place + 1:,} of {total}")
    _keys(queue, log, seq)
    *before, answer = _exchange(log, seq)
    with st.container(border=True):
        title = plain(log.row.title or "Untitled")
        st.button(
            title,
            icon=":material/open_in_full:",
            type="tertiary",
            on_click=show,
            args=(log.id,),
            help="Open the whole transcript",
        )
        for item in before[:1]:
            with said(item):
                show_item(log, item)
        if before[1:]:
            with st.expander(f"{counted(len(before) - 1, 'step')} on the way", key=f"work-{log.id}-{seq}"):
                for item in before[1:]:
                    with said(item):
                        show_item(log, item)
        with said(answer):
            show_item(log, answer)
            correction(log, answer)


def _keys(queue: _Queue, log: Log, seq: int) -> None:
    def rate(rating: ev.Rating) -> None:
        with telling():
            reviews.rate(log, seq, rating)
            # By position, so that a key pressed twice cannot skip an answer that was never shown.
            queue.place = queue.answers.index((log.id, seq)) + 1

    current = reviews.review_of(log, seq).rating
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="transcript-keys"):
        for rating, icon in (("good", "thumb_up"), ("bad", "thumb_down")):
            st.button(
                rating.capitalize(),
                icon=f":material/{icon}:",
                shortcut=rating[0].upper(),
                type="primary" if current == rating else "secondary",
                key=f"queue-{rating}",
                on_click=rate,
                args=(rating,),
            )
        st.button("Correct", icon=":material/edit:", shortcut="E", on_click=edit, args=(log, seq))
        tag_field(log, seq, facet_values(desk().store, "tag"), width=240)
        with st.container(
            horizontal=True, horizontal_alignment="right", gap="xsmall", key="transcript-moves"
        ):
            st.button(
                "Previous",
                shortcut="K",
                key="paging-previous",
                disabled=not queue.place,
                on_click=queue.move,
                args=(-1,),
            )
            st.button("Next", shortcut="J", key="paging-next", on_click=queue.move, args=(1,))


def _exchange(log: Log, seq: int) -> list[Item]:
    """From what was asked to the answer `seq`."""
    answer = log.event(seq)
    line = [event for event in log.line_to(seq) if event.thread == answer.thread]
    asked = ev.last_of(
        line[:-1], ev.ChatMessage if isinstance(answer.body, ev.ChatMessage) else ev.UserMessage
    )
    events = [event for event in line if not asked or event.seq >= asked.seq]
    return [item for item in timeline_of(log, events)[0].items if not item.event.aside]


def _show_end(queue: _Queue) -> None:
    with st.container(border=True):
        if queue.answers:
            st.markdown(f"**That was the last of {counted(len(queue.answers), 'answer')}.**")
        else:
            st.markdown(
                "**Nothing to review.** Answers wait here until they are rated. To see rated ones again, filter by rating."
            )
        with st.container(horizontal=True):
            if queue.answers:
                st.button("Make a dataset", type="primary", on_click=go_to, args=("Dataset",))
                st.button("Look for more", on_click=st.session_state.__delitem__, args=("review-queue",))
                st.button("Previous", shortcut="K", on_click=queue.move, args=(-1,))
            elif queue.filters != Filters():
                st.button("Clear the search and filters", on_click=clear_filters)
            else:
                st.button("Browse the transcripts", on_click=go_to, args=("Browse",))
