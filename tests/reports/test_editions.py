import re
from pathlib import Path

import pytest

from notewright import ConversationalAgent, ConversationalAgentConfig, main
from services.errors import InputError, NotFoundError
from services.reports import composing, layout
from services.reports.building import document_of, figures_in
from services.reports.changes import Categories, Moved
from services.reports.editions import changes_now, editions_of, report_of, shared_edition
from services.reports.staleness import EARLIER
from services.session import lifecycle
from services.store import catalog, sharing
from services.store import events as ev
from tests.support.cells import run
from tests.support.reports import MARCH, text_in, write


def command(sales, content, *more):
    Path("march.csv").write_bytes(content)
    workspace = str(sales.hub.settings.workspace)
    return main(
        [
            "report",
            "refresh",
            sales.session.id,
            "--file",
            "sales.csv=march.csv",
            "--workspace",
            workspace,
            *more,
        ]
    )


def test_what_changed_follows_a_later_edit_and_undo_leaves_an_edition_its_report(sales):
    Path("march.csv").write_bytes(MARCH)
    config = ConversationalAgentConfig(workspace=sales.hub.settings.workspace, session_id=sales.session.id)
    with ConversationalAgent(config) as agent, agent.refresh({"sales.csv": "march.csv"}) as new:
        log = new.session.log
        layout.undo(log, began := layout.layout_of(log))
        assert (layout.can_undo(log), layout.layout_of(log)) == (False, began)
        new.run_code("df['revenue'] = df['revenue'] * 10", after=new.steps[0].id)
        shown = [figure.text for _, figure in figures_in(document_of(log)).values()]
    editions = editions_of(sales.desk.store, sales.session.id)
    now = changes_now(sales.desk, editions, editions[0]).figures
    assert shown and all(one.after.startswith(text) for one, text in zip(now, shown, strict=True))
    assert now != editions[0].changes.figures


def test_a_refresh_from_python_gives_an_edition_with_new_words_marks_and_changes(sales):
    prose = write(sales.log, "Things are going well.", by_model=True)
    target = write(sales.log, "The target is 5,000.", written=ev.Written(timeless=True))
    layout.edit(sales.log, layout.layout_of(sales.log).head.model_copy(update={"title": "February 2026"}))
    Path("march.csv").write_bytes(MARCH)
    config = ConversationalAgentConfig(workspace=sales.hub.settings.workspace, session_id=sales.session.id)
    with ConversationalAgent(config) as agent, agent.refresh({"sales.csv": "march.csv"}) as new:
        text = text_in(Path(new.report.export("out/march.html")).read_bytes(), "html")
        assert "South leads with 64%." in text and "Data: march.csv, added on" in text
        assert "filtered by region and day" in text
        document = document_of(new.session.log)
        marked = [one.id for one in (document.head, *document.parts) if EARLIER in one.warnings]
        assert (marked, text.count(EARLIER), target in marked) == (["head", sales.typed, prose], 3, False)
        with pytest.raises(InputError, match="began with that run"):
            new.undo()
        new.report.confirm(sales.typed)
        new.report.title = "{{month_period}}"
        text = text_in(Path(new.report.export("march.xlsx")).read_bytes(), "xlsx")
        assert text.startswith("March 2026") and text.count(EARLIER) == 1
        assert "North leads with 55%." in text_in(Path(agent.report.export("old.html")).read_bytes(), "html")
        with pytest.raises(InputError, match="must end in"):
            agent.report.export("report.docx")

    second, first = editions_of(sales.desk.store, sales.session.id)
    assert [(one.number, one.session) for one in (first, second)] == [
        (1, sales.session.id),
        (2, new.session_id),
    ]
    moved = Moved(name="Total revenue", before="1,250 in February 2026", after="2,500 in March 2026")
    assert (second.changes.figures, second.changes.rows) == (
        (moved,),
        (Moved(name="df", before="6", after="7"),),
    )
    assert second.changes.categories == (
        Categories(table="df", column="region", new=("East",), gone=("West",)),
    )

    reader, report = sales.hub.desk("reader@example.com"), sales.session.id
    with pytest.raises(NotFoundError):
        shared_edition(reader, report)
    sharing.add_reader(sales.desk.store, "report", report, reader.user)
    with pytest.raises(NotFoundError):
        sharing.shared_log(reader.store, report)
    lifecycle.delete(sales.desk, report)
    assert shared_edition(reader, report).id == second.session
    assert report_of(sales.desk.log(second.session)) == report


def test_the_command_publishes_all_or_nothing(sales, capsys):
    run(sales.session, "assert df['revenue'].max() < 9000, 'A sale is too large to be true'")
    sales.session.close()

    def sessions():
        return len(catalog.find(sales.desk.store, catalog.Query(), size=100).entries)

    before = sessions()
    Path("out.xlsx").write_text("the last good one")
    causes = {
        MARCH.replace(b"revenue", b"takings"): "“revenue”",
        re.sub(
            rb"(2026-03-\d+,\w+,)\d+", rb"\1", MARCH
        ): "“revenue” has no value in 3 of 7 rows, against none",
        MARCH.replace(b"2100", b"9100"): "too large to be true",
    }
    for content, cause in causes.items():
        assert command(sales, content, "--out", "out.xlsx") == 1
        assert cause in capsys.readouterr().err
    workspace = str(sales.hub.settings.workspace)
    assert main(["report", "refresh", sales.session.id, "--workspace", workspace]) == 1
    assert "--file sales.csv=NEW" in capsys.readouterr().err
    assert (sessions(), len(editions_of(sales.desk.store, sales.session.id))) == (before, 1)
    assert Path("out.xlsx").read_text() == "the last good one"

    assert (
        command(
            sales, MARCH.replace(b"revenue", b"takings"), "--column", "revenue=takings", "--out", "out.xlsx"
        )
        == 0
    )
    assert "South leads with 64%." in text_in(Path("out.xlsx").read_bytes(), "xlsx")
    assert f"Warning: {EARLIER}" in capsys.readouterr().out


def test_a_figure_that_typed_code_writes_on_its_result_is_marked_and_one_that_it_computes_is_not(sales):
    bars = "px.bar(totals.reset_index(), x='region', y='revenue'"
    cells = {
        f"{bars}, title='Sales', subtitle='2,000 in all')": True,
        f"{bars}, title=f'{{leader}} <b>made</b> 1,100')": True,
        f"{bars}).add_annotation(x='North', y=1, text='55%')": True,
        "totals.plot.bar(title='2,000 in all');": True,
        "print('We sold 2,000')": True,
        f"{bars}, title=f'{{leader}} made {{totals.max():,.0f}}')": False,
        "print('We sold {:,.2f}'.format(totals.sum()))": False,
    }
    run(sales.session, "import plotly.express as px")
    blocks = [composing.result_block(sales.log, run(sales.session, code).step) for code in cells]
    layout.add(sales.log, *([one] for one in blocks))
    Path("march.csv").write_bytes(MARCH)
    config = ConversationalAgentConfig(workspace=sales.hub.settings.workspace, session_id=sales.session.id)
    with ConversationalAgent(config) as agent, agent.refresh({"sales.csv": "march.csv"}) as new:
        parts = document_of(new.session.log).parts[-len(cells) :]
    assert dict(zip(cells, (EARLIER in one.warnings for one in parts), strict=True)) == cells
