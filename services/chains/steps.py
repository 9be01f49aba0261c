"""The kinds of step, as tasks for the engine."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import cast, get_args

from ..agent import turn
from ..agent.analyst import Toolbox
from ..agent.progress import turn_of
from ..agent.setup import analyst_for
from ..agent.shown import outputs_text
from ..data.loading import Caller
from ..errors import InputError, NotewrightError
from ..kernels.outputs import shorten
from ..models.failures import ShortfallError
from ..replay.recipes import written_afresh
from ..session.desk import Desk
from ..session.steps import new_step_id
from ..session.updates import Working
from ..sources.databases.link import QueryStopped
from ..sources.databases.queries import Request, run_query
from ..store import events as ev
from . import dialogue
from .chain import AnalystStep, CellsStep, Chain, ChatStep, QueryStep, ReviewStep, Step, code_key, filled
from .engine import StepRun, Task, with_carryover

SUMMARY_CHARACTERS = 8_000


class StepError(NotewrightError):
    """A step could not reach its result."""


def tasks_of(
    desk: Desk, chain: Chain, values: Mapping[str, str], toolbox: Toolbox | None = None
) -> list[Task]:
    """For a chain with no problems. An edge sets the order, and every earlier step is carried unless unticked."""

    def speaker(name: str) -> dialogue.Speaker:
        agent = chain.agent(name)
        assert agent
        return dialogue.Speaker(name, filled(agent.instructions, values), desk.models.model(agent.model))

    def task(step: Step) -> Task:
        made = partial(Task, step.id, step.label, step.after, tuple(chain.carried_into(step)))
        match step:
            case ChatStep():
                pair = speaker(step.sender), speaker(step.recipient)
                return made(partial(_chat, step, pair, values), {one.name: one.instructions for one in pair})
            case AnalystStep():
                return made(
                    partial(
                        _analyse, desk, step, speaker(step.agent) if step.agent else None, values, toolbox
                    )
                )
            case CellsStep():
                return made(partial(_run_cells, step))
            case QueryStep():
                return made(partial(_run_query, step, values))
            case ReviewStep():
                return made(partial(_review, filled(step.message, values)))

    return [task(step) for step in chain.steps]


def opening_of(chain: Chain, step: Step, values: Mapping[str, str], summaries: Mapping[str, str]) -> str:
    """The exact opening message. A summary that is not known yet shows as its step's name in brackets."""
    quiet = {
        other.id for other in chain.steps if isinstance(other, ChatStep) and other.summary_method == "none"
    }
    labels = {other.id: "" if other.id in quiet else f"[summary of {other.label}]" for other in chain.steps}
    carried = [summaries.get(other, labels[other]) for other in chain.carried_into(step)]
    return (
        ""
        if isinstance(step, CellsStep | QueryStep)
        else with_carryover(filled(step.message, values), carried)
    )


def _opening(run: StepRun, message: str) -> str:
    return with_carryover(message, [one.text for one in run.carryover])


def _chat(
    step: ChatStep, pair: tuple[dialogue.Speaker, dialogue.Speaker], values: Mapping[str, str], run: StepRun
) -> Working[ev.StepFinished | None]:
    message = filled(step.message, values)
    chat = dialogue.Chat(*pair, _opening(run, message), message, step.max_turns)
    said = yield from dialogue.converse(run, chat)
    if said is None:
        return None
    if step.summary_method == "reflection_with_llm":
        return (yield from dialogue.reflection(run, chat, said, filled(step.summary_prompt, values)))
    return (
        dialogue.last_message(chat, said)
        if step.summary_method == "last_msg"
        else ev.StepFinished(summary="")
    )


