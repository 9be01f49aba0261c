"""Actions that summarise or reshape one table."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ...errors import InputError
from ..pycode import Code, call, chain, free, literal
from .base import TableAction, different, listed
from .fields import DATE, NUMBER, AskChoice, AskColumn, AskColumns, AskNumber, AskRows
from .marks import MISSING
from .measures import STATISTICS, SUITS, Measure, Statistic, measure_name
from .periods import PERIOD_DAYS, PERIOD_NAMES, PERIODS, Period, period_start
from .script import Script
from .tables import Label, Scope, Table

MAX_PIVOT_COLUMNS = 500
MAX_PERIODS = 2_000_000


def _summary(groups: str, table: Table, measures: tuple[Measure, ...], keys: list[Label]) -> Code:
    named: dict[str, Code] = {}
    for measure in measures:
        named[free(measure.name, [*keys, *named])] = measure.of(groups, table)
    return call("pd.DataFrame", named)


Measures = Annotated[
    tuple[Measure, ...], Field(min_length=1), AskRows("Work out", Measure, "Add a statistic")
]


class GroupBy(TableAction):
    key, group, name, icon = "group", "Combine", "Group and aggregate", "functions"
    words = "group, aggregate, total, sum, average, mean, median, count, how many, per, by, each, summarise"

    by: Annotated[tuple[Label, ...], AskColumns("Group by", start="category", empty="The whole table")] = ()
    measures: Measures

    def write(self, script: Script, table: Table) -> None:
        keys = list(self.by) or Code(f"np.zeros(len({table.name}))")
        groups = script.let("groups", table.name + call(".groupby", keys, dropna=False))
        summary = _summary(groups, table, self.measures, list(self.by))
        script.add(f"{script.result} = {summary}.reset_index({'' if self.by else 'drop=True'})")

    def describe(self) -> str:
        measures = listed([measure.name for measure in self.measures])
        return f"{measures} by {listed(self.by)}" if self.by else f"{measures} of {self.table}"

    def usual_name(self) -> str:
        return f"by {self.by[0]}" if self.by else "summary"


class TopN(TableAction):
    key, group, name, icon = "top", "Combine", "Top N", "leaderboard"
    words = "top, bottom, best, worst, largest, smallest, highest, lowest, biggest, most, least, rank"

    column: Annotated[Label, AskColumn("By", ("number", "date"), start="measure")]
    end: Annotated[
        Literal["highest", "lowest"], AskChoice("Keep the", {"highest": "Highest", "lowest": "Lowest"})
    ] = "highest"
    count: Annotated[int, Field(ge=1), AskNumber("Rows", 1)] = 10
    within: Annotated[tuple[Label, ...], AskColumns("Within each", start=None, empty="The whole table")] = ()

    def write(self, script: Script, table: Table) -> None:
        steps = [
            call(".dropna", subset=[self.column]),
            call(".sort_values", self.column, ascending=self.end == "lowest", kind="stable"),
            *([call(".groupby", list(self.within), dropna=False)] if self.within else []),
            call(".head", self.count),
        ]
        script.add(f"{script.result} = {chain(table.name, *steps)}")

    def describe(self) -> str:
        within = f" within each {listed(self.within)}" if self.within else ""
        return f"The {self.count} rows with the {self.end} {self.column}{within}"

    def usual_name(self) -> str:
        return "top" if self.end == "highest" else "bottom"


class Share(TableAction):
    key, group, name, icon = "share", "Combine", "Share of total", "pie_chart"
    words = "share, percent, percentage, proportion, fraction, contribution, breakdown"

    column: Annotated[Label | None, AskColumn("Share of", NUMBER, start="measure", empty="The rows")] = None
    by: Annotated[tuple[Label, ...], Field(min_length=1), AskColumns("For each", start="category")]
    within: Annotated[tuple[Label, ...], AskColumns("Within each", start=None, empty="The whole table")] = ()

    def write(self, script: Script, table: Table) -> None:
        keys = [*self.within, *self.by]
        different(*keys)
        measure, result = Measure(column=self.column), script.result
        amount = literal(free(measure.name, keys))
        totals = measure.of(table.name + call(".groupby", keys, dropna=False), table)
        script.add(
            f"{result} = {chain(totals, '.sort_values(ascending=False)', f'.reset_index(name={amount})')}"
        )
        whole = f"{result}[{amount}].sum()"
        if self.within:
            whole = f'{result}{call(".groupby", list(self.within), dropna=False)}[{amount}].transform("sum")'
        script.add(f"{result}[{literal(free('Share (%)', keys))}] = 100 * {result}[{amount}] / {whole}")

    def describe(self) -> str:
        return f"Share of {'rows' if self.column is None else self.column} by {listed(self.by)}"

    def usual_name(self) -> str:
        return "shares"


class _OverTime(TableAction):
    needs_facts = True

    date: Annotated[Label, AskColumn("Date", DATE, start="date")]
    period: Annotated[Period, AskChoice("For each", PERIOD_NAMES)] = "month"
    by: Annotated[Label | None, AskColumn("Separately for each", start=None, empty="Nothing")] = None

    def _by_period(self, script: Script, table: Table, measures: tuple[Measure, ...]) -> list[str]:
        """Writes the summary with a row for every period, even an empty one. Returns its measures' names."""
        different(self.date, self.by)
        facts = table.facts(self.date)
        series = 1 if self.by is None else table.facts(self.by).distinct + 1
        if not facts.distinct:
            raise InputError(f"“{self.date}” holds no dates.")
        if (facts.high - facts.low) / PERIOD_DAYS[self.period] * series > MAX_PERIODS:
            raise InputError(f"That would make over {MAX_PERIODS:,} rows. Choose a longer period.")
        if facts.missing:
            script.notes.append(f"Rows with no {self.date} are left out: {facts.missing:,}.")
        starts = script.let("periods", period_start(table.dates(self.date), self.period))
        span = call(
            "pd.period_range", Code(f"{starts}.min()"), Code(f"{starts}.max()"), freq=PERIODS[self.period]
        )
        every = script.let("every", f"{span}.start_time")
        keys: list[Label] = [self.date]
        grouping: object = starts
        if self.by is not None:
            keys = [self.by, self.date]
            labels = script.let("labels", f"{table.text(self.by)}.fillna({literal(MISSING)})")
            grouping = [labels, starts]
            script.add(f"{every} = pd.MultiIndex.from_product([sorted({labels}.unique()), {every}])")
        groups = script.let("groups", table.name + call(".groupby", grouping))
        names: list[str] = []
        for measure in measures:
            names.append(free(measure.name, [*keys, *names]))
        columns = {
            name: Code(f"{measure.of(groups, table)}.reindex({every}{_empty_period(measure)})")
            for name, measure in zip(names, measures, strict=True)
        }
        script.add(
            f"{script.result} = {call('pd.DataFrame', columns)}.rename_axis({literal(keys)}).reset_index()"
        )
        return names


