from pathlib import Path

import pytest

from benchmarks.number_check import score
from services.agent.number_check.check import check_answer, check_text, source_of
from services.agent.progress import turn_of
from services.store.events import Cell, of_kind
from tests.support.model_server import python


@pytest.mark.parametrize(
    ("output", "answer", "flagged"),
    [
        ("1234567.8", "$1.2M, 1,234,568, 1.234.567,8 and about 1,200,000", []),
        ("1234567.8", "$1.3M and 1,234,567", ["$1.3M", "1,234,567"]),
        ("-0.1834", "It fell 18.3%, not 19%.", ["19%"]),
        ("", "1. On 15 March 2024 (2024-03-15, Q1) at 14:30, the top 20 came 3rd in `x[99]`.", []),
        ("2024-03-15\n17    x", "15 orders and 17 returns", ["15", "17"]),
        ("3.6e-09", "p = 3.6 × 10⁻⁹, or 3.6e-9, not 3.6e-10", ["3.6e-10"]),
    ],
)
def test_figures_are_matched_allowing_for_how_people_write_them(output, answer, flagged):
    assert [
        figure.text for figure in check_text(answer, [source_of("output", output)]) if figure.kind is None
    ] == flagged


@pytest.mark.parametrize(
    ("output", "answer", "working"),
    [
        ("1200 950", "North's 1,200 and South's 950 total 2,150.", "1,200 + 950"),
        ("1200 950", "From 950 to 1,200, it rose by 250.", "1,200 − 950"),
        ("1200 950", "From 950 to 1,200, it fell by 250.", None),
        ("1200 950", "From 950 to 1,200 is up 26%.", "(1,200 − 950) ÷ 950"),
        ("1200 950", "From 950 to 1,200 is up 21%.", None),
        ("1200 950", "From 950 to 1,200 is down 21%.", None),
        ("1200 950", "It is 950 against 1,200, so 21% lower.", "(1,200 − 950) ÷ 1,200"),
        ("1200 950", "950 of 1,200 (79.2%)", "950 ÷ 1,200"),
        ("1200 950", "1,200 against 950 is 1.26 times as much.", "1,200 ÷ 950"),
        ("1200 950", "We sold 1,200 and 950. We have 250 shops.", None),
        ("1200 950", "We sold 1,200. That is up by 250.", None),
        ("1200 950", "$1,200 and €950 total $2,150.", None),
        ("0.183 0.121", "From 12.1% to 18.3% is up 6.2 points.", "18.3% − 12.1%"),
        ("0.183 0.121", "From 12.1% to 18.3% is up 6.2%.", None),
        ("1240000 960000", "From $1.0M to $1.2M is up 29%.", "(1,240,000 − 960,000) ÷ 960,000"),
        ("1240000 960000", "From $1.0M to $1.2M is up 20%.", None),
        ("-200 300", "From a loss of 200 to a profit of 300 is up 500.", "300 − (−200)"),
        ("-200 300", "From a loss of 200 to a profit of 300 is up 100.", None),
        ("1200 37", "Sales of $1,200 came from 37 customers, or $32.43 per order.", ""),
        ("1200 37", "Sales of $1,200 came from 37 orders, or $32.43 per order.", "1,200 ÷ 37"),
        ("51234 40111", "Von 40111 auf 51234, also um 11123.", "51,234 − 40,111"),
    ],
)
def test_a_figure_may_be_worked_out_from_two_that_are_traced(output, answer, working):
    *given, last = check_text(answer, [source_of("output", output)])
    assert {figure.kind for figure in given} == {"output"}
    assert (last.kind, last.working) == (("worked", working) if working else (None, ""))


def test_many_figures_do_not_vouch_for_every_short_one():
    values = [1000 + 37 * n * n for n in range(20)]
    sources = [source_of("output", " ".join(map(str, values)))]
    listed = ", ".join(f"{value:,}" for value in values)
    assert {check_text(f"Shops took {listed}, up {n}%.", sources)[-1].kind for n in range(13, 60)} == {None}


def test_each_figure_names_its_cell_and_the_answer_is_unchanged(agent, server):
    answer = "Sales were 41.5, costs 20.3, over your 15.5 limit; next year 99.9."
    server.will(python("83 / 2"), python("print(81.2 / 4)"), answer)
    response = agent.chat("My limit is 15.5")
    assert (response.content, response.unchecked) == (answer, ["99.9"])
    log = agent.session.log
    first, second = (event.seq for event in of_kind(log.line, Cell))
    assert [(f.kind, f.seq) for f in check_answer(log, turn_of(log.line))] == [
        ("output", first),
        ("output", second),
        ("user", 1),
        (None, None),
    ]


def test_a_files_raw_rows_do_not_vouch_for_a_rounded_figure(agent, server):
    Path("bills.csv").write_text("bill\n18.78\n30.5\n")
    server.will("One bill is 18.78, and tips are 19%.")
    assert agent.chat("Look at bills.csv").unchecked == ["19%"]


def test_the_labelled_tuning_set_does_not_get_worse():
    result = score("tuning")
    assert (result.answers, len(result.false_alarms), len(result.misses)) == (52, 2, 0)
    result = score("long_tuning")
    assert (result.answers, len(result.false_alarms), len(result.misses)) == (22, 1, 4)
