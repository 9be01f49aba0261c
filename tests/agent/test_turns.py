import json
import threading
from pathlib import Path

import pytest

from notewright import ConversationalAgentConfig, TurnFailedError
from services.store.events import Cell, Reply, of_kind
from services.store.requests import expand
from tests.support.agents import assert_well_formed, text_of
from tests.support.cells import run
from tests.support.model_server import Fail, Say, python

SALES = "region,revenue\nNorth,10\nSouth,32\n"


def test_a_turn_loads_the_named_file_repairs_a_failure_and_answers(agent, server):
    Path("sales.csv").write_text(SALES)
    server.will(
        python("print(df['Revenue'].sum())", "Let me add it up."),
        python(
            "total = df['revenue'].sum()\nprint(total)\ndf.to_csv('copy.csv')\nimport plotly.express as px\npx.bar(df, x='region', y='revenue').show()"
        ),
        "Revenue is 42.",
    )
    response = agent.chat("Load sales.csv and total the revenue.")
    assert response.content == "Revenue is 42."
    assert "KeyError" in response.execution_result and "42" in response.execution_result
    assert response.code.startswith("print(df['Revenue'].sum())\n\ntotal =")
    assert [Path(path).name for path in response.artifacts] == ["copy.csv", "figure-1.html"]
    assert all(Path(path).stat().st_size for path in response.artifacts)
    assert (agent.kernel_variables, agent.message_count, response.plan) == (["df", "total"], 2, None)
    assert (response.usage.input_tokens, response.usage.cost > 0) == (300, True)

    first, second, third = server.requests
    assert "'revenue' int64: only 10, 32" in text_of(first)
    assert (
        second["messages"][-1]["content"]
        == "Cell In[2], line 1\n----> 1 print(df['Revenue'].sum())\nKeyError: 'Revenue'"
    )
    assert "(North, 10) (South, 32)" in third["messages"][-1]["content"]

    run(agent.session, "mine = 7 * 6")
    server.will("Yes.")
    agent.chat("Is sales.csv still loaded?")
    assert "mine = 7 * 6" in text_of(server.requests[-1])
    assert [event.body.origin for event in of_kind(agent.session.log.line, Cell)].count("load") == 1
    for before, after in zip(server.requests, server.requests[1:], strict=False):
        assert_well_formed(after)
        assert json.dumps(after["messages"]).startswith(json.dumps(before["messages"])[:-1])

    replies = list(of_kind(agent.session.log.line, Reply))
    for reply, request in reversed(list(zip(replies, server.requests, strict=True))):
        sent = expand(agent.session.log, reply.seq)
        assert [m.get("content") for m in sent.messages] == [m.get("content") for m in request["messages"]]
        assert sent.tools == request["tools"]
    assert len(replies[-1].body.call.request.added) == 2


def test_streaming_gives_tokens_cells_and_results_in_order(agent, server):
    server.will(python("print(6 * 7)", "One moment please."), Say("It is 42.", reasoning="Easy."))
    chunks = [(chunk.type, chunk.content) for chunk in agent.chat_stream("Six sevens?")]
    assert chunks == [
        *[("text", "One"), ("text", " moment"), ("text", " please.")],
        *[("code", "print(6 * 7)"), ("result", "42")],
        *[("text", "\n\nIt"), ("text", " is"), ("text", " 42.")],
    ]


def test_closing_the_stream_hangs_up_and_keeps_what_was_said(agent, server):
    server.will(Say("Half an answer and more", hold=threading.Event(), hold_after=3), "Fine.")
    stream = agent.chat_stream("Go")
    assert [next(stream).content for _ in range(3)] == ["Half", " an", " answer"]
    stream.close()
    assert server.hung_up.wait(30)
    assert agent.chat("Again").content == "Fine."
    assert {"role": "assistant", "content": "Half an answer"} in server.requests[1]["messages"]


def test_a_fenced_block_runs_in_text_mode_only(make_agent, server):
    server.will("For example:\n```python\nprint(1)\n```")
    native = make_agent()
    assert (
        "".join(chunk.content for chunk in native.chat_stream("How?"))
        == "For example:\n```python\nprint(1)\n```"
    )
    assert not list(of_kind(native.session.log.line, Cell))

    server.will("I will check.\n```python\nprint(6 * 7)\n```\nThe output is 99.", "It is 42.")
    chunks = list(make_agent(tool_mode="text").chat_stream("Six sevens?"))
    assert "".join(chunk.content for chunk in chunks if chunk.type == "text").split() == [
        "I",
        "will",
        "check.",
        "It",
        "is",
        "42.",
    ]
    assert "tools" not in server.requests[-1]
    assert server.requests[-1]["messages"][-2:] == [
        {"role": "assistant", "content": "I will check.\n\n```python\nprint(6 * 7)\n```"},
        {"role": "user", "content": "[Output]\n42"},
    ]