def _empty_period(measure: Measure) -> str:
    adds_up = measure.column is None or measure.statistic in ("sum", "count", "nunique")
    return ", fill_value=0" * adds_up


class Resample(_OverTime):
    key, group, name, icon = "resample", "Combine", "Resample over time", "date_range"
    words = (
        "resample, daily, weekly, monthly, quarterly, yearly, per month, by month, by week, by year, by day"
    )

    measures: Measures

    def write(self, script: Script, table: Table) -> None:
        self._by_period(script, table, self.measures)

    def describe(self) -> str:
        return f"{listed([measure.name for measure in self.measures])} by {self.period}"

    def usual_name(self) -> str:
        return f"by {self.period}"


class Change(_OverTime):
    key, group, name, icon = "change", "Combine", "Change from the previous period", "trending_up"
    words = "change, growth, grow, increase, decrease, previous, month over month, year over year, decline"

    column: Annotated[Label | None, AskColumn("Of", NUMBER, start="measure", empty="The count of rows")] = (
        None
    )
    statistic: Annotated[Statistic, AskChoice("Statistic", STATISTICS, SUITS, when=("column", ()))] = "sum"

    def write(self, script: Script, table: Table) -> None:
        (name,) = self._by_period(script, table, (Measure(column=self.column, statistic=self.statistic),))
        result, taken = script.result, [self.date, self.by, name]
        series = result if self.by is None else result + call(".groupby", [self.by])
        previous = script.let("previous", f"{series}[{literal(name)}].shift()")
        change = f"{result}[{literal(free('Change', taken))}]"
        script.add(
            f"{change} = {result}[{literal(name)}] - {previous}",
            f"{result}[{literal(free('Change (%)', taken))}] = "
            f"100 * {change} / {previous}.abs().mask({previous} == 0)",
        )

    def describe(self) -> str:
        return f"{measure_name(self.column, self.statistic)}: change from the previous {self.period}"

    def usual_name(self) -> str:
        return "changes"


