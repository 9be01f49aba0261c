"""Where the table starts in a grid of cells, and what its columns are called."""

import itertools
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from statistics import median_high

from ...wording import counted
from .cells import CURRENCY, UNIT, CellKind, kind_of
from .choices import Choices, Note, Option, Unreadable
from .wording import listed, quoted

ROWS_SEEN = 300
_COLUMNS_SEEN = 60
_MOST_ROWS_OF_DETAILS = 25
_UNITS = re.compile(
    rf"[(\[].*[)\]]|%|#|-|(?:in )?(?:{CURRENCY}|{UNIT})(?: ?(?:m|k|bn|'?000s?))?|\S{{1,5}}/\S{{1,5}}"
    r"|[kMm]?(?:V|A|Pa|Hz|N|J|K)|units?|count|pieces|years|(?i:[ymd]{2,4}[-/.][ymd]{2}[-/.][ymd]{2,4})"
)


@dataclass(frozen=True)
class Layout:
    header_row: int | None
    """The index of the row of names."""
    first_row: int
    """The index of the first row of data."""
    labels: list[str]
    """Empty where a column has no name."""
    notes: tuple[Note, ...]
    names_from: range = range(0)
    """The indexes of the rows that the names are made of."""

    @property
    def found(self) -> dict[str, int]:
        """The `Choices` that would give these names."""
        if not self.names_from:
            return {"header_row": 0}
        return _header_at(self.names_from.start, len(self.names_from))

    def names(self, width: int) -> list[str]:
        """Every column gets a name of its own."""
        labels = [*self.labels, *[""] * width][:width]
        given, used, names = set(labels), set[str](), []
        repeats = Counter[str]()
        for position, label in enumerate(labels, 1):
            name = stem = label or f"column_{position}"
            while name in used or (name != label and name in given):
                repeats[stem] += 1
                name = f"{stem}_{repeats[stem] + 1}"
            used.add(name)
            names.append(name)
        return names


