"""Keeps a session's folder as the steps on its line left it, so that no step meets its own output."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import cast

from ..errors import InputError
from ..kernels.folder import Folder
from ..kernels.pool import settle
from ..store import events as ev
from ..store.blobs import Blobs, disk_errors
from ..store.log import Log
from .steps import CellEvent

_TOO_LARGE = "too large"
"""In place of a blob, for a file of which no copy was kept."""


def inputs_on(line: ev.Line) -> Iterator[ev.StoredFile]:
    """The files that were added, and the stored results that cells read."""
    for event in line:
        if isinstance(body := event.body, ev.FileAdded):
            yield from body.contents
        elif isinstance(body, ev.Cell):
            yield from _results_of(body)


def _results_of(cell: ev.Cell) -> list[ev.StoredFile]:
    """What the host fetched for it, from a database or a model."""
    return [file for file in (cell.query, cell.answers) if file]


def put_result(blobs: Blobs, folder: Folder, cell: ev.Cell) -> None:
    """Before a cell runs that reads a stored result."""
    for file in _results_of(cell):
        settle(folder.path)
        with disk_errors(), blobs.path(file.blob).open("rb") as source:
            folder.write(file.path, source)


def put_back(
    log: Log, folder: Folder, line: ev.Line, cells: Sequence[CellEvent], *, moved: bool
) -> tuple[bool, list[str]]:
    """Gives the folder the inputs of `line`, and what `cells` wrote. Files that no event names are left alone.

    Unless the session has `moved`, so are those of format 1, which an undo did not take back. Returns whether
    anything was changed, and the files that cannot be put back.
    """
    events = log.events()
    older = max((event.seq for event in ev.of_kind(events, ev.Cell) if not event.body.step), default=0)
    versions: dict[str, set[str | None]] = defaultdict(set)
    newest: dict[str, int] = {}
    for event in events:
        for path, blob in _written(event.body):
            versions[path].add(blob)
            newest[path] = event.seq
    wanted: dict[str, str | None] = {}
    for file in inputs_on(line):
        wanted.setdefault(file.path, file.blob)
    for cell in cells:
        wanted.update(_written(cell.body))

    settle(folder.path)
    changed, unkept, kept = False, [], {cell.seq for cell in cells}
    for path in (path for path in versions if moved or newest[path] > older):
        blob = wanted.get(path)
        with suppress(InputError):  # An imported log could name any path.
            there = folder.exists(path)
            if blob is None:
                changed |= there
                folder.remove(path)
            elif blob == _TOO_LARGE or not log.blobs.path(blob).exists():
                unkept += [path] * (not there or (blob == _TOO_LARGE and newest[path] not in kept))
            elif not there or (len(versions[path]) > 1 and _digest(folder, path) != blob):
                changed = True
                with log.blobs.path(blob).open("rb") as source:
                    folder.write(path, source)
    _put_back_folders(events, folder, cells, [path for path in versions if moved and not wanted.get(path)])
    return changed, unkept


def _written(body: ev.Body) -> Iterator[tuple[str, str | None]]:
    """Each path with its new content, or None where it was deleted."""
    match body:
        case ev.FileAdded():
            yield from ((file.path, file.blob) for file in body.contents)
        case ev.Cell():
            yield from ((file.path, file.blob) for file in _results_of(body))
            yield from ((path, None) for path in body.deleted)
            yield from ((file.path, file.blob or _TOO_LARGE) for file in body.files)
        case ev.Changed(attempt=ev.Cell() as cell):
            yield from _written(cell)


def _put_back_folders(events: ev.Line, folder: Folder, cells: Sequence[CellEvent], gone: list[str]) -> None:
    """`os.mkdir` fails where its folder is there already."""
    bodies = (event.body.attempt if isinstance(event.body, ev.Changed) else event.body for event in events)
    made = {path for body in bodies if isinstance(body, ev.Cell) for path in body.folders}
    # Format 1 did not record folders, so they are known by their files and by the code that names them.
    made |= {str(parent) for path in gone for parent in PurePosixPath(path).parents[:-1]}
    older_code = "\n".join(cell.body.code for cell in cells if not cell.body.step)
    wanted: set[str] = set()
    for cell in cells:
        wanted -= {path for path in wanted if path in cell.body.deleted}
        wanted |= set(cell.body.folders)
    left = list(folder.files()) if made else []
    for path in made:
        with suppress(InputError):
            if path in wanted:
                folder.make(path)
            elif PurePosixPath(path).name not in older_code and not any(
                other.startswith(f"{path}/") for other in (*left, *wanted)
            ):
                folder.remove(path)


def _digest(folder: Folder, path: str) -> str | None:
    try:
        with folder.open(path) as file:
            return hashlib.file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()
    except OSError:
        return None
