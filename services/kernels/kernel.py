"""Running code in one kernel, and calling the helpers that live inside it."""

import functools
import json
import threading
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ..generators import finish
from ..store.events import CellStatus, Failure, Output, RowChange, Variable
from .outputs import Outputs
from .transport import KernelError, Transport

GRACE_SECONDS = 1.2
"""How long an interrupted cell has to end before its kernel is killed."""
_ANSWER = "application/vnd.notewright.answer"


class HelperError(KernelError):
    """A helper raised an exception. The kernel is fine."""


class Report(BaseModel):
    """What a cell left behind, from `inside/report.py`."""

    names: list[str]
    changed: list[Variable]
    files: list[str]
    deleted: list[str]
    connected: bool
    rows: list[RowChange]


@dataclass(frozen=True)
class Execution:
    status: CellStatus
    outputs: tuple[Output, ...]
    seconds: float
    report: Report | None = None
    kernel_lost: bool = False


class Kernel:
    """For one thread at a time."""

    grace_seconds = GRACE_SECONDS

    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self.on_close: Callable[[], None] = lambda: None
        try:
            reply, _ = finish(self._exchange(_bootstrap(), {}, None, 120, None))
            if reply.get("status") != "ok":
                raise KernelError(
                    f"Python started, but could not be set up: {reply.get('evalue', 'it ended')}"
                )
        except BaseException:
            self.close()
            raise

    def alive(self) -> bool:
        return self.transport.alive()

    def close(self) -> None:
        self.transport.close()
        self.on_close()

    def execute(
        self, code: str, *, timeout: float, stop: threading.Event | None = None
    ) -> Generator[tuple[Output, ...], None, Execution]:
        """Runs a cell, yielding all its outputs so far as they grow. A cell deaf to interrupts is killed."""
        started, outputs = time.monotonic(), Outputs()
        reply, halted = yield from self._exchange(
            code, _asking("report.after_cell", {}), outputs, timeout, stop
        )
        seconds = time.monotonic() - started
        if any(item.get("source") == "ask_exit" for item in reply.get("payload") or ()):
            self.close()
        for item in reply.get("payload") or ():
            if item.get("source") == "page":
                outputs.take_help(item.get("data"))
        shown = outputs.snapshot()
        if not self.alive():
            return Execution(halted or "died", shown, seconds, kernel_lost=True)
        status: CellStatus = halted or ("ok" if reply.get("status") == "ok" else "error")
        if halted:
            shown = tuple(output for output in shown if not isinstance(output, Failure))
        try:
            # A failed cell's expressions are not evaluated.
            answer = _answer(reply) if reply.get("status") == "ok" else self.call("report.after_cell")
            report = Report.model_validate(answer)
        except (KernelError, ValidationError):
            report = None
        return Execution(status, shown, seconds, report, kernel_lost=not self.alive())

    def call(
        self, helper: str, *, timeout: float = 120, stop: threading.Event | None = None, **arguments: object
    ) -> Any:
        """Calls `module.function` of `inside/` with JSON arguments. Its JSON result is untrusted."""
        reply, halted = finish(self._exchange("", _asking(helper, arguments), None, timeout, stop))
        if halted:
            raise KernelError(
                "It was stopped." if halted == "stopped" else f"It took more than {timeout:g} seconds."
            )
        if not self.alive():
            raise KernelError("Python stopped unexpectedly, most likely for lack of memory.")
        return _answer(reply)

    def _exchange(
        self,
        code: str,
        expressions: dict[str, str],
        outputs: Outputs | None,
        timeout: float,
        stop: threading.Event | None,
    ) -> Generator[tuple[Output, ...], None, tuple[dict[str, Any], CellStatus | None]]:
        """Watches the reply, the output, the clock, the stop flag and the process together."""
        if not self.alive():
            return {}, None
        request = {
            "code": code,
            "silent": outputs is None,
            "store_history": outputs is not None,
            "user_expressions": expressions,
            "allow_stdin": False,
            "stop_on_error": False,
        }
        sent = self.transport.send("shell", "execute_request", request)
        deadline = time.monotonic() + timeout
        reply: dict[str, Any] | None = None
        halted: CellStatus | None = None
        idle, fresh, shown_at = outputs is None, False, time.monotonic()
        try:
            while reply is None or not idle:
                message = self.transport.receive(0.05)
                if message is None and not self.alive():
                    break
                if message and message["parent_header"].get("msg_id") == sent:
                    if message["msg_type"] == "execute_reply":
                        reply = message["content"]
                    elif message["msg_type"] == "status":
                        idle |= message["content"].get("execution_state") == "idle"
                    elif outputs and message["msg_type"] != "execute_input":
                        outputs.take(message)
                        fresh = True
                now = time.monotonic()
                if outputs and fresh and now - shown_at > 0.05:
                    fresh, shown_at = False, now
                    yield outputs.snapshot()
                elif reply is None and not halted and (now > deadline or (stop and stop.is_set())):
                    halted = "timeout" if now > deadline else "stopped"
                    deadline = now + self.grace_seconds
                    self.transport.interrupt()
                if now > deadline + (0 if halted else self.grace_seconds):
                    break
        finally:
            if reply is None:
                self.close()
        return reply or {}, halted


def _asking(helper: str, arguments: dict[str, object]) -> dict[str, str]:
    return {"answer": f"__import__('_notewright').call({helper!r}, {json.dumps(arguments)!r})"}


def _answer(reply: dict[str, Any]) -> Any:
    try:
        result = reply["user_expressions"]["answer"]
        if result["status"] != "ok":
            raise HelperError(f"{result['ename']}: {result['evalue']}"[:2000])
        return json.loads(result["data"][_ANSWER])
    except (KeyError, TypeError, ValueError):
        raise HelperError("Python gave an answer that could not be read.") from None


@functools.cache
def _bootstrap() -> str:
    """Code that installs `inside/` as the package `_notewright`, so a kernel needs no file of ours."""
    sources = {path.stem: path.read_text("utf-8") for path in (Path(__file__).parent / "inside").glob("*.py")}
    return (
        f"exec({sources['__init__'] + 'install(SOURCES)'!r}, {{'SOURCES': {sources!r}, '__name__': 'start'}})"
    )
