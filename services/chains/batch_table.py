"""The table that a batch runs over, read as text."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..kernels.folder import safe_name

MAX_ROWS = 5_000
MAX_MB = 20


@dataclass(frozen=True)
class Rows:
    name: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    notes: tuple[str, ...] = ()


def read_rows(name: str, content: bytes) -> Rows:
    """Each value as it is written in the file: `007` and `1.50` are not numbers to a prompt."""
    import pandas as pd

    from ..data.reading import read_table
    from ..data.reading.choices import Choices, Limits
    from ..data.reading.reader import plan_reading

    name = safe_name(name)
    if len(content) > MAX_MB << 20:
        raise InputError(f"{name} is larger than the limit of {MAX_MB} MB for a batch.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / name
        path.write_bytes(content)
        columns = plan_reading(path, name, Choices(), Limits(unpacked_bytes=MAX_MB << 20)).columns
        table = read_table(path, columns=dict.fromkeys(columns, "text"))
    if not 0 < len(table.frame) <= MAX_ROWS:
        raise InputError(f"{name} has {len(table.frame):,} rows. A batch takes from 1 to {MAX_ROWS:,}.")

    def text(value: Any) -> str:
        if pd.isna(value) is True:  # Of a list, it is an array.
            return ""
        if isinstance(value, pd.Timestamp):
            return str(value).removesuffix(" 00:00:00")
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value)

    rows = tuple(tuple(map(text, row)) for row in table.frame.itertuples(index=False, name=None))
    notes = tuple(
        note for note in table.notes if not (note.startswith("Kept ") and note.endswith(" as text."))
    )
    return Rows(name, tuple(map(str, table.frame.columns)), rows, notes)
