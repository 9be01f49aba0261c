"""A model's answer for every row. The calls are made by `every_row`, and this cell only reads what they stored."""

import hashlib
import json
from typing import Annotated, Any, Literal, Self

from ...errors import InputError
from ...store.events import WARNING, Meaning
from ..pycode import call, literal
from .base import TableAction, listed, new_column
from .fields import TEXT, AskChoice, AskColumn, AskLines, AskParagraph, AskRows, AskText, Fields
from .script import Script
from .tables import Label, Scope, Table

ANSWERED, NOT_ASKED = "answered", "not asked yet"
NO_ANSWER = "The model has given no answer"
DetailKind = Literal["text", "number", "date", "flag"]

_WAYS = {"classify": "Classify it", "extract": "Extract fields from it", "rewrite": "Rewrite it"}
_KINDS = {"text": "Text", "number": "Number", "date": "Date", "flag": "Yes or no"}


class Detail(Fields):
    name: Annotated[str, AskText("Field", "Such as product", required=True)]
    kind: Annotated[DetailKind, AskChoice("Type", _KINDS)] = "text"


class AskModel(TableAction):
    key, group, name, icon = "ask_model", "Shape", "Ask a model about each row", "auto_awesome"
    words = "classify, categorise, categorize, sentiment, translate, rewrite, llm"

    column: Annotated[Label, AskColumn("Column of text", TEXT)]
    how: Annotated[Literal["classify", "extract", "rewrite"], AskChoice("What to do", _WAYS)] = "classify"
    labels: Annotated[tuple[str, ...], AskLines("Labels, one to a line", when=("how", ("classify",)))] = ()
    extract: Annotated[
        tuple[Detail, ...], AskRows("Fields", Detail, "Add a field", when=("how", ("extract",)))
    ] = ()
    instructions: Annotated[
        str, AskParagraph("Instructions", "What the text is, and how to decide or what to write")
    ] = ""
    into: Annotated[
        str, AskText("Name of the new column", "Automatic", when=("how", ("classify", "rewrite")))
    ] = ""
    model: str = ""
    answers: str = ""
    """The path of the stored answers. It names the question that they answer."""

    @classmethod
    def starting_values(cls, table: Table, scope: Scope) -> dict[str, Any]:
        texts = [one for one in table.columns if one.kind == "text"]
        wordiest = max(texts, key=lambda one: sum(map(len, one.examples)), default=None)
        return {"column": wordiest.label} if wordiest else {}

    @property
    def question(self) -> str:
        """Answers are shared by steps for which this is the same. It is stored, so its parts must not change."""
        asked = {"classify": self.labels, "extract": [(one.name, one.kind) for one in self.extract]}
        parts = [self.model, self.how, asked.get(self.how), self.instructions.strip()]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    @property
    def outputs(self) -> dict[str, DetailKind]:
        """The columns of the stored answers that become the table's."""
        if self.how == "extract":
            return {f"answer: {one.name}": one.kind for one in self.extract}
        return {"answer": "text"}

    def reading(self, blob: str) -> Self:
        return self.model_copy(update={"answers": f"answers/{self.question}-{blob[:10]}.parquet"})

    def new_columns(self, table: Table) -> list[str]:
        """Raises `InputError` if the question is incomplete, or a name is taken."""
        table.column(self.column, "text")
        if self.how == "rewrite":
            if not self.instructions.strip():
                raise InputError("Say in the instructions how the text is to be rewritten.")
            return [new_column(table, self.into, f"{self.column} rewritten")]
        if self.how == "classify":
            _require_different(self.labels, "label", least=2)
            return [new_column(table, self.into, f"{self.column} label")]
        _require_different(tuple(one.name for one in self.extract), "field", least=1)
        return [new_column(table, one.name, "") for one in self.extract]

    def write(self, script: Script, table: Table) -> None:
        names = self.new_columns(table)
        if not self.answers.startswith(f"answers/{self.question}-"):
            raise InputError(
                "No answers to this question are stored, and a model is never called unasked. "
                "From Python, use ask_model for a new step, and ask_again to change one."
            )
        script.add("# A model's stored answers, one for each distinct text. Nothing is called here.")
        texts = script.let("texts", table.text(self.column))
        found = script.let("answers", call("pd.read_parquet", self.answers))
        script.add(f'{found} = {found}.set_index("text").reindex({texts})')
        result = script.copy(table).name
        for name, (stored, kind) in zip(names, self.outputs.items(), strict=True):
            typed = '.astype("boolean")' * (kind == "flag")
            script.add(f"{result}[{literal(name)}] = {found}[{literal(stored)}]{typed}.array")
        has_text = f'({texts}.fillna("").str.strip() != "").to_numpy(bool)'
        outcomes = script.let("outcomes", f'{found}["outcome"][{has_text}].fillna({literal(NOT_ASKED)})')
        gaps = script.let("gaps", f"{outcomes}[{outcomes} != {literal(ANSWERED)}].value_counts()")
        quoted = listed([f"“{name}”" for name in names])
        # On one line, since only the first line of what is printed would count as the warning.
        missing = " ".join(f"so {quoted} {'are' if names[1:] else 'is'} missing there:".split())
        script.block(f"""
            if len({gaps}):
                print(
                    f"{WARNING}{NO_ANSWER} for {{{gaps}.sum():,}} of the {{len({outcomes}):,}} rows with text,",
                    {literal(missing)},
                    ", ".join(f"{{count:,}} {{why}}" for why, count in {gaps}.items()) + ".",
                )
        """)
        if self.how == "classify":
            script.means(names[0], Meaning(role="category", order=self.labels))
        script.notes.append(
            f"The model {self.model} wrote {quoted}, and can be wrong."
            + " A field that a text does not give is missing." * (self.how == "extract")
        )

    def describe(self) -> str:
        if self.how == "extract":
            return f"Extract {listed([one.name for one in self.extract])} from {self.column} with a model"
        return f"{self.how.capitalize()} {self.column} with a model"


def _require_different(names: tuple[str, ...], noun: str, *, least: int) -> None:
    folded = [name.strip().casefold() for name in names]
    if len(names) < least:
        raise InputError(f"Give at least {'two ' + noun + 's' if least > 1 else 'one ' + noun}.")
    if "" in folded:
        raise InputError(f"A {noun} cannot be blank.")
    for name in (name for name, plain in zip(names, folded, strict=True) if folded.count(plain) > 1):
        raise InputError(f"The {noun} “{name}” is there twice. Case does not tell {noun}s apart.")
