import pytest

from services.agent.setup import analyst_for
from services.errors import InputError
from services.reports import layout, live
from services.reports.building import document_of
from services.session.steps import lasting_cells
from tests.support.agents import text_of
from tests.support.cells import do, value
from tests.support.reports import write

ANSWER = "**North** sold 1,100, or 55% of the total."
TEMPLATE = "**{{best}}** sold {{best_total:,}}, or {{share:.0%}} of the total."
RIGHT = "best, best_total = totals.idxmax(), totals.max()"


def reply(code, template=TEMPLATE):
    return f"```python\n{code}\n```\n\n```text\n{template}\n```"


@pytest.fixture
def asking(sales, server):
    block = write(sales.log, ANSWER, by_model=True, steps=(sales.leader,))

    def ask(*replies):
        server.will(*replies)
        analyst = analyst_for(sales.desk, sales.log, model_name="gpt-4o")
        do(sales.session, lambda stop: live.make_live(sales.session, analyst, block, stop))

    return ask, lambda: layout.find(layout.layout_of(sales.log), block)


def test_a_text_is_made_live_once_it_reads_exactly_the_same(sales, server, asking):
    ask, block = asking
    steps = len(lasting_cells(sales.log, sales.log.line))
    ask(reply("best, best_total, stray = totals.idxmax(), totals.min(), 1"), reply(RIGHT))
    assert "says “**North** sold 1,100, or”, but the cell gives “**North** sold 350, or”" in text_of(
        server.requests[1]
    )
    assert all(one in text_of(server.requests[0]) for one in (ANSWER, "totals.idxmax()", "'revenue' int64"))
    assert (block().text, block().by_model) == (TEMPLATE, False)
    assert document_of(sales.log).parts[-1].content.text == "North sold 1,100, or 55% of the total."
    assert len(lasting_cells(sales.log, sales.log.line)) == steps + 1
    assert value(sales.session, "'stray' in globals()") == "False"


@pytest.mark.parametrize(
    ("code", "template", "cause"),
    [
        ("best = 'North'\nbest_total = totals.max()", TEMPLATE, "best must be computed"),
        ("best, best_total = totals.idxmax(), 1100 + 0 * totals.max()", TEMPLATE, "has 1,100 typed into it"),
        (RIGHT, TEMPLATE.replace("{{best_total:,}}", "1,100"), "still has 1,100 typed"),
        (RIGHT, TEMPLATE.replace("{{best}}", "North"), "still has North typed"),
        (RIGHT, TEMPLATE.replace("sold", "rose to"), "still has rose typed"),
        (f"sales['revenue'] *= 1\n{RIGHT}", TEMPLATE, "changes sales"),
        (f"{RIGHT}\nshare = totals.max() / totals.sum()", TEMPLATE, "changes share"),
        (RIGHT, TEMPLATE.replace("best_total:,", "totals.max():,"), "never a calculation"),
    ],
)
def test_a_cell_that_would_be_wrong_next_month_is_never_run(sales, asking, code, template, cause):
    ask, block = asking
    head = sales.log.head
    with pytest.raises(InputError, match=cause):
        ask(*[reply(code, template)] * 3)
    assert (block().text, sales.log.head) == (ANSWER, head)


def test_where_cells_need_approval_it_waits_and_runs_once(sales, asking):
    ask, block = asking
    sales.log.set_options(hitl_mode="code")
    head = sales.log.head
    ask(reply(RIGHT))
    proposal = live.waiting_proposal(sales.log, block())
    assert (proposal.code, sales.log.head, block().text) == (RIGHT, head, ANSWER)
    do(sales.session, lambda stop: live.run_proposal(sales.session, proposal, stop))
    assert (block().text, live.waiting_proposal(sales.log, block())) == (TEMPLATE, None)
    with pytest.raises(InputError, match="has changed since"):
        do(sales.session, lambda stop: live.run_proposal(sales.session, proposal, stop))
