"""Every change to the steps is this one operation: go back to a faithful point, and run forward on a new line."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..errors import InputError
from ..session.rewinding import faithful_count, reason_to_ask
from ..session.session import RejectedError, Session
from ..session.steps import CellEvent, last_lasting, lasting_cells, step_id, steps_of, waiting_of
from ..session.updates import Update, Working
from ..store import events as ev
from ..store.log import Log
from ..wording import markdown_text
from .answers import Answers
from .loop import Halt, run_forward, succeeded, time_limit
from .recipes import written_afresh

Item = ev.Event[ev.Body]
NEW = 0
"""The number of an item that the log does not hold."""
_NEVER_WAIT = (ev.FileAdded, ev.PackagesInstalled)
_OF_A_TURN = (
    *(ev.Reply, ev.ToolResult, ev.Plan, ev.Nudge),
    *(ev.ApprovalAsked, ev.ApprovalAnswered, ev.TurnEnded, ev.TurnResumed),
)


def items_of(log: Log) -> list[Item]:
    """The analysis with its conversation, in order. What waits keeps its place, before any step added since."""
    items = [one for one in steps_of(log.line) if not isinstance(one.body, ev.Restored | ev.Changed)]
    waiting = waiting_of(log)
    if waiting is None:
        return items
    # In format 1, questions and their cells waited without the replies between them.
    whole = waiting.change.closing or any(isinstance(one.body, ev.Reply) for one in waiting.events)
    return [
        *(one for one in items if one.seq < waiting.place),
        *(waiting.events if whole else map(out_of_turn, waiting.events)),
        *(one for one in items if one.seq >= waiting.place and one.seq not in waiting.change.closing),
    ]


def out_of_turn(item: Item) -> Item:
    """An analyst's cell as a step of its own, and a question as a heading that no answer follows."""
    if isinstance(item.body, ev.UserMessage):
        heading = ev.Prose(text=f"**Question:** {markdown_text(item.body.text.strip())}")
        return replace(item, body=heading, agent="")
    if not isinstance(item.body, ev.Cell) or not item.body.call_id:
        return item
    origin = item.body.origin if item.body.origin in ("load", "click") else "saved"
    body = item.body.model_copy(update={"call_id": None, "origin": origin})
    return replace(item, body=body, agent="")


def rewrite(
    session: Session,
    label: str,
    items: Sequence[Item],
    stop: threading.Event,
    *,
    changed: int = 0,
    own: int | None = None,
    ask: bool = False,
) -> Working[ev.Changed]:
    """Inside a job: makes `items` the session's line. One Undo takes it all back, and so does a crash.

    Items before the position `changed` run exactly as stored, if they must run at all. From there, recipes are
    written afresh. `own` is the step that the user has just written: if it does not fit its table, `InputError` is
    raised and nothing changes. With `ask`, the others wait if they were slow or used the network.
    """
    log = session.log
    if log.row.kind == "run":
        raise InputError("The steps of a chain's run cannot be changed. Edit the chain, and run it again.")
    session.forget_past()
    session.kernel.settled()
    before, kept = log.head, _kept(session, items)
    end, why = len(items), ""
    waiting = waiting_of(log)
    held = {event.seq for event in waiting.events} if waiting else set()
    # What lies on the line before the user's own step has to run for that step to.
    others = [at for at in range(kept, end) if own is None or at > own or items[at].seq in held]
    if ask and (why := reason_to_ask(log, list(ev.of_kind((items[at] for at in others), ev.Cell)))):
        end = next(at for at in others if _runs(items[at]))
    todo = items[kept:end]
    try:
        with log.drafting(items[kept - 1].seq if kept else None):
            _put_back_files(session)
            afresh = {id(one) for at, one in enumerate(items) if at >= changed or one.seq in held}
            run = partial(_run, session, afresh, stop)
            halt = yield from run_forward(todo, run, stop, carry=partial(_carry, log, Answers(log)))
            if halt and halt.error and not halt.stopped and kept + halt.position == own:
                raise halt.error
            change = ev.Changed(label=label, before=before)
            if halt or why:
                left = items[kept + halt.position if halt else end :]
                change = yield from _leave_waiting(log, change, left, halt, why)
            event = log.append(change)
    finally:
        _put_back_files(session)
    yield event
    return change


def _put_back_files(session: Session) -> None:
    if not session.kernel.current:
        with session.kernel.taken():
            session.kernel.put_back_files()


