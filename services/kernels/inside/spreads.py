"""What each column holds, from all of its values, for a model to read."""

from contextlib import suppress
from typing import Any

import pandas as pd

from .peek import frame_called, hashable
from .profiles import compared_part, counted_values

MAX_COLUMNS = 300
COMMON = 12
CHARACTERS = 60


def spreads(names: list[str]) -> dict[str, list[dict[str, Any] | None]]:
    found: dict[str, list[dict[str, Any] | None]] = {}
    for name in names:
        with suppress(LookupError):
            frame = frame_called(name).iloc[:, :MAX_COLUMNS]
            pairs = zip(frame.items(), compared_part(frame).items(), strict=True)
            found[name] = [_spread(whole, part) for (_, whole), (_, part) in pairs]
    return found


def _spread(whole: pd.Series, part: pd.Series) -> dict[str, Any] | None:
    with suppress(Exception):  # A column can hold objects that fail at anything.
        counts, exact = counted_values(whole, hashable(part))
        found: dict[str, Any] = {"missing": int(whole.isna().sum()), "distinct": len(counts), "exact": exact}
        if counts.empty:
            return found
        held = counts.index if exact else hashable(whole)
        held = (
            held.astype(held.dtype.categories.dtype) if isinstance(held.dtype, pd.CategoricalDtype) else held
        )
        with suppress(TypeError):
            found |= {"low": _text(held.min()), "high": _text(held.max())}
        common = counts.nlargest(COMMON)
        if whole.dtype == object:  # Counted as text, which would hide that 5 and "5" are both there.
            found["types"] = sorted({type(value).__name__ for value in part.dropna()})[:5]
        return found | {"common": [(_text(value), int(count)) for value, count in common.items()]}
    return None


def _text(value: Any) -> str:
    if isinstance(value, str):
        return repr(value) if len(value) <= CHARACTERS else f"{value[:CHARACTERS]!r}…"
    if isinstance(value, float):
        return f"{value:.0f}" if 1e6 <= abs(value) < 1e18 and value.is_integer() else f"{value:.10g}"
    return str(value)[:CHARACTERS].removesuffix(" 00:00:00")
