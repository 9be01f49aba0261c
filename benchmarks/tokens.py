"""The tokens that one scripted analysis of ten turns sends: `python -m benchmarks.tokens [OTHER_CHECKOUT]`.

Both checkouts get the same file, questions, cells and answers, so the difference is only in what the app says.
The script uses nothing that the first release lacked.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
TURNS = [
    ("What is in this data?", ["df.head()"]),
    (
        "What was revenue in each year, without cancelled orders?",
        [
            "sales = df[df['status'] == 'completed'].copy()\nsales['year'] = sales['order_date'].dt.year\n"
            "yearly = sales.groupby('year', as_index=False)['revenue'].sum()\nyearly"
        ],
    ),
    (
        "Chart it by month.",
        [
            "import plotly.express as px\n"
            "monthly = sales.resample('MS', on='order_date')['revenue'].sum().reset_index()\n"
            "px.line(monthly, x='order_date', y='revenue', title='Revenue by month').show()"
        ],
    ),
    (
        "Which regions grew most in 2025?",
        [
            "by_region = sales.pivot_table(index='region', columns='year', values='revenue', aggfunc='sum')\n"
            "(by_region[2025] / by_region[2024] - 1).round(3)"
        ],
    ),
    (
        "Bring in the customers. Which segment has the best margin?",
        [
            "joined = sales.merge(customers, on='customer_id', how='left')\n"
            "totals = joined.groupby('segment')[['revenue', 'cost']].sum()\n"
            "(1 - totals['cost'] / totals['revenue']).round(3)"
        ],
    ),
    (
        "What is the best-selling product in each category?",
        [
            "for category, rows in sales.groupby('category'):\n"
            "    top = rows.groupby('product')['revenue'].sum().nlargest(1)\n"
            "    print(category, top.index[0], round(top.iloc[0]))"
        ],
    ),
    (
        "Do discounts sell more units?",
        [
            "discounted = sales[sales['discount'] > 0]\nfull_price = sales[sales['discount'] == 0]\n"
            "print(discounted['quantity'].mean(), full_price['quantity'].mean())",
            "from scipy import stats\nprint(stats.ttest_ind(discounted['quantity'], full_price['quantity']).pvalue)",
        ],
    ),
    ("Show the five largest orders.", ["largest = joined.nlargest(5, 'revenue')\nlargest"]),
    (
        "How many orders shipped late?",
        [
            "shipped = sales.dropna(subset='ship_date').copy()\n"
            "shipped['days'] = (shipped['ship_date'] - shipped['order_date']).dt.days\n"
            "print((shipped['days'] > 7).sum(), len(shipped))"
        ],
    ),
    ("Sum it up for the board.", []),
]
ANSWER = "Here is the result, with its main figure first. Cancelled orders are left out, and so are returns."


def write_files(folder: Path) -> None:
    import numpy as np
    import pandas as pd

    random, rows = np.random.default_rng(0), 20_000
    ordered = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.sort(random.integers(0, 1_096, rows)), "D")
    product, quantity = random.integers(0, 60, rows), random.integers(1, 12, rows)
    price, discount = (5 + product * 3.5).round(2), random.choice([0, 0, 0.1, 0.2], rows)
    shipped = pd.Series(ordered + pd.to_timedelta(random.integers(1, 12, rows), "D"))
    orders = {
        "order_id": np.arange(rows) + 100_000,
        "order_date": ordered,
        "ship_date": shipped.mask(random.random(rows) < 0.03),
        "customer_id": random.integers(1, 900, rows),
        "region": random.choice(["North", "South", "East", "West"], rows),
        "channel": random.choice(["web", "shop", "phone"], rows),
        "category": np.array(["Furniture", "Office", "Technology"])[product % 3],
        "product": [f"Product {one}" for one in product],
        "quantity": quantity,
        "unit_price": price,
        "discount": discount,
        "revenue": (quantity * price * (1 - discount)).round(2),
        "cost": (quantity * price * 0.6).round(2),
        "status": random.choice(["completed", "cancelled", "returned"], rows, p=[0.9, 0.06, 0.04]),
    }
    pd.DataFrame(orders).to_csv(folder / "orders.csv", index=False)
    customers = {
        "customer_id": range(1, 900),
        "name": [f"Customer {one}" for one in range(1, 900)],
        "segment": random.choice(["Consumer", "Corporate", "Home office"], 899),
        "country": random.choice(["France", "Germany", "Italy", "Spain", "Poland"], 899),
        "since": random.integers(2015, 2024, 899),
    }
    pd.DataFrame(customers).to_csv(folder / "customers.csv", index=False)


def play(folder: Path) -> list[dict]:
    """Every request, summaries included, of the checkout that is first on the path."""
    from notewright import ConversationalAgent, ConversationalAgentConfig
    from tests.support.model_server import ModelServer, python

    replies = [reply for _, cells in TURNS for reply in (*map(python, cells), ANSWER)]
    with ModelServer() as server:
        server.respond = lambda request: ANSWER * 8 if "tools" not in request else replies.pop(0)
        os.environ.update(OPENAI_API_BASE=server.url, OPENAI_API_KEY=server.key, XDG_CONFIG_HOME=str(folder))
        agent = ConversationalAgent(ConversationalAgentConfig(workspace=tempfile.mkdtemp(dir=folder)))
        try:
            for name in ("orders.csv", "customers.csv"):
                agent.add_file(folder / name)
            for question, _ in TURNS:
                response = agent.chat(question)
                if response.outcome != "answered" or "Error" in (response.execution_result or ""):
                    raise SystemExit(f"{question} {response.content} {response.execution_result}")
        finally:
            agent.shutdown()
        return server.requests


def tokens_of(checkout: Path, folder: Path) -> tuple[int, int]:
    """With the number of requests."""
    from services.models.runtime import library

    subprocess.run(
        [sys.executable, __file__, "--play", folder],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(checkout)},
        check=True,
    )
    requests = json.loads((folder / "requests.json").read_text("utf-8"))
    count = library().token_counter
    return sum(count("gpt-4o", messages=one["messages"], tools=one.get("tools")) for one in requests), len(
        requests
    )


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--play"]:
        folder = Path(arguments[1])
        (folder / "requests.json").write_text(json.dumps(play(folder)), "utf-8")
        return
    with tempfile.TemporaryDirectory(prefix="notewright-bench-") as name:
        write_files(Path(name))
        ours, requests = tokens_of(ROOT, Path(name))
        print(f"This checkout: {ours:,} tokens in {requests} requests")
        for other in arguments:
            theirs, requests = tokens_of(Path(other).resolve(), Path(name))
            print(
                f"{other}: {theirs:,} tokens in {requests} requests. This checkout sends {1 - ours / theirs:.1%} fewer."
            )


if __name__ == "__main__":
    main(sys.argv[1:])
