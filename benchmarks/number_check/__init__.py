"""False alarms and misses of the figure check: `python -m benchmarks.number_check [--show]`.

The answers are model-written and model-labelled. ⟦Brackets⟧ mark a figure that ought to be flagged: one that is
wrong, or a result that no output holds. ⟪These⟫ mark one that is rightly worked out from others in its answer.
A line of a `long_` set is a session: ten outputs of pandas on made-up data, and several answers.
Tune on `tuning.jsonl` and `long_tuning.jsonl` only.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from services.agent.number_check.check import Source, check_text, source_of

SLIPS = [step for step in range(-20, 21) if abs(step) > 1]
"""In units of a figure's last digit."""


@dataclass
class Score:
    answers: int = 0
    sound: int = 0
    """Numerals that ought not to be flagged."""
    unsound: int = 0
    false_alarms: list[str] = field(default_factory=list)
    misses: list[str] = field(default_factory=list)


def score(name: str, *, arithmetic: bool = True) -> Score:
    """Without `arithmetic`, a figure that is only worked out counts as flagged."""
    result = Score()
    for marked, sources in _cases(name):
        answer = _unmarked(marked)
        marks = re.finditer("⟦(.*?)⟧", marked)
        spans = [range(len(_unmarked(marked[: m.start()])), len(_unmarked(marked[: m.end()]))) for m in marks]
        flagged = _flagged(answer, sources, arithmetic)
        result.answers += 1
        result.unsound += len(spans)
        result.sound += len(re.findall(r"\d+(?:[.,]\d+)*", answer)) - len(spans)
        result.false_alarms += [
            f"{text} in {answer!r}" for start, text in flagged.items() if not any(start in s for s in spans)
        ]
        result.misses += [
            f"{answer[s.start : s.stop]} in {answer!r}"
            for s in spans
            if not any(start in s for start in flagged)
        ]
    return result


def slips(name: str, *, arithmetic: bool = True) -> tuple[int, int]:
    """Makes each worked-out figure wrong by each of `SLIPS`. Gives how many were missed, and how many were tried."""
    missed = tried = 0
    for marked, sources in _cases(name):
        for figure in re.finditer(r"⟪\D*(\d[\d,]*(?:\.(\d+))?)", marked):
            before, after = _unmarked(marked[: figure.start(1)]), _unmarked(marked[figure.end(1) :])
            places, right = len(figure[2] or ""), float(figure[1].replace(",", ""))
            for wrong in (value for step in SLIPS if (value := right + step / 10**places) > 0):
                text = f"{wrong:{',' * (',' in figure[1])}.{places}f}"
                flagged = _flagged(before + text + after, sources, arithmetic)
                tried += 1
                missed += not {len(before), len(before) - 1} & flagged.keys()
    return missed, tried


def _cases(name: str) -> Iterator[tuple[str, list[Source]]]:
    for line in (Path(__file__).parent / f"{name}.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        sources = [source_of("output", text) for text in reversed(case.get("outputs", ()))]
        sources += [source_of(kind, case[kind]) for kind in ("output", "code", "user") if kind in case]
        for answer in case.get("answers") or [case["answer"]]:
            yield answer, sources


def _unmarked(text: str) -> str:
    return re.sub("[⟦⟧⟪⟫]", "", text)


def _flagged(answer: str, sources: list[Source], arithmetic: bool) -> dict[int, str]:
    figures = check_text(answer, sources)
    return {one.start: one.text for one in figures if one.kind is None or (one.working and not arithmetic)}
