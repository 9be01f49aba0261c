import zipfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from services.notebook.export import bundle
from services.notebook.markdown import inert, to_html
from tests.support.model_server import python
from tests.support.notebooks import printed, run_notebook


def test_the_notebook_runs_alone_past_failed_stopped_and_fatal_cells(make_agent, server, tmp_path):
    Path("it's.csv").write_text("region,revenue\nNorth,10\nSouth,32\n")
    server.will(
        python("total = df['revenue'].sum()\ndf['missing']"),
        python("while True: pass"),
        python("import os; os._exit(1)"),
        python(
            "open(\"it's.csv\", 'w').close()\nprint('total', total)\nimport plotly.express as px\npx.bar(df, x='region', y='revenue')"
        ),
        "It is $42, up from $40.",
    )
    agent = make_agent(code_timeout=10)
    agent.add_file("it's.csv")
    agent.chat("Total <b>revenue</b>?")

    path = agent.export_notebook("out/analysis.ipynb")
    assert Path(path) == tmp_path / "out/analysis.ipynb"
    assert "application/vnd.plotly.v1+json" in Path(path).read_text()
    with zipfile.ZipFile(bundle(agent.session.log)) as archive:
        assert archive.read("it's.csv") == Path("it's.csv").read_bytes()
        pins = [line.split("==")[0] for line in archive.read("requirements.txt").decode().split()]
    assert {"pandas", "plotly"} <= set(pins) and "notewright" not in pins

    notebook = run_notebook(path)
    assert "total 42" in printed(notebook)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    for expected in (
        r"Total \<b\>revenue\</b\>?",
        r"It is \$42, up from \$40.",
        "while True: pass",
        "os._exit(1)",
    ):
        assert expected in prose

    with pytest.raises(ValueError, match="different file"):  # Running the notebook emptied the copy.
        agent.export_notebook("out/second.ipynb")
    assert not Path("out/second.ipynb").exists()


def test_a_models_markdown_loads_and_runs_nothing():
    written = "**$5-$6** <b>x</b> ![chart](http://example.com/a.png) [go](javascript:alert(1)) `a<b $x`"
    assert (
        inert(written)
        == r"**\$5-\$6** \<b>x\</b> \![chart](http://example.com/a.png) [go](javascript:alert(1)) `a<b $x`"
    )
    assert to_html(written).strip() == (
        "<p><strong>$5-$6</strong> &lt;b&gt;x&lt;/b&gt; <em>[image: chart]</em> [go](javascript:alert(1)) <code>a&lt;b $x</code></p>"
    )


PIECES = [
    "`",
    "``",
    "```",
    "````",
    "~~~",
    "\n",
    "\n\n",
    "\r",
    "\\",
    "- ",
    "> ",
    "  ",
    "|",
    "a",
    "<img src=x>",
    "![a](x)",
]


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@example("```\ncode\n````\n<img src=x>")
@example("- a\n  ```\n![a](x)")
@example("`a\nb` <img src=x> `c`")
@example("|a|b|c|\n|-|-|-|\n| `a | <img src=x> | b` |")
def test_no_arrangement_of_code_marks_lets_an_image_through(written):
    assert "<img" not in MarkdownIt("commonmark").enable("table").render(inert(written))


def test_a_figure_takes_no_files_name_and_a_broken_one_loses_no_answer(agent, server):
    code = (
        "open('figure-1.png', 'w').write('mine')\n"
        "for image in ('AAAA', 'not base64!'):\n    display({'image/png': image}, raw=True)"
    )
    server.will(python(code), "Drawn.")
    response = agent.chat("Draw")
    assert [Path(path).read_bytes() for path in response.artifacts] == [b"mine", bytes(3)]
