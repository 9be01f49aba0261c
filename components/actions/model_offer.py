"""Offers to pay for the values that a step has no answers for, or to go on with calls that ended early."""

from functools import partial
from typing import Any

import streamlit as st

from services.data.actions.ask_model import AskModel
from services.every_row.steps import unfinished, with_gaps
from services.every_row.survey import Place
from services.replay.recipes import action_behind
from services.session.session import Session
from services.session.steps import step_id
from services.store import events as ev
from services.wording import counted

from ..widgets.text import plain
from .dialog import Placement, open_form


def model_offers(session: Session) -> None:
    """Each opens the form, where the cost is. Nothing is drawn while the session is at work."""
    if session.busy:
        return
    log = session.log
    asked = unfinished(log) if log.head and log.asides(log.head, ev.RowsAsked) else None
    cut_short = asked.body if asked and not asked.body.trial and "table" in asked.body.fields else None
    if cut_short:
        text = f"The model was not asked about all of “{cut_short.fields.get('column')}”. Its answers so far are kept."
        _offer(session, text, "Resume", cut_short.fields, Place(cut_short.edits, cut_short.follows))
    for event, rows in with_gaps(log):
        if (action := action_behind(event.body)) and not (cut_short and cut_short.edits == step_id(event)):
            fields = action.model_dump(mode="json")
            text = f"The model is still to answer for {counted(rows, 'row')} of “{fields.get('column')}”."
            _offer(session, text, "Ask about those only", fields, Place(edits=step_id(event)))


def _offer(session: Session, text: str, label: str, fields: dict[str, Any], place: Place) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":orange[:material/warning:] {plain(text)}", width="content")
        key = f"model-offer-{label[0]}-{place.edits}"
        clicked = st.button(
            label, icon=":material/play_arrow:", size="small", key=key, help="See the cost first."
        )
    if clicked:
        open_form(session, AskModel, fields, Placement(partial(place.state, session), None, "", place=place))
