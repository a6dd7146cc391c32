"""What a person did is done again, and the first difference is named."""

import select
import socket
from contextlib import closing

from engine.worker.protocol.running import EditState, RunEnded, RunPaused, StartRun
from engine.worker.protocol.settings import RunSettings
from studio.runner.replay.replayer import Replayer
from studio.runner.replay.wording import headline, report
from studio.runner.store.memory import Memory
from studio.runner.threads.tasks import open_questions, pending_at_any_depth
from studio.runner.threads.thread import Thread
from tests.calling_project import change_code
from tests.projects import write_graph

CODE = """
import socket, time, uuid
from datetime import datetime, timedelta, timezone
from langgraph.config import get_config, get_store

OWNER = "7d444840-9dc0-41d1-b245-5ffdce74fad2"

class Inner(TypedDict, total=False):
    value: Any

def stamp(state):
    began, id = time.perf_counter(), uuid.uuid4()
    return {"value": {
        "id": id, "text": f"Ticket {id.hex[:8]} of {datetime.now()} took {time.perf_counter() - began:.6f}s",
        "due": datetime.now(timezone.utc) + timedelta(days=7), "at": time.time(), "owner": OWNER,
        "by id": {str(id): 1},
        "elapsed": time.perf_counter() - began, "thread": get_config()["configurable"]["thread_id"],
    }}

def ask(state):
    return {"value": [interrupt("First?"), interrupt("Second?")]}

def recall(state):
    get_store().put(("seen",), "last", {"count": 1})
    return {"log": [[item.value for item in get_store().search(("facts",))], get_config()["configurable"].get("tone")]}

def fails(state):
    return {"log": [1 / 0]}

def engine(state):
    return {"log": [Send.__module__ == "langgraph.types"]}

def part(state):
    return {"log": [state["value"] * 2]}

def fetch(state):
    return {"log": ["offline"]}

def choose(state):
    return [Send("part", {"value": n}) for n in (1, 2)] if state["value"] == "fan" else state["value"]

inner = StateGraph(Inner).add_sequence([("one", lambda s: {"value": 1}), ("two", lambda s: {"value": s["value"] + 1})])
asking = StateGraph(Inner).add_node(ask).add_edge(START, "ask").compile()
builder = StateGraph(State).add_node("inner", inner.add_edge(START, "one").compile()).add_node("asking", asking)
for node in (stamp, recall, fails, part, fetch, engine):
    builder.add_node(node)
builder.add_node("first", logs("first")).add_node("last", lambda state: {"log": [f"last {state['value']}"]})
builder.add_conditional_edges(START, choose)
builder.add_conditional_edges("first", lambda state: "last")
builder.add_edge("stamp", "last").add_edge("asking", "last").add_edge("inner", "last")
graph = builder.compile()
"""


def record(runner):
    """Returns the threads' names."""

    def do(job):
        runner.submit(job)
        return runner.until(RunEnded, RunPaused)

    def start(thread, way=None, **options):
        return do(StartRun(thread, [{"value": way or thread}], **options))

    def answer(thread, text, **place):
        read = Thread(runner.catalogue.history, thread)
        step = read.steps[place["checkpoint"]] if place else read.latest
        [(_, question)] = open_questions(list(pending_at_any_depth(read, step)))
        do(StartRun(thread, resume=[{question.id: text}], **place))

    def edit_paused(thread, paused, values, **options):
        runner.stop()
        runner.until(RunEnded)
        assert do(EditState(thread, values, paused.checkpoint, paused.ns, **options)).status == "edited"
        do(StartRun(thread, checkpoint=runner.catalogue.history.find(thread, paused.ns).checkpoint.id, ns=paused.ns))

    for way in ("stamp", "engine", "fan", "fetch", "inner", "first", "fails", "asking"):
        start(way)
    answer("asking", "a")
    answer("asking", "b")
    start("open", "asking")
    start("edited while asking", "asking")
    answer("edited while asking", "a")
    do(EditState("edited while asking", {"log": ["typed"]}))
    answer("edited while asking", "b")
    start("forked", "asking")
    asked_at = runner.catalogue.history.find("forked", "").checkpoint.id
    answer("forked", "a")
    answer("forked", "b")
    answer("forked", "other", checkpoint=asked_at)
    answer("forked", "answers")
    Memory(runner.catalogue.history).put(("facts",), "one", {"is": 1})
    start("recall", settings=RunSettings(config={"configurable": {"tone": "dry"}}))
    Memory(runner.catalogue.history).put(("facts",), "one", {"is": 2})
    start("recall", settings=RunSettings(config={"configurable": {"tone": "warm"}}))
    Memory(runner.catalogue.history).put(("facts",), "one", {"is": 3})
    edit_paused("edited", start("edited", "first", until=["last"]), {"value": "typed", "log": ["replaced"]})
    edit_paused("as a node", start("as a node", "first", until=["first"]), {"log": ["added"]}, as_node="first")
    edit_paused("edited inside", start("edited inside", "inner", until=["inner", "two"]), {"value": 40})
    assert Thread(runner.catalogue.history, "edited inside").latest.checkpoint.results[0].node == "last"
    start("stopped", "first", until=["last"])
    runner.stop()
    runner.until(RunEnded)
    return [each.id for each in reversed(runner.catalogue.threads())]


