from itertools import count
from types import SimpleNamespace

import pytest

from engine.worker.protocol.loading import Loaded
from engine.worker.protocol.running import CallsHeld, MakeCall, RunEnded, StartRun
from engine.worker.recording import unrecorded
from studio.runner.history.housekeeping import delete_thread, duplicate_thread
from studio.runner.threads.calls import mode_after, totals_by_node, totals_of
from studio.runner.threads.thread import Thread
from studio.runner.why.mistakes import sightings_at
from studio.values.plain import plain
from tests.calling_project import change_code, deeds_in, write_calling_project
from tests.model_server import KEY, ModelServer, Reply, calling
from tests.projects import line_of, write_graph


@pytest.fixture
def server():
    with ModelServer() as made:
        yield made


class Replayer:
    def __init__(self, runner):
        self.runner = runner

    def thread(self, name):
        return Thread(self.runner.catalogue.history, name)

    def run(self, name, *input, **options):
        self.runner.submit(StartRun(name, list(input), **options))
        return self.runner.until(RunEnded, CallsHeld)

    def record(self, name, way, status="done"):
        ended = self.run(name, {"way": way, "messages": [{"role": "user", "content": "Hello"}]})
        assert ended.status == status, ended.failure
        return self.outcome(name)

    def replay(self, name, calls="recorded", step=0, **options):
        """Step 0 holds the input, so its messages are given new ids."""
        return self.run(name, checkpoint=self.thread(name).scopes[""][step].id, calls=calls, **options)

    def outcome(self, name):
        thread = self.thread(name)
        values = plain(thread.values(thread.latest))
        said = [[each["content"], each.get("tool_calls"), each.get("tool_call_id")] for each in values["messages"]]
        return values.get("log"), said

    def last_calls(self, name):
        runs = self.runner.catalogue.runs(name)
        return self.thread(name).calls.of_run(runs, runs[-1].id)

    def held(self):
        while not (event := self.runner.until(CallsHeld, RunEnded)) or event == CallsHeld(None, 0):
            pass
        return event

    def reload(self):
        self.runner.load()
        self.runner.until(Loaded)


