"""A file of inputs, beside LangGraph's `batch` on a SQLite saver, and what a large one does to the window."""

import json
import os
import subprocess
import sys
import time
from itertools import pairwise

from tests.projects import write_graph

from .bench_window import _desk
from .records import OURS, TUNED, Benchmark, Line

_GRAPH = """
    graph = chain(read=None, work=lambda state: {"value": state["value"] * 2}, reply=None).compile()
    """
_PEER = """
import json, sqlite3, sys
from langgraph.checkpoint.sqlite import SqliteSaver
from graph import graph

connection = sqlite3.connect("peer.db", check_same_thread=False)
connection.execute(f"PRAGMA synchronous = {sys.argv[1]}")
inputs = [json.loads(line) for line in open("inputs.jsonl")]
configs = [{"configurable": {"thread_id": str(n)}, "max_concurrency": 4} for n in range(len(inputs))]
results = graph.builder.compile(SqliteSaver(connection)).batch(inputs, configs)
print(json.dumps({"rows": [{"result": each} for each in results]}))
"""


def _write_inputs(folder, rows):
    (file := folder / "inputs.jsonl").write_text("".join(f'{{"value": {n}}}\n' for n in range(rows)))
    return file


def running(trial):
    """Each side is a whole command, from the file of inputs to the results as JSON. It is always elapsed time."""
    rows, graph = trial.size(1_000), write_graph(trial.folder, _GRAPH)
    ours = ["-m", "studio", "batch", graph, _write_inputs(trial.folder, rows), "--json"]
    theirs = ["-c", _PEER, "NORMAL" if trial.side == TUNED else "FULL"]
    variables = {**os.environ, "STEPGRAPH_HOME": str(trial.folder / "home")}
    started = time.perf_counter()
    printed = subprocess.check_output(
        [sys.executable, *(ours if trial.side == OURS else theirs)], cwd=trial.folder, env=variables
    )
    seconds = time.perf_counter() - started
    assert [row["result"]["value"] for row in json.loads(printed)["rows"]] == list(range(0, rows * 2, 2))
    return {"time": seconds}


def stalling(trial):
    """A batch is run, run again beside itself, and filtered. A stall is the longest gap between a timer's ticks."""
    from PySide6.QtCore import QTimer

    from studio.ui.batches.commands import run_batch

    rows = trial.size(10_000)
    with _desk(trial, _GRAPH) as desk:
        panel, ticks, timer = desk.space.batch, [], QTimer(interval=5)
        file = _write_inputs(trial.folder, rows)

        def tick():
            ticks.append(time.perf_counter() if trial.clock == "perf_counter" else time.thread_time())

        timer.timeout.connect(tick)
        timer.start()
        run_batch(desk.space, file)
        desk.until(lambda: not panel.controller.run)
        run_batch(desk.space, panel.controller.shown.batch)
        desk.until(lambda: not panel.controller.run and len(panel.controller.differences) == rows)
        for name in ("Different", "Failed", "All rows"):
            panel.filter.setCurrentText(name)
            desk.paint()
            tick()
        assert panel.controller.shown.tally.statuses["done"] == rows
    return {"stall": max(later - earlier for earlier, later in pairwise(ticks))}


BENCHMARKS = [
    Benchmark(
        "batch",
        running,
        [
            Line("A file of 1,000 inputs, four at a time, saved", unit="s"),
            Line("The same, against `synchronous=NORMAL`", unit="s", peers=(TUNED,)),
        ],
    ),
    Benchmark(
        "window-batch",
        stalling,
        [Line("Longest stall, running and comparing 10,000 rows", "stall", "ms", peers=(), ceiling=100)],
        grows=False,
    ),
]
