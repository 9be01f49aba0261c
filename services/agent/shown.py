"""What a cell showed, as a model reads it."""

import re

from ..kernels.outputs import shorten
from ..store.events import Cell, Display, Failure, Output


def output_text(output: Output) -> str:
    match output:
        case Failure():
            # The cell's own lines. Libraries' frames are long, and name this machine's folders.
            frames = re.findall(
                r"^ *Cell In\[.*?(?=\n\n|\n\w+Error|\Z)", output.traceback, re.DOTALL | re.MULTILINE
            )
            return shorten("\n".join([*dict.fromkeys(frames), f"{output.name}: {output.message}"]), 4_000)
        case Display() if output.text.startswith("<IPython.core.display."):
            source = output.data.get("text/markdown") or output.data.get("text/html")
            return str(source or output.text)
        case _:
            return output.text


def outputs_text(cell: Cell) -> str:
    return "\n".join(output_text(output).rstrip("\n") for output in cell.outputs)
