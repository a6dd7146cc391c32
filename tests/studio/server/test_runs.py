"""Runs, through the real SDK and RemoteGraph."""

import asyncio

import pytest
from langgraph.pregel.remote import RemoteGraph
from langgraph.types import Command
from langgraph_sdk.errors import ConflictError, NotFoundError, UnprocessableEntityError

from tests.serving import KEY

HELLO = {"messages": [{"role": "user", "content": "hello"}]}


def test_a_run_waits_at_a_question_and_is_resumed(server, client):
    thread, created = server.thread(), []
    waiting = client.runs.wait(thread, "asking", input={}, on_run_created=created.append)
    [question] = waiting.pop("__interrupt__")
    assert (waiting, question["value"]) == ({"log": ["draft"]}, "Send it?")
    shown = client.threads.get(thread)
    assert (shown["status"], list(shown["interrupts"].values())) == ("interrupted", [[question]])

    with pytest.raises(Exception, match="UnknownInterruptError"):
        client.runs.wait(thread, "asking", command={"resume": {"0" * 32: "yes"}})
    assert client.threads.get(thread)["status"] == "interrupted"

    done = client.runs.wait(thread, "asking", command={"resume": "yes", "update": [["value", 1]]})
    assert done == {"log": ["draft", "yes", "send"], "value": 1}
    assert [run["status"] for run in client.runs.list(thread)] == ["success", "error", "success"]
    assert client.runs.join(thread, created[0]["run_id"])["log"] == ["draft"]
    sent = client.runs.wait(thread, "asking", command={"goto": {"node": "send", "input": {}}})
    assert sent["log"][-2:] == ["send", "send"]


def test_a_run_stops_before_and_after_the_nodes_named(server, client):
    thread = server.thread()
    assert client.runs.wait(thread, "asking", input={"value": 1}, interrupt_before=["draft"])["log"] == []
    assert client.runs.wait(thread, "asking", interrupt_after="*")["log"] == ["draft"]
    assert client.threads.get_state(thread)["next"] == ["ask"]
    with pytest.raises(UnprocessableEntityError, match="Did you mean 'draft'"):
        client.runs.create(thread, "asking", interrupt_before=["drat"])


def test_each_stream_mode(client):
    modes = ["values", "updates", "custom", "tasks", "checkpoints", "debug"]
    parts = list(client.runs.stream(None, "acting", input={"value": 1}, stream_mode=modes))
    assert {part.event for part in parts} == {"metadata", *modes}
    assert [part.data for part in parts if part.event in ("custom", "updates")] == ["acted", {"act": {"log": ["act"]}}]

    inner = client.runs.stream(None, "nested", input={}, stream_mode="updates", stream_subgraphs=True, version="v2")
    assert [(len(part["ns"]), *part["data"]) for part in inner][1:3] == [(0, "outer"), (1, "draft")]

    def chat(*modes):
        return list(client.runs.stream(None, "chat", input=HELLO, stream_mode=modes))[1:]

    pieces = [part.data for part in chat("messages-tuple")]
    assert [piece["content"] for piece, _ in pieces] == ["hello", " ", "there"]
    assert pieces[0][1]["langgraph_node"] == "say"
    metadata, *partial = chat("messages")
    assert list(metadata.data) == [partial[0].data[0]["id"]]
    assert [part.data[0]["content"] for part in partial] == ["hello", "hello ", "hello there"]
    mixed = chat("events", "updates")
    assert "on_chat_model_stream" in {part.data["event"] for part in mixed if part.event == "events"}
    assert [list(part.data) for part in mixed if part.event == "updates"] == [["say"]]


def test_a_failure_ends_only_its_own_run_and_shows_no_secret(server, client):
    thread, secret = server.thread(), "sk-the-callers-own-key"
    *_, last = client.runs.stream(thread, "acting", input={"value": "raise"}, context={"api_key": secret})
    assert (last.event, last.data) == ("error", {"error": "ValueError", "message": "no luck[API_KEY]"})
    assert client.threads.get(thread)["status"] == "error"
    with pytest.raises(Exception, match="SystemExit"):
        client.runs.wait(None, "acting", input={"value": "exit"})
    seen = client.runs.wait(None, "acting", input={"value": "settings"}, context={"api_key": secret})
    assert seen["value"] == ["plain", None, len(secret)]
    assert secret not in str(client.runs.list(thread))
    assert not any(secret.encode() in file.read_bytes() for file in server.project.glob("history.db*"))


def test_keys_outside_the_output_schema_stay_out_of_results_and_streams(client):
    assert client.runs.wait(None, "private", input={"value": 1}) == {"log": ["act"]}
    assert [part.data for part in client.runs.stream(None, "private", input={"value": 1})][1:] == [{"log": ["act"]}]


def test_values_that_json_lacks_still_reach_the_client(client):
    odd = client.runs.wait(None, "acting", input={"value": "odd"})["value"]
    assert odd == [None, "aGk=", {"1": [2]}, "?", str(10**30)]