def test_inputs_answers_edits_settings_and_the_store_are_replayed_and_each_change_is_named(load, replay, tmp_path):
    runner = load(write_graph(tmp_path, CODE))
    threads = record(runner)
    before = runner.catalogue.revision()[0], Memory(runner.catalogue.history).items()

    def told(**options):
        verdicts = zip(threads, replay(runner, *threads, **options), strict=True)
        return {thread: report(each, runner.project) for thread, each in verdicts if not each.is_same}

    assert told() == {}
    refused = "This branch has an edit inside a subgraph, which cannot be made on LangGraph."
    assert told(under_langgraph=True) == {
        "edited inside": refused,
        "engine": "Step 1: engine gives another value to log.\n  log[0]\n    - false\n    + true",
    }

    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        for old, new in {
            "days=7": "days=8",
            "7d444840-9dc0-41d1": "7d444841-9dc0-41d1",
            "* 2]": "* (2 if state['value'] == 1 else 3)]",
            '["offline"]': f"[socket.create_connection({address})]",
            's["value"] + 1': 's["value"] + 2',
            'lambda state: "last"': "lambda state: END",
            "1 / 0": "1",
            '"Second?"': '"And then?"',
            '"count": 1': '"count": 2',
        }.items():
            change_code(tmp_path, old, new)
        verdicts = dict(zip(threads, replay(runner, *threads), strict=True))
        assert not select.select([server], [], [], 0)[0]
    found = {thread: headline(each.difference) for thread, each in verdicts.items() if each.difference}
    assert found == {
        "stamp": "Step 1: stamp gives another value to value",
        "fan": "Step 1: part gives another value to log",
        "fetch": f"Step 1: fetch tries to reach 127.0.0.1:{address[1]} without LangChain, and that has no record",
        "inner": "Step 1: inner › two gives another value to value",
        "edited inside": "Step 1: inner › two gives another value to value",
        "first": "Step 1: first now leads to END, not last",
        "edited": "Step 1: first now leads to END, not last",
        "stopped": "Step 1: first now leads to END, not last",
        "as a node": "Step 1: first now leads to END, not last",
        "fails": "Step 1: fails no longer fails",
        "asking": "Step 1: asking › ask asks something else",
        "forked": "Step 1: asking › ask asks something else",
        "edited while asking": "Step 1: asking › ask asks something else",
        "recall": "Step 1: recall puts something else in the store",
    }
    assert [place for place, _, _ in verdicts["stamp"].difference.changes] == ["value.due", "value.owner"]
    assert verdicts["edited inside"].difference.changes == (("value", "41", "42"),)
    assert (runner.catalogue.revision()[0], Memory(runner.catalogue.history).items()) == before

    # Each new result, once accepted, is what the code does.
    threads.remove("fetch")
    results = [each.result for each in replay(runner, *threads, to_end=True)]
    with closing(Replayer(runner.project)) as replayer:
        assert [each.thread for each in results if not replayer.play(each, is_test=False).is_same] == []
    assert results[threads.index("asking")].steps[-1].values["log"] == ["last ['a', 'b']"]
