"""What must wait for the user, and what their answer leads to."""

import json
import re
from collections.abc import Sequence

from ..data.actions import ACTIONS
from ..errors import InputError
from ..store import events as ev
from .analyst import Analyst
from .progress import Turn, failed
from .tools import (
    Intent,
    LoadData,
    Mistake,
    RunAction,
    RunPython,
    RunSql,
    UpdatePlan,
    UseTool,
    arguments_of,
    intent_of,
)

NO_PLAN = "Nothing ran: the user must approve a plan first. Send your plan, on its own."
OLD_PLAN = "Not run: the user changed the plan after you wrote this call. Follow what they approved."

_YES = (
    r"y|yes|yeah|yep|ok|okay|sure|approved?|i approve|lgtm|looks good(?: to me)?|sounds good|go(?: ahead| on| for it)?"
    r"|proceed|continue|carry on|(?:do|run|approve) (?:it|that|this)|please do|👍"
    r"|(?:(?:that|it|this)(?:['’]s| is| looks) )?(?:fine|good|great|perfect|right|correct|all right|alright)"
)
_PLAIN_YES = re.compile(rf"(?:please )?(?:{_YES})(?: (?:(?:and )?(?:{_YES})|please|thanks|thank you|now))*")


def is_plain_yes(text: str) -> bool:
    """Only words of assent. "Yes, but use the median" and "ok?" are feedback."""
    return len(text) < 80 and bool(
        _PLAIN_YES.fullmatch(" ".join(re.sub(r"[,.!]", " ", text.lower()).split()))
    )


def cleared(analyst: Analyst, turn: Turn, call: ev.ToolCall, intent: Intent) -> Intent | ev.ApprovalAsked:
    """The intent as it may be carried out, with the user's edits, or the question to ask first."""
    decision = turn.decision(call.id)
    if decision and not decision.approved:
        return Mistake(rejection(decision))
    if not decision and _plan_changed_since(turn):
        return Mistake(OLD_PLAN)
    match intent:
        case RunAction(fields=fields) if not fields:
            return intent
        case UpdatePlan(steps) if decision:
            return UpdatePlan(decision.steps or steps)
        case UpdatePlan(steps) if analyst.waits_for("plan"):
            if [step.description for step in steps] != turn.approved_steps:
                return ev.ApprovalAsked(subject="plan", call_id=call.id, steps=steps)
        case RunPython() | UseTool() | LoadData() | RunSql() | RunAction() if (
            analyst.waits_for("plan") and turn.approved_steps is None
        ):
            return Mistake(NO_PLAN)
        case RunPython(code) if decision:
            return RunPython(decision.code or code)
        case RunPython(code) if analyst.waits_for("code"):
            return ev.ApprovalAsked(subject="code", call_id=call.id, text=code)
        case RunSql(source, sql, into) if decision:
            return RunSql(source, decision.code or sql, into)
        case RunSql(source, sql) if analyst.waits_for("code"):
            return ev.ApprovalAsked(subject="code", call_id=call.id, text=sql, source=source)
        case RunAction(key, fields) if analyst.waits_for("code") and not decision:
            lines = (f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items())
            text = "\n".join([ACTIONS[key].name if key in ACTIONS else key, *lines])
            return ev.ApprovalAsked(subject="tool", call_id=call.id, text=text)
        case UseTool() | LoadData() if analyst.waits_for("code") and not decision:
            text = f"{call.name}({json.dumps(arguments_of(call), indent=2, ensure_ascii=False)})"
            return ev.ApprovalAsked(subject="tool", call_id=call.id, text=text)
    return intent


def next_call(analyst: Analyst, turn: Turn) -> ev.ToolCall:
    """In their order, except that a plan to approve comes first: the reply's other calls are part of it."""
    for call in turn.open_calls if analyst.waits_for("plan") else ():
        intent = intent_of(call, (call.name,))
        asks = isinstance(cleared(analyst, turn, call, intent), ev.ApprovalAsked)
        if isinstance(intent, UpdatePlan) and (asks or turn.decision(call.id)):
            return call
    return turn.open_calls[0]


def _plan_changed_since(turn: Turn) -> bool:
    """Whether the last reply's own plan was approved with edits or feedback, which its other calls predate."""
    written = {call.id for call in turn.reply.calls} if turn.reply else set()
    return any(
        asked.subject == "plan" and asked.call_id in written and (answer.steps or answer.feedback)
        for asked, answer in turn.decisions
    )


def after_failure(analyst: Analyst, turn: Turn) -> ev.ApprovalAsked | None:
    """The question to ask if something that the last reply ran has failed."""
    for call in turn.reply.calls if turn.reply and analyst.waits_for("on_error") else ():
        result = turn.results.get(call.id)
        if not failed(result) or turn.decision(call.id, after_error=True):
            continue
        if isinstance(result, ev.Cell):
            failure = result.failure
            text = (
                f"{failure.name}: {failure.message}"
                if failure
                else f"The cell did not finish ({result.status})."
            )
            return ev.ApprovalAsked(subject="error", call_id=call.id, text=text)
        if isinstance(result, ev.ToolResult) and result.ran:
            return ev.ApprovalAsked(subject="error", call_id=call.id, text=result.text[:2_000])
    return None


def decide(
    asked: ev.Event[ev.ApprovalAsked],
    approved: bool,
    feedback: str,
    code: str | None,
    steps: Sequence[ev.PlanStep] | None,
) -> ev.ApprovalAnswered:
    """The answer to log. An edit that changes nothing is no edit."""
    if approved and ((code is not None and not code.strip()) or (steps is not None and not steps)):
        raise InputError("There is nothing left to approve. Write something, or reject it.")
    question = asked.body
    edited_code = (
        approved and question.subject == "code" and code is not None and code.strip() != question.text.strip()
    )
    edited_plan = (
        approved and question.subject == "plan" and steps is not None and tuple(steps) != question.steps
    )
    return ev.ApprovalAnswered(
        asked=asked.seq,
        approved=approved,
        feedback=feedback.strip(),
        code=code if edited_code else None,
        steps=tuple(steps) if edited_plan and steps else None,
    )


def rejection(decision: ev.ApprovalAnswered) -> str:
    return "The user rejected this, so it did not run." + (
        f" They say: {decision.feedback}" if decision.feedback else ""
    )


def waiting_text(asked: ev.ApprovalAsked) -> str:
    match asked.subject:
        case "plan":
            return f"This plan is waiting for your approval:\n{ev.Plan(steps=list(asked.steps))}"
        case "code" if asked.source:
            return f"This query on {asked.source} is waiting for your approval:\n{asked.text}"
        case "code":
            return f"This code is waiting for your approval:\n{asked.text}"
        case "tool":
            return f"This tool call is waiting for your approval:\n{asked.text}"
        case "error":
            return f"A step failed, and the analyst is waiting for your approval to carry on:\n{asked.text}"
