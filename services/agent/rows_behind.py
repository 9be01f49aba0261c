"""Which rows an answer rests on."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

from ..session.row_paths import Account, account_for
from ..store import events as ev
from ..store.log import Log
from .number_check.check import Checked
from .progress import Turn

_accounts: WeakKeyDictionary[Log, dict[frozenset[int], Account]] = WeakKeyDictionary()
"""Each reads the whole line, and a page asks for those of ten answers at every redraw."""


def rows_behind(log: Log, turn: Turn, figures: Iterable[Checked]) -> Account:
    """Of the cells that its figures were read from, those that drew a chart, and the last that showed anything."""
    showing = [
        one for one in ev.of_kind(turn.events, ev.Cell) if one.body.status == "ok" and one.body.outputs
    ]
    drawn = (
        one
        for one in showing
        if any(
            isinstance(o, ev.Display) and (o.is_chart or o.has(ev.VEGA_LITE_MIME)) for o in one.body.outputs
        )
    )
    results = {one.seq for one in (*drawn, *showing[-1:])}
    # A figure that only a cell's notes hold, such as the count of rows that it lost, is no result of that cell.
    for figure in figures:
        cell = log.event(figure.seq).body if figure.kind == "output" and figure.seq else None
        if figure.seq and isinstance(cell, ev.Cell) and not any(figure.text in note for note in cell.notes):
            results.add(figure.seq)
    known, key = _accounts.setdefault(log, {}), frozenset(results)
    if key not in known:
        known[key] = account_for(log.line_to(max(results, default=None)), results)
    return known[key]
