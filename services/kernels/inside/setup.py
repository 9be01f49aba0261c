"""Makes a plain IPython kernel into one of Notewright's."""

import os
import sys
from contextlib import suppress

from . import (
    altair_charts,
    charts,
    inline_figures,
    limits,
    own_modules,
    report,
    rows,
    shell,
    surroundings,
    table_text,
    tables,
)


def prepare() -> None:
    os.environ["PLOTLY_RENDERER"] = "plotly_mimetype"
    os.environ["MPLBACKEND"] = inline_figures.INLINE
    if packages := os.environ.get("NOTEWRIGHT_PACKAGES"):
        sys.path.append(packages)  # Last, so that a session's install cannot replace pandas.
    work_in(os.getcwd())  # noqa: PTH109
    tables.install()
    table_text.install()
    charts.install()
    altair_charts.install()
    inline_figures.install()
    limits.install()
    rows.install()
    shell().events.register("pre_run_cell", report.before_cell)
    report.notice_connections()
    _interrupt_duckdb_too()
    own_modules.install()
    surroundings.install()


def work_in(folder: str) -> None:
    os.chdir(folder)
    report.work_in(folder)


def warm_up() -> None:
    """Pays for the imports and lazy set-up behind a first table and a first chart."""
    import pandas as pd
    import plotly.express as px
    import pyarrow.csv  # noqa: F401

    frame = pd.DataFrame({"x": ["a"], "y": [1]})
    shell().display_formatter.format(frame)
    px.bar(frame, x="x", y="y").show()


def interrupt_queries(*_: object) -> None:
    """A running DuckDB query usually misses the signal, but always hears its connection's `interrupt`."""
    if duckdb := sys.modules.get("duckdb"):
        with suppress(Exception):
            for value in [*shell().user_ns.values(), duckdb.default_connection()]:
                if isinstance(value, duckdb.DuckDBPyConnection):
                    with suppress(duckdb.Error):
                        value.interrupt()


def _interrupt_duckdb_too() -> None:
    kernel = shell().kernel
    send_signal = kernel._send_interrupt_children

    def interrupt() -> None:
        send_signal()
        interrupt_queries()

    kernel._send_interrupt_children = interrupt
