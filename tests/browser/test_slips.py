"""Slips that every page must survive: a double click, Back under an open dialog, and a download of part of a table."""

import threading
import time
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from services.config import load_settings
from services.hub import Hub
from services.models.connections import Endpoint
from services.reports.layout import layout_of
from services.session.archive import export_session
from services.store.catalog import Query, find
from tests.support.browser import App, download, settle
from tests.support.cells import codes, run
from tests.support.model_server import ModelServer, Say
from tests.support.transcripts import turn

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    app = App(tmp_path_factory.mktemp("slips"))
    with ModelServer() as server, Hub(load_settings(workspace=app.workspace, warm_kernels=0)) as hub:
        app.start()
        yield SimpleNamespace(url=app.url, desk=hub.desk(), server=server)
        app.stop()
    assert "Traceback" not in app.log.read_text(), app.log.read_text()


def session_of(site, title, *cells):
    session = site.desk.new_session(title=title)
    for code in cells:
        run(session, code)
    session.close()
    return session


def button(page, name):
    return page.get_by_role("button", name=name).first


def double_click(page, target, meanwhile):
    """As on a fast machine, where the page has changed under the pointer by the second click."""
    target.hover()
    page.mouse.down()
    page.mouse.up()
    meanwhile()
    settle(page)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.wait_for_timeout(1000)
    settle(page)


def titled(site, title):
    return [one for one in find(site.desk.store, Query(), size=99).entries if one.title.startswith(title)]


def test_a_double_click_undoes_one_step(site, page):
    session = session_of(site, "Undone", "a = 1", "b = 2", "c = 3")
    page.goto(f"{site.url}/notebook?session={session.id}")
    double_click(page, button(page, "Undo"), lambda: expect(page.get_by_text("c = 3")).to_have_count(0))
    session.log.refresh()
    assert codes(session.line) == ["a = 1", "b = 2"]


def test_a_double_click_rates_one_answer(site, page):
    log = site.desk.new_session(title="Rated").log
    for number in range(3):
        turn(log, f"Question {number}", f"Answer {number}")
    page.goto(f"{site.url}/transcripts?view=Review")
    double_click(page, button(page, "Good"), expect(page.get_by_text("Answer 2 of 3")).to_be_visible)
    expect(page.get_by_text("Answer 2 of 3")).to_be_visible(timeout=1000)


def test_a_double_click_removes_one_model(site, page):
    for name in ("one", "two", "three"):
        site.desk.models.save(f"openai/{name}", Endpoint(site.server.url))
    page.goto(f"{site.url}/settings")
    button(page, "Remove").click()
    expect(page.get_by_text("three is removed")).to_be_visible()
    settle(page)
    double_click(page, button(page, "Remove"), expect(page.get_by_text("one is removed")).to_be_visible)
    assert site.desk.models.saved_names() == ["openai/two"]


def test_a_second_click_during_a_connection_test_does_not_pay_again(site, page):
    site.desk.models.save("openai/two", Endpoint(site.server.url))
    hold = threading.Event()
    site.server.respond = lambda request: Say("Hello.", hold=hold)
    page.goto(f"{site.url}/settings?model=openai/two")
    button(page, "Test these settings").click()
    while not site.server.requests:
        time.sleep(0.1)
    button(page, "Test these settings").click()
    page.wait_for_timeout(2000)
    assert len(site.server.requests) == 1
    hold.set()
    expect(page.get_by_test_id("stAlert").filter(has_text="two")).to_be_visible()


def test_a_second_click_imports_nothing_more(site, page):
    with export_session(session_of(site, "Imported", "a = 1")) as file:
        content = file.read()
    page.goto(f"{site.url}/sessions")
    button(page, "Import").click()
    given = {"name": "a.notewright", "mimeType": "application/zip", "buffer": content}
    page.get_by_test_id("stFileUploaderDropzoneInput").set_input_files(given)
    expect(button(page, "Import it")).to_be_enabled()
    settle(page)
    button(page, "Import it").evaluate(
        "one => { one.click(); for (const ms of [15, 40, 90]) setTimeout(() => one.click(), ms) }"
    )
    page.wait_for_url("**/notebook*")
    settle(page)
    assert len(titled(site, "Imported")) == 2


