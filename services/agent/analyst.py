"""Who answers, and under what rules."""

import functools
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol, get_args

from ..errors import InputError
from ..models.model import Model
from ..session.updates import Status
from ..store.requests import Json

HitlMode = Literal["none", "plan", "code", "on_error", "full"]
HITL_MODES: tuple[str, ...] = get_args(HitlMode)
TEMPERATURE = 0.3
MAX_TOKENS = 4096


class Toolbox(Protocol):
    """Tools beyond the analyst's own two."""

    def prepare(self, stop: threading.Event) -> Iterator[Status]:
        """Gets ready for a turn."""

    def specs(self) -> Sequence[Json]: ...

    def call(self, name: str, arguments: Mapping[str, Any], stop: threading.Event) -> tuple[str, bool]:
        """The result's text, and whether it is a failure. Never raises."""


@dataclass(frozen=True)
class Reach:
    """The data beyond the kernel that a session has."""

    files: bool = False
    """Some of its files hold tables that may not be loaded."""
    databases: str = ""
    """What the model is told of them. Empty if there are none."""
    actions: bool = False
    """There is or can be a table to click on, and the model has tool calls of its own."""


NOTHING_MORE = Reach()


@dataclass(frozen=True)
class Analyst:
    model: Model
    name: str = "analyst"
    max_rounds: int = 30
    code_timeout: float = 300
    hitl_mode: str = "none"
    auto_summarize: bool = True
    summarize_threshold: int = 20
    instructions: str = ""
    """The user's standing notes, or a chain agent's instructions."""
    budget: float | None = None
    """Dollars that the whole session may cost."""
    toolbox: Toolbox | None = None
    reach: Reach = NOTHING_MORE
    """Set at the start of each turn."""
    thread: str = ""
    """In a chain, the step. The analyst sees that thread's events, and the variables of all."""
    follows_session: bool = False
    """The session's options for approvals and the budget are read again before each call."""

    def __post_init__(self) -> None:
        if self.hitl_mode not in HITL_MODES:
            raise InputError(f"hitl_mode {self.hitl_mode!r} is unknown. Use one of: {', '.join(HITL_MODES)}.")
        for name in ("max_rounds", "code_timeout", "summarize_threshold"):
            if getattr(self, name) <= 0:
                raise InputError(f"{name} must be above zero.")

    def waits_for(self, subject: HitlMode) -> bool:
        return self.hitl_mode in (subject, "full")


@functools.cache
def prompt(name: str) -> str:
    return (Path(__file__).parent / "prompts" / name).read_text("utf-8").strip()
