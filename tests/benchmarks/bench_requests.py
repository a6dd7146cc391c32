"""What a server's clients ask besides running: streams, lists of threads, a long thread's past, and the store."""

import time
from functools import partial
from statistics import median

from . import conversations
from .bench_serving import _KEY, _LACKS, _line, _served, _timed, prepare
from .records import Benchmark

_GRAPH = """
    def work(state, writer):
        left, chunks = state["value"]
        for number in range(chunks):
            writer({"token": number})
        return {"value": [left - 1, 0], "log": [f"{left} left"] if left % 10 == 0 else []}

    builder = StateGraph(State).add_node(work).add_edge(START, "work")
    builder.add_conditional_edges("work", lambda state: state["value"][0] > 0, {True: "work", False: END})
    graph = builder.compile()
    """
_USERS, _TIMES = 10, 9


def _usual_time(call, *arguments, **options):
    return median(_timed(call, *arguments, **options) for _ in range(_TIMES))


def _streaming(client, chunks):
    started = time.perf_counter()
    parts = client.runs.stream(None, "agent", input={"value": [1, chunks]}, stream_mode="custom")
    assert [part.data["token"] for part in parts if part.event == "custom"] == list(range(chunks))
    return {"stream": (time.perf_counter() - started) / chunks}


def _long_thread(client, steps):
    thread = client.threads.create()["thread_id"]
    client.runs.wait(thread, "agent", input={"value": [steps, 0]}, config={"recursion_limit": 10**7})
    assert client.threads.get_state(thread)["metadata"]["step"] == steps
    # A server may remember its answers, so each of these asks what has not been asked.
    first = median(_timed(client.threads.get_history, thread, limit=96 + number) for number in range(_TIMES))
    return {
        "state": _usual_time(client.threads.get_state, thread),
        "first history": first,
        "history": _usual_time(client.threads.get_history, thread, limit=100),
    }


def _many_threads(client, count):
    cases = [{"user": f"user {number % _USERS}", "case": f"case {number}"} for number in range(count)]
    threads = [client.threads.create(metadata=each, graph_id="agent")["thread_id"] for each in cases]
    for thread in threads[-20:]:
        client.threads.update_state(thread, {"value": [0, 0], "log": [conversations.text(100)]}, as_node="work")
    assert len(client.threads.search(metadata={"case": "case 1"})) == 1
    return {
        "first list": _timed(client.threads.search, limit=20),
        "list": _usual_time(client.threads.search, limit=20),
        "search": _usual_time(client.threads.search, metadata={"case": "case 1"}),
    }


def _store(client, count):
    store, places = client.store, [(["users", f"user {number % _USERS}"], f"note {number}") for number in range(count)]
    records = [{"text": conversations.text(100), "rank": number} for number in range(count)]
    put = median(_timed(store.put_item, *place, record) for place, record in zip(places, records, strict=True))
    assert store.get_item(*places[1])["value"] == records[1]
    assert len(store.search_items(["users"], filter={"rank": 1})["items"]) == 1
    return {
        "put": put,
        "get": _usual_time(store.get_item, *places[1]),
        "find": _usual_time(store.search_items, ["users"], filter={"rank": 1}),
    }


def requesting(trial):
    """It is always elapsed time."""
    from langgraph_sdk import get_sync_client

    with _served(trial) as (_, url, _), get_sync_client(url=url, api_key=_KEY) as client:
        return (
            _streaming(client, trial.size(5_000))
            | _long_thread(client, trial.size(1_000))
            | _many_threads(client, trial.size(500))
            | _store(client, trial.size(500))
        )


BENCHMARKS = [
    Benchmark(
        "serve-requests",
        requesting,
        [
            _line("A run that streams 5,000 chunks, over HTTP: a chunk", "stream", "µs", ratio=2),
            _line("The state of a thread of 1,000 steps, asked again", "state", ratio=2),
            _line("The last 100 steps of its history", "first history", ratio=2),
            _line("The same, asked again", "history", ratio=2),
            _line("Listing the newest 20 of 500 threads, all just changed", "first list", ratio=2),
            _line("The same, asked again", "list", ratio=2),
            _line("Finding one of them by its metadata", "search", ratio=2),
            _line("A store of 500 items: `put_item`", "put", ratio=2),
            _line("The same: `get_item`", "get", ratio=2),
            _line("The same: `search_items`, with a filter that one meets", "find", ratio=2),
        ],
        partial(prepare, code=_GRAPH),
        lacks=_LACKS,
    )
]
