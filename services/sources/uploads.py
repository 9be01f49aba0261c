"""Files on their way in, from a browser, a folder on disk or a zip."""

import os
import shutil
import tempfile
import threading
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from ..config import Settings
from ..data.archives import BadMember, members_of, opened_member, opened_zip, require_unpackable
from ..data.patterns import is_junk
from ..data.worker import Stopped
from ..errors import InputError
from ..session.folders import require_few_enough
from ..session.updates import Status, Working
from ..session.upload_limit import require_within_limit
from ..store.blobs import Blobs, disk_errors

STATUS_EVERY = 25


@dataclass(frozen=True)
class Upload:
    path: str
    """As it was given, which may be unsafe."""
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]


def upload_of(path: str, stream: IO[bytes]) -> Upload:
    def rewound() -> AbstractContextManager[IO[bytes]]:
        stream.seek(0)
        return nullcontext(stream)

    return Upload(path.replace("\\", "/").lstrip("/").removeprefix("./"), stream.seek(0, 2), rewound)


def uploads_in(
    folder: Path, settings: Settings, allowed: Callable[[Path], bool] = lambda _: True
) -> list[Upload]:
    """Its files, by their paths within it. Links are followed once, and the workspace is never entered.

    A file or a folder that is not `allowed` is passed over.
    """

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} could not be opened: {error.strerror}.")

    found, seen = list[Upload](), {Path(settings.workspace).resolve()}
    for directory, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := Path(directory).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(
            name for name in folders if not is_junk(f"{name}/") and allowed(Path(directory, name))
        )
        for path in (Path(directory, name) for name in sorted(names) if not is_junk(name)):
            if allowed(path) and path.is_file():
                found.append(
                    Upload(path.relative_to(folder).as_posix(), path.stat().st_size, partial(_open, path))
                )
        require_few_enough(folder.name, len(found))
    if not found:
        raise InputError(f"{folder} holds no files.")
    return found


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"{path} could not be opened: {error.strerror}.") from None


def require_acceptable(name: str, uploads: Sequence[Upload], settings: Settings) -> None:
    """The limits on an upload hold for the whole."""
    require_few_enough(name, len(uploads))
    require_within_limit(name, sum(upload.size for upload in uploads), settings.upload_mb)


def stored(blobs: Blobs, uploads: Sequence[Upload], stop: threading.Event) -> Working[list[tuple[str, str]]]:
    """Each path with its blob. Raises `Stopped`."""
    kept = []
    for done, upload in enumerate(uploads):
        if stop.is_set():
            raise Stopped("Adding the files was stopped. Nothing was changed.")
        if done % STATUS_EVERY == 0:
            yield Status(f"Storing file {done + 1:,} of {len(uploads):,}")
        with upload.open() as stream:
            kept.append((upload.path, blobs.put(stream)))
    return kept


def unzipped(blobs: Blobs, path: Path, name: str, settings: Settings) -> dict[str, str]:
    """The blob of each member of a zip, by its path there, which may be unsafe."""
    with opened_zip(path, name) as archive:
        members, files = members_of(archive), {}
        if not members:
            raise InputError(f"{name} holds no files.")
        require_few_enough(name, len(members))
        require_unpackable(archive, name, list(members), settings.upload_mb << 20)
        for member in members:
            try:
                with opened_member(archive, member) as stream:
                    files[member] = blobs.put(stream)
            except BadMember as cause:
                raise InputError(f"{name} holds {member}, which {cause}") from None
    return files


def zipped(uploads: Iterable[Upload]) -> IO[bytes]:
    """A temporary file."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    with disk_errors(), zipfile.ZipFile(file, "w") as archive:
        for upload in uploads:
            with upload.open() as source, archive.open(upload.path, "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target)
    file.seek(0)
    return file


def uploads_from(blobs: Blobs, files: Mapping[str, str]) -> list[Upload]:
    contents = {path: blobs.path(blob) for path, blob in files.items()}
    return [
        Upload(path, content.stat().st_size, partial(_open, content)) for path, content in contents.items()
    ]
