"""What every page has: its title, logo and styles, and a plain message in place of a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from services.errors import NotewrightError

from ..widgets.assets import STATIC
from ..widgets.text import show_error
from .double_clicks import ignore_double_clicks
from .open_dialog import dialog_closed

_STYLES = f"<style>{(STATIC / 'app.css').read_text('utf-8')}</style>"
_LOGO = (STATIC / "logo.svg").read_text("utf-8")


@contextmanager
def around_page() -> Iterator[None]:
    st.set_page_config(page_title="Notewright", layout="wide")
    st.html(_STYLES)
    ignore_double_clicks()
    dialog_closed()
    try:
        yield
    finally:
        # Last, because Streamlit imports NumPy and Pillow for any image, which would hold up the first paint.
        st.logo(_LOGO)
        st.set_page_config(page_icon=_LOGO)


def show_fault(error: Exception) -> bool:
    known = isinstance(error, NotewrightError)
    unknown = "Notewright hit a fault of its own. Your work is saved. Reload the page; the app's log has the details."
    show_error(error if known else unknown)
    return True
