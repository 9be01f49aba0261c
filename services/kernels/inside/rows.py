"""Counts the rows that go into and come out of a cell's selections, joins, groupings and conversions.

Each wrapper gives pandas' own result back untouched, and a fault in the counting is ignored. Only calls that the
cell's code makes are counted, and not those of a library such as Plotly.
"""

import functools
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np
import pandas as pd

from . import shell
from .tables import label_text

MOST = 60
"""Of the changes that lose or repeat nothing, and again of those that do."""
EXAMPLES = 3
VALUES_SEARCHED = 200

Change = dict[str, Any]
Counter = Callable[..., Change | None]
"""Takes the name of what the cell called, the result, and then the call's own arguments."""
_PANDAS = str(Path(pd.__file__).parent)
_TABLES = (pd.DataFrame, pd.Series)
_GROUPINGS = ("groupby", "pivot_table", "crosstab", "value_counts")
_PLACEHOLDERS = frozenset(
    ["", "-", "--", "–", "—", ".", "..", "...", "?", "na", "n/a", "nan", "none", "null"]
)


class _Cell:
    names: dict[str, Any] | None = None
    """The namespace of the cell that is running."""
    changes: dict[object, Change] = {}  # noqa: RUF012
    code: list[object] = []  # noqa: RUF012
    """Kept alive, since a call is known by its code's address: hashing the code would be slow."""


wrapped: list[tuple[Any, str]] = []


def install() -> None:
    from pandas.core import indexing, resample
    from pandas.core.groupby import generic, groupby
    from pandas.core.reshape import merge

    for owner in (pd.DataFrame, pd.Series, getattr(indexing, "_LocationIndexer", None)):
        _watch(owner, "__getitem__", _indexed, direct=True)
    for name in ("drop", "head", "tail", "dropna", "drop_duplicates", "sample", "nlargest", "nsmallest"):
        for owner in (pd.DataFrame, pd.Series):
            _watch(owner, name, _selected, direct=True, in_place=True)
    _watch(getattr(merge, "_MergeOperation", None), "_reindex_and_concat", _joined)
    _watch(groupby.GroupBy, "__init__", _grouped)
    for name in ("head", "tail", "sample", "filter"):
        for kind in (generic.DataFrameGroupBy, generic.SeriesGroupBy):
            _watch(kind, name, _within_groups, direct=True)
    _watch(resample.Resampler, "__init__", _resampled)
    _watch(pd.Series, "value_counts", _counted, direct=True)
    _watch(pd.Series, "map", _mapped, direct=True)
    for name in ("to_numeric", "to_datetime", "to_timedelta", "cut"):
        _watch(pd, name, functools.partial(_converted, name))
    shell().events.register("pre_run_cell", _begin)


def _begin(_: object) -> None:
    _Cell.names, _Cell.changes, _Cell.code = shell().user_ns, {}, []


def changes() -> list[Change]:
    """Ends the cell."""
    found, _Cell.names, _Cell.changes = list(_Cell.changes.values()), None, {}
    return found


