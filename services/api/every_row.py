"""A model for every row, from Python."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..data.actions.ask_model import AskModel
from ..errors import InputError
from ..every_row import steps
from ..every_row.calling import Payer
from ..every_row.survey import TRIAL_VALUES, Place, survey
from ..models.model import Model
from .steps import Step, StepMethods

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Trial:
    table: "pd.DataFrame"
    """For each value that was tried: its `text`, the answer's columns, its `outcome` and the model's `reply`."""
    remaining: int
    """The distinct values that are still to be asked about."""
    cost: float | None
    """An estimate for those, in US dollars. None if the model has no listed price."""


class EveryRowMethods(StepMethods):
    """The part of `ConversationalAgent` that asks its model about each value of a column."""

    def model(self) -> Model:
        raise NotImplementedError

    def ask_model(self, after: str | None = None, **fields: Any) -> Step:
        """Classifies, extracts from or rewrites a column of text, as a step. It pays for one call for each new value.

        Raises `InputError`, and adds no step, if the calls end early. The same call then goes on from there.
        """
        order = self._order(fields, Place(follows=after))
        return self._adding(lambda stop: steps.run(self.session, order, stop))

    def ask_again(self, id: str, *, retry: bool = False, **fields: Any) -> Step:
        """Pays for the values of that step that are new, or whose calls failed. New `fields` may make all of them new.

        With `retry`, also for those that were refused or had an unusable reply.
        """
        order = replace(self._order(fields, Place(edits=id)), retry=retry)
        self._do(lambda stop: steps.run(self.session, order, stop))
        return self._step(id)

    def try_model(self, id: str | None = None, *, rows: int = TRIAL_VALUES, **fields: Any) -> Trial:
        """As `ask_model` or, with an id, `ask_again`, for a few values and with no step. `rows=0` pays for nothing."""
        import pandas as pd

        if not isinstance(rows, int) or rows < 0:
            raise InputError(f"rows must be a whole number from 0 up, not {rows!r}.")
        order = self._order(fields, Place(edits=id))
        self._do(lambda stop: steps.try_out(self.session, order, stop, rows))
        found = survey(self.session, order.action, order.place)
        blank = [None] * len(found.columns)
        tried = [
            (text, *(one.reading.values or blank), one.reading.outcome, one.reply)
            for text in found.sample(rows)
            if (one := found.known.get(text))
        ]
        table, rest = (
            pd.DataFrame(tried, columns=["text", *found.columns, "outcome", "reply"]),
            found.to_ask(),
        )
        return Trial(table, len(rest), found.estimate(self.model(), rest))

    def _order(self, fields: dict[str, Any], place: Place) -> steps.Order:
        self.session.log.refresh()
        model, old = self.model(), self._step(place.edits) if place.edits else None
        if old and old.action != AskModel.key:
            raise InputError(f"The step “{old.title}” does not ask a model about each row.")
        kept = dict(old.fields) if old else {}
        if fields.keys() & {"labels", "extract"}:
            kept |= {"labels": (), "extract": ()}
            kept.pop("how", None)
        action = steps.question_from({"model": model.name} | kept | fields)
        if action.model != model.name:
            raise InputError(
                f"This is a question for {action.model}, and the agent's model is {model.name}. "
                f"Change config.model, or pass model={model.name!r} to pay for every value with that one."
            )
        return steps.Order(action, place, Payer(model, lambda: self.config.budget))
