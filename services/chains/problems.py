"""What would stop a chain from running, found before any call."""

import keyword
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from ..errors import InputError
from ..models.connections import Connections
from .chain import (
    PLACEHOLDER,
    AnalystStep,
    CellsStep,
    Chain,
    ChatStep,
    QueryStep,
    ReportStep,
    Step,
    outputs_of,
)
from .engine import cycle_in
from .route_problems import route_problems


@dataclass(frozen=True)
class Problem:
    step: str | None
    """The id of a step or a repeat. None for one that belongs to the whole chain."""
    text: str


def problems_in(
    chain: Chain, *, values: Mapping[str, str] | None = None, models: Connections | None = None
) -> list[Problem]:
    """Inputs are checked only if `values` is given, and models only if `models` is."""
    found = [] if chain.steps else [Problem(None, "The chain has no steps.")]
    for what, names in (
        ("steps", [part.id for part in (*chain.steps, *chain.repeats)]),
        ("outputs", [one.name for step in chain.steps for one in outputs_of(step)]),
        ("agents", [agent.name for agent in chain.agents]),
        ("inputs", [one.name for one in chain.inputs]),
        ("tables", [one.variable or one.name for one in chain.inputs if one.kind == "file" and one.load]),
    ):
        found += [
            Problem(None, f"Two {what} are named {name!r}.")
            for name, count in Counter(names).items()
            if count > 1
        ]
    for one in chain.inputs:
        variable = one.variable or one.name
        if one.kind == "file" and (
            not variable.isidentifier() or keyword.iskeyword(variable) or variable == "inputs"
        ):
            found.append(Problem(None, f"{variable!r} cannot be the name of a table."))
    circle = cycle_in({step.id: step.after for step in chain.steps})
    found += [
        Problem(step, "It is part of a cycle, so it would wait for itself. Remove an edge.")
        for step in circle
    ]
    for step in chain.steps:
        found += [Problem(step.id, text) for text in dict.fromkeys(_of_step(chain, step, models))]
    if not circle:
        found += [Problem(*one) for one in dict.fromkeys(route_problems(chain))]
    for one in chain.all_inputs() if values is not None else ():
        if not (values or {}).get(one.name, "").strip():
            users: list[str | None] = [
                step.id for step in chain.steps if one.name in chain.placeholders_of(step)
            ]
            found += [Problem(step, f"The input {one.name} has no value.") for step in users or [None]]
    return found


def require_runnable(chain: Chain, values: Mapping[str, str], models: Connections) -> None:
    if found := problems_in(chain, values=values, models=models):
        raise InputError(described(chain, found))


def described(chain: Chain, problems: Iterable[Problem]) -> str:
    """A line for each fault, after the steps that have it."""
    labels = {part.id: part.label for part in (*chain.steps, *chain.repeats)}
    steps: dict[str, list[str]] = {}
    for problem in problems:
        steps.setdefault(problem.text, []).extend([labels[problem.step]] if problem.step else [])
    return "\n".join(f"{', '.join(names)}: {text}" if names else text for text, names in steps.items())


def _of_step(chain: Chain, step: Step, models: Connections | None) -> Iterator[str]:
    yield from (
        f"It waits for {other!r}, which is not a step." for other in step.after if not chain.step(other)
    )
    yield from (
        f"There is no agent named {name!r}."
        for name in chain.agents_of(step)
        if name and not chain.agent(name)
    )
    if isinstance(step, ChatStep):
        yield from (f"Choose a {role}." for role in ("sender", "recipient") if not getattr(step, role))
        if step.sender and step.sender == step.recipient:
            yield "The sender and the recipient must be two agents."
    if isinstance(step, CellsStep) and not any(cell.strip() for cell in step.cells):
        yield "It has no code."
    if isinstance(step, QueryStep):
        yield from ["Choose a database."] * (not step.source) + ["It has no SQL."] * (not step.sql.strip())
        if not step.into.isidentifier() or keyword.iskeyword(step.into) or step.into == "inputs":
            yield f"{step.into!r} cannot be the name of a table."
        if PLACEHOLDER.search(step.sql):
            yield "In SQL, write an input as :name, with no quotes around it."
    if isinstance(step, ReportStep):
        yield from ["Choose a report."] * (not step.report)
        files = {one.name for one in chain.inputs if one.kind == "file"}
        yield from (
            f"There is no file input named {name!r}." for name in step.files.values() if name not in files
        )
    if isinstance(step, ChatStep | AnalystStep):
        if not step.message.strip():
            yield "It has no message."
        for agent in map(chain.agent, chain.agents_of(step) or [""]):
            try:
                if models:
                    models.model(agent.model if agent else None)
            except InputError as error:
                yield str(error)