class Pivot(TableAction):
    key, group, name, icon = "pivot", "Combine", "Pivot", "pivot_table_chart"
    words = "pivot, crosstab, cross tab, wide, matrix"
    needs_facts = True

    rows: Annotated[tuple[Label, ...], Field(min_length=1), AskColumns("Rows", start="category")]
    across: Annotated[Label, AskColumn("Columns", start="category")]
    column: Annotated[Label | None, AskColumn("Values", start="measure", empty="Count the rows")] = None
    statistic: Annotated[Statistic, AskChoice("Statistic", STATISTICS, SUITS, when=("column", ()))] = "sum"

    def write(self, script: Script, table: Table) -> None:
        different(*self.rows, self.across)
        if (count := table.facts(self.across).distinct) > MAX_PIVOT_COLUMNS:
            raise InputError(
                f"“{self.across}” has {count:,} values, and a pivot has at most {MAX_PIVOT_COLUMNS} columns."
            )
        headings = script.let(
            "headings", f"{table.text(self.across)}.fillna({literal(MISSING)}).rename(None)"
        )
        groups = script.let("groups", table.name + call(".groupby", [*self.rows, headings], dropna=False))
        cells = Measure(column=self.column, statistic=self.statistic).of(groups, table)
        wide = f"{cells}.unstack({'fill_value=0' * (self.column is None)})"
        if table.column(self.across).kind == "number":
            wide += '.sort_index(axis="columns", key=lambda names: pd.to_numeric(names, errors="coerce"))'
        script.add(f"{script.result} = {wide}.reset_index(allow_duplicates=True)")

    def describe(self) -> str:
        return f"{measure_name(self.column, self.statistic)} by {listed(self.rows)} and {self.across}"

    def usual_name(self) -> str:
        return "pivot"


class Unpivot(TableAction):
    key, group, name, icon = "unpivot", "Combine", "Unpivot", "table_rows"
    words = "unpivot, melt, long format, columns to rows, columns into rows"

    columns: Annotated[
        tuple[Label, ...], Field(min_length=1), AskColumns("Columns to turn into rows", start=None)
    ]

    @classmethod
    def starting_values(cls, table: Table, scope: Scope) -> dict[str, Any]:
        return {"columns": tuple(column.label for column in table.columns if column.kind == "number")[:50]}

    def write(self, script: Script, table: Table) -> None:
        step = call(
            ".melt",
            id_vars=[label for label in table.labels if label not in self.columns],
            value_vars=list(self.columns),
            var_name=free("name", table.labels),
            value_name=free("value", table.labels),
        )
        script.add(f"{script.result} = {table.name}{step}")

    def describe(self) -> str:
        return f"Turn {listed(self.columns)} into rows"

    def usual_name(self) -> str:
        return "long"
