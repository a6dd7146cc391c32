"""Runs source on real LangGraph, and records the shape that the worker would report for it."""

import inspect
import sys
from collections import defaultdict
from pathlib import Path
from textwrap import dedent
from types import ModuleType

import pytest
from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph

from engine.worker.protocol.shape import EdgeShape, GraphShape, NodeShape, Place, RouterShape
from studio.errors import StepgraphError
from studio.source.planning import plan_edits

HEADER = """\
from typing import Literal, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send


class State(TypedDict):
    x: int


def a(state):
    return {}


def b(state):
    return {}


"""


class Recorder:
    """Notes the line that first asked for each part of each builder."""

    def __init__(self, monkeypatch):
        self.places = defaultdict(dict)
        self._depth = 0
        methods = [name for name in vars(StateGraph) if name.startswith(("add_", "set_"))]
        for name in ["__init__", "compile", *methods]:
            monkeypatch.setattr(StateGraph, name, self._recording(getattr(StateGraph, name)))

    def _recording(self, method):
        def record(builder, *args, **kwargs):
            caller = sys._getframe(1)
            self._depth += 1
            try:
                result = method(builder, *args, **kwargs)
            finally:
                self._depth -= 1
            routers = [("router", source, name) for source, named in builder.branches.items() for name in named]
            parts = [method.__name__, *(("node", name) for name in builder.nodes), *routers]
            for part in [] if self._depth else [*parts, *builder.edges, *builder.waiting_edges]:
                self.places[builder].setdefault(part, Place(caller.f_code.co_filename, caller.f_lineno))
            return result

        return record

    def shape(self, graph):
        builder = graph.builder
        at = self.places[builder]
        nodes, routers = [], []
        edges = [EdgeShape(*pair, declared_at=at[pair]) for pair in sorted(builder.edges)]
        for sources, target in sorted(builder.waiting_edges):
            edges += [EdgeShape(source, target, "join", declared_at=at[sources, target]) for source in sources]
        for name, spec in builder.nodes.items():
            inner = self.shape(spec.runnable) if isinstance(spec.runnable, CompiledStateGraph) else None
            place = at["node", name]
            nodes.append(NodeShape(name, declared_at=place, defined_at=definition(spec.runnable), subgraph=inner))
            edges += [EdgeShape(name, target, "goto", declared_at=place) for target in spec.ends or ()]
        for source, named in builder.branches.items():
            for name, branch in named.items():
                place = at["router", source, name]
                routers.append(RouterShape(source, name, branch.ends is not None, place, definition(branch.path)))
                for answer, end in (branch.ends or {}).items():
                    edges.append(EdgeShape(source, end, "router", None if answer == end else str(answer), place))
        return GraphShape(tuple(nodes), tuple(edges), tuple(routers), at["__init__"], at["compile"])


def definition(runnable):
    function = getattr(runnable, "func", None) or getattr(runnable, "afunc", None)
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code and Place(code.co_filename, code.co_firstlineno)


class Script:
    """A user's file, whose graph is in the variable `graph`."""

    def __init__(self, path: Path, monkeypatch):
        self.path = path
        self._monkeypatch = monkeypatch
        self._recorder = Recorder(monkeypatch)

    def write(self, code, header=HEADER):
        self.path.write_bytes((header + dedent(code).lstrip("\n")).encode())

    @property
    def text(self):
        return self.path.read_bytes().decode()

    def graph(self):
        module = ModuleType("user_graph")
        self._monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(compile(self.path.read_bytes(), str(self.path), "exec"), vars(module))
        return module.graph

    def shape(self):
        return self._recorder.shape(self.graph())

    def edit(self, *edits):
        """Applies the edits, checks that the graph still compiles, and returns the lines of the diff that changed."""
        change = plan_edits(self.shape(), edits)
        change.apply()
        self.graph()
        return [line for line in change.diff().splitlines()[2:] if line[0] in "+-"]

    def refusal(self, *edits):
        """Returns the code on the line that the refusal names, and its reason."""
        with pytest.raises(StepgraphError) as refused:
            plan_edits(self.shape(), edits)
        line, reason = str(refused.value).removeprefix(f"{self.path}:").split(": ", 1)
        return self.line(int(line)), reason

    def line(self, number):
        return self.text.splitlines()[number - 1].strip()


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    return Script(tmp_path / "my graph.py", monkeypatch)
