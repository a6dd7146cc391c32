"""Runs one scenario on LangGraph and on the engine, blocking and async, and compares what each observed.

A scenario is a function of a `Side`. It builds its graph from the side's names (`lg.StateGraph`), calls it through the
side (`lg.invoke(graph, ...)`), and returns what it saw.
"""

import asyncio
import dataclasses
import operator
import re
import warnings
from importlib import import_module
from itertools import pairwise
from typing import Annotated, Any, TypedDict
from uuid import UUID

import pytest
from langchain_core.messages import BaseMessage
from pydantic import BaseModel

THREAD = {"configurable": {"thread_id": "t"}}
START, END = "__start__", "__end__"
MODES = ["values", "updates", "custom", "messages", "tasks", "checkpoints", "debug"]

_MODULES = ["graph", "graph.message", "graph.ui", "types", "errors", "channels", "managed", "runtime", "config"]
_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32}")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.+]+Z?")


class State(TypedDict, total=False):
    log: Annotated[list, operator.add]
    value: Any


def logs(name, calls=None):
    def node(state):
        if calls is not None:
            calls.append(name)
        return {"log": [name]}

    return node


class Side:
    def __init__(self, package, is_async=False):
        self.package, self.is_async = package, is_async

    def __getattr__(self, name):
        for module in (*_MODULES, "checkpoint.memory"):
            if hasattr(found := self.module(module), name):
                return getattr(found, name)
        raise AttributeError(name)

    def module(self, name):
        return import_module(f"{self.package}.{name}")

    def chain(self, schema=State, /, **nodes):
        builder = self.StateGraph(schema)
        for previous, name in pairwise([START, *nodes]):
            builder.add_node(name, nodes[name]).add_edge(previous, name)
        return builder

    def fan(self, schema=State, /, **nodes):
        builder = self.StateGraph(schema)
        for name, node in nodes.items():
            builder.add_node(name, node).add_edge(START, name)
        return builder

    def saved(self, builder, **options):
        return builder.compile(checkpointer=self.InMemorySaver(), **options)

    def asks(self, question, calls=None):
        def node(state):
            if calls is not None:
                calls.append(question)
            return {"log": [self.interrupt(question)]}

        return node

    def call(self, target, method, *arguments, **options):
        if self.is_async:
            return asyncio.run(getattr(target, f"a{method}")(*arguments, **options))
        return getattr(target, method)(*arguments, **options)

    def each(self, target, method, *arguments, **options):
        """The items that a method yields, each as it was at that moment, and then the error that ended them."""
        seen = []

        async def take():
            async for item in getattr(target, f"a{method}")(*arguments, **options):
                seen.append(plain(item))

        try:
            if self.is_async:
                asyncio.run(take())
            else:
                seen.extend(map(plain, getattr(target, method)(*arguments, **options)))
        except Exception as error:
            seen.append(plain(error))
        return seen

    def invoke(self, graph, input, config=THREAD, **options):
        return self.call(graph, "invoke", input, config, **options)

    def stream(self, graph, input, config=THREAD, **options):
        return self.each(graph, "stream", input, config, **options)

    def state(self, graph, config=THREAD, **options):
        return self.call(graph, "get_state", config, **options)

    def update(self, graph, values, config=THREAD, **options):
        return self.call(graph, "update_state", config, values, **options)

    def history(self, graph, config=THREAD, **options):
        return self.each(graph, "get_state_history", config, **options)

    def everything(self, builder, *inputs, parallel=False, config=THREAD, **compile_options):
        """Gives the inputs in turn to a new thread, for each way of watching it."""
        views = [{"stream_mode": mode} for mode in MODES[:-1]]
        views += [{"stream_mode": MODES, "subgraphs": True}, {"stream_mode": MODES, "version": "v2"}]
        # LangGraph otherwise saves in the background, while the next step changes what is being saved.
        saving = {"durability": "sync"}
        seen = {}
        for view in views:
            graph = self.saved(builder, **compile_options)
            for turn, input in enumerate(inputs):
                chunks = self.stream(graph, input, config, **view, **saving)
                seen[f"{turn} {view}"] = sorted(chunks, key=repr) if parallel else chunks
        graph = self.saved(builder, **compile_options)
        for turn, input in enumerate(inputs):
            seen[f"{turn} result"] = plain(outcome(self.invoke, graph, input, config, **saving))
            seen[f"{turn} state"] = plain(self.state(graph, subgraphs=True))
        return {**seen, "history": self.history(graph)}


def outcome(function, *arguments, **options):
    try:
        return function(*arguments, **options)
    except Exception as error:
        return error


def plain(value):
    """The value with each engine's classes as dicts, and without ids, times and private config."""
    if isinstance(value, (str, UUID)):
        return _TIME.sub("<time>", _ID.sub("<id>", str(value)))
    if isinstance(value, BaseException):
        # The wording of errors is our own.
        return f"<{type(value).__name__}>"
    if isinstance(value, BaseMessage):
        return {"": type(value).__name__, "content": plain(value.content), "has_id": value.id is not None}
    if isinstance(value, dict):
        kept = {plain(key): item for key, item in value.items() if not str(key).startswith("__pregel")}
        return {key: plain(kept[key]) for key in sorted(kept, key=str)}
    if hasattr(value, "_asdict"):
        return plain({"": type(value).__name__, **value._asdict()})
    if isinstance(value, (list, tuple)):
        return type(value)(map(plain, value))
    if isinstance(value, BaseModel):
        return plain({"": type(value).__name__, **dict(value)})
    if type(value).__name__ == "Send":
        return plain({"": "Send", "node": value.node, "arg": value.arg})
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return plain({"": type(value).__name__, **fields})
    return value


def observed(scenario, package, is_async, **arguments):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return plain(scenario(Side(package, is_async), **arguments))


def differences(ours, theirs, path=""):
    if type(ours) is type(theirs) is dict and ours.keys() == theirs.keys():
        parts = [(key, ours[key], theirs[key]) for key in ours]
    elif type(ours) is type(theirs) and type(ours) in (list, tuple):
        parts = [(index, *pair) for index, pair in enumerate(zip(ours, theirs, strict=False))]
    else:
        parts = []
    found = [each for key, own, other in parts if own != other for each in differences(own, other, f"{path}[{key!r}]")]
    return found or [f"at {path}\n   engine: {ours!r:.1200}\nlanggraph: {theirs!r:.1200}"]


def assert_same(scenario, is_async, **arguments):
    theirs = observed(scenario, "langgraph", is_async, **arguments)
    ours = observed(scenario, "engine", is_async, **arguments)
    assert theirs, "The scenario observed nothing."
    if ours != theirs:
        pytest.fail("\n".join(differences(ours, theirs)[:3]), pytrace=False)


def parity(scenario):
    @pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])
    def test(is_async):
        assert_same(scenario, is_async)

    return test


def async_parity(scenario):
    def test():
        assert_same(scenario, True)

    return test
