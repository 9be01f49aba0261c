"""Recognising API keys in text that is about to be exported, narrowly enough to leave code unharmed."""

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


def secrets_in_environment() -> set[str]:
    named = (value for name, value in os.environ.items() if re.search("(KEY|TOKEN|SECRET|PASSWORD)$", name))
    return {value for value in named if len(value) >= SHORTEST_SECRET}


def blank_keys(text: str) -> str:
    for secret in sorted(secrets_in_environment(), key=len, reverse=True):
        text = text.replace(secret, "[key]")
    return re.sub(KEY, "[key]", text)
