"""Notes and roles that were given to an earlier file with the same columns.

A preference lists the sessions to look in, by the file's columns. The notes are read from those sessions' logs,
so one that was undone, edited or deleted is not offered.
"""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from ..errors import NotFoundError
from ..session.session import Session
from ..session.variables import variables_of
from ..store import events as ev
from .actions import Action, Table, action_of, scope_of
from .actions.notes import ColumnNote, Notes
from .actions.set_role import SetRole
from .actions.tables import Column
from .names import column_key

PREFERENCE = "noted-columns"
MOST_FILES = 500
MOST_SESSIONS = 5
_remembering = threading.Lock()


@dataclass(frozen=True)
class EarlierNotes:
    source: str
    """The earlier file, or the database."""
    notes: Notes | None
    roles: tuple[SetRole, ...]

    @property
    def actions(self) -> list[Action]:
        return [*self.roles, *filter(None, [self.notes])]


def remember(session: Session, action: Action) -> None:
    """Lists the session, if the action gives notes or a role."""
    if not isinstance(action, Notes | SetRole):
        return
    with _remembering:
        known: dict[str, list[str]] = session.owner.preference(PREFERENCE, {})
        for _, table in _loads(session.log.line):
            others = [one for one in known.pop(_signature(table), []) if one != session.id]
            known[_signature(table)] = [session.id, *others][:MOST_SESSIONS]
        session.owner.set_preference(PREFERENCE, dict(list(known.items())[-MOST_FILES:]))


def earlier_notes(session: Session, name: str) -> EarlierNotes | None:
    """For the loaded table of that name, unless it has been given notes or roles of its own."""
    line, now = session.log.line, session.variables.get(name)
    own = next((pair for pair in reversed(list(_loads(line))) if pair[1].name == name), None)
    if own is None or now is None or not now.is_table or any(_said(line, own[0].seq, name)):
        return None
    table = scope_of([now]).tables.get(name)
    for other in session.owner.preference(PREFERENCE, {}).get(signature := _signature(own[1]), ()):
        with suppress(NotFoundError):
            theirs = session.owner.log(other).line
            for load, loaded in reversed(list(_loads(theirs))):
                alike = load is not own[0] and _signature(loaded) == signature
                if table and alike and (found := _for(table, load, loaded.name, theirs)):
                    return found
    return None


def _for(table: Table, load: ev.Event[ev.Cell], name: str, line: ev.Line) -> EarlierNotes | None:
    said = list(_said(line, load.seq, name))
    labels = {column_key(one.name): one for one in table.columns}
    abouts = [one.about for one in said if isinstance(one, Notes) and one.about is not None]
    texts = {
        column_key(str(note.column)): note.text
        for one in said
        if isinstance(one, Notes)
        for note in one.columns
    }
    columns = tuple(
        ColumnNote(column=labels[key].label, text=text)
        for key, text in texts.items()
        if text and key in labels
    )
    kinds = {column_key(one.name): one.kind for one in _columns_of(line, name)}
    last = {column_key(str(one.column)): one for one in said if isinstance(one, SetRole)}
    roles = tuple(
        role.model_copy(update={"table": table.name, "column": labels[key].label, "result": ""})
        for key, role in last.items()
        if key in labels and kinds.get(key, labels[key].kind) == labels[key].kind
    )
    source = load.body.query.source if load.body.query else (load.body.recipe or {}).get("file", name)
    about = abouts[-1] if abouts else ""
    notes = Notes(table=table.name, about=about, columns=columns) if about or columns else None
    return EarlierNotes(str(source), notes, roles) if notes or roles else None


def _columns_of(line: ev.Line, name: str) -> Iterator[Column]:
    if table := scope_of(variables_of(line).values()).tables.get(name):
        yield from table.columns


def _said(line: ev.Line, after: int, name: str) -> Iterator[Notes | SetRole]:
    for event in ev.of_kind(line, ev.Cell):
        cell = event.body
        if (
            event.seq > after
            and cell.origin == "click"
            and (cell.recipe or {}).get("action") in (Notes.key, SetRole.key)
        ):
            action = action_of(cell.recipe)
            if isinstance(action, Notes | SetRole) and action.table == name:
                yield action


def _loads(line: ev.Line) -> Iterator[tuple[ev.Event[ev.Cell], ev.Variable]]:
    for event in ev.of_kind(line, ev.Cell):
        if event.body.origin == "load":
            yield from ((event, one) for one in event.body.changed if one.is_table and one.columns)


def _signature(table: ev.Variable) -> str:
    names = sorted(column_key(one.name) for one in table.columns)
    return hashlib.sha256(repr(names).encode()).hexdigest()[:20]