def test_a_background_run_is_joined_and_its_stream_is_picked_up_again(server, client):
    thread = server.thread()
    run = server.start(thread, "joined", stream_resumable=True)
    stream = client.runs.join_stream(thread, run)
    last = next(part for part in stream if part.event == "custom")
    stream.close()
    assert (client.runs.get(thread, run)["status"], client.threads.get(thread)["status"]) == ("running", "busy")
    with pytest.raises(ConflictError):
        client.threads.update_state(thread, {"value": 1})
    server.release("joined")
    assert client.runs.join(thread, run)["log"] == ["first", "joined", "last"]
    rest = client.runs.join_stream(thread, run, last_event_id=last.id)
    assert [list(part.data) for part in rest] == [["held"], ["last"]]
    client.runs.delete(thread, run)
    assert client.runs.list(thread) == []


@pytest.mark.parametrize(
    ("strategy", "log", "statuses"),
    [
        ("enqueue", ["first", "enqueue", "last", "act"], ["success", "success"]),
        ("interrupt", ["first", "act"], ["success", "interrupted"]),
        ("rollback", ["act"], ["success"]),
    ],
)
def test_a_second_run_on_a_busy_thread(server, client, strategy, log, statuses):
    thread = server.thread()
    server.wait_until_held(thread, server.start(thread, strategy))
    with pytest.raises(ConflictError):
        client.runs.create(thread, "acting", input={"value": 1}, multitask_strategy="reject")
    second = client.runs.create(thread, "acting", input={"value": 1}, multitask_strategy=strategy)["run_id"]
    if strategy == "enqueue":
        server.release(strategy)
    assert client.runs.join(thread, second)["log"] == log
    assert [run["status"] for run in client.runs.list(thread)] == statuses
    server.release(strategy)


def test_a_cancelled_run_keeps_its_steps_and_can_be_continued(server, client):
    thread = server.thread()
    later = server.start(thread, "never", after_seconds=3600)
    stream = client.runs.stream(
        thread, "holding", input={"value": "left"}, stream_mode="custom", on_disconnect="cancel"
    )
    run = next(stream).data["run_id"]
    next(stream)
    stream.close()
    assert client.runs.join(thread, run)["log"] == ["first"]
    client.runs.cancel(thread, later, wait=True)
    assert [each["status"] for each in client.runs.list(thread)] == ["interrupted", "interrupted"]
    server.release("left")
    assert client.runs.wait(thread, "holding")["log"] == ["first", "left", "last"]


def test_a_stateless_run_leaves_no_thread_unless_asked(client):
    [run] = client.runs.create_batch([{"assistant_id": "acting", "input": {"value": 1}}])
    assert client.runs.join(run["thread_id"], run["run_id"])["log"] == ["act"]
    with pytest.raises(NotFoundError):
        client.threads.get(run["thread_id"])
    kept = client.runs.create(None, "acting", input={"value": 1}, on_completion="keep")
    client.runs.join(kept["thread_id"], kept["run_id"])
    assert client.threads.get(kept["thread_id"])["values"]["log"] == ["act"]


def test_200_threads_run_at_once_and_none_is_mixed_up(server):
    async def run_all():
        async with server.async_client() as client:
            names = [f"crowd {number}" for number in range(200)]
            runs = [
                await client.runs.create(name, "meeting", input={"log": [name], "value": 200}, if_not_exists="create")
                for name in names
            ]
            return names, [(await client.runs.join(run["thread_id"], run["run_id"]))["log"] for run in runs]

    names, logs = asyncio.run(run_all())
    assert logs == [[name, name * 2] for name in names]


def test_a_remote_graph(server):
    remote = RemoteGraph("nested", url=server.url, api_key=KEY)
    config = {"configurable": {"thread_id": "remote"}}
    assert remote.invoke({"log": []}, config)["__interrupt__"][0]["value"] == "Send it?"
    [task] = remote.get_state(config, subgraphs=True).tasks
    assert task.state.next == ("ask",)
    remote.update_state(task.state.config, {"log": ["edited"]})
    [question] = remote.get_state(config).interrupts
    done = asyncio.run(remote.ainvoke(Command(resume={question.id: "yes"}), config))
    assert done["log"][-3:] == ["edited", "yes", "send"]
    newest, older = remote.get_state_history(config, limit=2)
    assert next(remote.get_state_history(config, before=newest.config)).config == older.config
    assert {"outer", "inner:ask"} <= remote.get_graph(xray=True).nodes.keys()


def test_a_slow_reader_misses_nothing_of_a_large_stream(server, client):
    thread = server.thread()
    stream = client.runs.stream(thread, "acting", input={"value": "flood"}, stream_mode="custom")
    client.runs.join(thread, next(stream).data["run_id"])
    assert [part.data[0] for part in stream][:-1] == list(range(100))
