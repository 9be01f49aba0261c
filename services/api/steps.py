"""An analysis as a list of steps, from Python. None of it needs a model."""

import io
import os
import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..agent.shown import outputs_text
from ..data import clicking
from ..data.actions import action_from
from ..data.inspection import table_as_arrow
from ..data.loading import is_load
from ..data.new_data import Answers
from ..errors import InputError
from ..generators import finish
from ..replay import changes
from ..replay.recipes import action_behind
from ..replay.refresh import plan_refresh, session_for
from ..replay.rewriting import items_of
from ..reports.editions import refresh_with_report
from ..session import lifecycle, undo
from ..session.desk import Desk
from ..session.session import Session
from ..session.steps import CellEvent, absent_cells, step_id, waiting_of
from ..session.updates import Job
from ..sources.databases.queries import Request, databases_of, run_query
from ..sources.databases.schemas import schema_of
from ..sources.loads import load_source
from ..sources.replacing import new_file_at
from ..store import events as ev
from ..store.log import Log

if TYPE_CHECKING:
    import pandas as pd

    from .analyst import ConversationalAgentConfig


@dataclass(frozen=True)
class Step:
    id: str
    """It stays the same through edits, replays and refreshes."""
    title: str
    code: str
    action: str | None
    """The key of the click that it was written from."""
    fields: dict[str, Any]
    """What was chosen: an action's fields, a load's reading options, or a query's `source`, `sql` and `into`."""
    status: str
    """`ok`, `error`, `stopped`, `timeout`, `died`, or `waiting` behind a step that failed."""
    notes: list[str] = field(default_factory=list)
    output: str = ""
    waiting: bool = False
    """It has had no effect on the variables. That goes for the step at which a change failed, too."""


def steps_in(log: Log) -> list[Step]:
    waiting = waiting_of(log)
    held = {event.seq for event in waiting.events} if waiting else set()
    steps: list[Step] = []
    for event in ev.of_kind(items_of(log), ev.Cell):
        cell, status, notes = event.body, str(event.body.status), list(event.body.notes)
        output = "\n".join(filter(None, [outputs_text(cell), cell.mishap]))
        if waiting and event.seq in held:
            status, notes, output = "waiting", [], ""
            if waiting.change.halt == "failed" and event.seq == waiting.cells[0].seq:
                attempt, problem = waiting.change.attempt, waiting.change.problem
                status, notes = attempt.status if attempt else "error", [problem]
                output = (attempt and outputs_text(attempt)) or problem
        action, title = action_behind(cell), changes.title_of(log, event)
        key = action.key if action else None
        steps.append(
            Step(
                step_id(event),
                title,
                cell.code,
                key,
                _fields(event),
                status,
                notes,
                output,
                event.seq in held,
            )
        )
    return steps


def _fields(event: CellEvent) -> dict[str, Any]:
    action, recipe = action_behind(event.body), event.body.recipe or {}
    if query := event.body.query:
        return {"source": query.source, "sql": query.sql, "into": query.into}
    return (
        action.model_dump(mode="json") if action else dict(recipe["choices"]) if is_load(event.body) else {}
    )


