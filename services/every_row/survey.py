"""Where a question stands: the column's values, which of them have answers, and what the rest would cost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from pydantic import BaseModel

from ..data import clicking
from ..data.actions import Table
from ..data.actions.ask_model import NOT_ASKED, AskModel
from ..data.inspection import State, about, answer
from ..errors import InputError
from ..models import runtime
from ..models.listing import cost_of
from ..models.model import Model
from ..replay import changes
from ..replay.rewriting import items_of
from ..session.session import Session
from ..store import events as ev
from .answers import Known, known_answers
from .prompt import FAILED, messages_for

MOST_VALUES = 20_000
MOST_CHARACTERS = 20_000_000
TRIAL_VALUES = 10
CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class Place:
    """Where the step goes: in place of one, after one, or else at the end."""

    edits: str | None = None
    follows: str | None = None

    def state(self, session: Session) -> State:
        step = self.edits or self.follows
        return changes.state_at(session, step, after=not self.edits) if step else session

    def stored(self, session: Session) -> ev.StoredFile | None:
        return changes.find(items_of(session.log), self.edits)[1].body.answers if self.edits else None


AT_THE_END = Place()


class _Texts(BaseModel):
    rows: int
    count: int
    values: list[str] | None


@dataclass(frozen=True)
class Survey:
    action: AskModel
    columns: list[str]
    """Those that the step adds."""
    rows: int
    """With text."""
    values: list[str]
    known: dict[str, Known]

    def outcome(self, value: str) -> str:
        return self.known[value].reading.outcome if value in self.known else NOT_ASKED

    @property
    def outcomes(self) -> Counter[str]:
        return Counter(map(self.outcome, self.values))

    def sample(self, size: int = TRIAL_VALUES) -> list[str]:
        """Spread over the table, and the same each time."""
        size = min(size, len(self.values))
        return [self.values[number * len(self.values) // size] for number in range(size)]

    def to_ask(self, among: Sequence[str] | None = None, *, retry: bool = False) -> list[str]:
        """New values first. With `retry`, also those that were refused or had an unusable reply."""
        values = self.values if among is None else among
        unsettled = (one for one in values if one in self.known and not self.known[one].settled)
        return [
            *(one for one in values if one not in self.known),
            *(one for one in unsettled if retry or self.outcome(one) == FAILED),
        ]

    @property
    def measured(self) -> dict[str, ev.ModelCall]:
        """The calls so far whose tokens are known, by value."""
        calls = {value: one.call for value, one in self.known.items() if one.call}
        return {value: call for value, call in calls.items() if call.input_tokens and call.output_tokens}

    def estimate(self, model: Model, values: Sequence[str]) -> float | None:
        """Dollars for those values, from the calls so far or else from their length. None if no price is listed."""
        if not values:
            return 0
        length, calls = fmean(map(len, values)), self.measured
        if calls:
            usual = fmean(map(len, calls)) or 1
            asked = fmean(one.input_tokens or 0 for one in calls.values())
            asked = max(asked + (length - usual) / CHARACTERS_A_TOKEN, 1)
            said = fmean(one.output_tokens or 0 for one in calls.values())
            said *= length / usual if self.action.how == "rewrite" else 1
        else:
            asked = (len(str(messages_for(self.action, ""))) + length) / CHARACTERS_A_TOKEN
            said = 10 * len(self.action.outputs) + length / CHARACTERS_A_TOKEN * (
                self.action.how == "rewrite"
            )
        each = cost_of(
            model, runtime.library().Usage(prompt_tokens=round(asked), completion_tokens=round(said))
        )
        return None if each is None else each * len(values)


def survey(session: Session, action: AskModel, place: Place) -> Survey:
    """Calls no model. Raises `InputError` if the step could not be written, so that nothing is paid in vain."""
    state = place.state(session)
    clicking.written(state, action.reading(""))
    table = clicking.scope(state).table(action.table)
    column = Table(about(table)["table"], table.rows, table.columns).text(action.column)
    limits = {"most": MOST_VALUES, "characters": MOST_CHARACTERS}
    texts = answer(state, _Texts, "distinct.texts", wait=120, name=table.name, column=column, **limits)
    if texts.values is None or len(texts.values) > MOST_VALUES:
        raise InputError(
            f"“{action.column}” has {texts.count:,} distinct values. One step takes at most {MOST_VALUES:,}, "
            f"of {MOST_CHARACTERS:,} characters in all. Filter the table first, or take a sample."
        )
    if not texts.values:
        raise InputError(f"No row has any text in “{action.column}”.")
    known = known_answers(session.log, action, place.stored(session))
    return Survey(action, action.new_columns(table), texts.rows, list(dict.fromkeys(texts.values)), known)
