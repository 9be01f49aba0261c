"""A batch whose app is closed or killed, and that is then resumed."""

import subprocess
import sys
import threading
import time
from collections import Counter

import pytest

from services.chains import batches, library
from services.chains.batch_table import Rows
from services.chains.batch_work import start_batch
from services.chains.chain import Chain
from services.hub import Hub
from tests.support.browser import ROOT
from tests.support.model_server import Say

HOST = """
import sys
from services.chains import batch_work, batches
from services.config import load_settings
from services.hub import Hub

with Hub(load_settings(workspace=sys.argv[1])) as hub:
    batch_work.start_batch(hub.desk(), batches.get_batch(hub.desk(), sys.argv[2]))
    sys.stdin.read()
"""


def batch_of(desk, steps, words, at_once):
    chain = Chain(agents=[{"name": "a"}, {"name": "b"}], inputs=[{"name": "word"}], steps=steps)
    table = Rows("words.csv", ("word",), tuple((word,) for word in words))
    return batches.create_batch(
        desk, library.create(desk, chain).id, table, {"word": "word"}, at_once=at_once
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def asked(request):
    return request["messages"][-1]["content"].partition("\n")[0]


@pytest.mark.parametrize(("ending", "state"), [("closed", "stopped"), ("killed", "interrupted")])
def test_only_the_calls_that_were_under_way_are_made_again(desk, server, ending, state):
    chat = {"kind": "chat", "sender": "a", "recipient": "b"}
    steps = [
        chat | {"id": "one", "message": "1{{word}}"},
        chat | {"id": "two", "message": "2{{word}}", "after": ["one"]},
    ]
    batch, held = batch_of(desk, steps, "abcde", at_once=2), {"2b", "1d"}
    server.respond = lambda request: Say(
        asked(request).upper(), hold=threading.Event() if asked(request) in held else None
    )
    command = [sys.executable, "-c", HOST, desk.settings.workspace, batch.id]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as host:
        try:
            wait_until(lambda: held <= set(map(asked, server.requests)))
            if ending == "closed":
                assert (host.communicate(timeout=60)[1], host.returncode) == (b"", 0)
        finally:
            host.kill()
    states = [outcome.state for outcome in batches.outcomes_of(desk, batch)]
    assert states == ["finished", state, "finished", state, "pending"]

    server.respond = lambda request: asked(request).upper()
    start_batch(desk, batch).join()
    assert [outcome.summaries for outcome in batches.outcomes_of(desk, batch)] == [
        {"one": f"1{word}", "two": f"2{word}"} for word in "ABCDE"
    ]
    assert {text for text, count in Counter(map(asked, server.requests)).items() if count > 1} == held
    assert len(server.requests) == 12 and library.runs_of(desk) == []


def test_closing_the_app_between_two_rows_starts_no_other(hub, desk):
    slow_to_save = """
import time
class Slow:
    def __reduce__(self):
        open("saving", "w").close()
        time.sleep(1.5)
        return int, ()
slow = Slow()
print(inputs["word"], file=open("runs", "a", 1))
"""
    batch = batch_of(desk, [{"kind": "cells", "id": "x", "cells": [slow_to_save]}], "ab", at_once=1)
    work, folders = start_batch(desk, batch), desk.settings.workspace / "sessions"
    wait_until(lambda: list(folders.glob("*/saving")) and not desk.running())
    hub.close()
    assert work.join(60) and work.error is None

    with Hub(hub.settings) as again:
        assert [outcome.state for outcome in batches.outcomes_of(again.desk(), batch)] == [
            "finished",
            "pending",
        ]
        start_batch(again.desk(), batch).join()
    assert sorted(path.read_text() for path in folders.glob("*/runs")) == ["a\n", "b\n"]
