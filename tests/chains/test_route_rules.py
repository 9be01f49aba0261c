"""The rules of docs/chain-branches.md, held over generated chains against a plain model of them.

The scripted model's reply is a digest of its request, so a wrong carryover or placeholder changes all that follows.
"""

import json
import zlib
from collections import Counter
from dataclasses import dataclass, field

import pytest
from hypothesis import HealthCheck, assume, event, given, settings
from hypothesis import strategies as st

from services.chains.chain import Chain
from services.chains.files import from_yaml, to_yaml
from services.chains.problems import problems_in
from services.chains.progress import progress_of
from services.chains.reruns import rerun
from services.chains.runs import advance, answer_review, create_run
from services.session import lifecycle
from services.store.requests import call_of
from tests.support.cells import do

LABELS = {"condition": ["x", "y", "z"], "review": ["approved", "rejected"]}


def digest(text):
    return zlib.crc32(text.encode())


def reply_to(opening):
    return f"{opening[:2]}#{digest(opening)}"


def number_for(opening):
    return [0, 1, 2, 0, 1, 2, 2, None][digest(opening) % 8]


def calls_for(opening):
    """The chat, the request for its output and, after junk, one more."""
    return 3 if digest(opening) % 5 == 0 else 2


def verdict_on(text):
    return ["approve", "edit", "reject"][digest(text) % 3]


def respond(request):
    opening, asked = request["messages"][0]["content"], len(request["messages"]) // 2 + 1
    if asked == 1:
        return reply_to(opening)
    return json.dumps({f"n_{opening[:2]}": number_for(opening) if asked == calls_for(opening) else "many"})


@dataclass
class Expected:
    calls: Counter = field(default_factory=Counter)
    steps: dict = field(default_factory=dict)
    """By id and round: None if it was skipped, and otherwise its summary, its outputs and its branch."""
    failed: bool = False
    ran_out: bool = False


class FailedError(Exception):
    pass


def ancestors(steps, step):
    found = []
    for one in step["after"]:
        found += [other for other in (*ancestors(steps, steps[one]), one) if other not in found]
    return found


def expected_of(fields):
    """Runs the steps one at a time, as listed."""
    steps, expected = {step["id"]: step for step in fields["steps"]}, Expected()
    fallbacks = {one["name"]: one["fallback"] for step in steps.values() for one in step.get("outputs", ())}
    now = {}

    def holds(rule, values):
        value = values.get(rule["output"])
        if rule["test"] == "missing" or value is None:
            return rule["test"] == "missing" and value is None
        if isinstance(value, bool):
            return value
        return value >= int(rule["value"]) if rule["test"] == "at_least" else value == int(rule["value"])

    def outputs(results):
        return {name: value for result in results if result for name, value in result[1].items()}

    def perform(step, number, last_round):
        edges = [(now[one], step["when"].get(one)) for one in step["after"]]
        if edges and not any(result and label in (None, result[2]) for result, label in edges):
            return None
        before = ancestors(steps, step)
        values = outputs(
            [*(now[one] for one in before), *(last_round[one] for one in last_round if one not in before)]
        )
        if step["kind"] == "condition":
            for rule in step["rules"]:
                if rule["test"] != "missing" and values.get(rule["output"]) is None:
                    raise FailedError
                if holds(rule, values):
                    return "", {}, rule["label"]
            return "", {}, "z"
        carried = [(one, "", now[one]) for one in before]
        if not any(one in last_round for one in step["after"]):
            carried += [
                (one, f"[{one} (round {number - 1})]\n", result) for one, result in last_round.items()
            ]
        carried = [one for one in carried if one[2] and one[0] not in step["without"]]
        approved = [steps[one] for one, _, result in carried if result[2] == "approved"]
        replaced = {
            one for review in approved for one in ancestors(steps, review) if one not in review["without"]
        }
        carried = [one for one in carried if one[0] not in replaced]
        frames = {steps[one]["repeat"] for one in before} - {"", step["repeat"]}
        for review in approved:
            read = (one for one in ancestors(steps, review) if one not in review["without"])
            frames -= {steps[one]["repeat"] for one in read} - {review["repeat"]}
        for one in (one for one in steps if steps[one]["repeat"] in frames and one not in step["without"]):
            rounds = [n for n in (1, 2, 3) if expected.steps.get(f"{one}@{n}")]
            if rounds and not now[one]:
                carried.append(
                    (one, f"[{one} (round {rounds[-1]})]\n", expected.steps[f"{one}@{rounds[-1]}"])
                )
        text = "\n".join(head + result[0] for _, head, result in carried if result[0])
        if step["kind"] == "review":
            verdict = verdict_on(text)
            summary = {"approve": text, "edit": f"edit#{digest(text)}", "reject": "Rejected: no"}[verdict]
            return summary, {f"ok_{step['id']}": verdict != "reject"}, LABELS["review"][verdict == "reject"]
        opening = step["message"]
        for name in (name for name in fallbacks if f"{{{{{name}}}}}" in opening):
            value = fallbacks[name] if values.get(name) is None else values[name]
            if value is None:
                raise FailedError
            opening = opening.replace(f"{{{{{name}}}}}", str(value))
        opening += f"\nContext: \n{text}" * bool(text)
        expected.calls[opening] += calls_for(opening)
        return reply_to(opening), {f"n_{step['id']}": number_for(opening)}, ""

    def go_round(repeat, inside):
        last_round = {}
        for number in range(1, repeat["max_rounds"] + 1):
            for step in inside:
                now[step["id"]] = expected.steps[f"{step['id']}@{number}"] = perform(step, number, last_round)
            last_round = {step["id"]: now[step["id"]] for step in inside}
            if not any(last_round.values()) or holds(repeat["until"], outputs(last_round.values())):
                return
        expected.ran_out = True
        if repeat["at_limit"] == "fail":
            raise FailedError

    try:
        for step in steps.values():
            if not step["repeat"]:
                now[step["id"]] = expected.steps[step["id"]] = perform(step, 0, {})
            elif step["id"] not in now:
                [repeat] = [one for one in fields["repeats"] if one["id"] == step["repeat"]]
                go_round(repeat, [one for one in steps.values() if one["repeat"] == step["repeat"]])
    except FailedError:
        expected.failed = True
    return expected


