"""`notewright mcp`, driven by the SDK's own client over stdio."""

import asyncio
import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from notewright import ConversationalAgent, ConversationalAgentConfig, main
from services.api.mcp.folders import Folders
from services.errors import InputError
from tests.support.browser import ROOT
from tests.support.needs import need_sandbox
from tests.support.notebooks import printed, run_notebook

COMMAND = ["-c", "import sys, notewright; sys.exit(notewright.main())", "mcp"]
SALES = "region,revenue\nNorth,1200.5\nSouth,800\nNorth,99.5\nTotal,2100\n"


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data/lake").mkdir(parents=True)
    (tmp_path / "private").mkdir()
    (tmp_path / "private/pay.csv").write_text("name,pay\nAda,9\n")
    (tmp_path / "data/sales.csv").write_text(SALES)
    (tmp_path / "data/.env").write_text("KEY=1\n")
    for year in (2023, 2024):
        (tmp_path / f"data/lake/{year}.csv").write_text(f"shop,visits\nA,{year}\nB,1\n")
    (tmp_path / "data/lake/pay.csv").symlink_to(tmp_path / "private/pay.csv")
    (tmp_path / "data/lake/more").symlink_to(tmp_path / "private")
    return tmp_path / "data"


def drive(journey, *arguments):
    async def run():
        command = [*COMMAND, *map(str, arguments)]
        server = StdioServerParameters(
            command=sys.executable, args=command, env=os.environ | {"PYTHONPATH": str(ROOT)}
        )
        async with Client(server) as client:

            async def call(tool, /, fails=False, **given):
                result = await client.call_tool(tool, given)
                assert result.is_error == fails, result.content[0].text
                return result.content[0].text

            return await journey(client, call)

    return asyncio.run(run())


def test_a_client_goes_from_a_file_to_a_notebook_that_runs(data, hub, tmp_path):
    need_sandbox()

    async def journey(client, call):
        tools = (await client.list_tools()).tools
        assert len(json.dumps([tool.model_dump(exclude_none=True) for tool in tools])) < 8_000
        assert "run_sql" not in [tool.name for tool in tools]
        assert "sales.csv" in (listed := await call("list_files")) and ".env" not in listed

        assert "[Warning: Kept the totals row" in await call("add_file", path="sales.csv")
        assert "leads outside" in await call("add_file", fails=True, path="../private/pay.csv")
        added = await call("add_file", path=str(data / "lake"))
        assert "Added 2 files" in added and "may not be read: more, pay.csv" in added
        assert "visits" in await call("find_data", query="visits")
        await call("load_data", source="lake/*.csv", into="visits")
        assert "1 of 4 rows from position 2" in (
            page := await call("read_table", name="visits", start=2, rows=1)
        )
        assert "A,2024" in page
        assert "no column 'x'" in await call("read_table", fails=True, name="visits", columns=["x"])

        reading = f"open({str(tmp_path / 'private/pay.csv')!r})"
        assert "FileNotFoundError" in await call("run_python", fails=True, code=reading)
        await call("undo")
        assert "sum 2100.0" in await call(
            "run_python", code="df = df[:3]\ntotal = df.revenue.sum()\nprint('sum', total)"
        )
        assert "bar" in await call("describe_action") and "table*" in await call("describe_action", key="bar")
        bar = {"table": "df", "x": "region", "value": "revenue"}
        assert "profit" in await call("run_action", fails=True, key="bar", fields=bar | {"value": "profit"})
        assert "1300" in await call("run_action", key="bar", fields=bar)

        report = Path((await call("export_report")).removeprefix("Wrote "))
        assert "North" in report.read_text()
        await call("add_to_report", text="It came to {{total:,.0f}}.")
        await call("export_report")
        assert "It came to 2,100." in re.sub("<[^>]*>", "", report.read_text())
        assert "plain file name" in await call("export_notebook", fails=True, name="../../data/x.ipynb")
        return await call("export_notebook")

    said = drive(journey, data, "--out", tmp_path / "out")
    notebook, session_id = re.search(r"Wrote (.*)\nSession (\w+)", said).groups()
    assert Path(notebook) == tmp_path / "out" / session_id / "analysis.ipynb"
    assert "sum 2100.0" in printed(run_notebook(notebook))
    assert not list(tmp_path.glob("out/**/pay.csv"))
    assert hub.desk().session(session_id).variables["visits"].shape[0] == 4


