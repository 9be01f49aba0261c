"""Trying a question on a few values, and making it a step. Only these two ever pay."""

import re
import threading
from dataclasses import dataclass

from ..data import clicking
from ..data.actions import action_from
from ..data.actions.ask_model import NO_ANSWER, NOT_ASKED, AskModel
from ..errors import InputError
from ..replay import changes
from ..replay.recipes import action_behind
from ..session.session import Session
from ..session.steps import CellEvent, new_step_id, steps_of
from ..session.updates import Status, Working
from ..store import events as ev
from ..store.log import Log
from .answers import known_answers, store, stored_answers
from .calling import Payer, ask_about
from .prompt import FAILED
from .survey import TRIAL_VALUES, Place, Survey, survey


@dataclass(frozen=True)
class Order:
    action: AskModel
    place: Place
    payer: Payer | None
    """None uses the answers that there are, and calls nothing."""
    retry: bool = False
    """Values that were refused, or had an unusable reply, are asked about again."""
    most: int | None = None
    """The number of calls that the person agreed to."""


def try_out(session: Session, order: Order, stop: threading.Event, size: int = TRIAL_VALUES) -> Working[None]:
    """Inside a job: asks about a sample of the values, and adds no step."""
    found = yield from _surveyed(session, order, stop)
    yield from _pay(session, order, found, found.to_ask(found.sample(size)), stop, trial=True)


def run(session: Session, order: Order, stop: threading.Event, *, ask: bool = False) -> Working[None]:
    """Inside a job: asks about the values that have no answer, and then adds or changes the step.

    If the calls end early, `InputError` says why, the steps are as they were, and the answers so far are kept.
    """
    log, place = session.log, order.place
    found = yield from _surveyed(session, order, stop)
    yield from _pay(session, order, found, found.to_ask(retry=order.retry), stop, trial=False)
    earlier = place.stored(session)
    # Values that no row has just now stay, for when an earlier step is changed back.
    values = {*found.values, *(value for value, _ in stored_answers(log.blobs, order.action, earlier))}
    file = store(log.blobs, order.action, known_answers(log, order.action, earlier), values)
    action = order.action.reading(file.blob)
    if place.edits:
        yield from changes.edit_action(session, place.edits, action, stop, ask=ask, answers=file)
    elif place.follows:
        yield from changes.insert_action(session, place.follows, action, stop, ask=ask, answers=file)
    else:
        new = clicking.written(session, action)
        cell = ev.Cell(origin="click", status="ok", step=new_step_id(), answers=file, **vars(new))
        yield from session.run_step(cell, stop=stop)


def unfinished(log: Log) -> ev.Event[ev.RowsAsked] | None:
    """The last thing asked for, unless it has become a step."""
    for event in reversed(log.events()):
        if isinstance(event.body, ev.Cell) and event.body.answers:
            return None
        for asked in ev.of_kind([event], ev.RowsAsked):
            return asked
    return None


def with_gaps(log: Log) -> list[tuple[CellEvent, int]]:
    """The steps with rows that were not asked about, or whose calls failed, and how many. Needs no kernel."""

    def gaps(cell: ev.Cell) -> int:
        said = "".join(one.rpartition(":")[2] for one in cell.warnings if one.startswith(NO_ANSWER))
        return sum(
            int(one.replace(",", "")) for one in re.findall(rf"(\d[\d,]*) (?:{NOT_ASKED}|{FAILED})", said)
        )

    cells = (one for one in ev.of_kind(steps_of(log.line), ev.Cell) if one.body.answers)
    return [(one, rows) for one in cells if (rows := gaps(one.body)) and action_behind(one.body)]


def question_from(fields: dict[str, object]) -> AskModel:
    """With no `how`, it follows from whether there are labels or fields. Raises `InputError`."""
    if fields.get("labels") and fields.get("extract") and "how" not in fields:
        raise InputError("Give labels or fields to extract, not both.")
    how = "classify" if fields.get("labels") else "extract" if fields.get("extract") else "rewrite"
    action = action_from(AskModel.key, {"how": how} | fields)
    assert isinstance(action, AskModel)
    return action


def _surveyed(session: Session, order: Order, stop: threading.Event) -> Working[Survey]:
    if session.log.row.kind == "run":
        raise InputError("The steps of a chain's run cannot be changed. Edit the chain, and run it again.")
    yield Status("Looking at the table")
    yield from session.wake(stop)
    return survey(session, order.action, order.place)


def _pay(
    session: Session, order: Order, found: Survey, values: list[str], stop: threading.Event, *, trial: bool
) -> Working[None]:
    if order.payer is None or not values:
        return
    if order.most is not None and len(values) > order.most:
        raise InputError(
            f"{len(values):,} values now need asking about, and you agreed to {order.most:,}. Nothing was asked."
        )
    session.require_room()
    asked = ev.RowsAsked(fields=order.action.model_dump(mode="json"), trial=trial, **vars(order.place))
    session.log.attach(session.log.line[-1].seq, asked)
    yield from ask_about(session, found, values, order.payer, stop)
