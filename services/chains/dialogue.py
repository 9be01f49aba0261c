"""A chat between two agents: who speaks next, what each is sent, when it ends, and its summary."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, cast, get_args

from ..agent.approvals import is_plain_yes
from ..models.calls import stream_answer
from ..models.failures import ModelError, ShortfallError, require_whole
from ..models.model import Model
from ..session.updates import Status, Working
from ..store import events as ev
from ..store.requests import Json, call_of
from .engine import StepRun

STOP_WORD = "TERMINATE"
MAX_TURNS = 100
"""The cap on a chat that sets no `max_turns`. A turn is one message from each side."""
SUMMARY_PROMPT = (
    "State the outcome of this conversation for someone who has not read it, with no introduction."
)

HumanInputMode = Literal["NEVER", "TERMINATE", "ALWAYS"]


def says_stop(message: Json) -> bool:
    return str(message.get("content") or "").strip() == STOP_WORD


@dataclass(frozen=True)
class Speaker:
    name: str
    instructions: str = ""
    model: Model | None = None
    stops_at: Callable[[Json], object] = says_stop
    max_auto_replies: int | None = None
    default_reply: str = ""
    """What it says if it has no model."""
    human_input_mode: HumanInputMode = "NEVER"
    ask_human: Callable[[str], str] = input
    respond: Callable[[str, str, StepRun], str | None] | None = None
    """Replies in place of a model, as an analyst does. It gets the message, and the part of that which no
    model wrote. None means that it was stopped.
    """


@dataclass(frozen=True)
class Said:
    from_sender: bool
    text: str


@dataclass(frozen=True)
class Chat:
    sender: Speaker
    recipient: Speaker
    opening: str
    own_words: str
    """The opening without its carryover, which is all that a stop rule may look at."""
    max_turns: int | None = None
    earlier: tuple[Said, ...] = ()
    """What the two said in earlier chats, if they are to remember it."""

    def speaker(self, sender: bool) -> Speaker:
        return self.sender if sender else self.recipient

    def seen_by(self, sender: bool, said: Sequence[Said]) -> list[Json]:
        """The whole history from one side, whose own messages have the role `assistant`."""
        return [
            {
                "content": one.text,
                "role": "assistant" if one.from_sender == sender else "user",
                "name": self.speaker(one.from_sender).name,
            }
            for one in (*self.earlier, *said)
        ]


def said_in(run: StepRun) -> list[Said]:
    return [Said(event.body.from_sender, event.body.text) for event in ev.of_kind(run.events, ev.ChatMessage)]


def converse(run: StepRun, chat: Chat) -> Working[list[Said] | None]:
    """Carries the chat on from what the step has logged. None if it was stopped."""
    said = said_in(run)
    auto_replies = {side: sum(one.from_sender == side for one in said[1:]) for side in (True, False)}
    if not said:
        yield run.log(
            ev.ChatMessage(text=chat.opening, to=chat.recipient.name, from_sender=True, source="opening"),
            chat.sender.name,
        )
        said.append(Said(True, chat.opening))
    while len(said) < 2 * (chat.max_turns or MAX_TURNS):
        if run.stop.is_set():
            return None
        side = not said[-1].from_sender
        speaker, other = chat.speaker(side), chat.speaker(not side)
        heard = {
            "content": said[-1].text if len(said) > 1 else chat.own_words,
            "role": "user",
            "name": other.name,
        }
        # With a turn limit, the recipient's rule also applies to what it has just said itself.
        if side and chat.max_turns and other.human_input_mode == "NEVER" and other.stops_at(heard):
            break
        spent = speaker.max_auto_replies is not None and auto_replies[side] >= speaker.max_auto_replies
        ending = bool(speaker.stops_at(heard)) or (spent and speaker.human_input_mode != "ALWAYS")
        typed = _from_human(speaker, other, ending)
        if typed == "exit" or (ending and not typed):
            break
        auto_replies[side] = 0 if typed else auto_replies[side] + 1
        message = ev.ChatMessage(text=typed, to=other.name, from_sender=side, source="human")
        reply = message if typed else (yield from _reply(run, chat, said, message))
        if reply is None:
            return None
        if other.respond and not reply.text.strip():
            break  # An analyst has nothing to answer.
        yield run.log(reply, speaker.name)
        said.append(Said(side, reply.text))
    return said


def last_message(chat: Chat, said: Sequence[Said]) -> ev.StepFinished:
    """The last message that says more than the stop word, less that word."""
    summary = next(filter(None, (_without_stop_word(one.text) for one in reversed(said))), "")
    return ev.StepFinished(summary=summary, warning=capped(chat, said))


def reflection(
    run: StepRun, chat: Chat, said: Sequence[Said], prompt: str | None = None, role: str = "system"
) -> Working[ev.StepFinished | None]:
    """A summary by the recipient's model, or else the sender's. If that fails, the last message and a warning.

    Raises `ShortfallError` for a summary that was refused or cut short.
    """
    model, problem = chat.recipient.model or chat.sender.model, "neither agent has a model."
    if model:
        yield Status("Writing the summary")
        messages = [
            *_sendable(chat.seen_by(False, said)),
            {"role": role, "content": prompt or SUMMARY_PROMPT},
        ]
        try:
            answer = yield from stream_answer(model, messages, stop=run.stop)
        except ModelError as error:
            problem = str(error)
        else:
            if answer.finish == "stopped":
                return None
            require_whole(answer, may_be_empty=True)
            if answer.text.strip():
                return ev.StepFinished(
                    summary=answer.text, call=answer.recorded(run.session.log), warning=capped(chat, said)
                )
            problem = "the reply was empty."
    warning = f"The last message stands in for the summary, which could not be written: {problem}"
    return last_message(chat, said).model_copy(update={"warning": warning})


def capped(chat: Chat, said: Sequence[Said]) -> str:
    reached = chat.max_turns is None and len(said) >= 2 * MAX_TURNS
    return f"The chat set no max_turns, and was ended at the cap of {MAX_TURNS} turns." if reached else ""


def wire_name(name: str) -> str:
    """Providers accept only ASCII letters, digits, `_` and `-` in a message's name."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    safe = re.sub(r"[^A-Za-z0-9_-]", lambda odd: f"{ord(odd[0]):x}" if odd[0].isalnum() else "_", letters)
    return safe[:64]


