"""Row accounting: what is said of a cell's joins, groupings and conversions, and the path behind a result."""

from pathlib import Path

import pytest

from benchmarks import row_accounting
from services.config import load_settings
from services.hub import Hub
from services.session.row_paths import account_for
from tests.support.cells import run, shown

TABLES = """import pandas as pd
orders = pd.DataFrame({
    "who": [1, 1, 2, 2, 3, 4, 9, 9],
    "area": ["N", "N", "S", None, "S", None, "N", "S"],
    "fee": ["1", "2", "1,200", "n/a", "", "3", None, "4"],
    "day": pd.to_datetime(["2025-01-01"] * 7 + [None]),
    "total": [1, 2, 3, 4, 5, 6, 7, 8],
})
people = pd.DataFrame({"who": [1, 2, 3, 4, 5], "credit": [10, 20, 30, 40, 50]})
homes = pd.DataFrame({"who": [1, 2, 2, 3, 4, 9], "city": list("abcdef")})"""
UNGROUPED = "Warning: Grouping by “area” left out 2 of 8 rows whose key is missing."
UNMATCHED = (
    "Warning: The join on “who” dropped 2 of 8 rows of orders with no match in people (keys such as 9)."
)
REPEATED = "Warning: A join repeated “credit” from people over several rows. A total or an average over these rows counts some of its values more than once."
UNREAD = "Warning: Converting “fee” to numbers made 2 of 8 values missing (such as '1,200')."


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Hub(load_settings(workspace=tmp_path_factory.mktemp("rows"))) as hub:
        yield hub.desk().new_session()


@pytest.fixture
def shop(shared):
    run(shared, TABLES)
    return shared


@pytest.mark.parametrize(
    ("code", "notes"),
    [
        ("orders.groupby('area').total.sum()", [UNGROUPED]),
        ("orders.groupby(['who', 'area'])['total'].sum()", [UNGROUPED]),
        ("orders.pivot_table(index='area', values='total', aggfunc='sum', margins=True)", [UNGROUPED]),
        ("pd.crosstab(orders.area, orders.who)", [UNGROUPED.replace(" by “area”", "")]),
        ("def f():\n    return orders.groupby('area').size()\nf()", [UNGROUPED]),
        ("orders.resample('D', on='day').size()", ["Warning: Grouping by “day” left out 1 of 8 rows whose key is missing."]),
        ("orders.groupby(pd.Grouper(key='day', freq='D')).size()", ["Warning: Grouping by “day” left out 1 of 8 rows whose key is missing."]),
        ("orders.area.value_counts()", ["Counting the values of “area” left out 2 of 8 rows that have none."]),
        ("orders.groupby('area', dropna=False).total.sum()", []),
        ("import plotly.express as px\nfigure = px.bar(orders, x='who', color='area')", []),
        ("orders.merge(people, on='who')", [UNMATCHED]),
        ("pd.merge(orders, people)", [UNMATCHED]),
        ("orders.merge(people, how='cross'); orders.merge(people, on='who', how='left_anti')", []),
        (
            "orders.merge(homes, on='who', how='left')",
            ["Warning: The join on “who” added 2 rows: 2 of 8 rows of orders matched more than one row of homes (keys such as 2). The key repeats in both tables, so totals count some rows more than once."],
        ),
        (
            "orders[orders.who < 9].merge(people, on='who')['credit'].sum()",
            [REPEATED],
        ),
        ("orders[orders.who < 9].merge(people, on='who')['total'].sum()", []),
        (
            "people.head(4).merge(orders.groupby('who', as_index=False).total.sum()).total.sum()",
            ["Warning: The join on “who” dropped 1 of 5 rows of the second table with no match in the first table (keys such as 9)."],
        ),
        (
            "orders.merge(pd.DataFrame({'area': ['N', 'S', None], 'rank': [1, 2, 3]}))",
            ["Warning: The join on “area” matched 2 rows of orders to 1 of the second table only because the key is missing in both."],
        ),
        ("pd.to_numeric(orders.fee, errors='coerce')", [UNREAD]),
        ("orders[['fee', 'who']].apply(pd.to_numeric, errors='coerce')", [UNREAD]),
        ("orders.area.map({'N': 'North'})", ["Warning: Converting “area” with a lookup made 3 of 8 values missing (such as 'S')."]),
        ("orders.area.map({'N': 'North'}).fillna(orders.area)", []),
        ("for n in (4, 8):\n    orders.head(n).groupby('area').size()", [f"{UNGROUPED} That is the worst of its 2 runs."]),
    ],
)  # fmt: skip
def test_rows_that_are_lost_or_repeated_are_counted(shop, code, notes):
    cell = run(shop, code)
    assert (cell.status, list(cell.notes)) == ("ok", notes), shown(cell)


