"""Says which variables and files a cell changed."""

import os
import re
import reprlib
import socket
import types
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import rows, user_variables
from .samples import samples
from .scalars import scalar
from .tables import counts_rows, label_text

MAX_FILES = 5_000
MAX_VARIABLES = 1_000
MAX_COLUMNS = 2_000


class _Seen:
    folder = Path()
    code = ""
    connected = False
    files: dict[str, tuple[int, int]] = {}  # noqa: RUF012
    outlines: dict[str, object] = {}  # noqa: RUF012


submodules: set[str] = set()
"""Each `a.b` of an `import a.b`, which binds only `a`. A checkpoint imports them again."""


def work_in(folder: str) -> None:
    _Seen.folder = Path(folder)


def working_folder() -> Path:
    """The session's folder, even after a cell has changed directory."""
    return _Seen.folder


def before_cell(info: Any) -> None:
    _Seen.code, _Seen.connected = info.raw_cell, False
    _Seen.files = _files()
    for names in re.findall(r"^\s*import (.+)", info.raw_cell, re.MULTILINE):
        submodules.update(re.findall(r"\w+(?:\.\w+)+", names))


def after_cell() -> dict[str, Any]:
    row_changes = rows.changes()
    variables = dict(list(user_variables().items())[:MAX_VARIABLES])
    # A variable that the cell names may have been changed in place.
    named = set(re.findall(r"\w+", _Seen.code))
    outlines = {name: _outline(value) for name, value in variables.items()}
    changed = [
        _describe(name, value)
        for name, value in variables.items()
        if name in named or outlines[name] != _Seen.outlines.get(name)
    ]
    _Seen.outlines = outlines
    files = _files()
    return {
        "names": list(variables),
        "changed": changed,
        "files": sorted(path for path, stamp in files.items() if _Seen.files.get(path) != stamp),
        "deleted": sorted(_Seen.files.keys() - files.keys()) if len(files) < MAX_FILES else [],
        "connected": _Seen.connected,
        "rows": row_changes,
    }


def notice_connections() -> None:
    """A cell that opened a connection is not run again unasked."""
    connect = socket.socket.connect

    def noticing(self: socket.socket, address: Any) -> None:
        _Seen.connected |= self.family in (socket.AF_INET, socket.AF_INET6)
        connect(self, address)

    socket.socket.connect = noticing  # type: ignore[assignment,method-assign]


def _files() -> dict[str, tuple[int, int]]:
    found: dict[str, tuple[int, int]] = {}
    for directory, folders, names in os.walk(_Seen.folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        for path in (Path(directory, name) for name in names if not name.startswith(".")):
            if len(found) >= MAX_FILES:
                return found
            with suppress(OSError):
                status = path.lstat()
                found[path.relative_to(_Seen.folder).as_posix()] = (status.st_mtime_ns, status.st_size)
    return found


def _outline(value: object) -> object:
    if isinstance(value, pd.DataFrame):
        return (id(value), value.shape, id(value.columns))
    # A function can change a global that the cell never names, and a new number can get the old one's address.
    return (id(value), scalar(value))


def _describe(name: str, value: Any) -> dict[str, Any]:
    described: dict[str, Any] = {"name": name, "type": type(value).__name__, "value": scalar(value)}
    with suppress(Exception):  # A user's object can fail at anything, `repr` included.
        if isinstance(value, pd.DataFrame):
            described |= {"type": "DataFrame", "shape": value.shape, "index": _index(value.index)}
            start = value.iloc[:100, :MAX_COLUMNS]
            described["columns"] = [_column(label, values) for label, values in start.items()]
            for column, sample in zip(described["columns"], samples(value), strict=False):
                column["sample"] = sample
        elif type(value).__name__ == "DataFrame":  # Another library's, which no action can work on.
            described["type"] = f"{type(value).__module__.partition('.')[0]}.DataFrame"
            described |= {"shape": tuple(map(int, value.shape)), "preview": reprlib.repr(list(value.columns))}
        elif isinstance(value, pd.Series | np.ndarray):
            described |= {"shape": value.shape, "preview": str(value.dtype)}
        elif isinstance(value, types.ModuleType):
            described |= {"type": "module", "preview": value.__name__}
        elif isinstance(value, str | int | float | list | tuple | set | dict | np.generic):
            described["preview"] = reprlib.repr(_builtin(value))[:120]
    return described


def _builtin(value: Any) -> Any:
    if type(value) is tuple and len(value) < 20:
        return tuple(map(_builtin, value))
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value


def _column(label: object, values: pd.Series) -> dict[str, Any]:
    examples: dict[str, None] = {}
    for value in values.dropna():
        examples[
            repr(value[:40]) if isinstance(value, str) else str(value)[:40].removesuffix(" 00:00:00")
        ] = None
        if len(examples) == 3:
            break
    return {
        "name": label_text(label),
        "literal": repr(_builtin(label)),
        "dtype": str(values.dtype),
        "examples": list(examples),
    }


def _index(index: pd.Index) -> str:
    if counts_rows(index):
        return ""
    names = ", ".join(repr(name) for name in index.names if name is not None) or "unnamed"
    return f"{names} ({index.dtype}, such as {', '.join(str(label)[:40] for label in index[:2])})"
