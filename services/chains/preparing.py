"""Giving a run's kernel what its next step expects: the inputs, and the work of every finished cell."""

import io
import json
import threading
from collections.abc import Mapping
from functools import partial
from typing import IO

from ..data.loading import RECIPE_VERSION, Load
from ..data.new_data import Answers, fit, is_named
from ..errors import InputError
from ..kernels.folder import safe_name
from ..session.folders import input_of, safe_paths
from ..session.notes import is_excluded, set_excluded
from ..session.session import Session
from ..session.updates import Status, Working
from ..sources.uploads import unzipped
from ..store import events as ev
from ..store.log import Log
from .chain import CellsStep, Chain, Input
from .route import step_of

INPUTS_CELL = (
    'import json\n\nwith open({name!r}, encoding="utf-8") as file:\n    inputs = json.load(file)\ninputs'
)


def prepare_kernel(
    session: Session, chain: Chain, values: Mapping[str, str], stop: threading.Event
) -> Working[None]:
    """Inside a job. Calls no model. Raises `InputError` if a cell fails or is stopped."""
    saved_code = {step.id for step in chain.steps if isinstance(step, CellsStep)}
    _take_back_half_done_cells(session, saved_code, stop)
    head = session.log.head
    yield from session.wake(stop)
    if session.log.head != head and (notice := ev.last_of(session.log.line, ev.Restored)):
        raise InputError(
            f"{notice.body.problem} Resume to carry on with the new results, or start a new run."
        )
    yield from _load_files(session, chain, values, stop)
    yield from _load_values(session, chain, values, stop)


def attach_input(session: Session, one: Input, given: str, source: IO[bytes]) -> str:
    """While writing. Returns the name that the file has in the run's folder. For a folder, it is a zip of it."""
    blobs, wanted = session.log.blobs, one.file_name or ""
    blob = blobs.put(source)
    if not wanted.endswith("/"):
        return session.attach_blob(wanted or given, blob, keep_path=bool(wanted)).body.name
    files, top = (
        safe_paths(unzipped(blobs, blobs.path(blob), given, session.settings)),
        safe_name(wanted[:-1]),
    )
    wrapped = all(path.startswith(f"{top}/") for path in files)
    paths = {path if wrapped else f"{top}/{path}": content for path, content in files.items()}
    return session.attach_input(input_of(blobs, top, paths)).body.name


def plan_input(session: Session, chain: Chain, one: Input, name: str) -> Load:
    """The cell that loads the run's file `name`. Raises `InputError` if it cannot be read, or does not fit."""
    blobs = {event.body.name: event.body.blob for event in ev.of_kind(session.log.line, ev.FileAdded)}
    code = "\n".join(code for step in chain.steps if isinstance(step, CellsStep) for code in step.cells)
    path, recipe = session.log.blobs.path(blobs[name]), one.recipe or {"version": RECIPE_VERSION}
    read = partial(fit, path, name, one.variable or one.name, recipe, code=code, settings=session.settings)
    found = read(Answers({}, {}))
    # A run can ask nobody. In a column that no cell names, what does not fit is read as missing, with a note.
    unnamed = [
        each.column
        for each in found.misfits
        if each.mild or (each.remedy and not is_named(code, each.column))
    ]
    if unnamed and one.load:
        found = read(Answers({}, {}, unnamed))
    if found.faults or found.load is None:
        raise InputError(" ".join(found.faults))
    return found.load


def _take_back_half_done_cells(session: Session, saved_code: set[str], stop: threading.Event) -> None:
    """Such a cell is about to run again from its start, so what it did to the variables must not count twice."""
    cells = list(ev.of_kind(session.log.line, ev.Cell))
    attempts = list({event.thread: event for event in cells if step_of(event.thread) in saved_code}.values())
    half_done = [event for event in attempts if event.body.status != "ok" and not event.body.kernel_lost]
    half_done = [event for event in half_done if not is_excluded(session.log, event.seq)]
    if not half_done:
        return
    first = min(event.seq for event in half_done)
    with session.kernel.taken(stop=stop):
        session.kernel.drop()
        for seq in session.kernel.checkpoints.seqs():
            if seq >= first:
                session.kernel.checkpoints.forget(seq)
        for event in half_done:
            if event.body.finished:
                set_excluded(session.log, event.seq, True)  # Or recovery and the notebook would run it twice.
        session.kernel.put_back_files()


def _load_files(
    session: Session, chain: Chain, values: Mapping[str, str], stop: threading.Event
) -> Working[None]:
    loaded = {recipe.get("variable") for recipe in _recipes(session.log)}
    for one in chain.inputs:
        if one.kind == "file" and one.load and (one.variable or one.name) not in loaded:
            yield Status(f"Reading {values[one.name]}")
            load = plan_input(session, chain, one, values[one.name])
            event = yield from session.run_cell(
                load.code, "load", stop=stop, title=load.title, notes=load.notes, recipe=load.recipe
            )
            _require(event.body)


def _load_values(
    session: Session, chain: Chain, values: Mapping[str, str], stop: threading.Event
) -> Working[None]:
    """Values reach code as data in a file, never as part of its source."""
    recipe = {"inputs": dict(values)}
    latest = next((one for one in reversed(_recipes(session.log)) if "inputs" in one), None)
    named = any(
        "inputs" in code for step in chain.steps if isinstance(step, CellsStep) for code in step.cells
    )
    if (named or any(one.kind == "text" for one in chain.all_inputs())) and latest != recipe:
        added = session.attach("inputs.json", io.BytesIO(json.dumps(dict(values), indent=2).encode()))
        yield added
        code = INPUTS_CELL.format(name=added.body.name)
        event = yield from session.run_cell(code, "saved", stop=stop, title="The run's inputs", recipe=recipe)
        _require(event.body)


def _recipes(log: Log) -> list[dict[str, object]]:
    """Of the cells that have set the run up."""
    cells = (event.body for event in ev.of_kind(log.line, ev.Cell) if not event.thread)
    return [cell.recipe for cell in cells if cell.recipe and cell.status == "ok"]


def _require(cell: ev.Cell) -> None:
    if cell.status != "ok":
        raise InputError(f"{cell.title} failed. {cell.cause}")
