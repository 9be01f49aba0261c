"""The `notewright` command."""

import importlib
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ..errors import NotewrightError

APP = Path(__file__).parents[2] / "app.py"

# Each is run by `main(arguments) -> int` in this package's module of the same name.
COMMANDS: dict[str, str] = {
    "ask": "answer a question about some files",
    "mcp": "serve Notewright's tools to another assistant",
    "chain": "run a chain's YAML file without the browser",
    "export": "make a dataset from transcripts",
    "report": "make a report's next edition from new data, and export it",
    "doctor": "check the database, sandbox, kernel and model",
    "backup": "save the whole workspace to one file",
    "restore": "fill an empty workspace from a backup",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    first = arguments[0] if arguments else "--"
    if first in COMMANDS:
        try:
            return int(importlib.import_module(f".{first}", __package__).main(arguments[1:]))
        except NotewrightError as error:
            print(f"notewright: {error}", file=sys.stderr)
            return 1
    if first in ("-h", "--help"):
        print(_usage())
        return 0
    if not first.startswith("--"):
        print(f"notewright: there is no command {first!r}.\n\n{_usage()}", file=sys.stderr)
        return 2
    # A new process, so that `services` is never loaded under two names.
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(APP), *arguments]
    if os.name == "posix":
        os.execv(sys.executable, command)
    return subprocess.call(command)


def _usage() -> str:
    rows = {"[--server.port N ...]": "start the app; flags are passed on to Streamlit"}
    rows |= {f"{name} ...": purpose for name, purpose in COMMANDS.items()}
    return "Usage:\n" + "\n".join(f"  notewright {call:<24}{purpose}" for call, purpose in rows.items())
