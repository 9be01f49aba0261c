"""What the model is told of tables and files, and the actions that it can run."""

import json
import threading
from pathlib import Path

import pandas as pd

from services.agent.action_help import action_help
from services.agent.file_descriptions import outline_text
from services.agent.summaries import compact
from services.data.actions import ACTIONS
from services.data.earlier_notes import earlier_notes
from services.sources.catalogue import Catalogue
from services.sources.entries import Entry
from services.store.events import StoredFile
from tests.support.agents import assert_well_formed, text_of
from tests.support.model_server import Say, python


def sales(name="sales.csv", scale=1):
    rows = range(400)
    pd.DataFrame(
        {
            "year": [2021 + row // 150 for row in rows],
            "region": [None if row % 40 == 0 else "north" if row == 399 else "North" for row in rows],
            "days": [-999 if row % 10 == 9 else row for row in rows],
            "revenue": [row * scale for row in rows],
        }
    ).to_csv(name, index=False)
    return name


def last(request):
    return request["messages"][-1]["content"]


def action(key, **fields):
    return Say(calls=[("run_action", {"action": key, "fields": json.dumps(fields) if fields else ""})])


def test_columns_are_told_from_all_rows_and_only_once(agent, server):
    agent.add_file(sales())
    agent.run_action("sort", table="df", by=[{"column": "revenue"}])
    server.will(
        python("late = df[df.year > 2021]\nfor year, part in df.groupby('year'):\n    print(year)"),
        python("late = late.assign(half=late.revenue / 2)\nprint(late.groupby('region').half.sum().sum())"),
        "Of the rows, 389 are in the North and 388 are not.",
        "Again.",
    )
    assert agent.chat("Look").unchecked == ["388"]
    first, derived, grouped = map(last, server.requests)
    assert "'year' int64: only 2021 (150), 2022 (150), 2023 (100)" in first
    assert "'region' str: 10 missing; only 'North' (389), 'north' (1)" in first
    assert "'days' int64: 361 distinct, -999 to 398; commonest -999 (40)" in first
    assert derived == "2021\n2022\n2023\n[Tables]\nlate: 250 rows, the columns of df"
    assert "[Warning: Grouping by “region” left out 6 of 250 rows whose key is missing.]" in grouped
    assert grouped.endswith(
        "the same columns, and new or changed:\n  'half' float64: all distinct, 75 to 199.5"
    )
    before = server.requests[-1]["messages"]
    agent.add_file(sales("next.csv", 3))
    agent.chat("And the next file?")
    assert server.requests[-1]["messages"][: len(before)] == before
    assert "0 to 1197" in last(server.requests[-1])

    server.will("Notes.", "After the summary.")
    assert compact(agent.session.log, agent.analyst(), threading.Event())
    agent.chat("And now?")
    opening = text_of(server.requests[-1])
    assert "Notes." in opening and "2023 (100)" in opening and "part:" not in opening

    agent.edit_step(agent.steps[2].id, code="late = df[df.year > 2021].dropna()")
    assert agent.steps[3].notes == []


def test_a_folder_is_told_in_outline_with_its_dictionary(agent, server):
    Path("lake/years").mkdir(parents=True)
    for year in range(2001, 2021):
        Path(f"lake/years/rain_{year}.csv").write_text(f"Rainfall {year}\n\nstation,mm\na,1\nb,2\n")
    Path("lake/fields.csv").write_text("variable,description\nmm,Millimetres in the year\nstation,Its code\n")
    agent.add_file("lake")
    calls = [
        ("find_data", {"query": "fields.csv"}),
        ("load_data", {"source": "lake/years/*.csv", "into": "rain"}),
    ]
    server.will(Say(calls=calls), "It is 60.")
    agent.chat("How much rain?")
    outline = last(server.requests[0])
    assert (
        "'*.csv' (one table from 20 files, 'rain_2001.csv' … 'rain_2020.csv'; 40 rows): station, mm"
        in outline
    )
    assert "This may explain the data, and find_data with its name shows it: 'lake/fields.csv'" in outline
    assert "Millimetres in the year" in text_of(server.requests[1]) and agent.table("rain")["mm"].sum() == 60


def test_an_outline_of_thousands_of_files_is_bounded_and_cuts_no_name():
    paths = [
        f"lake/folder {n % 7}/{'long name ' * 6}{chr(97 + n % 26) * (n // 26 + 1)}.csv" for n in range(2_000)
    ]
    entries = tuple(Entry(file=path, columns=(path,), rows=1) for path in paths)
    text = outline_text(
        Catalogue(entries, ()), [StoredFile(path=one, blob="", size=0) for one in paths], 6_000
    )
    named = [line for line in text.splitlines() if line.startswith("- '")]
    assert len(text) <= 6_000 and text.count("In 'lake/folder") == 7
    assert named and all(line.endswith(".csv'") for line in named)


def test_the_analyst_runs_an_action_that_stays_a_recipe(agent, server):
    agent.add_file(sales())
    server.will(
        action("bar"),
        action("bar", table="df", x="year", y="revenue"),
        action("bar", table="df", x="region", period="year"),
        action("bar", table="df", x="year", value="revenue"),
        "Drawn.",
        "Yes.",
    )
    agent.chat("Chart it")
    first, helped, wrong, idle, drawn = server.requests
    assert_well_formed(drawn)
    assert "data_labels" not in json.dumps(first) and last(helped) == action_help("bar")
    assert "“y”" in last(wrong) and "“period” applies only" in last(idle)
    assert str(sum(range(150))) in last(drawn)
    (_, chart) = agent.steps
    assert (chart.action, chart.fields["x"]) == ("bar", "year")
    agent.edit_step(chart.id, statistic="max")
    agent.chat("Is it the highest now?")
    assert '"statistic": "max"' in text_of(server.requests[-1])
    with agent.refresh({"sales.csv": sales("june.csv", 3)}) as fresh:
        assert fresh.steps[1].action == "bar" and "1197" in fresh.steps[1].output


def test_every_action_has_help_that_names_its_required_fields():
    for key, kind in ACTIONS.items():
        required = [name for name, field in kind.model_fields.items() if field.is_required()]
        assert all(f"- {name}*" in action_help(key) for name in required), key


def test_notes_reach_the_model_and_are_offered_for_a_later_file(make_agent, server):
    first, later = make_agent(), make_agent()
    first.add_file(sales())
    first.run_action("set_role", table="df", column="days", role="id")
    first.run_action(
        "notes", table="df", about="One row a sale", columns=[{"column": "revenue", "text": "In cents"}]
    )
    first.run_code("late = df[df.year > 2021]\nyears = df.groupby('year', as_index=False).revenue.sum()")
    assert [first.session.variables[name].note for name in ("late", "years")] == ["One row a sale", ""]
    server.will("Yes.", "Yes.")
    first.chat("Is it described?")
    assert "0 to 399; the user's note: In cents" in last(server.requests[0])

    first.run_code("df['revenue'] = df['revenue'] * 100")
    server.will("Yes.")
    first.chat("And now?")
    assert "0 to 39900; the user's note: In cents (This was written before" in last(server.requests.pop())

    later.add_file(sales("june.csv", 3))
    found = earlier_notes(later.session, "df")
    assert (found.source, [one.key for one in found.actions]) == ("sales.csv", ["set_role", "notes"])
    later.chat("And this?")
    assert "an earlier file with the same columns" in last(server.requests[1])
    first.delete_step(first.steps[2].id)
    assert earlier_notes(later.session, "df").notes is None
    later.run_action("set_role", table="df", column="days", role="measure")
    assert earlier_notes(later.session, "df") is None