def _watch(owner: Any, name: str, count: Counter, *, direct: bool = False, in_place: bool = False) -> None:
    """A `direct` call is the cell's own. Any other may pass through pandas, as `pivot_table` reaches `groupby`.

    For a method that can work `in_place`, the result is the rows before and after. A gateway's pandas may lack a name.
    """
    original = getattr(owner, name, None)
    if original is None:
        return

    def watched(*arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        before = len(arguments[0]) if in_place else 0
        result = seen = original(*arguments, **options)
        frame, entry = sys._getframe(1), name
        # `query` looks for `@name` a fixed number of frames up, so it is seen through its `loc`, and not wrapped.
        climbs = not direct or frame.f_code.co_name == "query"
        while climbs and frame.f_back and frame.f_code.co_filename.startswith(_PANDAS):
            called = frame.f_code.co_name
            frame, entry = frame.f_back, entry if called in ("watched", "wrapper") else called
        if frame.f_globals is _Cell.names:
            try:
                if in_place:
                    seen = (before, len(arguments[0] if result is None else result))
                if change := count(entry, seen, *arguments, **options):
                    _keep(change, frame)
            except Exception:
                pass
        return result

    # pandas blames a warning on the first caller outside its own folder, which must remain the cell.
    watched.__code__ = watched.__code__.replace(co_filename=str(Path(_PANDAS, "<notewright>")))
    setattr(owner, name, functools.wraps(original)(watched))
    wrapped.append((owner, name))


def _keep(change: Change, frame: FrameType) -> None:
    """Of a call that runs many times, the run that lost or repeated the most rows stands for all."""
    site = (id(frame.f_code), frame.f_lasti, *change.get("columns", ()))
    if kept := _Cell.changes.get(site):
        times = kept["times"] + (change["how"] not in ("pivot_table", "crosstab"))  # Margins group again.
        if change["kind"] != "select" and _harm(change) > _harm(kept):
            kept |= change
        kept["times"] = times
    elif len(_Cell.changes) < (2 * MOST if _harm(change) else MOST):
        _Cell.code.append(frame.f_code)
        top = frame
        while frame.f_back:
            frame = frame.f_back
            top = frame if frame.f_globals is _Cell.names and frame.f_code.co_name == "<module>" else top
        _Cell.changes[site] = change | {"line": top.f_lineno or 0, "times": 1}


def _harm(change: Change) -> int:
    sides = (side["unmatched"] + side["repeated"] for side in change.get("sides", ()))
    return int(change.get("lost", 0) + sum(sides))


def _indexed(_: str, result: Any, owner: Any, key: Any) -> Change | None:
    if not isinstance(result, _TABLES) or (type(key) is str and type(owner) is pd.DataFrame):
        return None
    table = owner if isinstance(owner, _TABLES) else owner.obj
    if result.ndim < table.ndim and (type(key) is not tuple or pd.api.types.is_scalar(key[0])):
        return None  # One row, or one column.
    return _selected("", (len(table), len(result)))


def _selected(how: str, rows: tuple[int, int], /, *_: Any, **__: Any) -> Change | None:
    return {"kind": "select", "how": how, "before": rows[0], "after": rows[1]} if rows[0] != rows[1] else None


def _within_groups(_: str, result: Any, groups: Any, /, *__: Any, **___: Any) -> Change:
    return {"kind": "select", "how": "within groups", "before": len(groups.obj), "after": len(result)}


def _joined(_: str, result: Any, join: Any, index: Any, left_rows: Any, right_rows: Any) -> Change:
    how = {"_AsOfMerge": "asof", "_CrossMergeOperation": "cross"}.get(type(join).__name__, join.how)
    how = "anti" if join.anti_join else how
    sides = [
        _side(join.left, join.orig_left, left_rows, right_rows, join.left_join_keys, join.left_on),
        _side(join.right, join.orig_right, right_rows, left_rows, join.right_join_keys, join.right_on),
    ]
    keys = [key for key in (*join.left_on, *join.right_on) if isinstance(key, str | int)]
    return {
        "kind": "join",
        "how": how,
        "before": len(join.left),
        "after": len(result),
        "columns": [] if how == "cross" else list(map(str, keys[: len(join.left_on) or len(keys)])),
        "sides": sides,
        "asked": bool(join.indicator),
    }


def _side(
    table: pd.DataFrame, given: Any, own: Any, other: Any, keys: list[Any], labels: list[Any]
) -> Change:
    """`own` and `other` give each side's row for each of the result's: -1 for none, or None for all in order."""
    alone = other < 0 if other is not None and other.min(initial=0) < 0 else None
    if own is None:
        unmatched, twice, added = np.flatnonzero(() if alone is None else alone), np.arange(0), 0
    else:
        matches = np.zeros(len(table) + 1, "int64")  # The last place takes each -1.
        np.add.at(matches, own if alone is None else own[~alone], 1)
        unmatched, twice = np.flatnonzero(matches[:-1] == 0), np.flatnonzero(matches[:-1] > 1)
        added = int(matches[twice].sum()) - len(twice)
    names = (name for name, value in (_Cell.names or {}).items() if value is given and name[0] != "_")
    side = {"name": next(names, ""), "rows": len(table), "unmatched": len(unmatched), "repeated": len(twice)}
    keys = keys or [table.index]
    if len(unmatched):
        side["unmatched_keys"] = _keys_at(keys, unmatched)
    if added:
        side |= {"added": added, "repeated_keys": _keys_at(keys, twice)}
    named = {label for label in labels if isinstance(label, str)}
    numbers = [str(name) for name, kind in table.dtypes.items() if kind.kind in "iuf" and name not in named]
    is_plain = isinstance(keys[0].dtype, np.dtype) and keys[0].dtype.kind in "iub"
    blank = 0 if keys[1:] or is_plain or isinstance(keys[0], pd.MultiIndex) else int(pd.isna(keys[0]).sum())
    return side | {"numbers": numbers[:200], "blank": blank}


def _keys_at(keys: list[Any], places: Any) -> list[str]:
    columns = [key.take(places[:30]).tolist() for key in keys]
    texts = (", ".join(map(_text, key)) for key in zip(*columns, strict=True))
    return [f"({text})" if keys[1:] else text for text in dict.fromkeys(texts)][:EXAMPLES]


def _grouped(how: str, _: None, groups: Any, /, *__: Any, **___: Any) -> Change | None:
    if how not in _GROUPINGS:
        return None
    grouper, rows = groups._grouper, len(groups.obj)
    ids = grouper.ids
    lost = int(np.count_nonzero(ids < 0)) if ids.min(initial=0) < 0 else 0
    keys = [one for one in grouper.groupings if how != "crosstab"]
    gappy = [one.name for one in keys if lost and keys[1:] and one.codes.min() < 0 and one.name is not None]
    return _by(how, [one.name for one in keys], rows, lost) | {"examples": list(map(label_text, gappy))}


def _resampled(how: str, _: None, periods: Any, /, *__: Any, **___: Any) -> Change | None:
    if how != "resample":
        return None
    return _by(how, [periods.ax.name], len(periods.ax), int(periods.ax.isna().sum()))


def _counted(
    how: str, _: Any, values: pd.Series, normalize: bool = False, *__: Any, **options: Any
) -> Change:
    lost = int(values.isna().sum()) if options.get("dropna", True) else 0
    return _by("shares" if normalize else how, [values.name], len(values), lost)


def _by(how: str, keys: list[object], rows: int, lost: int) -> Change:
    names = [label_text(key) for key in keys if key is not None]
    return {"kind": "group", "how": how, "before": rows, "after": rows - lost, "lost": lost, "columns": names}


def _mapped(
    how: str, result: Any, values: pd.Series, mapping: Any = None, *_: Any, **__: Any
) -> Change | None:
    """A function that returns nothing means to."""
    return _converted(how, how, result, values) if isinstance(mapping, Mapping | pd.Series) else None


def _converted(how: str, _: str, result: Any, /, *arguments: Any, **options: Any) -> Change | None:
    values = arguments[0] if arguments else options.get("arg", options.get("x"))
    result = result[0] if type(result) is tuple else result
    if not isinstance(values, pd.Series | pd.Index) or not (missing := np.asarray(result.isna())).any():
        return None
    lost = values[missing].dropna()
    distinct = lost.unique()[:VALUES_SEARCHED].tolist()
    if blank := [one for one in distinct if isinstance(one, str) and not one.strip()]:
        lost, distinct = lost[~lost.isin(blank)], [one for one in distinct if one not in blank]
    if not len(lost):
        return None
    real = [one for one in distinct if str(one).strip().casefold() not in _PLACEHOLDERS]
    return {
        "kind": "convert",
        "how": how,
        "before": len(values),
        "after": len(values),
        "lost": len(lost),
        "columns": [] if values.name is None else [label_text(values.name)],
        "examples": [_text(one) for one in (real or distinct)[:EXAMPLES]],
        "placeholders": not real,
    }


def _text(value: object) -> str:
    if isinstance(value, str):
        return repr(value[:30])
    return "missing" if pd.isna(value) is True else str(value)[:30].removesuffix(" 00:00:00")
