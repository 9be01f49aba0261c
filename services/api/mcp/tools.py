"""What an assistant can do to a session. A tool's docstring is its description, and its result is text."""

import base64
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from ...agent.action_help import action_help, actions_outline, asked_action
from ...agent.data_tools import found, require_free
from ...agent.describing import describe_tables, told_of
from ...agent.descriptions import cell_result
from ...agent.file_descriptions import outline_text
from ...data import clicking
from ...data.inspection import asked
from ...data.loading import load_file
from ...errors import InputError
from ...generators import finish
from ...kernels.folder import safe_name
from ...kernels.outputs import shorten
from ...reports.layout import layout_of
from ...session.files import inputs_on
from ...session.session import Session
from ...session.steps import step_id
from ...session.updates import Job, Working
from ...sources.adding import add_folder
from ...sources.catalogue import catalogue_of, complete
from ...sources.databases.queries import Request, run_query
from ...sources.loads import load_source
from ...sources.uploads import uploads_in
from ...store import events as ev
from ...wording import counted
from ..analyst import ConversationalAgent
from .folders import Folders

RESULT_CHARACTERS = 12_000
MOST_PICTURES = 4
PICTURE_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Result:
    text: str
    failed: bool = False
    pictures: Sequence[bytes] = ()
    """PNG."""


