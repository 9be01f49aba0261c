"""`notewright ask`."""

import json
import os
from pathlib import Path

import nbformat
import pytest

from notewright import main
from tests.support.model_server import Fail, python


def test_an_answer_comes_with_its_doubts_and_its_notebook(server, capsys):
    Path("sales.csv").write_text("region,revenue\nNorth,1200\nSouth,950\n")
    os.environ["NOTEWRIGHT_MODEL"] = "gpt-4o"
    server.will(
        python("print(df.revenue.tolist())\nprint('Warning: March is cut short.')"),
        "North took 1,200 and South 950. The margin is 37%.\x1b[2J",
    )
    assert main(["ask", "sales.csv", "--notebook", "out/a.ipynb", "Who leads?"]) == 0
    said = capsys.readouterr()
    assert said.out.startswith("North took 1,200") and "\x1b" not in said.out
    assert "Warning: March is cut short.\nNot found in any output: 37%\n" in said.out
    assert "df.revenue.tolist()" in str(nbformat.read("out/a.ipynb", 4)) and Path("out/sales.csv").exists()


@pytest.mark.long
def test_follow_ups_give_json_and_an_exit_code_for_each_ending(server, capsys):
    Path("sales.csv").write_text("region,revenue\nNorth,1200\nSouth,950\n")
    Path("out").mkdir()
    os.environ["NOTEWRIGHT_MODEL"] = "gpt-4o"
    server.will("North does.")
    assert main(["ask", "sales.csv", "Who leads?"]) == 0
    again = ["ask", "--json", "--session", capsys.readouterr().err.split()[-1].rstrip(".")]
    server.will("North's 1,200 is 250 more than South's 950.")
    Path("out/sales.csv").write_text("another file")
    assert main([*again, "--notebook", "out/b.ipynb", "By how much?"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert (result["outcome"], result["notebook"]) == ("answered", None) and "different file" in result[
        "error"
    ]
    assert (result["unchecked"], result["workings"]) == ([], ["250 = 1,200 − 950"])

    server.will(Fail(401, "Wrong key."))
    assert main([*again, "And now?"]) == 1
    assert json.loads(capsys.readouterr().out)["outcome"] == "failed"
    assert main([*again, "--budget", "0.0000001", "And now?"]) == 3
    assert json.loads(capsys.readouterr().out)["outcome"] == "budget"


def test_a_fault_in_the_command_is_named(capsys):
    Path("sales.csv").write_text("n\n1\n")
    for arguments, cause in [
        (["absent.csv", "Why?"], "no file or folder absent.csv"),
        (["sales.csv", "Why?", "--notebook", "sales.csv"], "does not end in .ipynb"),
        (["sales.csv", "Why? " * 100], "No model is chosen"),
    ]:
        assert main(["ask", *arguments]) == 1
        assert cause in capsys.readouterr().err
    with pytest.raises(SystemExit, match="2"):
        main(["ask", "sales.csv"])
