"""A model for every row, as a step."""

import hashlib
import io
import os
import threading
import zipfile
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from notewright import InputError, run_chain
from services.chains.files import to_yaml
from services.chains.from_session import chain_from
from services.every_row import steps
from services.every_row.calling import Payer
from services.every_row.survey import AT_THE_END
from services.notebook.export import bundle
from services.notebook.verification import verify
from services.reports.building import document_of
from services.session import lifecycle
from services.session.archive import export_session, import_session
from services.store import events as ev
from services.store.cleanup import collect_blobs
from services.store.usage import usage_of
from tests.support.cells import do, value
from tests.support.model_server import Fail, Say
from tests.support.reviews import QUESTION, Unreliable, asked, mood, reliable, review, text_in, write_reviews


def moods(agent):
    return [None if pd.isna(one) else one for one in agent.table("df")["mood"]]


def test_a_thousand_rows_against_a_model_that_refuses_limits_and_talks_nonsense(agent, server):
    numbers = [one * 7 % 400 for one in range(1000)]
    agent.add_file(write_reviews("reviews.csv", numbers))
    server.respond = Unreliable()
    trial = agent.try_model(**QUESTION)
    assert (len(server.requests), len(trial.table), trial.remaining, len(agent.steps)) == (10, 10, 390, 1)
    tried = usage_of(agent.session.log.events()).cost

    step = agent.ask_model(**QUESTION)
    assert moods(agent) == [None if 1 <= one % 100 <= 7 else mood(review(one)) for one in numbers]
    assert asked(server) == {
        review(one): 5 if one % 100 == 6 else 3 if one % 10 == 9 else 1 for one in range(400)
    }
    kinds = Counter(one % 100 for one in numbers)
    (warning,) = agent.session.line[-1].body.warnings
    assert f"no answer for {moods(agent).count(None)} of the 1,000 rows with text" in warning
    assert set(warning.rpartition(": ")[2].rstrip(".").split(", ")) == {
        f"{kinds[1] + kinds[2]} refused",
        f"{kinds[3] + kinds[4] + kinds[5]} unusable",
        f"{kinds[6]} failed",
        f"{kinds[7]} fitting no label",
    }
    assert usage_of(agent.session.log.events()).known_cost - tried == pytest.approx(trial.cost, rel=0.15)

    server.respond = reliable
    for retry, again in ((False, {6}), (True, {1, 2, 3, 4, 5})):
        server.requests.clear()
        agent.ask_again(step.id, retry=retry)
        assert asked(server) == {review(one): 1 for one in range(400) if one % 100 in again}
    assert moods(agent).count(None) == kinds[7]


@pytest.mark.long
def test_answers_follow_their_values_and_new_ones_are_paid_for_only_when_asked(agent, server):
    server.respond = reliable
    agent.add_file(write_reviews("reviews.csv", range(8)))
    cut = agent.run_code("df = df.head(4)")
    step = agent.ask_model(**QUESTION)
    agent.run_code("bad = int((df['mood'] == 'bad').sum())")
    agent.report.write("{{bad}} are bad.")

    agent.edit_step(cut.id, "df = df.iloc[[6, 3, 3, 1, 5]]")
    assert moods(agent) == [None, "bad", "bad", "good", None] and len(server.requests) == 4
    document = document_of(agent.session.log)
    assert "2 not asked yet" in document.cautions[0] and "the model gpt-4o" in document.sources[-1]
    assert [(one.body.step, rows) for one, rows in steps.with_gaps(agent.session.log)] == [(step.id, 2)]
    assert agent.try_model(step.id, rows=0).remaining == 2
    with pytest.raises(InputError, match="never called unasked"):
        agent.edit_step(step.id, labels=["bad", "other"])
    assert len(server.requests) == 4

    agent.ask_again(step.id)
    assert moods(agent) == ["bad", "bad", "bad", "good", "good"] and len(server.requests) == 6
    assert not document_of(agent.session.log).cautions and not steps.with_gaps(agent.session.log)
    agent.undo()
    assert moods(agent).count(None) == 2 and len(agent.session.folder.files()) == 2
    agent.ask_again(step.id)
    agent.edit_step(cut.id, "df = df.head(4)")
    assert moods(agent) == ["bad", "good", "good", "bad"] and len(server.requests) == 6

    write_reviews("may.csv", [30, 1, 31, 30])
    for _ in range(2):
        with agent.refresh({"reviews.csv": "may.csv"}) as may:
            assert moods(may) == [None, "good", None, None] and "3 not asked yet" in may.steps[2].output
            may.ask_again(step.id)
            assert moods(may) == ["bad", "good", "good", "bad"] and len(server.requests) == 8


@pytest.mark.long
def test_the_step_goes_everywhere_without_the_model(agent, make_agent, server):
    server.respond = reliable
    agent.add_file(write_reviews("reviews.csv", range(4)))
    step = agent.ask_model(**QUESTION | {"into": ""})
    agent.run_code("print(*df['review label'])")
    session, (hub, _) = agent.session, agent._started()
    desk, (path,) = hub.desk(), [one for one in session.folder.files() if one.startswith("answers/")]
    copy = agent.duplicate_step(step.id)
    agent.delete_step(step.id)
    agent.move_step(agent.run_code("df = df[::-1]").id, agent.steps[0].id)
    assert agent.steps[-1].output == "bad good good bad" and agent.steps[2].id == copy.id

    do(session, lambda stop: verify(desk, session, "full", stop))
    assert ev.last_of(session.log.events(), ev.Verified).body.passed
    with bundle(session.log) as file:
        stored = zipfile.ZipFile(file).read(path)
    assert len(pd.read_parquet(io.BytesIO(stored))) == 4
    branch = lifecycle.branch(desk, session.id, session.log.head)
    assert value(branch, f"len(pd.read_parquet({path!r}))") == "4"

    Path("answers.parquet").write_bytes(stored)
    Path("chain.yaml").write_text(to_yaml(chain_from(session.log)))
    inputs = {"df": write_reviews("may.csv", [1, 9]), "answers": "answers.parquet"}
    result = run_chain("chain.yaml", inputs)
    assert "1 not asked yet" in str(result.summaries) and "nan good" in str(result.summaries)

    with export_session(session) as file:
        imported = import_session(desk, file)
    for one in (branch, session):
        lifecycle.delete(desk, one.id)
    collect_blobs(hub.store, {hashlib.sha256(stored).hexdigest()}, float("inf"))
    with make_agent(session_id=imported.id) as other:
        other.run_waiting()
        other.ask_again(copy.id)
        assert other.steps[-1].output == "bad good good bad" and len(server.requests) == 4


