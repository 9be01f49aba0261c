"""What an answer's words say about how a figure was worked out. It knows English only."""

import bisect
import functools
import itertools
import re
from typing import Literal

from ...claims import Claim

Operation = Literal["sum", "difference", "ratio", "share", "change"]

WORDS_BEFORE, WORDS_AFTER = 60, 30
"""In characters."""
_UP = (
    r"up|more|higher|larger|bigger|greater|above|ahead|extra"
    r"|gr[eo]w\w*|r[io]se\w*|rising|increas\w+|gain\w*|climb\w*|jump\w*"
)
_DOWN = r"down|less|fewer|lower|smaller|below|behind|f[ae]ll\w*|drop\w*|declin\w+|decreas\w+|shr[aiu]nk\w*|reduc\w+"
_NAMES: dict[Operation, str] = {
    "sum": r"total\w*|together|combined|sum|in all|altogether|both|between them|plus|adds? up",
    "difference": rf"{_UP}|{_DOWN}|by|gap|differ\w+|spread|change|points?|pp|short\w*"
    r"|lea[dv]\w+|left|remain\w*|rest|other|minus|net",
    "ratio": r"times|ratio|per|each|apiece|averag\w+|mean|factor|fold",
    "share": r"of|share|rate|proportion|accounts? for|makes? up",
    "change": rf"{_UP}|{_DOWN}|change",
}
_PATTERNS = {name: re.compile(rf"\b(?:{words})\b", re.IGNORECASE) for name, words in _NAMES.items()}
_DIRECTION = re.compile(
    rf"(?<!make )(?<!makes )(?<!made )(?<!add )(?<!adds )\b(?:(?P<up>{_UP})|{_DOWN})\b(?! than\W*$)",
    re.IGNORECASE,
)
_END = re.compile(r"[.!?;](?=\s)|\n+")
_SIGN = re.compile(r"(?<![\w%)])[-+−](?=[$€£¥₹]?$)")


class Wording:
    def __init__(self, answer: str) -> None:
        self._answer = answer
        self._starts = [0, *(found.end() for found in _END.finditer(answer))]
        self._around = functools.cache(self._words_around)
        self.direction = functools.cache(self._direction)

    def distance(self, one: Claim, other: Claim) -> int:
        """In sentences. An item of a list or a row of a table is one."""
        return abs(bisect.bisect(self._starts, one.start) - bisect.bisect(self._starts, other.start))

    def operations(self, claim: Claim) -> set[Operation]:
        before, after = self._around(claim)
        named = {name for name, words in _PATTERNS.items() if words.search(f"{before} {claim.text} {after}")}
        if self.direction(claim):
            named |= {"difference", "change"}
        elif claim.is_percent:
            named.add("share")
        return named | ({"ratio"} if re.match(r" ?[×x]\b|×", after) else set())

    def sign(self, claim: Claim) -> int:
        found = _SIGN.search(self._answer, max(claim.start - 2, 0), claim.start)
        return 0 if not found else 1 if found[0] == "+" else -1

    def is_share_of(self, claim: Claim) -> bool:
        return self._around(claim)[1].lstrip("*) ").startswith("of ")

    def is_per_another(self, claim: Claim, divisor: Claim) -> bool:
        """As "$32 per order" is, if the divisor is "37 customers"."""
        per = re.match(r"\W*per (\w{3})", self._around(claim)[1].lower())
        counted = re.match(r"\W*((?:[a-z]+ )?[a-z]{3,}s)\b", self._around(divisor)[1].lower())
        return bool(per and counted and per[1] not in counted[1])

    def is_start(self, claim: Claim) -> bool:
        """As 950 is in "from 950 to 1,200"."""
        return self._answer[max(claim.start - 8, 0) : claim.start].rstrip("*-−$€£ ").lower().endswith("from")

    def says_opposite(self, claim: Claim, higher: Claim, lower: Claim) -> bool:
        """As "fell by 250, from 950 to 1,200" does."""
        direction = self.direction(claim)
        return bool(direction) and self.is_start(higher if direction > 0 else lower)

    def _direction(self, claim: Claim) -> int:
        """1 for a rise, -1 for a fall. Words beyond another number are about that number."""
        if sign := self.sign(claim):
            return sign
        before, after = self._around(claim)
        following = _DIRECTION.search(re.split(r"[\d,(]", after)[0])
        found = following or next(reversed(list(_DIRECTION.finditer(re.split(r"\d", before)[-1]))), None)
        return 0 if not found or self.is_share_of(claim) else 1 if found["up"] else -1

    def _words_around(self, claim: Claim) -> tuple[str, str]:
        """Within its sentence. In a table, its column's heading stands before it."""
        text, end = self._answer, claim.start + len(claim.text)
        lines = text[: claim.start].split("\n")
        if lines[-1].lstrip().startswith("|"):
            table = list(itertools.takewhile(lambda line: line.lstrip().startswith("|"), reversed(lines)))
            column = lines[-1].count("|")
            return "".join(table[-1].split("|")[column : column + 1]), text[end : end + WORDS_AFTER].split(
                "|"
            )[0]
        at = bisect.bisect(self._starts, claim.start)
        last = self._starts[at] if at < len(self._starts) else len(text)
        before = text[max(self._starts[at - 1], claim.start - WORDS_BEFORE) : claim.start]
        return before, text[end : min(last, end + WORDS_AFTER)]
