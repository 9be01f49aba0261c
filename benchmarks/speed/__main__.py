import contextlib
import os
import re
import sys

from . import databases, folders, grid, pages, rows, screen, tables, turns
from .measuring import scratch

ORDER = (
    turns.turn, turns.long_session, pages.redraw, turns.first_chart, pages.first_paint, turns.importing,
    tables.reading, tables.adding, tables.scaling, tables.checkpoint, tables.large_chart, tables.many_sessions,
    folders.cataloguing, databases.querying, databases.listing_tables, grid.grid, rows.accounting,
    screen.screen, turns.chain, pages.many_tabs, pages.many_browsers, pages.memory,
)  # fmt: skip
BENCHMARKS = {benchmark.__name__: benchmark for benchmark in ORDER}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
        raise SystemExit(f"Unknown: {', '.join(unknown)}. The benchmarks are: {', '.join(BENCHMARKS)}.")
    print("| What | Notewright | Baseline | Ratio | Target | Result |\n| --- | --- | --- | --- | --- | --- |")
    for name in sys.argv[1:] or BENCHMARKS:
        # No real key, model or database may reach a benchmark, from the environment or from a .env.
        for variable in [one for one in os.environ if re.search("^NOTEWRIGHT_|_API_|_BASE_URL", one)]:
            del os.environ[variable]
        with scratch() as folder, contextlib.chdir(folder):
            for row in BENCHMARKS[name]():
                print(row, flush=True)
