from dataclasses import asdict, replace

import pytest

from engine.errors import HistoryError
from engine.worker.protocol.pins import CheckPins, Pin, PinsChecked, TakePin
from engine.worker.protocol.running import StartRun
from studio.runner.history.housekeeping import delete_thread
from studio.runner.overrides.pins import last_visit, output_of, reply_of
from studio.runner.replay.branches import transcript_of
from studio.runner.threads.tasks import finished_tasks
from studio.runner.why.provenance import Provenance
from studio.values.plain import plain
from tests.calling_project import deeds_in, write_calling_project
from tests.model_server import ModelServer, calling
from tests.projects import write_graph

CODE = """
from dataclasses import dataclass
from langgraph.cache.memory import InMemoryCache
from langgraph.types import CachePolicy, Overwrite, RetryPolicy

@dataclass
class Order:
    total: float

class Shop(State, total=False):
    order: Order
    count: int
    sloppy: str

def plan(state):
    update = [Command(update={"log": Overwrite(["plan"]), "order": Order(3.5), "sloppy": None}), {"log": ["again"]}]
    return [*update, Command(goto=[Send("each", Order(n)) for n in (1.0, 2.0)])]

def spin(state):
    return {"count": state.get("count", 0) + 1}

builder = StateGraph(Shop).add_node(plan).add_node("each", lambda order: {"log": [order.total]})
builder.add_node("inner", chain(first=None, second=None).compile())
builder.add_node("ask", lambda state: {"value": interrupt("Go?")})
builder.add_node(spin, cache_policy=CachePolicy(), retry_policy=RetryPolicy(retry_on=Exception))
builder.add_edge(START, "plan").add_edge("each", "inner").add_edge("inner", "ask").add_edge("ask", "spin")
builder.add_conditional_edges("spin", lambda state: END if state["count"] >= 3 else "spin")
graph = builder.compile(cache=InMemoryCache())
"""


def output(node, value, **options):
    return Pin(tuple(node.split("/")), "output", value, **options)


def run(runner, input, *pins, **options):
    """With an input, the thread starts afresh."""
    if input is not None:
        delete_thread(runner.catalogue.history, "t", shrinks=False)
    return runner.start(input, pins=[asdict(pin) for pin in pins], **options)


def answer_to(runner, inquiry):
    answers = []
    runner.ask(inquiry, answers.append)
    while not answers:
        runner.wait()
    return answers[0]


def take(runner, *node, step=None):
    thread = runner.thread
    made, tasks = last_visit(thread, step or thread.latest, node)
    return answer_to(runner, TakePin(asdict(output_of(thread, made, tasks[0])), "t", made.ns, tasks[0].before.id)).pin


def test_pinned_outputs_stand_in_for_nodes_of_every_kind(load, tmp_path):
    runner = load(file := write_graph(tmp_path, CODE))
    assert run(runner, {}).status == "waiting"
    plan, second, unpinned = take(runner, "plan"), take(runner, "inner", "second"), runner.values
    assert second.value == {"log": ["second"]}
    assert take(runner, "plan", step=last_visit(runner.thread, runner.thread.latest, ("inner", "first"))[0]) == plan

    answered = output("ask", {"value": "typed"})
    assert run(runner, None, answered).status == "done"
    thread = runner.thread
    assert (runner.values["value"], runner.values["count"]) == ("typed", 3)
    assert [Provenance(thread).of(thread.latest, key).writer for key in ("value", "count")] == ["ask (pinned)", "spin"]
    assert [task.pinned for step in thread.scopes[""] for task in finished_tasks(thread, step) if task.pinned] == [
        "pinned output"
    ]

    file.write_text(file.read_text().replace("def plan(state):", "def plan(state):\n    raise SystemExit"))
    runner.load()
    assert run(runner, {}, plan).status == "waiting"
    assert runner.values == unpinned

    run(runner, {}, plan, output("each", {"log": ["e"]}), output("inner/first", {"log": ["F"]}))
    assert runner.values["log"][-4:] == ["e", "e", "F", "second"]
    typed = output("plan", {"order": {"total": 2}}, goto=("inner",))
    run(runner, {}, typed, output("inner", {"log": ["whole"]}))
    assert runner.values["log"] == ["whole"] and runner.values["order"]["class"].endswith("Order")
    assert list(runner.thread.scopes) == [""]

    stuck = output("spin", {"count": 1})
    ended = run(runner, {}, typed, answered, stuck)
    assert ended.failure.node == ("spin",) and "used 25 times over" in ended.failure.message
    assert "used 250 times over" in run(runner, None, stuck).failure.message
    assert run(runner, None).status == "done"

    # A visit that was pinned counts, though another request began the run.
    once = replace(stuck, value={"count": -2}, once=True)
    run(runner, {}, typed, answered, once, until=["spin"])
    runner.go("step")
    runner.submit(StartRun("t", pins=[asdict(once)]))
    while runner.live or runner.is_busy:
        runner.wait()
    thread = runner.thread
    assert [thread.values(step).get("count") for step in thread.scopes[""][-7:]] == [None, -2, -1, 0, 1, 2, 3]

    unfit = {
        "count: This must be a whole number.": output("spin", {"count": "many"}),
        "cuont: The state has no such key. Did you mean 'count'?": output("spin", {"cuont": 1}),
        "order.total: This must be a number.": output("plan", {"order": {"total": []}}),
        "log: This must be a list.": output("inner/first", {"log": "x"}),
        "__goto__: There is no node 'spni' to go to. Did you mean 'spin'?": output("plan", {}, goto=("spni",)),
        "The graph has no node 'gone' any more.": output("inner/gone", {}),
        "tool_calls.0: Give the tool's name, and its args.": Pin(("plan",), "reply", {"tool_calls": [{}]}),
        "None": plan,
    }
    checked = answer_to(runner, CheckPins([asdict(pin) for pin in unfit.values()]))
    assert isinstance(checked, PinsChecked) and list(map(str, checked.faults)) == list(unfit)
    ended = run(runner, {}, output("plan", {"count": "many"}))
    assert ended.failure.message.startswith("The pinned output of 'plan' does not fit. count: This must be")


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


