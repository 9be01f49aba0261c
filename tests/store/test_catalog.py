from services.store import events as ev
from services.store.catalog import Query, facet_values, find
from services.store.indexing import rebuild


def titles(desk, *text, page=0, size=20, **filters):
    return [entry.title for entry in find(desk.store, Query(*text, **filters), page=page, size=size).entries]


def test_search_finds_questions_answers_code_and_file_names_of_its_own_user(hub, desk):
    log = desk.store.create(title="Sales")
    log.append(ev.FileAdded(name="Größe_2024.csv", blob="0" * 64, size=1))
    log.append(ev.UserMessage(text="Why did the Café close? \0 東京都の売上"))
    log.append(ev.Cell(code="df['unit_price'].median()", origin="typed", status="ok"))
    log.append(ev.Reply(text="Intro.\n" + "word " * 100 + "Rents doubled. " + "word " * 100))
    hub.desk("other").store.create(title="Theirs").append(ev.UserMessage(text="Rents"))
    desk.store.create("run", title="A run").append(ev.UserMessage(text="Rents"))

    for text in (
        "CAFE",
        "grösse_2024.csv",
        "unit_price",
        "rent",
        "sales median",
        "京都",
        '"rents" (doubled*',
    ):
        assert titles(desk, text) == ["Sales"], text
    for text in ("rents missing", "' OR 1=1 --", "*", "NEAR(", "terms:", "\\"):
        assert titles(desk, text) == [], text
    assert titles(desk, "rents", kinds=("chat", "run")) == ["A run", "Sales"]
    snippet = find(desk.store, Query("rent")).entries[0].snippet
    assert [text for text, hit in snippet if hit] == ["Rents"]
    assert snippet[0][0] == "…" and len("".join(text for text, _ in snippet)) < 200

    log.append(ev.UserMessage(text="And **wages**, as x**2 + y**2?"))
    assert find(desk.store, Query("wages")).entries[0].snippet == (
        ("And ", False),
        ("wages", True),
        (", as x**2 + y**2?", False),
    )
    assert titles(desk, "wages") == ["Sales"]
    log.update(title="Renamed")
    assert (titles(desk, "renamed"), titles(desk, "sales")) == (["Renamed"], [])
    rebuild(hub.store.database)
    assert titles(desk, "wages") == ["Renamed"]


def test_lists_are_filtered_paged_and_summarised(desk):
    logs = [desk.store.create(title=str(number)) for number in range(5)]
    for log in logs[:4]:
        log.append(ev.UserMessage(text="Hello"))
    chart = ev.Display(data={"image/png": "AA=="})
    logs[3].append(ev.Cell(code="plot()", origin="agent", status="error", outputs=(chart,)), agent="critic")
    logs[3].append(ev.Reply(text="Done", call=ev.ModelCall(model="large", cost=0.5)))
    logs[0].update(pinned=True)
    logs[1].update(archived=True)

    assert titles(desk) == ["0", "3", "2"]
    assert (titles(desk, size=2), titles(desk, size=2, page=1)) == (["0", "3"], ["2"])
    assert [find(desk.store, Query(), size=size).more for size in (2, 3)] == [True, False]
    assert (titles(desk, archived=True), titles(desk, pinned_only=True)) == (["1"], ["0"])
    assert titles(desk, since=logs[3].line[0].at) == ["3"]
    for facet in (("model", "large"), ("agent", "critic"), ("has", "chart"), ("has", "error")):
        assert titles(desk, "hello", facets=(facet,)) == ["3"]
    assert facet_values(desk.store, "model") == ["large"]
    facts = find(desk.store, Query("plot")).entries[0].facts
    assert (facts.questions, facts.cells, facts.chart, facts.usage.cost) == (1, 1, chart, 0.5)

    logs[3].move_head(1)
    facts = find(desk.store, Query("plot")).entries[0].facts
    assert (facts.cells, facts.chart, facts.usage.cost) == (0, None, 0.5)
