"""Databases, put into words for a model, within a bounded size."""

import re
from collections.abc import Iterator, Sequence

from ..sources.databases.engines import Engine
from ..sources.databases.schemas import Column, Match, Schema, Table
from ..wording import counted, shortened

FOUND_CHARACTERS = 6_000
TABLES_IN_FULL = 6
COMMENT_CHARACTERS = 120
_PLAIN = re.compile(r"[a-z_][a-z0-9_]*")


def schema_text(name: str, engine: Engine, schema: Schema, limit: int) -> str:
    """All of a small one. Of a larger, as many of its tables' names as fit, the largest first."""
    heading = f"Database {name!r}: {engine.title}, {counted(len(schema.tables), 'table')}"
    whole, size = [], 0
    for table in schema.tables.values():
        whole.append(table_text(table, engine, table.columns))
        if (size := size + len(whole[-1])) > limit:
            break
    else:
        return "\n".join([heading, *whole])
    tables = sorted(schema.tables.values(), key=lambda one: -(one.rows or 0))
    names = list(_within([_name_of(one, engine) for one in tables], limit // 2))
    more = f", and {len(tables) - len(names):,} more" * (len(names) < len(tables))
    return f"{heading}. Their columns and keys are not listed: use find_data.\n{', '.join(names)}{more}"


def table_text(table: Table, engine: Engine, columns: Sequence[Column]) -> str:
    def names(own: Sequence[str]) -> str:
        return ", ".join(_quoted(one, engine) for one in own)

    facts = [
        "view" * table.is_view,
        f"about {table.rows:,} rows" if table.rows else "",
        _comment(table.comment),
    ]
    about = f" ({'; '.join(filter(None, facts))})" * any(facts)
    listed = [
        f"{_quoted(one.name, engine)} {shortened(one.type, 80)}{f' /* {_comment(one.comment)} */' * bool(one.comment)}"
        for one in columns
    ]
    listed += [f"and {len(table.columns) - len(columns):,} more columns"] * (
        len(columns) < len(table.columns)
    )
    keys = [f"primary key ({names(table.primary)})"] * bool(table.primary)
    for key in table.keys[:20]:
        other = ".".join(_quoted(part, engine) for part in key.table.split(".", 1))
        keys.append(f"({names(key.columns)}) references {other} ({names(key.targets)})")
    return f"- {_name_of(table, engine)}{about}: {'; '.join([', '.join(listed), *keys])}"


def matches_text(name: str, engine: Engine, matches: Sequence[Match], limit: int) -> str:
    """The best few with their columns, those that were searched for first, and then the names of others."""
    best, lines = (
        [one for one in matches if one.whole] or matches,
        [f"In the database {name!r}, for run_sql:"],
    )
    shown = best[:TABLES_IN_FULL]
    for match in shown:
        columns = list(dict.fromkeys([*match.columns, *match.table.columns]))
        texts = [f"{one.name} {one.type} {_comment(one.comment)}" for one in columns]
        count = len(list(_within(texts, limit * 2 // 3 // len(shown)))) or 1
        lines.append(
            table_text(match.table, engine, match.table.columns if count == len(columns) else columns[:count])
        )
    if others := [_name_of(one.table, engine) for one in best[TABLES_IN_FULL:]]:
        names = list(_within(others, limit // 6))
        lines.append(
            f"{counted(len(others), 'more table')} match, such as {', '.join(names)}. Add a word to narrow it."
        )
    return "\n".join(lines)


def _within(texts: Sequence[str], limit: int) -> Iterator[str]:
    for text in texts:
        if (limit := limit - len(text) - 4) < 0:
            return
        yield text


def _comment(text: str) -> str:
    return shortened(text.replace("*/", ""), COMMENT_CHARACTERS)


def _quoted(name: str, engine: Engine) -> str:
    from sqlglot import exp

    reserved = name in ("order", "group", "user", "table", "select", "from", "to", "end", "key", "desc")
    return (
        name if _PLAIN.fullmatch(name) and not reserved else exp.to_identifier(name, True).sql(engine.grammar)
    )


def _name_of(table: Table, engine: Engine) -> str:
    return ".".join(_quoted(part, engine) for part in (table.schema, table.name) if part)
