"""Looks for each of an answer's figures in what came before it."""

import bisect
import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal
from weakref import WeakKeyDictionary

from ...claims import Claim, claims_in, readings
from ...store import events as ev
from ...store.log import Log
from ..progress import Turn
from ..shown import outputs_text
from .arithmetic import Operand, working_for
from .wording import Wording

_PRINTED = re.compile(r"(?<![A-Za-z_\d])(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?")
_GROUPED = re.compile(r"(?<![\w.])\d+(?:[,.\u00a0\u202f']\d+)+|(?<![\w.])\d{1,3}(?: \d{3})+\b")
_DURATION = re.compile(r"(\d+) days? \+?(\d\d):(\d\d):(\d\d)")
_STAMP = re.compile(
    r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+)?|^\d+(?: {2,}(?=\S)|\|)|\b0x[0-9a-f]+", re.MULTILINE
)
_NEGATIVE = re.compile(r"(?<![\w%)])[-−][$€£]?(\d+(?:,\d{3})*(?:\.\d+)?(?:[eE][-+]?\d+)?)")
_SECONDS = (86_400, 3_600, 60, 1)

Kind = Literal["output", "tool", "user", "code", "worked", "described"]


@dataclass(frozen=True)
class Source:
    kind: Kind
    seq: int | None
    numbers: Sequence[float]
    """Sorted, and without signs."""
    exact: bool = False
    """Raw rows support a value that is quoted from them. A rounded figure would match one by chance."""
    negative: frozenset[float] = frozenset()
    """Those of the numbers that it has with a minus sign."""


@dataclass(frozen=True)
class Checked:
    text: str
    start: int
    kind: Kind | None
    """None when it was found nowhere. `code` is a threshold or other setting that a cell was written with."""
    seq: int | None = None
    working: str = ""
    """For a figure that is `worked` out from two others of the answer, such as `1,200 − 950`."""


_sources: WeakKeyDictionary[Log, dict[int, list[Source]]] = WeakKeyDictionary()


def source_of(kind: Kind, text: str, seq: int | None = None) -> Source:
    text = _STAMP.sub(" ", text)  # Dates and a printed table's row numbers would match by chance.
    numbers = {float(found) for found in _PRINTED.findall(text.replace("_000", "000"))}
    numbers |= {
        value
        for found in _GROUPED.findall(text)
        if not _PRINTED.fullmatch(found)
        for value, _ in readings(found)
    }
    for parts in _DURATION.findall(text):  # An answer gives a Timedelta in one unit.
        seconds = sum(float(part) * size for part, size in zip(parts, _SECONDS, strict=True))
        numbers |= {seconds / size for size in _SECONDS}
    if kind in ("user", "tool"):
        numbers |= {(low + high) / 2 for claim in claims_in(text) for low, high in claim.ranges}
    negative = frozenset(float(found.replace(",", "")) for found in _NEGATIVE.findall(text))
    return Source(kind, seq, sorted(numbers), negative=negative)


def check_text(answer: str, sources: Iterable[Source]) -> list[Checked]:
    """The first source that holds a figure is credited, though any output goes before any code."""
    claims = _claims(answer)
    found: dict[Claim, Source] = {}
    for source in sources if claims else ():
        for claim in claims:
            if (claim not in found or (found[claim].kind == "code" and source.kind != "code")) and _holds(
                source, claim
            ):
                found[claim] = source
        if len(found) == len(claims) and all(source.kind != "code" for source in found.values()):
            break
    workings: dict[Claim, str] = {}
    if len(found) < len(claims):
        traced = ((claim, source) for claim, source in found.items() if source.kind != "code")
        workings = _workings(answer, frozenset(found), tuple(_value(*pair) for pair in traced))
    return [
        Checked(c.text, c.start, found[c].kind, found[c].seq)
        if c in found
        else Checked(c.text, c.start, "worked" if workings[c] else None, working=workings[c])
        for c in claims
    ]


def check_answer(log: Log, turn: Turn, notes: str = "") -> list[Checked]:
    """Checks a turn's answer against the line before it, newest first, and against the standing notes."""
    known = _sources.setdefault(log, {})

    def sources() -> Iterator[Source]:
        seq: int | None = turn.events[-1].seq
        while seq is not None:
            event = log.event(seq)
            if seq not in known:
                known[seq] = list(_sources_in(event))
            yield from known[seq]
            yield from (
                _told(text, seq) for one in log.asides(seq, ev.Described) for text in one.body.tables.values()
            )
            seq = event.parent
        yield source_of("user", notes)

    return check_text(turn.answer, sources())


@functools.lru_cache(256)
def _claims(answer: str) -> tuple[Claim, ...]:
    """Remembered, because a page checks each answer on it at every redraw."""
    return tuple(claims_in(answer))


@functools.lru_cache(256)
def _workings(answer: str, found: frozenset[Claim], traced: tuple[Operand, ...]) -> dict[Claim, str]:
    wording = Wording(answer)
    operands = [
        replace(one, value=sign * abs(one.value)) if (sign := wording.sign(one.claim)) else one
        for one in traced
    ]
    return {claim: working_for(claim, operands, wording) for claim in _claims(answer) if claim not in found}


@functools.lru_cache(1024)
def _told(description: str, seq: int) -> Source:
    """A table's counts and ranges, which the model may quote as it was told them."""
    return replace(source_of("described", description, seq), exact=True)


def _sources_in(event: ev.Event[ev.Body]) -> Iterator[Source]:
    match event.body:
        case ev.Cell() as cell:
            shapes = " ".join(str(variable.shape) for variable in cell.changed if variable.is_table)
            shown = cell.model_copy(
                update={"outputs": [o for o in cell.outputs if not isinstance(o, ev.Failure)]}
            )
            output = source_of("output", "\n".join([outputs_text(shown), shapes, *cell.notes]), event.seq)
            yield replace(output, exact=cell.reads_file)
            yield source_of("code", cell.code, event.seq)
        case ev.ToolResult(text=text, ran=True):
            yield source_of("tool", text, event.seq)
        case ev.UserMessage(text=text) | ev.ApprovalAnswered(feedback=text):
            yield source_of("user", text, event.seq)


def _value(claim: Claim, source: Source) -> Operand:
    """The source's number that is nearest to the figure. Arithmetic on rounded figures can be far out."""
    numbers, held = source.numbers, []
    for (low, high), factor in zip(claim.ranges, claim.factors, strict=True):
        for number in numbers[bisect.bisect_left(numbers, low) : bisect.bisect_right(numbers, high)]:
            held.append((abs(number - (low + high) / 2) * factor, number, factor))
    _, number, factor = min(held, default=(0, claim.written[0], claim.factors[0]))
    return Operand(claim, number * factor * (-1 if number in source.negative else 1))


def _holds(source: Source, claim: Claim) -> bool:
    for low, high in [(value, value) for value in claim.written] if source.exact else claim.ranges:
        at = bisect.bisect_left(source.numbers, low)
        if at < len(source.numbers) and source.numbers[at] <= high:
            return True
    return False