def test_watching_changes_no_result_warning_or_traceback(shop):
    work = """
def work():
    return [
        orders.merge(homes, on="who", how="outer", indicator=True), orders.set_index("who").join(people.set_index("who")),
        orders.groupby("area").total.transform("sum"), orders.loc[orders.who > 1, ["fee"]], orders.query("who > @least"),
        pd.to_numeric(orders.fee, errors="coerce"), orders.sample(3, random_state=0), orders.dropna(),
    ]
least = 2
watched = work()
wrappers = [(owner, name, getattr(owner, name)) for owner, name in __import__("_notewright.rows").rows.wrapped]
[setattr(owner, name, one.__wrapped__) for owner, name, one in wrappers]
try:
    plain = work()
finally:
    [setattr(*one) for one in wrappers]
    del wrappers
def local(most):
    return len(orders.query("who < @most"))
print(all(one.equals(other) for one, other in zip(watched, plain)), local(3))"""
    assert shown(run(shop, work)) == "True 4"
    warned = shown(run(shop, "import warnings\nwith warnings.catch_warnings(record=True) as said:\n    pd.to_datetime(pd.Series(['31/01/2025']))\nprint('notewright' in said[0].filename)"))  # fmt: skip
    assert warned == "False"
    assert "notewright" not in run(shop, "orders['nothing']").failure.traceback


def test_the_path_runs_through_earlier_cells_and_leaves_out_what_the_result_does_not_rest_on(shop):
    run(
        shop,
        "attempt = orders.merge(homes, on='who')\norders['cost'] = pd.to_numeric(orders.fee, errors='coerce')",
    )
    run(shop, "\n\nkept = orders.query('total > 1')\nkept = kept.merge(people, on='who')")
    run(shop, "print(kept.loc[kept.who > 1].groupby('area')['total'].sum())")
    account = account_for(shop.line, [shop.log.head])
    ((*stages,),) = (path.stages for path in account.paths)
    assert [(one.label, one.rows) for one in stages] == [
        ("orders", 8),
        ("Selected: total > 1", 7),
        ("Joined with people on “who”", 5),
        ("Selected: kept.who > 1", 4),
        ("Grouped by “area”", 2),
    ]
    assert [note.text.split()[:3] for note in account.notes] == [
        ["Warning:", "The", "join"],
        ["Warning:", "Grouping", "by"],
    ]
    run(shop, "orders['cost'].sum()")
    assert [note.text for note in account_for(shop.line, [shop.log.head]).notes] == [UNREAD]


@pytest.mark.parametrize(
    ("code", "warns"),
    [
        ("both.credit.sum()", True),
        ("both.groupby('area', dropna=False).sum(numeric_only=True)", True),
        ("both.groupby('who').agg(all=('credit', 'sum'), n=('total', 'size'))", True),
        ("both['limit'] = both.credit * 2\nboth['limit'].sum()", True),
        ("both['worth'] = both.credit * both.total\nboth['worth'].sum()", False),
        ("print(both['total'].sum(), people['credit'].sum())", False),
        ("both.groupby('who').agg({'credit': 'first', 'total': 'sum'})", False),
        ("both.drop_duplicates('who')['credit'].sum()", False),
        ("once = both.drop_duplicates('who')\nonce['credit'].sum()", False),
    ],
)
def test_a_later_total_of_what_a_join_repeated_is_a_warning(shop, code, warns):
    run(shop, "lookup = people.copy()\nboth = orders[orders.who < 9].merge(lookup, on='who')")
    cell = run(shop, code)
    assert (cell.status, bool(cell.warnings)) == ("ok", warns), cell.notes
    assert (
        any("A join repeated" in one.text for one in account_for(shop.line, [shop.log.head]).notes) == warns
    )


@pytest.mark.parametrize(
    ("code", "counts"),
    [
        ("print(orders.total.sum())\norders.nlargest(3, 'total')", [[8], [8, 3]]),
        ("orders[orders.who < 3].total.sum() / orders.total.sum()", [[8, 4], [8]]),
        ("orders.drop(orders[orders.who < 2].index).total.sum()", [[8, 6]]),
        ("bad = orders[orders.who < 2]\ngood = orders.drop(bad.index)\ngood.total.sum()", [[8, 6]]),
        ("orders.groupby('who').filter(lambda rows: len(rows) > 1).total.sum()", [[8, 6]]),
        ("orders.groupby('who').head(1).total.sum()", [[8, 5]]),
        ("orders.head(2).total.sum()", [[8, 2]]),
        ("people.merge(orders).total.sum()", [[5, 6], [8]]),
    ],
)
def test_the_path_ends_at_the_rows_that_were_used(shop, code, counts):
    run(shop, code)
    paths = account_for(shop.line, [shop.log.head]).paths
    assert [[stage.rows for stage in path.stages] for path in paths] == counts


def test_the_labelled_cells_are_judged_as_the_docs_say(shared):
    verdicts = row_accounting.judge(shared, Path(row_accounting.__file__).with_name("tuning.cells"))
    assert [one.label for one in verdicts if one.warned != one.faulty] == [
        "# sound: the returned orders, the other way round",
        "# sound: shipments by month",
        "# faulty: mean orders of all customers",
    ]
