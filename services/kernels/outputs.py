"""Turns a kernel's messages into a cell's outputs, within limits that the kernel cannot lift."""

import json
import re
from typing import Any

from ..store.events import Display, Failure, Output, Stream
from .readable import readable_text
from .transport import Message

# Looser than the kernel's own (inside/limits.py), which can keep the end of a long text.
MAX_TEXT = 250_000
MAX_OUTPUTS = 400
MAX_DISPLAY_BYTES = 80_000_000

_ANSI = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def shorten(text: str, limit: int) -> str:
    """Keeps the start and the end, and says how much is missing between them."""
    if len(text) <= limit:
        return text
    head, tail = limit * 2 // 3, limit // 3
    return f"{text[:head]}\n[... {len(text) - head - tail:,} characters left out ...]\n{text[-tail:]}"


def _plain(value: object) -> str:
    return _ANSI.sub("", str(value)).replace("\0", "").encode(errors="replace").decode()


def _overwrite(text: str) -> str:
    """Applies carriage returns as a terminal would, so a progress bar is one line."""
    lines = text.replace("\r\n", "\n").split("\n")
    shown = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
    return shown + "\r" if text.endswith("\r") else shown


class Outputs:
    def __init__(self) -> None:
        self._items: list[Output] = []
        self._positions: dict[str, int] = {}
        self._text = 0
        self._bytes = 0
        self._clear_next = False
        self._cut = False

    def snapshot(self) -> tuple[Output, ...]:
        note = Stream(name="stderr", text="\n[Further output was left out: there was too much.]\n")
        return (*self._items, note) if self._cut else tuple(self._items)

    def take(self, message: Message) -> None:
        kind, content = message["msg_type"], message["content"]
        if kind == "clear_output":
            self._clear_next = True
            if not content.get("wait"):
                self._clear()
        elif kind in ("stream", "error", "display_data", "execute_result", "update_display_data"):
            if self._clear_next:
                self._clear()
            if kind == "stream":
                self._stream(content)
            elif kind == "error":
                self._failure(content)
            else:
                self._display(kind, content)

    def take_help(self, data: object) -> None:
        """What `len?` gives, which comes with the reply and not as an output."""
        if isinstance(data, dict):
            self._display("display_data", {"data": {"text/plain": data.get("text/plain", "")}})

    def _clear(self) -> None:
        self._items, self._positions = [], {}
        self._text = self._bytes = 0
        self._clear_next = self._cut = False

    def _add(self, output: Output) -> bool:
        if len(self._items) >= MAX_OUTPUTS + isinstance(output, Failure):
            self._cut = True
            return False
        self._items.append(output)
        return True

    def _stream(self, content: dict[str, Any]) -> None:
        whole = str(content.get("text", ""))
        text = _plain(whole[: MAX_TEXT - self._text])
        self._cut |= len(whole) > MAX_TEXT - self._text
        self._text += len(text)
        name = "stderr" if content.get("name") == "stderr" else "stdout"
        last = self._items[-1] if self._items else None
        if isinstance(last, Stream) and last.name == name:
            self._items.pop()
            text = last.text + text
        if text:
            self._add(Stream(name=name, text=_overwrite(text) if "\r" in text else text))

    def _failure(self, content: dict[str, Any]) -> None:
        traceback = "\n".join(map(str, content.get("traceback") or ()))
        self._add(
            Failure(
                name=_plain(content.get("ename"))[:200],
                message=_plain(shorten(str(content.get("evalue")), 4_000)),
                traceback=_plain(shorten(traceback, 20_000)),
            )
        )

    def _display(self, kind: str, content: dict[str, Any]) -> None:
        data = content.get("data")
        if not isinstance(data, dict):
            return
        if (text := readable_text(data)) or "text/plain" in data:
            data["text/plain"] = _plain(shorten(text, 20_000))
        encoded = json.dumps(data, ensure_ascii=False).encode(errors="replace")
        if self._bytes + len(encoded) > MAX_DISPLAY_BYTES:
            self._cut = True
            return
        display = Display(data=json.loads(encoded), is_result=kind == "execute_result")
        display_id = str((content.get("transient") or {}).get("display_id", ""))
        if kind == "update_display_data":
            if display_id in self._positions:
                self._items[self._positions[display_id]] = display
        elif self._add(display):
            self._bytes += len(encoded)
            if display_id:
                self._positions[display_id] = len(self._items) - 1
