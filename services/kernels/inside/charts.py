"""Gives every chart a text account, for models, screen readers and comparisons."""

import base64
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from . import shell

PLOTLY_MIME = "application/vnd.plotly.v1+json"
LISTED = 30
"""A series of at most this many points is given in full."""
SERIES = 12
_ARRAYS = (
    "x",
    "y",
    "z",
    "labels",
    "values",
    "locations",
    "r",
    "theta",
    "lat",
    "lon",
    "open",
    "close",
    "q1",
    "median",
    "q3",
)


def install() -> None:
    shell().display_pub.register_hook(_with_account)
    shell().displayhook.register_hook(_with_account)
    # Not the text formatter: loading the inline backend clears that one's entry for figures.
    shell().display_formatter.mimebundle_formatter.for_type_by_name(
        "matplotlib.figure", "Figure", lambda figure: {"text/plain": safely(_matplotlib, figure)}
    )


def _with_account(message: dict[str, Any]) -> dict[str, Any]:
    data = message["content"].get("data", {})
    if PLOTLY_MIME in data:
        data["text/plain"] = safely(_plotly, data[PLOTLY_MIME])
    return message


def safely(describe: Any, figure: Any) -> str:
    try:
        return "\n".join(describe(figure))
    except Exception:  # A figure can hold anything, and an odd one must still be shown.
        return "A chart that could not be described in words."


def _plotly(figure: dict[str, Any]) -> Iterator[str]:
    layout, traces = figure.get("layout", {}), figure.get("data", [])
    yield f"Plotly chart: {_title(layout) or '(no title)'}"
    for name, axis in layout.items():
        if name.startswith(("xaxis", "yaxis")) and (_title(axis) or name in ("xaxis", "yaxis")):
            yield f"{name}: {_title(axis) or '(no label)'}{', log scale' * (axis.get('type') == 'log')}"
    if texts := [note["text"] for note in layout.get("annotations", []) if note.get("text")]:
        yield f"annotations: {'; '.join(texts[:SERIES])}"
    for trace in traces[:SERIES]:
        kind = trace.get("type", "scatter")
        if kind.startswith("scatter"):
            kind = "line" if "lines" in trace.get("mode", "lines") else "scatter"
        arrays = {name: _decode(trace[name]) for name in _ARRAYS if name in trace}
        raw = " (the values before they are binned or summarised)" * (kind in ("histogram", "box", "violin"))
        yield series_text(kind + raw, trace.get("name"), arrays)
    if len(traces) > SERIES:
        yield f"... and {len(traces) - SERIES} more series"
    if frames := figure.get("frames"):
        yield f"Animated in {len(frames)} frames. The first is described."


def _matplotlib(figure: Any) -> Iterator[str]:
    titles = [figure.get_suptitle(), *(axes.get_title() for axes in figure.axes)]
    yield f"Matplotlib chart: {next(filter(None, titles), '(no title)')}"
    for axes in [axes for axes in figure.axes if axes.get_label() != "<colorbar>"][:SERIES]:
        labels = f"x: {axes.get_xlabel() or '(no label)'}, y: {axes.get_ylabel() or '(no label)'}"
        yield f"panel {axes.get_title()!r}, {labels}"
        for line in axes.lines[:SERIES]:
            yield series_text("line", line.get_label(), {"x": line.get_xdata(), "y": line.get_ydata()})
        for bars in [group for group in axes.containers if hasattr(group, "datavalues")][:SERIES]:
            across = bars.orientation == "horizontal"
            axis = axes.yaxis if across else axes.xaxis
            ticks = {
                round(at, 6): tick.get_text()
                for at, tick in zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=False)
            }
            centres = [bar.get_center()[int(across)] for bar in bars]
            places = [ticks.get(round(centre, 6)) or _number(centre) for centre in centres]
            yield series_text("bars", bars.get_label(), {"at": places, "value": bars.datavalues})
        for group in axes.collections[:SERIES]:
            if type(group).__name__ == "PathCollection":
                points = np.asarray(group.get_offsets())
                yield series_text("scatter", group.get_label(), {"x": points[:, 0], "y": points[:, 1]})
        for grid in [*axes.images, *(item for item in axes.collections if type(item).__name__ == "QuadMesh")]:
            yield series_text("heatmap", None, {"z": np.asarray(grid.get_array())})
        if texts := [text.get_text() for text in axes.texts if text.get_text()]:
            yield f"  labels: {'; '.join(texts[:LISTED])}"


def _title(part: dict[str, Any]) -> str:
    title = part.get("title") or ""
    return str(title.get("text", "") if isinstance(title, dict) else title)


def _decode(value: Any) -> Any:
    if isinstance(value, dict) and "bdata" in value:
        array = np.frombuffer(base64.b64decode(value["bdata"]), dtype=value["dtype"])
        return array.reshape([int(size) for size in value["shape"].split(",")]) if "shape" in value else array
    return value


def _number(value: object) -> str:
    if isinstance(value, float | np.floating):
        value = float(value)
        return f"{value:.2f}".rstrip("0").rstrip(".") if abs(value) >= 1000 else f"{value:.6g}"
    return re.sub(r"[T ]00:00:00(\.0+)?$", "", str(value)[:60])


def series_text(kind: str, name: str | None, arrays: dict[str, Any]) -> str:
    label = f"- {kind}" + (f" {name!r}" if name and not name.startswith("_") else "")
    columns: dict[str, Any] = {
        key: pd.Series(
            np.ravel(np.asarray(values, dtype=None if len(values) > 5000 else object))
        ).infer_objects()
        for key, values in arrays.items()
    }
    sizes = {len(column) for column in columns.values()}
    if not any(sizes):
        return f"{label}: no data"
    if len(sizes) == 1 and max(sizes) <= LISTED:
        points = ("(" + ", ".join(map(_number, point)) + ")" for point in zip(*columns.values(), strict=True))
        return f"{label}, ({', '.join(columns)}): {' '.join(points)}"
    parts = [f"{key} {_spread(column)}" for key, column in columns.items()]
    if (
        len(sizes) == 1
        and {"x", "y"} <= columns.keys()
        and columns["y"].dtype.kind in "if"
        and columns["y"].notna().any()
    ):
        x, y = columns["x"], columns["y"]
        parts.append(f"highest y at x={_number(x[y.idxmax()])}, lowest at x={_number(x[y.idxmin()])}")
    return f"{label}, {max(sizes):,} values: {'; '.join(parts)}"


def _spread(values: pd.Series) -> str:
    if len(values) <= LISTED:
        return f"= [{', '.join(map(_number, values))}]"
    if values.dtype.kind in "iuf":
        return f"from {_number(values.min())} to {_number(values.max())}, median {_number(values.median())}"
    first, last = _number(values.iloc[0]), _number(values.iloc[-1])
    return f"has {values.astype(str).nunique():,} distinct, first {first}, last {last}"
