"""What row accounting adds to a cell's own time."""

from collections.abc import Iterator

from .measuring import Row, workspace

SETUP = """
import gc, statistics, time
import numpy as np, pandas as pd
from _notewright import rows
random = np.random.default_rng(0)
orders = pd.DataFrame({
    "customer": random.integers(0, 51_000, ROWS),
    "channel": random.choice(["web", "shop", None], ROWS),
    "amount": pd.Series(random.choice(["12.5", "7", "n/a", "1,200"], ROWS, p=[0.5, 0.45, 0.04, 0.01])),
    "total": random.random(ROWS),
})
customers = pd.DataFrame({"customer": range(50_000), "region": random.choice(list("NSEW"), 50_000)})
small = orders.head(500)
watched = [(owner, name, getattr(owner, name)) for owner, name in rows.wrapped]
def timed(work, watching):
    for owner, name, wrapper in watched:
        setattr(owner, name, wrapper if watching else wrapper.__wrapped__)
    gc.collect()
    began = time.process_time()
    work()
    return (time.process_time() - began) * 1000
"""
CELLS = {
    "A filter, a join, a conversion and a grouping of 1M rows": """
    kept = orders[orders["total"] > 0.1].merge(customers, on="customer")
    kept["amount"] = pd.to_numeric(kept["amount"], errors="coerce")
    kept.groupby(["region", "channel"])["amount"].sum()""",
    "A join of 1M rows alone": '\n    orders.merge(customers, on="customer", how="left")',
    "A loop of 500 small selections": """
    for customer in small["customer"]:
        small.loc[small["customer"] == customer, "total"].sum()""",
}
COMPARE = """
pairs = [(timed(work, True), timed(work, False)) for _ in range(15)]
print(*(statistics.median(side) for side in zip(*pairs)))"""


def accounting() -> Iterator[Row]:
    with workspace() as hub:
        session = hub.desk().new_session()

        def printed(code: str) -> str:
            *_, event = session.run(lambda stop: session.run_cell(code, "typed", stop=stop))
            if event.body.status != "ok":
                raise SystemExit(event.body.cause)
            return "".join(output.text for output in event.body.outputs)

        printed(SETUP.replace("ROWS", "1_000_000"))
        for what, body in CELLS.items():
            ours, plain = map(float, printed(f"def work():{body}{COMPARE}").split())
            yield Row(f"{what}, with its rows counted", ours, plain, 1.1)
