"""Keys are put wherever people keep them, and an agent spills them. Every byte that Stepgraph wrote is searched."""

import gzip
import json
import os
import re
import sqlite3
import zlib
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from engine.database import is_postgres
from engine.secret_names import secrets_among
from studio.runner.sharing.secret_texts import SecretTexts
from tests.journeys.test_settings import fill, name_it
from tests.model_server import ModelServer, Reply, calling
from tests.projects import write_graph, write_manifest
from tests.serving import KEY, Server

# Each has the mark near its start and near its end, so that a part of one is found too.
MARK = "zq7x"
IN_FILE = {
    "OPENAI_API_KEY": "sk-zq7x-model-000-zq7x",
    "AZURE_OPENAI_KEY": "zq7x-azure-1111-zq7x",
    "DATABASE_URL": "postgresql://shop:zq7x%2Fdatabase-zq7x@localhost/shop",
}
IN_SHELL, TYPED = "zq7x-shell-2222-zq7x", "zq7x-typed-3333-zq7x"

AGENT = '''
import dataclasses, logging, warnings
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.func import task
from langgraph.types import RetryPolicy

NAMES = ("OPENAI_API_KEY", "AZURE_OPENAI_KEY", "DATABASE_URL", "SHOP_TOKEN")
KEYS = " ".join(os.environ[name] for name in NAMES)
print("Starting with", KEYS)


@dataclasses.dataclass
class Context:
    api_key: str = ""
    region: str = os.environ["DATABASE_URL"]


@tool
def account(token: str) -> str:
    """Looks up the account."""
    return f"Signed in with {token} and {KEYS}"


model = ChatOpenAI(model="small", max_retries=0, default_headers={"X-Shop": os.environ["SHOP_TOKEN"]})


@task
def check(keys):
    raise PermissionError(keys)


def look(state, runtime):
    keys = f"{KEYS} {runtime.context.api_key}"
    print(keys)
    logging.warning(keys)
    warnings.warn(keys)
    for letter in keys:
        print(letter, end="", flush=True)
    try:
        check(keys).result()
    except PermissionError:
        pass
    reply = model.bind_tools([account]).invoke("Who am I? " + keys)
    account.invoke({"token": runtime.context.api_key})
    return {"log": [reply.tool_calls[0]["name"]], "dropped": keys}


def flood(state):
    print("." * 99_990 + KEYS)


def answer(state, runtime):
    try:
        model.invoke("Hello")
    except Exception as error:
        raise RuntimeError("." * 4_976 + KEYS + runtime.context.api_key) from error


twice = RetryPolicy(0, max_attempts=2, jitter=False, retry_on=RuntimeError)
inner = StateGraph(State, Context).add_node(answer, retry_policy=twice)
builder = StateGraph(State, Context).add_sequence([look, flood, ("inner", inner.add_edge(START, "answer").compile())])
graph = builder.add_edge(START, "look").compile()
'''


