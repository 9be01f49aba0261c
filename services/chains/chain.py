"""A chain as data: what the canvas draws, a YAML file holds and a run keeps a copy of."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, field_validator

from ..reports.exports import Form
from ..store.events import ValueKind
from .dialogue import MAX_TURNS

FORMAT: Literal[2] = 2
MAX_STEPS = 200
MAX_ROUNDS = 20
APPROVED, REJECTED = "approved", "rejected"
PLACEHOLDER = re.compile(r"\{\{\s*([^\W\d]\w*)\s*\}\}")
_PARAMETER = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|--.*|/\*(?s:.*?)\*/|(?<![:\w\[\])]):([^\W\d]\w*)""")


class Part(BaseModel):
    # An unknown field is refused, so a misspelt one, or a key, is never carried along in silence.
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Agent(Part):
    name: str = Field(min_length=1, max_length=100)
    instructions: str = ""
    model: str | None = None
    """None is the default model of whoever runs the chain."""


class Input(Part):
    """A `{{placeholder}}` that is not declared is a text input with no default."""

    name: str = Field(pattern=r"^[^\W\d]\w*$")
    kind: Literal["text", "file"] = "text"
    label: str = ""
    default: str = ""
    variable: str | None = None
    """For a file: the table that it is loaded into. None is the input's name."""
    recipe: dict[str, Any] | None = None
    """For a file: what was chosen and proved for the file that it was made from: `new_data.carried_recipe`."""
    file_name: str | None = None
    """For a file that code opens by name: that name, whatever the file was called. With a final slash, it is
    a folder, and is given as a zip.
    """
    load: bool = True
    """For a file: False only puts it in the run's folder."""


class Output(Part):
    """A value that a step gives. Its name is its placeholder, and so is unique in the chain."""

    name: str = Field(pattern=r"^[^\W\d]\w*$")
    kind: Literal["text", "number", "yes_no", "choice"] = "text"
    choices: tuple[str, ...] = ()
    about: str = ""
    """What a model is told that it means."""
    fallback: str | None = None
    """What a message says where it has no value. With None, the step that needs it fails."""


class Rule(Part):
    output: str = ""
    test: Literal["is", "is_not", "above", "at_least", "below", "at_most", "contains", "missing"] = "is"
    value: str = ""


class Branch(Rule):
    label: str = ""


class _Box(Part):
    id: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    title: str = ""

    @property
    def label(self) -> str:
        return self.title or self.id


class Repeat(_Box):
    """A frame around the steps that name it."""

    until: Rule = Rule()
    max_rounds: int = Field(3, ge=1, le=MAX_ROUNDS)
    at_limit: Literal["fail", "warn"] = "fail"


class _Step(_Box):
    after: tuple[str, ...] = ()
    """The steps with an edge to this one."""
    when: dict[str, str] = {}
    """The labels of its edges from conditions and reviews, by their ids. A review's is `APPROVED` unless given."""
    repeat: str = ""
    """The repeat that it is inside."""
    without: tuple[str, ...] = ()
    """Earlier steps whose summaries are not carried in."""
    position: tuple[FiniteFloat, FiniteFloat] | None = None

    @property
    def runs_code(self) -> bool:
        return isinstance(self, AnalystStep | CellsStep | QueryStep)


class ChatStep(_Step):
    kind: Literal["chat"] = "chat"
    sender: str = ""
    recipient: str = ""
    message: str = ""
    max_turns: int | None = Field(1, ge=1, le=MAX_TURNS)
    summary_method: Literal["last_msg", "reflection_with_llm", "none"] = "last_msg"
    summary_prompt: str = ""
    outputs: tuple[Output, ...] = ()


class AnalystStep(_Step):
    """Its summary is the analyst's answer."""

    kind: Literal["analyst"] = "analyst"
    agent: str = ""
    """Empty for the plain analyst on the default model."""
    message: str = ""
    max_rounds: int = Field(30, ge=1, le=500)
    outputs: tuple[Output, ...] = ()


