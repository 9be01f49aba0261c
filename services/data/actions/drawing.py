"""What all charts share: the small table that one is drawn from, its limits, and the call that draws it."""

import math
import re
from typing import Annotated, ClassVar

from ...errors import InputError
from ..pycode import Code, call, chain, free, literal
from .base import Action
from .fields import AskText
from .marks import Key
from .measures import SUITS, aggregation, measure_name
from .script import Script
from .tables import Label, Table

MAX_MARKS = 8_000
MAX_COLOURS = 20
MAX_PANELS = 12


def shown(text: str) -> str:
    """Plotly reads tags and `%{...}` in labels. This keeps them as they were written."""
    return re.sub(r"<(?=[A-Za-z/])", "&lt;", text).replace("%{", "%&#123;")


class Drawing:
    """The small table that a chart is drawn from, and the arguments that name its columns."""

    def __init__(self, script: Script, table: Table) -> None:
        self.script = script
        self.table = table
        self.data = script.scratch("chart_data")
        self.roles: dict[str, str] = {}
        """Plotly Express's argument -> a column of `data`."""
        self.remarks: list[str] = []
        self._columns: dict[str, Code] = {}
        self._keys: list[str] = []

    def put(self, role: str, wanted: object, values: Code | None = None) -> str:
        self.roles[role] = name = free(str(wanted) or "column", self.roles.values())
        if values:
            self._columns[name] = values
        return name

    def gather(self, keys: dict[str, Key]) -> None:
        self._keys = [self.put(role, key.column, key.code(self.table)) for role, key in keys.items()]
        for key in keys.values():
            if key.read != "text" and (missing := self.table.facts(key.column).missing):
                self.remarks.append(f"Rows with no {key.column} are left out: {missing:,}")

    def rows(self, *steps: str) -> None:
        self.script.add(f"{self.data} = {call('pd.DataFrame', self._columns)}")
        if steps:
            self.then(*steps)

    def then(self, *steps: str) -> None:
        self.script.add(f"{self.data} = {chain(self.data, *steps)}")

    def aggregate(self, role: str, value: Label | None, statistic: str) -> None:
        groups = call(".groupby", self._keys)
        if value is None:
            self.rows(groups, ".size()", call(".reset_index", name=self.put(role, "Rows")))
            return
        self.table.column(value, *SUITS.get(statistic, ()))
        name = self.put(role, measure_name(value, statistic), self.table.numbers(value))
        self.rows(
            f"{groups}[{literal(name)}]",
            aggregation(statistic),
            ".reset_index()",
        )

    def keep_largest(self, role: str, by: str, count: int, statistic: str = "sum") -> None:
        name, data = literal(self.roles[role]), self.data
        sizes = f"{data}.groupby({name})[{literal(self.roles[by])}].{statistic}()"
        largest = self.script.let("largest", f"{sizes}.abs().nlargest({count}).index")
        self.script.add(f"{data} = {data}[{data}[{name}].isin({largest})]")

    @property
    def key_names(self) -> list[str]:
        return list(self._keys)


class Chart(Action):
    group = "Chart"
    needs_facts = True
    preview_rows = 20_000_000
    selectable: ClassVar[bool] = True

    title: Annotated[str, AskText("Title", "Automatic", place="labels")] = ""

    def keys(self, table: Table) -> dict[str, Key]:
        """What tells one mark from another, by Plotly Express's argument. Needs no `Facts` once settled."""
        raise NotImplementedError

    def heading(self) -> str:
        raise NotImplementedError

    def describe(self) -> str:
        return self.title or self.heading()

    def axis_labels(self) -> dict[str, str]:
        return {}

    def _begin(self, script: Script, table: Table) -> Drawing:
        if not table.rows:
            raise InputError("The table has no rows to draw.")
        keys = self.keys(table)
        for role, most, use in (("color", MAX_COLOURS, "colours"), ("facet_col", MAX_PANELS, "panels")):
            if role in keys and (count := keys[role].count(table)) > most:
                raise InputError(
                    f"“{keys[role].column}” has {count:,} values, and a chart has at most {most} {use}. "
                    "Choose another column, or use Filter rows or Bins first."
                )
        for key in keys.values():
            if not table.facts(key.column).distinct:
                raise InputError(f"“{key.column}” has no values to draw.")
        drawing = Drawing(script, table)
        drawing.gather(keys)
        return drawing

    def _limit_marks(self, table: Table, most_along_x: float = math.inf) -> None:
        counts = [key.count(table) for key in self.keys(table).values()]
        if min(table.rows, min(counts[0], most_along_x) * math.prod(counts[1:])) > MAX_MARKS:
            raise InputError(
                f"That would draw over {MAX_MARKS:,} marks. Choose longer periods, wider bins, "
                "or fewer colours and panels."
            )

    def _finish(self, drawing: Drawing, function: str, *after: str, **options: object) -> None:
        script, roles = drawing.script, drawing.roles
        labels = {name: shown(name) for name in roles.values() if shown(name) != name}
        labels |= {roles[role]: shown(text) for role, text in self.axis_labels().items() if text}
        arguments: dict[str, object] = {**roles, **options}
        if "facet_col" in roles:
            arguments["facet_col_wrap"] = min(3, self.keys(drawing.table)["facet_col"].count(drawing.table))
        arguments.setdefault("custom_data", drawing.key_names)
        arguments.setdefault("labels", labels or None)
        subtitle = shown(". ".join(drawing.remarks)) or None
        figure = script.figure()
        drawn = call(
            f"px.{function}", drawing.data, **arguments, title=shown(self.describe()), subtitle=subtitle
        )
        script.add(f"{figure} = {drawn}", *(figure + step for step in after), f"{figure}.show()")
