"""The turn loop, and the ways into it. Each runs inside a job, and ends with a `TurnEnded`."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import replace

from ..errors import InputError, NotewrightError, StorageError
from ..models.failures import ModelError, shortfall_text
from ..models.traits import traits_of
from ..session.session import Session
from ..session.updates import Status, Working
from ..store import events as ev
from ..store.usage import usage_of
from ..wording import counted
from . import approvals, data_tools, drafts
from .analyst import Analyst
from .context import tools_of
from .describing import describe_tables
from .progress import Turn, turn_of
from .replies import next_reply
from .setup import as_now_set
from .summaries import summarise_later
from .tools import FindData, LoadData, Mistake, RunAction, RunPython, RunSql, UpdatePlan, UseTool, intent_of

logger = logging.getLogger("notewright")

SAME_FAILURES = 3
STOPPED = ev.TurnEnded(outcome="stopped", message="Stopped.")
EMPTY = "Your reply was empty. Carry on with the request, or give your answer."
CUT = "Your reply hit the length limit before anything usable came. Think less, and write a shorter cell."
MALFORMED = "Your tool call could not be read, so nothing ran. Write it again, with valid JSON arguments."


def ask(session: Session, analyst: Analyst, text: str, stop: threading.Event) -> Working[ev.TurnEnded]:
    """A new request or, while an approval waits, a plain yes, `/approve`, `/reject` or feedback on it."""
    if not text.strip():
        raise InputError("The message is empty.")
    first, *more = text.split(maxsplit=1)
    command, rest = first.lower(), "".join(more)
    waiting = turn_of(session.log.line, analyst.thread).waiting
    if waiting:
        yes = approvals.is_plain_yes(text)
        said = "" if yes else rest if command in ("/approve", "/reject") else text
        return (
            yield from answer_as_drafted(session, analyst, waiting, yes or command == "/approve", stop, said)
        )
    if command in ("/approve", "/reject"):
        raise InputError("Nothing is waiting for approval.")
    return (yield from begin(session, analyst, text, stop))


def begin(session: Session, analyst: Analyst, text: str, stop: threading.Event) -> Working[ev.TurnEnded]:
    """A new request, whatever its text."""
    yield _log(session, analyst, ev.UserMessage(text=text))
    if not analyst.thread:
        session.suggest_title(text, "question")
    return (yield from _finish(session, analyst, stop))


def resume(session: Session, analyst: Analyst, stop: threading.Event) -> Working[ev.TurnEnded]:
    """Continue or Retry: takes the latest turn up where it ended."""
    turn = turn_of(session.log.line, analyst.thread)
    if not turn.events or turn.waiting or (turn.ending and turn.ending.outcome == "answered"):
        raise InputError("There is no unfinished answer to continue.")
    yield _log(session, analyst, ev.TurnResumed())
    return (yield from _finish(session, analyst, stop))


def answer_as_drafted(
    session: Session,
    analyst: Analyst,
    asked: ev.Event[ev.ApprovalAsked],
    approved: bool,
    stop: threading.Event,
    said: str = "",
) -> Working[ev.TurnEnded]:
    """`answer`, with the edits and the feedback that the user has made so far, and anything `said` now."""
    draft = drafts.draft_of(session.log, asked)
    return answer(
        session,
        analyst,
        asked.seq,
        approved,
        stop,
        feedback="\n".join(filter(None, [draft.feedback, said])),
        code=draft.text if asked.body.subject == "code" else None,
        steps=drafts.steps_in(draft, asked.body) if asked.body.subject == "plan" else None,
    )


def answer(
    session: Session,
    analyst: Analyst,
    asked: int,
    approved: bool,
    stop: threading.Event,
    *,
    feedback: str = "",
    code: str | None = None,
    steps: Sequence[ev.PlanStep] | None = None,
) -> Working[ev.TurnEnded]:
    """Answers the approval that the event `asked` is waiting for. Naming it makes a second click harmless."""
    turn = turn_of(session.log.line, analyst.thread)
    if not turn.waiting or turn.waiting.seq != asked:
        raise InputError("That approval has already been answered.")
    question = turn.waiting.body
    decision = approvals.decide(turn.waiting, approved, feedback, code, steps)
    answered = _log(session, analyst, decision)
    drafts.discard(session.log)
    yield answered
    if not approved:
        for call in turn.open_calls:
            text = (
                approvals.rejection(decision)
                if call.id == question.call_id
                else "Not run: the user stepped in."
            )
            yield _log(session, analyst, _refusal(call, text))
        if not decision.feedback:
            return (
                yield from _end(
                    session,
                    analyst,
                    ev.TurnEnded(outcome="stopped", message="Rejected. Nothing more was run."),
                )
            )
    if decision.feedback and (approved or question.subject == "error"):
        yield _log(session, analyst, ev.Nudge(text=f"The user says: {decision.feedback}"))
    return (yield from _finish(session, analyst, stop))


def _loop(session: Session, analyst: Analyst, stop: threading.Event) -> Working[ev.TurnEnded]:
    yield from session.wake(stop, analyst.thread)
    if analyst.toolbox:
        yield from analyst.toolbox.prepare(stop)
    analyst = replace(analyst, reach=(yield from data_tools.reach_of(session, analyst, stop)))
    nudged = False
    while not stop.is_set():
        turn, analyst = turn_of(session.log.line, analyst.thread), as_now_set(analyst, session.log)
        asked = approvals.after_failure(analyst, turn)
        if not asked and turn.open_calls:
            asked = yield from _carry_out(session, analyst, turn, approvals.next_call(analyst, turn), stop)
            if not asked:
                continue
        if asked:
            yield _log(session, analyst, asked)
            return ev.TurnEnded(outcome="waiting", message=approvals.waiting_text(asked))
        if limit := _limit_reached(session, analyst, turn):
            return limit

        yield from describe_tables(session, analyst.thread, traits_of(analyst.model).context_tokens // 2)
        reply, refusal = yield from next_reply(session.log, analyst, stop)
        if reply.calls or reply.finish == "stopped":
            nudged = False
        elif reply.finish == "malformed" and not nudged:
            nudged = True
            yield _log(session, analyst, ev.Nudge(text=MALFORMED))
        elif reply.finish == "refused" or reply.finish == "malformed":
            return ev.TurnEnded(
                outcome=reply.finish, message=shortfall_text(reply.finish, analyst.model.name, refusal)
            )
        elif reply.text and reply.finish == "length":
            return ev.TurnEnded(
                outcome="truncated",
                message="The reply reached its length limit (max_tokens) and was cut short.",
            )
        elif reply.text:
            return ev.TurnEnded(outcome="answered")
        elif not nudged:
            nudged = True
            yield _log(session, analyst, ev.Nudge(text=CUT if reply.finish == "length" else EMPTY))
        elif reply.finish == "length":
            return ev.TurnEnded(
                outcome="truncated",
                message="The model twice reached its length limit (max_tokens) before it said anything usable.",
            )
        else:
            return ev.TurnEnded(
                outcome="empty",
                message="The model sent an empty reply twice. Try again, or choose another model.",
            )
    return STOPPED


def _carry_out(
    session: Session, analyst: Analyst, turn: Turn, call: ev.ToolCall, stop: threading.Event
) -> Working[ev.ApprovalAsked | None]:
    """Logs the call's result, or returns the approval that it needs first."""
    intent = intent_of(call, [tool["function"]["name"] for tool in tools_of(analyst)])
    match approvals.cleared(analyst, turn, call, intent):
        case ev.ApprovalAsked() as asked:
            return asked
        case RunPython(code):
            yield from session.run_cell(
                code,
                "agent",
                stop=stop,
                timeout=analyst.code_timeout,
                call_id=call.id,
                agent=analyst.name,
                thread=analyst.thread,
            )
        case UpdatePlan(steps) as plan:
            yield _log(session, analyst, ev.Plan(steps=list(steps), call_id=call.id, edited=plan != intent))
        case FindData() | LoadData() | RunSql() | RunAction() as wanted:
            yield from data_tools.use(session, analyst, call, wanted, stop)
        case UseTool(name, arguments) if analyst.toolbox:
            yield Status(f"Calling {name}")
            text, failed = analyst.toolbox.call(name, arguments, stop)
            yield _log(
                session,
                analyst,
                ev.ToolResult(call_id=call.id, name=name, text=text, failed=failed, ran=True),
            )
        case Mistake(text):
            yield _log(session, analyst, _refusal(call, text))
    return None


