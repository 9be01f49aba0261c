"""Sorts a provider's failures into kinds, and words each for the user without any key in it."""

import ast
import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Literal

from ..errors import NotewrightError
from ..key_shapes import without_keys
from ..store.events import Shortfall
from .listing import listing_of, retired_on
from .model import Answer, Model

Fault = Literal[
    "key",
    "quota",
    "rate",
    "server",
    "connection",
    "cut",
    "context",
    "missing",
    "tools",
    "loop",
    "refused",
    "retired",
    "package",
    "address",
    "filter",
    "daily",
    "malformed",
]
TRANSIENT: tuple[Fault, ...] = ("rate", "server", "connection", "cut")

_WORDING: dict[Fault, str] = {
    "key": "The key for {model} is missing or was refused. Check it in Settings.",
    "quota": "The account behind {model} has no credit left. Add credit, or choose another model.",
    "rate": "The provider of {model} is limiting requests.",
    "server": "The provider of {model} had an error of its own.",
    "connection": "{model} could not be reached. Check the network and the model's address.",
    "cut": "The reply from {model} broke off before its end.",
    "context": "The conversation is too long for {model}. Start a new session, or choose a larger model.",
    "missing": "The model {model} was not found. Check its name in Settings.",
    "tools": "{model} cannot call tools. Choose text mode for it in Settings.",
    "loop": "{model} got stuck repeating itself. Try again, or choose another model.",
    "refused": "The provider of {model} refused the request.",
    "retired": "The model {model} has been retired.",
    "package": "{model} needs a package that is not installed.",
    "address": "The address of {model} answers with a web page, not as a model. It usually ends in /v1.",
    "filter": "A content filter stopped the request to {model}.",
    "daily": "Today's quota for {model} is used up. Try again tomorrow, or choose another model.",
    "malformed": "{model} wrote a tool call that could not be read.",
}
_SHORTFALLS: dict[Shortfall, str] = {
    "refused": "{model} declined to answer, or a filter stopped its reply. Reword it, or choose another model.",
    "malformed": "{model} wrote a tool call that could not be read. Try again, or choose another model.",
    "truncated": "The reply from {model} reached its length limit (max_tokens) and was cut short.",
    "empty": "{model} sent an empty reply. Try again, or choose another model.",
}
_EXTRAS = {"google": "vertex", "vertexai": "vertex", "azure": "azure"}
_NO_PACKAGE = re.compile(r"No module named '(google|vertexai|azure)\b")
_FILTERED = re.compile(
    r"content management policy|content_(filter|policy_violation)|flagged as .{0,30}violating"
    r"|requires moderation|input was flagged"
)
_RETIRED = re.compile(
    r"model.{0,80}(decommissioned|been (retired|deprecated)|no longer available)", re.IGNORECASE
)
_BYTES = re.compile(r"""b(['"])[\[{].*\1""", re.DOTALL)
_OVERFLOW = re.compile(
    r"context[ _](length|window|size)|too many tokens|(prompt|input) is too long"
    r"|maximum (prompt length|number of tokens)|reduce the length|request too large|request_too_large",
    re.IGNORECASE,
)
_NO_TOOLS = re.compile(
    r"(not|n't) support (tool|function)|(tools?|tool use|function calling) (is|are) not (supported|enabled)"
    r"|tool choice requires|tools param requires|no endpoints found that support tool",
    re.IGNORECASE,
)
_NO_KEY = re.compile(
    r"api[ _-]?key.{0,60}(must be set|not valid|invalid|missing)|missing.{0,30}(api key|credentials)",
    re.IGNORECASE,
)
_PREFIXES = re.compile(r"^(\s*(litellm\.)?\w+(Error|Exception)\s*[:-]\s*|Error code: \d+ - )+")


class ModelError(NotewrightError):
    """The provider failed. A model's own mistake is never this: it goes back to the model."""

    def __init__(
        self, fault: Fault, model: str, detail: str = "", retry_after: float | None = None, advice: str = ""
    ) -> None:
        self.fault = fault
        self.model = model
        self.detail = detail
        self.retry_after = retry_after
        self.headline = f"{_WORDING[fault].format(model=model)} {advice}".strip()
        self.partial: Answer | None = None
        """The failed call, with any text that came before the failure."""
        super().__init__(
            f"{self.headline} It said: {detail}" if detail and fault not in ("cut", "loop") else self.headline
        )


class ShortfallError(NotewrightError):
    """A reply came, but it is no answer, so it must go no further."""

    def __init__(self, shortfall: Shortfall, message: str, answer: Answer | None = None) -> None:
        super().__init__(message)
        self.shortfall = shortfall
        self.answer = answer


