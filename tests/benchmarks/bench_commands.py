"""Each command, from its start to its exit, beside the LangGraph script that does the same where there is one."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing

from tests.projects import write_graph, write_manifest

from .records import LANGGRAPH, OURS, Benchmark, Line

_GRAPH = """
    def work(state):
        left = state["value"] - 1
        return {"value": left, "log": [f"{left} left"] if left % 10 == 0 else []}

    builder = StateGraph(State).add_node(work)
    builder.add_edge(START, "work")
    builder.add_conditional_edges("work", lambda state: state["value"] > 0, {True: "work", False: END})
    graph = builder.compile().with_config(recursion_limit=10**7)
    """
_SAVED = """
import json, sqlite3, sys
from langgraph.checkpoint.sqlite import SqliteSaver
from graph import builder

def saver(file):
    return SqliteSaver(sqlite3.connect(file, check_same_thread=False))

graph, config = builder.compile(saver("peer.db")), {"configurable": {"thread_id": "long"}, "recursion_limit": 10**7}
"""
_SCRIPTS = {
    "run": f"{_SAVED}print(graph.invoke(json.loads(sys.argv[1]), config))",
    "history": f"{_SAVED}for each in graph.get_state_history(config): print(each.next, str(each.values)[:70])",
    "export": "from graph import graph; open('graph.mmd', 'w').write(graph.get_graph().draw_mermaid())",
    "test": f"""{_SAVED}
then = [each.values for each in graph.get_state_history(config)][-2::-1]
assert list(builder.compile().stream(json.loads(sys.argv[1]), config, stream_mode="values")) == then
""",
    "import": f"""{_SAVED}
copy = saver("copy.db")
for each in reversed(list(graph.checkpointer.list(config))):
    parent = each.parent_config or {{"configurable": {{"thread_id": "long", "checkpoint_ns": ""}}}}
    copy.put(parent, each.checkpoint, each.metadata, {{}})
""",
}


def _timed(trial, *arguments):
    """The seconds that Python takes over these arguments, and what it prints."""
    now = time.perf_counter if trial.clock == "perf_counter" else lambda: sum(os.times()[2:4])
    started = now()
    done = subprocess.run([sys.executable, *arguments], cwd=trial.folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return now() - started, done.stdout


def _command(trial, words, *more, says=""):
    seconds, printed = _timed(trial, "-m", "studio", *words.split(), *more)
    assert says in printed, printed[-500:]
    return seconds


def _project(trial, steps):
    """Returns the input that makes a thread of so many steps."""
    os.environ["STEPGRAPH_HOME"] = str(trial.folder / "home")
    write_graph(write_manifest(trial.folder, graphs={"graph": "graph.py:graph"}), _GRAPH)
    return json.dumps({"value": trial.size(steps)})


def on_a_thread(trial):
    input = _project(trial, 1_000)
    if trial.side != OURS:
        return {name: _timed(trial, "-c", script, input)[0] for name, script in _SCRIPTS.items()}
    return {
        "help": _command(trial, "--help", says="history"),
        "run": _command(trial, "run . --thread long --input", input, says="done"),
        "history": _command(trial, "history . --thread long", says="left"),
        "test": _command(trial, "test . --thread long", says="Same"),
        "share": _command(trial, "share . -o long.stepgraph", says="Saved"),
        "unshare": _command(trial, "import . long.stepgraph", says="done"),
        "check": _command(trial, "check ."),
        "export": _command(trial, "export . -o graph.mmd"),
        "edit": _command(trial, "edit . rename-node work toil", says="changed"),
    }


def importing(trial):
    input = _project(trial, 1_000)
    _timed(trial, "-c", _SCRIPTS["run"], input)
    if trial.side != OURS:
        return {"time": _timed(trial, "-c", _SCRIPTS["import"])[0]}
    return {"time": _command(trial, "import . peer.db --thread long", says="done")}


def among_threads(trial):
    from studio.project.project import find_project
    from studio.runner.history.catalogue import Catalogue
    from studio.runner.history.housekeeping import duplicate_thread

    _project(trial, 0)
    _command(trial, "run . --thread first --input", '{"value": 10}')
    with closing(Catalogue(find_project(trial.folder).history)) as catalogue:
        for number in range(trial.size(1_000)):
            duplicate_thread(catalogue.history, "first", f"t{number}", f"case {number}")
    return {
        "history": _command(trial, "history .", says="case 1"),
        "run": _command(trial, "run . --input", '{"value": 10}', says="done"),
    }


def _line(title, figure, ceiling=None, *, has_peer=False):
    return Line(title, figure, "ms", [LANGGRAPH] * has_peer, ceiling=ceiling)


BENCHMARKS = [
    Benchmark(
        "commands",
        on_a_thread,
        [
            _line("`stepgraph --help`", "help", 150),
            _line("`run`, for 1,000 steps", "run", has_peer=True),
            _line("`history` of that thread", "history", has_peer=True),
            _line("`test`, replaying it", "test", has_peer=True),
            _line("`share`, saving it as a file", "share"),
            _line("`import` of that file", "unshare"),
            _line("`check`", "check"),
            _line("`export`, as Mermaid", "export", has_peer=True),
            _line("`edit`, renaming a node", "edit"),
        ],
    ),
    Benchmark("command-import", importing, [_line("`import` of 1,000 steps from LangGraph", "time", has_peer=True)]),
    Benchmark(
        "command-threads",
        among_threads,
        [_line("`history`, listing 1,000 threads", "history"), _line("`run`, for 10 steps, beside them", "run")],
    ),
]
