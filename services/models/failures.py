"""Sorts a provider's failures into kinds, and words each for the user without any key in it."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Literal

from ..errors import NotewrightError
from ..key_shapes import without_keys
from .model import Answer, Model

Fault = Literal[
    "key", "quota", "rate", "server", "connection", "cut", "context", "missing", "tools", "loop", "refused"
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
}
_OVERFLOW = re.compile(
    r"context[ _](length|window|size)|too many tokens|(prompt|input) is too long"
    r"|maximum (prompt length|number of tokens)|reduce the length",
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

    def __init__(self, fault: Fault, model: str, detail: str = "", retry_after: float | None = None) -> None:
        self.fault = fault
        self.detail = detail
        self.retry_after = retry_after
        self.headline = _WORDING[fault].format(model=model)
        self.partial: Answer | None = None
        """The failed call, with any text that came before the failure."""
        super().__init__(
            f"{self.headline} It said: {detail}" if detail and fault not in ("cut", "loop") else self.headline
        )


def explain(error: Exception, model: Model, *, started: bool) -> ModelError:
    """`started` says whether part of the reply had arrived."""
    text = str(error)
    detail = _PREFIXES.sub("", text.split("Original exception")[0].split("Traceback (most")[0]).strip()
    secrets = [value for value in model.extra.values() if isinstance(value, str) and len(value) > 15]
    detail = without_keys(detail, model.api_key, *secrets)[:400]
    return ModelError(_fault(error, text, started), model.name, detail, _retry_after(error))


def _fault(error: Exception, text: str, started: bool) -> Fault:
    status = getattr(error, "status_code", None) or 0
    name = type(error).__name__
    if status == 429:
        return "quota" if "insufficient_quota" in text or "exceeded your current quota" in text else "rate"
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
    if started or name == "MidStreamFallbackError":
        return "cut"
    if name in ("APIConnectionError", "Timeout") or re.search("Connection error|Cannot connect", text):
        return "connection"
    return "server" if status >= 500 or status == 408 else "refused"


def _retry_after(error: Exception) -> float | None:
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
