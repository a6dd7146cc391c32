import json
import os
import subprocess
import sys
from contextlib import closing

import pytest

from engine.worker.protocol.running import RunEnded, StartRun
from engine.worker.protocol.settings import RunSettings
from engine.worker.transcripts.document import as_text, document_of
from studio.errors import StepgraphError
from studio.runner.replay.branches import transcript_of
from studio.runner.replay.replayer import Replayer
from studio.runner.replay.saved_tests import save_test
from studio.runner.store.memory import Memory
from tests.calling_project import change_code
from tests.model_server import KEY, ModelServer
from tests.projects import write_graph, write_manifest

KEYED = """
from datetime import datetime
from langchain_openai import ChatOpenAI

model = ChatOpenAI(model=os.environ["CHAT_MODEL"])

def ask(state, config):
    given = config["configurable"]["api_key"]
    reply = model.invoke(f"It is {datetime.now():%A %B %d, %Y at %H:%M:%S.%f}. Hello").text
    return {"log": [reply, os.environ["DATABASE_URL"], os.environ["OPENAI_API_KEY"], bool(given)]}

graph = chain(ask=ask, close=None).compile()
"""

CHAT = """
from langchain_core.language_models.fake_chat_models import ParrotFakeChatModel
from langgraph.graph import MessagesState

def speak(state):
    ParrotFakeChatModel().invoke([("system", f"Turn {len(state['messages'])}"), *state["messages"]])
    return {"messages": [*state["messages"], ("ai", f"{len(state['messages'])} " + "word " * 40)]}

inner = StateGraph(MessagesState).add_node(speak).add_edge(START, "speak").compile()
builder = StateGraph(MessagesState).add_node("inner", inner).add_edge(START, "inner")
builder.add_conditional_edges("inner", lambda state: END if len(state["messages"]) % 20 == 0 else "inner")
graph = builder.compile()
"""


def test_a_saved_thread_holds_no_secret_and_runs_in_a_fresh_clone(load, stepgraph, tmp_path):
    secrets = [KEY, "hunter2-in-a-url", "typed-into-the-input", "typed-into-settings"]
    write_graph(tmp_path, KEYED)
    write_manifest(tmp_path, graphs={"keyed": "graph.py:graph"}, env=".env", dependencies=["."])
    with ModelServer("Good day", "Good night") as server:
        (tmp_path / ".env").write_text(f"{server.dotenv()}CHAT_MODEL=small-and-quick\nDATABASE_URL=db://{secrets[1]}\n")
        runner, settings = load(tmp_path), RunSettings(config={"configurable": {"api_key": secrets[3]}})
        runner.start({"value": {"password": secrets[2]}}, settings=settings)
        saved = stepgraph("test", tmp_path, "--save", "t", "--name", "greets", "--json").json
        assert not [secret for secret in secrets if secret in (tmp_path / saved["file"]).read_text(encoding="utf-8")]

        change_code(tmp_path, "Hello", "Goodbye")
        refused = stepgraph("test", tmp_path, "--accept")
        assert (refused.returncode, len(server.requests)) == (1, 1)
        assert "ask sends another prompt to the model small-and-quick" in refused.stdout
        assert stepgraph("test", tmp_path, "--accept", "--live", "--json").json["accepted"] == 1
    text = (tmp_path / saved["file"]).read_text(encoding="utf-8")
    assert "Good night" in text and not [secret for secret in secrets if secret in text]

    (tmp_path / ".env").unlink()
    (tmp_path / "tests/threads/newer.json").write_text('{"stepgraph_test": 2}')
    plain = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI", "PYTEST"))}
    plain["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    ended = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, env=plain, capture_output=True, text=True)
    assert "1 failed, 1 passed" in ended.stdout and "a newer Stepgraph wrote it" in ended.stdout

    change_code(tmp_path, "close=None", "close=logs('shut')")
    failed = stepgraph("test", tmp_path, "--name", "greets", "--json")
    difference = failed.json["tests"][0]["difference"]
    assert (failed.returncode, difference["node"], difference["key"]) == (1, ["close"], "log")


def test_a_file_grows_with_what_was_added_and_damage_is_refused(load, tmp_path):
    runner, sizes = load(write_graph(tmp_path, CHAT)), []
    for turn in range(3):
        runner.submit(StartRun("t", [{"messages": [("user", f"Turn {turn} \ud800 你好")]}]))
        runner.until(RunEnded)
        test = save_test(runner.project, transcript_of(runner.catalogue, "t"), "A chat")
        sizes.append(test.file.stat().st_size)
    assert test.name == "a-chat-3" and sizes[2] < sizes[0] * 3.3

    text = test.file.read_text(encoding="utf-8")
    test.file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert as_text(document_of(test.read(runner.project))) == text
    with closing(Replayer(runner.project)) as replayer:
        assert replayer.play(test.read(runner.project), is_test=True).is_same
    for damaged, cause in {
        text[:-20]: "not JSON",
        "[]": "not a saved test",
        "[" * 100_000: "nested too deeply",
        text.replace('"kind": "step"', '"kind": "stop"'): 'item 2 of "steps", "kind" must be one of',
        text.replace('"add"', '"patch"'): "does not fit",
        json.dumps({**json.loads(text), "steps": []}): "must start with an input",
    }.items():
        test.file.write_text(damaged, encoding="utf-8")
        with pytest.raises(StepgraphError, match=cause):
            test.read(runner.project)


@pytest.mark.in_process
def test_a_saved_thread_holds_only_what_it_read_of_the_store(load, stepgraph, tmp_path):
    code = """
        from langgraph.config import get_store

        def recall(state):
            store = get_store()
            found = [store.get(("users", "ann"), "likes"), *store.search(("paged",), offset=1)]
            found += store.search(("facts",), filter={"is": "wanted"})
            return {"log": [[item.value for item in found], store.list_namespaces(prefix=("listed",))]}

        graph = chain(recall=recall).compile()
        """
    runner = load(write_graph(tmp_path, code))
    needed = {"users ann likes": "jazz", "facts a": "wanted", "paged a": "one", "paged b": "two", "listed x a": "first"}
    private = {"users bob likes": "polka", "facts b": "gossip", "listed x b": "second"}
    for place, text in (needed | private).items():
        *namespace, key = place.split()
        Memory(runner.catalogue.history).put(tuple(namespace), key, {"is": text})
    runner.start({"value": 1})

    file = tmp_path / stepgraph("test", runner.project.path, "--save", "t", "--json").json["file"]
    assert not [text for text in private.values() if text in file.read_text(encoding="utf-8")]
    assert stepgraph("test", runner.project.path, "--json").json["passed"] == 1

    change_code(tmp_path, '"ann"', '"bob"')
    assert "was not saved" in stepgraph("test", runner.project.path, "--save", "t").stderr
    assert list(file.parent.iterdir()) == [file]
