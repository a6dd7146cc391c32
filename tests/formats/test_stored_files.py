"""Files that an earlier Stepgraph wrote must open whole, and their threads must go on."""

import gzip
import json
import shutil
from contextlib import closing

import pytest

from studio.cli.dispatch import dispatch
from studio.runner.history.catalogue import Catalogue
from studio.runner.overrides.presets import Presets
from studio.runner.sharing.opening import ThreadFile
from studio.runner.threads.thread import Thread
from tests.formats.browsing import browse
from tests.formats.remake import HISTORY, THREAD, THREAD_FILE, write_project


def check_whole(catalogue):
    seen, thread = browse(catalogue, THREAD), Thread(catalogue.history, THREAD)
    answered, failed, waiting = (seen[branch.steps[-1].id] for branch in thread.branches[""])
    assert answered["values"]["log"] == ["drafted", "approved"]
    assert "A refund cannot be negative" in failed["errors"][0]
    assert (waiting["branch"], waiting["questions"]) == ("a smaller refund", ["Refund 25?"])
    assert waiting["chat"] == ["Refund order A1", "A refund is due."]
    assert waiting["printed"] == ["drafting in a kind tone\n"]
    assert waiting["store"] == [{"status": "disputed"}]
    assert waiting["values"]["receipt"] == {"$": "bytes", "v": "AEEx"}
    assert [seen[step.id]["values"].get("amount") for step in thread.steps.values() if step.ns][-1] == 40
    assert [(call.kind, call.node) for call in thread.calls.all()] == [
        ("chat", ["draft"]),
        ("tool", ["pricing", "look_up"]),
    ]
    assert thread.calls.log.response(thread.calls.all()[1]).reply == 40
    assert catalogue.settings_at(THREAD).preset == "kind"
    assert catalogue.shape(catalogue.runs(THREAD)[0].shape).node_at(("pricing", "look_up"))
    assert (catalogue.thread(THREAD).status, catalogue.thread(THREAD).branches) == ("waiting", 3)


@pytest.mark.parametrize("source", [HISTORY, THREAD_FILE], ids=lambda file: file.name)
def test_a_stored_thread_opens_whole_and_goes_on(source, tmp_path, monkeypatch, capsys):
    project, history = str(write_project(tmp_path / "project")), tmp_path / "history.db"
    monkeypatch.setenv("STEPGRAPH_HISTORY", str(history))
    if source == HISTORY:
        shutil.copy(HISTORY, history)
    else:
        assert dispatch(["import", project, str(source)]) == 0
    with closing(Catalogue(history)) as catalogue:
        check_whole(catalogue)
        presets = [(each.name, each.settings.context) for each in Presets(catalogue.history).of()]
        assert presets == ([("kind", {"tone": "kind"})] if source == HISTORY else [])
    capsys.readouterr()
    assert dispatch(["run", project, "--thread", THREAD, "--resume", '"fine"', "--json"]) == 0
    ended = json.loads(capsys.readouterr().out)
    assert (ended["status"], ended["values"]["log"], ended["values"]["amount"]) == ("done", ["drafted", "fine"], 25)


def test_the_stored_thread_file_opens_without_its_project():
    with closing(ThreadFile(THREAD_FILE)) as file, closing(Catalogue(file.history)) as catalogue:
        check_whole(catalogue)
    assert not file.root.exists()
    assert b'"/' not in gzip.decompress(THREAD_FILE.read_bytes())
