"""A history that is slow to answer. A test runs on the window's thread, and holds the others up by a lock."""

import gc
import sqlite3
import threading
from contextlib import closing

import pytest
from PySide6.QtWidgets import QFileDialog

from engine.errors import HistoryError
from studio.runner.threads.mirror import Mirror
from tests.journeys.test_settings import fill, name_it
from tests.projects import write_graph


@pytest.fixture
def session(person, tmp_path, monkeypatch):
    """With the threads "first" and "second", in a window that never waits for history."""
    monkeypatch.setattr("studio.ui.background.PATIENCE_SECONDS", 0)
    session = person.start(write_graph(tmp_path, "graph = chain(a=None, b=None).compile()")).space.session
    for value in ("first", "second"):
        person.press("Ctrl+T")
        person.space.stepping.run_value({"value": value})
        person.sees("Done")
    return session


def titles(person):
    return [row.title for row in person.space.sidebar.threads.list.rows]


def test_the_last_thread_chosen_is_opened_and_nothing_runs_meanwhile(person, session, tmp_path, monkeypatch):
    monkeypatch.setattr("studio.runner.threads.mirror._STEPS_OF_A_LONG_THREAD", 1)
    threads, lock, usual = person.space.sidebar.threads, session.runner.catalogue.history.lock, gc.get_threshold()
    with lock:
        person.click_row(threads.list, 1)
        assert (person.status, threads.list.currentRow()) == ("Opening the thread…", 1)
        assert not any(person.window.commands[key].isEnabled() for key in ("run", "step", "delete_thread"))
        person.click_row(threads.list, 0)
        person.click_row(threads.list, 1)
    person.sees("Done")
    assert person.state["value"] == "first" and gc.get_threshold() > usual

    file = tmp_path / "unwanted.stepgraph"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *given: (str(file), ""))
    with lock:
        person.window.commands["share_thread"].trigger()
        person.click(person.space.stage.notices.link)
    person.wait_until(lambda: person.notice.startswith("Cancelled"))
    assert not file.exists()

    with lock:
        person.click_row(threads.list, 0)
        person.press("Ctrl+T")
    person.wait_until(lambda: not session.is_history_slow and gc.get_threshold() == usual)
    assert (person.status, session.thread_on_show) == ("Ready", None)


def test_a_step_that_could_not_be_read_is_caught_up_with_before_anything_runs(person, session, monkeypatch):
    def fail(*_):
        raise HistoryError("The database is away.")

    person.press("F10")
    person.sees("Paused before a")
    with monkeypatch.context() as outage:
        outage.setattr(Mirror, "read", fail)
        person.press("F10")
        person.wait_until(lambda: not session.runner.is_busy)
        assert not any(person.window.commands[key].isEnabled() for key in ("run", "step"))
    person.sees("Paused before b")
    person.wait_until(person.window.commands["run"].isEnabled)
    assert len(session.thread_on_show.branches[""]) == 1


def test_a_preset_that_is_saved_late_leaves_what_was_typed_since(person, session):
    settings = person.space.input.settings
    fill(person, recursion_limit="9")
    with session.runner.catalogue.history.lock:
        person.click(settings.bar.save_button)
        name_it(person, "Careful")
        fill(person, recursion_limit="12")
    person.wait_until(lambda: settings.bar.presets.count() == 2)
    assert settings.form.config.control("recursion_limit").text() == "12"


def test_the_windows_thread_leaves_the_database_alone(person, session):
    askers = set()
    session.runner.catalogue.history.connection.set_trace_callback(lambda _: askers.add(threading.current_thread()))
    with closing(sqlite3.connect(session.project.history)) as other:
        other.execute("BEGIN IMMEDIATE")
        person.press("F10")
        person.press("Shift+F5")
        assert person.status == "Stopping…"
    person.wait_until(lambda: not session.runner.is_busy)
    person.press("F5")
    person.sees("Done")
    person.press("Left")
    person.choose("Duplicate the thread")
    person.wait_until(lambda: "second (copy)" in titles(person) and not session.opening)
    person.choose("Delete the thread")
    person.click(person.space.sidebar.threads.confirmation.delete_button)
    person.wait_until(lambda: titles(person) == ["New thread", "second", "first"])
    assert askers and threading.main_thread() not in askers