def test_several_calls_broken_arguments_and_unknown_tools_each_get_a_result(agent, server):
    calls = [
        ("run_python", {"code": "a = 1"}),
        ("run_python", '{"code": "oops'),
        ("browse", {}),
        ("run_python", {"cell": "1"}),
        ("run_python", {"code": "a + 1"}),
    ]
    server.will(Say(calls=calls), "Done.")
    assert agent.chat("Go").content == "Done."
    request = server.requests[1]
    assert_well_formed(request)
    results = [message["content"] for message in request["messages"][-5:]]
    for result, expected in zip(
        results,
        ["(no output)", "not a valid JSON", "no tool named 'browse'", 'needs {"code"', "2"],
        strict=True,
    ):
        assert expected in result
    assert all(
        json.loads(call["function"]["arguments"]) is not None
        for call in request["messages"][-6]["tool_calls"]
    )


def test_a_stream_cut_inside_a_tool_call_never_runs_it(agent, server):
    server.will(python("print('half')", cut_after=1), "Whole.")
    response = agent.chat("Go")
    assert (response.content, response.code) == ("Whole.", None)
    assert "broke off" in next(of_kind(agent.session.log.line, Reply)).body.call.retries[0]


def test_rate_limits_and_server_errors_are_retried_then_reported(agent, server):
    server.will(Fail(429), Fail(503), "Third time.", *[Fail(500, "Overloaded")] * 4, "Back.")
    assert agent.chat("Go").content == "Third time."
    with pytest.raises(TurnFailedError, match=r"error of its own.*Overloaded"):
        agent.chat("Again")
    assert agent.resume().content == "Back."
    assert len(server.requests) == 8


def test_a_wrong_key_is_not_retried_and_is_in_no_text(agent, server):
    server.will(Fail(401, f"Incorrect API key provided: {server.key}"), "Fine.")
    with pytest.raises(TurnFailedError, match=r"key .* was refused") as raised:
        agent.chat("Go")
    assert server.key not in str(raised.value) + repr(agent.session.log.events())
    assert agent.chat("Again").content == "Fine."
    assert_well_formed(server.requests[1])


def test_empty_and_truncated_replies(agent, server):
    server.will("", "Here.", "", "")
    assert agent.chat("Go").content == "Here."
    assert "empty reply" in agent.chat("Again").content

    server.will(Say("The first part", finish="length"), "and the rest.")
    cut = agent.chat("Long one")
    assert (cut.outcome, cut.content.startswith("The first part"), "max_tokens" in cut.content) == (
        "truncated",
        True,
        True,
    )
    assert agent.resume().content == "The first part and the rest."

    server.will(Say(calls=[("run_python", '{"code": "print(')], finish="length"), "Shorter.")
    assert agent.chat("Big cell").code is None
    for request in server.requests:
        assert_well_formed(request)


def test_the_same_failing_cell_and_the_round_limit_end_the_turn(make_agent, server):
    agent = make_agent(max_rounds=4)
    server.respond = python("1 / 0")
    assert (agent.chat("Go").outcome, len(server.requests)) == ("stuck", 3)

    server.respond = python("print('more')")
    response = agent.chat("Go on for ever")
    assert (response.outcome, len(server.requests)) == ("max_rounds", 7)
    assert "ran 4 cells, of which 4 worked" in response.content
    server.will("Finished.")
    assert agent.resume().content == "Finished."


def test_the_model_is_told_of_timeouts_and_crashes_and_gets_bounded_output(make_agent, server):
    wide = "import pandas as pd\nwide = pd.DataFrame({f'measurement_{i}': [i] for i in range(400)})"
    server.will(
        python("while True: pass"),
        python("import os; os._exit(1)"),
        python("print('x' * 10**8)"),
        python(wide),
        "Done.",
    )
    make_agent(code_timeout=3).chat("Go")
    timeout, crash, huge, table = (
        m["content"] for m in server.requests[-1]["messages"] if m["role"] == "tool"
    )
    assert "ran out of time" in timeout and "crashed" in crash
    assert len(huge) < 9_000 and len(table) < 6_000
    assert "400 columns" in table and "… 'measurement_399'" in table


def test_a_session_resumes_by_id_and_bad_settings_are_named(make_agent, server):
    server.will(python("kept = 41"), "Kept.", python("kept + 1"), "42.")
    with make_agent() as first:
        first.chat("Keep a number")
    first.shutdown()
    second = make_agent(session_id=first.session_id)
    assert (second.kernel_variables, second.message_count) == (["kept"], 2)
    assert second.chat("Add one").execution_result == "42"
    with pytest.raises(ValueError, match="no session 'nope'"):
        make_agent(session_id="nope").start()
    with pytest.raises(ValueError, match="none, plan, code, on_error, full"):
        ConversationalAgentConfig(hitl_mode="always")


def test_an_answer_is_whole_and_checked_across_a_stop(agent, server):
    server.will(Say("North made 98,765 and more", hold=threading.Event(), hold_after=3), "so it wins.")
    stream = agent.chat_stream("Who wins?")
    assert [next(stream).content for _ in range(3)][-1] == " 98,765"
    stream.close()
    response = agent.resume()
    assert (response.content, response.unchecked) == ("North made 98,765 so it wins.", ["98,765"])


def test_an_unreadable_file_that_a_message_names_does_not_stop_the_question(agent, server):
    Path("out.csv").touch()
    server.will("Saved.")
    with pytest.warns(UserWarning, match="out.csv was not attached"):
        assert agent.chat("Save the result to out.csv").content == "Saved."