def test_every_kind_of_call_is_recorded_and_replayed_with_the_server_stopped(load, server, tmp_path):
    person = Replayer(load(write_calling_project(tmp_path, server)))
    outcomes = {way: person.record(way, way) for way in ("forms", "awaited")}
    server.script += [Reply(status=429), Reply("one two three", drop_after=2)]
    outcomes["shaky"] = person.record("shaky", "shaky")
    server.script += [f"vote {number}" for number in range(6)]
    outcomes["vote"] = person.record("vote", "vote")
    both = Reply(calls=(("weather", {"city": "Rome"}), ("consult", {"question": "Why?"})))
    server.script += [calling("remember", fact="tea"), both, "Because. ", "Surely.", "Done"]
    outcomes["agent"] = person.record("agent", "agent")
    server.script += [calling("refund", amount=5), "Refunded"]
    person.record("refund", "agent", "waiting")
    assert person.run("refund", resume=["yes"]).status == "done"
    paid, deeds = person.outcome("refund"), deeds_in(tmp_path)
    server.stop()

    forms = person.last_calls("forms")
    assert [call.kind for call in forms].count("chat") == 8
    assert {call.name for call in forms} == {"small", "near", "FakeStreamingListLLM"}
    assert {tuple(call.node) for call in forms} == {("forms",)}
    assert outcomes["forms"][0][:3] == [["You", " said:", " Stream", " it"], "You", ["You", " said:", " Eager"]]
    shaky, log = person.last_calls("shaky"), person.thread("shaky").calls.log
    assert [call.ending for call in shaky] == ["failed", "failed"]
    assert "429" in log.response(shaky[0]).error
    assert plain(log.response(shaky[1]).reply)["content"] == "one two"

    calls, log = person.last_calls("agent"), person.thread("agent").calls.log
    request = log.request(calls[0])
    assert plain(request.input) == [{"type": "system", "content": "Be brief."}, plain(request.input[1])]
    assert list(request.tools) == next(each["tools"] for each in server.requests if len(each.get("tools", ())) == 4)
    assert request.parameters["temperature"] == 0
    assert (calls[0].input_tokens, calls[0].output_tokens) == (3, 1)
    by_node = {node: (each.model_calls, each.tool_calls) for node, each in totals_by_node(calls).items()}
    assert by_node == {("agent",): (3, 0), ("tools",): (1, 3), ("tools", "think"): (1, 0)}

    # A fresh worker has nothing but history to go by.
    person.reload()
    for way, outcome in outcomes.items():
        for _ in range(2):
            ended = person.replay(way)
            assert ended.status == "done", (way, ended.failure)
            assert person.outcome(way) == outcome
            totals = totals_of(person.last_calls(way))
            assert (totals.mode, totals.tokens) == ("recorded", 0)
    assert outcomes["agent"][0] == ["remembered", "tea"]

    # A tool's question is asked again, and its record serves only the same answer.
    assert person.replay("refund").status == "waiting"
    assert mode_after(person.thread("refund").latest) == "ask"
    assert person.run("refund", resume=["yes"], calls="recorded").status == "done"
    assert person.outcome("refund") == paid
    assert person.replay("refund").status == "waiting"
    failure = person.run("refund", resume=["no"], calls="recorded").failure
    assert failure.node == ("tools",)
    assert failure.message == "The call to the tool refund has no record. Its question was given another answer."
    assert deeds_in(tmp_path) == deeds

    # Records follow a copy, can be lent to another thread, and go with their own.
    history = person.runner.catalogue.history
    duplicate_thread(history, "awaited", "copy", "Copy")
    input = {"way": "awaited", "messages": [{"role": "user", "content": "Hello"}]}
    assert person.run("other", input, calls="recorded", records_of="copy").status == "done"
    assert person.outcome("other") == outcomes["awaited"]
    log = person.thread("forms").calls.log
    kept = repr([(log.request(call), log.response(call)) for call in log.calls()])
    assert "The key is [OPENAI_API_KEY]" in kept
    assert KEY not in kept and "typed-in-code" not in kept
    delete_thread(history, "copy")
    assert not history.query("SELECT 1 FROM stepgraph_call_parts WHERE thread = 'copy'")


def test_a_replay_holds_each_call_that_has_no_record(load, server, tmp_path):
    person = Replayer(load(write_calling_project(tmp_path, server)))
    server.script += [calling("remember", fact="tea"), calling("weather", city="Rome"), "Done"]
    person.record("t", "agent")
    numbers = count()
    server.otherwise = lambda request: f"vote {next(numbers)}"
    person.record("votes", "vote")
    change_code(tmp_path, "Be brief.", "Be kind.")
    change_code(tmp_path, '"Sunny in "', '"Rain in "')
    change_code(tmp_path, 'model.invoke("Vote").text]', 'model.invoke("Vote").text, model.invoke("Vote").text]')
    person.reload()
    server.requests.clear()

    held = person.replay("t", "ask").first
    assert (held.node, held.title) == (("agent",), "the model small")
    assert held.differences == (("prompt[0].content", '"Be brief."', '"Be kind."'),)
    person.runner.stop()
    assert person.held().status == "stopped"
    assert not server.requests

    # The model's new call has another id, and the tool's record is made to answer that.
    server.script += [calling("remember", fact="tea"), calling("weather", city="Rome"), "Done"]
    person.runner.make_call(MakeCall(person.replay("t", "ask").first.number))
    person.runner.make_call(MakeCall(person.held().first.number))
    held = person.held().first
    assert (held.title, held.reason) == ("the tool weather", "The project's code that it runs has changed.")
    person.runner.make_call(MakeCall())
    assert person.held().status == "done"
    log, said = person.outcome("t")
    assert log == ["remembered", "tea"]
    assert [each[0] for each in said] == ["Hello", "", "Before: None", "", "Rain in Rome", "Done"]
    assert said[2][2] == said[1][1][0]["id"]
    assert deeds_in(tmp_path) == ["remember", "weather", "weather"]
    assert [bool(call.reused) for call in person.last_calls("t")] == [False, True, False, False, False]
    assert "live call" not in {each.kind for each in mistakes_in(person.thread("t"))}

    server.requests.clear()
    failure = person.replay("votes").failure
    assert "each of its recorded replies has been used" in failure.message
    assert not server.requests


