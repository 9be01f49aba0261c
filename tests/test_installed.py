"""The wheel, unpacked somewhere else, gives `import notewright` and the command."""

import os
import subprocess
import sys
import time
import zipfile
from contextlib import suppress

import httpx
from playwright.sync_api import expect

from services.chains.files import templates
from services.chains.script import to_script
from tests.support.browser import ROOT, free_port
from tests.support.model_server import python

SCRIPT = """
import sys, notewright
assert "site" in notewright.__file__ and not {"litellm", "pandas", "streamlit"} & set(sys.modules)
assert all(getattr(notewright, name) for name in notewright.__all__)
with notewright.ConversationalAgent() as agent:
    print(agent.chat("Go").execution_result)
assert not {"services", "streamlit"} & set(sys.modules)
"""


def test_the_wheel_works_away_from_the_checkout(tmp_path, server, page):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
        capture_output=True,
    )
    (wheel,) = tmp_path.glob("*.whl")
    assert {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()} == {
        "notewright",
        wheel.name.split("-py3")[0] + ".dist-info",
    }
    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--target", site, wheel],
        check=True,
    )
    environment = os.environ | {"PYTHONPATH": str(site)}

    server.will(python("print(6 * 7)"), "Done.")
    script = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
    assert (script.stdout, script.stderr) == ("42\n", ""), script.stderr

    exported = tmp_path / "exported.py"
    exported.write_text(to_script(templates()["approve-or-reject"], "gpt-4o"), "utf-8")
    server.will("A draft", "A title")
    script = subprocess.run(
        [sys.executable, exported, "--brief=a note", "--approve"],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert (script.returncode, script.stdout) == (0, "A title\n"), script.stderr

    port = free_port()
    command = [site / "bin" / "notewright", "--server.port", str(port), "--server.headless", "true"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as app:
        try:
            while app.poll() is None:
                with suppress(httpx.HTTPError):
                    assert httpx.get(f"http://127.0.0.1:{port}/assets-nw/editor/editor.js").status_code == 200
                    break
                time.sleep(0.2)
            page.goto(f"http://127.0.0.1:{port}/sessions")
            page.get_by_text("Go", exact=True).first.wait_for()
            expect(page.get_by_role("button", name="Deploy")).to_have_count(
                0
            )  # Its own config.toml was read.
        finally:
            app.terminate()
