"""A step's outputs as values: what fits each kind, and how a value reads in a message."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from ..errors import InputError
from ..reports.placeholders import value_of
from ..session.variables import variables_of
from ..store import events as ev
from .chain import Chain, Output, Step
from .engine import StepError

Values = Mapping[str, ev.OutputValue]

_NUMBER = re.compile(r"[-+]?(\d{1,300}(\.\d*)?|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)
_FLAGS = {"yes": True, "true": True, "no": False, "false": False}


def wanted_by(output: Output) -> str:
    choices = ", ".join(f'"{choice}"' for choice in output.choices)
    return {"text": "text", "number": "a number", "yes_no": "yes or no", "choice": f"one of {choices}"}[
        output.kind
    ]


def fitted(output: Output, value: object) -> ev.OutputValue:
    """Raises `ValueError` if it is not of the output's kind. Text can spell a value, but nothing is guessed."""
    word = value.strip().casefold() if isinstance(value, str) else ""
    match output.kind, value:
        case _, None:
            return None
        case "text", str():
            return value.encode(errors="replace").decode()
        case "yes_no", bool():
            return value
        case "yes_no", str() if word in _FLAGS:
            return _FLAGS[word]
        case "number", str() if _NUMBER.fullmatch(word):
            return fitted(output, int(word) if word.lstrip("+-").isdecimal() else float(word))
        case "number", int() if not isinstance(value, bool):
            return value
        case "number", float() | Decimal() if math.isfinite(value):
            return float(value)
        case "choice", str() | int() if not isinstance(value, bool):
            for choice in output.choices:
                if choice.strip().casefold() == (word or str(value)):
                    return choice
    raise ValueError(f"{output.name} must be {wanted_by(output)}.")


def text_of(value: ev.OutputValue) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return repr(value).removesuffix(".0") if isinstance(value, float) else "" if value is None else str(value)


def from_variables(outputs: Sequence[Output], line: ev.Line) -> dict[str, ev.OutputValue]:
    """As they are at the end of `line`. Raises `StepError`."""
    variables, found = variables_of(line) if outputs else {}, {}
    for output in outputs:
        variable = variables.get(output.name)
        if variable is None:
            raise StepError(f"Its cells set no variable called {output.name}, which is one of its outputs.")
        if variable.value is None and variable.type == "str":
            raise StepError(f"The output {output.name} is longer than the limit of 2,000 characters.")
        try:
            value = value_of(output.name, variables)
            found[output.name] = fitted(
                output, str(value) if output.kind == "text" and value is not None else value
            )
        except (InputError, ValueError):
            held = variable.preview if variable.value and variable.preview else f"a {variable.type}"
            raise StepError(
                f"The output {output.name} must be {wanted_by(output)}, and it is {held}."
            ) from None
    return found


def given(finished: ev.StepFinished, values: Values) -> ev.StepFinished:
    empty = [name for name, value in values.items() if value is None]
    warnings = [finished.warning, f"It gave no value for {', '.join(empty)}." * bool(empty)]
    return finished.model_copy(update={"outputs": dict(values), "warning": " ".join(filter(None, warnings))})


def placeholders(chain: Chain, step: Step, known: Values) -> tuple[dict[str, str], str]:
    """The text of each output that the step uses, and why it cannot run if one has neither value nor fallback."""
    texts, lacking, declared = {}, [], chain.outputs
    for name in (name for name in chain.placeholders_of(step) if name in declared):
        source, output = declared[name]
        if name in known:
            texts[name] = text_of(known[name])
        elif output.fallback is not None:
            texts[name] = output.fallback
        else:
            lacking.append(f"{no_value(source, name)} Give that output a fallback.")
    return texts, " ".join(lacking)


def no_value(source: Step, name: str) -> str:
    return f"It needs {name}, and {source.label} has not run or gave no value."
