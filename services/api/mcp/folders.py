"""The folders that an assistant may read. Every path that it gives is checked here."""

import os
from collections.abc import Sequence
from pathlib import Path

from ...errors import InputError
from ...wording import size_text

LISTED = 200


class Folders:
    def __init__(self, named: Sequence[str], workspace: Path) -> None:
        self.roots = [Path(name).expanduser().resolve() for name in named]
        self._workspace = workspace
        for name, root in zip(named, self.roots, strict=True):
            if not root.is_dir():
                raise InputError(f"{name} is not a folder.")
            if root.is_relative_to(workspace):
                raise InputError(f"{name} is in the workspace, which holds keys and other sessions.")

    def __str__(self) -> str:
        return ", ".join(map(str, self.roots))

    def allows(self, path: Path) -> bool:
        """By where it really is. Hidden files such as `.env`, and the workspace, are never read."""
        real = Path(os.path.realpath(path))
        inside = (real.relative_to(root).parts for root in self.roots if real.is_relative_to(root))
        visible = any(not any(part.startswith(".") for part in parts) for parts in inside)
        return visible and not any(_same(place, self._workspace) for place in (real, *real.parents))

    def find(self, given: str) -> Path:
        """A relative path is tried in each folder. A refusal does not tell whether the path exists."""
        if "\0" in given:
            raise InputError("A path cannot hold a null character.")
        path = Path(os.path.expanduser(given))  # noqa: PTH111  (`Path`'s own raises for an unknown user)
        places = [place for root in self.roots if self.allows(place := root / path)]
        if not places:
            raise InputError(
                f"{given} is hidden, is in the workspace, or leads outside the folders that may be read: {self}."
            )
        there = {os.path.realpath(one): one for one in places if os.path.isfile(one) or os.path.isdir(one)}  # noqa: PTH112, PTH113
        if not there:
            raise InputError(f"There is no file or folder {given} in {self}. Use list_files.")
        if len(there) > 1:
            raise InputError(f"{given} could be {' or '.join(there)}. Give its whole path.")
        return next(iter(there.values()))

    def listing(self, given: str) -> str:
        return "\n\n".join(map(self._listing, [self.find(given)] if given else self.roots))

    def _listing(self, folder: Path) -> str:
        try:
            lines = [
                f"{path.name}/" if path.is_dir() else f"{path.name} ({size_text(path.stat().st_size)})"
                for path in sorted(folder.iterdir())
                if self.allows(path) and path.exists()
            ]
        except OSError as error:
            raise InputError(f"{folder} could not be listed: {error.strerror}.") from None
        if len(lines) > LISTED:
            lines[LISTED:] = [f"... and {len(lines) - LISTED:,} more. Add the folder, and use find_data."]
        return "\n".join([f"{folder}:", *(lines or ["(empty)"])])


def _same(one: Path, other: Path) -> bool:
    """Not by spelling alone, since some file systems ignore case."""
    try:
        return one == other or one.samefile(other)
    except OSError:
        return False
