"""Recognising API keys in text."""

import os
import re

SHORTEST_SECRET = 12
WELL_KNOWN = "|".join(
    [
        r"sk-(?=[\w-]*\d)[\w-]{16,}",
        r"[sr]k_(?:live|test)_\w{16,}",
        r"AIza[\w-]{30,}",
        r"(?:AKIA|ASIA)[A-Z0-9]{16}",
        r"(?:gh[pousr]|hf|gsk)_[A-Za-z0-9]{30,}",
        r"github_pat_\w{30,}",
        r"(?:xox[abprs]|xai|glpat)-[\w-]{20,}",
        r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
    ]
)
KEY = rf"(?:\b|(?<=\\n))(?:{WELL_KNOWN})"
"""At the start of a word, or of a line in escaped text."""
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)(_?\d+)?$")
_SUSPECT_NAME = re.compile(r"KEY(?!BOARD)|TOKEN(?!S|IZER)|SECRET|PASSWORD")
# Providers quote a refused key with its middle starred out, and some put it in the address.
_QUOTED_KEY = r"\b(?:sk-[\w*.-]{8,}|AIza[\w-]{20,})|(?<=key=)[\w-]{8,}"


def secrets_in_environment(
    shortest: int = SHORTEST_SECRET, names: re.Pattern[str] = _SECRET_NAME
) -> set[str]:
    return {value for name, value in os.environ.items() if names.search(name) and len(value) >= shortest}


def blank_keys(text: str) -> str:
    """For what is about to be exported. Narrow enough to leave code unharmed."""
    return _blanked(text, secrets_in_environment(), KEY)


def without_keys(text: str, *keys: str | None) -> str:
    """For errors and logs, where blanking too much does no harm. `keys` are blanked too."""
    given = {key for key in keys if key and len(key) >= 6}
    return _blanked(text, given | secrets_in_environment(6, _SUSPECT_NAME), f"{_QUOTED_KEY}|{KEY}")


def _blanked(text: str, secrets: set[str], shapes: str) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[key]")
    return re.sub(shapes, "[key]", text)
