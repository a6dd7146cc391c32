import csv
import json
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from engine.worker.protocol.settings import RunSettings
from studio.project.project import find_project
from studio.runner.history.catalogue import Catalogue
from studio.runner.overrides.presets import Presets
from studio.runner.overrides.secret_filter import SecretFilter
from tests.batch_project import batch_project, write_jobs
from tests.command import command_line
from tests.model_server import ModelServer
from tests.projects import write_graph, write_manifest


def test_two_presets_are_compared_and_a_waiting_row_is_answered(stepgraph, tmp_path):
    project = batch_project(tmp_path)
    with closing(Catalogue(project.history)) as catalogue:
        for name, factor in (("Double", 2), ("Triple", 3)):
            Presets(catalogue.history).create("jobs", name, RunSettings({"factor": factor}), SecretFilter({}))
    file = write_jobs(tmp_path, "", "=1+1", "raise", "ask")
    table = tmp_path / "out.csv"

    done = stepgraph("batch", tmp_path, file, "--preset", "Double", "--preset", "Triple", "--json", "-o", table)
    assert done.returncode == 1
    assert (done.json["preset"], done.json["against"]["preset"]) == ("Triple@1", "Double@1")
    assert [row["difference"] for row in done.json["rows"]] == [None, "answer: 2 → 3", None, None]
    assert [row["input.do"] for row in csv.DictReader(table.read_text("utf-8-sig").splitlines())][1] == "'=1+1"

    waiting = done.json["rows"][3]
    assert waiting["questions"] == ["Sure?"]
    assert stepgraph("run", tmp_path, "--thread", waiting["thread"], "--resume", "true").returncode == 0
    shown = stepgraph("batches", tmp_path, 2, "-o", tmp_path / "out.jsonl")
    assert "Batch 2 (Triple v1" in shown.stdout and "3 done · 1 failed" in shown.stdout
    assert json.loads((tmp_path / "out.jsonl").read_text().splitlines()[3])["result"]["answer"] == [True, {"n": 3}]

    refused = stepgraph("batch", tmp_path, write_jobs(tmp_path, ""), "--against", 1)
    assert refused.returncode == 2 and "other inputs" in refused.stderr


def test_tokens_are_counted_by_row_and_a_models_ids_are_not_differences(stepgraph, tmp_path):
    code = """
        from langchain_openai import ChatOpenAI
        from langgraph.graph import MessagesState

        model = ChatOpenAI(model="small")
        builder = StateGraph(MessagesState)
        builder.add_node("talk", lambda state: {"messages": [model.invoke(state["messages"])]})
        graph = builder.add_edge(START, "talk").compile()
    """
    write_graph(tmp_path, code)
    project = find_project(write_manifest(tmp_path, graphs={"chat": "graph.py:graph"}, env=".env"))
    (file := tmp_path / "questions.csv").write_text("question\none\none two three\n")
    with ModelServer(otherwise=lambda request: request["messages"][0]["content"]) as server:
        (tmp_path / ".env").write_text(server.dotenv())
        stepgraph("batch", project.path, file)
        rows = stepgraph("batch", project.path, file, "--against", 1, "--json").json["rows"]
    assert [(row["error"], row["output_tokens"]) for row in rows] == [(None, 1), (None, 3)]
    assert [row["difference"] for row in rows] == [None, None]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows sends Ctrl+C only to a whole console.")
def test_ctrl_c_keeps_the_rows_that_have_ended_and_the_rest_can_be_run(stepgraph, tmp_path, qtbot):
    batch_project(tmp_path)
    file, log = write_jobs(tmp_path, "", "hang", ""), tmp_path / "begun.log"
    command = command_line("batch", tmp_path, file, "--jobs", "1", "--json")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            qtbot.waitUntil(lambda: log.exists() and "1" in log.read_text(), timeout=40_000)
        finally:
            process.send_signal(signal.SIGINT)
        rows = json.load(process.stdout)["rows"]
    assert (process.returncode, [row["status"] for row in rows]) == (130, ["done", "stopped", "not run"])
    (tmp_path / "go").touch()
    assert stepgraph("batch", tmp_path, "--continue", 1, "--json").json["totals"]["statuses"] == {"done": 3}