class CellsStep(_Step):
    """Its summary is what the cells print. Code has no placeholders: it reads the dict `inputs`."""

    kind: Literal["cells"] = "cells"
    cells: tuple[str, ...] = ()
    recipes: dict[str, str] = {}
    """The clicks that cells were written from, as JSON, by `code_key`. So a cell that is edited runs as typed."""
    outputs: tuple[Output, ...] = ()
    """Each is the variable of its name."""


class QueryStep(_Step):
    """Its result is a table for later steps, and its summary the start of that. `:name` is bound to a text input."""

    kind: Literal["query"] = "query"
    source: str = ""
    """The name of one of the databases of whoever runs the chain."""
    sql: str = ""
    into: str = "result"
    columns: dict[str, ValueKind | None] = {}
    """Those that it must give, with their kinds."""

    @property
    def parameters(self) -> list[str]:
        return [name for name in _PARAMETER.findall(self.sql) if name]


class ReviewStep(_Step):
    """Its summary is its carryover, as a person approves or edits it."""

    kind: Literal["review"] = "review"
    message: str = ""
    replaces: bool = False
    """Once approved, its text is carried in place of the summaries that it was made of."""
    can_reject: bool = False
    outputs: tuple[Output, ...] = ()
    """A yes or no says whether it was approved, and a text is the reason for a rejection."""


class ConditionStep(_Step):
    """Takes the edges with the label of its first rule that holds. It has no summary."""

    kind: Literal["condition"] = "condition"
    rules: tuple[Branch, ...] = ()
    otherwise: str = "otherwise"


class ReportStep(_Step):
    """Makes a report's next edition and exports it. Its summary is the headline figures."""

    kind: Literal["report"] = "report"
    report: str = ""
    """The id of one of the reports of whoever runs the chain."""
    files: dict[str, str] = {}
    """The first name of a file of the report -> the file input that takes its place."""
    form: Form = "html"


Step = Annotated[
    ChatStep | AnalystStep | CellsStep | QueryStep | ReviewStep | ConditionStep | ReportStep,
    Field(discriminator="kind"),
]