def test_pinned_replies_and_messages_serve_in_any_run_and_are_never_records(load, tmp_path, server):
    runner = load(write_calling_project(tmp_path, server))
    asked = {"way": "agent", "messages": [{"role": "user", "content": "Rome?"}]}
    server.script += [calling("weather", city="Rome"), "Sunny"]
    run(runner, asked)
    thread = runner.thread
    calls, results = take(runner, "agent", step=thread.scopes[""][2]), take(runner, "tools")
    call = thread.calls.all()[0]
    first_reply = reply_of(thread, call, thread.calls.log.response(call))
    assert first_reply.value == {"tool_calls": [{"name": "weather", "args": {"city": "Rome"}}]} and first_reply.once

    assert run(runner, asked, calls, results).status == "failed"
    messages = plain(runner.values["messages"])[1:]
    made, answered = [each["tool_calls"][0]["id"] for each in messages[::2]], messages[1::2]
    assert len(set(made)) == 25 and made == [each["tool_call_id"] for each in answered]
    assert (len(server.requests), deeds_in(tmp_path)) == (2, ["weather"])

    server.script += ["Live"]
    assert run(runner, asked, first_reply).status == "done"
    assert [each["content"] for each in plain(runner.values["messages"])] == ["Rome?", "", "Sunny in Rome", "Live"]
    assert [call.is_pinned for call in runner.thread.calls.all()] == [True, False, False]
    with pytest.raises(HistoryError, match="The reply of agent was pinned"):
        transcript_of(runner.catalogue, "t")
    ended = run(runner, None, checkpoint=runner.thread.scopes[""][1].id, calls="recorded")
    assert "The call to the model small has no record" in ended.failure.message

    # What a tool made of a pinned reply is no record either.
    server.script += [calling("consult", question="Why?"), "Done"]
    run(runner, asked, Pin(("tools",), "reply", {"text": "Because. "}))
    assert plain(runner.values["messages"])[2]["content"] == "Because. Because. "
    ended = run(runner, None, checkpoint=runner.thread.scopes[""][1].id, calls="recorded")
    assert "The call to the tool consult has no record" in ended.failure.message

    server.requests.clear()
    said = Pin(("forms",), "reply", {"text": '{"score": 7}'})
    judged = replace(said, call=6, value={"tool_calls": [{"name": "Verdict", "args": {"score": 8}}]})
    assert run(runner, {"way": "forms"}, said, judged).status == "done"
    streamed, _, _, parsed, called, _, completed, *_ = plain(runner.values["log"])
    assert ("".join(streamed), completed) == ('{"score": 7}',) * 2
    assert (parsed, called) == ("Verdict(score=7)", "Verdict(score=8)")
    run(runner, {"way": "awaited"}, Pin(("awaited",), "reply", {"text": "two words"}))
    assert plain(runner.values["log"])[:2] == [["two", " words"], "two words"]
    run(runner, {"way": "vote"}, Pin(("vote",), "reply", {"text": "aye"}))
    assert plain(runner.values["log"]) == [[n, "aye", "aye"] for n in range(3)]
    assert not server.requests


def test_typed_tool_messages_answer_the_calls_that_an_agent_sends(load, tmp_path):
    code = """
    from langchain.agents import create_agent
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel

    class Mute(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    def look(place: str):
        "Looks."
        raise SystemExit

    graph = create_agent(Mute(messages=iter(["Both seen"])), [look])
    """
    runner = load(write_graph(tmp_path, code))
    calls = [{"name": "look", "args": {"place": place}} for place in ("up", "down")]
    asks = output("model", {"messages": [{"role": "assistant", "content": "", "tool_calls": calls}]}, once=True)
    answers = output("tools", {"messages": [{"role": "tool", "content": "Seen"}]})
    assert answer_to(runner, CheckPins([asdict(asks), asdict(answers)])).faults == (None, None)
    assert run(runner, {"messages": ["Look"]}, asks, answers).status == "done"
    _, asked, *answered, last = plain(runner.values["messages"])
    assert [call["id"] for call in asked["tool_calls"]] == [each["tool_call_id"] for each in answered]
    assert last["content"] == "Both seen"
