"""YAML in and out, the exported script, the command, and the templates."""

import json
import re
import runpy
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import notewright
from services.chains.chain import CellsStep, Chain, ChatStep, Input
from services.chains.files import TEMPLATES, from_yaml, templates, to_yaml
from services.chains.script import to_script
from services.errors import InputError
from tests.support.model_server import Fail, python

HEAD = "format: 1\nsteps:\n  - id: a\n    kind: chat\n"
KEY = "sk-proj-0123456789abcdefghijklmn"
BOMB = "format: 1\na0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [{', '.join([f'*a{n}'] * 9)}]}}\n" for n in range(9)
)


@pytest.fixture
def model(server, monkeypatch):
    monkeypatch.setenv("NOTEWRIGHT_MODEL", "gpt-4o")
    server.respond = lambda request: f"Reply to {len(json.dumps(request['messages']))} characters"
    return server


@settings(max_examples=60, deadline=None)
@given(
    st.text()
    | st.sampled_from(["no", "null", "~", "007", "1.50", "2024-01-01", "=", "<<", " a\n b \n\n", "a\x85b"])
)
def test_any_text_survives_export_and_import(text):
    recipe = {"version": 1, "choices": {"header_row": 2, "day_first": False, "table": text}}
    chain = Chain(
        name=text,
        inputs=[Input(name="x", kind="file", recipe=recipe)],
        steps=[
            ChatStep(id="1", message=text, max_turns=None, position=(1, 2.5)),
            CellsStep(id="no", after=["1"], cells=[text]),
        ],
    )
    assert from_yaml(to_yaml(chain).encode()) == chain


