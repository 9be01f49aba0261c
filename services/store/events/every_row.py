"""Asides about asking a model about every row. They outlive the step, so that nothing is paid for twice."""

from typing import Any, Literal

from .base import Body
from .conversation import ModelCall

Ending = Literal["complete", "truncated", "refused", "failed", "stopped"]


class RowsAsked(Body):
    """What the person asked for, so that it can be taken up again."""

    kind = "rows_asked"
    fields: dict[str, Any]
    edits: str | None = None
    follows: str | None = None
    """The step that it replaces, or the one that it goes after."""
    trial: bool = False


class ValueAnswered(Body):
    """One call, about one value."""

    kind = "value_answered"
    question: str
    """A digest of the model and of what it was told."""
    value: str
    ending: Ending
    reply: str = ""
    """As it came, unchecked. For a call that failed, why."""
    call: ModelCall | None = None
