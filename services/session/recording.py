"""Making the log's record of a cell that has run."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..errors import InputError
from ..kernels.folder import Folder
from ..kernels.kernel import Execution
from ..store.blobs import Blobs
from ..store.events import Cell, Variable, WrittenFile
from .meanings import notes_on_repeats, with_meanings
from .repeats import followed
from .row_notes import with_row_notes

MAX_FILES_KEPT = 200
MAX_FILE_BYTES_KEPT = 256 << 20


def folders_in(folder: Folder) -> set[str]:
    found = set()
    for directory, folders, _ in os.walk(folder.path):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        paths = (Path(directory, name) for name in folders)
        found |= {path.relative_to(folder.path).as_posix() for path in paths if not path.is_symlink()}
    return found


def recorded(
    cell: Cell,
    execution: Execution,
    folder: Folder,
    blobs: Blobs,
    *,
    known: Mapping[str, Variable],
    folders: set[str],
    started: float,
) -> Cell:
    """`cell` with all that came of it. `known` and `folders` are from when it `started`."""
    report, now = execution.report, folders_in(folder)
    paths = report.files if report else _changed_since(folder, started)
    more = len(paths) - MAX_FILES_KEPT
    left_out = f"It wrote {more:,} more files than are listed here. They are in the session's folder."
    names = set(report.names) if report else set(known)
    cell = cell.model_copy(
        update={
            "rows": tuple(report.rows) if report else (),
            "changed": tuple(report.changed) if report else (),
        }
    )
    flow = followed(cell, known)
    described = (with_meanings(one, cell, known, flow) for one in cell.changed)
    notes = with_row_notes(cell, notes_on_repeats(cell, known, flow))
    return cell.model_copy(
        update={
            "status": execution.status,
            "outputs": tuple(map(blobs.shelve, execution.outputs)),
            "seconds": execution.seconds,
            "notes": tuple(dict.fromkeys([*notes, *[left_out] * (more > 0)])),
            "connected": bool(report and report.connected),
            "files": tuple(_kept(folder, blobs, paths)),
            "deleted": (*(report.deleted if report else ()), *sorted(folders - now)),
            "folders": tuple(sorted(now - folders)[:MAX_FILES_KEPT]),
            "changed": tuple(one for one in described if known.get(one.name) != one),
            "removed": tuple(name for name in known if name not in names),
            "kernel_lost": execution.kernel_lost,
        }
    )


def taken_back(cell: Cell) -> Cell:
    """The record of a cell whose kernel is ended, so that nothing of it remains."""
    return cell.model_copy(update={"changed": (), "removed": (), "kernel_lost": True})


def _changed_since(folder: Folder, started: float) -> list[str]:
    """For a kernel that did not live to report."""
    visible = folder.files()
    entries = folder.entries().items()
    return [path for path, one in entries if path in visible and one.st_mtime >= started]


def _kept(folder: Folder, blobs: Blobs, paths: Sequence[str]) -> Iterator[WrittenFile]:
    room = MAX_FILE_BYTES_KEPT
    for path in paths[:MAX_FILES_KEPT]:
        try:
            file = folder.open(path)
        except (OSError, InputError):
            continue  # A link, or already gone.
        with file:
            size = file.seek(0, 2)
            file.seek(0)
            blob = blobs.put(file) if size <= room else None
        room -= size if blob else 0
        yield WrittenFile(path=path, size=size, blob=blob)
