"""The calls: a few at a time, each logged as it ends, within the session's budget."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace

from ..errors import InputError, NotewrightError
from ..generators import finish
from ..models.calls import stream_answer
from ..models.failures import TRANSIENT, ModelError
from ..models.model import Answer, Model
from ..session.session import Session
from ..session.updates import Status, Working
from ..store import events as ev
from ..store.log import Log
from ..store.usage import usage_of
from .prompt import FAILED, REFUSED, UNUSABLE, messages_for, read_reply, reply_tokens
from .survey import Survey

ATTEMPTS = 5
GRACE_SECONDS = 2
"""After Stop, for the calls that are under way and will be charged for anyway."""
MOST_IN_A_ROW = 20
"""New values without an answer, after which the fault is taken to be the model's and not theirs."""
_OF_ONE_VALUE = (*TRANSIENT, "context", "refused", "loop")
_ENDINGS: dict[ev.Finish, ev.Ending] = {
    "complete": "complete",
    "refused": "refused",
    "stopped": "stopped",
    "failed": "failed",
}


@dataclass(frozen=True)
class Payer:
    model: Model
    budget: Callable[[], float | None]
    """Dollars for the whole session. It is read before each call."""


def ask_about(
    session: Session, found: Survey, values: Sequence[str], payer: Payer, stop: threading.Event
) -> Working[None]:
    """Inside a job. Raises `InputError` that says why, if it ends before each value has had its call."""
    log, width, cancel = session.log, session.settings.row_calls_at_once, threading.Event()
    before = usage_of(log.events()).known_cost
    waiting, running = deque(values), set[Future[ev.ValueAnswered]]()
    why, done, in_a_row, cost, cancel_at = "", 0, 0, 0.0, float("inf")
    with ThreadPoolExecutor(width, "rows") as pool:
        try:
            while running or (waiting and not why):
                if stop.is_set():
                    why, cancel_at = (
                        why or "It was stopped.",
                        min(cancel_at, time.monotonic() + GRACE_SECONDS),
                    )
                if time.monotonic() >= cancel_at:
                    cancel.set()
                while (
                    waiting and len(running) < width and not (why := why or _no_money(payer, before + cost))
                ):
                    running.add(pool.submit(_ask, log, found, waiting.popleft(), payer.model, cancel))
                spent = f"${cost:,.2f} so far. " * (cost >= 0.005)
                yield Status(f"{spent}Asking about value {min(done + 1, len(values))} of {len(values)}")
                ended, running = wait(running, 0.2, FIRST_COMPLETED)
                for future in ended:
                    try:
                        one = future.result()
                    except NotewrightError as error:
                        why = why or str(error)
                        continue
                    done += one.ending != "stopped"
                    cost += (one.call and one.call.cost) or 0
                    outcome = read_reply(found.action, one.ending, one.reply).outcome
                    is_bad = outcome in (FAILED, REFUSED, UNUSABLE)
                    in_a_row = in_a_row + (one.value not in found.known) if is_bad else 0
                    if in_a_row >= MOST_IN_A_ROW and waiting:
                        last = one.reply if outcome == FAILED else f"The last reply was {outcome}."
                        why = why or f"{in_a_row} values in a row got no answer. {last}"
        finally:
            cancel.set()
    if done < len(values) or stop.is_set():
        kept = " What was paid for is kept, and is not asked again." * bool(done)
        raise InputError(
            f"{why or 'It was stopped.'} {done:,} of {len(values):,} values were asked about.{kept}"
        )


def _no_money(payer: Payer, spent: float) -> str:
    budget = payer.budget()
    if budget is None or spent < budget:
        return ""
    return f"This session has cost ${spent:,.4f} of its ${budget:g} budget. Raise the budget to go on."


def _ask(log: Log, found: Survey, value: str, model: Model, cancel: threading.Event) -> ev.ValueAnswered:
    """Raises a fault that every other call would meet too, such as a refused key."""
    action = found.action
    model = replace(model, temperature=0, max_tokens=reply_tokens(action, value))
    answer: Answer | None
    try:
        answer = finish(stream_answer(model, messages_for(action, value), stop=cancel, attempts=ATTEMPTS))
        ending, reply = _ENDINGS.get(answer.finish, "truncated"), answer.refusal or answer.text
    except ModelError as error:
        if error.fault not in _OF_ONE_VALUE:
            raise
        answer, ending, reply = error.partial, "failed", str(error)
    # A request that was turned away cost nothing, and must not make the session's cost unknown.
    charged = answer and (
        ending not in ("failed", "stopped", "refused") or answer.text or answer.call.input_tokens
    )
    body = ev.ValueAnswered(
        question=action.question,
        value=value,
        ending=ending,
        reply=reply.encode(errors="replace").decode(),
        call=answer.call if answer and charged else None,
    )
    return log.attach(log.line[-1].seq, body).body