def _limit_reached(session: Session, analyst: Analyst, turn: Turn) -> ev.TurnEnded | None:
    if turn.repeats >= SAME_FAILURES:
        message = (
            f"The same step failed {SAME_FAILURES} times. Give the analyst a hint, or ask in another way."
        )
        return ev.TurnEnded(outcome="stuck", message=message)
    if turn.rounds >= analyst.max_rounds:
        worked = sum(cell.status == "ok" for cell in turn.cells)
        steps = turn.plan.steps if turn.plan else []
        done = (
            f" and finished {sum(step.status == 'done' for step in steps)} of {len(steps)} planned steps"
            if steps
            else ""
        )
        message = (
            f"The analyst used its {analyst.max_rounds} rounds (max_rounds) without reaching an answer. "
            f"It ran {counted(len(turn.cells), 'cell')}, of which {worked} worked{done}."
        )
        return ev.TurnEnded(outcome="max_rounds", message=message)
    if analyst.budget is not None and (spent := usage_of(session.log.events()).known_cost) >= analyst.budget:
        message = f"This session has cost ${spent:,.4f} of its ${analyst.budget:g} budget. Raise the budget to go on."
        return ev.TurnEnded(outcome="budget", message=message)
    return None


def _finish(session: Session, analyst: Analyst, stop: threading.Event) -> Working[ev.TurnEnded]:
    try:
        ending = yield from _loop(session, analyst, stop)
    except StorageError:
        raise
    except NotewrightError as error:
        fault, model = (error.fault, error.model) if isinstance(error, ModelError) else ("", "")
        failure = ev.TurnEnded(outcome="failed", message=str(error), fault=fault, model=model)
        ending = STOPPED if stop.is_set() else failure
    return (yield from _end(session, analyst, ending))


def _end(session: Session, analyst: Analyst, ending: ev.TurnEnded) -> Working[ev.TurnEnded]:
    if ending.outcome == "stopped":
        for call in turn_of(session.log.line, analyst.thread).open_calls:
            yield _log(session, analyst, _refusal(call, "Not run: the user stopped you first."))
    event = _log(session, analyst, ending)
    logger.info("Session %s: a turn ended %s %s", session.id, ending.outcome, ending.fault)
    if analyst.auto_summarize and ending.outcome == "answered":
        summarise_later(session, analyst)
    yield event
    return ending


def _refusal(call: ev.ToolCall, text: str) -> ev.ToolResult:
    return ev.ToolResult(call_id=call.id, name=call.name, text=text, failed=True)


def _log(session: Session, analyst: Analyst, body: ev.B) -> ev.Event[ev.B]:
    return session.log.append(body, agent=analyst.name, thread=analyst.thread)
