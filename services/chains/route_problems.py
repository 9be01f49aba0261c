"""What is wrong with a chain's outputs, branches and repeats."""

from collections.abc import Iterator
from itertools import combinations

from .chain import (
    APPROVED,
    Chain,
    ConditionStep,
    Output,
    Repeat,
    ReviewStep,
    Rule,
    Step,
    branches_of,
    edge_label,
    outputs_of,
)
from .engine import cycle_in
from .rules import fault_in

Declared = dict[str, tuple[Step, Output]]


def route_problems(chain: Chain) -> Iterator[tuple[str, str]]:
    """For a chain with no cycle of edges. Each comes after the id of its step or repeat."""
    declared, sure = chain.outputs, _sure_with(chain)
    for step in chain.steps:
        for found in (
            _of_outputs(chain, step),
            _of_uses(chain, step, declared),
            _of_edges(chain, step, sure),
        ):
            yield from ((step.id, text) for text in found)
    for repeat in chain.repeats:
        yield from ((repeat.id, text) for text in _of_repeat(chain, repeat, declared))


def _of_outputs(chain: Chain, step: Step) -> Iterator[str]:
    for output in outputs_of(step):
        if any(one.name == output.name for one in chain.inputs):
            yield f"An input is also named {output.name}."
        choices = [choice.strip().casefold() for choice in output.choices]
        if output.kind == "choice" and (len(choices) < 2 or len(set(filter(None, choices))) < len(choices)):
            yield f"Give {output.name} two or more different choices."
        if isinstance(step, ReviewStep) and not (step.can_reject and output.kind in ("yes_no", "text")):
            yield "Only a review that can reject has outputs: a yes or no for its approval, and a text for the reason."


def _of_uses(chain: Chain, step: Step, declared: Declared) -> Iterator[str]:
    rules = step.rules if isinstance(step, ConditionStep) else ()
    if isinstance(step, ConditionStep):
        yield from ["Add a rule."] * (not rules)
        yield from ["Give each branch a label."] * (not all(map(str.strip, branches_of(step))))
    for rule in rules:
        yield from _of_rule(rule, declared)
    written = chain.placeholders_of(step)
    for name in (name for name in (*written, *(rule.output for rule in rules)) if name in declared):
        source, output = declared[name]
        if source.id in chain.before(step.id):
            continue
        if not (step.repeat and step.repeat == source.repeat):
            yield f"It uses {name}, so it must come after {source.label}."
        elif name in written and output.fallback is None:
            yield f"In the first round, {name} has no value yet. Give it a fallback in {source.label}."


def _of_rule(rule: Rule, declared: Declared) -> Iterator[str]:
    if rule.output not in declared:
        yield f"No step has an output named {rule.output}." if rule.output else "Choose the output to test."
    elif fault := fault_in(rule, declared[rule.output][1]):
        yield fault


def _of_edges(chain: Chain, step: Step, sure: dict[str, set[str]]) -> Iterator[str]:
    if step.repeat and not any(repeat.id == step.repeat for repeat in chain.repeats):
        yield f"It is inside {step.repeat!r}, which is not a repeat."
    for label in (label for source, label in step.when.items() if source not in step.after):
        yield f"It ran only on a branch, “{label}”, that has gone. Delete it, or say that it may always run."
    sources = [source for source in map(chain.step, step.after) if source]
    approving = [one for one in sources if isinstance(one, ReviewStep) and edge_label(one, step) == APPROVED]
    for one, other in combinations(approving, 2):
        if one.id in sure[other.id] and other.id in sure[one.id]:
            yield f"It would run if {one.label} approves and {other.label} rejects. Put one review after the other."
    for source in sources:
        branches = branches_of(source)
        if not branches:
            yield from [f"{source.label} has no branches, so its edge can have no label."] * (
                source.id in step.when
            )
        elif edge_label(source, step) not in branches:
            yield f"Choose which branch of {source.label} leads here."
        else:
            yield from (
                f"Its edge from {other.label} would run it whichever way {source.label} goes. Remove one of the two edges."
                for other in sources
                if not branches_of(other) and other.id in sure[source.id]
            )


def _of_repeat(chain: Chain, repeat: Repeat, declared: Declared) -> Iterator[str]:
    if not chain.inside(repeat.id):
        yield "It has no steps inside."
    yield from _of_rule(repeat.until, declared)
    if repeat.until.output in declared and declared[repeat.until.output][0].repeat != repeat.id:
        yield f"No round could change {repeat.until.output}. Test an output of a step inside it."
    if repeat.id in cycle_in(chain.frames()):
        yield "A path leaves it and comes back. Put the steps on that path inside it."


def _sure_with(chain: Chain) -> dict[str, set[str]]:
    """For each step, others that run whenever it does. There can be more, but none of these is in doubt."""
    steps = chain.in_order()
    if not any(map(branches_of, steps)):
        return {}
    plain = {step.id for step in steps if not branches_of(step)}
    sure: dict[str, set[str]] = {}
    for step in steps:
        earlier = [sure.get(one, set()) for one in step.after]
        sure[step.id] = found = {step.id} | (set.intersection(*earlier) if earlier else set())
        for other in steps:
            if not other.after or any(one in found and one in plain for one in other.after):
                found.add(other.id)
    return sure
