"""Puts a model through one long conversation, in a workspace that is thrown away, and reports each part."""

import io
import json
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ..agent import turn
from ..agent.analyst import MAX_TOKENS, TEMPERATURE, Analyst
from ..agent.connection_check import check_connection
from ..agent.progress import Turn, turn_of
from ..agent.shown import outputs_text
from ..agent.summaries import compact
from ..config import Settings
from ..data.loading import load_file
from ..errors import NotewrightError
from ..generators import finish
from ..hub import Hub
from ..models.model import Model, ReasoningDelta, TextDelta
from ..notebook.export import write_notebook
from ..session.session import Session
from ..session.updates import Job
from ..store import events as ev
from ..store.usage import usage_of
from .findings import Finding, Result

SALES = b"region,revenue\nNorth,137\nSouth,211\nNorth,58\nWest,309\n"
TOTAL = "What is the sum of the revenue column in df?"
CHART = "Draw a Plotly bar chart of revenue by region."
LARGEST = "What is the largest value of the revenue column in df?"
SMALLEST = "What is the smallest value of the revenue column in df?"
LONG = "Without running code, explain in three paragraphs what a median is."
MEAN = "What is the mean of the revenue column in df?"
NOTES = "Revenue is in euros."
CHART_TYPES = ("application/vnd.plotly.v1+json", "image/png")


def try_model(settings: Settings, model: Model) -> Iterator[Finding]:
    """`failed` is the provider or Notewright failing. A wrong answer from the model is a `warning`."""
    with tempfile.TemporaryDirectory() as folder:
        own = settings.model_copy(update={"workspace": Path(folder).resolve() / "w", "database_url": None})
        with Hub(own) as hub:
            trial = _Trial(hub.desk().new_session(), model, Path(folder))
            parts: dict[str, Callable[[], Result]] = {
                "Tools": trial.tools,
                "Upload": trial.upload,
                "Question": lambda: trial.question(TOTAL, "715"),
                "Chart": trial.chart,
                "Notes": trial.notes,
                "Summary": trial.summary,
                "Stop": trial.stop,
                "Switch": trial.switch,
                "Notebook": trial.notebook,
            }
            for part, attempt in parts.items():
                try:
                    yield Finding(part, *attempt())
                except NotewrightError as error:
                    yield Finding(part, "failed", str(error))
                    if part in ("Tools", "Upload"):
                        return
            yield Finding("Cost", "ok", f"The conversation took {usage_of(trial.session.log.events())}.")


class _Trial:
    def __init__(self, session: Session, model: Model, folder: Path) -> None:
        self.session = session
        self._folder = folder
        model = replace(model, temperature=TEMPERATURE, max_tokens=model.max_tokens or MAX_TOKENS)
        self._analyst = Analyst(model, max_rounds=5, code_timeout=60, summarize_threshold=1_000)

    def tools(self) -> Result:
        check = check_connection(self._analyst.model)
        return "ok" if check.ran_code else "warning", check.text

    def upload(self) -> Result:
        list(self.session.run(lambda stop: load_file(self.session, "sales.csv", io.BytesIO(SALES), stop)))
        if "df" not in self.session.variables:
            raise NotewrightError("A small CSV file could not be loaded.")
        return "ok", "A table of four rows was loaded."

    def question(self, text: str, figure: str, when: str = "") -> Result:
        return _judged(self._turn(self._asking(text)), figure, when)

    def chart(self) -> Result:
        now = self._turn(self._asking(CHART))
        shown = [output for cell in now.cells for output in cell.outputs if isinstance(output, ev.Display)]
        if any(output.has(kind) for output in shown for kind in CHART_TYPES):
            return "ok", "It drew a chart."
        return "warning", f"It drew no chart. {_said(now)}"

    def notes(self) -> Result:
        self._analyst = replace(self._analyst, instructions=NOTES)
        return self.question(LARGEST, "309", "After the standing notes changed, ")

    def summary(self) -> Result:
        if not compact(self.session.log, self._analyst, threading.Event()):
            return "failed", "It wrote no whole summary, so a long conversation would outgrow its window."
        return self.question(SMALLEST, "58", "After a summary, ")

    def stop(self) -> Result:
        stop = threading.Event()
        for update in self.session.run(self._asking(LONG), stop):
            if isinstance(update, TextDelta | ReasoningDelta):
                stop.set()
        if self._ended().outcome != "stopped":
            return "warning", "Its reply ended before it could be stopped."
        self._turn(lambda stop: turn.resume(self.session, self._analyst, stop))
        if (ending := self._ended()).outcome != "answered":
            return "warning", f"A reply was stopped, and did not go on to an answer. {ending.message}"
        return "ok", "A reply was stopped, and then continued."

    def switch(self) -> Result:
        """It takes over in the middle of a turn, from a call with another provider's id and signatures."""
        call = ev.ToolCall(
            id="functions.run_python:0",
            name="run_python",
            arguments=json.dumps({"code": "print(df['revenue'].mean())"}),
            provider_fields={"thought_signature": "Zm9yZWlnbg=="},
        )
        thinking = {"type": "thinking", "thinking": "Take the mean.", "signature": "Zm9yZWlnbg=="}
        echo = ev.Echo(origin="another provider", parts=(thinking, {"type": "call"}))
        with self.session.writing():
            for body in (ev.UserMessage(text=MEAN), ev.Reply(text="", calls=(call,), echo=echo)):
                self.session.log.append(body, agent=self._analyst.name)
        now = self._turn(lambda stop: turn.resume(self.session, self._analyst, stop))
        return _judged(now, "178.75", "After another provider's tool call, ")

    def notebook(self) -> Result:
        path = self._folder / "export" / "trial.ipynb"
        write_notebook(self.session.log, path)
        cells = json.loads(path.read_text("utf-8"))["cells"]
        outputs = json.dumps([cell.get("outputs") for cell in cells])
        if "178.75" not in outputs:
            return "failed", "The notebook lacks the output of the last cell."
        return "ok", f"The conversation was exported as a notebook of {len(cells)} cells."

    def _asking(self, text: str) -> Job:
        return lambda stop: turn.begin(self.session, self._analyst, text, stop)

    def _turn(self, job: Job) -> Turn:
        finish(self.session.run(job))
        self._ended()
        return turn_of(self.session.log.line)

    def _ended(self) -> ev.TurnEnded:
        ending = turn_of(self.session.log.line).ending or turn.STOPPED
        if ending.outcome == "failed":
            raise NotewrightError(ending.message)
        return ending


def _judged(now: Turn, figure: str, when: str) -> Result:
    opening = f"{when}it" if when else "It"
    if not any(figure in outputs_text(cell) for cell in now.cells):
        return "warning", f"{opening} ran no cell that gave {figure}. {_said(now)}"
    if figure not in now.answer:
        return "warning", f"{opening} did not answer {figure}, which a cell gave. {_said(now)}"
    return "ok", f"{opening} answered {figure}, which a cell gave."


def _said(now: Turn) -> str:
    if now.ending and now.ending.message:
        return now.ending.message
    return f"It said: {' '.join(now.answer.split())[:120]}"
