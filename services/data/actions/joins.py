"""Actions that bring several tables together."""

import re
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from ...errors import InputError
from ..pycode import Code, call, free, literal
from .base import TableAction, different, listed
from .fields import AskChoice, AskColumn, AskFlag, AskRows, AskTable, Fields
from .script import Script
from .tables import KIND_NAMES, Label, Scope, Table

MAX_JOINED_ROWS = 20_000_000


def _likest(table: Table, scope: Scope) -> list[Table]:
    others = [other for other in scope.tables.values() if other.name != table.name]
    return sorted(others, key=lambda other: -len(set(other.labels) & set(table.labels)))


class Append(TableAction):
    key, group, name, icon = "append", "Combine", "Append tables", "add_row_below"
    words = "append, stack, concatenate, concat, union, combine, add rows"

    others: Annotated[tuple[str, ...], Field(min_length=1), AskTable("Add the rows of", many=True)]
    mark: Annotated[bool, AskFlag("Add a column that names each row's table")] = True

    @classmethod
    def starting_values(cls, table: Table, scope: Scope) -> dict[str, Any]:
        return {"others": tuple(other.name for other in _likest(table, scope)[:1])}

    def write(self, script: Script, table: Table) -> None:
        names, tables = [self.table, *self.others], [table, *map(script.table, self.others)]
        labels = list(dict.fromkeys(label for one in tables for label in one.labels))
        if partial := [label for label in labels if not all(label in one.labels for one in tables)]:
            script.notes.append(
                f"Not every table has {listed(partial)}, so some rows have missing values there."
            )
        kinds = [(column.label, column.kind) for one in tables for column in one.columns]
        if mixed := [label for label in labels if len({kind for other, kind in kinds if other == label}) > 1]:
            script.notes.append(
                f"The tables differ in the type of {listed(mixed)}. Change type can settle it."
            )
        source = free("source", labels, "_")
        parts = [
            Code(one.name + f".assign({source}={literal(name)})" * self.mark)
            for name, one in zip(names, tables, strict=True)
        ]
        script.add(f"{script.result} = {call('pd.concat', parts, ignore_index=True)}")

    def describe(self) -> str:
        return f"Append {listed(list(self.others))} to {self.table}"

    def usual_name(self) -> str:
        return "combined"


class Match(Fields):
    left: Annotated[Label, AskColumn("Column of this table")]
    right: Annotated[Label, AskColumn("Column of the other", of="other")]


class Join(TableAction):
    key, group, name, icon = "join", "Combine", "Join tables", "join_inner"
    words = "join, merge, lookup, look up, vlookup, match, combine, link"
    preview_rows = 2_000_000

    other: Annotated[str, AskTable("Join with")]
    on: Annotated[
        tuple[Match, ...], Field(min_length=1), AskRows("Match on", Match, "Match on another column")
    ]
    how: Annotated[
        Literal["left", "inner", "outer"],
        AskChoice(
            "Keep",
            {
                "left": "Every row of this table",
                "inner": "Only rows that match",
                "outer": "Every row of both",
            },
        ),
    ] = "left"

    @classmethod
    def starting_values(cls, table: Table, scope: Scope) -> dict[str, Any]:
        # A table with columns to add, such as a lookup, is likelier than a filtered copy of this one.
        others = sorted(_likest(table, scope), key=lambda other: set(other.labels) <= set(table.labels))
        return {"other": others[0].name} if others else {}

    def write(self, script: Script, table: Table) -> None:
        other = script.table(self.other)
        different(*(pair.left for pair in self.on))
        different(*(pair.right for pair in self.on))
        keys = [table.column(pair.left).label for pair in self.on]
        names: dict[Label, Label] = {other.column(pair.right).label: pair.left for pair in self.on}
        for label in other.labels:
            if label not in names and str(label) in map(str, table.labels):
                names[label] = free(
                    f"{label} ({self.other})", [*table.labels, *other.labels, *names.values()]
                )
        names = {old: new for old, new in names.items() if old != new}
        lookup = script.let("lookup", other.name + (call(".rename", columns=names) if names else ".copy()"))
        for pair in self.on:
            self._same_type(script, table, replace(other, name=lookup), pair)
        script.add("# Without this, pandas would match missing keys with each other.")
        keyed = script.let("keyed", lookup + call(".dropna", subset=keys))
        count = free("matches", keys)
        counts = Code(f"{keyed}{call('.groupby', keys)}.size().reset_index(name={literal(count)})")
        merged = call(".merge", script.let("counts", counts), how="left", on=keys)
        matches = script.let("matches", f"{table.name}[{literal(keys)}]{merged}[{literal(count)}].fillna(0)")
        script.block(f"""
            print(f"Rows with a match in {self.other}: {{({matches} > 0).sum():,}} of {{len({matches}):,}} "
                  f"({{({matches} > 0).mean():.1%}}).")
            if ({matches} > 1).any():
                print(f"Warning: rows multiply. {{({matches} > 1).sum():,}} of them match more than one row "
                      "of {self.other}, so totals will count them more than once.")
        """)
        limit = max(MAX_JOINED_ROWS, 2 * (table.rows + other.rows))
        if table.rows * other.rows > limit:
            script.block(f"""
                if {matches}.sum() > {limit:_}:
                    raise ValueError(f"The join would make {{{matches}.sum():,.0f}} rows. Match on more columns.")
            """)
        result = script.result
        script.add(f"{result} = {table.name}{call('.merge', keyed, how=self.how, on=keys)}")
        if self.how == "outer":
            unkeyed = Code(f'{lookup}[{lookup}[{literal(keys)}].isna().any(axis="columns")]')
            script.add(f"{result} = {call('pd.concat', [Code(result), unkeyed], ignore_index=True)}")

    def _same_type(self, script: Script, table: Table, lookup: Table, pair: Match) -> None:
        left, right = table.column(pair.left), lookup.column(pair.right)
        if left.kind == right.kind == "date" and left.dtype != right.dtype:
            for column in (left, right):
                if not re.fullmatch(r"datetime64\[\w+\]", column.dtype):
                    raise InputError(
                        f"The dates are held in two ways. Use Change type to make “{column.name}” a plain date."
                    )
        if left.kind == right.kind:
            return
        values = Code(f"{lookup.name}[{literal(pair.left)}]")
        if (left.kind, right.kind) == ("text", "number"):
            script.add(f'{values} = {values}.convert_dtypes().astype("str")')
        elif (left.kind, right.kind) == ("number", "text") and self.how != "outer":
            numbers = call("pd.to_numeric", values, errors="coerce", dtype_backend="numpy_nullable")
            script.add(f"{values} = {numbers}")
        else:
            raise InputError(
                f"“{pair.left}” is of the type {KIND_NAMES[left.kind].lower()} and “{pair.right}” of the type "
                f"{KIND_NAMES[right.kind].lower()}. Match other columns, or use Change type first."
            )
        script.notes.append(f"{pair.right} of {self.other} was read as {left.kind}, to match {pair.left}.")

    def describe(self) -> str:
        return f"Join {self.table} with {self.other} on {listed([pair.left for pair in self.on])}"

    def usual_name(self) -> str:
        return "joined"
