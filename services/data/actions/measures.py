"""A statistic of a column, as summaries and charts both work it out."""

from typing import Annotated, Literal

from ..pycode import Code, literal
from .fields import AMOUNT, AskChoice, AskColumn, Fields
from .tables import Kind, Label, Table

Statistic = Literal["sum", "mean", "median", "min", "max", "std", "count", "nunique"]
STATISTICS = {
    "sum": "Total",
    "mean": "Average",
    "median": "Median",
    "min": "Lowest",
    "max": "Highest",
    "std": "Standard deviation",
    "count": "Count",
    "nunique": "Distinct count",
}
SUITS: dict[str, tuple[Kind, ...]] = {
    **dict.fromkeys(("sum", "mean", "median", "std"), AMOUNT),
    **dict.fromkeys(("min", "max"), ("number", "date", "flag")),
}


def measure_name(column: Label | None, statistic: str) -> str:
    if column is None:
        return "Rows"
    return f"{STATISTICS[statistic]}{' of' * (statistic in ('std', 'count', 'nunique'))} {column}"


def aggregation(statistic: str) -> str:
    """The method call. The total of nothing but missing values is missing, not zero."""
    return ".sum(min_count=1)" if statistic == "sum" else f".{statistic}()"


class Measure(Fields):
    column: Annotated[Label | None, AskColumn("Column", start="measure", empty="Count the rows")] = None
    statistic: Annotated[Statistic, AskChoice("Statistic", STATISTICS, SUITS, when=("column", ()))] = "sum"

    @property
    def name(self) -> str:
        return measure_name(self.column, self.statistic)

    def of(self, groups: str, table: Table) -> Code:
        """The statistic for each of `groups`, which is a GroupBy of the table."""
        if self.column is None:
            return Code(f"{groups}.size()")
        label = table.column(self.column, *SUITS.get(self.statistic, ())).label
        return Code(f"{groups}[{literal(label)}]{aggregation(self.statistic)}")
