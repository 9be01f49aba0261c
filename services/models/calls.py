"""The one place where a model is called, and retried."""

import asyncio
import json
import os
import queue
import random
import threading
import time
from collections.abc import Generator, Sequence
from typing import Any

from ..generators import finish
from ..store.events import Finish, ModelCall
from ..store.requests import Json, Sent
from . import runtime
from .assembly import Assembly
from .failures import TRANSIENT, ModelError, explain
from .model import Answer, Model, Progress, Retrying
from .traits import cost_of, extras, fitted, learn, openai_base, route

ATTEMPTS = 4
LONGEST_WAIT = 60
SILENCE_SECONDS = 300


def complete(model: Model, messages: Sequence[Json], *, stop: threading.Event | None = None) -> Answer:
    """A whole reply, with no tools on offer. Raises `ModelError`."""
    return finish(stream_answer(model, messages, stop=stop))


def stream_answer(
    model: Model,
    messages: Sequence[Json],
    tools: Sequence[Json] = (),
    *,
    stop: threading.Event | None = None,
    attempts: int = ATTEMPTS,
) -> Generator[Progress, None, Answer]:
    """Streams one reply. A stopped one keeps its text and has no tool calls. Raises `ModelError`.

    Passing faults are retried with backoff, and a request is sent again without a part that was refused.
    """
    stop = stop or threading.Event()
    if model.meter:
        model.meter.check()
    began, failures, retries = time.monotonic(), 0, list[str]()

    def answer(ending: Finish) -> Answer:
        usage = reply.usage
        call = ModelCall(
            model=model.name,
            input_tokens=usage and usage.prompt_tokens,
            output_tokens=usage and usage.completion_tokens,
            cached_tokens=getattr(getattr(usage, "prompt_tokens_details", None), "cached_tokens", None),
            cost=cost_of(model, usage),
            seconds=time.monotonic() - began,
            retries=tuple(retries),
        )
        if model.meter and (dollars := call.cost or _estimated_cost(model, sent, reply)):
            model.meter.add(dollars)
        calls = reply.calls if ending in ("complete", "length") else ()
        return Answer(reply.text, calls, reply.reasoning, reply.thinking_blocks, ending, sent, call)

    while True:
        sent, reply = fitted(model, messages, tools), Assembly()
        try:
            ended = yield from _attempt(model, sent, reply, stop)
            return answer(
                ("length" if reply.finish_reason == "length" else "complete") if ended else "stopped"
            )
        except ModelError as error:
            if learn(model, sent, error):
                retries.append(str(error))
                continue
            failures += 1
            wait = (
                error.retry_after
                if error.retry_after is not None
                else 2 ** (failures - 1) * random.uniform(0.6, 1)
            )
            if error.fault not in TRANSIENT or failures >= attempts or wait > LONGEST_WAIT:
                error.partial = answer("failed")
                raise
            retries.append(str(error))
            yield Retrying(
                f"{error.headline} Trying again in {max(wait, 1):.0f} s ({failures + 1} of {attempts})."
            )
            if stop.wait(wait):
                return answer("stopped")


def _attempt(
    model: Model, sent: Sent, reply: Assembly, stop: threading.Event
) -> Generator[Progress, None, bool]:
    """False if it was stopped before the end."""
    if stop.is_set():
        return False
    chunks: queue.SimpleQueue[Any] = queue.SimpleQueue()
    task = asyncio.run_coroutine_threadsafe(_pump(_arguments(model, sent), chunks), runtime.event_loop())
    try:
        while not stop.is_set():
            try:
                chunk = chunks.get(timeout=0.05)
            except queue.Empty:
                continue
            if isinstance(chunk, Exception):
                raise explain(chunk, model, started=reply.started) from None
            if chunk is None:
                yield from reply.end()
                return True
            yield from reply.take(chunk)
        return False
    finally:
        task.cancel()


def _estimated_cost(model: Model, sent: Sent, reply: Assembly) -> float | None:
    """A reply that was stopped reports no usage, but the provider still charges for it."""
    if not reply.started:
        return None
    asked, said = len(str(sent.messages)) // 4, len(reply.text + reply.reasoning) // 4
    return cost_of(model, runtime.library().Usage(prompt_tokens=asked, completion_tokens=said))


def _arguments(model: Model, sent: Sent) -> dict[str, Any]:
    name, key = route(model), model.api_key
    if not key and (model.api_base or openai_base()) and not os.environ.get("OPENAI_API_KEY"):
        # OpenAI's client insists on a key, even for a server that wants none.
        key = "none" if name.startswith(("openai/", "gpt")) else None
    # A copy, since LiteLLM edits messages in place for some providers, and ours are about to be logged.
    request = json.dumps({"messages": sent.messages, "tools": sent.tools or None, **(sent.parameters or {})})
    return {
        "timeout": SILENCE_SECONDS,
        **extras(model),
        **json.loads(request),
        "model": name,
        "api_base": model.api_base,
        "api_key": key,
        "stream": True,
        "max_retries": 0,
        "drop_params": True,
    }


async def _pump(arguments: dict[str, Any], chunks: queue.SimpleQueue[Any]) -> None:
    stream = None
    try:
        stream = await runtime.library().acompletion(**arguments)
        first = True
        async for chunk in stream:
            chunks.put(chunk)
            if first:
                # Lets the reader have the interpreter now. It would wait 5 ms while buffered chunks are parsed.
                time.sleep(0.0001)
                first = False
        chunks.put(None)
    except Exception as error:
        chunks.put(error)
    finally:
        if stream is not None:
            await stream.aclose()
