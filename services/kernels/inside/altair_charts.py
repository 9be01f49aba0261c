"""Gives an Altair chart a form that the page can draw with no network, and an account in words."""

import sys
from collections.abc import Iterator
from typing import Any

import pandas as pd

from . import shell
from .charts import SERIES, safely, series_text

VEGA_LITE_MIME = "application/vnd.vegalite.v6+json"
_TOTALS = {"sum": "sum", "mean": "mean", "average": "mean", "median": "median", "min": "min", "max": "max"}
_IN_BROWSER = (
    "its values are worked out when it is drawn, so they are not known here. Print them to read them"
)


def install() -> None:
    for version in ("v5", "v6"):
        shell().display_formatter.mimebundle_formatter.for_type_by_name(
            f"altair.vegalite.{version}.api", "TopLevelMixin", _bundle
        )


def _bundle(chart: Any) -> dict[str, Any]:
    spec = chart.to_dict(context={"pre_transform": False})
    # Altair's own HTML, which fetches its scripts, is kept for the viewers of an exported notebook.
    own = sys.modules["altair"].renderers.get()(spec)
    html = {"text/html": own["text/html"]} if "text/html" in own else {}
    return html | {VEGA_LITE_MIME: spec, "text/plain": safely(_account, spec)}


def _account(spec: dict[str, Any]) -> Iterator[str]:
    views = list(_views(spec, {}))
    title = next((view["title"] for view in views if view.get("title")), "(no title)")
    yield f"Altair chart: {title.get('text') if isinstance(title, dict) else title}"
    for view in views[:SERIES]:
        yield from _view(view, spec.get("datasets", {}))
    if len(views) > SERIES:
        yield f"... and {len(views) - SERIES} more layers or panels"


def _views(spec: dict[str, Any], outer: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each part that has a mark, with what it inherits."""
    facet = spec.get("facet", {})
    panels = {"facet": facet} if "field" in facet else facet
    view = {
        "mark": spec.get("mark"),
        "title": outer.get("title") or spec.get("title"),
        "data": spec.get("data") or outer.get("data") or {},
        "transform": outer.get("transform") or spec.get("transform") or spec.get("repeat"),
        "encoding": outer.get("encoding", {}) | panels | spec.get("encoding", {}),
    }
    if view["mark"]:
        yield view
    parts = [part for kind in ("layer", "hconcat", "vconcat", "concat") for part in spec.get(kind, ())]
    for part in [*parts, *([spec["spec"]] if "spec" in spec else [])]:
        yield from _views(part, view)


def _view(view: dict[str, Any], datasets: dict[str, Any]) -> Iterator[str]:
    mark = view["mark"]["type"] if isinstance(view["mark"], dict) else view["mark"]
    given = [
        (channel, one)
        for channel, value in view["encoding"].items()
        for one in (value if isinstance(value, list) else [value])
    ]
    # A field that is used only under a condition still divides the rows.
    given += [(channel, one["condition"]) for channel, one in given if isinstance(one.get("condition"), dict)]
    used = [(channel, one) for channel, one in given if "field" in one or "aggregate" in one]
    yield ", ".join(f"{channel}: {_label(one)}" for channel, one in used)
    rows = view["data"].get("values", datasets.get(view["data"].get("name")))
    fields = {_label(one): one for _, one in used}
    if "url" in view["data"]:
        yield f"- {mark}: nothing is drawn, since its data is at an address. Give the chart a table"
        return
    if view["transform"] or not isinstance(rows, list) or not all(map(_is_plain, fields.values())):
        yield f"- {mark}: {_IN_BROWSER}"
        return
    frame = pd.DataFrame(rows)
    if absent := [one["field"] for one in fields.values() if "field" in one and one["field"] not in frame]:
        yield f"- {mark}: its data has no column {', '.join(map(repr, absent))}"
        return
    if any(
        one.get("aggregate") in _TOTALS and frame[one["field"]].dtype.kind not in "iuf" for _, one in used
    ):
        yield f"- {mark}: {_IN_BROWSER}"
        return
    raw = " (the values before they are summarised)" * (mark in ("boxplot", "errorbar", "errorband"))
    if any(one.get("stack") == "normalize" for _, one in used):
        raw = " (the values before they are made shares)"
    yield series_text(mark + raw, None, _values(frame, fields))


def _label(field: dict[str, Any]) -> str:
    how = field.get("aggregate") or field.get("timeUnit") or ("bin" if field.get("bin") else "")
    return f"{how}({field.get('field', '')})" if how else str(field["field"])


def _is_plain(field: dict[str, Any]) -> bool:
    """Whether pandas is sure to give what Vega draws. Vega reads a dot or a bracket in a name as a path."""
    return (
        not any(field.get(key) for key in ("bin", "timeUnit", "impute"))
        and str(field.get("aggregate", "count")) in ("count", *_TOTALS)
        and not set(str(field.get("field", ""))) & set(".[\\")
    )


def _values(frame: pd.DataFrame, fields: dict[str, dict[str, Any]]) -> dict[str, list[Any]]:
    keys = [label for label, one in fields.items() if "aggregate" not in one]
    if len(keys) == len(fields):
        return {key: frame[key].tolist() for key in keys}
    groups = frame.groupby(keys or (lambda _: 0), dropna=False)
    totals = pd.DataFrame(
        {
            label: groups.size() if how == "count" else groups[one["field"]].agg(_TOTALS[how])
            for label, one in fields.items()
            if (how := one.get("aggregate"))
        }
    ).reset_index()
    return {label: totals[label].tolist() for label in fields}