@pytest.mark.long
def test_a_cancelled_cell_stops_and_only_named_databases_are_reached(data, tmp_path):
    with ConversationalAgent(ConversationalAgentConfig("")) as agent:
        for name in ("shop", "payroll"):
            with closing(sqlite3.connect(tmp_path / f"{name}.db")) as database:
                database.executescript(f"CREATE TABLE {name}_rows (n); INSERT INTO {name}_rows VALUES (41)")
            agent.connect(name, f"sqlite:///{tmp_path / name}.db")
        agent.run_code("kept = 7")

    async def journey(client, call):
        assert "7" in await call("run_python", code="kept")
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(call("run_python", code="while True: pass"), 2)
        assert "(stopped): while True" in await asyncio.wait_for(call("list_steps"), 60)
        assert "shop_rows" in (listed := await call("find_data")) and "payroll" not in listed
        assert "41" in await call("run_sql", source="shop", sql="SELECT n FROM shop_rows")
        await call("run_sql", fails=True, source="payroll", sql="SELECT 1")
        drawn = await client.call_tool(
            "run_python", {"code": "import matplotlib.pyplot as plt\nplt.plot([1, 2]);"}
        )
        assert [part.type for part in drawn.content] == ["text", "image"]
        assert agent.session_id not in await call("new_session")
        assert "NameError" in await call("run_python", fails=True, code="kept")

    drive(journey, data, "--database", "shop", "--session", agent.session_id, "--unconfined")


@pytest.mark.long
def test_stdout_holds_only_protocol_and_a_signal_ends_the_server(data):
    command, environment = (
        [sys.executable, *COMMAND, data, "--unconfined"],
        os.environ | {"PYTHONPATH": str(ROOT)},
    )
    with subprocess.Popen(
        command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:

        def send(method, params, **rest):
            print(
                json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | rest),
                file=server.stdin,
                flush=True,
            )
            return json.loads(server.stdout.readline())["result"] if rest else None

        client = {"name": "test", "version": "1"}
        send("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}, id=1)
        send("notifications/initialized", {})
        cell = {"name": "run_python", "arguments": {"code": "import os; os.system('echo raw')"}}
        assert not send("tools/call", cell, id=2)["isError"]
        server.terminate()
        assert server.wait(60) == 143
        assert server.stdout.read() == ""


def test_no_path_leads_out_of_the_named_folders(data, tmp_path):
    (data / "workspace/keys").mkdir(parents=True)
    (data / "settings.txt").symlink_to(data / ".env")
    (tmp_path / "data-old").mkdir()
    folders = Folders([str(data)], data / "workspace")
    assert folders.find("lake/../sales.csv").read_text() == SALES
    for path in ("..", "../data-old", "lake/pay.csv", "lake/more/pay.csv", "lake/more/..", "lake/more/absent",
                 str(tmp_path / "private"), ".env", "settings.txt", "workspace/keys"):  # fmt: skip
        with pytest.raises(InputError, match="leads outside"):
            folders.find(path)
    for path in ("absent.csv", "x" * 5_000, "~nobody-here/a.csv"):
        with pytest.raises(InputError, match="There is no file"):
            folders.find(path)
    assert "pay.csv" not in folders.listing("lake")


def test_it_does_not_start_with_a_fault_in_its_command_line(data, capsys):
    for arguments, cause in [
        (["absent"], "absent is not a folder"),
        (["data", "--unconfined", "--database", "shop"], "shop"),
        (["data", "--unconfined", "--session", "none"], "session"),
        (["data"], "add --unconfined"),
    ]:
        os.environ["NOTEWRIGHT_SANDBOX"] = "off"
        assert main(["mcp", *arguments]) == 1
        said = capsys.readouterr()
        assert cause in said.err and not said.out
