"""Sequential chats from Python: the list form and the async form, on the engine that the canvas uses."""

import asyncio
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from ..chains import dialogue
from ..chains.engine import Results, StepRun, Task, run_tasks, with_carryover
from ..errors import InputError
from ..generators import finish, relayed
from ..session.desk import Desk
from ..session.updates import Update, Working
from ..store import events as ev
from .chat_results import ChatError, ChatResult, cost_of
from .chat_specs import ChatSpec, read_chats
from .default_workspace import default_desk

Chats = Sequence[Mapping[str, Any]]


def initiate_chats(chat_queue: Chats, *, sender: object = None) -> list[ChatResult]:
    """Runs the chats in order. Each one's summary is carried into the opening message of every later one."""
    results, failure = _run(read_chats(chat_queue, sender, by_id=False), threading.Event())
    if failure:
        raise ChatError(failure[0], results) from failure[1]
    return results


async def a_initiate_chats(chat_queue: Chats, *, sender: object = None) -> dict[Any, ChatResult]:
    """Runs each chat once its prerequisites have finished, and carries their summaries into it."""
    specs, stop = read_chats(chat_queue, sender, by_id=True), threading.Event()
    try:
        results, failure = await asyncio.to_thread(_run, specs, stop)
    finally:
        stop.set()  # Cancelling the task ends the calls that are under way.
    by_id = {result.chat_id: result for result in results}
    if failure:
        raise ChatError(failure[0], by_id) from failure[1]
    return by_id


def _run(
    specs: list[ChatSpec], stop: threading.Event
) -> tuple[list[ChatResult], tuple[str, BaseException] | None]:
    if not specs:
        return [], None
    desk = default_desk()
    performers = [_Performer(desk, spec) for spec in specs]
    names = dict.fromkeys(party.name for spec in specs for party in (spec.sender, spec.recipient))
    session = desk.new_session("run", title=f"Chats of {', '.join(names)}"[:120])
    with session.writing():
        session.log.append(ev.RunStarted())
        ending, cause = finish(run_tasks(session, partial(_ready, performers), stop))
    results = []
    for performer in performers:
        events = [event for event in session.log.line if event.thread == performer.spec.thread]
        if finished := ev.last_of(events, ev.StepFinished):
            if finished.body.warning:
                warnings.warn(f"Chat {performer.spec.key!r}: {finished.body.warning}", stacklevel=3)
            cost = cost_of([*events, *performer.elsewhere])
            results.append(
                ChatResult(performer.spec.key, performer.history, finished.body.summary, cost, session.id)
            )
    return results, (ending.message, cause) if cause else None


def _ready(performers: Sequence["_Performer"], done: Results) -> list[Task]:
    left = (one for one in performers if one.spec.thread not in done)
    return [one.task(done) for one in left if all(other in done for other in one.spec.waits_for)]


class _Performer:
    """One chat: its callables, the memory of its two agents, and what it prints."""

    def __init__(self, desk: Desk, spec: ChatSpec) -> None:
        self.spec = spec
        self.history: list[dict[str, Any]] = []
        self.elsewhere: list[ev.Event[ev.Body]] = []
        self._pair = spec.sender.speaker(desk.models), spec.recipient.speaker(desk.models)

    def task(self, done: Results) -> Task:
        spec = self.spec
        title = f"Chat {spec.key!r} ({spec.sender.name} to {spec.recipient.name})"
        return Task(
            spec.thread,
            title,
            tuple(
                ev.Carried(step=one, text=done[one].summary)
                for one in spec.carries
                if done[one].summary.strip()
            ),
            self._perform,
            {one.name: one.instructions for one in self._pair},
        )

    def _perform(self, run: StepRun) -> Working[ev.StepFinished | None]:
        spec, given = self.spec, self.spec.given
        remembered = (
            () if given.get("clear_history", True) else spec.sender.chat_messages.get(spec.recipient, ())
        )
        earlier = tuple(
            dialogue.Said(message["role"] == "assistant", message["content"]) for message in remembered
        )
        chat = dialogue.Chat(*self._pair, *self._opening(run), given.get("max_turns"), earlier)
        spec.sender.chats_joined.append((run.session.log, run.id, True))
        spec.recipient.chats_joined.append((run.session.log, run.id, False))
        said = yield from relayed(dialogue.converse(run, chat), partial(self._hear, chat, run))
        if said is None:
            return None
        self.history = chat.seen_by(True, said)
        self.elsewhere = run.elsewhere
        method, arguments = given.get("summary_method", "last_msg"), dict(given.get("summary_args") or {})
        if method == "reflection_with_llm":
            role = arguments.get("summary_role") or "system"
            return (yield from dialogue.reflection(run, chat, said, arguments.get("summary_prompt"), role))
        if method == "last_msg":
            return dialogue.last_message(chat, said)
        summary = method(spec.sender, spec.recipient, arguments) if method else ""
        return ev.StepFinished(
            summary=_content(summary or "", "summary_method"), warning=dialogue.capped(chat, said)
        )

    def _opening(self, run: StepRun) -> tuple[str, str]:
        """The message with its carryover, and without."""
        spec, message = self.spec, self.spec.given.get("message")
        carried = [*spec.carryover, *(one.text for one in run.carryover)]
        if callable(message):  # It is handed the carryover, and places it as it likes.
            opening = own = _content(
                message(spec.sender, spec.recipient, {**spec.given, "carryover": carried}), "message"
            )
            for text in carried:
                own = own.replace(text, "")
            return opening, own
        own = (
            self._pair[0].ask_human(f"Your message to {spec.recipient.name}: ")
            if message is None
            else _content(message, "message")
        )
        return with_carryover(own, carried), own

    def _hear(self, chat: dialogue.Chat, run: StepRun, update: Update) -> Iterator[Update]:
        """Passes the update on, once the agents remember any message in it."""
        if isinstance(update, ev.Event) and isinstance(message := update.body, ev.ChatMessage):
            spec, said = self.spec, dialogue.said_in(run)
            spec.sender.chat_messages[spec.recipient] = chat.seen_by(True, said)
            spec.recipient.chat_messages[spec.sender] = chat.seen_by(False, said)
            own = getattr(spec.sender if message.from_sender else spec.recipient, "silent", None)
            if not (spec.given.get("silent") if own is None else own):
                print(f"{update.agent} (to {message.to}):\n\n{message.text}\n\n{'-' * 80}", flush=True)
        yield update


def _content(value: object, what: str) -> str:
    text = value.get("content") if isinstance(value, Mapping) else value
    if not isinstance(text, str):
        raise InputError(f"The {what} must give text, and it gave {type(text).__name__}.")
    return text
