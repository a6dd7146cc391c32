"""A server remembers what its worker said of a thread, and never for longer than that holds."""

from contextlib import closing

from engine.checkpoint.records import Progress
from studio.runner.history.catalogue import Catalogue
from studio.runner.serving.answers import AnswerCache
from studio.runner.serving.threads import ServedThreads


def test_each_change_to_a_thread_shows_in_the_next_reading(server, client):
    def logs():
        [listed], [newest] = client.threads.search(ids=[thread]), client.threads.get_history(thread, limit=1)
        return [each["values"]["log"] for each in (listed, newest, client.threads.get_state(thread))]

    thread = server.thread()
    client.runs.wait(thread, "holding", input={"value": "unused"}, interrupt_before=["held"])
    assert logs() == logs() == [["first"]] * 3
    client.threads.update_state(thread, {"log": ["edit"]}, as_node="last")
    assert logs() == [["first", "edit"]] * 3

    server.wait_until_held(thread, run := server.start(thread, "withdrawn", durability="sync"))
    assert logs() == [["first", "edit", "first"]] * 3
    client.runs.cancel(thread, run, action="rollback", wait=True)
    server.release("withdrawn")
    assert logs() == [["first", "edit"]] * 3

    client.threads.delete(thread)
    assert client.threads.create(thread_id=thread, graph_id="holding")["values"] is None
    assert client.threads.get_history(thread, limit=1) == []


def test_a_revision_changes_with_steps_and_progress_that_no_run_accounts_for(history_url):
    with closing(Catalogue(history_url)) as catalogue:
        history, threads = catalogue.history, ServedThreads(catalogue.history)
        threads.create("one", {})
        revisions = {threads.get("one").revision}
        step = history.checkpoint_insert("one", "", "a", None, True, b"")
        notes = history.progress_inserts("one", "", "a", "run", {"task": Progress()})
        for statement in (step, *notes, *notes):
            history.write([statement])
            revisions.add(threads.get("one").revision)
        assert len(revisions) == 4
        history.write([history.checkpoint_insert("other", "", "b", None, True, b"")])
        assert threads.get("one").revision in revisions


def test_the_answers_asked_for_least_recently_give_way():
    cache, text = AnswerCache(room=25_000), "x" * 10_000
    for question in ("kept", "kept", "dropped"):
        cache.put(question, 1, text)
    assert (cache.get("kept", 1), cache.get("kept", 2)) == (text, None)
    cache.put("new", 1, text)
    cache.put("too long", 1, text * 3)
    assert [each for each in ("kept", "dropped", "new", "too long") if cache.get(each, 1)] == ["kept", "new"]
