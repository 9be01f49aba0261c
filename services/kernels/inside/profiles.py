"""Describes every column of a table, in time that grows no faster than its rows.

Counting distinct values and repeated rows costs more for each row as a table grows, so past
`EXACT_ROWS` those come from a part of it. Missing values, ranges, averages and outliers use every row.
"""

from typing import Any

import numpy as np
import pandas as pd

from .histograms import bars, date_bars
from .peek import evaluated, hashable

EXACT_ROWS = 1_000_000
MAX_COLUMNS = 500
FEW = 10_000
BARS = 12
MAX_ALIKE = 200


def profile(name: str, table: str) -> dict[str, Any]:
    frame: pd.DataFrame = evaluated(name, table)
    part = compared_part(frame)
    parts = [hashable(values).reset_index(drop=True) for _, values in part.items()]
    columns = [
        _column(frame.iloc[:, position], values) for position, values in enumerate(parts[:MAX_COLUMNS])
    ]
    unique = not parts or any(column["unique"] for column in columns)
    repeated = 0 if unique else int(pd.DataFrame(dict(enumerate(parts))).duplicated().sum())
    return {"rows": len(frame), "rows_compared": len(part), "repeated_rows": repeated, "columns": columns}


def compared_part(frame: pd.DataFrame) -> pd.DataFrame:
    if len(frame) <= EXACT_ROWS:
        return frame
    # Runs of neighbouring rows, because repeated rows tend to lie together.
    starts = np.linspace(0, len(frame) - 1000, EXACT_ROWS // 1000).astype("int64")
    return frame.take((starts[:, None] + np.arange(1000)).ravel())


def counted_values(whole: pd.Series, part: pd.Series) -> tuple[pd.Series, bool]:
    """How often each value occurs, and whether that is of the `whole`."""
    counts, exact = part.value_counts(sort=False), len(part) == len(whole)
    if not exact and len(counts) <= FEW:
        counts, exact = hashable(whole).value_counts(sort=False), True
    return counts[counts > 0], exact


def _column(whole: pd.Series, part: pd.Series) -> dict[str, Any]:
    counts, exact = counted_values(whole, part)
    unique = len(counts) == len(part)
    found: dict[str, Any] = {
        "missing": int(whole.isna().sum()),
        "distinct": len(counts),
        "exact": exact,
        "unique": unique,
    }
    if counts.empty:
        return found
    if part.dtype.kind in "iuf":
        return found | _numbers(whole, part)
    if part.dtype.kind == "M":
        low, high = (str(bound).removesuffix(" 00:00:00") for bound in (whole.min(), whole.max()))
        return found | {"low": low, "high": high, "bars": date_bars(part.dropna())}
    top = counts.nlargest(BARS)
    found |= {"bars": top.tolist(), "common": [str(label)[:60] for label in top.index[:3]]}
    if len(counts) <= FEW:
        labels = counts.index.astype("str").str.strip().str.casefold()
        found["lookalikes"] = len(counts) - labels.nunique()
        found["alike"] = counts.index.astype("str")[labels.duplicated(keep=False)][:MAX_ALIKE].tolist()
    return found


def _numbers(whole: pd.Series, part: pd.Series) -> dict[str, Any]:
    numbers = whole.to_numpy("float64", na_value=np.nan)
    finite = np.isfinite(numbers)
    found: dict[str, Any] = {"infinite": int(np.isinf(numbers).sum())}
    numbers = numbers if finite.all() else numbers[finite]
    sample = part.to_numpy("float64", na_value=np.nan)
    sample = sample[np.isfinite(sample)]
    if not len(numbers):
        return found
    sample = sample if len(sample) else numbers
    with np.errstate(all="ignore"):
        lower, upper = np.quantile(sample, [0.25, 0.75])
        # Tukey's far fences. The nearer ones would flag some of any large, ordinary sample.
        reach = 3 * (upper - lower)
        # People read the fences in a filter. Rounding goes by the spread, which can be tiny beside the values.
        places = 9 - int(np.log10(reach)) if 0 < reach < np.inf else 0
        ends = [round(float(end), places) for end in (lower - reach, upper + reach)]
        outliers = int(((numbers < ends[0]) | (numbers > ends[1])).sum()) if reach > 0 else 0
        low, high = (whole.min(), whole.max()) if whole.dtype.kind in "iu" else (numbers.min(), numbers.max())
        texts = {"low": _text(low), "high": _text(high), "mean": _text(numbers.mean())}
        fences = [repr(end).removesuffix(".0") for end in ends] if outliers else None
        return found | texts | {"outliers": outliers, "fences": fences, "bars": bars(sample)}


def _text(number: Any) -> str:
    if isinstance(number, int | np.integer):
        return str(number) if abs(int(number)) < 10_000 else f"{number:,}"
    return f"{number:,.2f}".removesuffix(".00") if 1 <= abs(number) < 1e15 else f"{number:.3g}"
