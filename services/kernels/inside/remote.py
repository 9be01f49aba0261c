"""Does for a kernel on a gateway what the launch does for a local one."""

import importlib
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import Any

from . import setup, shell

# A gateway drops output beyond 3,000 messages in 3 seconds, even a cell's result or error.
BURST = 1_000
MESSAGES_A_SECOND = 500

_sweepers: list[subprocess.Popen[bytes]] = []


def prepare(memory_mb: int) -> None:
    importlib.import_module(f"{__package__}.checkpoint")  # A missing library is named now, not at every save.
    setup.work_in(_own_folder())
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # The gateway has set a lower limit.
            resource.setrlimit(resource.RLIMIT_DATA, (memory_mb << 20, memory_mb << 20))
    _keep_no_history()
    _pace_output()
    # No second signal, which could land while IPython is reporting the first.
    shell().kernel.control_handlers["interrupt_queries"] = setup.interrupt_queries


def _own_folder() -> str:
    """It is deleted however the kernel ends, by a process that waits for a pipe from the kernel to close."""
    folder = tempfile.mkdtemp(prefix="notewright-")
    sweep = ["/bin/sh", "-c", 'read -r _; chmod -R u+rwx "$0"; rm -rf "$0"', folder]
    quiet = subprocess.DEVNULL
    _sweepers.append(
        subprocess.Popen(sweep, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True)
    )
    return folder


def _keep_no_history() -> None:
    """IPython would hold every result in memory, and write every cell to a file that other kernels read."""
    shell().displayhook.cache_size = 0
    history = shell().history_manager
    history.writeout_cache = lambda *_, **__: history.db_input_cache.clear()


def _pace_output() -> None:
    session = shell().kernel.session
    send, due = session.send, 0.0

    def paced(*arguments: Any, **options: Any) -> Any:
        nonlocal due
        now = time.monotonic()
        due = max(due, now - BURST / MESSAGES_A_SECOND) + 1 / MESSAGES_A_SECOND
        if due > now:
            time.sleep(due - now)
        return send(*arguments, **options)

    session.send = paced
