"""A session's report. It is an aside, so undoing a step leaves it as it is, and the newest in the log counts."""

from typing import Annotated, Literal

from pydantic import Field

from .base import Body, Value
from .cells import Style
from .conversation import ModelCall

MOST_ACROSS = 4
MOST_TABLE_ROWS = 1_000

Good = Literal["up", "down", "neither"]
"""Which way of changing is drawn as good news."""
Choice = bool | int | float | str


class Written(Value):
    """What a block's own words were written, or last confirmed, for."""

    at: int | None = None
    """The log's head then. None if that was in an earlier edition."""
    setters: dict[str, str] = Field(default_factory=dict)
    """For each variable that it shows, the step that had set it."""
    timeless: bool = False
    """Its author says that the figures typed into it do not depend on the data."""


class NumberFormat(Value):
    style: Style = "number"
    currency: Annotated[str, Field(max_length=8)] = ""
    decimals: Annotated[int, Field(ge=0, le=10)] | None = None


class _Block(Value):
    id: Annotated[str, Field(pattern=r"^[a-z0-9]{1,32}$")]
    title: str = ""
    """Plain text with placeholders. If it is empty, a result has its step's."""
    written: Written = Written()


class HeadingBlock(_Block):
    type: Literal["heading"] = "heading"
    text: str = ""
    """A line under it."""


class TextBlock(_Block):
    type: Literal["text"] = "text"
    text: str
    """Markdown with placeholders."""
    by_model: bool = False
    unfound: tuple[str, ...] = ()
    """The figures of a model's answer that no output held."""
    steps: tuple[str, ...] = ()
    """Those that the answer rested on."""


class ValueBlock(_Block):
    """A variable, as a headline figure."""

    type: Literal["value"] = "value"
    variable: str
    against: str = ""
    """A variable to measure its change from."""
    format: NumberFormat = NumberFormat()
    good: Good = "up"


class ResultBlock(_Block):
    """One of the things that a step showed."""

    type: Literal["result"] = "result"
    step: str
    shows: Literal["figure", "chart", "table", "printed"]
    position: Annotated[int, Field(ge=0)] = 0
    """Among the step's outputs of that kind."""
    sentences: bool = True
    """Whether what a click found, in words, stands with it."""
    good: Good = "up"
    columns: tuple[str, ...] = ()
    """Empty is all of them."""
    left_out: tuple[str, ...] = ()
    """The others that there were to choose from, so that a new one is noticed."""
    headers: dict[str, str] = Field(default_factory=dict)
    formats: dict[str, NumberFormat] = Field(default_factory=dict)
    order_by: str = ""
    descending: bool = True
    rows: Annotated[int, Field(ge=1, le=MOST_TABLE_ROWS)] = 20


ReportBlock = Annotated[HeadingBlock | TextBlock | ValueBlock | ResultBlock, Field(discriminator="type")]
ReportRow = Annotated[tuple[ReportBlock, ...], Field(min_length=1, max_length=MOST_ACROSS)]


class Control(Value):
    """A filter's condition on one column, for which a reader may choose another value."""

    step: str
    column: str | int
    label: str
    kind: Literal["choice", "dates"]
    values: tuple[Choice, ...] = ()
    """What is on offer. For dates, the first day and the last."""
    follows_data: bool = True
    """Each edition offers the values that its own data has."""

    @property
    def key(self) -> str:
        return f"{self.step} {self.column!r}"


class Layout(Value):
    head: HeadingBlock = HeadingBlock(id="head")
    rows: tuple[ReportRow, ...] = ()
    controls: tuple[Control, ...] = ()
    shows_code: bool = False

    @property
    def blocks(self) -> list[ReportBlock]:
        return [block for row in self.rows for block in row]


class ReportSaved(Body):
    kind = "report_saved"
    layout: Layout
    undoes: bool = False
    """It takes back the last change that had not been taken back."""
    carried: bool = False
    """An edition began with it, so there is nothing before it to go back to."""


class LiveProposed(Body):
    """An aside: a model's try at turning a block's text into placeholders, and the cell that sets them."""

    kind = "live_proposed"
    block: str
    original: str
    code: str
    template: str
    waits: bool = False
    """The session's approval mode has the user read the code first."""
    call: ModelCall | None = None
