"""The connection to one MCP server. Its methods are for any thread; the connection lives on a loop."""

import asyncio
import json
import tempfile
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack
from typing import IO, Any, Literal

from ...errors import InputError
from ...key_shapes import without_keys
from .config import ServerConfig

CONNECT_SECONDS = 30
MAX_PAGES = 100

State = Literal["off", "connecting", "ready", "down"]


class Server:
    def __init__(self, config: ServerConfig, loop: asyncio.AbstractEventLoop) -> None:
        self.config = config
        self.state: State = "off"
        self.problem = ""
        self.tools: list[Any] = []
        """Kept while the server is down, so that the model's request does not change under it."""
        self.tried_at = 0.0
        self._loop = loop
        self._client: Any = None
        self._secrets: list[str] = []
        self._leave = asyncio.Event()
        self._living: Future[None] | None = None

    def connect(self) -> None:
        """Starts connecting, unless it is connected or connecting already."""
        if self.config.enabled and self.state in ("off", "down"):
            self.disconnect()
            self.state, self.tried_at, self._leave = "connecting", time.monotonic(), asyncio.Event()
            self._living = asyncio.run_coroutine_threadsafe(self._live(self._leave), self._loop)

    def disconnect(self, wait_seconds: float = 0) -> None:
        self._loop.call_soon_threadsafe(self._leave.set)
        if self._living:
            wait([self._living], wait_seconds)

    def call(self, name: str, arguments: Mapping[str, Any], stop: threading.Event) -> tuple[str, bool]:
        """The result as text, and whether it is a failure."""
        self.connect()
        while self.state == "connecting" and not stop.wait(0.05):
            pass
        if self.state != "ready":
            return f"The server {self.config.name} is not available. {self.problem}", True
        pending = asyncio.run_coroutine_threadsafe(self._client.call_tool(name, dict(arguments)), self._loop)
        deadline = time.monotonic() + self.config.timeout
        while not wait([pending], 0.05).done:
            if stop.is_set() or time.monotonic() > deadline:
                pending.cancel()
                why = (
                    "The user stopped the call"
                    if stop.is_set()
                    else f"No answer came in {self.config.timeout:g} seconds"
                )
                return f"{why}. The server may still have acted on it.", True
        try:
            result = pending.result()
        except Exception as error:
            if "closed" in f"{type(error).__name__} {error}".lower():
                self.state, self.problem = "down", "The connection was lost."
            return f"The call failed: {self._cause(error)}", True
        parts = [_text(block) for block in result.content] or [
            json.dumps(result.structured_content or "", default=str)
        ]
        return self._hidden("\n".join(parts)), bool(result.is_error)

    async def _live(self, leave: asyncio.Event) -> None:
        connected = asyncio.Event()
        holding = asyncio.create_task(self._hold(connected, leave))
        events = [asyncio.create_task(event.wait()) for event in (connected, leave)]
        patience = min(CONNECT_SECONDS, self.config.timeout)
        await asyncio.wait([holding, *events], timeout=patience, return_when=asyncio.FIRST_COMPLETED)
        for waiter in events:
            waiter.cancel()
        if not connected.is_set() and not holding.done():
            self.state, self.problem = "down", f"It did not answer in {patience:g} seconds."
            holding.cancel()
        await asyncio.wait([holding])

    async def _hold(self, connected: asyncio.Event, leave: asyncio.Event) -> None:
        with tempfile.TemporaryFile("w+", errors="replace") as said:
            try:
                async with AsyncExitStack() as stack:
                    self._client = await self._open(stack, said)
                    self.tools = await _all_tools(self._client)
                    self.state, self.problem = "ready", ""
                    connected.set()
                    await leave.wait()
            except Exception as error:
                if not leave.is_set():
                    said.seek(0)
                    last_words = self._hidden(said.read().strip().rpartition("\n")[2])[:300]
                    self.state, self.problem = "down", f"{self._cause(error)} {last_words}".strip()

    async def _open(self, stack: AsyncExitStack, said: IO[str]) -> Any:
        import httpx2
        from mcp import Client, StdioServerParameters
        from mcp.client.stdio import stdio_client
        from mcp.client.streamable_http import streamable_http_client

        config = self.config.expanded()
        self._secrets = [
            value.split()[-1] for value in (*config.env.values(), *config.headers.values()) if value.strip()
        ]
        if config.transport.lower().replace("-", "").replace("_", "") not in (
            "",
            "stdio",
            "http",
            "streamablehttp",
        ):
            raise InputError(f"The transport {config.transport!r} is not supported. Use stdio or http.")
        if config.url and config.transport != "stdio":
            http = httpx2.AsyncClient(
                headers=config.headers, timeout=httpx2.Timeout(CONNECT_SECONDS, read=None)
            )
            transport: Any = streamable_http_client(
                config.url, http_client=await stack.enter_async_context(http)
            )
        else:
            # The SDK adds only a few harmless variables to `env`, so no model key reaches the server.
            program = StdioServerParameters(
                command=config.command[0], args=config.command[1:], env=config.env, cwd=config.cwd
            )
            transport = stdio_client(program, errlog=said)  # type: ignore[arg-type]
        return await stack.enter_async_context(Client(transport, cache=None))

    def _cause(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        return self._hidden(str(error) or type(error).__name__)[:300].rstrip(".") + "."

    def _hidden(self, text: str) -> str:
        return without_keys(
            text, *(secret for secret in self._secrets if len(secret) >= 16 and "/" not in secret)
        )


async def _all_tools(client: Any) -> list[Any]:
    tools: dict[str, Any] = {}
    cursor = None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        if not page.next_cursor or page.next_cursor == cursor:
            break
        cursor = page.next_cursor
    return list(tools.values())


def _text(block: Any) -> str:
    text = getattr(block, "text", None) or getattr(getattr(block, "resource", None), "text", None)
    if text is None and block.type != "text":
        return f"[{block.type}: {getattr(block, 'uri', 'not shown')}]"
    return str(text or "").encode(errors="replace").decode()
