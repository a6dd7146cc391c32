"""One person shares a thread, and another looks through it without the project."""

from PySide6.QtWidgets import QFileDialog

from studio.runner.workers.worker import Worker
from tests.formats.remake import THREAD_FILE, write_project


def test_a_shared_thread_is_browsed_with_no_code(person, tmp_path, monkeypatch):
    file = tmp_path / "inbox" / "a refund.stepgraph"
    file.parent.mkdir()
    file.write_bytes(THREAD_FILE.read_bytes()[:-20])
    workers = []
    monkeypatch.setattr(Worker, "__init__", lambda *given: workers.append(given))
    window = person.start().window
    window.open_path(file)
    person.wait_until(lambda: "is damaged" in window.start_page.notices.text.text())

    file.write_bytes(THREAD_FILE.read_bytes())
    window.open_path(file)
    person.wait_until(lambda: person.space and not person.canvas.is_arranging)
    space, folder = person.space, person.space.session.project.root
    assert "read-only" in window.windowTitle() and "read-only" in person.notice
    assert (person.status, person.nodes) == ("Interrupted in approve", ["draft", "pricing", "approve"])
    assert not person.question.send_button.isVisible()
    assert not any(window.commands[key].isEnabled() for key in ("run", "reload", "trust", "delete_thread", "find"))
    person.open_side("Chat")
    assert "A refund is due." in space.chat.view.toPlainText()
    person.open_side("Settings")
    person.open_side("Node")
    person.click_node("draft")
    person.press("F9")
    space.stage.canvas.node_opened.emit(("draft",))
    assert space.stage.code.buffer is None and not space.session.settings.breakpoints

    thread = space.session.thread_on_show
    person.click_step(thread.branches[""][1].steps[-1])
    assert person.status == "Failed in approve" and person.failure
    person.press("Left")
    person.press("Left")
    assert person.state["log"] == ["drafted"] and "amount" not in person.state
    person.press("F11")
    assert space.session.step.path == ("pricing",)
    for tab in ("Tasks", "Calls", "Output", "Problems", "Store"):
        person.open_bottom(tab)
    person.wait_until(lambda: space.store.listing.rows)
    person.press("Ctrl+Shift+F")
    person.type_into(space.search.field, "approved")
    person.press("Return")
    person.wait_until(space.search.rows.rowCount)
    person.click_step(thread.latest)
    person.press("Ctrl+Shift+D")
    person.pick("main")
    assert space.compare.isVisible()

    person.press("Ctrl+W")
    assert (workers, list(file.parent.iterdir()), folder.exists()) == ([], [file], False)


def test_a_thread_is_brought_in_answered_and_shared_again(person, tmp_path, monkeypatch):
    file = tmp_path / "answered.stepgraph"
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *given: (str(THREAD_FILE), ""))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *given: (str(file.with_suffix("")), ""))
    person.start(write_project(tmp_path / "project"))
    person.choose("Bring in a shared")
    person.sees("Waiting for your answer in approve")
    person.click(person.question.buttons["Yes"])
    person.sees("Done")
    person.choose("Share as a file")
    person.wait_until(lambda: person.notice == "Saved answered.stepgraph. No secret was found in it.")
    person.window.open_path(file)
    person.wait_until(lambda: "read-only" in person.window.windowTitle() and person.space)
    assert (person.status, len(person.state["log"])) == ("Done", 2)
