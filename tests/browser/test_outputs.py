"""What other libraries show, on the page."""

import pytest
from playwright.sync_api import expect

from notewright import ConversationalAgent, ConversationalAgentConfig
from tests.support.browser import settle

pytestmark = pytest.mark.long

CELLS = [
    "import altair as alt, pandas as pd, polars as pl\nfrom IPython.display import JSON, Math\n"
    "sales = pd.DataFrame({'region': ['North', 'South', '</script><b>'], 'revenue': [1200.5, 800, 40]})\n"
    "alt.Chart(sales, title='Revenue', width=400).mark_bar().encode(y='region', x='sum(revenue)', tooltip='revenue')",
    "alt.Chart('https://example.invalid/sales.json').mark_bar().encode(y='region:N', x='revenue:Q')",
    "sales[:2].style.format({'revenue': '${:,.2f}'}).highlight_max('revenue').set_caption('Styled')",
    "display(pl.from_pandas(sales), Math(r'\\frac{a}{b^2}'), JSON({'id': 2**62 + 1}))",
    "len?",
]


def test_other_libraries_outputs_are_drawn_with_nothing_from_outside(app, page):
    with ConversationalAgent(ConversationalAgentConfig(workspace=app.workspace)) as agent:
        assert [agent.run_code(code).status for code in CELLS] == ["ok"] * len(CELLS)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{app.url}/?session={agent.session_id}")
    settle(page)

    chart, remote, styled = (page.frame_locator("iframe[sandbox]").nth(at) for at in range(3))
    expect(chart.locator("[aria-roledescription=bar]")).to_have_count(3)
    expect(chart.get_by_text("</script><b>")).to_be_visible()
    expect(remote.get_by_text("which is not fetched")).to_be_visible()
    expect(styled.get_by_text("$1,200.50")).to_be_visible()
    expect(page.get_by_test_id("stDataFrame")).to_have_count(1)
    expect(page.locator("math[display=block] mfrac")).to_be_visible()
    expect(page.get_by_text(str(2**62 + 1))).to_be_visible()
    expect(page.get_by_text("Return the number of items")).to_be_visible()
    assert [url for url in asked if not url.startswith((app.url, "blob:", "data:"))] == []
