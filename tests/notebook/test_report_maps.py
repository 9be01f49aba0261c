"""A report's maps, in Chromium, with no app and no network."""

import json

import plotly.express as px
from playwright.sync_api import expect

from services.notebook.report import build_report
from services.store import events as ev
from tests.support.browser import new_page


def report_of(desk, *figures):
    log = desk.store.create(title="Maps")
    outputs = [ev.Display(data={ev.PLOTLY_MIME: json.loads(figure.to_json())}) for figure in figures]
    log.append(ev.Cell(code="fig", origin="typed", status="ok", outputs=outputs))
    return build_report(log, log.line)


def test_maps_have_their_outlines_and_other_reports_do_not_carry_them(desk, browser, tmp_path):
    countries = px.choropleth(locations=["France", "Peru"], locationmode="country names", color=[1, 2])
    states = px.choropleth(locations=["TX"], locationmode="USA-states", scope="usa").update_geos(
        resolution=50
    )
    (path := tmp_path / "report.html").write_text(report_of(desk, countries, states), "utf-8")
    page, requests = new_page(browser), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    expect(page.locator("path.choroplethlocation[d]")).to_have_count(3)
    assert requests == [path.as_uri()]
    assert "world_110m" not in report_of(desk, px.bar(y=[1]))
