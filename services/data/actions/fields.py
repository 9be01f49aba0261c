"""How each field of an action is asked for. Forms are drawn from these, so an action needs no page code."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from .tables import Kind

NUMBER: tuple[Kind, ...] = ("number",)
AMOUNT: tuple[Kind, ...] = ("number", "flag")
DATE: tuple[Kind, ...] = ("date",)
TEXT: tuple[Kind, ...] = ("text",)

Wanted = Literal["measure", "category", "date", "any"]


class Fields(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


@dataclass(frozen=True, eq=False)
class Ask:
    label: str
    _: KW_ONLY
    help: str | None = None
    when: tuple[str, tuple[object, ...]] | None = None
    """Asked only while that earlier field has one of those values or, if none are given, any value."""
    place: Literal["main", "labels", "last"] = "main"

    def applies(self, values: Mapping[str, Any]) -> bool:
        """`values` holds the fields that have been asked so far."""
        if self.when is None:
            return True
        name, wanted = self.when
        return name in values and (values[name] in wanted if wanted else values[name] is not None)


@dataclass(frozen=True, eq=False)
class AskTable(Ask):
    many: bool = False


@dataclass(frozen=True, eq=False)
class AskColumn(Ask):
    kinds: tuple[Kind, ...] = ()
    start: Wanted | None = "any"
    """The sort of column that the form starts with."""
    empty: str | None = None
    """What choosing none means. None if one must be chosen."""
    of: str = "table"
    """The field that names its table."""


@dataclass(frozen=True, eq=False)
class AskColumns(AskColumn):
    count: int = 1
    """How many the form starts with."""


@dataclass(frozen=True, eq=False)
class AskChoice(Ask):
    options: Mapping[str, str]
    kinds: Mapping[str, tuple[Kind, ...]] | None = None
    """The options that suit only some kinds of the field `column`."""
    many: bool = False


@dataclass(frozen=True, eq=False)
class AskStatistic(AskChoice):
    """A statistic of the field `column`. It starts as the one that suits the column chosen."""


@dataclass(frozen=True, eq=False)
class AskPeriod(Ask):
    """One of the periods that the fields `date` and `period` give, by its first day, or one of `others`."""

    others: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class AskGroup(Ask):
    """One value, as text, of the column that the field `of` names."""

    of: str
    position: int
    """Which of the most common values the form starts with."""


@dataclass(frozen=True, eq=False)
class Carried(Ask):
    """Not asked. The form passes on the value that it starts with."""


@dataclass(frozen=True, eq=False)
class AskText(Ask):
    placeholder: str = ""
    required: bool = False
    language: str = ""
    """Set for a text of several lines."""


@dataclass(frozen=True, eq=False)
class AskParagraph(Ask):
    placeholder: str = ""


@dataclass(frozen=True, eq=False)
class AskLines(Ask):
    """A list of short texts, typed one to a line."""


@dataclass(frozen=True, eq=False)
class AskNumber(Ask):
    low: float | None = None
    high: float | None = None
    whole: bool = True


@dataclass(frozen=True, eq=False)
class AskFlag(Ask):
    pass


@dataclass(frozen=True, eq=False)
class AskValue(Ask):
    """One value, as text, of the same kind as the field `column`."""


@dataclass(frozen=True, eq=False)
class AskValues(Ask):
    """Some of the values that the field `column` holds."""


@dataclass(frozen=True, eq=False)
class AskRows(Ask):
    row: type[Fields]
    add: str
    optional: bool = False


def asks(model: type[Fields]) -> Iterator[tuple[str, Ask]]:
    for name, field in model.model_fields.items():
        yield from ((name, ask) for ask in field.metadata if isinstance(ask, Ask))