class Chain(Part):
    """It may be half-built. `problems.problems_in` says what stands between it and a run."""

    format: Literal[1, 2] = FORMAT
    name: str = "Untitled chain"
    description: str = ""
    inputs: tuple[Input, ...] = ()
    agents: tuple[Agent, ...] = ()
    steps: tuple[Step, ...] = Field((), max_length=MAX_STEPS)
    repeats: tuple[Repeat, ...] = Field((), max_length=MAX_STEPS)

    @field_validator("format")
    @classmethod
    def _upgraded(cls, _: int) -> int:
        """Format 2 only adds fields, whose defaults are what format 1 meant."""
        return FORMAT

    @property
    def outputs(self) -> dict[str, tuple[Step, Output]]:
        """By name, with the step that gives each."""
        return {one.name: (step, one) for step in self.in_order() for one in outputs_of(step)}

    def step(self, step_id: str) -> Step | None:
        return next((step for step in self.steps if step.id == step_id), None)

    def agent(self, name: str) -> Agent | None:
        return next((agent for agent in self.agents if agent.name == name), None)

    def before(self, step_id: str) -> list[str]:
        """Every step that must finish first, each after those that it waits for."""
        return _ordered({step.id: step.after for step in self.steps}, [step_id])[:-1]

    def inside(self, repeat: str) -> list[Step]:
        return [step for step in self.in_order() if step.repeat == repeat]

    def frames(self) -> dict[str, list[str]]:
        """What waits for what, with each repeat standing for all the steps inside it."""
        frame = {step.id: step.repeat or step.id for step in self.steps}
        after: dict[str, list[str]] = {}
        for step in self.steps:
            earlier = (frame.get(other, other) for other in step.after)
            after.setdefault(frame[step.id], []).extend(one for one in earlier if one != step.repeat)
        return after

    def in_order(self) -> list[Step]:
        """The steps as listed, except that each comes after those that it waits for, and a repeat's are together."""
        by_id, frames = {step.id: step for step in self.steps}, self.frames()
        place = {one: index for index, one in enumerate(_ordered(frames, frames))}
        steps = (by_id[one] for one in _ordered({step.id: step.after for step in self.steps}, by_id))
        return sorted(steps, key=lambda step: place[step.repeat or step.id])

    def carried_into(self, step: Step) -> list[str]:
        return [earlier for earlier in self.before(step.id) if earlier not in step.without]

    def carried_round(self, step: Step) -> list[str]:
        """The steps whose summaries of the round before it receives. Only a repeat's first steps get any."""
        inside = [other.id for other in self.inside(step.repeat)] if step.repeat else []
        return [] if set(inside) & set(step.after) else [one for one in inside if one not in step.without]

    def replaced_by(self, approved: Iterable[str]) -> set[str]:
        """The steps whose summaries give way to those of these, which were approved if they are reviews."""
        reviews = (
            step for step in map(self.step, approved) if isinstance(step, ReviewStep) and step.replaces
        )
        return {one for review in reviews for one in self.carried_into(review)}

    def agents_of(self, step: Step) -> list[str]:
        match step:
            case ChatStep():
                return [step.sender, step.recipient]
            case AnalystStep() if step.agent:
                return [step.agent]
        return []

    def placeholders_of(self, step: Step) -> list[str]:
        if isinstance(step, QueryStep):
            return list(dict.fromkeys(step.parameters))
        return list(dict.fromkeys(name for text in self._texts(step) for name in PLACEHOLDER.findall(text)))

    def all_inputs(self) -> list[Input]:
        """What the run form asks for: the declared inputs, then any placeholder that is no output."""
        inputs, outputs = {one.name: one for one in self.inputs}, self.outputs
        for step in self.steps:
            for name in self.placeholders_of(step):
                if name not in outputs:
                    inputs.setdefault(name, Input(name=name))
        return list(inputs.values())

    def _texts(self, step: Step) -> Iterator[str]:
        if isinstance(step, ChatStep | AnalystStep | ReviewStep):
            yield step.message
        if isinstance(step, ChatStep):
            yield step.summary_prompt
        yield from (agent.instructions for agent in map(self.agent, self.agents_of(step)) if agent)


def outputs_of(step: Step | Repeat) -> tuple[Output, ...]:
    return step.outputs if isinstance(step, ChatStep | AnalystStep | CellsStep | ReviewStep) else ()


def branches_of(step: Step) -> list[str]:
    """The labels that its edges can have. Empty if it has no choice to make."""
    if isinstance(step, ConditionStep):
        return list(dict.fromkeys([*(rule.label for rule in step.rules), step.otherwise]))
    return [APPROVED, REJECTED] if isinstance(step, ReviewStep) and step.can_reject else []


def edge_label(source: Step, target: Step) -> str:
    """Empty for an edge that is taken whenever its source finishes."""
    default = APPROVED if isinstance(source, ReviewStep) and source.can_reject else ""
    return target.when.get(source.id, default) if branches_of(source) else ""


def _ordered(after: Mapping[str, Sequence[str]], ends: Iterable[str]) -> list[str]:
    """`ends` and all that they wait for, each after those that it waits for. A cycle is cut where it closes."""
    ordered: list[str] = []
    seen: set[str] = set()
    for end in ends:
        path = [] if end in seen else [(end, iter(after.get(end, ())))]
        seen.add(end)
        while path:
            earlier = next((other for other in path[-1][1] if other in after and other not in seen), None)
            if earlier is None:
                ordered.append(path.pop()[0])
            else:
                seen.add(earlier)
                path.append((earlier, iter(after[earlier])))
    return ordered


def code_key(code: str) -> str:
    return hashlib.sha256(code.strip().encode(errors="replace")).hexdigest()[:12]


def filled(text: str, values: Mapping[str, str]) -> str:
    """In one pass, so a value that looks like a placeholder stays as it is."""
    return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)