def _kept(session: Session, items: Sequence[Item]) -> int:
    """How many leading items can stay: they are on the line as they are, and their variables can be had whole."""
    log, count = session.log, 0
    doubtful = {seq for event in ev.of_kind(log.line, ev.Restored) for seq in event.body.cells}
    for event in (one for one in log.line if not isinstance(one.body, ev.Changed)):
        body = event.body
        half_done = isinstance(body, ev.Cell) and not body.finished and not body.kernel_lost
        if count == len(items) or items[count] is not event or event.seq in doubtful or half_done:
            break
        count += 1
    cells = lasting_cells(log, items[:count])
    whole = not ev.last_of(log.line, ev.Restored)
    if not whole:
        with session.kernel.taken():
            session.kernel.drop()
    if not cells or (session.kernel.current and cells[-1].seq == last_lasting(log.line)):
        return count
    if not any(map(_runs, items[count:])):
        return count  # Nothing is to run, so the variables can come back when they are next needed.
    unsaved = cells[faithful_count(session.kernel.checkpoints, cells) :]
    return next((at for at in range(count) if unsaved and items[at] is unsaved[0]), count)


def _run(session: Session, afresh: set[int], stop: threading.Event, item: CellEvent) -> Working[ev.Cell]:
    cell = _standing_in(item)
    yield from session.wake(stop, whole=True)
    if id(item) in afresh and cell.status == "ok":
        cell = written_afresh(session, cell)
    try:
        event = yield from session.run_step(
            cell,
            stop=stop,
            timeout=time_limit(cell, session.settings.code_timeout),
            agent=item.agent,
            at=item.at,
            accept=partial(succeeded, cell),
        )
    except RejectedError as rejected:
        return rejected.cell
    return event.body


def _standing_in(item: CellEvent) -> ev.Cell:
    if item.seq == NEW:
        return item.body
    return item.body.model_copy(update={"step": step_id(item), "replay_of": item.seq})


def _carry(log: Log, answers: Answers, item: Item) -> Iterator[Update]:
    match body := item.body:
        case ev.Reply():
            body = answers.carried(item, body)
        case ev.ApprovalAnswered() if asked := ev.last_of(log.line, ev.ApprovalAsked):
            body = body.model_copy(update={"asked": asked.seq})
        case ev.Cell():  # It never finished, so it is shown and does not run.
            nothing = dict.fromkeys(("changed", "removed", "files", "deleted", "folders"), ())
            body = _standing_in(next(ev.of_kind([item], ev.Cell)))
            body = body.model_copy(update=nothing | {"kernel_lost": True})
    yield log.append(body, agent=item.agent, at=item.at)


def _leave_waiting(
    log: Log, change: ev.Changed, left: Sequence[Item], halt: Halt | None, why: str
) -> Working[ev.Changed]:
    closing = list(_close_turn(log, left))
    yield from closing
    for item in (one for one in left if isinstance(one.body, _NEVER_WAIT)):
        yield log.append(item.body, at=item.at)
    holder = change.before or log.head
    waiting = []
    for item in (one for one in left if not isinstance(one.body, _NEVER_WAIT)):
        if holder and (item.seq == NEW or item is not log.event(item.seq)):
            cells = [_standing_in(one) for one in ev.of_kind([item], ev.Cell)]
            item = log.attach(holder, cells[0] if cells else item.body, agent=item.agent, at=item.at)
        waiting.append(item.seq)
    return change.model_copy(
        update={
            "waiting": tuple(waiting),
            "closing": tuple(event.seq for event in closing),
            "halt": "asking" if halt is None else "stopped" if halt.stopped else "failed",
            "problem": why if halt is None else "" if halt.stopped else halt.problem,
            "attempt": halt and halt.attempt,
        }
    )


def _close_turn(log: Log, left: Sequence[Item]) -> Iterator[Item]:
    """A line cut in the middle of a turn would look like a crash, and Retry would run the old code."""
    rest = next((one.body for one in left if isinstance(one.body, (*_OF_A_TURN, ev.UserMessage))), None)
    question, in_turn = ev.last_of(log.line, ev.UserMessage), getattr(left[0].body, "call_id", None)
    if question is None or not (in_turn or isinstance(rest, _OF_A_TURN)):
        return
    turn = [event for event in log.line if event.seq >= question.seq]
    answered = {
        getattr(one.body, "call_id", None) for one in turn if not isinstance(one.body, ev.ApprovalAsked)
    }
    reply = ev.last_of(turn, ev.Reply)
    for call in (call for call in (reply.body.calls if reply else ()) if call.id not in answered):
        text = "Not run: it waits, after the user changed an earlier step."
        yield log.append(
            ev.ToolResult(call_id=call.id, name=call.name, text=text, failed=True), agent=question.agent
        )
    ending = ev.TurnEnded(outcome="stopped", message="A change to a step cut this answer short.")
    yield log.append(ending, agent=question.agent)


def _runs(item: Item) -> bool:
    return isinstance(item.body, ev.Cell) and item.body.finished