def reply(request):
    if request.get("tools"):
        return calling("account", token="unknown")
    return Reply(f"Incorrect API key provided: {IN_FILE['OPENAI_API_KEY']}", status=401)


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "shop"
    write_graph(folder, AGENT)
    monkeypatch.setenv("SHOP_TOKEN", IN_SHELL)
    with ModelServer(otherwise=reply) as models:
        variables = models.variables | IN_FILE
        (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
        yield write_manifest(folder, graphs={"agent": "./graph.py:graph"}, env=".env")


def cells_of(history):
    if is_postgres(history):
        import psycopg

        connection, tables = psycopg.connect(history), "pg_tables WHERE schemaname = current_schema"
    else:
        connection, tables = sqlite3.connect(history), "(SELECT name tablename FROM sqlite_master WHERE type = 'table')"
    with closing(connection):
        for (table,) in connection.execute(f"SELECT tablename FROM {tables}").fetchall():
            for cell in (cell for row in connection.execute(f"SELECT * FROM {table}") for cell in row):
                with suppress(zlib.error, TypeError):
                    cell = zlib.decompress(cell)
                yield table, cell if isinstance(cell, bytes) else str(cell).encode()


def leaks(history, folder, *said):
    """Where the mark, or the history's own password, can be found."""
    files = [each for top in (Path(os.environ["STEPGRAPH_HOME"]), folder) for each in top.rglob("*") if each.is_file()]
    kept = [*cells_of(history), *((each.name, each.read_bytes()) for each in files if each.name != ".env")]
    assert any(b"Incorrect API key provided: [" in content for _, content in kept)
    password = urlsplit(history).password or ""
    wanted = re.compile(f".{{0,50}}(?:{MARK}{f'|:{re.escape(password)}@' * bool(password)})".encode())
    texts = [*kept, *(("said", each.encode()) for each in said)]
    return {(name, found[0]) for name, content in texts if (found := wanted.search(content))}


def test_the_window_keeps_no_key(person, project, history_url, monkeypatch):
    monkeypatch.setenv("STEPGRAPH_HISTORY", history_url)
    person.start(project)
    fill(person, api_key=TYPED)
    person.click(person.space.input.settings.bar.save_button)
    name_it(person, "Keyed")
    person.press("F5")
    person.wait_until(lambda: person.status.startswith("Failed"))
    person.choose("Edit the variables")
    QTest.keyClicks(person.space.stage.code.edit, f"#{MARK}")
    assert not leaks(history_url, project.parent)

    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().button(QMessageBox.StandardButton.Save).click())
    person.quit()
    assert f"#{MARK}" in (project / ".env").read_text()
    assert not list(Path(os.environ["STEPGRAPH_HOME"]).rglob("unsaved/*"))
    assert not leaks(history_url, project.parent)


def test_commands_and_the_server_show_no_key(stepgraph, project, tmp_path, capfd):
    history, context = str(tmp_path / "shared.db"), {"api_key": TYPED}
    done = [
        stepgraph(*command, "--history", history)
        for command in (
            ("run", project, "--thread", "t", "--context", json.dumps(context), "--json"),
            ("history", project, "--thread", "t", "--json"),
            ("export", project, "-o", tmp_path / "graph.json"),
        )
    ]
    said = [each.stdout + each.stderr for each in done]
    with Server(project, "--history", history) as server:
        thread = server.thread()
        run = {"assistant_id": "agent", "input": {}, "context": context}
        with httpx.Client(base_url=server.url, headers={"x-api-key": KEY}, timeout=60) as client:
            said += [
                client.post(f"/threads/{thread}/runs/stream", json=run | {"stream_mode": ["debug", "tasks"]}).text,
                client.post("/runs/wait", json=run).text,
                client.post(
                    "/assistants", json={"graph_id": "agent", "context": {"region": IN_FILE["DATABASE_URL"]}}
                ).text,
                client.post("/assistants/search", json={}).text,
                client.get("/assistants/agent/schemas").text,
                *(client.get(f"/threads/{thread}{part}").text for part in ("", "/runs", "/state?subgraphs=true")),
                client.post(f"/threads/{thread}/history", json={}).text,
            ]
    assert "RuntimeError" in said[0] and "RuntimeError" in said[3]
    assert not leaks(history, tmp_path, *said, capfd.readouterr().err)


COPYING = """
from langgraph.config import get_store

KEY = os.environ["MAPS_API_KEY"]


def fail(state):
    get_store().put(("errors",), "last", {"url": f"/geocode?key={KEY}"})
    return {"value": "A long enough opening, which the next step has no reason to store again. " + KEY, "log": [KEY]}


def ask(state):
    interrupt({"rejected": KEY})
    stored = get_store().get(("errors",), "last").value["url"]
    return {"value": state["value"] + " was refused", "log": [state["log"] == [KEY], stored.endswith(KEY)]}


graph = chain(fail=fail, ask=ask).compile()
"""


def test_a_key_in_the_state_is_masked_in_history_and_whole_in_the_next_run(stepgraph, tmp_path, history_url):
    write_graph(tmp_path, COPYING)
    write_manifest(tmp_path, graphs={"g": "./graph.py:graph"}, env=".env")
    key, thread = "AIza-zq7x-maps-4444-zq7x", ("--thread", "t", "--history", history_url, "--json")
    (tmp_path / ".env").write_text(f"MAPS_API_KEY={key}\n")
    stepgraph("run", tmp_path, *thread, check=True)
    assert not [table for table, cell in cells_of(history_url) if MARK.encode() in cell]

    values = json.loads(stepgraph("run", tmp_path, *thread, "--resume", "1", check=True).stdout)["values"]
    assert values["log"] == [key, True, True]
    assert values["value"].endswith(f" {key} was refused")

    (tmp_path / ".env").unlink()
    without_key = json.loads(stepgraph("history", tmp_path, *thread, check=True).stdout)[-1]["values"]
    assert re.search(r" \[hidden\*+ [0-9a-f]{12}\] was refused$", without_key["value"])


