"""Running many inputs in the window."""

import csv

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from tests.batch_project import batch_project, write_jobs


@pytest.fixture
def run_file(person, monkeypatch):
    def run(file):
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(file), ""))
        person.choose("Run a file of inputs")

    return run


def column(person, title):
    model = person.space.batch.table.model()
    titles = [model.headerData(at, Qt.Orientation.Horizontal) for at in range(model.columnCount())]
    return [model.index(row, titles.index(title)).data() for row in range(model.rowCount())] if title in titles else []


def click_cell(person, row, at=0):
    table = person.space.batch.table
    centre = table.visualRect(table.model().index(row, at)).center()
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=centre)


def test_a_batch_is_run_answered_compared_after_a_change_and_exported(person, run_file, tmp_path, monkeypatch):
    batch_project(tmp_path)
    person.start(tmp_path)
    panel, tabs = person.space.batch, person.space.bottom_tabs
    assert not tabs.isTabVisible(tabs.indexOf(panel))
    person.space.session.breakpoints.toggle(("work",))

    (tmp_path / "wrong.csv").write_text("n\n1\ntwo\n")
    run_file(tmp_path / "wrong.csv")
    person.wait_until(lambda: "wrong.csv, line 3, column 1 (n)" in panel.notices.text.text())
    assert not (tmp_path / "begun.log").exists()

    run_file(write_jobs(tmp_path, "", "", "raise", "ask"))
    person.wait_until(
        lambda: column(person, "STATUS") == ["done", "done", "failed", "waiting"] and not panel.controller.run
    )
    assert column(person, "RESULT")[2:] == ["work: ValueError: no good", "work asks: Sure?"]
    assert person.space.session.runner.catalogue.threads() == []

    click_cell(person, 3)
    person.press("Return")
    person.sees("Waiting for your answer in work")
    person.space.session.breakpoints.set([])
    person.space.stepping.answer(person.space.session.moment.questions[0][1].id, "yes")
    person.wait_until(lambda: column(person, "STATUS")[3] == "done")
    assert person.state["answer"] == ["yes", {"n": 3}]
    assert person.space.session.older_run is None

    source = tmp_path / "graph.py"
    source.write_text(source.read_text().replace("factor: int = 2", "factor: int = 3"))
    person.click(panel.again_button)
    person.pick("The same settings")
    person.wait_until(lambda: panel.heading.text() == "Rows that differ: 2 of 4" and not panel.controller.run)
    assert column(person, "") == ["", "≠", "", "≠"]
    panel.filter.setCurrentText("Different")
    assert column(person, "ROW") == ["2", "4"]
    click_cell(person, 0, 3)
    assert panel.detail.text().startswith("answer: 2 → 3")
    person.press("Return")
    person.wait_until(lambda: person.state["answer"] == 2)

    table = tmp_path / "out.csv"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(table), ""))
    person.choose("Export the batch")
    person.wait_until(table.exists)
    second = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))[1]
    assert (second["against.result.answer"], second["result.answer"]) == ("2", "3")

    person.choose("Delete the batch")
    person.click(panel.notices.link)
    person.wait_until(lambda: panel.heading.text() == "Batch 1 · jobs.jsonl")


def test_debugging_goes_on_beside_a_batch_and_what_was_stopped_is_kept(person, run_file, tmp_path):
    batch_project(tmp_path)
    person.start(tmp_path)
    panel = person.space.batch
    person.choose("Rows at once")
    person.pick("1")
    run_file(write_jobs(tmp_path, "", "hang", ""))
    person.wait_until(lambda: column(person, "STATUS") == ["done", "running", "not run"])

    person.space.stepping.run_value({"n": 21})
    person.sees("Done")
    assert (person.state["answer"], person.state["seen"]) == (42, ["seeded"])

    person.click(panel.stop_button)
    person.wait_until(lambda: not panel.controller.run)
    person.restart(tmp_path)
    person.choose("Show an earlier batch")
    person.pick("Batch 1")
    person.wait_until(lambda: column(person, "STATUS") == ["done", "stopped", "not run"])

    (tmp_path / "go").touch()
    person.click(person.space.batch.continue_button)
    person.wait_until(lambda: column(person, "STATUS") == ["done"] * 3 and not person.space.batch.controller.run)
    assert (tmp_path / "begun.log").read_text().split() == ["0", "1", "21", "2"]
    assert not person.space.batch.continue_button.isVisible()
