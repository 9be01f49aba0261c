"""Actions on columns of text."""

from typing import Annotated, Literal

from pydantic import Field

from ...errors import InputError
from ..pycode import call, chain, free, literal
from .base import TableAction, listed
from .fields import TEXT, AskChoice, AskColumn, AskColumns, AskFlag, AskNumber, AskText
from .script import Script
from .tables import Label, Table

_CASES = {"keep": "Leave as it is", "lower": "lower case", "upper": "UPPER CASE", "title": "Title Case"}


class CleanText(TableAction):
    key, group, name, icon = "clean_text", "Shape", "Clean text", "cleaning_services"
    words = "clean, trim, space, whitespace, lowercase, uppercase, case, replace, typo, spelling"

    columns: Annotated[tuple[Label, ...], Field(min_length=1), AskColumns("Columns", TEXT, start="category")]
    trim: Annotated[bool, AskFlag("Remove extra spaces")] = True
    case: Annotated[Literal["keep", "lower", "upper", "title"], AskChoice("Letters", _CASES)] = "keep"
    find: Annotated[str, AskText("Find", "Nothing", help="Exactly this text, not a pattern.")] = ""
    replacement: Annotated[str, AskText("Replace with", "Nothing")] = ""

    def write(self, script: Script, table: Table) -> None:
        steps: list[str] = (
            [call(".str.replace", self.find, self.replacement, regex=False)] if self.find else []
        )
        # Splitting knows every kind of space, such as the no-break one that exports are full of.
        steps += ['.map(lambda text: " ".join(text.split()), na_action="ignore").astype("str")'] * self.trim
        steps += [f".str.{self.case}()"] * (self.case != "keep")
        if not steps:
            raise InputError("Choose at least one way to clean the text.")
        result = script.copy(table)
        for label in self.columns:
            script.add(f"{result.values(label, 'text')} = {chain(result.text(label), *steps)}")

    def describe(self) -> str:
        return f"Clean the text of {listed(self.columns)}"


class SplitText(TableAction):
    key, group, name, icon = "split_text", "Shape", "Split text", "call_split"
    words = "split, separate, delimiter, first name, last name, text to columns"

    column: Annotated[Label, AskColumn("Column", TEXT)]
    separator: Annotated[str, AskText("Split at", "Spaces")] = ""
    parts: Annotated[
        int, Field(ge=2, le=20), AskNumber("Parts", 2, 20, help="The last part keeps all that is left.")
    ] = 2

    def write(self, script: Script, table: Table) -> None:
        table.column(self.column, "text")
        at = {"pat": self.separator, "regex": False} if self.separator else {}
        parts = script.let(
            "parts", table.text(self.column) + call(".str.split", **at, n=self.parts - 1, expand=True)
        )
        script.add(f'{parts} = {parts}.reindex(columns=range({self.parts})).astype("str")')
        result, taken = script.copy(table).name, table.labels
        for position in range(self.parts):
            taken.append(free(f"{self.column} {position + 1}", taken))
            script.add(f"{result}[{literal(taken[-1])}] = {parts}[{position}].str.strip()")

    def describe(self) -> str:
        return f"Split {self.column} into {self.parts} columns"
