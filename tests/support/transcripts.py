"""Logs written by hand, and each format's rules as its consumer states them."""

import itertools
import json

from services.store import events as ev
from services.transcripts.dataset import Recipe, build_dataset

TOOL = {
    "type": "function",
    "function": {"name": "run_python", "description": "Runs code.", "parameters": {"type": "object"}},
}


def model_call(model="gpt-4o"):
    request = ev.Request(added=({"role": "system", "content": "Be exact."},), tools=(TOOL,))
    return ev.ModelCall(
        model=model, request=request, input_tokens=100, output_tokens=20, cost=0.001, seconds=0.5
    )


def cell(code, output, origin="agent", call_id=None, ok=True):
    shown = ev.Stream(name="stdout", text=output) if ok else ev.Failure(name="KeyError", message=output)
    return ev.Cell(
        code=code, origin=origin, status="ok" if ok else "error", outputs=(shown,), call_id=call_id
    )


def answer(log, text, *cells, model="gpt-4o"):
    """Each cell is its code, its output and whether it worked. Returns the answer's number."""
    for code, output, ok in cells:
        call = ev.ToolCall(
            id=f"c{len(log.events())}", name="run_python", arguments=json.dumps({"code": code})
        )
        log.append(ev.Reply(text="", calls=(call,), call=model_call(model)), agent="analyst")
        log.append(cell(code, output, call_id=call.id, ok=ok), agent="analyst")
    reply = log.append(ev.Reply(text=text, call=model_call(model)), agent="analyst")
    log.append(ev.TurnEnded(outcome="answered"), agent="analyst")
    return reply.seq


def turn(log, question, text, *cells, **options):
    log.append(ev.UserMessage(text=question), agent="analyst")
    return answer(log, text, *cells, **options)


def regenerated(log, text, *cells):
    log.move_head(ev.last_of(log.line, ev.UserMessage).seq)
    log.append(ev.TurnResumed(), agent="analyst")
    return answer(log, text, *cells)


def rows_in(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()] if path.exists() else []


def export(desk, folder, format="openai", **recipe):
    """The training rows, and the report."""
    report = build_dataset(desk, Recipe(format, **recipe), folder)
    return rows_in(folder / "train.jsonl") if report.files else [], report


def check_sharegpt(row):
    assert set(row) == {"system", "tools", "conversations"}
    assert all(isinstance(tool["name"], str) for tool in json.loads(row["tools"]))
    turns = row["conversations"]
    assert turns and len(turns) % 2 == 0
    for place, one in enumerate(turns):
        assert one["from"] in (("human", "observation"), ("gpt", "function_call"))[place % 2]
        assert isinstance(one["value"], str)
        if one["from"] == "observation":
            assert place and turns[place - 1]["from"] == "function_call"
        if one["from"] == "function_call":
            value = json.loads(one["value"])
            assert isinstance(value, dict) or len(value) > 1
            for call in value if isinstance(value, list) else [value]:
                assert set(call) == {"name", "arguments"} and isinstance(call["arguments"], dict)


def check_alpaca(row):
    assert set(row) == {"instruction", "input", "output", "system", "history"}
    assert row["instruction"].strip() and row["output"].strip()
    assert all(question.strip() and reply.strip() for question, reply in row["history"])


def check_openai(row):
    assert set(row) <= {"messages", "tools"} and row.get("tools") != []
    waiting = []
    for message in _turns(row["messages"]):
        if message["role"] == "tool":
            assert message["tool_call_id"] == waiting.pop(0) and isinstance(message["content"], str)
        else:
            assert not waiting
            calls = message.get("tool_calls", [])
            assert calls or message["content"].strip()
            assert all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in calls)
            waiting = [call["id"] for call in calls]
            assert len(set(waiting)) == len(waiting)


def check_trl(row):
    assert set(row) == {"messages", "tools"} and isinstance(row["tools"], list)
    waiting = []
    for message in _turns(row["messages"]):
        assert isinstance(message["content"], str)
        if message["role"] == "tool":
            assert message["name"] == waiting.pop(0)
        else:
            assert not waiting
            calls = [call["function"] for call in message.get("tool_calls", [])]
            assert all(isinstance(call["arguments"], dict) for call in calls)
            waiting = [call["name"] for call in calls]


def check_preference(row):
    assert row["prompt"][-1]["role"] in ("user", "tool") and row["chosen"] != row["rejected"]
    for side in ("chosen", "rejected"):
        assert row[side][0]["role"] == "assistant"
        check_trl({"messages": row["prompt"] + row[side], "tools": row["tools"]})


def _turns(messages):
    turns = messages[messages[0]["role"] == "system" :]
    roles = [message["role"] for message in turns]
    assert roles[0] == "user" and roles[-1] == "assistant" and "system" not in roles
    assert all(one != other or one == "tool" for one, other in itertools.pairwise(roles))
    return turns


CHECKS = {
    "sharegpt": check_sharegpt,
    "alpaca": check_alpaca,
    "openai": check_openai,
    "trl": check_trl,
    "preference": check_preference,
}
