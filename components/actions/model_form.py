"""The right half of the form that asks a model about each row: a trial, the cost of the rest, and Run."""

import html
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from services.data.actions.ask_model import ANSWERED, NOT_ASKED, AskModel
from services.errors import InputError, NotewrightError
from services.every_row import steps
from services.every_row.calling import Payer
from services.every_row.prompt import FAILED
from services.every_row.survey import TRIAL_VALUES, Place, Survey, survey
from services.session.session import Session
from services.session.updates import Working
from services.session.work import Live, Work
from services.store.usage import Usage, usage_of
from services.wording import counted, shortened

from ..shell.context import desk, show_problems, show_started, start
from ..shell.partial_runs import another_run_waits, in_partial_run, run_next
from ..widgets.text import plain, show_error

GAPS_SHOWN = 50


def with_last_question(session: Session, values: Mapping[str, Any], edits: str | None) -> dict[str, Any]:
    """A question that was paid for and never became a step comes back, since other words would be paid for afresh."""
    asked = steps.unfinished(session.log)
    last: dict[str, Any] = {}
    with suppress(InputError):  # An imported session could hold anything.
        if asked and asked.body.edits == edits:
            last = steps.question_from(asked.body.fields).model_dump(mode="json")
    same = all(last.get(name) == values[name] for name in ("table", "column") if name in values)
    return dict(values) | (last if same else {})


def has_model(own: str) -> bool:
    """If not, it says what to do. A step's `own` model counts, since its stored answers need no call."""
    if own or desk().models.names():
        return True
    st.info("This sends a column's texts to a model, and none is connected.", icon=":material/info:")
    _link_to_settings()
    return False


def choose_model(session: Session, own: str, key: str) -> str:
    names = list(dict.fromkeys(filter(None, [*desk().models.names(), own])))
    first = own or session.log.row.options.get("model") or desk().models.default_name()
    return st.selectbox("Model", names, names.index(first) if first in names else 0, key=f"{key}-model")


def trial_and_run(session: Session, action: AskModel, place: Place, key: str) -> None:
    trial: Work | None = st.session_state.get(f"{key}-trial")
    if trial and not _waited_for(trial, key):
        return
    try:
        with st.spinner("Reading the values"):
            found = survey(session, action, place)
            payer = _payer(session, action.model)
    except NotewrightError as error:
        st.warning(plain(error), icon=":material/warning:")
        return
    st.markdown(f"**{plain(action.describe())}**")
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in found.outcomes.most_common())
    has = "has" if found.rows == 1 else "have"
    st.caption(
        f"{counted(found.rows, 'row')} {has} text, with {counted(len(found.values), 'distinct value')}: {counts}."
    )
    if trial and trial.error:
        show_error(trial.error)
    order = steps.Order(action, place, payer)
    if payer and (again := len(found.to_ask(retry=True)) - len(found.to_ask())):
        label = f"Ask again about the {again:,} refused or unusable"
        order = replace(order, retry=st.checkbox(label, key=f"{key}-retry"))
    values = found.to_ask(retry=order.retry)
    if values and payer:
        _say_the_cost(session, found, payer, values)
    elif values:
        st.info(
            plain(f"{action.model} is not connected. Connect it, or choose another model."),
            icon=":material/info:",
        )
        _link_to_settings()
    _buttons(session, found, order, values, key)
    show_problems()
    _show_sample(found)


def _payer(session: Session, name: str) -> Payer | None:
    models = desk().models
    if name not in models.names():
        return None
    return Payer(models.model(name), lambda: session.log.row.options.get("budget"))


def _link_to_settings() -> None:
    st.page_link("pages/settings.py", label="Connect a model in Settings", icon=":material/power:")


def _say_the_cost(session: Session, found: Survey, payer: Payer, values: Sequence[str]) -> None:
    with st.spinner("Looking up the price"):
        cost, budget = found.estimate(payer.model, values), payer.budget()
    name, calls = plain(payer.model.name), f"{counted(len(values), 'call')} to go"
    if cost is None:
        unbound = ", and the session's budget cannot limit it" * (budget is not None)
        st.markdown(f"{calls}. **The cost is unknown**{unbound}, as {name} has no listed price.")
    else:
        basis = (
            f"the {counted(len(found.measured), 'call')} so far"
            if found.measured
            else "the texts' length alone"
        )
        st.markdown(
            f"{calls}, for **about {plain(Usage(1, known_cost=cost).cost_text)}**, judged by {basis}."
        )
        left = None if budget is None else max(budget - usage_of(session.log.events()).known_cost, 0)
        if left is not None and cost > left:
            text = f"${left:,.4f} of the session's budget is left, and the calls stop there. Raise it under Options."
            st.warning(plain(text), icon=":material/warning:")
    st.caption(f"Each of these values is sent to {name}, and no other column is.")