class StepMethods:
    """The part of `ConversationalAgent` that works on steps. A change runs the later steps at once."""

    config: "ConversationalAgentConfig"

    @property
    def session(self) -> Session:
        raise NotImplementedError

    def _log(self) -> Log:
        """The up-to-date log, even after a shutdown."""
        raise NotImplementedError

    @property
    def steps(self) -> list[Step]:
        """The analysis as it stands, in order: loads, queries, clicks, typed cells and the analyst's cells."""
        return steps_in(self._log())

    def load(self, source: str | os.PathLike[str], table: str | None = None, into: str | None = None) -> Step:
        """Loads one of the session's files, a sheet or table of it, or a zip's member, as the variable `into`.

        A pattern such as `lake/*/*.csv`, or a folder, gives one table. Raises `InputError` if there is none to read.
        """
        return self._adding(lambda stop: load_source(self.session, os.fspath(source), table, into, stop))

    def connect(self, name: str, url: str) -> None:
        """Makes a database known to this user, by its SQLAlchemy URL, in place of any of that name.

        Raises `InputError`, and saves nothing, if it cannot be opened.
        """
        databases = databases_of(self.session)
        database = databases.unsaved(name, url)
        finish(schema_of(database, self.session.settings, threading.Event(), within=0))
        databases.save(database)

    def query(self, source: str, sql: str, into: str | None = None) -> Step:
        """Runs a read-only query there, and keeps its result as a table. Raises `InputError` if that fails."""
        return self._adding(lambda stop: run_query(self.session, Request(source, sql, into), stop))

    def run_code(self, code: str, after: str | None = None) -> Step:
        """A typed cell, at the end or after the step with that id. A failure is its status."""
        session = self.session
        if not code.strip():
            raise InputError("The cell is empty.")
        if after is None:
            return self._adding(
                lambda stop: session.run_cell(code, "typed", stop=stop, timeout=self.config.code_timeout)
            )
        return self._adding(lambda stop: changes.insert_code(session, after, code, stop))

    def run_action(self, key: str, /, after: str | None = None, **fields: Any) -> Step:
        """A click. Raises `InputError` if it does not fit its table."""
        session, action = self.session, action_from(key, fields)
        if after is None:
            return self._adding(lambda stop: clicking.run_action(session, action, stop))
        return self._adding(lambda stop: changes.insert_action(session, after, action, stop))

    def edit_step(self, id: str, code: str | None = None, **fields: Any) -> Step:
        """New code, or new values for some of its `fields`. With neither, the step runs again."""
        session, old = self.session, self._step(id)
        if code is not None and fields:
            raise InputError("Give new code or new fields, not both: the code is written from the fields.")
        if not fields:
            self._do(lambda stop: changes.edit_code(session, id, old.code if code is None else code, stop))
        elif old.action:
            action = action_from(old.action, old.fields | fields)
            self._do(lambda stop: changes.edit_action(session, id, action, stop))
        elif "sql" in old.fields and not fields.keys() - old.fields.keys():
            self._do(lambda stop: changes.edit_query(session, id, Request(**old.fields | fields), stop))
        elif is_load(changes.find(items_of(session.log), id)[1].body):
            self._do(lambda stop: changes.edit_reading(session, id, fields, stop))
        else:
            raise InputError(f"That step is only code, so it has no field {', '.join(fields)}.")
        return self._step(id)

    def move_step(self, id: str, after: str | None) -> None:
        """To just after another step or, with None, to the start."""
        self._do(lambda stop: changes.move(self.session, id, after, stop))

    def delete_step(self, id: str) -> None:
        self._do(lambda stop: changes.delete(self.session, id, stop))

    def duplicate_step(self, id: str) -> Step:
        return self._adding(lambda stop: changes.duplicate(self.session, id, stop))

    def rename_step(self, id: str, title: str) -> Step:
        with self.session.writing():
            changes.rename(self.session, id, title)
        return self._step(id)

    def run_waiting(self) -> None:
        """Runs the steps that wait, and those whose variables are not here. Harmless if there are none."""
        if waiting_of(log := self._log()) or absent_cells(log):
            self._do(lambda stop: changes.run_outstanding(self.session, stop))

    def undo(self) -> None:
        """Takes back the last question, step or change."""
        undo.undo(self.session, self._log().head)

    def table(self, name: str) -> "pd.DataFrame":
        """A copy of the kernel's table, carried as Arrow."""
        import pyarrow as pa

        self._do(lambda stop: self.session.wake(stop))
        clicking.scope(self.session).table(name)
        frame: pd.DataFrame = pa.ipc.open_stream(io.BytesIO(table_as_arrow(self.session, name))).read_pandas()
        return frame

    def _refreshed(
        self,
        desk: Desk,
        files: Mapping[str, str | os.PathLike[str]],
        columns: Mapping[str, str],
        tables: Mapping[str, str],
        accept: Collection[str],
    ) -> str:
        """The id of the new session."""
        log = self._log()
        new = {
            name.rstrip("/"): new_file_at(Path(given).expanduser(), log.blobs, desk.settings)
            for name, given in files.items()
        }
        plan = plan_refresh(log, new, Answers(columns, tables, accept), desk.settings)
        if plan.faults:
            raise InputError(f"{' '.join(plan.faults)} {_HOW_TO_FIT}")
        session = session_for(desk, plan)
        with lifecycle.whole_or_absent(desk, session):
            list(session.run(lambda stop: refresh_with_report(desk, session, plan, stop)))
            waiting = waiting_of(session.log)
            if waiting and waiting.change.halt == "failed" and waiting.change.attempt is None:
                title = changes.title_of(session.log, waiting.cells[0])
                raise InputError(f"The step “{title}” does not fit the new data. {waiting.change.problem}")
        session.close()
        return session.id

    def _do(self, job: Job) -> None:
        list(self.session.run(job))

    def _adding(self, job: Job) -> Step:
        known = {step_id(event) for event in ev.of_kind(items_of(self._log()), ev.Cell)}
        self._do(job)
        return next(step for step in self.steps if step.id not in known)

    def _step(self, id: str) -> Step:
        changes.find(items_of(self._log()), id)
        return next(step for step in self.steps if step.id == id)


_HOW_TO_FIT = (
    "Map old names to new ones with columns= or tables=, "
    "or name a column, a file or the input in accept= to go on anyway."
)
