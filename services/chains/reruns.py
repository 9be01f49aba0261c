"""Running a chain again from an edit, reusing the steps that the edit cannot reach."""

from collections.abc import Mapping
from dataclasses import replace

from ..errors import InputError
from ..session import lifecycle
from ..session.desk import Desk
from ..session.session import Session
from ..store import events as ev
from .chain import Chain, Step, filled
from .problems import require_runnable
from .progress import progress_of
from .runs import STARTED_BY_A_SCRIPT


def rerun(
    desk: Desk,
    source: Session,
    chain: Chain | None = None,
    *,
    from_step: str | None = None,
    summaries: Mapping[str, str] | None = None,
    values: Mapping[str, str] | None = None,
) -> Session:
    """A new run, ready for `advance`, that reuses every finished step that the changes do not reach.

    `chain` is the edited chain, `from_step` runs again even if unchanged, `summaries` replace those of
    finished steps, and `values` change text inputs. The files are the earlier run's. Raises `BusyError`.
    """
    with source.writing():
        old, summaries = progress_of(source.log, busy=False), dict(summaries or {})
        if old.chain is None:
            raise InputError(STARTED_BY_A_SCRIPT)
        chain = chain or old.chain
        inputs = {
            one.name: (values or {}).get(one.name) or old.inputs.get(one.name) or one.default
            for one in chain.all_inputs()
        }
        require_runnable(chain, inputs, desk.models)
        if _files(chain) != _files(old.chain):
            raise InputError("The chain's file inputs have changed since that run. Start a new run.")
        changed = {
            step.id
            for step in chain.steps
            if step.id == from_step
            or step.id not in old.summaries
            or _meaning(chain, step, inputs) != _meaning(old.chain, old.chain.step(step.id), old.inputs)
        }
        kept = {
            step.id
            for step in chain.steps
            if step.id not in changed and not (changed | summaries.keys()) & set(chain.before(step.id))
        }
        if unusable := summaries.keys() - kept:
            raise InputError(
                f"The summary of {', '.join(sorted(unusable))} cannot be edited: that step has to run again."
            )
        events, checkpoints = _kept_events(source, kept)
        row = source.log.row
        run = desk.new_session("run", title=row.title, family=row.family, options=row.options)
        lifecycle.copy_into(
            desk, source, run, events, max((e.seq for e in events if not e.aside), default=None), checkpoints
        )
    with run.writing():
        run.log.append(ev.RunStarted(chain=chain.model_dump(mode="json"), inputs=inputs, origin=source.id))
        for step, summary in summaries.items():
            run.log.append(ev.StepFinished(summary=summary, edited=True), thread=step)
    return run


def _files(chain: Chain) -> list[object]:
    return [one.model_dump(exclude={"label", "default"}) for one in chain.inputs if one.kind == "file"]


def _meaning(chain: Chain, step: Step | None, inputs: Mapping[str, str]) -> object:
    """All that a step's result depends on, apart from the results of earlier steps."""
    if step is None:
        return None
    fields = step.model_dump(exclude={"title", "position", "after", "without"})
    agents = [
        (agent.name, filled(agent.instructions, inputs), agent.model)
        for agent in map(chain.agent, chain.agents_of(step))
        if agent
    ]
    # Code can read any input.
    used = (
        dict(inputs) if step.runs_code else {name: inputs.get(name) for name in chain.placeholders_of(step)}
    )
    return fields, agents, used, chain.carried_into(step), sorted(chain.before(step.id))


def _kept_events(source: Session, steps: set[str]) -> tuple[list[ev.Event[ev.Body]], set[int]]:
    """The line without the other steps, and the checkpoints that hold nothing of those."""
    kept: list[ev.Event[ev.Body]] = []
    checkpoints, clean = set(), True
    for event in source.log.line:
        body = event.body
        # A replay is left out with the `Restored` that led to it: `prepare_kernel` makes whatever is needed.
        setting_up = isinstance(body, ev.FileAdded | ev.PackagesInstalled) or (
            isinstance(body, ev.Cell) and not body.replay_of
        )
        if not isinstance(body, ev.Restored) and (event.thread in steps if event.thread else setting_up):
            kept.append(replace(event, parent=kept[-1].seq if kept else None))
            if clean:
                checkpoints.add(event.seq)
        elif isinstance(body, ev.Cell):
            clean = False
    on_line = {event.seq for event in kept}
    asides = [event for event in source.log.events() if event.aside and event.parent in on_line]
    return [*kept, *asides], checkpoints
