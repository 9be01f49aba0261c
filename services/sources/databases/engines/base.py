"""What differs from one kind of database to another. This one serves any, through its driver's standard interface."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar

import sqlalchemy as sa

from ....store.events import ValueKind

CONNECT_SECONDS = 10
Parameters = Mapping[str, object] | Sequence[object] | None
Sizes = dict[tuple[str, str], int | None]


@dataclass(frozen=True)
class Field:
    """A column of a result."""

    name: str
    kind: ValueKind | None = None
    """None if only its values can tell. With one, decimals, dates and durations may come as the server's text."""
    computed: bool = True
    """False if it is known to be a table's column, or to have a declared scale."""
    caution: str = ""
    """What is amiss with its values, to follow its name in a warning."""


@dataclass(frozen=True)
class Engine:
    title: str
    grammar: str = ""
    """sqlglot's name for its SQL."""
    driver: str = ""
    """The one that a plain URL gets, if not SQLAlchemy's own choice."""
    extra: str = ""
    """The one of Notewright's that installs its driver."""
    port: int | None = None
    read_only: str = ""
    """The statement that makes a transaction read-only."""
    sizes_query: str = ""
    """Gives the schema, the name and the estimated rows of each table that is worth listing."""
    periods: ClassVar[Mapping[str, str]] = {}
    """SQL for the first day of a date's period, where sqlglot's own will not do. `{}` is the date."""

    def connect_arguments(self, url: sa.URL, *, confined: bool) -> dict[str, Any]:
        """A `confined` connection is a team member's own, and may use no credentials of this machine."""
        return {}

    def begin(self, raw: Any, seconds: float) -> None:
        """Starts a transaction that can only read, as far as the database has one. It is never committed."""
        if self.read_only:
            raw.cursor().execute(self.read_only)

    def is_workspace(self, raw: Any) -> bool:
        """Whether it is a database that Notewright keeps its own users' work in."""
        return False

    def run(
        self, raw: Any, cursor: Any, sql: str, parameters: Parameters
    ) -> tuple[list[Field], Iterator[Any]]:
        """The columns, and the rows as they arrive."""
        cursor.execute(sql, *[parameters] * (parameters is not None))
        rows = chain.from_iterable(iter(lambda: list(cursor.fetchmany(200)), []))
        return [Field(str(one[0])) for one in cursor.description], rows

    def cursor(self, raw: Any) -> Any:
        return raw.cursor()

    def abandon(self, cursor: Any) -> None:
        """Before the connection is cut, with rows of a result perhaps still unread."""

    def worded(self, error: str) -> str:
        """Without what Notewright put around the user's query."""
        return error

    def cancel(self, raw: Any, cursor: Any, connect: Callable[[], Any]) -> None:
        """From another thread: has the server stop work on it. `connect` gives a second connection."""
        for holder, method in ((raw, "interrupt"), (raw, "cancel"), (cursor, "cancel")):
            with suppress(AttributeError):
                getattr(holder, method)()
                return

    def schemas(self, inspector: sa.Inspector, url: sa.URL) -> list[str | None]:
        """Those to list. None is the one that a plain name is looked up in."""
        own = ("information_schema", "sys", "guest", "system", str(inspector.default_schema_name).lower())
        others = [one for one in inspector.get_schema_names() if one.lower() not in own]
        return [None, *(one for one in others if not one.startswith(("pg_", "db_")))]
