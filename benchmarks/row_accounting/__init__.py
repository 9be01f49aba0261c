"""How often row accounting warns of a sound cell, and how often it is silent on a faulty one.

A set is a file of cells on the tables below. Each begins `# sound` or `# faulty`, with what it was meant to answer.
"""

import re
import threading
from dataclasses import dataclass
from pathlib import Path

from services.session.session import Session

TABLES = """
import numpy as np, pandas as pd, plotly.express as px
def fresh():
    random = np.random.default_rng(0)
    customers = pd.DataFrame({
        "customer_id": range(1, 201),
        "segment": random.choice(["Retail", "Trade", "Online"], 200),
        "region": random.choice(["North", "South", "East", "West"], 200),
        "referrer": random.choice(["Advert", "Friend", None], 200),
        "credit": random.integers(1, 9, 200) * 500,
    })
    products = pd.DataFrame({
        "sku": [f"P{n}" for n in range(40)],
        "category": random.choice(["Tea", "Coffee", "Cups"], 40),
        "price": random.uniform(3, 30, 40).round(2),
    })
    orders = pd.DataFrame({
        "order_id": range(1000),
        "customer_id": random.integers(1, 181, 1000),
        "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 730, 1000), "D"),
        "channel": random.choice(["web", "shop", None], 1000, p=[0.5, 0.42, 0.08]),
        "status": random.choice(["paid", "open", "void"], 1000, p=[0.8, 0.15, 0.05]),
        "shipping": random.choice([0, 4.5, 9], 1000),
        "total": random.uniform(10, 400, 1000).round(2),
    })
    orders["shipped"] = (orders["date"] + pd.Timedelta(days=3)).where(orders["status"] == "paid")
    lines = pd.DataFrame({
        "order_id": np.repeat(range(1000), 3),
        "sku": random.choice(products["sku"][:36], 3000),
        "quantity": random.integers(1, 6, 3000),
    })
    returns = orders.sample(60, random_state=1)[["order_id"]].assign(refund=20.0)
    addresses = pd.concat([customers[["customer_id"]], customers[["customer_id"]].head(15)])
    addresses["city"] = random.choice(["Leeds", "York", "Hull"], 215)
    targets = pd.DataFrame({"region": ["North", "South", "East", "west"], "target": [50, 40, 45, 30]})
    survey = pd.DataFrame({
        "customer_id": random.integers(1, 201, 300),
        "age": random.choice(["18", "25", "34", "61", "n/a", ""], 300),
        "spend": random.choice(["120", "85.5", "1,250", "40"], 300),
        "when": random.choice(["2025-01-31", "2025-03-02", "14/02/2025"], 300),
        "rating": random.choice(["Poor", "Fair", "Good", "good"], 300),
    })
    tips, gapminder = px.data.tips(), px.data.gapminder()
    return {name: value for name, value in locals().items() if isinstance(value, pd.DataFrame)}
"""


@dataclass(frozen=True)
class Verdict:
    label: str
    faulty: bool
    warned: bool
    noted: bool


def judge(session: Session, cells: Path) -> list[Verdict]:
    def run(code: str):
        with session.writing():
            *_, event = session.run_cell(code, "typed", stop=threading.Event())
        if event.body.status != "ok":
            raise SystemExit(f"{code}\n{event.body.cause}")
        return event.body

    run(TABLES)
    verdicts = []
    for code in re.split(r"\n(?=# (?:sound|faulty))", cells.read_text("utf-8").strip()):
        run("globals().update(fresh())")
        cell = run(code)
        label = code.partition("\n")[0]
        verdicts.append(Verdict(label, label.startswith("# faulty"), bool(cell.warnings), bool(cell.notes)))
    return verdicts