class Tools:
    """For one thread at a time. `stop` ends the tool that is running."""

    def __init__(
        self, agent: ConversationalAgent, folders: Folders, out: Path, databases: Sequence[str] = ()
    ) -> None:
        self._agent, self._folders, self._out, self._databases = agent, folders, out, list(databases)
        self.stop = threading.Event()

    def offered(self) -> list[Callable[..., Result]]:
        return [
            self.list_files,
            self.add_file,
            self.find_data,
            self.load_data,
            *([self.run_sql] if self._databases else []),
            self.run_python,
            self.describe_action,
            self.run_action,
            self.read_table,
            self.list_steps,
            self.undo,
            self.add_to_report,
            self.remove_from_report,
            self.export_report,
            self.export_notebook,
            self.new_session,
        ]

    def list_files(self, folder: str = "") -> Result:
        """List the folders that you may read, or one folder within them."""
        return Result(self._folders.listing(folder))

    def add_file(self, path: str) -> Result:
        """Copy a file or a folder into the session. A file is loaded as a DataFrame at once. A folder's files
        are only catalogued: use find_data and load_data. Code can open only what has been added."""
        place = self._folders.find(path)
        name = place.resolve().name if place.name == ".." else place.name
        if place.is_dir():
            return self._add_folder(place, name)
        try:
            file = place.open("rb")
        except OSError as error:
            raise InputError(f"{path} could not be opened: {error.strerror}.") from None
        with file:
            loaded = self._step(lambda stop: load_file(self._session, name, file, stop))
        if not name.lower().endswith(".zip"):
            return loaded
        return replace(loaded, text=f"{loaded.text}\n{self._outline()}")

    def find_data(self, query: str = "") -> Result:
        """Search the tables in what has been added, by a few words of a table's or a column's name. An empty
        query lists them."""
        texts: list[str] = []

        def search(stop: threading.Event) -> Working[None]:
            texts.append((yield from found(self._session, query, stop, self._databases)))

        finish(self._session.run(search, self.stop))
        return Result(texts[0])

    def load_data(self, source: str, into: str | None = None, table: str | None = None) -> Result:
        """Load a source that find_data has listed as the DataFrame `into`. A pattern such as lake/*.csv gives
        one table. `table` is a sheet or a table within it. This handles titles, totals, encodings, numbers and
        dates better than reading the file yourself, and reports what it decided."""
        require_free(self._session, into)
        return self._step(lambda stop: load_source(self._session, source, table, into, stop))

    def run_sql(self, source: str, sql: str, into: str | None = None) -> Result:
        """Run one read-only query on the database `source`, and keep the result as the DataFrame `into`."""
        if source not in self._databases:
            raise InputError(f"There is no database {source!r}. You may query: {', '.join(self._databases)}.")
        return self._step(lambda stop: run_query(self._session, Request(source, sql, into), stop))

    def run_python(self, code: str) -> Result:
        """Run one cell of Python in the session's kernel. Returns what it printed, the value of its last line,
        an account of each chart, and any error. Variables last from cell to cell."""
        if not code.strip():
            raise InputError("The cell is empty.")
        return self._step(lambda stop: self._session.run_cell(code, "typed", stop=stop))

    def describe_action(self, key: str = "") -> Result:
        """With no key, list the ready-made actions: cleaning, joins, charts, forecasts, cohorts, tests and
        more. With a key, give that action's fields for run_action."""
        return Result(action_help(key) if key else actions_outline())

    def run_action(self, key: str, fields: dict[str, Any]) -> Result:
        """Run a ready-made action as a cell. Get its fields from describe_action first. The user can reopen it
        as a form in the app."""
        action = asked_action(key, fields, clicking.scope(self._session))
        return self._step(lambda stop: clicking.run_action(self._session, action, stop))

    def read_table(
        self,
        name: str,
        start: Annotated[int, Field(ge=0)] = 0,
        rows: Annotated[int, Field(ge=1, le=1_000)] = 50,
        columns: list[str] | None = None,
    ) -> Result:
        """Read some rows of a DataFrame as CSV, with every digit. It adds no step to the notebook."""
        session = self._session
        finish(session.run(session.wake, self.stop))
        if (other := session.variables.get(name)) and not other.is_table:
            raise InputError(
                f"{name} is a {other.type}, and not a pandas DataFrame. Print it with run_python."
            )
        clicking.scope(session).table(name)
        part: dict[str, Any] = {
            "name": name,
            "start": start,
            "rows": rows,
            "columns": columns,
            "room": RESULT_CHARACTERS,
        }
        return Result(shorten(asked(session, str, "table_page.page", **part), 2 * RESULT_CHARACTERS))

    def list_steps(self) -> Result:
        """The session's steps with their ids, its variables, and the address that opens it in the app."""
        steps = [
            f"{step.id} ({step.status}): {step.title or step.code[:80]}" for step in self._agent.steps
        ] or ["No steps yet."]
        names = f"Variables: {', '.join(self._agent.kernel_variables) or 'none'}"
        return Result(shorten("\n".join([self._where(), *steps, names]), RESULT_CHARACTERS))

    def undo(self) -> Result:
        """Take back the last step, with its effects on variables and files."""
        self._agent.undo()
        return self.list_steps()

    def add_to_report(
        self, step: str | None = None, text: str | None = None, title: str | None = None
    ) -> Result:
        """Add a step's chart or table, or Markdown text, to the end of the report. Give `step` or `text`. In
        text, write a figure as {{total:,.0f}}, naming a variable, so that it stays right on new data."""
        report = self._agent.report
        if step and not text:
            return Result(f"Added block {report.add(step, title)}.")
        if text and not step:
            return Result(f"Added block {report.write(f'## {title}{chr(10)}{text}' if title else text)}.")
        raise InputError("Give either a step's id or text.")

    def remove_from_report(self, block: str) -> Result:
        """Remove a block that add_to_report gave."""
        self._agent.report.remove(block)
        return Result("Removed.")

    def export_report(self, name: str = "report.html", title: str | None = None) -> Result:
        """Write the report as .html, .pdf, .pptx or .xlsx, by the name's suffix, and return its path. An empty
        report is first drafted from the session's charts and summaries."""
        path, report = self._export_path(name), self._agent.report
        self._session.log.refresh()
        if not layout_of(self._session.log).blocks:
            report.draft()
        if title:
            report.title = title
        return Result(f"Wrote {report.export(path)}")

    def export_notebook(self, name: str = "analysis.ipynb") -> Result:
        """Write the session as a Jupyter notebook that runs without Notewright, with its data beside it."""
        if not name.endswith(".ipynb"):
            raise InputError(f"{name} must end in .ipynb.")
        return Result(f"Wrote {self._agent.export_notebook(self._export_path(name))}\n{self._where()}")

    def new_session(self) -> Result:
        """Start an empty session, for an unrelated analysis. The present one stays in the app."""
        self._agent.reset()
        return Result(self._where())

    @property
    def _session(self) -> Session:
        return self._agent.session

    def _where(self) -> str:
        session = self._session
        return (
            f"Session {session.id}. With Notewright running on the workspace {session.settings.workspace}, "
            f"it opens at /?session={session.id}"
        )

    def _export_path(self, name: str) -> Path:
        """In a folder of the session's own, so that no export can replace a file of the user's."""
        if name != safe_name(name):
            raise InputError(
                f"Give a plain file name, such as {safe_name(name)}. It is written under {self._out}."
            )
        return self._out / self._session.id / name

    def _add_folder(self, folder: Path, name: str) -> Result:
        refused: list[Path] = []

        def allowed(path: Path) -> bool:
            if not (verdict := self._folders.allows(path)) and path.is_symlink():
                refused.append(path.relative_to(folder))
            return verdict

        session = self._session
        uploads = uploads_in(folder, session.settings, allowed)
        finish(session.run(lambda stop: add_folder(session, name, uploads, stop), self.stop))
        lines = [f"[Added {counted(len(uploads), 'file')}. None is loaded yet]", self._outline()]
        if refused:
            links = shorten(", ".join(map(str, refused)), 1_000)
            lines.insert(1, f"[Left out, as links to places that may not be read: {links}]")
        return Result("\n".join(lines))

    def _outline(self) -> str:
        session = self._session
        finish(session.run(lambda stop: complete(session, stop), self.stop))
        return outline_text(catalogue_of(session.log), inputs_on(session.line), RESULT_CHARACTERS)

    def _step(self, job: Job) -> Result:
        updates = [one for one in self._session.run(job, self.stop) if isinstance(one, ev.Event)]
        event = list(ev.of_kind(updates, ev.Cell))[-1]
        cell = event.body
        finish(self._session.run(lambda _: describe_tables(self._session), self.stop))
        text = cell_result(cell, RESULT_CHARACTERS, told_of(self._session.log, event.seq))
        heading = f"[Step {step_id(event)}{f': {cell.title}' if cell.title else ''}]"
        pictures = list(self._pictures(cell))[:MOST_PICTURES]
        return Result("\n".join([heading, text]), cell.status != "ok", pictures)

    def _pictures(self, cell: ev.Cell) -> Iterator[bytes]:
        for output in cell.outputs:
            if isinstance(output, ev.Display) and output.has("image/png"):
                encoded = str(self._session.log.blobs.display_value(output, "image/png"))
                with suppress(ValueError):  # A cell can publish anything under any MIME type.
                    if (
                        len(encoded) <= PICTURE_CHARACTERS
                        and (png := base64.b64decode(encoded))[:4] == b"\x89PNG"
                    ):
                        yield png