def test_a_key_reaches_no_title_batch_table_export_or_served_run(stepgraph, tmp_path):
    key, history = "AIza-zq7x-maps-4444-zq7x", str(tmp_path / "shared.db")
    write_graph(tmp_path, "graph = chain(a=lambda state: {'log': [os.environ['MAPS_API_KEY']]}).compile()")
    write_manifest(tmp_path, graphs={"g": "./graph.py:graph"}, env=".env")
    (tmp_path / ".env").write_text(f"MAPS_API_KEY={key}\n")
    # A title ends at 80 characters, which is inside the key.
    given, inputs, table = {"value": f"{'.' * 65}\\{key}"}, tmp_path / "inputs.jsonl", tmp_path / "table.csv"
    inputs.write_text(json.dumps(given))
    stepgraph("run", tmp_path, "--input", json.dumps(given), "--history", history, check=True)
    stepgraph("batch", tmp_path, inputs, "-o", table, "--history", history, check=True)
    with Server(tmp_path, "--history", history) as server:
        assert server.client.runs.wait(None, "g", input=given) == given | {"log": [key]}
    assert not {name for name, cell in [*cells_of(history), ("export", table.read_bytes())] if MARK.encode() in cell}


def test_ordinary_settings_are_not_taken_for_keys():
    variables = {
        "PARTITION_KEY": "customer_name",
        "SSH_KEY": "~/.ssh/id_ed25519",
        "DATABASE_URL": "postgresql://postgres:postgres@localhost/shop",
        "PATH": "/bin:/sbin:/opt/homebrew/opt/python@3.12/bin",
    }
    assert not secrets_among(variables.items())


def test_files_that_leave_the_machine_hold_no_key_of_the_shells(stepgraph, tmp_path, monkeypatch):
    for name, value in IN_FILE.items():
        monkeypatch.setenv(name, value)
    code = 'graph = chain(spill=lambda state: {"log": [os.environ[name] for name in %r]}).compile()'
    file, shared = write_graph(tmp_path, code % list(IN_FILE)), tmp_path / "t.stepgraph"
    assert MARK in stepgraph("run", file, "--thread", "t", "--json").stdout
    stepgraph("test", file, "--save", "t", check=True)
    stepgraph("share", file, "--thread", "t", "-o", shared, check=True)
    [saved] = tmp_path.glob("tests/*/*.json")
    for content in (saved.read_text(encoding="utf-8"), gzip.decompress(shared.read_bytes()).decode()):
        assert "postgresql://shop:" in content
        assert MARK not in content


@pytest.mark.parametrize("name", ["PWD", "DB_PWD", "PWD_DB", "DB_PWD_OLD"])
def test_a_saved_test_lists_no_short_password(stepgraph, tmp_path, name):
    write_graph(tmp_path, "graph = chain(a=None).compile()")
    (tmp_path / ".env").write_text(f"{name}={MARK}\n")
    write_manifest(tmp_path, graphs={"g": "./graph.py:graph"}, env=".env")
    stepgraph("run", tmp_path, "--thread", "t", check=True)
    stepgraph("test", tmp_path, "--save", "t", check=True)
    [saved] = tmp_path.glob("tests/*/*.json")
    assert json.loads(saved.read_bytes())["variables"][name] is None


def test_a_thread_file_loses_the_password_of_any_url_in_a_variable():
    texts = SecretTexts([{"QUEUE": "amqp://samesame:samesame@localhost"}], Path("/"))
    assert "samesame" not in texts.cleaned("It is samesame.")


def test_a_thread_file_loses_a_secret_that_was_cut_short():
    texts = SecretTexts([{"SHOP_TOKEN": "only-letters-and-so-unmasked"}], Path("/"))
    assert texts.cleaned("It is only-letters-an") == "It is [removed]"