def _buttons(session: Session, found: Survey, order: steps.Order, values: Sequence[str], form: str) -> None:
    # A click that comes with an edit to the form finds its button gone, so it cannot pay for what was not on show.
    key = f"{form}-{order.action.question}-{order.action.table}-{order.action.column!r}-{len(values)}"
    tried = any(outcome != FAILED for outcome in map(found.outcome, found.known.keys() & found.values))
    sample, button = found.to_ask(found.sample()), partial(st.button, disabled=session.busy)
    must_try = len(values) > TRIAL_VALUES and not tried
    with st.container(horizontal=True, vertical_alignment="center"):
        if order.payer and sample and len(sample) < len(values):
            label = f"Try it on {counted(len(sample), 'row')}"
            if button(
                label,
                icon=":material/science:",
                key=f"{key}-try",
                type="primary" if must_try else "secondary",
            ):
                if start(session, partial(steps.try_out, session, replace(order, most=len(sample)))):
                    st.session_state[f"{form}-trial"] = session.work
                st.rerun(scope="fragment")
        elif f"{form}-trial" in st.session_state and values:
            # It keeps its place, or an impatient second click would land on the button that pays for the rest.
            st.button("Tried on a sample", icon=":material/science:", disabled=True)
        chosen = None
        if not must_try and (order.payer or not values):
            label = f"Ask about {counted(len(values), 'value')} and run" if values else "Run"
            if button(label, type="primary", icon=":material/play_arrow:", key=f"{key}-run"):
                chosen = replace(order, most=len(values))
        if values and found.outcomes[ANSWERED]:
            hint = "No model is called. The other rows are missing, under a warning."
            if button("Use only the answers so far", type="tertiary", key=f"{key}-as-is", help=hint):
                chosen = replace(order, payer=None)
    if chosen and start(session, partial(_run, session, chosen)):
        show_started()


def _run(session: Session, order: steps.Order, stop: threading.Event) -> Working[None]:
    return steps.run(session, order, stop, ask=True)


def _waited_for(work: Work, key: str) -> bool:
    """False if the dialog must first let a click be served. It then runs again."""
    if work.done:
        return True
    place = st.empty()
    with place.container(horizontal=True, vertical_alignment="center"):
        status = st.empty()
        st.button("Stop", icon=":material/stop_circle:", key=f"{key}-stop", on_click=work.stop.set)
    while not work.join(0.2):
        status.caption(f":shimmer[{plain(work.live.get('', Live()).status or 'Working')}]")
        if in_partial_run() and another_run_waits():
            run_next()
            return False
    place.empty()
    return True


def _show_sample(found: Survey) -> None:
    sample = [text for text in found.sample() if text in found.known]
    _show_answers(found, sample, "Answers to a sample")
    gaps = [text for text in found.values if found.outcome(text) not in (ANSWERED, NOT_ASKED)]
    if set(gaps) - set(sample):
        with st.expander(f"{counted(len(gaps), 'value')} with no answer", type="compact"):
            _show_answers(found, gaps[:GAPS_SHOWN], "Values with no answer")
            if len(gaps) > GAPS_SHOWN:
                st.caption(f"These are the first {GAPS_SHOWN}.")


def _show_answers(found: Survey, texts: Sequence[str], label: str) -> None:
    def cell(value: object) -> str:
        if isinstance(value, bool | float):
            value = ("Yes" if value else "No") if isinstance(value, bool) else repr(value).removesuffix(".0")
        return "<td>" + html.escape("" if value is None else str(value).removesuffix(" 00:00:00")) + "</td>"

    rows = []
    for text in texts:
        one, width = found.known[text], len(found.columns)
        why = html.escape(
            f"{one.reading.outcome.capitalize()}: {shortened(one.reply, 200)}".removesuffix(": ")
        )
        answer = "".join(map(cell, one.reading.values)) or f'<td colspan="{width}" class="nw-gap">{why}</td>'
        rows.append(f"<tr>{cell(shortened(text, 400))}{answer}</tr>")
    if rows:
        head = "".join(f"<th>{html.escape(str(name))}</th>" for name in (found.action.column, *found.columns))
        st.html(f'<table class="nw-trial" aria-label="{label}"><tr>{head}</tr>{"".join(rows)}</table>')
