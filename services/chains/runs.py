"""Making a run of a chain, and carrying it out."""

import threading
from collections.abc import Mapping
from typing import IO

from ..agent.analyst import Toolbox
from ..errors import InputError, NotewrightError, StorageError
from ..session import lifecycle
from ..session.desk import Desk
from ..session.session import Session
from ..session.updates import Working
from ..store import events as ev
from .chain import Chain
from .engine import run_tasks
from .preparing import attach_input, plan_input, prepare_kernel
from .problems import require_runnable
from .progress import progress_of
from .report_step import require_reports
from .steps import plan_of

STARTED_BY_A_SCRIPT = "A script started this run, so only that script can run it again."
Upload = tuple[str, IO[bytes]]


def create_run(
    desk: Desk,
    chain: Chain,
    values: Mapping[str, str] | None = None,
    files: Mapping[str, Upload] | None = None,
    *,
    title: str = "",
    options: Mapping[str, object] | None = None,
) -> Session:
    """A run that is ready for `advance`. Raises `InputError`, and leaves nothing, if the chain has problems."""
    inputs, files = {one.name: one for one in chain.all_inputs()}, files or {}
    for name, kind in [*((name, "text") for name in values or ()), *((name, "file") for name in files)]:
        if name not in inputs or inputs[name].kind != kind:
            known = ", ".join(f"{one.name} ({one.kind})" for one in inputs.values()) or "none"
            raise InputError(f"The chain has no {kind} input named {name!r}. Its inputs are: {known}.")
    texts = {
        name: (values or {}).get(name) or one.default for name, one in inputs.items() if one.kind == "text"
    }
    require_runnable(chain, texts | {name: upload[0] for name, upload in files.items()}, desk.models)
    require_reports(desk, chain)
    session = desk.new_session("run", title=title or chain.name, options=dict(options or {}))
    with lifecycle.whole_or_absent(desk, session), session.writing():
        names = {
            name: attach_input(session, inputs[name], given, source)
            for name, (given, source) in files.items()
        }
        # A file that cannot be read is refused while it can still be swapped, and before anything is paid for.
        for name, file in names.items():
            if inputs[name].load or inputs[name].recipe:
                plan_input(session, chain, inputs[name], file)
        session.log.append(ev.RunStarted(chain=chain.model_dump(mode="json"), inputs=texts | names))
    return session


def advance(
    desk: Desk, session: Session, stop: threading.Event, toolbox: Toolbox | None = None
) -> Working[ev.RunEnded]:
    """A job: does whatever the run has left to do. It starts a run, and resumes one after any kind of end."""
    progress = progress_of(session.log, busy=True)
    chain = progress.chain
    if chain is None:
        raise InputError(STARTED_BY_A_SCRIPT)
    try:
        require_runnable(chain, progress.inputs, desk.models)
        if progress.route and any(step.runs_code for step in progress.route.steps_left):
            yield from prepare_kernel(session, chain, progress.inputs, stop)
    except StorageError:
        raise
    except NotewrightError as error:
        ending = (
            ev.RunEnded(outcome="stopped")
            if stop.is_set()
            else ev.RunEnded(outcome="failed", message=str(error))
        )
        yield session.log.append(ending)
        return ending
    return (yield from run_tasks(session, plan_of(desk, chain, progress.inputs, toolbox), stop))[0]


def answer_review(session: Session, step: str, text: str | None = None, *, rejected: bool = False) -> None:
    """Approves a waiting review, as it is or with `text` in its place, or rejects it with `text` as the reason.

    `step` is its key in `RunProgress.steps`. If the run has ended, `advance` it next.
    """
    session.log.refresh()
    waiting = progress_of(session.log, busy=False).steps.get(step)
    if waiting is None or waiting.review is None:
        raise InputError("That review is not waiting for an answer.")
    if rejected and not waiting.review.body.can_reject:
        raise InputError(f"{waiting.title} cannot reject. Approve it, or let it reject in the chain.")
    unchanged = "" if rejected else waiting.review.body.text
    answer = ev.ReviewAnswered(text=unchanged if text is None else text, rejected=rejected)
    session.log.attach(waiting.review.seq, answer, thread=step)
