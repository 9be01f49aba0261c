"""What a model reads of a cell, from a real kernel."""

import base64
import io

import nbformat
import pyarrow.parquet as pq

from services.agent.shown import outputs_text
from services.notebook.document import build_notebook
from services.notebook.report import build_report
from services.store.events import TABLE_MIME, VEGA_LITE_MIME
from tests.support.cells import run

START = """
import numpy as np, pandas as pd
from IPython.display import HTML, JSON, Latex, Math, display
sales = pd.DataFrame({"region": ["N", "N", "S"], "kind": ["a", "b", "a"], "revenue": [1234567890.12, 5.5, 7.0]})
"""


def read(session, code):
    cell = run(session, code)
    assert cell.status == "ok", outputs_text(cell)
    return outputs_text(cell)


def test_tables_are_short_and_say_what_they_leave_out(session):
    run(session, START)
    wide = read(session, "pd.DataFrame(np.arange(60_000).reshape(1000, 60)).add_prefix('c')").splitlines()
    assert (
        wide[0].startswith("|c0|c1|") and wide[1].startswith("0|0|1|") and wide[-2].startswith("999|59940|")
    )
    assert wide[4] == "[... 995 rows left out ...]"
    assert wide[-1].startswith("[1,000 rows x 60 columns; 10 columns left out: c50, c51,")
    assert len(read(session, "pd.DataFrame(np.ones((40, 13)))").splitlines()) == 42

    assert "|N|1234567895.62" in read(session, "sales.groupby('region').revenue.sum()")
    odd = "pd.DataFrame([[' a', 'x|y', '', None, 'None', 1.23456789e-9, np.float32(0.1), 2**62 + 1, *range(5)]])"
    assert "0|' a'|'x|y'|''|None|'None'|1.23457e-09|0.1|4611686018427387905|" in read(session, odd)
    assert read(session, "sales[['region']]") == "  region\n0      N\n1      N\n2      S"

    styled = "sales.set_index(['region', 'kind']).style.format('{:,.1f}').set_caption('By kind')"
    assert read(session, styled).splitlines() == [
        "By kind",
        "|||revenue",
        "|region|kind|",
        "|N|a|1,234,567,890.1",
        "|N|b|5.5",
        "|S|a|7.0",
    ]
    assert "[... 440 more rows left out ...]" in read(session, "pd.DataFrame({'n': range(500)}).style")

    polars = run(
        session, "import polars as pl\npl.DataFrame({'id': [2**60 + 1, None] * 50, 'x': 1234567890.12})"
    )
    assert "0|1152921504606846977|1234567890.12\n1|<NA>|" in outputs_text(polars)
    assert "[... 90 rows left out ...]" in outputs_text(polars)
    encoded = session.log.blobs.display_value(polars.outputs[0], TABLE_MIME)
    table = pq.read_table(io.BytesIO(base64.b64decode(encoded["parquet"])))
    assert (encoded["rows"], table["id"][0].as_py()) == (100, 2**60 + 1)
    assert "1|2.5" in read(session, "pl.Series('x', [1.5, 2.5])")


def test_charts_formulas_and_help_are_read_and_exported(session):
    run(session, START)
    for ending in ("", "plt.show(); plt.close()"):
        code = f"import matplotlib\nmatplotlib.use('Agg')\nimport matplotlib.pyplot as plt\nplt.bar(['N'], [3])\n{ending}"
        (figure,) = [one for one in run(session, code).outputs if one.has("image/png")]
        assert "(N, 3)" in figure.text

    bars = "import altair as alt\nbars = alt.Chart(sales, title='Revenue').mark_bar().encode(x='region', y='sum(revenue)')\nbars"
    cell = run(session, bars)
    assert cell.outputs[0].has(VEGA_LITE_MIME)
    assert "Altair chart: Revenue" in outputs_text(cell)
    assert "(N, 1234567895.62) (S, 7)" in outputs_text(cell)
    filtered = read(session, "bars.transform_filter('datum.revenue < 9')")
    assert "not known here" in filtered and "1234567895" not in filtered
    assert "(N, 2) (S, 1)" in read(session, "bars | bars.encode(y='count()')")

    assert read(session, r"Latex(r'$\frac{a}{b}$')") == r"$\frac{a}{b}$"
    assert read(session, "JSON({'total': [1, 2]})") == '{"total": [1, 2]}'
    assert read(session, "HTML('<style>b {}</style><p>One</p><b>two</b>' + ' ' * 99_000)") == "One\ntwo"
    assert "Return the number of items" in read(session, "len?")

    nbformat.validate(build_notebook(session.log))
    report = build_report(session.log, session.log.line)
    assert "(S, 7)" in report and "jsdelivr" not in report

    noisy = """
import sys, warnings
from tqdm import tqdm
warnings.simplefilter("always")
for n in tqdm(range(20), desc="Fitting", mininterval=0):
    print("same", flush=True)
for n in tqdm(iter(range(3)), mininterval=0):
    pass
for n in range(30):
    warnings.warn("did not converge")
warnings.warn("another")
"""
    lines = read(session, noisy).splitlines()
    assert lines.count("same") == 20
    bar, count, *warned = [line for line in lines if line != "same"]
    assert bar.startswith("Fitting: 100% 20/20") and count.startswith("3it")
    assert warned == ["UserWarning: did not converge [30 times]", "UserWarning: another"]