def shortfall_text(shortfall: Shortfall, model: str, reason: str = "") -> str:
    return _SHORTFALLS[shortfall].format(model=model) + (f" It said: {reason}" if reason else "")


def require_whole(answer: Answer, *, may_be_empty: bool = False) -> None:
    """Raises `ShortfallError`. A reply that the user stopped is left to the caller."""
    shortfall: Shortfall
    match answer.finish:
        case "refused" | "malformed":
            shortfall = answer.finish
        case "length":
            shortfall = "truncated"
        case "complete" if not (may_be_empty or answer.text.strip()):
            shortfall = "empty"
        case _:
            return
    raise ShortfallError(shortfall, shortfall_text(shortfall, answer.call.model, answer.refusal), answer)


def explain(error: Exception, model: Model, *, started: bool) -> ModelError:
    """`started` says whether part of the reply had arrived."""
    text = str(error).split("Original exception")[0].split("Traceback (most")[0]
    detail = _message_in(text) or _PREFIXES.sub("", text).strip()
    secrets = [value for value in model.extra.values() if isinstance(value, str) and len(value) > 15]
    detail = without_keys(detail, model.api_key, *secrets)[:600]
    if missing := _NO_PACKAGE.search(text):
        advice = f'In the folder of Notewright\'s source, run: pip install ".[{_EXTRAS[missing[1]]}]"'
        return ModelError("package", model.name, advice=advice)
    fault = _fault(error, text, started)
    if fault in ("missing", "refused") and _RETIRED.search(detail):
        fault = "retired"
    if fault == "missing" and retired_on(listing_of(model)):
        fault = "retired"
    advice = _others(model) if fault in ("missing", "retired") else ""
    return ModelError(fault, model.name, detail, _retry_after(error, text), advice)


def _message_in(text: str) -> str:
    """The message of a JSON error body, which LiteLLM may give as the `repr` of its bytes."""
    with suppress(ValueError, SyntaxError, LookupError, TypeError):
        raw = _BYTES.search(text)
        body = ast.literal_eval(raw[0]).decode() if raw else text[text.index("{") :]
        parsed = json.JSONDecoder().raw_decode(body)[0]
        error = (parsed[0] if isinstance(parsed, list) else parsed)["error"]
        if isinstance(error, str):
            return error
        # OpenRouter's own message says only that the provider behind it failed.
        behind = error.get("metadata", {}).get("raw") if isinstance(error.get("metadata"), dict) else None
        return (_message_in(behind) or behind) if isinstance(behind, str) else str(error["message"])
    return ""


def _others(model: Model) -> str:
    others = [name for name in model.connected if name != model.name]
    return f"These are connected: {', '.join(others)}." if others else "No other model is connected."


def _fault(error: Exception, text: str, started: bool) -> Fault:
    status = getattr(error, "status_code", None) or 0
    name = type(error).__name__
    # LiteLLM gives Groq's 413 as a 429, but no wait makes room for a request that is over the whole limit.
    if status == 413 or (status == 429 and "Request too large" in text):
        return "context"
    if status == 429:
        # Google words a limit for the minute just as OpenAI words an empty account.
        if "PerDay" in text:
            return "daily"
        spent = "insufficient_quota" in text or "exceeded your current quota" in text
        return "quota" if spent and not re.search("PerMinute|retryDelay", text) else "rate"
    if name == "ContentPolicyViolationError" or _FILTERED.search(text):
        return "filter"
    if "tool_use_failed" in text or "Failed to call a function" in text or "MALFORMED_" in text:
        return "malformed"
    if name == "ContextWindowExceededError" or _OVERFLOW.search(text):
        return "context"
    if _NO_TOOLS.search(text):
        return "tools"
    if status in (401, 403) or _NO_KEY.search(text):
        return "key"
    if "repeating the same chunk" in text:
        return "loop"
    if status == 402:
        return "quota"
    if status == 404 or "LLM Provider NOT provided" in text:
        return "missing"
    # Gemini's route sends its request only when the stream is read, so its refusals come under this name too.
    if started or (name == "MidStreamFallbackError" and not 400 <= status < 500):
        return "cut"
    if name in ("APIConnectionError", "Timeout") or re.search("Connection error|Cannot connect", text):
        return "connection"
    return "server" if status >= 500 or status == 408 else "refused"


def _retry_after(error: Exception, text: str) -> float | None:
    if delay := re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", text):
        return float(delay[1])
    sources = (
        getattr(error, "litellm_response_headers", None),
        getattr(error, "headers", None),
        getattr(getattr(error, "response", None), "headers", None),
    )
    for headers in filter(None, sources):
        if value := headers.get("retry-after"):
            with suppress(ValueError):
                return max(float(value), 0)
            with suppress(ValueError):
                return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    return None
