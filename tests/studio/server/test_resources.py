"""Assistants, threads and the store, through the real SDK."""

import pytest
from langgraph_sdk.errors import ConflictError, NotFoundError, UnprocessableEntityError

from studio.runner.history.catalogue import Catalogue
from studio.runner.overrides.presets import Presets


def test_an_assistant_has_versions_and_is_a_preset(server, client):
    def tones(**options):
        return client.runs.wait(None, id, input={"value": "settings"}, **options)["value"][:2]

    made = client.assistants.create("acting", {"configurable": {"tone": "warm"}}, name="Kind", metadata={"team": 1})
    id = made["assistant_id"]
    assert tones() == ["warm", "warm"]
    assert client.assistants.update(id, context={"tone": "a-model-name"})["context"] == {"tone": "a-model-name"}
    assert (tones(), tones(context={"tone": "own"})) == (["a-model-name"] * 2, ["own"] * 2)
    assert [each["version"] for each in client.assistants.get_versions(id)] == [2, 1]
    assert (client.assistants.set_latest(id, 1)["version"], tones()) == (1, ["warm", "warm"])

    catalogue = Catalogue(server.project / "history.db")
    assert Presets(catalogue.history).named("acting", "Kind").id == id
    catalogue.close()
    assert client.assistants.search(metadata={"team": 1}, select=["name"]) == [{"name": "Kind"}]
    assert client.assistants.search(graph_id="acting", limit=1, response_format="object")["next"] == "1"
    with pytest.raises(ConflictError):
        client.assistants.create("acting", assistant_id=id)
    with pytest.raises(UnprocessableEntityError, match=r"stores no secret \(api_key\)"):
        client.assistants.update(id, context={"api_key": "sk-not-for-storing"})

    thread = server.thread()
    client.runs.wait(thread, id, input={"value": 1})
    client.assistants.delete(id, delete_threads=True)
    assert (client.assistants.count(graph_id="acting"), client.threads.search(ids=[thread])) == (1, [])


def test_a_graph_describes_itself_and_a_factory_is_given_the_settings(client):
    assert client.assistants.get_schemas("acting")["context_schema"]["properties"]["tone"]["default"] == "plain"
    assert list(client.assistants.get_subgraphs("nested")) == ["inner"]
    id = client.assistants.create("made", {"configurable": {"node": "special"}})["assistant_id"]
    assert {"source": "special", "target": "__end__"} in client.assistants.get_graph(id)["edges"]
    assert [client.runs.wait(None, each, input={})["log"] for each in (id, "made")] == [["special"], ["usual"]]


def test_threads_are_searched_changed_copied_and_deleted(server, client):
    def found(**options):
        return [each["thread_id"] for each in client.threads.search(metadata={"user": "Zoë %"}, **options)]

    waiting, done, empty = (server.thread(metadata={"user": "Zoë %", "tags": [n, "all"]}) for n in range(3))
    client.runs.wait(waiting, "asking", input={})
    client.runs.wait(done, "acting", input={"value": 7})
    assert (found(), found(offset=1, limit=1)) == ([done, waiting, empty], [waiting])
    assert (found(status="interrupted"), found(values={"value": 7})) == ([waiting], [done])
    assert found(sort_by="created_at", sort_order="asc") == [waiting, done, empty]
    assert client.threads.count(metadata={"user": "Zoë %", "tags": [2]}) == 1
    assert client.threads.update(empty, metadata={"tags": []})["metadata"] == {"user": "Zoë %", "tags": []}
    with pytest.raises(ConflictError):
        client.threads.create(thread_id=done)
    assert client.threads.create(thread_id=done, if_exists="do_nothing")["values"]["value"] == 7

    copy = client.threads.copy(waiting)["thread_id"]
    assert client.runs.wait(copy, "asking", command={"resume": "no"})["log"] == ["draft", "no", "send"]
    assert client.threads.get(waiting)["status"] == "interrupted"
    server.wait_until_held(done, server.start(done, "deleted"))
    client.threads.delete(done)
    server.release("deleted")
    assert found() == [copy, empty, waiting]


def test_a_thread_is_edited_and_forked_in_its_past(server, client):
    steps = [{"updates": [{"values": {"log": ["given"]}, "as_node": "draft"}]}]
    thread = server.thread(graph_id="asking", supersteps=steps)
    assert client.threads.get(thread)["status"] == "interrupted"
    client.runs.wait(thread, "asking")
    client.runs.wait(thread, "asking", command={"resume": "yes"})
    history = client.threads.get_history(thread)
    assert [each["next"] for each in history] == [[], ["send"], ["ask"]]
    assert client.threads.get_history(thread, before=history[1]["checkpoint"], select=["next"]) == [{"next": ["ask"]}]

    fork = client.threads.update_state(thread, {"log": ["no"]}, as_node="ask", checkpoint=history[2]["checkpoint"])
    assert client.runs.wait(thread, "asking", checkpoint=fork["checkpoint"])["log"] == ["given", "no", "send"]
    assert client.threads.get_state(thread, checkpoint_id=history[0]["checkpoint_id"]) == history[0]
    with pytest.raises(NotFoundError, match="no checkpoint"):
        client.threads.get_state(thread, checkpoint_id="unknown")
    with pytest.raises(UnprocessableEntityError, match="nowhere"):
        client.threads.update_state(thread, {"log": []}, as_node="nowhere")
    assert client.threads.get(thread)["status"] == "idle"


def test_clients_and_nodes_share_the_store(client):
    client.store.put_item(["notes"], "given", {"likes": "tea"}, ttl=60)
    client.runs.wait(None, "acting", input={"value": "remember"})
    assert client.store.get_item(["notes"], "seen")["value"] == {"likes": "tea"}
    client.store.delete_item(["notes"], "given")
    assert client.store.get_item(["notes"], "given") is None
    assert [each["key"] for each in client.store.search_items(["notes"], filter={"likes": "tea"})["items"]] == ["seen"]
    client.store.put_item(["notes"], "newer", {"likes": "jam"})
    assert [each["key"] for each in client.store.search_items([], query="tea")["items"]] == ["seen", "newer"]
    assert client.store.list_namespaces(prefix=["notes"]) == {"namespaces": [["notes"]]}
    with pytest.raises(UnprocessableEntityError):
        client.store.put_item([], "key", {})
