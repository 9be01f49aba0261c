"""Testing an output: the branch that a condition takes, and whether a repeat goes round again."""

import operator
from collections.abc import Callable
from typing import Any

from ..store import events as ev
from ..wording import counted, shortened
from .chain import Chain, ConditionStep, Output, Repeat, Rule
from .engine import StepError
from .outputs import Values, fitted, no_value, text_of, wanted_by
from .route import AGAIN

_TESTS: dict[str, tuple[str, tuple[str, ...], Callable[[Any, Any], bool]]] = {
    "is": ("is", ("text", "number", "yes_no", "choice"), operator.eq),
    "is_not": ("is not", ("text", "number", "yes_no", "choice"), operator.ne),
    "above": ("is above", ("number",), operator.gt),
    "at_least": ("is at least", ("number",), operator.ge),
    "below": ("is below", ("number",), operator.lt),
    "at_most": ("is at most", ("number",), operator.le),
    "contains": ("contains", ("text",), operator.contains),
}
"""Each one's words, and the kinds of output that it suits."""


def in_words(rule: Rule) -> str:
    if rule.test == "missing":
        return f"{rule.output} has no value"
    return f"{rule.output} {_TESTS[rule.test][0]} {rule.value}"


def fault_in(rule: Rule, output: Output) -> str:
    if rule.test == "missing":
        return ""
    words, kinds, _ = _TESTS[rule.test]
    if output.kind not in kinds:
        return f"“{words}” cannot test {output.name}, which is {wanted_by(output)}."
    if not rule.value.strip():
        return f"Give the value to compare {output.name} with."
    try:
        fitted(output, rule.value)
    except ValueError:
        return f"Compare {output.name} with {wanted_by(output)}."
    return ""


def choose(chain: Chain, step: ConditionStep, known: Values) -> ev.StepFinished:
    """Raises `StepError` at a rule whose output has no value, since any branch would then be a guess."""
    tested: dict[str, str] = {}
    for rule in step.rules:
        source, output = chain.outputs[rule.output]
        if rule.output not in known and rule.test != "missing":
            raise StepError(
                f"{no_value(source, rule.output)} To go on in that case, put a “has no value” rule first."
            )
        tested[rule.output] = _as_found(rule.output, known)
        if _holds(rule, output, known):
            handled = step.repeat or any(other.when.get(step.id) == rule.label for other in chain.steps)
            return ev.StepFinished(
                summary="",
                branch=rule.label,
                reason=f"{', '.join(tested.values())}.",
                warning="" if handled else f"It chose “{rule.label}”, and no step follows that branch.",
            )
    return ev.StepFinished(summary="", branch=step.otherwise, reason=f"{', '.join(tested.values())}.")


def end_of_round(chain: Chain, repeat: Repeat, round: int, known: Values) -> ev.StepFinished:
    """Raises `StepError` if it has run out of rounds, and may not go on with a warning."""
    rule = repeat.until
    reason = f"{_as_found(rule.output, known)}."
    if _holds(rule, chain.outputs[rule.output][1], known):
        return ev.StepFinished(summary="", reason=reason)
    if round < repeat.max_rounds:
        return ev.StepFinished(summary="", reason=reason, branch=AGAIN)
    unmet = f"It ran out of rounds: “{in_words(rule)}” did not hold in {counted(round, 'round')}. In the last, {reason}"
    if repeat.at_limit == "fail":
        raise StepError(unmet)
    return ev.StepFinished(summary="", reason=reason, warning=unmet)


def _holds(rule: Rule, output: Output, known: Values) -> bool:
    if rule.test == "missing" or rule.output not in known:
        return rule.test == "missing" and rule.output not in known
    sides = (known[rule.output], fitted(output, rule.value))
    return _TESTS[rule.test][2](*(one.strip().casefold() if isinstance(one, str) else one for one in sides))


def _as_found(name: str, known: Values) -> str:
    return (
        f"{name} is {shortened(text_of(known[name]), 80) or 'empty'}"
        if name in known
        else f"{name} has no value"
    )
