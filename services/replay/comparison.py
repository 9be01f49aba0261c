"""Whether two runs of a cell showed the same thing.

Warnings, memory addresses, timings and the last digits of a float are noise, and do not count.
"""

import base64
import html
import io
import math
import re
from collections.abc import Sequence
from typing import Any

from ..store.blobs import Blobs
from ..store.events import PLOTLY_MIME, TABLE_MIME, VEGA_LITE_MIME, Display, Failure, Output, Stream
from ..wording import counted

TOLERANCE = 1e-9
_NOISE = re.compile(
    r"(?<=\bat )0x[0-9a-fA-F]{6,}"
    r"|^(?:CPU times|Wall time): .*"
    # The header of a statsmodels summary.
    r"|(?<=Date:)\s+\w{3}, \d\d \w{3} \d{4}|(?<=Time:)\s+\d\d:\d\d:\d\d",
    re.MULTILINE,
)
_DECIMAL = re.compile(r"(?<!\d)(\d+\.\d+)")
_LONG = 12
"""A decimal of fewer characters has been rounded, or is no measurement at all: 2.10 is not 2.1."""
_MARKUP = re.compile(r"<(style|script)\b.*?</\1>|<[^>]*>", re.DOTALL | re.IGNORECASE)
_BEST_FIRST = (
    PLOTLY_MIME,
    VEGA_LITE_MIME,
    TABLE_MIME,
    "image/png",
    "image/jpeg",
    "text/markdown",
    "text/html",
    "text/plain",
)


def difference(blobs: Blobs, recorded: Sequence[Output], fresh: Sequence[Output]) -> str:
    """A sentence on the first difference. Empty if there is none."""
    if not same_text(_printed(recorded), _printed(fresh)):
        return "It printed something else."
    errors = [[output.name for output in run if isinstance(output, Failure)] for run in (recorded, fresh)]
    if errors[0] != errors[1]:
        return "It raised another error." if errors[1] else "It no longer raises an error."
    old, new = ([output for output in run if isinstance(output, Display)] for run in (recorded, fresh))
    if len(old) != len(new):
        return f"It showed {counted(len(new), 'result')} in place of {len(old)}."
    for before, after in zip(old, new, strict=True):
        if not _same_display(blobs, before, after):
            noun = "chart" if before.is_chart else "table" if before.has(TABLE_MIME) else "result"
            return f"Its {noun} is different."
    return ""


def same_text(old: str, new: str) -> bool:
    before, after = (_DECIMAL.split(_NOISE.sub("", text).strip()) for text in (old, new))
    return before[::2] == after[::2] and all(map(_same_decimal, before[1::2], after[1::2]))


def _printed(outputs: Sequence[Output]) -> str:
    return "".join(
        output.text for output in outputs if isinstance(output, Stream) and output.name == "stdout"
    )


def _same_decimal(old: str, new: str) -> bool:
    return old == new or (max(len(old), len(new)) >= _LONG and same_values(float(old), float(new)))


def _same_display(blobs: Blobs, before: Display, after: Display) -> bool:
    mime = next((mime for mime in _BEST_FIRST if before.has(mime) and after.has(mime)), None)
    if mime is None:
        return before == after
    old, new = blobs.display_value(before, mime), blobs.display_value(after, mime)
    if old == new:
        return True
    try:
        if mime == TABLE_MIME:
            return same_values(_table(old), _table(new))
        if mime == VEGA_LITE_MIME:  # Its words, since it names its parts by a counter and its data by a hash.
            return same_text(before.text, after.text) and same_values(_rows(old), _rows(new))
        if mime == PLOTLY_MIME:
            return same_values(_figure(old), _figure(new))
        if mime == "text/html":
            old, new = (" ".join(html.unescape(_MARKUP.sub(" ", value)).split()) for value in (old, new))
        return same_text(old, new)
    except (KeyError, TypeError, ValueError, AttributeError, OSError):  # A cell can publish anything.
        return False


def _table(encoded: dict[str, Any]) -> list[Any]:
    import pyarrow.parquet as pq

    table = pq.read_table(io.BytesIO(base64.b64decode(encoded["parquet"])))
    return [encoded["rows"], encoded["columns"], table.column_names, table.to_pydict()]


def _rows(spec: dict[str, Any]) -> list[Any]:
    return list(spec.get("datasets", {}).values())


def _figure(figure: dict[str, Any]) -> list[Any]:
    layout = {name: value for name, value in figure.get("layout", {}).items() if name != "template"}
    return [figure.get("data"), figure.get("frames"), layout]


def same_values(old: Any, new: Any) -> bool:
    """Equal, but for the last digits of the floats inside."""
    if old == new:
        return True
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=TOLERANCE) or (math.isnan(old) and math.isnan(new))
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(same_values, old, new))
    if not (isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys()):
        return False
    if old.get("dtype") == new.get("dtype") == "f8" and "bdata" in old:
        old, new = (
            {**array, "bdata": memoryview(base64.b64decode(array["bdata"])).cast("d").tolist()}
            for array in (old, new)
        )
    return all(same_values(old[name], new[name]) for name in old)
