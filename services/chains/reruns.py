"""Running a chain again from an edit, reusing the steps that the edit cannot reach."""

from collections.abc import Mapping
from dataclasses import replace

from ..errors import InputError
from ..session import lifecycle
from ..session.desk import Desk
from ..session.session import Session
from ..store import events as ev
from .chain import Chain, ConditionStep, Input, Repeat, filled
from .engine import results_of
from .outputs import placeholders
from .problems import require_runnable
from .progress import progress_of
from .report_step import require_reports
from .route import Route, Visit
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
    A step in a repeat is named by `id@round`. As `from_step`, its id alone stands for every round.
    """
    with source.writing():
        old, summaries = progress_of(source.log, busy=False), dict(summaries or {})
        if old.chain is None or old.route is None:
            raise InputError(STARTED_BY_A_SCRIPT)
        chain = chain or old.chain
        renewed = {one.name: one.default for one in renewed_inputs(old.chain, chain)}
        inputs = {
            one.name: (values or {}).get(one.name) or renewed.get(one.name) or old.inputs.get(one.name, "")
            for one in chain.all_inputs()
        }
        require_runnable(chain, inputs, desk.models)
        require_reports(desk, chain)
        if _files(chain) != _files(old.chain):
            raise InputError("The chain's file inputs have changed since that run. Start a new run.")
        kept: set[str] = set()
        results, standing = results_of(source.log.line), dict[str, ev.StepFinished]()
        # The new chain is walked on the old results, for as long as each step would be given what it was then.
        while same := [
            visit.key
            for route in [Route(chain, standing)]
            for visit in route.ready
            if visit.key in results.keys() - kept
            and from_step not in (visit.key, visit.part.id)
            and _meaning(route, visit, inputs) == _meaning(old.route, old.route.visits[visit.key], old.inputs)
        ]:
            kept.update(same)
            standing |= {key: results[key] for key in same if key not in summaries}
        if (
            (start := Route(chain, standing).latest.get(from_step or ""))
            and start.state == "skipped"
            and start.round < 2
        ):
            raise InputError(
                f"{start.part.label} would be skipped, as no branch that the last run took leads to it. "
                "Run with other inputs, or from an earlier step."
            )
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
            edited = {"summary": summary, "edited": True, "call": None}
            # A warning about the summary goes with it, and one about the step's other results stays.
            if not (results[step].outputs or results[step].branch):
                edited["warning"] = ""
            run.log.append(results[step].model_copy(update=edited), thread=step)
    return run


def renewed_inputs(old: Chain, new: Chain) -> list[Input]:
    """The text inputs that are new, or have a new default, so that an earlier run's value may not be meant."""
    defaults = {one.name: one.default for one in old.all_inputs()}
    texts = (one for one in new.all_inputs() if one.kind == "text")
    return [one for one in texts if one.name not in defaults or one.default not in ("", defaults[one.name])]


def _files(chain: Chain) -> list[object]:
    return [one.model_dump(exclude={"label", "default"}) for one in chain.inputs if one.kind == "file"]


def _meaning(route: Route, visit: Visit, inputs: Mapping[str, str]) -> object:
    """All that its result depends on, apart from the results of the steps behind it."""
    chain, step, behind = route.chain, visit.part, route.behind(visit)
    if isinstance(step, Repeat):
        return step.until, visit.round >= step.max_rounds and step.at_limit, behind
    fields = step.model_dump(exclude={"title", "position", "after", "when", "without"})
    for output in fields.get("outputs", ()):
        del output["fallback"]  # It belongs to the steps that use it.
    known = route.outputs_for(visit)
    if isinstance(step, ConditionStep):
        return fields, known, behind
    values = {**inputs, **placeholders(chain, step, known)[0]}
    agents = [
        (agent.name, filled(agent.instructions, values), agent.model)
        for agent in map(chain.agent, chain.agents_of(step))
        if agent
    ]
    used = {name: values.get(name) for name in chain.placeholders_of(step)}
    # Code can read any input.
    readable = dict(inputs) if step.runs_code else {}
    return fields, agents, used, readable, [one.step for one in route.carried_into(visit)], behind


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