def test_a_second_click_adds_no_second_block_session_or_step(site, page):
    again = "one => { one.click(); for (const ms of [15, 40, 90, 200]) setTimeout(() => one.click(), ms) }"
    session = session_of(site, "Clicked", "import pandas as pd\ndf = pd.DataFrame({'a': [1, 1]})")
    page.goto(f"{site.url}/report?session={session.id}")
    button(page, "Add").click()
    page.get_by_role("menuitem", name="Text").click()
    page.get_by_role("dialog").get_by_label("Text", exact=True).fill("Once")
    page.get_by_role("dialog").get_by_label("Text", exact=True).blur()
    settle(page)
    page.locator(".st-key-save-block button").evaluate(again)
    expect(page.get_by_role("dialog")).to_have_count(0)
    settle(page)
    session.log.refresh()
    blocks = len(layout_of(session.log).blocks)

    page.goto(f"{site.url}/?session={session.id}")
    expect(button(page, "Branch")).to_be_visible()
    settle(page)
    button(page, "Branch").evaluate(again)
    expect(page.get_by_role("heading", name="Clicked (branch)")).to_be_visible()
    settle(page)
    branches = len(titled(site, "Clicked (branch)"))

    page.goto(f"{site.url}/workbench?session={session.id}")
    button(page, "Shape").click()
    page.get_by_role("menuitem", name="Remove duplicates").click()
    expect(page.get_by_role("dialog").get_by_test_id("stDataFrame")).to_be_visible()
    settle(page)
    button(page.get_by_role("dialog"), "Run").evaluate(again)
    expect(page.locator('[class*="st-key-choose-step-"]').nth(1)).to_be_visible()
    page.wait_for_timeout(2000)
    session.log.refresh()
    steps = len(codes(session.line))

    before = len(titled(site, ""))
    page.goto(site.url)
    sample = page.locator('[class*="st-key-sample-"] button').first
    expect(sample).to_be_visible()
    settle(page)
    sample.evaluate(again)
    expect(page.locator(".st-key-table-profile button")).to_be_enabled()
    settle(page)
    assert (
        blocks,
        branches,
        steps,
        len(titled(site, "")) - before,
        page.get_by_text("still working").count(),
    ) == (1, 1, 2, 1, 0)


@pytest.mark.parametrize(
    ("path", "opener"),
    [("", "Write code"), ("", "Add data"), ("workbench", "SQL"), ("notebook", "Note")],
)
def test_back_closes_a_dialog_that_was_about_another_session(site, page, path, opener):
    table = "import pandas as pd\ndf = pd.DataFrame({'a': [1]})"
    first, second = (titled(site, name) or [session_of(site, name, table)] for name in ("First", "Second"))
    page.goto(f"{site.url}/{path}?session={first[0].id}")
    expect(button(page, opener)).to_be_visible()
    page.evaluate(
        "id => { history.pushState({}, '', `?session=${id}`); dispatchEvent(new PopStateEvent('popstate')) }",
        second[0].id,
    )
    settle(page)
    button(page, opener).click()
    expect(page.get_by_role("dialog")).to_be_visible()
    settle(page)
    while second[0].id in page.url:
        page.go_back()
        settle(page)
    expect(page.get_by_role("dialog")).to_have_count(0, timeout=8000)
    assert first[0].id in page.url


def test_back_closes_the_question_whether_to_delete_a_conversation(site, page):
    for name in ("Kept", "Doubted"):
        turn(site.desk.new_session("import", title=name).log, "Why?", "Because.")
    page.goto(f"{site.url}/transcripts")
    button(page, "Kept").click()
    button(page, "All transcripts").click()
    button(page, "Doubted").click()
    button(page, "Delete").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.evaluate("history.go(-2)")
    expect(page.get_by_role("heading", name="Kept")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0, timeout=8000)


def test_a_grid_offers_a_download_only_if_it_holds_the_whole_table(site, page, tmp_path):
    session = session_of(
        site, "Grids", "import pandas as pd\ndf = pd.DataFrame({'a': range(10_001)})\ndf", "df.head(20) / 3"
    )
    page.goto(f"{site.url}/?session={session.id}")
    part, whole = (page.get_by_test_id("stDataFrame").nth(at) for at in (0, 1))
    whole.hover()
    page.evaluate("delete window.showSaveFilePicker")
    rows = download(page, button(whole, "Download as CSV"), tmp_path).read_text("utf-8-sig").split()
    assert [float(one) for one in rows[1:]] == [one / 3 for one in range(20)]
    part.hover()
    expect(button(part, "Search")).to_be_visible()
    expect(button(part, "Download as CSV")).to_have_count(0, timeout=1000)
