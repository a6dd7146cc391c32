"""What a program pays before its first step."""

import os
import subprocess
import sys

from .bench_steps import Count, add_one, until_goal
from .records import OURS, Benchmark, Line

# A bare interpreter does the import: a trial's own process has loaded much of the standard library already.
_IMPORT = """
from time import {clock} as now
started = now()
from {package}.graph import END, START, StateGraph
print(now() - started)
"""


def importing(trial):
    script = _IMPORT.format(clock=trial.clock, package="engine" if trial.side == OURS else "langgraph")
    # The first import leaves bytecode, as installing would.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(trial.folder)}
    _, second = (subprocess.check_output([sys.executable, "-c", script], env=environment) for _ in range(2))
    return {"time": float(second)}


def compiling(trial):
    from langgraph.graph import END, START, StateGraph

    def build(nodes):
        builder, previous = StateGraph(Count), START
        for index in range(nodes):
            name = f"node {index}"
            builder.add_node(name, add_one)
            if index % 5 == 4:
                builder.add_conditional_edges(previous, until_goal, {"work": name, END: END})
            else:
                builder.add_edge(previous, name)
            previous = name
        builder.compile()

    build(5)
    return {"time": trial.seconds(lambda: build(trial.size(100)))}


BENCHMARKS = [
    Benchmark("import", importing, [Line("Import", unit="ms", ratio=10)], grows=False),
    Benchmark("compile", compiling, [Line("Building and compiling a graph of 100 nodes", unit="ms")]),
]
