"""The rows behind an answer, the analyst's own charts, and notes that come back for a later file."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_chains import button
from tests.support.browser import ask, model_environment, settle, upload
from tests.support.model_server import Say, python

pytestmark = pytest.mark.long


def orders(path, scale=1):
    rows = (f"{'' if n % 10 == 0 else 'NS'[n % 2]},{n * scale}" for n in range(100))
    path.write_text("\n".join(["region,amount", *rows]))
    return path


def test_lost_rows_are_shown_a_chart_reopens_and_notes_are_offered_again(start_app, server, page, tmp_path):
    app = start_app(**model_environment(server))
    fields = {"table": "df", "x": "region", "value": "amount"}
    server.will(
        python("print(df[df['amount'] >= 50].groupby('region')['amount'].sum())"),
        "The South has 1,875.",
        Say(calls=[("run_action", {"action": "bar", "fields": fields})]),
        "Here it is.",
    )
    page.goto(app.url)
    upload(page, orders(tmp_path / "may.csv"))
    expect(page.get_by_text("100 rows, 2 columns").first).to_be_visible()
    settle(page)
    ask(page, "Large orders by region?")
    expect(page.get_by_text("left out 5 of 50 rows").filter(visible=True)).to_have_count(1)
    page.get_by_text("Rows behind this answer (100 → 50 → 45)").click()
    expect(page.get_by_role("list", name="Rows at each stage")).to_contain_text("Selected: amount >= 50")
    ask(page, "Chart it")
    button(page, "Edit the chart").click()
    expect(page.get_by_role("dialog").locator(".js-plotly-plot").first).to_be_visible()
    page.keyboard.press("Escape")
    settle(page)

    page.get_by_role("button", name="Shape").first.click()
    page.get_by_role("menuitem", name="Notes for the analyst").click()
    page.get_by_label("About the table").fill("One row for each order")
    page.keyboard.press("Tab")
    expect(page.get_by_role("dialog").get_by_text("# One row for each order")).to_be_visible()
    page.get_by_role("dialog").get_by_role("button", name="Run").click()
    panel = page.locator(".st-key-nw-data-panel")
    expect(panel).to_contain_text("One row for each order")
    page.goto(app.url)
    upload(page, orders(tmp_path / "june.csv", 2))
    expect(panel).to_contain_text("You described may.csv")
    settle(page)
    button(page, "Use here too").dblclick()
    expect(page.get_by_text("Notes on df", exact=True)).to_have_count(1)
    expect(panel).not_to_contain_text("You described")