def _analyse(
    desk: Desk,
    step: AnalystStep,
    agent: dialogue.Speaker | None,
    values: Mapping[str, str],
    toolbox: Toolbox | None,
    run: StepRun,
) -> Working[ev.StepFinished | None]:
    session = run.session
    analyst = analyst_for(desk, session.log, toolbox, agent.model.name if agent and agent.model else None)
    instructions = "\n".join(filter(None, [analyst.instructions, agent.instructions if agent else ""]))
    analyst = replace(
        analyst,
        name=agent.name if agent else analyst.name,
        instructions=instructions,
        max_rounds=step.max_rounds,
        hitl_mode="none",
        follows_session=False,
        thread=run.id,
    )
    earlier = turn_of(session.log.line, run.id)
    if not earlier.events:
        ending = yield from turn.begin(
            session, analyst, _opening(run, filled(step.message, values)), run.stop
        )
    elif earlier.ending and earlier.ending.outcome == "answered":
        ending = earlier.ending
    else:
        ending = yield from turn.resume(session, analyst, run.stop)
    if ending.outcome == "stopped":
        return None
    if ending.outcome in get_args(ev.Shortfall):
        raise ShortfallError(cast(ev.Shortfall, ending.outcome), ending.message)
    if ending.outcome != "answered":
        raise StepError(ending.message)
    return ev.StepFinished(summary=turn_of(session.log.line, run.id).answer)


def _run_cells(step: CellsStep, run: StepRun) -> Working[ev.StepFinished | None]:
    def worked() -> list[ev.Cell]:
        return [event.body for event in ev.of_kind(run.events, ev.Cell) if event.body.status == "ok"]

    cells = [code for code in step.cells if code.strip()]
    while (number := len(worked())) < len(cells) and not run.stop.is_set():
        cell = _cell(step, cells[number])
        if cell.recipe:
            yield from run.session.wake(run.stop, run.id)
            try:
                cell = written_afresh(run.session, cell)
            except InputError as error:
                raise StepError(f"Cell {number + 1} does not fit this run's data. {error}") from None
        cell = (yield from run.session.run_step(cell, stop=run.stop, thread=run.id)).body
        if cell.status not in ("ok", "stopped"):
            raise StepError(f"Cell {number + 1} did not run to its end. {cell.cause}")
    if number < len(cells):
        return None
    return ev.StepFinished(
        summary=shorten("\n".join(filter(None, map(outputs_text, worked()))), SUMMARY_CHARACTERS)
    )


def _run_query(step: QueryStep, values: Mapping[str, str], run: StepRun) -> Working[ev.StepFinished | None]:
    cell = next((one.body for one in ev.of_kind(run.events, ev.Cell) if one.body.status == "ok"), None)
    if cell is None:
        request = Request(step.source, step.sql, step.into, values=values, expected=step.columns)
        try:
            cell = (yield from run_query(run.session, request, run.stop, Caller(thread=run.id))).body
        except QueryStopped:
            return None
    if cell.status not in ("ok", "stopped"):
        raise StepError(f"The result could not be read. {cell.cause}")
    said = "\n".join([f"The table {step.into}:", outputs_text(cell), *cell.notes])
    return ev.StepFinished(summary=shorten(said, SUMMARY_CHARACTERS)) if cell.status == "ok" else None


def _cell(step: CellsStep, code: str) -> ev.Cell:
    try:
        recipe = json.loads(step.recipes.get(code_key(code), "null"))
        origin: ev.CellOrigin = "click" if recipe else "saved"
        return ev.Cell(code=code, origin=origin, status="ok", recipe=recipe, step=new_step_id())
    except ValueError:
        raise StepError(
            "A cell's recipe is damaged. Remove `recipes` from the step in the chain's file."
        ) from None


def _review(question: str, run: StepRun) -> Working[ev.StepFinished | None]:
    asked = ev.last_of(run.events, ev.ReviewAsked)
    if asked is None:
        asked = run.log(ev.ReviewAsked(question=question, text="\n".join(one.text for one in run.carryover)))
        yield asked
    for answer in run.session.log.asides(asked.seq, ev.ReviewAnswered):
        return ev.StepFinished(summary=answer.body.text, edited=answer.body.text != asked.body.text)
    return None