@st.composite
def chains(draw):
    def some(options, most):
        return draw(st.lists(st.sampled_from(options), max_size=most, unique=True)) if options else []

    def rule_on(names):
        name = draw(st.sampled_from(names))
        test = "is" if name.startswith("ok") else draw(st.sampled_from(["at_least", "is", "is", "missing"]))
        return {
            "output": name,
            "test": test,
            "value": "yes" if name.startswith("ok") else draw(st.sampled_from("12")),
        }

    def names_of(ids):
        return [one["name"] for step in ids for one in steps[step].get("outputs", ())]

    steps = {}
    sizes = [draw(st.integers(low, high)) for low, high in ((1, 3), (0, 4), (0, 2), (0, 2))]
    for frame in (
        frame for frame, size in zip(("", "r1", "", "r2"), sizes, strict=True) for _ in range(size)
    ):
        name, ids = f"s{'abcdefghijk'[len(steps)]}", list(steps)
        step = {
            "id": name,
            "repeat": frame,
            "after": list(dict.fromkeys(ids[-1:] * draw(st.booleans()) + some(ids, 2))),
        }
        before = ancestors(steps, step)
        kinds = ["chat", *["condition", "chat", "condition", "review"] * bool(names_of(before))]
        step["kind"], step["without"] = draw(st.sampled_from(kinds)), some([*ids, name], 1)
        forks = [one for one in step["after"] if steps[one]["kind"] in LABELS]
        step["when"] = {one: draw(st.sampled_from(LABELS[steps[one]["kind"]])) for one in forks}
        if step["kind"] == "chat":
            output = {
                "name": f"n_{name}",
                "kind": "number",
                "fallback": draw(st.sampled_from(["-", "-", "-", None])),
            }
            step |= {"sender": "a", "recipient": "b", "outputs": [output]}
        elif step["kind"] == "review":
            output = {"name": f"ok_{name}", "kind": "yes_no", "fallback": None}
            step |= {"replaces": True, "can_reject": True, "outputs": [output]}
        steps[name] = step
    repeats = []
    for frame in ("r1", "r2"):
        inside = [name for name, step in steps.items() if step["repeat"] == frame]
        if names_of(inside):
            limits = {
                "max_rounds": draw(st.sampled_from([3, 2, 1])),
                "at_limit": draw(st.sampled_from(["warn", "warn", "fail"])),
            }
            repeats.append({"id": frame, "until": rule_on(names_of(inside)), **limits})
        for name in inside if not names_of(inside) else ():
            steps[name]["repeat"] = ""
    for name, step in steps.items():
        before = ancestors(steps, step)
        rest = [one for one in steps if one not in before and steps[one]["repeat"] == step["repeat"] != ""]
        if step["kind"] == "chat":
            usable = [
                *before,
                *(one for one in rest if any(o["fallback"] for o in steps[one].get("outputs", ()))),
            ]
            used = some([one for one in names_of(usable) if one.startswith("n_")], 2)
            step["message"] = " ".join([name, *(f"{{{{{one}}}}}" for one in used)])
        elif step["kind"] == "condition":
            step["rules"] = [rule_on(names_of([*before, *rest])) | {"label": label} for label in "xy"]
            step["otherwise"] = "z"
    fields = {"agents": [{"name": "a"}, {"name": "b"}], "steps": list(steps.values()), "repeats": repeats}
    # The one fault that these can have is an edge that makes a label pointless.
    for problem in problems_in(Chain.model_validate(fields)):
        step = steps[problem.step]
        step["after"] = [one for one in step["after"] if f"Its edge from {one} " not in problem.text]
    assume(not problems_in(Chain.model_validate(fields)))
    return fields


