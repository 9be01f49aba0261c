"""Charts. Each draws a bounded number of marks, however large its table, and says what it left out."""

import math
import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from ...errors import InputError
from ..pycode import Code, call, literal
from .drawing import MAX_MARKS, Chart, Drawing, shown
from .fields import AMOUNT, AskChoice, AskColumn, AskFlag, AskNumber, AskText
from .marks import Key, round_width
from .measures import STATISTICS, Statistic, measure_name
from .periods import PERIOD_NAMES, Period, fitting_period
from .script import Script
from .tables import Label, Scope, Table

MAX_POINTS = 5_000
MAX_BARS = 40
SCALE = "Purp"

Amount = Annotated[Label | None, AskColumn("Value", AMOUNT, start="measure", empty="Count the rows")]
AmountStatistic = Annotated[Statistic, AskChoice("Statistic", STATISTICS, when=("value", ()))]
AutoPeriod = Annotated[
    Period | Literal["auto"],
    AskChoice("Dates by", {"auto": "Automatic", **PERIOD_NAMES}, when=("x.kind", ("date",))),
]


class _Plot(Chart):
    """A chart with two axes, which can be split by colour and into panels."""

    colour: Annotated[Label | None, AskColumn("Colour by", start=None, empty="Nothing", place="last")] = None
    panels: Annotated[
        Label | None, AskColumn("A panel for each", start=None, empty="Nothing", place="last")
    ] = None
    x_label: Annotated[str, AskText("Horizontal label", "Automatic", place="labels")] = ""
    y_label: Annotated[str, AskText("Vertical label", "Automatic", place="labels")] = ""

    def axis_labels(self) -> dict[str, str]:
        return {"x": self.x_label, "y": self.y_label}

    def _splits(self) -> dict[str, Key]:
        splits = {"color": self.colour, "facet_col": self.panels}
        return {role: Key(column=label) for role, label in splits.items() if label is not None}


def _along(table: Table, label: Label, period: str = "auto", width: float | None = None) -> Key:
    kind = table.column(label).kind
    if kind == "date":
        return Key.model_validate(
            {"column": label, "read": kind, "period": None if period == "auto" else period}
        )
    return Key(column=label, read="number", width=width) if kind == "number" else Key(column=label)


class _Totals(_Plot):
    most: ClassVar[int]
    """About how many periods or bins an automatic choice gives at most."""

    x: Label
    period: AutoPeriod = "auto"
    value: Amount = None
    statistic: AmountStatistic = "sum"
    width: float | None = None

    def settled(self, table: Table) -> Self:
        column, facts = table.column(self.x), table.facts(self.x)
        if column.kind == "date" and self.period == "auto":
            return self.model_copy(update={"period": fitting_period(facts, self.most)})
        if column.kind == "number" and facts.distinct > 5 * self.most and not self.width:
            return self.model_copy(update={"width": round_width(facts, self.most, whole=column.whole)})
        return self

    def keys(self, table: Table) -> dict[str, Key]:
        return {"x": _along(table, self.x, self.period, self.width), **self._splits()}

    def heading(self) -> str:
        return f"{measure_name(self.value, self.statistic)} by {self.x if self.period == 'auto' else self.period}"

    def _totals(self, script: Script, table: Table) -> Drawing:
        drawing = self._begin(script, table)
        drawing.aggregate("y", self.value, self.statistic)
        if self.width:
            drawing.remarks.append(f"{self.x} in steps of {self.width:g}")
        if table.rows > MAX_POINTS:
            drawing.remarks.append(f"Aggregated from {table.rows:,} rows")
        return drawing


class Bar(_Totals):
    key, name, icon = "bar", "Bar chart", "bar_chart"
    words = "bar, chart, plot, graph, by, per, compare, which, total, visualise, visualize"
    most = MAX_BARS

    x: Annotated[Label, AskColumn("A bar for each", start="category")]
    stacked: Annotated[bool, AskFlag("Stack the colours", when=("colour", ()), place="last")] = False

    def write(self, script: Script, table: Table) -> None:
        drawing, x = self._totals(script, table), self.keys(table)["x"]
        self._limit_marks(table, MAX_BARS if x.read == "text" else math.inf)
        after = []
        if x.read == "text":
            if x.count(table) > MAX_BARS:
                drawing.keep_largest("x", "y", MAX_BARS)
                drawing.remarks.append(f"The {MAX_BARS} largest of {x.count(table):,}")
            if table.column(self.x).dtype == "category":
                order = Code(f'{table.values(self.x)}.cat.categories.astype("str")')
                drawn = Code(f"{order}.intersection({drawing.data}[{literal(drawing.roles['x'])}])")
                after.append(call(".update_xaxes", type="category", categoryarray=drawn))
            else:
                after.append(call(".update_xaxes", type="category", categoryorder="total descending"))
        side_by_side = self.colour not in (None, self.x) and not self.stacked
        self._finish(drawing, "bar", *after, barmode="group" if side_by_side else None)


