"""What a cell showed, as a model reads it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ..kernels.outputs import shorten
from ..kernels.readable import readable_text
from ..store.events import Cell, Display, Failure, Output, Stream

# tqdm's two forms: with a total, and without.
_BAR = re.compile(
    r"(?P<name>.*?)(?: *\d+%\|[^|]*\| *\S+| ?(?<!\S)[\d.]+\w+) \[[\d:]+[<,][^\]]*(?:/s|s/\w+)\b.*\]\s*"
)
# Python follows a warning with the line that raised it.
_WARNING = re.compile(r"^\S[^\n]*?:\d+: (\w*Warning: .*)(?:\n  \S.*$)?", re.MULTILINE)


def outputs_text(cell: Cell) -> str:
    """A warning that is repeated is given once, with a count, and a progress bar only as it ended."""
    lines = [
        (line, output.name if isinstance(output, Stream) else "")
        for output in cell.outputs
        for line in output_text(output).rstrip("\n").split("\n")
    ]
    return "\n".join(_collapsed(lines))


def output_text(output: Output) -> str:
    match output:
        case Failure():
            # The cell's own lines. Libraries' frames are long, and name this machine's folders.
            frames = re.findall(
                r"^ *Cell In\[.*?(?=\n\n|\n\w+Error|\Z)", output.traceback, re.DOTALL | re.MULTILINE
            )
            return shorten("\n".join([*dict.fromkeys(frames), f"{output.name}: {output.message}"]), 4_000)
        case Display():
            return readable_text(output.data)  # An imported or older cell's text can still be an address.
        case Stream(name="stderr"):
            return _WARNING.sub(r"\1", output.text)
        case _:
            return output.text


def _collapsed(lines: Sequence[tuple[str, str]]) -> Iterable[str]:
    """Each line comes with its stream's name. What a cell printed is never merged: equal lines can be results."""
    bars = {
        at: found["name"].strip()
        for at, (line, stream) in enumerate(lines)
        if stream and len(line) < 400 and line.rstrip().endswith("]") and (found := _BAR.fullmatch(line))
    }
    last = set({re.sub(r"\d+", "", name): at for at, name in bars.items()}.values())
    repeats = Counter(line for line, stream in lines if stream == "stderr")
    for at, (line, stream) in enumerate(lines):
        if at in bars:
            if at in last:
                yield re.sub(r"\|[^|]*\|", "", line).strip()
        elif stream != "stderr":
            yield line
        elif line.strip() and (count := repeats.pop(line, 0)):
            yield f"{line} [{count:,} times]" if count > 1 else line
