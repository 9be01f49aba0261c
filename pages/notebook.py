"""Review the open session as a notebook, prove that it runs, and take it away."""

import streamlit as st

from components.context import open_session, show_problems
from components.imports import import_button
from components.live import Sight
from components.notebook_view import show_notebook

session = open_session()
sight = session and Sight.of(session)

if session and sight and (session.log.line or sight.busy):
    with st.container(key="notebook"):
        show_notebook(session, sight)
else:
    with st.container(key="notebook"):
        st.title("Notebook", anchor=False)
        show_problems()
        st.markdown(
            "Every step of a session lands here as a cell, to review, verify and download. "
            "There is nothing to show yet."
        )
        with st.container(horizontal=True):
            if st.button("Add data", icon=":material/upload_file:", type="primary"):
                st.switch_page("pages/chat.py")
            if st.button("Open a session", icon=":material/history:"):
                st.switch_page("pages/sessions.py")
            import_button()
