import asyncio
import operator
import threading
from importlib import import_module
from typing import Annotated, TypedDict

import pytest

from engine.cache.sqlite import SqliteCache
from engine.errors import UnstorableValueError

KEY, OTHER = (("a",), "k"), (("a", "b"), "k")


class State(TypedDict):
    n: int
    log: Annotated[list, operator.add]


@pytest.fixture(params=["engine", "langgraph"])
def package(request):
    return request.param


@pytest.fixture(params=["memory", "sqlite"])
def cache(request, package, tmp_path):
    module = import_module(f"{package}.cache.{request.param}")
    return module.InMemoryCache() if request.param == "memory" else module.SqliteCache(path=str(tmp_path / "c.db"))


def test_entries_expire_and_are_cleared_by_exact_namespace(cache):
    gone = (("gone",), "k")
    cache.set({KEY: (1, None), OTHER: (None, 1000), gone: (3, -1)})
    assert cache.get([KEY, OTHER, gone]) == {KEY: 1, OTHER: None}
    cache.clear([("a",)])
    assert asyncio.run(cache.aget([KEY, OTHER])) == {OTHER: None}
    asyncio.run(cache.aclear())
    assert cache.get([OTHER]) == {}


def test_later_edits_leave_a_cached_value_alone(cache):
    value = {"log": [1]}
    asyncio.run(cache.aset({KEY: (value, None)}))
    value["log"].append(2)
    cache.get([KEY])[KEY]["log"].append(3)
    assert cache.get([KEY]) == {KEY: {"log": [1]}}


def test_a_cached_node_runs_once_for_each_input_and_still_routes(package, cache):
    graphs, types, calls = import_module(f"{package}.graph"), import_module(f"{package}.types"), []

    def work(state):
        calls.append(state["n"])
        return types.Command(update={"log": ["work"]}, goto=[types.Send("after", {"n": state["n"] * 2})])

    builder = graphs.StateGraph(State).add_node(work, cache_policy=types.CachePolicy())
    graph = builder.add_node("after", lambda state: {"log": [state["n"]]}).set_entry_point("work").compile(cache=cache)
    assert [graph.invoke({"n": n})["log"] for n in (1, 2, 1)] == [["work", 2], ["work", 4], ["work", 2]]
    assert asyncio.run(graph.ainvoke({"n": 2}))["log"] == ["work", 4]
    assert calls == [1, 2]
    graph.clear_cache()
    graph.invoke({"n": 1})
    assert calls == [1, 2, 1]


def test_our_sqlite_cache_lasts_and_names_what_it_cannot_store(tmp_path):
    SqliteCache(path=tmp_path / "c.db").set({KEY: ((1, {2}), None)})
    cache = SqliteCache(path=tmp_path / "c.db")
    assert cache.get([KEY]) == {KEY: (1, {2})}
    with pytest.raises(UnstorableValueError, match=r"_thread\.lock"):
        cache.set({KEY: (threading.Lock(), None)})
    with pytest.raises(NotImplementedError, match="serializers"):
        SqliteCache(path=tmp_path / "c.db", serde=object())
