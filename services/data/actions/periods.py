"""Days, weeks, months and the other periods that dates are grouped by."""

from typing import Literal

from ..pycode import Code
from .tables import Facts

Period = Literal["day", "week", "month", "quarter", "year", "hour", "minute"]
PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y", "hour": "h", "minute": "min"}
PERIOD_NAMES = {period: period.capitalize() for period in PERIODS}
PERIOD_DAYS = {
    "minute": 1 / 1440,
    "hour": 1 / 24,
    "day": 1,
    "week": 7,
    "month": 30,
    "quarter": 91,
    "year": 365,
}


def period_start(dates: str, period: str) -> Code:
    return Code(f'{dates}.dt.to_period("{PERIODS[period]}").dt.start_time')


def fitting_period(facts: Facts, most: int) -> Period:
    """The shortest period that covers the dates in at most that many steps."""
    periods: tuple[Period, ...] = ("minute", "hour", "day", "week", "month", "quarter")
    days = facts.high - facts.low
    only_days = facts.low.is_integer() and facts.high.is_integer()
    return next(
        (one for one in (periods[2:] if only_days else periods) if days / PERIOD_DAYS[one] <= most), "year"
    )
