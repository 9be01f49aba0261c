"""Ask or click on the left; the data on the right."""

import streamlit as st

from components.add_data import add_data
from components.composer import composer, show_unanswered
from components.context import desk, open_session, show_problems
from components.live import Sight, show_work_error
from components.sandbox_notice import sandbox_notice
from components.step_actions import earlier_lines

COLUMNS = (2.2, 1)

session = open_session()
sight = Sight.of(session) if session else None

if session and sight and (session.log.line or sight.busy):
    # The first screen needs none of these, and paints sooner without them.
    from components.conversation import show_conversation
    from components.data_panel import data_panel
    from components.session_header import session_header

    left, right = st.columns(COLUMNS, gap="medium")
    with left:
        show_conversation(session, sight)
        show_unanswered(session)
        show_problems()
    with right, st.container(key="side"):
        session_header(session)
        sandbox_notice()
        data_panel(session)
    with st.bottom, st.columns(COLUMNS, gap="medium")[0], st.container(gap="xsmall"):
        composer(session, sight)
else:
    with st.container(key="welcome"):
        st.title("What would you like to find out?", anchor=False)
        if desk().models.default_name():
            st.markdown(
                "Add a file, then ask or click. Every step is plain Python, and you leave with a notebook."
            )
        else:
            st.markdown(
                "Add a file, then explore it by clicking or with your own code. "
                "No model is connected: connect one to ask questions in words."
            )
        sandbox_notice()
        show_problems()
        if session:
            show_work_error(session)
            earlier_lines(session)
        show_unanswered(session)
        add_data()
    with st.bottom, st.container(key="welcome-composer", gap="xsmall"):
        composer(session, sight)