class Line(_Totals):
    key, name, icon = "line", "Line chart", "show_chart"
    words = "line, trend, over time, time series, timeline, monthly, by month, weekly, daily, plot, chart"
    most = 60

    x: Annotated[Label, AskColumn("Along", start="date")]

    def write(self, script: Script, table: Table) -> None:
        drawing = self._totals(script, table)
        self._limit_marks(table)
        self._finish(drawing, "line", markers=True)


class Scatter(_Plot):
    key, name, icon = "scatter", "Scatter plot", "scatter_plot"
    words = "scatter, versus, vs, against, relationship, related, trend line, correlate, plot"

    y: Annotated[Label, AskColumn("Vertical", ("number",), start="measure")]
    x: Annotated[Label, AskColumn("Horizontal", ("number", "date"), start="measure")]
    trend: Annotated[bool, AskFlag("Add a straight trend line")] = True

    def keys(self, table: Table) -> dict[str, Key]:
        table.column(self.x, "number", "date")
        return {"x": _along(table, self.x), "y": Key(column=self.y, read="number"), **self._splits()}

    def heading(self) -> str:
        return f"{self.y} against {self.x}"

    def write(self, script: Script, table: Table) -> None:
        drawing = self._begin(script, table)
        drawing.rows(".dropna()")
        if table.rows > MAX_POINTS:
            drawing.then(f".sample(min(len({drawing.data}), {MAX_POINTS}), random_state=0)")
            fitted = ", to which the trend is fitted" * self.trend
            drawing.remarks.append(f"A random sample of {MAX_POINTS:,} from {table.rows:,} rows{fitted}")
        # Browsers allow only a few WebGL charts on a page, and a conversation holds many.
        self._finish(
            drawing, "scatter", trendline="ols" if self.trend else None, opacity=0.7, render_mode="svg"
        )


class Histogram(_Plot):
    key, name, icon = "histogram", "Histogram", "equalizer"
    words = "histogram, distribution, distributed, spread, frequency, skew"

    x: Annotated[Label, AskColumn("Column", ("number",), start="measure")]
    width: Annotated[
        float | None, Field(gt=0, allow_inf_nan=False), AskNumber("Width of a bin", 0, whole=False)
    ] = None

    def settled(self, table: Table) -> Self:
        column = table.column(self.x, "number")
        bins = min(60, max(10, round(2 * math.sqrt(table.rows))))
        width = self.width or round_width(table.facts(self.x), bins, whole=column.whole)
        return self.model_copy(update={"width": width})

    def keys(self, table: Table) -> dict[str, Key]:
        return {"x": Key(column=self.x, read="number", width=self.width), **self._splits()}

    def heading(self) -> str:
        return f"Distribution of {self.x}"

    def write(self, script: Script, table: Table) -> None:
        drawing = self._begin(script, table)
        self._limit_marks(table)
        drawing.aggregate("y", None, "count")
        drawing.remarks.append(f"Counted in bins of {self.width:g}")
        self._finish(drawing, "bar", call(".update_traces", width=self.width, offset=0))


class Box(_Plot):
    key, name, icon = "box", "Box plot", "candlestick_chart"
    words = "box, boxplot, outlier, quartile, spread, distribution, vary"

    y: Annotated[Label, AskColumn("Values", ("number",), start="measure")]
    x: Annotated[Label | None, AskColumn("A box for each", start="category", empty="The whole table")] = None
    summarised: bool = False

    def settled(self, table: Table) -> Self:
        return self.model_copy(update={"summarised": table.rows > MAX_POINTS})

    def keys(self, table: Table) -> dict[str, Key]:
        along = {} if self.x is None else {"x": Key(column=self.x)}
        return {**along, **self._splits(), "y": Key(column=self.y, read="number")}

    def axis_labels(self) -> dict[str, str]:
        return {"y": self.y_label} if self.x is None else super().axis_labels()

    def heading(self) -> str:
        return f"Spread of {self.y}" + ("" if self.x is None else f" by {self.x}")

    def write(self, script: Script, table: Table) -> None:
        drawing, keys = self._begin(script, table), self.keys(table)
        drawing.rows(".dropna()")
        boxes = [key.count(table) for role, key in keys.items() if role != "y"]
        if self.x is not None and boxes[0] > MAX_BARS:
            drawing.keep_largest("x", "y", MAX_BARS, "count")
            drawing.remarks.append(f"The {MAX_BARS} most common of {boxes[0]:,}")
            boxes[0] = MAX_BARS
        after = [] if self.x is None else [call(".update_xaxes", type="category")]
        if not self.summarised:
            self._finish(drawing, "box", *after)
            return
        if 5 * math.prod(boxes) > MAX_MARKS:
            raise InputError("That would draw too many boxes. Choose fewer colours or panels.")
        *groups, values = drawing.key_names
        five = call(".quantile", [0, 0.25, 0.5, 0.75, 1])
        if groups:
            drawing.then(
                f"{call('.groupby', groups)}[{literal(values)}]", five, ".droplevel(-1)", ".reset_index()"
            )
        else:
            drawing.then(five)
        drawing.remarks.append(f"Quartiles of all {table.rows:,} rows; the whiskers reach the extremes")
        # By this method, the quartiles of five numbers are those numbers.
        after.append(call(".update_traces", quartilemethod="inclusive"))
        self._finish(drawing, "box", *after, points=False, custom_data=None)