def test_a_hand_written_file_means_what_it_says():
    chain = from_yaml(
        "format: 1\ninputs: [{name: n, default: 007}]\nsteps:\n  - &first {id: 1, kind: chat, message: no}\n  - {<<: *first, id: 2, after: 1}\n".encode(
            "utf-16"
        )
    )
    assert (chain.inputs[0].default, chain.steps[1].message, chain.steps[1].after) == ("007", "no", ("1",))


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "is empty"),
        ("a,b\n1,2\n", "line 1: this is not a chain"),
        ("format: 3\n", "line 1, format: this Notewright reads formats 1 and 2"),
        (
            HEAD + "    max_turn: 2\n",
            "line 5, steps[0].max_turn: there is no such field. The nearest is max_turns",
        ),
        (HEAD + "    max_turns: 0\n", "line 5, steps[0].max_turns: it must be greater than or equal to 1"),
        (HEAD + "    after: [b]\n", "line 5, steps[0].after[0]: no step has this id"),
        (
            HEAD + "    message: {{topic}}\n",
            "line 5, steps[0].message: text that begins with {{ needs quotes",
        ),
        (HEAD + "    kind: cells\n", "line 5, kind: it is given twice"),
        (HEAD + "  - {id: a, kind: cells}\n", "line 5, steps[1].id: an earlier one has the same"),
        (HEAD + "  - {id: b, kind: talk}\n", "line 5, steps[1]: kind must be chat"),
        (HEAD + f'\tmessage: "{KEY}\n', "line 5, column 1: this is not valid YAML"),
        (
            f"format: 1\nagents:\n  - name: a\n    api_key: {KEY}\n",
            "line 4, agents[0].api_key: a chain holds no keys",
        ),
        ("format: 1\nname: !!python/name:os.getcwd ''\n", "line 2: a chain has no use for YAML tags"),
        ("format: 1\nname: Café\n".encode("cp1252"), "line 2: this is not UTF-8"),
        (HEAD + "\tmessage: x\n", "Line 5 is indented with a tab"),
        ("format:\xa01\nname: x\n", "Line 1 has a no-break space"),
        (f"```yaml\n{HEAD}```\n", "Line 1 is a Markdown fence"),
        ("format: 1\ninputs:\n  - {name: a, recipe: {version: 1, choices: x}}\n", "line 3, inputs[0].recipe"),
        ("format: 1\nsteps: &a [*a]\n", "too large or too deep"),
        pytest.param(BOMB, "too large or too deep", id="aliases"),
        pytest.param("[" * 900, "nested too deeply", id="depth"),
        pytest.param("#" * (2 << 20), "larger than the limit", id="size"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_of_the_fault(text, fault):
    with pytest.raises(InputError) as refused:
        from_yaml(text)
    assert fault in str(refused.value) and KEY not in str(refused.value)


def test_a_pasted_key_is_not_exported_and_code_that_says_key_is_unharmed():
    chain = Chain(steps=[CellsStep(id="a", cells=[f"secret = '{KEY}'", "sorted(rows, key=by_revenue)"])])
    assert from_yaml(to_yaml(chain)).steps[0].cells == ("secret = '[key]'", "sorted(rows, key=by_revenue)")
    assert KEY not in to_script(chain, None)


def test_an_export_blanks_every_secret_that_a_dataset_would_know_by_its_shape(monkeypatch):
    monkeypatch.setenv("WIKI_TOKEN", "an-unusual-token-0001")
    secrets = ["an-unusual-token-0001", "ghp_" + "a1" * 18, "AKIA" + "A1" * 8, "xai-" + "a1" * 20]
    chain = Chain(steps=[CellsStep(id="a", cells=[*secrets, "sk-learn-compatible-estimators"])])
    assert from_yaml(to_yaml(chain)).steps[0].cells == (*["[key]"] * 4, "sk-learn-compatible-estimators")


def awkward(name):
    fields = templates()[name].model_dump()
    chats = [step for step in fields["steps"] if step["kind"] == "chat"]
    chats[0] |= {
        "message": chats[0]["message"] + ' {a} \\n """ é\n',
        "summary_method": "reflection_with_llm",
        "summary_prompt": "Sum up {{ extra }}",
    }
    chats[2] |= {"without": [chats[1]["id"]]}
    return fields, chats


@pytest.mark.parametrize(
    ("name", "only_chats", "call"),
    [
        ("lesson-plan", True, "= initiate_chats("),
        ("two-reviews", True, "a_initiate_chats("),
        ("two-reviews", False, "run_chain("),
    ],
)
def test_the_exported_script_sends_the_same_requests(
    model, tmp_path, monkeypatch, capsys, name, only_chats, call
):
    fields, chats = awkward(name)
    unused = [] if only_chats else [{"name": "attachment", "kind": "file", "load": False}]
    chain = Chain.model_validate(fields | {"steps": chats, "inputs": [*fields["inputs"], *unused]})
    (tmp_path / "notes.txt").write_text("x")
    inputs = {
        one.name: "notes.txt" if one.kind == "file" else "{0} {{extra}}"
        for one in chain.all_inputs()
        if not one.default
    }

    def sent():
        requests = sorted(json.dumps(request) for request in model.requests)
        model.requests.clear()
        return requests

    result, direct = notewright.run_chain(chain.model_dump(mode="json"), inputs), sent()
    (script := tmp_path / "exported.py").write_text(to_script(chain, "gpt-4o"), "utf-8")
    monkeypatch.setattr(sys, "argv", ["exported.py", *(f"--{key}={value}" for key, value in inputs.items())])
    runpy.run_path(str(script))
    assert call in script.read_text("utf-8") and len(direct) >= 4
    assert sent() == direct
    assert capsys.readouterr().out.splitlines()[-1] == result.summary


def command(capsys, *arguments):
    code = notewright.main(["chain", *map(str, arguments)])
    return code, *capsys.readouterr()


def test_the_command_resumes_after_a_failure_and_after_a_review(model, capsys):
    file = TEMPLATES / "two-reviews.yaml"
    assert command(capsys, "check", file)[1].endswith("Inputs: draft (text)\n")
    assert "The input draft has no value" in command(capsys, "run", file)[2]
    assert "no text input named 'daft'" in command(capsys, "run", file, "--input", "daft=x")[2]
    model.will("One", "Two", Fail(400), "Merged")
    code, out, _ = command(capsys, "run", file, "--input", "draft=a=b", "--json")
    failed = json.loads(out)
    assert (code, failed["state"], sorted(failed["summaries"].values())) == (1, "failed", ["One", "Two"])
    assert model.requests[0]["messages"][-1]["content"] == "Review this draft.\n\na=b"
    assert command(capsys, "resume", failed["run_id"])[0] == 3
    assert command(capsys, "resume", failed["run_id"], "--approve")[:2] == (0, "Merged\n")
    assert len(model.requests) == 4


def test_a_notebook_that_cannot_be_written_does_not_lose_the_run(model, capsys):
    Path("taken").touch()
    code, out, err = command(
        capsys, "run", TEMPLATES / "lesson-plan.yaml", "--quiet", "--notebook", "taken/a.ipynb"
    )
    assert code == 1 and out.startswith("Reply to")
    paid, run_id = len(model.requests), re.search(r"chain resume (\w+) --notebook", err)[1]
    assert notewright.resume_chain(run_id, notebook="a.ipynb").summary == out.strip()
    assert Path("a.ipynb").exists() and len(model.requests) == paid


def test_the_lesson_plan_is_revised_once(model):
    model.will("Goals", "Draft", "Shorter, please", "Revised", "Page")
    result = notewright.run_chain(TEMPLATES / "lesson-plan.yaml")
    assert result.summaries == {"goals": "Goals", "plan": "Revised", "format": "Page"}
    assert model.requests[-1]["messages"][-1]["content"].endswith("Context: \nGoals\nRevised")


def test_the_report_template_analyses_the_file(model, tmp_path):
    (tmp_path / "sales.csv").write_text("region,amount\nNorth,3\nSouth,4\n")
    model.will(python("df['amount'].sum()"), "The total is 7.", "Too few rows.", "Report")
    result = notewright.run_chain(TEMPLATES / "data-report.yaml", {"data": "sales.csv"})
    assert result.summary == "Report" and result.summaries["profile"].startswith("2 rows and 2 columns")
    assert model.requests[-1]["messages"][-1]["content"].endswith("The total is 7.\nToo few rows.")


@pytest.mark.parametrize(
    ("table", "findings"),
    [
        (
            "city,amount\nOslo,10\nOslo,10\nOSLO,11\nLima,12\nRome,\nBern,13\nKyiv,900\n",
            "amount: 1 of 7 values missing\ncity: 2 labels differ only in case or spaces\namount: 1 far out\nRepeated rows: 1",
        ),
        ("city,country\nOslo,Norway\nLima,Peru\n", "These checks found nothing wrong."),
    ],
    ids=["faulty", "text only"],
)
def test_the_quality_report_needs_no_model(tmp_path, capsys, table, findings):
    (tmp_path / "cities.csv").write_text(table)
    code, out, err = command(
        capsys,
        "run",
        TEMPLATES / "data-quality.yaml",
        "--input",
        "data=cities.csv",
        "--notebook",
        "out/report.ipynb",
    )
    assert (code, out.strip()) == (0, findings), err
    assert "far_out" in (tmp_path / "out" / "report.ipynb").read_text()


def test_the_examples_in_the_docs_run(model, tmp_path, capsys):
    def blocks(page, language):
        text = (Path(__file__).parents[2] / "docs" / page).read_text("utf-8")
        return "\n".join(re.findall(f"```{language}\n(.*?)```", text, re.DOTALL))

    (tmp_path / "slogan.yaml").write_text(blocks("chains.md", "yaml"))
    model.will("Boil on", "The Moon")
    assert command(capsys, "run", "slogan.yaml", "--input", "product=a kettle", "--approve")[:2] == (
        0,
        "Boil on\n",
    )
    exec(blocks("sequential-chats.md", "python"), {})
    assert model.requests[2]["messages"][-1]["content"] == "Explain it to a child.\nContext: \nThe Moon"
    assert len(model.requests) == 6
    model.will("Whistle while you wait")
    exec(blocks("chains.md", "python"), {})
    assert capsys.readouterr().out.endswith("Whistle while you wait\n")
