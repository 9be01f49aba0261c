"""Running a query: for its whole result as a stored file, or for its first rows."""

import base64
import io
import tempfile
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import IO, TYPE_CHECKING, Any

from ...config import Settings
from ...errors import InputError
from ...session.updates import Working
from ...store.blobs import Blobs, disk_errors
from ...store.events import Bound
from .connections import Database
from .link import Link, working_on

if TYPE_CHECKING:
    from .guard import Admitted
    from .parquet import Written

PREVIEW_ROWS = 100
PREVIEW_MB = 20


@dataclass(frozen=True)
class Fetched:
    blob: str
    size: int
    written: "Written"


@dataclass(frozen=True)
class Preview:
    table: dict[str, Any]
    """As a cell's table is encoded."""
    more: bool
    notes: tuple[str, ...]


def fetch(
    database: Database,
    query: "Admitted",
    values: Mapping[str, Bound],
    blobs: Blobs,
    settings: Settings,
    stop: threading.Event,
) -> Working[Fetched]:
    """All of it, or `InputError`."""

    def work(link: Link) -> Fetched:
        with tempfile.TemporaryFile(dir=_scratch(settings)) as file:
            written = _write(link, query, values, file, settings, settings.query_mb, None)
            size = file.tell()
            file.seek(0)
            return Fetched(blobs.put(file), size, written)

    return working_on(database, work, settings.query_seconds, stop)


def preview(
    database: Database, query: "Admitted", settings: Settings, stop: threading.Event, rows: int = PREVIEW_ROWS
) -> Working[Preview]:
    def work(link: Link) -> Preview:
        import pyarrow.parquet as pq

        written = _write(link, query, {}, file := io.BytesIO(), settings, PREVIEW_MB, rows + 1)
        if written.rows > rows:
            link.cancel()
        first = pq.read_table(io.BytesIO(file.getvalue())).slice(0, rows)
        pq.write_table(_legible(first), file := io.BytesIO())
        encoded = base64.b64encode(file.getvalue()).decode()
        table = {"parquet": encoded, "rows": min(written.rows, rows), "columns": len(written.kinds)}
        return Preview(table, written.rows > rows, written.notes)

    return working_on(database, work, settings.query_seconds, stop)


def _legible(table: Any) -> Any:
    """The page would round a duration to its largest unit, and list a binary value's bytes as numbers."""
    import pyarrow as pa

    from .values import as_texts

    for at, field in enumerate(table.schema):
        if pa.types.is_duration(field.type) or pa.types.is_binary(field.type):
            table = table.set_column(at, field.name, as_texts(table.column(at)))
    return table


def _scratch(settings: Settings) -> Any:
    with disk_errors():
        (folder := settings.workspace / "scratch").mkdir(parents=True, exist_ok=True)
    return folder


def _write(
    link: Link,
    query: "Admitted",
    values: Mapping[str, Bound],
    file: IO[bytes],
    settings: Settings,
    megabytes: int,
    most_rows: int | None,
) -> "Written":
    from .parquet import write_rows

    def seen(rows: int, size: int) -> None:
        link.require_wanted()
        link.status = f"Fetching from {link.database.name}: {rows:,} rows so far"
        if size > megabytes << 20:
            raise InputError(
                f"The result passed the limit of {megabytes:,} MB after {rows:,} rows, so none of it was kept. "
                "Choose fewer columns, filter the rows, or have the database group them."
            )

    link.status = f"Waiting for {link.database.name}"
    link.cursor = link.engine.cursor(link.raw)
    fields, rows = link.engine.run(link.raw, link.cursor, *query.bound(values, link.parameter_style))
    if not fields:
        raise InputError("The query gives no columns.")
    link.rows = rows
    return write_rows(
        fields, islice(rows, most_rows), file, _scratch(settings), quotients=query.has_quotients, seen=seen
    )
