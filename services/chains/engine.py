"""Runs steps in the order that they wait for each other, independent ones at the same time.

The engine keeps nothing of its own. A step with a `StepFinished` on the line is done, so running the
same plan on the same log again is how a run resumes.
"""

import graphlib
import queue
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ..errors import NotewrightError, StorageError
from ..key_shapes import without_keys
from ..models.failures import ShortfallError
from ..session.session import Session
from ..session.updates import InThread, Update, Working
from ..store import events as ev

PARALLEL = 8

Results = Mapping[str, ev.StepFinished]
"""By thread."""


class StepError(NotewrightError):
    """A step could not reach its result."""


@dataclass(frozen=True)
class StepRun:
    """What a step is given to work with."""

    session: Session
    id: str
    carryover: tuple[ev.Carried, ...]
    stop: threading.Event
    elsewhere: list[ev.Event[ev.Body]] = field(default_factory=list)
    """What an agent with a session of its own logged there for this step, so that its cost is counted."""

    @property
    def events(self) -> list[ev.Event[ev.Body]]:
        """What the step has logged so far, in this attempt and in earlier ones."""
        return [event for event in self.session.log.line if event.thread == self.id]

    def log(self, body: ev.B, agent: str = "") -> ev.Event[ev.B]:
        return self.session.log.append(body, agent=agent, thread=self.id)


@dataclass(frozen=True)
class Task:
    id: str
    title: str
    carryover: tuple[ev.Carried, ...]
    perform: Callable[[StepRun], Working[ev.StepFinished | None]]
    """Takes up from whatever the step has logged. None means that it was stopped, or waits for a review."""
    instructions: Mapping[str, str] = field(default_factory=dict)


Plan = Callable[[Results], Sequence[Task]]
"""The unfinished tasks that wait for no other. The run has finished when there are none."""


@dataclass(frozen=True)
class _Over:
    task: Task
    error: BaseException | None = None


def results_of(line: ev.Line) -> dict[str, ev.StepFinished]:
    """Each finished step's, as last written or edited."""
    return {event.thread: event.body for event in ev.of_kind(line, ev.StepFinished)}


def with_carryover(message: str, carried: Sequence[str]) -> str:
    """A step's opening message. Empty summaries are not carried."""
    texts = [text for text in carried if text.strip()]
    return f"{message}\nContext: \n" + "\n".join(texts) if texts else message


def cycle_in(waits_for: Mapping[str, Sequence[str]]) -> list[str]:
    """Steps that wait for each other in a circle, or none."""
    try:
        graphlib.TopologicalSorter(waits_for).prepare()
    except graphlib.CycleError as error:
        return list(error.args[1][:-1])
    return []


def run_tasks(
    session: Session, plan: Plan, stop: threading.Event
) -> Working[tuple[ev.RunEnded, BaseException | None]]:
    """Inside a job. After a failure, steps under way finish and no more start. Returns its cause too."""
    log, news = session.log, queue.SimpleQueue[Update | _Over]()
    tasks = plan(results_of(log.line))
    running: dict[str, threading.Thread] = {}
    paused: set[str] = set()
    failure: _Over | None = None
    try:
        while True:
            paused -= {step for step in paused if _review_answered(session, step)}
            for task in tasks if not (failure or stop.is_set()) else ():
                if task.id not in running and task.id not in paused and len(running) < PARALLEL:
                    arguments = (task, StepRun(session, task.id, task.carryover, stop), news)
                    running[task.id] = threading.Thread(
                        target=_perform, args=arguments, name=f"step-{session.id}", daemon=True
                    )
                    running[task.id].start()
            if not running:
                break
            try:
                item = news.get(timeout=0.2)
                while not isinstance(item, _Over):
                    yield item
                    item = news.get(block=not paused, timeout=0.2)  # A paused step is checked between items.
            except queue.Empty:
                continue
            del running[item.task.id]
            done = results_of(log.line)
            tasks = plan(done)
            if item.error:
                failure = failure or item
            elif item.task.id not in done:
                paused.add(item.task.id)
    finally:
        if running:  # The caller has gone, as on Ctrl+C.
            stop.set()
            for thread in running.values():
                thread.join(5)

    if failure and failure.error:
        if isinstance(failure.error, StorageError):
            raise failure.error
        ending = ev.RunEnded(
            outcome="failed", message=f"{failure.task.title} failed. {_cause(failure.error)}"
        )
    elif not tasks:
        ending = ev.RunEnded(outcome="finished")
    else:
        ending = ev.RunEnded(outcome="stopped" if stop.is_set() else "waiting")
    yield log.append(ending)
    return ending, failure.error if failure else None


def _perform(task: Task, run: StepRun, news: queue.SimpleQueue[Update | _Over]) -> None:
    def steps() -> Working[None]:
        try:
            if not ev.last_of(run.events, ev.StepStarted):
                yield run.log(
                    ev.StepStarted(
                        title=task.title, carryover=run.carryover, instructions=dict(task.instructions)
                    )
                )
            if finished := (yield from task.perform(run)):
                yield run.log(finished)
        except Exception as error:
            if isinstance(error, NotewrightError) and run.stop.is_set():
                return
            yield run.log(_failure(run, error))
            raise

    try:
        for update in steps():
            news.put(InThread(task.id, update))
        news.put(_Over(task))
    except BaseException as error:
        news.put(_Over(task, error))


def _failure(run: StepRun, error: Exception) -> ev.StepFailed:
    if not isinstance(error, ShortfallError):
        return ev.StepFailed(message=_cause(error))
    answer = error.answer
    return ev.StepFailed(
        message=str(error),
        shortfall=error.shortfall,
        text=answer.text if answer else "",
        call=answer.recorded(run.session.log) if answer else None,
    )


def _cause(error: BaseException) -> str:
    return (
        str(error) if isinstance(error, NotewrightError) else without_keys(f"{type(error).__name__}: {error}")
    )


def _review_answered(session: Session, step: str) -> bool:
    asked = [event for event in ev.of_kind(session.log.line, ev.ReviewAsked) if event.thread == step]
    return bool(asked and session.log.asides(asked[-1].seq, ev.ReviewAnswered))
