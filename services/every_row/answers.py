"""The answers that have been paid for, and the Parquet file that a step reads them from."""

import io
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from ..data.actions.ask_model import ANSWERED, AskModel
from ..errors import StorageError
from ..store import events as ev
from ..store.blobs import Blobs
from ..store.log import EVENTS, SESSIONS, Log
from .prompt import FAILED, NO_FIT, REFUSED, UNUSABLE, Reading, read_reply

_ENDINGS: dict[str, ev.Ending] = {REFUSED: "refused", UNUSABLE: "truncated", FAILED: "failed"}


@dataclass(frozen=True)
class Known:
    reading: Reading
    reply: str
    call: ev.ModelCall | None = None

    @property
    def settled(self) -> bool:
        """Asking again could only change an answer that steps may already rely on."""
        return self.reading.outcome in (ANSWERED, NO_FIT)


def known_answers(log: Log, action: AskModel, earlier: ev.StoredFile | None) -> dict[str, Known]:
    """By value: those in the step's `earlier` file, then this session's, then those of its branches and refreshes."""
    known = dict(stored_answers(log.blobs, action, earlier))
    for one in _calls(log, action.question):
        old, new = known.get(one.value), Known(read_reply(action, one.ending, one.reply), one.reply, one.call)
        same = old is not None and old.reply == new.reply and old.reading == new.reading
        if one.ending != "stopped" and (old is None or same or not (old.settled or one.ending == "failed")):
            known[one.value] = new
    return known


def stored_answers(blobs: Blobs, action: AskModel, file: ev.StoredFile | None) -> Iterator[tuple[str, Known]]:
    """None, if the file answers another question. Replies are read afresh, as an imported file could hold anything."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    if file is None or file.path != action.reading(file.blob).answers:
        return
    try:
        schema = pa.schema(dict.fromkeys(("text", "outcome", "reply"), pa.string()))
        table = pq.read_table(io.BytesIO(blobs.read(file.blob)), columns=schema.names).cast(schema)
    except (pa.ArrowException, OSError):
        raise StorageError("This step's stored answers cannot be read.") from None
    for row in table.drop_null().to_pylist():
        reading = read_reply(action, _ENDINGS.get(row["outcome"], "complete"), row["reply"])
        yield row["text"], Known(reading, row["reply"])


def store(
    blobs: Blobs, action: AskModel, known: Mapping[str, Known], values: Collection[str]
) -> ev.StoredFile:
    """What is known of those values."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {"text": pa.string(), "number": pa.float64(), "date": pa.timestamp("us"), "flag": pa.bool_()}
    texts = sorted(known.keys() & values)
    rows = [known[text] for text in texts]
    columns = {"text": pa.array(texts, pa.string())}
    for position, (name, kind) in enumerate(action.outputs.items()):
        answers = [one.reading.values[position] if one.reading.values else None for one in rows]
        columns[name] = pa.array(answers, types[kind])
    columns["outcome"] = pa.array([one.reading.outcome for one in rows], pa.string())
    columns["reply"] = pa.array([one.reply for one in rows], pa.string())
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    blob = blobs.put(file.getvalue())
    return ev.StoredFile(path=action.reading(blob).answers, blob=blob, size=len(file.getvalue()))


def _calls(log: Log, question: str) -> list[ev.ValueAnswered]:
    query = (
        sa.select(EVENTS.c.payload)
        .join(SESSIONS, SESSIONS.c.id == EVENTS.c.session_id)
        .where(SESSIONS.c.owner == log.row.owner, SESSIONS.c.family == log.row.family)
        .where(EVENTS.c.kind == ev.ValueAnswered.kind, EVENTS.c.payload.contains(question))
        .order_by(SESSIONS.c.id != log.id, EVENTS.c.at, EVENTS.c.seq)
    )
    with log.database.transaction() as connection:
        calls = map(ev.ValueAnswered.model_validate_json, connection.scalars(query).all())
    return [one for one in calls if one.question == question]
