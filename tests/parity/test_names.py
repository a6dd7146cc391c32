"""The names that programs import, and the features that are absent."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from engine.compat.reexports import REEXPORTS
from tests.parity.sides import Side, logs

CHANNELS = ["any_value", "base", "binop", "delta", "ephemeral_value", "last_value", "named_barrier_value", "topic"]
MODULES = [
    *("channels", *(f"channels.{name}" for name in (*CHANNELS, "untracked_value"))),
    *("graph", "graph.message", "graph.state", "graph.ui", "managed", "managed.base", "managed.is_last_step"),
    *(
        "config",
        "constants",
        "errors",
        "pregel",
        "pregel.main",
        "pregel.remote",
        "pregel.types",
        "runtime",
        "types",
        "typing",
    ),
]
lg = Side("engine")


@pytest.mark.parametrize("module", MODULES)
def test_public_names_import(module):
    theirs, ours = import_module(f"langgraph.{module}"), import_module(f"engine.{module}")
    names = getattr(theirs, "__all__", ["get_config", "get_store", "get_stream_writer"])
    assert [name for name in names if not hasattr(ours, name)] == []


def test_names_that_a_module_only_passes_on_import_too():
    lines = [
        f"from langgraph.{module} import {name}"
        for module, sources in REEXPORTS.items()
        for name in " ".join(sources.values()).split()
    ]
    code = "\n".join(["from langgraph.graph.message import AnyMessage, MessagesState, add_messages", *lines])
    exec(code, {})
    subprocess.run([sys.executable, "-c", f"from engine.compat.hook import install\ninstall()\n{code}"], check=True)


def graph():
    return lg.chain(a=logs("a")).compile()


ABSENT = {
    "Pregel from nodes": lambda: lg.module("pregel").Pregel(nodes={}, channels={}),
    "NodeBuilder": lambda: lg.module("pregel").NodeBuilder(),
    "RemoteGraph": lambda: lg.module("pregel.remote").RemoteGraph("agent"),
    "LastValueAfterFinish": lambda: lg.LastValueAfterFinish(int),
    "NamedBarrierValueAfterFinish": lambda: lg.NamedBarrierValueAfterFinish(str, set()),
    "PregelExecutableTask": lambda: lg.PregelExecutableTask(),
    "input_message_id": lambda: lg.input_message_id("run", "messages", 0),
    "v3": lambda: lg.chain(a=logs("a")).compile(transformers=[object]).astream_events({}, version="v3"),
    "stream_events": lambda: graph().stream_events({}, version="v3"),
    "step_timeout": lambda: setattr(graph(), "step_timeout", 5),
    "retry_policy": lambda: setattr(graph(), "retry_policy", [lg.RetryPolicy()]),
}


@pytest.mark.parametrize("name", ABSENT)
def test_what_is_absent_says_so(name):
    with pytest.raises(NotImplementedError, match=f"does not support .*{name}"):
        ABSENT[name]()


def test_a_graph_that_uses_no_langchain_imports_none():
    program = """
import asyncio, sys
from engine.checkpoint.memory import InMemorySaver
from engine.graph import START, MessagesState, StateGraph
from engine.types import Command, interrupt

inner = StateGraph(dict).add_node("ask", lambda state: {"said": interrupt("why")}).add_edge(START, "ask").compile()
graph = StateGraph(dict).add_node("inner", inner).add_edge(START, "inner").compile(checkpointer=InMemorySaver())
thread = {"configurable": {"thread_id": 1}}
list(graph.stream({}, thread, stream_mode=["updates", "debug", "custom"], subgraphs=True))
graph.update_state(thread, {"edited": True})
print(asyncio.run(graph.ainvoke(Command(resume="so"), thread)), len(list(graph.get_state_history(thread))))
print([name for name in sys.modules if name.startswith(("langchain", "langgraph", "pydantic"))])
"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parents[2], text=True)
    assert printed.splitlines() == ["{'said': 'so'} 4", "[]"]
