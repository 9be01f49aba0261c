"""Events of a chain run. Each of a step's events has the step's id as its thread or, in a repeat, `id@round`."""

from typing import Any, Literal

from pydantic import Field, FiniteFloat

from .base import Body, Value
from .conversation import ModelCall

Shortfall = Literal["refused", "malformed", "truncated", "empty"]
"""How a reply that arrived can still be no answer."""
OutputValue = bool | int | FiniteFloat | str | None
"""None is an output that its step left without a value."""


class RunStarted(Body):
    kind = "run_started"
    chain: dict[str, Any] | None = None
    """The chain as it was when it ran. None for chats that a script started."""
    inputs: dict[str, str] = Field(default_factory=dict)
    """Each input's text or, for a file, its name."""
    origin: str | None = None
    """The run whose finished steps come before this event, and are reused."""


class Carried(Value):
    step: str
    text: str


class StepStarted(Body):
    kind = "step_started"
    title: str
    carryover: tuple[Carried, ...] = ()
    instructions: dict[str, str] = Field(default_factory=dict)
    """For a chat: the sender's system message and then the recipient's, by name."""


class ChatMessage(Body):
    """One message of a two-agent chat. The event's agent is the speaker."""

    kind = "chat_message"
    text: str
    to: str
    from_sender: bool
    source: Literal["opening", "model", "human", "default", "analyst"]
    reasoning: str = ""
    call: ModelCall | None = None


class ReviewAsked(Body):
    kind = "review_asked"
    question: str
    text: str
    can_reject: bool = False


class ReviewAnswered(Body):
    """Aside on a `ReviewAsked`, so that it can be given while other steps run. The first one counts."""

    kind = "review_answered"
    text: str
    """The text to go on with or, for a rejection, the reason."""
    rejected: bool = False


class OutputsReplied(Body):
    """A model's reply to the request for a step's outputs."""

    kind = "outputs_replied"
    text: str
    problem: str = ""
    """Why it cannot be used."""
    call: ModelCall | None = None


class ReportRefreshed(Body):
    kind = "report_refreshed"
    edition: str
    """The session that holds it."""
    number: int


class ReportExported(Body):
    kind = "report_exported"
    name: str
    mime: str
    blob: str


class StepFinished(Body):
    kind = "step_finished"
    summary: str
    warning: str = ""
    edited: bool = False
    """A person wrote or changed the summary."""
    call: ModelCall | None = None
    """The call that wrote the summary."""
    outputs: dict[str, OutputValue] = Field(default_factory=dict)
    branch: str = ""
    """The label of the edges that are taken from it."""
    reason: str = ""
    """Why a condition or a repeat went the way that it did."""


class StepFailed(Body):
    kind = "step_failed"
    message: str
    shortfall: Shortfall | None = None
    text: str = ""
    """What the model had said, which goes no further."""
    call: ModelCall | None = None


class RunEnded(Body):
    """A run whose line ends otherwise, and that nobody is working in, was interrupted."""

    kind = "run_ended"
    outcome: Literal["finished", "waiting", "stopped", "failed"]
    message: str = ""
