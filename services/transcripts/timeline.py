"""A line of events as a person reads it: who said what, with each call beside its result."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from ..agent.shown import outputs_text
from ..store import events as ev
from ..store.log import Log
from .exchanges import analyst_messages, threads_of
from .messages import Message

Role = Literal["user", "assistant", "tool", "system"]
_RAN = {"typed": "Typed a cell", "click": "Clicked", "load": "Loaded a file", "saved": "Ran a saved cell"}
_SOURCES = {
    "opening": "opening message",
    "human": "typed by a person",
    "default": "default reply",
    "analyst": "from its own session",
}


@dataclass(frozen=True)
class Use:
    """A function call and what came of it."""

    name: str
    arguments: str
    language: str
    result: str | None
    failed: bool = False


@dataclass(frozen=True)
class Item:
    event: ev.Event[ev.Body]
    role: Role
    text: str = ""
    note: str = ""
    """What kind of message it is, where that is not plain."""
    uses: tuple[Use, ...] = ()

    @property
    def agent(self) -> str:
        return self.event.agent


@dataclass(frozen=True)
class Section:
    """A step of a chain or, with no title, whatever belongs to no step."""

    title: str
    carryover: tuple[tuple[str, str], ...]
    """Each earlier step's title, and the summary that was carried from it."""
    items: tuple[Item, ...]


def timeline_of(log: Log, line: ev.Line | None = None) -> list[Section]:
    threads = threads_of(log.line if line is None else line)
    starts = {
        name: one.body for name, events in threads.items() if (one := ev.last_of(events, ev.StepStarted))
    }
    sections = []
    for thread, events in threads.items():
        start = starts.get(thread)
        carried = tuple(
            (starts[one.step].title if one.step in starts else one.step, one.text)
            for one in (start.carryover if start else ())
        )
        if (items := _items(log, events)) or start:
            sections.append(Section(start.title if start else thread, carried, items))
    return sections


def _items(log: Log, events: ev.Line) -> tuple[Item, ...]:
    results: dict[int, dict[str, Message]] = defaultdict(dict)
    told: dict[int, Message] = {}
    reply = 0
    for event, message in analyst_messages(log, events):
        told[event.seq] = message
        if message.role == "assistant":
            reply = event.seq
        elif message.role == "tool":
            results[reply][message.call_id] = message
    items = []
    for event in events:
        if item := _item(event, told.get(event.seq), results[event.seq]):
            items.append(item)
        for summary in log.asides(event.seq, ev.Summary):
            items.append(Item(summary, "system", summary.body.text, "summary of the conversation so far"))
    return tuple(items)


def _item(event: ev.Event[ev.Body], told: Message | None, results: dict[str, Message]) -> Item | None:
    match event.body:
        case ev.UserMessage(text=text):
            return Item(event, "user", text)
        case ev.Reply() as reply:
            uses = (
                tuple(_use(call.name, call.arguments, results.get(call.id)) for call in told.calls)
                if told
                else ()
            )
            notes = {"length": "cut short", "stopped": "stopped", "failed": "broken off"}
            notes |= {"refused": "refused", "malformed": "a tool call that could not be read"}
            note = "written for earlier results" if reply.outdated else "" if told else "empty"
            return Item(event, "assistant", reply.text, notes.get(reply.finish, note), uses)
        case ev.ChatMessage() as said:
            note = ", ".join(filter(None, [f"to {said.to}", _SOURCES.get(said.source)]))
            return Item(
                event, "assistant" if said.source in ("model", "analyst") else "user", said.text, note
            )
        case ev.Cell() as cell if told and told.role == "user":
            output = "\n".join(filter(None, [outputs_text(cell), cell.mishap]))
            use = Use(cell.title or "Cell", cell.code, "python", output, cell.status != "ok")
            return Item(event, "user", note=_RAN.get(cell.origin, "Ran a cell").lower(), uses=(use,))
        case ev.FileAdded(name=name):
            return Item(event, "user", name, "added a file")
        case ev.ApprovalAnswered() as answer:
            edits = " with edits" if answer.code or answer.steps else ""
            return Item(
                event, "user", answer.feedback, ("approved" if answer.approved else "rejected") + edits
            )
        case ev.ConversationImported(system=system) if system:
            return Item(event, "system", system)
        case ev.StepStarted(instructions=given) if any(given.values()):
            text = "\n\n".join(f"{name}: {text}" for name, text in given.items() if text)
            return Item(event, "system", text, "instructions")
        case ev.StepFinished() as end if end.summary or end.warning:
            text = "\n\n".join(filter(None, [end.summary, end.warning]))
            return Item(event, "system", text, "summary, edited by a person" if end.edited else "summary")
        case ev.ReviewAsked(question=question):
            return Item(event, "system", question, "asked for a review")
        case ev.StepFailed(message=message) | ev.TurnEnded(message=message) if message:
            return Item(event, "system", message)
    return Item(event, "system", told.text) if told and told.role == "user" else None


def _use(name: str, arguments: dict[str, object], result: Message | None) -> Use:
    code = arguments.get("code") if len(arguments) == 1 else None
    written = (
        (code, "python")
        if isinstance(code, str)
        else (json.dumps(arguments, indent=2, ensure_ascii=False), "json")
    )
    return Use(name, *written, result.text if result else None, bool(result and result.failed))
