"""Long conversations, saved to SQLite. The messages are made before the clock starts."""

from functools import partial
from typing import Annotated, TypedDict
from uuid import uuid4

from . import conversations
from .records import LANGGRAPH, TUNED, Benchmark, Line, peak_memory
from .saving import sqlite_saver, stored_bytes, thread

_EITHER = (LANGGRAPH, TUNED)
_LONG, _SHORT = 2000, 500


def chat_graph(trial, script, *, loops=True, is_read_back=True, file="history.db"):
    """One node, which says the script's next message: once, or in a loop until the script ends."""
    from langgraph.graph import END, START, MessagesState, StateGraph

    builder = StateGraph(_tuned_state(is_read_back) if trial.side == TUNED else MessagesState)
    builder.add_node("say", lambda state: {"messages": [script[len(state["messages"])]]}).add_edge(START, "say")
    if loops:
        builder.add_conditional_edges("say", lambda state: "say" if len(state["messages"]) < len(script) else END)
    return builder.compile(sqlite_saver(trial, file))


def _tuned_state(is_read_back):
    from langgraph.channels import DeltaChannel
    from langgraph.graph.message import _messages_delta_reducer

    # Each is the best for its work: copies cost time and space to write, and save time in reading.
    steps_between_copies = 100 if is_read_back else 5000

    class TunedState(TypedDict):
        messages: Annotated[list, DeltaChannel(_messages_delta_reducer, snapshot_frequency=steps_between_copies)]

    return TunedState


def _warm_up(trial, make_script):
    graph = chat_graph(trial, make_script(8), file=f"warm-up {uuid4()}.db")
    graph.invoke({"messages": []}, thread())
    graph.get_state(thread())


def chat(make_script, usual_length, trial, *, is_read_back=False):
    _warm_up(trial, make_script)
    script = make_script(trial.size(usual_length))
    graph = chat_graph(trial, script, is_read_back=is_read_back)
    seconds = trial.seconds(lambda: graph.invoke({"messages": []}, thread()))
    assert len(graph.get_state(thread()).values["messages"]) == len(script)
    return {"time": seconds, "size": stored_bytes(trial)}


def turns(make_script, trial):
    _warm_up(trial, make_script)
    script = make_script(2 * trial.size(_SHORT // 2))
    graph, timed = chat_graph(trial, script, loops=False), trial.middle(_SHORT // 2)
    if timed.start:
        graph.invoke({"messages": script[: 2 * timed.start - 1]}, thread())

    def converse():
        for turn in timed:
            state = graph.invoke({"messages": [script[2 * turn]]}, thread())
        assert len(state["messages"]) == 2 * timed.stop

    return {"time": trial.seconds(converse) / len(timed)}


def whole_history(trial):
    _warm_up(trial, conversations.plain_messages)
    graph, length = chat_graph(trial, []), trial.size(_LONG)

    def read():
        snapshots = list(graph.get_state_history(thread()))
        assert sum(len(each.values.get("messages", ())) for each in snapshots) == length * (length + 1) // 2

    return {"time": trial.seconds(read), "memory": peak_memory()}


def latest_state(trial):
    _warm_up(trial, conversations.plain_messages)
    graph = chat_graph(trial, conversations.plain_messages(trial.size(_SHORT) + 1), loops=False)
    graph.get_state(thread("another"))
    cold = trial.seconds(lambda: graph.get_state(thread()))
    graph.invoke({"messages": []}, thread())
    return {"cold": cold, "warm": trial.seconds(lambda: graph.get_state(thread()))}


def _chat_benchmark(name, make_script, title):
    lines = [Line(title, unit="ms", peers=_EITHER), Line("Its size", "size", "MB", _EITHER)]
    return Benchmark(name, partial(chat, make_script, _SHORT), lines, peer_is_quadratic=True)


def _turns_benchmark(name, make_script, title):
    return Benchmark(name, partial(turns, make_script), [Line(title, unit="ms", peers=_EITHER)], peer_is_quadratic=True)


_long_chat = partial(chat, conversations.plain_messages, _LONG)

BENCHMARKS = [
    Benchmark(
        "chat",
        _long_chat,
        [
            Line("Chat of 2,000 messages, saved", unit="s", peers=[TUNED], ratio=2),
            Line("Its size", "size", "MB", [TUNED], ratio=2),
            Line("The same chat, against LangGraph's defaults", unit="s"),
            Line("Its size", "size", "MB"),
        ],
        peer_is_quadratic=True,
    ),
    Benchmark(
        "history",
        whole_history,
        [
            Line("Reading that chat's whole history", unit="s", peers=_EITHER, ratio=20),
            Line("Its peak memory", "memory", "MB", _EITHER, ceiling=300),
        ],
        prepare=partial(_long_chat, is_read_back=True),
        peer_is_quadratic=True,
    ),
    Benchmark(
        "get-state",
        latest_state,
        [
            Line("`get_state` on a chat of 500 messages, in a new process", "cold", "ms", _EITHER),
            Line("The same, after a run", "warm", "ms", _EITHER),
        ],
        prepare=partial(chat, conversations.plain_messages, _SHORT, is_read_back=True),
        peer_is_quadratic=True,
    ),
    _turns_benchmark("turns", conversations.plain_messages, "Chat of 250 turns, one `invoke` each, a turn"),
    _turns_benchmark("agent-turns", conversations.agent_messages, "The same, with tool calls and metadata"),
    _chat_benchmark("agent-chat", conversations.agent_messages, "Chat of 500 messages with tool calls and metadata"),
    _chat_benchmark("tuple-chat", conversations.tuples, "Chat of 500 messages given as tuples"),
    _chat_benchmark("dict-chat", conversations.dicts, "Chat of 500 messages given as dicts"),
]
