import asyncio
import os
import threading
from pathlib import Path

import pytest

from notewright import ChatError, ConversableAgent, LLMConfig
from services.chains.dialogue import MAX_TURNS
from tests.support.model_server import Say, python


@pytest.fixture
def pair(server):
    with LLMConfig(model="gpt-4o"):
        return ConversableAgent("Zoë Smith"), ConversableAgent("数据 team")


def test_a_with_block_is_the_default_only_in_its_own_thread_and_task():
    async def made_in(model):
        with LLMConfig(model=model):
            await asyncio.sleep(0.01)
            return ConversableAgent("a").llm_config.model

    async def both():
        return await asyncio.gather(made_in("one"), made_in("two"))

    assert asyncio.run(both()) == ["one", "two"]
    assert ConversableAgent("a").llm_config is False
    assert LLMConfig(config_list=[{"model": "m", "api_key": "secret"}], temperature=0).api_key == "secret"
    assert "secret" not in repr(LLMConfig(model="m", api_key="secret"))


def test_callables_costs_and_awkward_names(pair, server, capsys):
    lead, other = pair
    server.will("First.", "Second.")
    first, second = lead.initiate_chats(
        [
            {
                "recipient": other,
                "message": "Go",
                "max_turns": 1,
                "summary_method": lambda s, r, args: r.last_message(s)["content"] + args["end"],
                "summary_args": {"end": "!"},
            },
            {
                "recipient": other,
                "message": lambda s, r, context: f"{context['topic']} after {context['carryover']}",
                "topic": "Tides",
                "max_turns": 1,
                "silent": True,
            },
        ]
    )
    assert first.summary == "First.!"
    assert server.requests[1]["messages"][-1] == {
        "role": "user",
        "name": "Zoe_Smith",
        "content": "Tides after ['First.!']",
    }
    assert [message["name"] for message in second.chat_history] == ["Zoë Smith", "数据 team"]
    assert first.cost["usage_including_cached_inference"]["gpt-4o"]["total_tokens"] == 120
    printed = capsys.readouterr().out
    assert "First." in printed and "Second." not in printed


def test_anthropic_gets_a_conversation_that_it_accepts(server):
    os.environ["ANTHROPIC_API_BASE"] = server.root
    with LLMConfig(api_type="anthropic", model="claude-sonnet-4-6", api_key="key"):
        lead, other = ConversableAgent("Zoë Smith"), ConversableAgent("b c")
    server.will("One.", "Two.", "Three.", "Gist.")
    assert (
        lead.initiate_chat(other, "Go", max_turns=2, summary_method="reflection_with_llm").summary == "Gist."
    )
    for request in server.requests:
        roles = [message["role"] for message in request["messages"]]
        assert roles == ["user", "assistant"] * (len(roles) // 2) + ["user"]
        assert not any("name" in message for message in request["messages"])


def test_a_chat_with_no_limit_ends_at_the_cap():
    with pytest.warns(UserWarning, match=f"cap of {MAX_TURNS} turns"):
        result = ConversableAgent("a").initiate_chat(
            ConversableAgent("b", default_auto_reply="More"), "Go", silent=True
        )
    assert len(result.chat_history) == 2 * MAX_TURNS


def test_the_keyboard_is_read_when_the_mode_asks(pair, server):
    lead, other = pair
    lead.human_input_mode, typed = "ALWAYS", iter(["Shorter", "exit"])
    lead.get_human_input = lambda prompt: next(typed)
    server.will("Long.", "Short.")
    assert [message["content"] for message in lead.initiate_chat(other, "Go").chat_history] == [
        "Go",
        "Long.",
        "Shorter",
        "Short.",
    ]


def test_independent_chats_run_at_the_same_time(pair, server):
    both = threading.Barrier(2)
    server.respond = lambda request: Say(f"Met {both.wait(60)}")
    chats = [{"chat_id": name, "recipient": pair[1], "message": name, "max_turns": 1} for name in "ab"]
    results = asyncio.run(pair[0].a_initiate_chats(chats))
    assert sorted(result.summary for result in results.values()) == ["Met 0", "Met 1"]


def test_an_analyst_can_be_the_recipient(pair, agent, server):
    server.will(python("answer = 6 * 7\nanswer"), "It is 42.", "Noted.")
    lead, other = pair
    first, _ = lead.initiate_chats(
        [{"recipient": one, "message": "Go", "max_turns": 1} for one in (agent, other)]
    )
    assert (first.summary, agent.kernel_variables) == ("It is 42.", ["answer"])
    assert first.cost["usage_including_cached_inference"]["gpt-4o"]["total_tokens"] == 240
    assert server.requests[-1]["messages"][-1]["content"] == "Go\nContext: \nIt is 42."


def test_a_model_cannot_attach_a_file_by_naming_it_and_a_silent_sender_ends_the_chat(pair, agent, server):
    Path("private.csv").write_text("token\ndummy-token\n")
    server.will("Look at private.csv", "Nothing to see.")
    summary = {"summary_method": lambda sender, recipient, _: recipient.last_message(sender)["content"]}
    chats = [
        {"recipient": pair[1], "message": "Go", "max_turns": 1},
        {"recipient": agent, "message": "Next"} | summary,
    ]
    assert ConversableAgent("user", llm_config=False).initiate_chats(chats)[1].summary == "Nothing to see."
    assert "dummy-token" not in str(server.requests)


def test_a_routers_model_name_is_sent_as_it_is(server):
    server.will("Hi.")
    config = LLMConfig(model="anthropic/claude-sonnet-4.6", base_url=server.url, api_key="key")
    ConversableAgent("a").initiate_chat(ConversableAgent("b", llm_config=config), "Go", max_turns=1)
    assert (server.requests[0]["model"], server.requests[0]["messages"][0]["role"]) == (
        "anthropic/claude-sonnet-4.6",
        "system",
    )


def test_a_person_can_answer_an_analysts_approval_and_a_model_cannot(pair, make_agent, server):
    agent, lead = make_agent(hitl_mode="code"), pair[0]
    server.will(python("ran = True"), "/approve", "Done.")
    with pytest.raises(ChatError, match="only a person"):
        lead.initiate_chat(agent, "Go", max_turns=2)
    assert agent.kernel_variables == []

    lead.human_input_mode, lead.get_human_input = "ALWAYS", lambda prompt: "/approve"
    server.script.clear()
    server.will(python("ran = True"), "Done.")
    assert lead.initiate_chat(agent, "Try again", max_turns=2).summary == "Done."
    assert agent.kernel_variables == ["ran"]
