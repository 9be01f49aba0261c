"""What the lists of sessions and of transcripts share: pages, matched words, and who is running."""

import html
from dataclasses import dataclass

import streamlit as st

from services.store.catalog import Entry, Page, Query, find

from ..shell.context import desk


@dataclass
class Pager:
    """The reader's place in a list. It goes back to the first page when what is asked for changes."""

    asked: object
    size: int
    number: int = 0

    @classmethod
    def of(cls, key: str, asked: object, size: int) -> "Pager":
        pager: Pager | None = st.session_state.get(key)
        if pager is None or pager.asked != asked:
            pager = st.session_state[key] = cls(asked, size)
        return pager

    def find(self, query: Query) -> Page:
        found = find(desk().store, query, page=self.number, size=self.size)
        while self.number and not found.entries:  # The last one on this page has just been deleted.
            self.number -= 1
            found = find(desk().store, query, page=self.number, size=self.size)
        return found

    def show(self, found: Page) -> None:
        if self.number or found.more:
            with st.container(horizontal=True, horizontal_alignment="center", vertical_alignment="center"):
                st.button(
                    "Newer",
                    key="paging-newer",
                    disabled=not self.number,
                    on_click=self._turn,
                    args=(self.number - 1,),
                )
                st.caption(f"Page {self.number + 1}", width="content")
                st.button(
                    "Older",
                    key="paging-older",
                    disabled=not found.more,
                    on_click=self._turn,
                    args=(self.number + 1,),
                )

    def _turn(self, number: int) -> None:
        self.number = number


def running_in(found: Page) -> set[str]:
    """The entries that this process or another is working in."""
    return desk().running_anywhere(entry.id for entry in found.entries if entry.kind != "import")


def show_snippet(entry: Entry) -> None:
    if entry.snippet:
        runs = (
            f"<mark>{html.escape(text)}</mark>" if hit else html.escape(text) for text, hit in entry.snippet
        )
        st.html(f'<div class="nw-typed nw-quiet">{"".join(runs)}</div>')
