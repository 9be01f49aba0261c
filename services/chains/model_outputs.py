"""Asking a model for a step's outputs, once its conversation is over."""

import json
from collections.abc import Sequence
from itertools import takewhile

from ..models.calls import stream_answer
from ..models.failures import require_whole
from ..models.model import Model
from ..session.updates import Status, Working
from ..store import events as ev
from ..store.requests import Json
from .chain import Output
from .engine import StepError, StepRun
from .outputs import fitted, wanted_by

ATTEMPTS = 2
REQUEST = """\
Going by this conversation, reply with one JSON object and nothing else. It has these keys:
{keys}
Write yes or no as true or false, and a number in plain digits, with no unit and no rounding. \
Use null for a value that the conversation gives no ground for."""
AGAIN = "That cannot be used. {problem} Reply again, with only the JSON object."


def asked_for(outputs: Sequence[Output]) -> str:
    return "\n".join(
        f"- {one.name} ({wanted_by(one)}){f': {one.about}' * bool(one.about)}" for one in outputs
    )


def outputs_from_model(
    run: StepRun, model: Model, history: Sequence[Json], outputs: Sequence[Output]
) -> Working[dict[str, ev.OutputValue] | None]:
    """Takes up from the replies that the step has logged since it last failed. None if it was stopped."""
    while outputs:
        since = takewhile(lambda event: not isinstance(event.body, ev.StepFailed), reversed(run.events))
        replies = [event.body for event in ev.of_kind(since, ev.OutputsReplied)][::-1]
        good = ev.last_of(run.events, ev.OutputsReplied)
        if good and not good.body.problem:
            return _read(good.body.text, outputs)
        if len(replies) >= ATTEMPTS:
            raise StepError(f"{model.name} twice gave outputs that cannot be used. {replies[-1].problem}")
        messages = [*history, {"role": "user", "content": REQUEST.format(keys=asked_for(outputs))}]
        for reply in replies:
            messages.append({"role": "assistant", "content": reply.text.strip() or "(nothing)"})
            messages.append({"role": "user", "content": AGAIN.format(problem=reply.problem)})
        yield Status("Asking for the outputs")
        answer = yield from stream_answer(model, messages, stop=run.stop)
        if answer.finish == "stopped":
            return None
        require_whole(answer, may_be_empty=True)
        try:
            _read(answer.text, outputs)
            problem = ""
        except ValueError as error:
            problem = str(error)
        yield run.log(
            ev.OutputsReplied(text=answer.text, problem=problem, call=answer.recorded(run.session.log))
        )
    return {}


def _read(text: str, outputs: Sequence[Output]) -> dict[str, ev.OutputValue]:
    """Words or a fence may surround the object, but two objects are no answer. Raises `ValueError`."""
    try:
        pairs = json.loads(text[text.index("{") : text.rindex("}") + 1], object_pairs_hook=list)
    except (ValueError, RecursionError):
        raise ValueError("The reply is not one JSON object.") from None
    found, problems = {}, []
    for output in outputs:
        values = [value for key, value in pairs if key == output.name]
        try:
            if len(values) != 1:
                raise ValueError(f"{output.name} is {'given twice' if values else 'missing'}.")
            found[output.name] = fitted(output, values[0])
        except ValueError as error:
            problems.append(str(error))
    if problems:
        raise ValueError(" ".join(problems))
    return found
