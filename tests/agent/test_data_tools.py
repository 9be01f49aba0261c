"""The analyst's way to databases, and to files that are not loaded yet."""

import re
from pathlib import Path

import pytest

from services.agent.data_descriptions import FOUND_CHARACTERS, matches_text, schema_text
from services.sources.databases.engines import ENGINES
from services.sources.databases.queries import databases_of
from services.sources.databases.schemas import Column, Schema, Table
from tests.support.agents import assert_well_formed, text_of
from tests.support.databases import Shop, in_sqlite
from tests.support.model_server import Say


def call(name, **arguments):
    return Say(calls=[(name, arguments)])


def tools(request):
    return [one["function"]["name"] for one in request["tools"]][2:]


def test_a_question_is_answered_in_sql_after_the_databases_error_is_mended(shop, shop_file, agent, server):
    ((total,),) = in_sqlite(shop_file, "SELECT round(sum(Total), 2) FROM Invoice")
    agent.connect("shop", shop.url)

    def answer(request):
        return f"Revenue is {float(re.findall(r'[0-9.]{4,}', request['messages'][-1]['content'])[0]):,.2f}."

    server.will(
        call("run_sql", source="shop", sql=shop.sql('SELECT sum(amount) FROM "Invoice"'), into="revenue"),
        call("run_sql", source="shop", sql=shop.sql('DELETE FROM "Invoice"'), into="revenue"),
        call(
            "run_sql",
            source="shop",
            sql=shop.sql('SELECT sum("Total") AS total FROM "Invoice"'),
            into="revenue",
        ),
        answer,
    )
    assert agent.chat("What is the revenue?").content == f"Revenue is {total:,.2f}."
    first, mended, refused, last = server.requests
    assert_well_formed(last)
    assert tools(first) == ["find_data", "run_sql", "run_action"]
    assert shop.sql('("InvoiceId") references "Invoice" ("InvoiceId")') in text_of(first)
    assert ("PostgreSQL" in text_of(first), "s3cret" in str(server.requests)) == (shop.is_postgres, False)
    assert (
        "amount" in mended["messages"][-1]["content"]
        and "DELETE is not run" in refused["messages"][-1]["content"]
    )
    assert [(one.title, one.fields["into"]) for one in agent.steps] == [
        ("Queried shop as revenue", "revenue")
    ]


def test_a_query_waits_for_approval_and_a_hidden_database_is_out_of_reach(
    postgres_server, make_agent, server
):
    shop, agent = Shop(postgres_server), make_agent(hitl_mode="code")
    shop.run("CREATE TABLE salaries AS SELECT 7 AS amount")
    for name in ("shop", "private"):
        agent.connect(name, shop.url)
    databases_of(agent.session).offer_to_analyst("private", False)
    sql = {"sql": "SELECT * FROM salaries", "into": "found"}
    server.will(call("run_sql", source="shop", **sql), call("run_sql", source="private", **sql), "Done.")
    assert "This query on shop is waiting for your approval" in agent.chat("Look").content
    assert agent.steps == []
    agent.chat("/approve")
    agent.chat("/approve")
    assert [one.fields["source"] for one in agent.steps] == ["shop"] and "'private'" not in text_of(
        server.requests[0]
    )
    assert "There is no database 'private'" in server.requests[-1]["messages"][-1]["content"]


def test_files_that_are_not_loaded_are_found_and_loaded_and_the_tools_come_only_with_them(agent, server):
    server.will(
        "Hello.",
        call("find_data", query="takings"),
        call("load_data", source="lake/b.csv", into="b"),
        "Done.",
    )
    agent.chat("Hello")
    Path("lake").mkdir()
    Path("lake/a.csv").write_text("name,age\nx,1\n")
    Path("lake/b.csv").write_text("shop;takings\nx;1,5\n")
    agent.add_file("lake")
    agent.chat("What are the takings?")
    assert (tools(server.requests[0]), tools(server.requests[1])) == (
        [],
        ["find_data", "load_data", "run_action"],
    )
    found = server.requests[2]["messages"][-1]["content"]
    assert "'lake/b.csv'" in found and "a.csv" not in found
    assert_well_formed(server.requests[-1])
    assert agent.table("b")["takings"].tolist() == [1.5]


@pytest.fixture(scope="module")
def vast():
    def table(number):
        count = 1_500 if number == 500 else 12
        names = ["id", "created_at", *(f"measure_{number}_{at}" for at in range(count))]
        return Table(
            "", f"table_{number}", tuple(Column(one, "INTEGER", "number", "A comment") for one in names)
        )

    return Schema({one.label: one for one in map(table, range(1_000))})


def test_with_a_thousand_tables_the_prompt_is_bounded_and_any_column_can_be_found(vast):
    engine = ENGINES["postgresql"]
    told = schema_text("dw", engine, vast, 8_000)
    assert len(told) < 8_000 and "1,000 tables" in told and "use find_data" in told
    for table, column in (
        ("table_0", "measure_0_1"),
        ("table_500", "measure_500_1499"),
        ("table_999", "created_at"),
    ):
        for query in {f"{table} {column}", f"{table}.{column}", column if "measure" in column else table}:
            found = matches_text("dw", engine, vast.search(query), FOUND_CHARACTERS)
            assert len(found) < FOUND_CHARACTERS and re.search(
                rf"^- {table}: .*\b{column} INTEGER", found, re.MULTILINE
            )
