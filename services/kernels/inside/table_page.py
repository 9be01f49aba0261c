"""Some rows of a table as CSV, for an assistant to read."""

from .peek import frame_called
from .tables import counts_rows, label_text


def page(name: str, start: int, rows: int, columns: list[str] | None, room: int) -> str:
    """Fewer rows are given where they would pass `room` characters. The first line says which they are."""
    frame = frame_called(name)
    labels = list(map(label_text, frame.columns))
    if unknown := [one for one in columns or () if one not in labels]:
        raise ValueError(f"{name} has no column {', '.join(map(repr, unknown))}. It has: {', '.join(labels)}")
    if start >= max(len(frame), 1):
        raise ValueError(f"{name} has {len(frame):,} rows, so none is at {start:,}. The first is at 0.")
    kept = [at for at, label in enumerate(labels) if not columns or label in columns]
    part = frame.iloc[start : start + rows, kept].set_axis([labels[at] for at in kept], axis="columns")
    numbered = counts_rows(frame.index)
    while len(text := part.to_csv(index=not numbered, lineterminator="\n")) > room and len(part) > 1:
        part = part.iloc[: max(min(len(part) * room // len(text), len(part) - 1), 1)]
    end = start + len(part)
    more = f". Continue with start={end}" * (end < len(frame))
    size = f"{len(part):,} of {len(frame):,} rows from position {start}, {len(kept)} of {len(labels)} columns"
    return f"[{name}: {size}{more}]\n{text}"
