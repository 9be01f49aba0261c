"""How a column is turned into a chart's categories, periods or bins.

A chart and a selection on it use the same expression, so the selected rows are exactly those drawn.
"""

import math
from typing import Literal

from pydantic import FiniteFloat

from ..pycode import Code, literal
from .fields import Fields
from .periods import PERIOD_DAYS, Period, period_start
from .tables import Facts, Label, Table

MISSING = "(missing)"


class Key(Fields):
    column: Label
    read: Literal["text", "number", "date"] = "text"
    period: Period | None = None
    width: FiniteFloat | None = None

    def code(self, table: Table) -> Code:
        if self.read == "date":
            dates = table.dates(self.column)
            return period_start(dates, self.period) if self.period else dates
        if self.read == "number":
            numbers = table.numbers(self.column)
            if not self.width:
                return numbers
            if self.width.is_integer() and self.width < 1e15:
                return Code(f"({numbers} // {int(self.width)} * {int(self.width)})")
            # Rounded first, or 0.3 would fall in the bin that starts at 0.2.
            digits = max(0, 6 - math.floor(math.log10(self.width)))
            return Code(f"(np.floor(({numbers} / {self.width!r}).round(9)) * {self.width!r}).round({digits})")
        facts = table.column(self.column).facts
        return Code(
            table.text(self.column) + f".fillna({literal(MISSING)})" * (not facts or facts.missing > 0)
        )

    def count(self, table: Table) -> int:
        """At most how many different values it takes."""
        facts = table.facts(self.column)
        if step := self.width or (self.period and PERIOD_DAYS[self.period]):
            return int(min(facts.distinct, (facts.high - facts.low) / step + 2))
        return facts.distinct + (facts.missing > 0)


def round_width(facts: Facts, bins: int, *, whole: bool) -> float:
    """The narrowest of 1, 2, 5, 10, 20, ... that covers the values in about that many bins."""
    rough = (facts.high / bins - facts.low / bins) or 1
    power = math.floor(math.log10(rough))
    width = next(width for step in (1, 2, 5, 10) if (width := float(f"{step}e{power}")) >= rough)
    return max(width, 1.0) if whole else width
