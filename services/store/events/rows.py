"""What became of rows while a cell ran, as `kernels/inside/rows.py` counted them."""

from typing import Literal

from .base import Value


class JoinSide(Value):
    name: str = ""
    """Its variable, if it was given as one."""
    rows: int
    unmatched: int
    repeated: int
    """Rows that matched more than one of the other side."""
    added: int = 0
    """The copies of those."""
    unmatched_keys: tuple[str, ...] = ()
    repeated_keys: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    """Its columns of numbers, apart from the keys."""
    blank: int = 0
    """Rows with a missing key, which pandas matches to each other."""


class RowChange(Value):
    kind: Literal["select", "join", "group", "convert"]
    how: str
    """The pandas function, or the kind of join."""
    line: int
    """Of the cell's own statement, even if that called a function."""
    before: int
    after: int
    """For a grouping, the rows that are in a group."""
    times: int = 1
    """How often the call ran. The counts are those of its worst run."""
    columns: tuple[str, ...] = ()
    """The keys, or what was converted."""
    lost: int = 0
    """Rows that are in no group, or values that became missing."""
    examples: tuple[str, ...] = ()
    """Of the values that were lost or, for a grouping, the keys that have gaps."""
    placeholders: bool = False
    """All that was lost stands for a missing value, as “n/a” does."""
    sides: tuple[JoinSide, JoinSide] | None = None
    asked: bool = False
    """The join has `indicator=`, so its author is looking for the rows with no match."""