class Heatmap(Chart):
    key, name, icon = "heatmap", "Heatmap", "grid_on"
    words = "heatmap, heat map, matrix, grid, density"
    selectable = False

    x: Annotated[Label, AskColumn("Across", start="category")]
    y: Annotated[Label, AskColumn("Down", start="category")]
    value: Amount = None
    statistic: AmountStatistic = "sum"
    x_label: Annotated[str, AskText("Horizontal label", "Automatic", place="labels")] = ""
    y_label: Annotated[str, AskText("Vertical label", "Automatic", place="labels")] = ""

    def keys(self, table: Table) -> dict[str, Key]:
        def key(label: Label) -> Key:
            facts, whole = table.facts(label), table.column(label).whole
            width = round_width(facts, 30, whole=whole) if facts.distinct > MAX_BARS else None
            return _along(table, label, fitting_period(facts, MAX_BARS), width)

        return {"x": key(self.x), "y": key(self.y)}

    def heading(self) -> str:
        return f"{measure_name(self.value, self.statistic)} by {self.x} and {self.y}"

    def write(self, script: Script, table: Table) -> None:
        drawing, keys = self._begin(script, table), self.keys(table)
        drawing.aggregate("color", self.value, self.statistic)
        for role, key in keys.items():
            if key.width or key.period:
                drawing.remarks.append(f"{key.column} by {key.period or f'steps of {key.width:g}'}")
            elif key.count(table) > MAX_BARS:
                drawing.keep_largest(role, "color", MAX_BARS)
                drawing.remarks.append(f"The {MAX_BARS} largest of {key.count(table):,} for {key.column}")
        x, y, colour = drawing.roles.values()
        drawing.then(call(".pivot", index=y, columns=x, values=colour))
        drawing.roles = {}
        labels = {"x": shown(self.x_label or x), "y": shown(self.y_label or y), "color": shown(colour)}
        figure = script.figure()
        drawn = call(
            "px.imshow",
            drawing.data,
            aspect="auto",
            color_continuous_scale=SCALE,
            labels=labels,
            title=shown(self.describe()),
        )
        script.add(f"{figure} = {drawn}")
        script.add(
            *(f'{figure}.update_{role}axes(type="category")' for role in keys if not keys[role].period)
        )
        if drawing.remarks:
            script.add(figure + call(".update_layout", title_subtitle_text=shown(". ".join(drawing.remarks))))
        script.add(f"{figure}.show()")


class CountryMap(Chart):
    key, name, icon = "country_map", "Country map", "public"
    words = "map, country, countries, world, geographic, choropleth"

    country: Annotated[
        Label,
        AskColumn(
            "Country", ("text",), start="category", help="English names, or two- or three-letter codes."
        ),
    ]
    value: Amount = None
    statistic: AmountStatistic = "sum"
    panels: Annotated[
        Label | None, AskColumn("A panel for each", start=None, empty="Nothing", place="last")
    ] = None
    value_label: Annotated[str, AskText("Label of the colours", "Automatic", place="labels")] = ""

    @classmethod
    def starting_values(cls, table: Table, scope: Scope) -> dict[str, Any]:
        named = re.compile(r"countr|nation|\bland\b|\bpays\b|\bpa[ií]s\b|\biso", re.IGNORECASE)
        found = [column for column in table.columns if column.kind == "text" and named.search(column.name)]
        return {"country": found[0].label} if found else {}

    def keys(self, table: Table) -> dict[str, Key]:
        panels = {} if self.panels is None else {"facet_col": Key(column=self.panels)}
        return {"locations": Key(column=self.country), **panels}

    def axis_labels(self) -> dict[str, str]:
        return {"color": self.value_label}

    def heading(self) -> str:
        return f"{measure_name(self.value, self.statistic)} by {self.country}"

    def write(self, script: Script, table: Table) -> None:
        if (count := table.facts(self.country).distinct) > 600:
            raise InputError(f"“{self.country}” has {count:,} values, so they cannot all be countries.")
        drawing = self._begin(script, table)
        drawing.aggregate("color", self.value, self.statistic)
        drawing.remarks.append("Names that are not countries, and the smallest states, are not drawn")
        frame = call(
            ".update_geos",
            showframe=False,
            showcoastlines=False,
            showcountries=True,
            countrycolor="#999",
            bgcolor="rgba(0,0,0,0)",
        )
        self._finish(drawing, "choropleth", frame, locationmode="country names", color_continuous_scale=SCALE)
