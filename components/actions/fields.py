"""Draws the widget for each field of an action, from the field's `Ask`."""

import datetime
from collections.abc import Mapping
from typing import Any

import streamlit as st

from services.data import inspection
from services.data.actions import Scope, Table
from services.data.actions.fields import (
    Ask,
    AskChoice,
    AskColumn,
    AskColumns,
    AskFlag,
    AskGroup,
    AskLines,
    AskNumber,
    AskParagraph,
    AskPeriod,
    AskRows,
    AskStatistic,
    AskTable,
    AskText,
    AskValue,
    AskValues,
    Fields,
    asks,
)
from services.data.actions.measures import usual_statistic
from services.data.actions.related import AskRelated
from services.data.actions.set_role import AskMeaning, AskOrder
from services.data.actions.tables import KIND_NAMES, Column, Label
from services.data.form_defaults import draft_row

from ..widgets.text import plain
from .comparisons import pick_group, pick_period
from .related_columns import pick_related

# Keys of this form hold a chosen column's kind, for `Ask.when`. They are not fields.
_KIND = ".kind"


class Form:
    def __init__(self, state: inspection.State, scope: Scope, table: Table) -> None:
        self.state = state
        self.scope = scope
        self.tables = {"table": table}
        """By the field that names each."""
        self.wanting: list[str] = []
        """What must be done before the action is complete."""
        self._about: Label | None = None
        """The column whose values a list's rows choose from, where they name none of their own."""

    def fields(self, model: type[Fields], start: Mapping[str, Any], key: str) -> dict[str, Any]:
        """Draws every field but the table and the result's name, and returns their values."""
        values: dict[str, Any] = {}
        asked = [(name, ask) for name, ask in asks(model) if name not in ("table", "result")]

        def draw(place: str) -> None:
            for name, ask in asked:
                if ask.place == place and ask.applies(values):
                    field = model.model_fields[name]
                    first = start.get(name, None if field.is_required() else field.default)
                    values[name] = self._field(name, ask, first, f"{key}-{name}", values, start)

        draw("main")
        draw("last")
        if any(ask.place == "labels" for _, ask in asked):
            with st.expander("Title and labels", type="compact"):
                draw("labels")
        return {name: value for name, value in values.items() if not name.endswith(_KIND)}

    def _field(
        self, name: str, ask: Ask, first: Any, key: str, values: dict[str, Any], start: Mapping[str, Any]
    ) -> Any:
        match ask:
            case AskMeaning() if values.get("column") is not None:
                column = self.tables["table"].column(values["column"])
                own = first if values["column"] == start.get("column") else None
                return _choice(ask, own or ask.now(column), f"{key}-{column.label!r}", column.kind, [])
            case AskTable():
                return self._table(name, ask, first, key)
            case AskColumn():
                chosen = self._column(ask, first, key)
                if chosen is not None and not isinstance(ask, AskColumns):
                    values[name + _KIND] = self.tables[ask.of].column(chosen).kind
                return chosen
            case AskStatistic():
                column = self.tables["table"].column(values["column"])
                kept = name in start and start.get("column") == column.label
                usual = first if kept else usual_statistic(column)
                return _choice(ask, usual, f"{key}-{column.label!r}", column.kind, self.wanting)
            case AskPeriod():
                return pick_period(self.state, self.tables["table"], ask, first, key, values)
            case AskGroup():
                own = first if values[ask.of] == start.get(ask.of) else ""
                return pick_group(self.state, self.tables["table"], ask, own, key, values[ask.of])
            case AskChoice():
                return _choice(ask, first, key, values.get("column" + _KIND), self.wanting)
            case AskText():
                return self._text(ask, first or "", key)
            case AskParagraph():
                return st.text_area(ask.label, first or "", key=key, placeholder=ask.placeholder)
            case AskLines():
                lines = st.text_area(ask.label, "\n".join(first or ()), key=key).splitlines()
                if not any(map(str.strip, lines)):
                    self.wanting.append(f"Fill in “{ask.label}”.")
                return [line.strip() for line in lines if line.strip()]
            case AskNumber():
                return _number(ask, first, key)
            case AskFlag():
                return st.checkbox(ask.label, bool(first), key=key, help=ask.help)
            case AskRelated():
                chosen, wanting = pick_related(self.state, self.scope, self.tables["table"], first or (), key)
                self.wanting += filter(None, [wanting])
                return chosen
            case AskRows():
                self._about = values.get("column")
                kept = self._about is None or self._about == start.get("column")
                return self._rows(
                    ask, (kept and first) or (), f"{key}-{self._about!r}" if self._about else key
                )
            case AskValues() if "column" not in values and self._about is not None:
                return self._values(ask, self.tables["table"].column(self._about), first, key)
            case AskOrder() if values.get("column" + _KIND) != "text":
                return ()
            case AskValue() | AskValues() if values.get("column") is not None:
                column = self.tables["table"].column(values["column"])
                pick = self._values if isinstance(ask, AskValues) else self._value
                own = first if values["column"] == start.get("column") else None
                return pick(ask, column, own, f"{key}-{column.label!r}")
        return first

    def _table(self, name: str, ask: AskTable, first: Any, key: str) -> Any:
        names = [other for other in self.scope.tables if other != self.tables["table"].name]
        if ask.many:
            chosen: Any = st.multiselect(
                ask.label, names, [one for one in first or () if one in names], key=key
            )
        else:
            chosen = st.selectbox(ask.label, names, names.index(first) if first in names else 0, key=key)
            if chosen:
                self.tables[name] = self.scope.table(chosen)
        if not chosen:
            self.wanting.append(
                "Choose another table." if names else "This needs a second table. Add data first."
            )
        return chosen

    def _column(self, ask: AskColumn, first: Any, key: str) -> Any:
        if ask.of not in self.tables:
            return None
        columns = self.tables[ask.of].columns
        labels = [column.label for column in columns if not ask.kinds or column.kind in ask.kinds]
        chosen: Any
        # A reopened step must not slip to another column because its own has gone.
        named = list(first or ()) if isinstance(ask, AskColumns) else [first] * (first is not None)
        gone = [label for label in named if label not in labels]
        if gone:
            st.caption(plain(f"No longer there, or of another type: {', '.join(map(str, gone))}"))
        if isinstance(ask, AskColumns):
            start = [label for label in first or () if label in labels]
            hint = ask.empty or "Choose columns"
            chosen = st.multiselect(
                ask.label, labels, start, key=key, help=ask.help, placeholder=hint, wrap=True
            )
        else:
            options = [None, *labels] if ask.empty else [*labels]
            chosen = st.selectbox(
                ask.label,
                range(len(options)),
                options.index(first) if first in options else None if gone else 0,
                format_func=lambda position: str(
                    ask.empty if options[position] is None else options[position]
                ),
                key=key,
                help=ask.help,
            )
            if chosen is None and gone:
                self.wanting.append(f"Choose a column for “{ask.label}”.")
            chosen = None if chosen is None else options[chosen]
        if not ask.empty and not labels:
            kinds = " or ".join(KIND_NAMES[kind].lower() for kind in ask.kinds) or "any"
            self.wanting.append(f"This needs a column of the type {kinds}. Change type can make one.")
        elif not ask.empty and chosen == []:
            self.wanting.append(f"Choose at least one column for “{ask.label}”.")
        return chosen

    def _text(self, ask: AskText, first: str, key: str) -> str:
        if ask.language:
            box = st.container(key=f"code-box-{ask.language}")
            text = box.text_area(ask.label, first, height=220, key=key, help=ask.help and plain(ask.help))
        else:
            hint = ask.help and plain(ask.help)
            text = st.text_input(ask.label, first, key=key, help=hint, placeholder=ask.placeholder)
        if ask.required and not text:
            self.wanting.append(f"Fill in “{ask.label}”.")
        return text or ""

    def _value(self, ask: Ask, column: Column, first: Any, key: str) -> Any:
        value: object
        day = _day(first) if first else _day(column.examples[0][:10] if column.examples else "")
        if column.kind == "date" and (day or not first):
            earliest, latest = datetime.date(1000, 1, 1), datetime.date(9999, 12, 31)
            value = st.date_input(ask.label, day, earliest, latest, key=key, format="YYYY-MM-DD")
        elif column.kind == "flag":
            value = st.selectbox(ask.label, ["True", "False"], int(first == "False"), key=key)
        else:
            hint = f"Such as {column.examples[0].strip(chr(39))}" if column.examples else None
            value = st.text_input(ask.label, first or "", key=key, placeholder=hint)
        if not value:
            self.wanting.append(f"Give a value for “{column.name}”.")
        return str(value or "")

    def _values(self, ask: Ask, column: Column, first: Any, key: str) -> Any:
        with st.spinner("Reading the values"):
            found = inspection.common_values(self.state, self.tables["table"], column.label)
        counts, more = dict(found.counts), found.distinct > len(found.counts)
        chosen = st.multiselect(
            ask.label,
            list(dict.fromkeys([*counts, *(first or ())])),
            list(first or ()),
            format_func=lambda value: f"{value}  ({counts[value]:,})" if value in counts else str(value),
            key=key,
            placeholder="Choose values",
            accept_new_options=more and column.kind == "text",
            wrap=True,
        )
        if more:
            other = "Type any other." if column.kind == "text" else "“equals” takes any other."
            st.caption(f"The {len(counts):,} most common of {found.distinct:,} values are listed. {other}")
        if not chosen and not isinstance(ask, AskOrder):
            self.wanting.append(f"Choose values of “{column.name}”.")
        return chosen

    def _rows(self, ask: AskRows, first: Any, key: str) -> list[dict[str, Any]]:
        other = self.tables.get("other")
        key = f"{key}-{other and other.name}"
        numbers: list[int] = st.session_state.setdefault(key, list(range(len(first) or not ask.optional)))
        usual = draft_row(ask.row, self.tables["table"], other)
        rows = []
        if numbers:
            st.caption(ask.label)
        for number in numbers:
            with st.container(border=True):
                rows.append(
                    self.fields(ask.row, first[number] if number < len(first) else usual, f"{key}-{number}")
                )
                if len(numbers) > 1 or ask.optional:
                    st.button(
                        "Remove",
                        key=f"{key}-{number}-remove",
                        icon=":material/close:",
                        type="tertiary",
                        on_click=numbers.remove,
                        args=(number,),
                    )
        st.button(
            ask.add,
            key=f"{key}-add",
            icon=":material/add:",
            type="tertiary",
            on_click=numbers.append,
            args=(max([*numbers, len(first) - 1]) + 1,),
        )
        return rows


def _choice(ask: AskChoice, first: Any, key: str, kind: str | None, wanting: list[str]) -> Any:
    suits = ask.kinds or {}
    options = [option for option in ask.options if option not in suits or kind in suits[option]]
    if ask.many:
        chosen = st.multiselect(ask.label, options, list(first), ask.options.__getitem__, key=key, wrap=True)
        if not chosen:
            wanting.append(f"Choose at least one for “{ask.label}”.")
        return chosen
    start = options.index(first) if first in options else 0
    key = f"{key}-{kind}" if suits else key
    return st.selectbox(ask.label, options, start, ask.options.__getitem__, key=key, help=ask.help)


def _number(ask: AskNumber, first: Any, key: str) -> Any:
    if ask.whole:
        low, high = (None if bound is None else int(bound) for bound in (ask.low, ask.high))
        return st.number_input(ask.label, low, high, int(first), key=key, help=ask.help)
    bound = None if ask.low is None else float(ask.low)
    return (
        st.number_input(ask.label, bound, value=first, format="%g", key=key, placeholder="Automatic") or None
    )


def _day(text: str) -> datetime.date | None:
    try:
        return max(datetime.date.fromisoformat(text), datetime.date(1000, 1, 1))
    except ValueError:
        return None