def test_a_stop_a_budget_and_a_bad_key_keep_what_was_paid_for(make_agent, server):
    os.environ["NOTEWRIGHT_ROW_CALLS_AT_ONCE"] = "3"
    agent, hold = make_agent(), threading.Event()
    agent.add_file(write_reviews("reviews.csv", range(60)))
    session = agent.session
    order = steps.Order(
        steps.question_from(QUESTION | {"model": "gpt-4o"}), AT_THE_END, Payer(agent.model(), lambda: None)
    )
    server.will(*[reliable] * 5)
    server.respond = lambda request: Say(reliable(request), hold=hold)
    work = session.start(lambda stop: steps.run(session, order, stop))
    while len(server.requests) < 8:
        assert not work.join(0.05)
    assert not work.join(0.5) and len(server.requests) == 8
    work.stop.set()
    hold.set()
    assert work.join(30) and "stopped. 8 of 60 values" in work.error and steps.unfinished(session.log)

    server.respond, spent = reliable, usage_of(session.log.events()).cost
    agent.config.budget = spent * 2
    with pytest.raises(InputError, match="budget"):
        agent.ask_model(**QUESTION)
    assert spent * 2 <= usage_of(session.log.events()).cost < spent * 2.5 and len(agent.steps) == 1

    agent.config.budget, paid = None, list(server.requests)
    server.respond = lambda request: Fail(401, "Incorrect API key")
    with pytest.raises(InputError, match="key"):
        agent.ask_model(**QUESTION)
    assert len(server.requests) <= len(paid) + 3
    server.respond, server.requests = reliable, paid
    agent.ask_model(**QUESTION)
    assert asked(server) == dict.fromkeys(map(review, range(60)), 1) and not steps.unfinished(session.log)

    server.respond, server.requests = lambda request: "Hello!", []
    with pytest.raises(InputError, match="in a row got no answer"):
        agent.ask_model(table="df", column="review", instructions="Shorten it.")
    assert len(server.requests) < 25


def test_fields_and_rewrites_of_awkward_text_and_questions_that_cost_nothing_to_refuse(agent, server):
    agent.run_code(
        "import pandas as pd\n"
        "df = pd.DataFrame({'note': ['a\\0b', 'a\\0c', None, ' ', 'a\\0b', 'A'], 'n': 1}, index=[1] * 6)\n"
        "df['kind'] = df['note'].astype('category')"
    )
    for fields, why in [
        ({"labels": ["a", "A "]}, "twice"),
        ({"labels": ["a"]}, "two labels"),
        ({"labels": "ab"}, "labels"),
        ({}, "instructions"),
        ({"labels": ["a", "b"], "into": "n"}, "already a column"),
        ({"labels": ["a", "b"], "column": "n"}, "not text"),
        ({"labels": ["a", "b"], "result": "1x"}, "name"),
        ({"labels": ["a", "b"], "extract": [{"name": "x"}]}, "not both"),
    ]:
        with pytest.raises(InputError, match=why):
            agent.ask_model(**{"table": "df", "column": "note"} | fields)
    assert not server.requests

    replies = {
        "a\0b": '{"text": "x", "paid": 2.5, "on": "2024-01-02", "late": false}',
        "a\0c": '{"text": null, "paid": null, "on": null, "late": null}',
        "A": '{"text": "y"}',
    }
    server.respond = lambda request: replies[text_in(request)]
    kinds = {"text": "text", "paid": "number", "on": "date", "late": "flag"}
    extract = [{"name": name, "kind": kind} for name, kind in kinds.items()]
    step = agent.ask_model(table="df", column="kind", extract=extract, result="more")
    more = agent.table("more")[list(kinds)]
    assert list(map(str, more.dtypes)) == ["str", "float64", "datetime64[us]", "boolean"]
    assert more["paid"].fillna(0).tolist() == [2.5, 0, 0, 0, 2.5, 0] and more.count().tolist() == [2] * 4
    assert "1 of the 4 rows with text" in step.output and "paid" not in agent.table("df")

    agent.config.model = "openai/unlisted"
    server.respond = lambda request: f'{{"rewritten": "{text_in(request)[-1]}!"}}'
    question = {"table": "df", "column": "note", "instructions": "Shout."}
    assert agent.try_model(rows=1, **question).cost is None
    agent.ask_model(**question)
    assert agent.table("df")["note rewritten"].fillna("").tolist() == ["b!", "c!", "", "", "b!", "A!"]


def test_a_text_that_moderation_turns_away_is_one_refused_row(agent, server):
    agent.add_file(write_reviews("reviews.csv", range(4)))
    flagged = Fail(403, "This model requires moderation. Your input was flagged for “harassment”.")
    server.respond = lambda request: flagged if text_in(request) == review(2) else reliable(request)
    assert "1 refused" in agent.ask_model(**QUESTION).output
    assert usage_of(agent.session.log.events()).cost is not None
