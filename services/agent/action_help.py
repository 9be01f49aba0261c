"""The click actions, put into words for a model. A form's own labels are its help, so the two cannot differ."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from ..data.actions import ACTIONS, Action, Scope, action_from, action_kind
from ..data.actions import fields as asking
from ..errors import InputError

_KINDS = {"number": "numbers", "flag": "true or false", "date": "dates", "text": "text", "other": "objects"}
_WORDS = {"string": "text", "integer": "a whole number", "number": "a number", "boolean": "true or false"}


def actions_outline() -> str:
    groups: dict[str, list[str]] = {}
    for key, kind in ACTIONS.items():
        if kind.group != "Selection" and key != "ask_model":  # Only a person may pay for that.
            groups.setdefault(kind.group, []).append(f"{key} ({kind.name})")
    return "\n".join(f"{group}: {', '.join(keys)}" for group, keys in groups.items())


def action_help(key: str) -> str:
    """Raises `InputError` for an unknown key."""
    kind = action_kind(key)
    heading = f"{key}: {kind.name}. Fields marked * are required. Leave out any other that you do not need."
    return "\n".join([heading, *_lines(kind, "")])


def asked_action(key: str, fields: Mapping[str, Any], scope: Scope) -> Action:
    """As `action_from`, and also raises `InputError` for a field that its form would have hidden and ignored."""
    action = action_from(key, fields)
    table = scope.table(action.table)
    values: dict[str, Any] = {}
    for name, ask in asking.asks(type(action)):
        value = getattr(action, name)
        if ask.applies(values):
            values[name] = value
            if isinstance(ask, asking.AskColumn) and value in table.labels:
                values[f"{name}.kind"] = table.column(value).kind
        elif name in action.model_fields_set and value != type(action).model_fields[name].default:
            raise InputError(f"Nothing ran: “{name}” applies only {_when(ask) or 'to other choices'}.")
    return action


def _lines(model: type[BaseModel], indent: str) -> Iterator[str]:
    schemas = model.model_json_schema()["properties"]
    for name, field in model.model_fields.items():
        ask = next((one for one in field.metadata if isinstance(one, asking.Ask)), None)
        if isinstance(ask, asking.Carried):
            continue
        inner = _model_in(field.annotation)
        shape = "a list of objects with" if schemas[name].get("type") == "array" else "an object with"
        facts = [
            ask.label if ask and ask.label.casefold() != name.replace("_", " ") else "",
            _when(ask),
            _default(field, ask),
            ((ask and ask.help) or "").rstrip("."),
        ]
        takes = shape if inner else _takes(ask, schemas[name])
        about = "; ".join(filter(None, facts))
        yield f"{indent}- {name}{'*' * field.is_required()}{f' ({about})' * bool(about)}: {takes}"
        if inner:
            yield from _lines(inner, indent + "  ")


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _when(ask: asking.Ask | None) -> str:
    if ask is None or ask.when is None:
        return ""
    name, values = ask.when
    if len(values) > 4:
        return ""
    return (
        f"if {name.replace('.kind', '’s type')} is {' or '.join(map(json.dumps, values))}"
        if values
        else f"with {name}"
    )


def _default(field: FieldInfo, ask: asking.Ask | None) -> str:
    if isinstance(ask, asking.AskColumn) and ask.empty:
        return f"none means {ask.empty.lower()}"
    return f"default {json.dumps(field.default)}" if not field.is_required() and field.default else ""


def _takes(ask: asking.Ask | None, schema: dict[str, Any]) -> str:
    many = schema.get("type") == "array"
    match ask:
        case asking.AskTable():
            return "a list of DataFrames' names" if many else "a DataFrame's name"
        case asking.AskColumn():
            kinds = " or ".join(_KINDS[kind] for kind in ask.kinds)
            return ("a list of columns" if many else "a column") + f" of {kinds}" * bool(kinds)
        case asking.AskChoice():
            return "a list of " * many + _options(dict(ask.options))
        case asking.AskPeriod():
            return f'a period\'s first day, as "2024-03-01", or {_options(dict(ask.others))}'
        case asking.AskGroup():
            return f"a value of {ask.of}, as text"
        case asking.AskValue():
            return "a value, as text"
    return _shape(schema)


def _options(labels: dict[str, str]) -> str:
    def says_more(key: str, label: str) -> bool:
        return key.replace("_", " ") not in label.casefold()

    return " | ".join(
        (f'"{key}"' if key.isdigit() else key) + f" ({label.lower()})" * says_more(key, label)
        for key, label in labels.items()
    )


def _shape(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return " | ".join(map(str, schema["enum"]))
    if "anyOf" in schema:
        shapes = [_shape(one) for one in schema["anyOf"] if one.get("type") != "null"]
        return " or ".join(shapes) if len(shapes) < 3 else "a value"
    if schema.get("type") == "array":
        return f"a list, each {_shape(schema['items'])}" if schema.get("items") else "a list"
    return _WORDS.get(schema.get("type", ""), "a value") + f" like {schema.get('pattern')}" * (
        "pattern" in schema
    )