class _Grid:
    def __init__(self, rows: list[list[str]]) -> None:
        self.rows = rows
        self.used = [index for index, row in enumerate(rows) if any(row)]
        if not self.used:
            raise Unreadable("is empty: none of its cells holds a value.")
        self.filled = [sum(map(bool, row)) for row in rows]
        self.extent = [max((at + 1 for at, cell in enumerate(row) if cell), default=0) for row in rows]
        later = self.used[len(self.used) // 2 :]
        later = [index for index in later if self.filled[index] > 1] or later
        self.usual = median_high(self.filled[index] for index in later)
        self.width = median_high(self.extent[index] for index in later)
        self.kinds = [[kind_of(cell) for cell in row[:_COLUMNS_SEEN]] for row in rows]
        self.typed: dict[int, CellKind] = {}
        for at in range(min(max(self.extent), _COLUMNS_SEEN)):
            seen = Counter(self.kind(index, at) for index in later)
            for kind in ("number", "date"):
                if seen[kind] and seen[kind] >= 0.75 * (seen["number"] + seen["date"] + seen["text"]):
                    self.typed[at] = kind

    def kind(self, index: int, at: int) -> CellKind:
        return self.kinds[index][at] if at < len(self.kinds[index]) else "empty"

    def words_over_values(self, index: int) -> list[str]:
        """The row's words that stand in columns of numbers or dates."""
        return [self.rows[index][at] for at in self.typed if self.kind(index, at) == "text"]

    def is_data(self, index: int) -> bool:
        kinds = [(self.kind(index, at), kind) for at, kind in self.typed.items()]
        fitting = sum(found == kind for found, kind in kinds)
        odd = sum(found not in (kind, "empty", "marker") for found, kind in kinds)
        return fitting > 0 and odd == 0 and self.is_full(index)

    def is_full(self, index: int) -> bool:
        """Whether the row spans the table, as a title or a line of export details does not."""
        row, filled = self.rows[index], self.filled[index]
        if filled and not row[0] and filled == self.width - 1 == self.extent[index] - 1:
            return True
        if filled and filled <= 2 and row[0].endswith(":") and not all(c.endswith(":") for c in row if c):
            return False
        return filled > self.usual / 2

    def is_names(self, index: int) -> bool:
        return self.is_full(index) and all(kind in ("text", "empty") for kind in self.kinds[index])

    def names_every_value(self, index: int) -> bool:
        """Whether each column of numbers or dates has a word in this row."""
        return self.is_full(index) and len(self.words_over_values(index)) == len(self.typed) > 0

    def is_numbered_header(self, index: int) -> bool:
        """Years, or 1, 2, 3, as the names of columns."""

        def counts_up(row: list[str]) -> bool:
            cells = [row[at] for at in self.typed if at < len(row) and row[at]]
            if not cells or not all(cell.isascii() and cell.isdigit() and len(cell) < 5 for cell in cells):
                return False
            values = [int(cell) for cell in cells]
            steps = {after - before for before, after in itertools.pairwise(values)}
            labelled = self.kind(index, 0) != "number"
            if all(1900 <= value <= 2100 for value in values) and (len(values) > 1 or labelled):
                return all(step > 0 for step in steps) or all(step < 0 for step in steps)
            return steps == {1} and values[0] in (0, 1) and labelled and (len(values) > 3 or not row[0])

        below = [other for other in self.used if other > index][:5]
        return counts_up(self.rows[index]) and bool(below) and not any(counts_up(self.rows[i]) for i in below)


def find_layout(cells: list[list[str]], choices: Choices, *, ignore_first: bool = False) -> Layout:
    rows = [[_tidy(cell) for cell in row] for row in cells[:ROWS_SEEN]]
    if ignore_first:
        rows[0] = []
    grid = _Grid(rows)
    if choices.header_row is not None:
        return _as_chosen(grid, choices.header_row, choices.header_rows)
    header = _header(grid)
    if header and _holds_a_table(grid, header):
        return _with_another_below(find_layout(cells[:header], choices, ignore_first=ignore_first), header)
    if header is None:
        first = next(index for index in grid.used if grid.is_data(index))
        note = Note(
            "The first row looks like data, not names, so the columns are numbered.",
            (Option("Use it as the header", _header_at(first)),),
        )
        return Layout(None, first, [], (*_skipped(grid, first), note))

    labels, first, top, notes = rows[header], header + 1, header, []
    names_from = range(header, header + 1)
    both = Option("Put both rows in the names", _header_at(header, 2))
    if first < len(rows) and any(rows[first]) and all(re.fullmatch(r"(:?-{3,}:?)?", c) for c in rows[first]):
        first += 1
    elif first in grid.used[:-1] and _is_units(grid, first):
        units = [cell for cell in rows[first] if cell]
        as_data = Option("Keep it as data", _header_at(header))
        notes.append(
            Note(f"Left out the row of units under the header: {listed(units, 6)}.", (both, as_data))
        )
        first += 1
    if header - 1 in grid.used and _is_groups(grid, header - 1):
        top = header - 1
        named = [label for label in labels[: grid.width] if label]
        if len(set(named)) < len(named) or any(
            upper and not lower for upper, lower in zip(rows[top], labels, strict=False)
        ):
            labels, names_from = _joined(rows[top : header + 1]), range(top, header + 1)
            only = Option("Use only the lower row", _header_at(header))
            notes.append(
                Note(
                    f"Joined the two header rows into names such as {quoted(max(labels, key=len))}.", (only,)
                )
            )
        else:
            groups = listed([cell for cell in rows[top] if cell])
            join = Option("Put both rows in the names", _header_at(top, 2))
            notes.append(Note(f"Left out the group names above the header: {groups}.", (join,)))
    below = [index for index in grid.used if index >= first]
    one_more = all(labels) and all(
        grid.extent[index] == len(labels) + 1 == len(rows[index]) for index in below
    )
    if below and one_more and len({rows[index][0] for index in below}) == len(below) and 0 not in grid.typed:
        labels = ["", *labels]
        notes.append(Note("The header is one name short, so the first column is taken to be row labels."))
    layout = Layout(header, first, labels, (*_skipped(grid, top), *notes, *_repeated(labels)), names_from)
    second = _second_header(grid, below)
    return _with_another_below(layout, second) if second else layout


def _holds_a_table(grid: _Grid, end: int) -> bool:
    """Whether the rows before `end` are too many and too even to be titles or export details."""
    widths = Counter(filled for filled in grid.filled[:end] if filled > 3)
    return max(widths.values(), default=0) > _MOST_ROWS_OF_DETAILS


def _with_another_below(layout: Layout, header: int) -> Layout:
    text = f"Row {header + 1:,} looks like the header of another table, and was read as data."
    return replace(layout, notes=(*layout.notes, Note(text, (Option("Start there", _header_at(header)),))))


def _second_header(grid: _Grid, below: list[int]) -> int | None:
    headers = [grid.rows[index] for index in grid.used if below and index < below[0]]
    for index, following in itertools.pairwise(below[1:]):
        if grid.is_names(index) and grid.rows[index] not in headers and grid.is_data(following):
            words = set(grid.words_over_values(index))
            if len(words) > 1 and len(words) == len(grid.typed):
                return index
    return None


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", " ".join(cell.replace("\ufeff", "").replace("\0", "").split()))


def _header_at(index: int, rows: int = 1) -> dict[str, int]:
    return {"header_row": index + 1, "header_rows": rows}


def _as_chosen(grid: _Grid, row: int, count: int) -> Layout:
    undo = Option("Work it out from the file", {"header_row": None, "header_rows": 1})
    if row == 0:
        return Layout(None, grid.used[0], [], (Note("Read with no header, as you chose.", (undo,)),))
    if row > len(grid.rows):
        raise Unreadable(f"has no row {row:,} to use as the header among its first {len(grid.rows):,} rows.")
    labels = _joined(grid.rows[row - 1 : row - 1 + count])
    where = f"row {row}" if count == 1 else f"rows {row} to {row + count - 1}"
    note = Note(f"The column names come from {where}, as you chose.", (undo,))
    return Layout(
        row - 1, row - 1 + count, labels, (note, *_repeated(labels)), range(row - 1, row - 1 + count)
    )


def _header(grid: _Grid) -> int | None:
    data = next((index for index in grid.used if grid.is_data(index) and _leads_data(grid, index)), None)
    if data is None:
        return _header_of_text(grid, grid.used)
    above = [index for index in grid.used if index < data]
    if grid.is_numbered_header(data) and not (data - 1 in above and grid.names_every_value(data - 1)):
        return data
    full = [index for index in above if grid.is_full(index)]
    if not full:
        # A header may name only a few of the columns.
        return above[-1] if above and grid.filled[above[-1]] > 1 and above[-1] == data - 1 else None
    if len(grid.typed) == 1 and grid.width > 1 and not any(grid.is_data(index) for index in above):
        return _header_of_text(grid, above)  # One column is too little to tell a word in it from a name.
    if grid.width > 2 and sum(grid.extent[index] > 2 for index in full) > _MOST_ROWS_OF_DETAILS:
        return _header_of_text(grid, above)  # Too many rows to be anything but data.
    named = [index for index in full if not grid.is_data(index) and _names_values(grid, index)]
    if not named:
        return full[0]
    header = named[-1]
    spanning = header - 1 in named and _is_groups(grid, header - 1) and not grid.names_every_value(header - 1)
    if header - 1 in named and not spanning and _is_units(grid, header):
        return header - 1
    # Rows of data can hold a stray word too, but a header has one over most columns of values.
    best = max(len(set(grid.words_over_values(index))) for index in named)
    if len(set(grid.words_over_values(header))) < best and not (
        header - 1 in named and _is_groups(grid, header - 1)
    ):
        fits = [index for index in named if len(set(grid.words_over_values(index))) == best]
        return fits[-1]
    return header


def _names_values(grid: _Grid, index: int) -> bool:
    return any(grid.kind(index, at) not in (kind, "empty", "marker") for at, kind in grid.typed.items())


def _leads_data(grid: _Grid, index: int) -> bool:
    """A line such as `Rows, 120` above the header is not where the data starts."""
    after = [other for other in grid.used if other > index][:8]
    for other in after:
        words = grid.words_over_values(other)
        if grid.is_names(other) and len(words) == len(grid.typed) == len(set(words)):
            wider = grid.filled[other] > grid.filled[index]
            apart = other - 1 not in grid.used
            earlier = any(grid.rows[other] == grid.rows[before] for before in grid.used if before < index)
            headed = any(grid.is_names(before) for before in grid.used if before < index) and grid.width > 2
            if (wider or apart) and not earlier and not headed and other < grid.used[len(grid.used) // 2]:
                return False
    return True


def _header_of_text(grid: _Grid, candidates: list[int]) -> int:
    """The first row that spans the table, unless a blank row and a better header soon follow it."""
    full = [index for index in candidates if grid.is_full(index)] or candidates
    header = full[0]
    for index in full[1:8]:
        if not grid.is_names(index) and grid.typed:
            continue
        if not grid.is_names(index) or index == grid.used[-1]:
            break
        misfit = grid.filled[header] < min(grid.usual, 3) or len(grid.rows[header]) != len(grid.rows[index])
        misfit = (
            misfit and grid.extent[header] != grid.width == grid.extent[index] and grid.filled[header] < 4
        )
        weaker = grid.filled[header] < grid.filled[index] or not grid.is_names(header)
        apart = index - 1 not in grid.used and (weaker or bool(grid.typed))
        grouped = index == header + 1 and _is_groups(grid, header) and grid.filled[header] < grid.usual - 1
        if (misfit and (grid.typed or grid.filled[header] < grid.usual - 1)) or apart or grouped:
            header = index
    return header


def _is_units(grid: _Grid, index: int) -> bool:
    words, cells = grid.words_over_values(index), [cell for cell in grid.rows[index] if cell]
    if not words or any(kind in ("number", "date") for kind in grid.kinds[index]):
        return False
    only_values = len(words) == len(grid.typed) == grid.width > 2
    if (
        only_values
        and grid.names_every_value(index - 1)
        and not _is_groups(grid, index - 1)
        and len(set(words)) > 1
        and grid.extent[index - 1] == grid.width
    ):
        return True
    if sum(bool(_UNITS.fullmatch(cell)) for cell in cells) >= 0.5 * len(cells):
        return any(_UNITS.fullmatch(word) for word in words)
    return len(words) == len(cells) < grid.usual and not grid.rows[index][0]


def _is_groups(grid: _Grid, index: int) -> bool:
    """Names that each span several columns, with gaps or repeats where the cells were merged."""
    row = grid.rows[index][: grid.width]
    named = [cell for cell in row if cell]
    if not named or grid.extent[index] > grid.width or named[0].endswith(":") or named[0].startswith("#"):
        return False
    if len(named) == 1:
        below = [cell for cell in grid.rows[index + 1] if cell]
        return not row[0] and len(set(below)) < len(below)
    return grid.extent[index] > len(named) or len(set(named)) < len(named)


def _joined(rows: list[list[str]]) -> list[str]:
    width = max(map(len, rows))
    parts: list[list[str]] = [[] for _ in range(width)]
    padded = [[*row, *[""] * width][:width] for row in rows]
    for row in padded:
        group = ""
        for at, cell in enumerate(row):
            group = cell or (group if row is not padded[-1] and padded[-1][at] else "")
            if group and group not in parts[at]:
                parts[at].append(group)
    return [" ".join(part) for part in parts]


def _skipped(grid: _Grid, top: int) -> list[Note]:
    above = [index for index in grid.used if index < top]
    if not above:
        return []
    start = quoted(" ".join(cell for cell in grid.rows[above[0]] if cell), 60)
    text = (
        f"Skipped {counted(len(above), 'row')} above the table{':' if len(above) == 1 else ', from'} {start}."
    )
    return [Note(text, (Option("Start at the top", _header_at(above[0])),))]


def _repeated(labels: list[str]) -> list[Note]:
    repeated = [label for label, count in Counter(labels).items() if label and count > 1]
    return [Note(f"Numbered the columns that share a name: {listed(repeated)}.")] if repeated else []
