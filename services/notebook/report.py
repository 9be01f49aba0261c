"""One HTML file for a reader: answers, tables and live charts, with the code folded away. It loads nothing."""

import base64
import io
import json
import time
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from ..session.notes import note_of
from ..store import events as ev
from ..store.blobs import Blobs
from ..store.log import Log
from .markdown import to_html
from .standalone import chart_scripts, has_map, standalone_page
from .verification import verification_of

TABLE_ROWS = 100
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_RICH = (
    ev.PLOTLY_MIME,
    ev.VEGA_LITE_MIME,
    ev.TABLE_MIME,
    *_IMAGES,
    "image/svg+xml",
    "text/markdown",
    "text/html",
)
_FRAME_STYLE = "<style>body{font:14px system-ui,sans-serif}table{border-collapse:collapse}td,th{padding:2px 10px}</style>"
_DRAW = """
for (const chart of document.querySelectorAll(".chart")) {
  const config = { responsive: true, displaylogo: false, modeBarButtonsToRemove: ["sendChartToCloud"] };
  Plotly.newPlot(chart, { ...JSON.parse(chart.dataset.figure), config });
}"""


def build_report(log: Log, steps: ev.Line) -> str:
    body = "\n".join(part for event in steps for part in _step(log, event))
    title = log.row.title or "Notebook"
    about = [time.strftime("%d %B %Y", time.localtime(log.row.updated_at)).lstrip("0")]
    if files := dict.fromkeys(event.body.name for event in ev.of_kind(log.line, ev.FileAdded)):
        about.append(f"Data: {', '.join(files)}")
    if (verified := verification_of(log, steps)) and verified.body.passed:
        about.append("Verified: every cell gave the same output in a fresh run")
    scripts = (
        chart_scripts(_DRAW, maps='<div class="chart" data-map' in body)
        if '<div class="chart"' in body
        else []
    )
    style = Path(__file__).with_suffix(".css").read_text("utf-8")
    main = f'<main><h1>{escape(title)}</h1><p class="quiet">{escape(" · ".join(about))}</p>\n{body}\n</main>'
    return standalone_page(title, style, main, scripts)


def _step(log: Log, event: ev.Event[ev.Body]) -> Iterator[str]:
    match event.body:
        case ev.UserMessage(text=text):
            yield f"<h2>{escape(text.strip())}</h2>"
        case ev.Reply(text=text) | ev.Prose(text=text):
            yield to_html(text)
        case ev.FileAdded(name=name, credit=credit) if credit:
            yield f'<p class="quiet">Source of {escape(name)}: {escape(credit)}</p>'
        case ev.Cell() as cell:
            if cell.title:
                yield f"<h3>{escape(cell.title)}</h3>"
            if note := note_of(log, event.seq):
                yield f"<aside>{to_html(note)}</aside>"
            folded = [output for output in cell.outputs if _is_raw(cell, output)]
            label = "Code (it failed)" if cell.failure else "Code and output" if folded else "Code"
            yield f"<details><summary>{label}</summary><pre><code>{escape(cell.code)}</code></pre>"
            yield from (_output(log.blobs, output) for output in folded)
            yield "</details>"
            yield from (_output(log.blobs, output) for output in cell.outputs if not _is_raw(cell, output))
            yield from (f'<p class="quiet">{escape(text)}</p>' for text in (*cell.notes, cell.mishap) if text)


def _is_raw(cell: ev.Cell, output: ev.Output) -> bool:
    if isinstance(output, ev.Display):
        return cell.origin == "agent" and not any(map(output.has, _RICH))
    return cell.origin == "agent" or isinstance(output, ev.Failure) or output.name == "stderr"


def _output(blobs: Blobs, output: ev.Output) -> str:
    if isinstance(output, ev.Failure):
        return f"<pre>{escape(output.name)}: {escape(output.message)}</pre>"
    if isinstance(output, ev.Display) and (mime := next(filter(output.has, _RICH), None)):
        value = blobs.display_value(output, mime)
        try:
            if mime != ev.VEGA_LITE_MIME:  # Its HTML needs scripts from outside, so it is given in words.
                return _rich(mime, value, escape(output.text.partition("\n")[0][:200] or "Output of a cell"))
        except (KeyError, TypeError, ValueError, AttributeError, OSError):
            pass  # A cell can publish anything under any MIME type. Its text is the fallback.
    return f"<pre>{escape(output.text.rstrip())}</pre>"


def _rich(mime: str, value: Any, alt: str) -> str:
    if mime == ev.PLOTLY_MIME:
        figure = json.dumps({name: value[name] for name in ("data", "layout", "frames") if name in value})
        quoted = escape(figure, quote=False).replace("'", "&#39;")
        mark = " data-map" if has_map(value) else ""
        return f"""<div class="chart"{mark} role="figure" aria-label="{alt}" data-figure='{quoted}'></div>"""
    if mime == ev.TABLE_MIME:
        return _table(value)
    if mime == "text/markdown":
        return to_html(value)
    if mime == "text/html":
        return f'<iframe sandbox title="{alt}" srcdoc="{escape(_FRAME_STYLE + value)}"></iframe>'
    content = value.encode() if mime == "image/svg+xml" else base64.b64decode(value)
    return f'<img alt="{alt}" src="data:{mime};base64,{base64.b64encode(content).decode()}">'


def _table(encoded: dict[str, Any]) -> str:
    import pyarrow.parquet as pq
    import pyarrow.types as kinds

    table = pq.read_table(io.BytesIO(base64.b64decode(encoded["parquet"]))).slice(0, TABLE_ROWS)
    classes = [
        ' class="number"' if kinds.is_integer(kind) or kinds.is_floating(kind) else ""
        for kind in table.schema.types
    ]
    rows = [
        "".join(
            f"<th{kind}>{escape(name)}</th>" for kind, name in zip(classes, table.column_names, strict=True)
        )
    ]
    for values in zip(*(column.to_pylist() for column in table.columns), strict=True):
        rows.append(
            "".join(
                f"<td{kind}>{escape(_shown(value))}</td>" for kind, value in zip(classes, values, strict=True)
            )
        )
    total = int(encoded["rows"])
    rest = (
        f'<p class="quiet">The first {table.num_rows} of {total:,} rows.</p>'
        if total > table.num_rows
        else ""
    )
    return f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>{rest}"


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}".rstrip("0").rstrip(".") if 0.01 <= abs(value) < 1e15 else f"{value:.4g}"
    return "" if value is None else str(value).removesuffix(" 00:00:00")
