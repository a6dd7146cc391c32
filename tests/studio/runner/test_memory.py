import pytest

from engine.worker.protocol.loading import LoadFailed
from engine.worker.protocol.running import Breakpoint, RunPaused
from studio.errors import WrongCall
from studio.project.project import find_project
from studio.runner.runner import Runner
from studio.runner.store.memory import Memory
from tests.projects import write_graph, write_manifest
from tests.studio.runner.test_branch_store import NOTES, before, run

NOTE = ("notes",)


def item(memory, key):
    return next(each for each in memory.items() if each.key == key)


def test_changes_from_outside_reach_a_paused_run_and_a_replay_and_can_be_undone(load, tmp_path):
    runner = load(write_graph(tmp_path, NOTES + 'graph = chain(a=notes("a"), look=looks).compile()'))
    memory = Memory(runner.catalogue.history)
    memory.put(NOTE, "early", {})
    deleted = memory.delete([item(memory, "early")])
    runner.set_breakpoints([Breakpoint("before", ("look",))])
    assert isinstance(runner.start({}), RunPaused)
    assert (item(memory, "a0").node, item(memory, "a0").thread) == (("a",), "t")
    memory.put(NOTE, "mine", {"by": "me"})
    memory.undo(*deleted)
    runner.go()
    assert runner.values["value"] == ["a0", "early", "mine"]

    runner.set_breakpoints([])
    memory.delete([item(memory, "early")])
    start = before(runner, "t", "a")
    assert [each.key for each in memory.items("t", start.ns, start.id)] == ["mine"]
    assert run(runner, "t", at=start) == ["a1", "mine"]
    with pytest.raises(WrongCall, match="periods"):
        memory.put(("a.b",), "key", {})


def test_the_manifest_gives_an_index_and_a_time_to_live(load, tmp_path):
    code = """
    async def embed(texts):
        return [[text.count("cat"), text.count("dog")] for text in texts]

    def node(state, *, store):
        if state["value"] == "put":
            store.put(("notes",), "cat", {"text": "cat", "aside": "dog dog"})
            store.put(("notes",), "brief", {"text": "dog"}, ttl=1e-9)
        return {"value": [[item.key, item.score] for item in store.search(("notes",), query="dog")]}

    graph = chain(node=node).compile()
    """
    write_graph(tmp_path, code)
    store = {"index": {"embed": "./graph.py:embed", "dims": 2, "fields": ["text"]}, "ttl": {"default_ttl": 60}}
    runner = load(write_manifest(tmp_path, graphs={"graph": "graph.py:graph"}, store=store))
    memory = Memory(runner.catalogue.history)
    assert run(runner, "t", {"value": "put"}) == [["cat", 0]]
    [cat] = memory.items()
    assert cat.expires - cat.updated == pytest.approx(3_600, abs=60)

    memory.put(NOTE, "dog", {"text": "dog"})
    assert run(runner, "u", {"value": ""}) == [["dog", 1], ["cat", 0]]
    assert item(memory, "cat").expires > cat.expires

    store["index"]["embed"] = "./graph.py:embde"
    broken = Runner(find_project(write_manifest(tmp_path, graphs={"graph": "graph.py:graph"}, store=store)), None)
    broken.load()
    while not isinstance(event := broken.wait(), LoadFailed):
        pass
    broken.close()
    assert "store.index.embed names 'embde'" in event.failure.message