def _without_stop_word(text: str) -> str:
    """Empty if nothing else is said."""
    rest = re.sub(rf"\b{STOP_WORD}\b", "", text)
    words = rest.strip() if rest == text else rest.strip(" \t\n.!*_`\"'")
    return rest if words else ""


def _from_human(speaker: Speaker, other: Speaker, ending: bool) -> str:
    if speaker.human_input_mode == "ALWAYS" or (speaker.human_input_mode == "TERMINATE" and ending):
        default = "end the chat" if ending else "let the agent reply"
        return speaker.ask_human(
            f"Reply to {other.name} as {speaker.name}. Press Enter to {default}, or type exit: "
        ).strip()
    return ""


def _sendable(messages: Sequence[Json]) -> list[Json]:
    return [message | {"name": wire_name(message["name"])} for message in messages]


def request_for(chat: Chat, said: Sequence[Said], sender: bool) -> list[Json]:
    instructions = chat.speaker(sender).instructions
    system = [{"role": "system", "content": instructions}] if instructions else []
    return [*system, *_sendable(chat.seen_by(sender, said))]


def _reply(
    run: StepRun, chat: Chat, said: Sequence[Said], blank: ev.ChatMessage
) -> Working[ev.ChatMessage | None]:
    speaker = chat.speaker(blank.from_sender)
    yield Status(f"{speaker.name} is replying")
    if speaker.respond:
        *_, heard = (event.body for event in ev.of_kind(run.events, ev.ChatMessage))
        authored = {"opening": chat.own_words, "human": heard.text, "default": heard.text}
        if heard.source == "default" and is_plain_yes(heard.text):
            del authored["default"]  # An automatic "OK" approves nothing.
        text = speaker.respond(heard.text, authored.get(heard.source, ""), run)
        ended = ev.last_of(run.elsewhere, ev.TurnEnded)
        if text is not None and ended and ended.body.outcome in get_args(ev.Shortfall):
            raise ShortfallError(cast(ev.Shortfall, ended.body.outcome), ended.body.message)
        return None if text is None else blank.model_copy(update={"text": text, "source": "analyst"})
    if speaker.model is None:
        return blank.model_copy(update={"text": speaker.default_reply, "source": "default"})
    messages = request_for(chat, said, blank.from_sender)
    answer = yield from stream_answer(speaker.model, messages, stop=run.stop)
    if answer.finish == "stopped":
        return None
    # Silence may end a chat, but silence from the start would leave the opening as its result.
    require_whole(answer, may_be_empty=len(said) > 1)
    base = next(
        (event.seq for event in reversed(run.events) if event.agent == speaker.name and call_of(event)), None
    )
    call = answer.recorded(run.session.log, base)
    return blank.model_copy(
        update={"text": answer.text, "source": "model", "reasoning": answer.reasoning, "call": call}
    )
