"""Finds the two figures of an answer that a third was worked out from.

Among enough pairs, some pair gives any short number. So the units must fit, the words must name the operation,
and a match counts only where one by chance is unlikely.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...claims import Claim
from .wording import Operation, Wording

CHANCE_WITH_WORDS = 0.04
CHANCE_WITHOUT = 0.001
"""Long figures need no words, which also serves languages other than English."""
NEAREST = 24


@dataclass(frozen=True)
class Operand:
    claim: Claim
    value: float
    """As the output has it, with its sign and all its digits. A percentage is in points."""

    def __str__(self) -> str:
        text = f"{float(f'{self.value:.12g}'):,}".removesuffix(".0") + "%" * self.claim.is_percent
        return f"(−{text[1:]})" if self.value < 0 else text


@dataclass(frozen=True)
class _Result:
    operation: Operation
    value: float
    form: str
    a: Operand
    b: Operand


def working_for(claim: Claim, operands: Sequence[Operand], wording: Wording) -> str:
    """Such as `1,200 − 950`, or empty. Its own sentence is tried first, then those beside it, then all."""
    named = wording.operations(claim)
    nearest = sorted(operands, key=lambda one: abs(one.claim.start - claim.start))[:NEAREST]
    # A row of a table is not explained by two figures from other rows.
    own = {one.value for one in nearest if not wording.distance(claim, one.claim)}
    for reach in (0, 1, math.inf):
        pool = {one.value: one for one in reversed(nearest) if wording.distance(claim, one.claim) <= reach}
        pairs = itertools.permutations(pool.values(), 2)
        results = [
            result
            for a, b in pairs
            if not own or a.value in own or b.value in own
            for result in _results(claim, a, b, wording)
        ]
        worded = [result for result in results if result.operation in named]
        for tried, most in ((worded, CHANCE_WITH_WORDS), (results, CHANCE_WITHOUT)):
            for low, high in claim.spans:
                match = next((one for one in tried if low <= one.value <= high), None)
                if match and ((tried is worded and len(tried) == 1) or _chance(tried, low, high) <= most):
                    return match.form.format(a=match.a, b=match.b)
    return ""


def _chance(results: Sequence[_Result], low: float, high: float) -> float:
    """How many would match a made-up figure as precise as this, if those within a factor of 3 were spread evenly."""
    middle = (low + high) / 2
    if middle <= 0:
        return math.inf
    return sum(middle / 3 <= one.value <= middle * 3 for one in results) * (high - low) / middle / math.log(9)


def _results(claim: Claim, a: Operand, b: Operand, wording: Wording) -> Iterator[_Result]:
    x, y = a.value, b.value
    alike = _alike(a.claim, b.claim)
    if alike and _alike(claim, a.claim) and _alike(claim, b.claim) and x > y:
        if not wording.says_opposite(claim, higher=a.claim, lower=b.claim) and claim.unit != "%":
            yield _Result("difference", x - y, "{a} − {b}", a, b)
        if not wording.direction(claim):
            yield _Result("sum", abs(x + y), "{a} + {b}", a, b)
    if x <= 0 or y <= 0 or claim.unit == "points":
        return
    if not claim.is_percent:
        if wording.is_per_another(claim, b.claim):
            return
        if (alike and not claim.unit) or (
            not a.claim.is_percent and not b.claim.unit and _alike(claim, a.claim)
        ):
            yield _Result("ratio", x / y, "{a} ÷ {b}", a, b)
    elif alike:
        direction = wording.direction(claim)
        if not direction and (x < y or wording.is_share_of(claim)):
            yield _Result("share", 100 * x / y, "{a} ÷ {b}", a, b)
        # The base is `b`. "Up 25%" is on the lower figure, and "down 20%" on the higher.
        if direction * (x - y) >= 0 and not wording.is_start(a.claim):
            yield _Result(
                "change", 100 * abs(x - y) / y, "({a} − {b}) ÷ {b}" if x > y else "({b} − {a}) ÷ {b}", a, b
            )


def _alike(one: Claim, other: Claim) -> bool:
    """An amount may be written without its currency, but two currencies do not mix."""
    if one.is_percent or other.is_percent:
        return one.is_percent == other.is_percent
    return one.unit == other.unit or not (one.unit and other.unit)
