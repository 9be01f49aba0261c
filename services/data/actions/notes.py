"""What people know of a table and its columns, which the data does not say."""

from textwrap import wrap
from typing import Annotated, Any

from pydantic import Field

from ..pycode import literal
from .base import Action, different, listed
from .fields import AskColumn, AskRows, AskText, Fields
from .script import Script
from .tables import Label, Scope, Table

Text = Annotated[str, Field(max_length=1_000)]


class ColumnNote(Fields):
    column: Annotated[Label, AskColumn("Column")]
    text: Annotated[Text, AskText("Note", "Such as: in thousands of euros, without VAT")] = ""


class Notes(Action):
    """An empty note takes the earlier one away."""

    key, group, name, icon = "notes", "Shape", "Notes for the analyst", "sticky_note_2"
    words = "note, describe, definition, document, dictionary, comment"

    about: Annotated[
        Text | None, AskText("About the table", "Such as: one row for each order line; returns are negative")
    ] = None
    columns: Annotated[
        tuple[ColumnNote, ...],
        AskRows("About its columns", ColumnNote, "Add a note on a column", optional=True),
    ] = ()

    @classmethod
    def starting_values(cls, table: Table, scope: Scope) -> dict[str, Any]:
        noted = [{"column": one.label, "text": one.meaning.note} for one in table.columns if one.meaning.note]
        return {"about": table.note, "columns": noted}

    def source(self, script: Script) -> Table:
        return script.scope.table(self.table)

    def columns_used(self) -> list[Label]:
        return [one.column for one in self.columns]

    def write(self, script: Script, table: Table) -> None:
        different(*self.columns_used())
        texts = {one.column: " ".join(one.text.split()) for one in self.columns}
        about = table.note if self.about is None else " ".join(self.about.split())
        script.table_notes[table.name] = about
        script.notes += [about] * bool(about)
        script.add(f"# Notes on {table.name}. They change no value.", *_comment(about))
        for label, text in texts.items():
            script.means(label, table.column(label).meaning.model_copy(update={"note": text}), table.name)
            if text or table.column(label).meaning.note:
                script.notes.append(f"{label}: {text}" if text else f"The note on “{label}” is removed.")
            script.add(*_comment(text and f"{literal(label)}: {text}"))

    def describe(self) -> str:
        return f"Notes on {self.table if self.about or not self.columns else listed(self.columns_used())}"


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in wrap("".join(filter(str.isprintable, text)), 100)]