def carried_out(desk, server, run):
    """To its end, with every review answered. Returns its progress, and the calls by their opening message."""
    server.requests.clear()
    while True:
        do(run, lambda stop: advance(desk, run, stop))
        progress = progress_of(run.log, busy=False)
        if progress.state != "waiting":
            return progress, Counter(request["messages"][0]["content"] for request in server.requests)
        step = next(step for step in progress.steps.values() if step.review)
        text = step.review.body.text
        answer = {"approve": None, "edit": f"edit#{digest(text)}", "reject": "no"}[verdict_on(text)]
        answer_review(run, step.id, answer, rejected=answer == "no")


def assert_as_expected(progress, expected):
    assert progress.state == ("failed" if expected.failed else "finished"), progress.message
    found = {
        key: step.finished and (step.finished.summary, step.finished.outputs, step.finished.branch)
        for key, step in progress.steps.items()
        if step.state in ("finished", "skipped") and key.startswith("s")
    }
    if expected.failed:  # How far the other branches got depends on timing.
        assert all(found[key] == expected.steps[key] for key in found.keys() & expected.steps.keys())
    else:
        assert found == expected.steps
        assert any("ran out of rounds" in one for one in progress.warnings) == expected.ran_out


def edited(data, fields):
    fields = json.loads(json.dumps(fields))
    step = data.draw(st.sampled_from(fields["steps"] + fields["repeats"]))
    if "until" in step:
        step["max_rounds"] = step["max_rounds"] % 3 + 1
    elif step["when"]:
        source, label = next(iter(step["when"].items()))
        labels = next(labels for labels in LABELS.values() if label in labels)
        step["when"][source] = labels[labels.index(label) - 1]
    elif step["kind"] == "condition":
        step["rules"].reverse()
    elif step["kind"] == "chat" and data.draw(st.booleans()):
        step["outputs"][0]["fallback"] = "?"
    else:
        step["message"] = step.get("message", "") + " again"
    return fields


def check(desk, server, fields, data):
    server.respond, expected = respond, expected_of(fields)
    chain = Chain.model_validate(fields | {"steps": data.draw(st.permutations(fields["steps"]))})
    assert from_yaml(to_yaml(chain)) == chain
    # The previous round's summaries come in the order of the steps, which only a fixed listing settles.
    if fields["repeats"]:
        chain = Chain.model_validate(fields)
    run = create_run(desk, chain)
    progress, calls = carried_out(desk, server, run)
    assert_as_expected(progress, expected)
    event("failed" if expected.failed else "finished")
    event(
        f"skips: {None in expected.steps.values()}, second round: {any('@2' in key for key in expected.steps)}"
    )
    if expected.failed:
        return
    assert calls == expected.calls

    # A kill leaves the start of the log, and nothing else.
    events = list(run.log.events())
    left = events[: data.draw(st.integers(1, len(events) - 1))]
    killed = desk.new_session("run")
    lifecycle.fill(killed.log, left, max(one.seq for one in left if not one.aside))
    resumed, calls = carried_out(desk, server, killed)
    assert_as_expected(resumed, expected)
    assert calls.total() == expected.calls.total() - sum(bool(call_of(one)) for one in left)

    keys = [key for key, result in expected.steps.items() if result]
    start = data.draw(st.sampled_from(keys))
    again, calls = carried_out(desk, server, rerun(desk, run, from_step=start))
    assert_as_expected(again, expected)
    redone = {key for key in keys if not again.steps[key].reused}
    assert redone == reached_from(fields, start, expected) & set(keys)
    assert calls.total() == sum(again.steps[key].usage.calls for key in redone)

    changed = edited(data, fields)
    progress, _ = carried_out(desk, server, rerun(desk, run, Chain.model_validate(changed)))
    assert_as_expected(progress, expected_of(changed))


def reached_from(fields, start, expected):
    """The visits that wait for `start`, directly or not."""
    steps, reached = {step["id"]: step for step in fields["steps"]}, {start}
    for key in expected.steps:
        name, _, number = key.partition("@")
        step = steps[name]
        for other, _, other_number in [one.partition("@") for one in reached]:
            frame = steps[other]["repeat"]
            if frame and frame == step["repeat"]:
                waits = number > other_number or (number == other_number and other in step["after"])
            else:
                waits = any(one == other or steps[one]["repeat"] == frame != "" for one in step["after"])
            reached |= {key} if waits else set()
    return reached


SHARED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}


@settings(max_examples=12, derandomize=True, **SHARED)
@given(chains(), st.data())
def test_a_chain_follows_the_rules_through_a_kill_a_rerun_and_an_edit(desk, server, fields, data):
    check(desk, server, fields, data)


@pytest.mark.long
@pytest.mark.timeout(900)
@settings(max_examples=150, **SHARED)
@given(chains(), st.data())
def test_many_more_chains_follow_the_rules(desk, server, fields, data):
    check(desk, server, fields, data)