STRAGGLER = """
    from langchain_openai import ChatOpenAI

    model, begun, released, ended = ChatOpenAI(model="small"), *(threading.Event() for _ in range(3))

    def straggle(state):
        begun.set()
        released.wait()
        try:
            model.invoke("Too late")
        finally:
            ended.set()

    async def fail(state):
        await asyncio.to_thread(begun.wait)
        raise ValueError

    def release(state):
        released.set()
        ended.wait()

    builder = StateGraph(State).add_node(straggle).add_node(fail).add_node(release)
    graph = builder.add_conditional_edges(START, lambda state: state["value"]).compile()
    """


def test_a_task_that_outlives_its_failed_run_makes_no_more_calls(load, server, tmp_path):
    (tmp_path / ".env").write_text(server.dotenv())
    person = Replayer(load(write_graph(tmp_path, STRAGGLER)))
    assert person.run("t", {"value": ["straggle", "fail"]}).status == "failed"
    assert person.run("t", {"value": ["release"]}).status == "done"
    assert not server.requests


def test_the_time_for_which_calls_are_held_is_not_the_tasks(monkeypatch):
    clock, calls = SimpleNamespace(now=0), unrecorded.UnrecordedCalls(lambda held: None)
    monkeypatch.setattr(unrecorded, "perf_counter", lambda: clock.now)
    call, miss = SimpleNamespace(kind="tool", name="t", node=("n",)), SimpleNamespace(reason="", differences=())
    task = SimpleNamespace(microseconds=10_000_000)
    for clock.now in (1, 2):
        calls.hold(call, miss, lambda: None, [task])
    for number, clock.now in enumerate((5, 8)):
        calls.make(MakeCall(number))
    clock.now = 10
    calls.discount(task)
    assert task.microseconds == 3_000_000


def test_a_replay_names_each_node_that_reaches_the_network_by_itself_even_on_an_old_connection(load, server, tmp_path):
    code = f"""
        import http.client, httpx
        from concurrent.futures import ThreadPoolExecutor

        PATH, BODY = "/v1/chat/completions", '{{"model": "small", "messages": [{{"role": "user", "content": "Hi"}}]}}'
        connection = http.client.HTTPConnection("127.0.0.1", {server.server_port})

        def post():
            connection.request("POST", PATH, BODY)
            connection.getresponse().read()

        def pooled(state):
            ThreadPoolExecutor().submit(post).result()

        async def awaited(state):
            async with httpx.AsyncClient(trust_env=False, verify=False) as client:
                await client.post(f"http://127.0.0.1:{{connection.port}}{{PATH}}", content=BODY)

        graph = chain(kept=lambda state: post(), quiet=None, pooled=pooled, awaited=awaited).compile()
        """
    person = Replayer(load(file := write_graph(tmp_path, code)))
    assert person.run("t", {}).status == "done"
    assert mistakes_in(person.thread("t")) == []
    assert person.replay("t").status == "done"
    mistakes, sending = mistakes_in(person.thread("t")), line_of(file, "connection.request")
    assert [(each.title, each.place.line) for each in mistakes] == [
        ("kept reached the network in a recorded replay", sending),
        ("pooled reached the network in a recorded replay", sending),
        ("awaited reached the network in a recorded replay", line_of(file, "client.post")),
    ]
    assert {each.key for each in mistakes} == {f"127.0.0.1:{server.server_port}"}
    assert len(server.requests) == 6


def mistakes_in(thread):
    return [each.mistake for each in sightings_at(thread.steps.values())]
