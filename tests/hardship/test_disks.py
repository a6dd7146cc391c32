"""Disks that are full or read-only, and histories that are locked, damaged or from a newer version."""

import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from studio.project.project import find_project
from tests.journeys.typist import SOURCE, Typist, write_project
from tests.projects import write_graph


class Disk:
    def __init__(self, folder):
        self.folder = folder

    def fill(self):
        with suppress(OSError), open(self.folder / "filler", "wb", buffering=0) as filler:
            while True:
                filler.write(bytes(4_096))

    def make_room(self):
        (self.folder / "filler").unlink()

    def protect(self):
        subprocess.run(["mount", "-o", "remount,ro", self.folder], check=True)


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    if sys.platform != "linux" or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", folder]).returncode:
        pytest.skip("Only root on Linux may mount a small disk.")
    yield Disk(folder)
    subprocess.run(["umount", "--lazy", folder], check=True)


def history_of(file):
    return Path(find_project(file).history)


def run_again(person, status="Done"):
    person.space.session.open_thread(None)
    person.press("F5")
    person.sees(status)


def test_a_full_disk_costs_no_text_and_no_step_and_work_goes_on_once_there_is_room(disk, person, monkeypatch):
    monkeypatch.setenv("STEPGRAPH_HOME", str(disk.folder / "home"))
    (folder := disk.folder / "project").mkdir()
    file = write_project(folder)
    person.start(file).press("F10")
    person.wait_until(lambda: person.space.session.is_paused_here)
    disk.fill()
    person.press("F5")
    person.wait_until(lambda: "Make room" in person.notice)

    Typist(person).type_above("def first", "# Mine.\n")
    person.press("Ctrl+S")
    assert "No space left" in person.notice
    assert (file.read_text(), os.listdir(folder)) == (SOURCE, ["graph.py"])

    disk.make_room()
    person.press("Ctrl+S")
    assert "# Mine." in file.read_text()
    person.wait_for_graph()
    person.press("F5")
    person.sees("Done")
    assert person.state == {"note": "second ran"}


def test_a_command_that_fills_the_disk_can_be_continued(disk, stepgraph, tmp_path, monkeypatch):
    monkeypatch.setenv("STEPGRAPH_HOME", str(disk.folder))
    code = f"""
        def fill(state):
            if not os.path.exists("filled"):
                os.system("touch filled; cat /dev/zero > '{disk.folder}/filler'")
            return {{"log": ["fill"]}}

        graph = chain(first=None, fill=fill, last=None).compile()
        """
    command = ("run", write_graph(tmp_path, code), "--thread", "t", "--json")
    failed = stepgraph(*command)
    assert failed.returncode == 1 and "Make room" in failed.json["error"]
    disk.make_room()
    assert stepgraph(*command).json["values"] == {"log": ["first", "fill", "last"]}


def test_a_read_only_project_runs_and_refuses_edits(disk, person):
    file = write_project(disk.folder)
    disk.protect()
    person.start(file).add_node("extra")
    assert "read-only" in person.notice and "extra" not in person.nodes
    run_again(person)


def test_a_read_only_data_folder_stops_only_what_needs_history(disk, stepgraph, person, tmp_path, monkeypatch):
    monkeypatch.setenv("STEPGRAPH_HOME", str(disk.folder))
    file = write_project(tmp_path)
    disk.protect()
    assert stepgraph("check", file).returncode == 0
    assert "Set STEPGRAPH_HOME to a writable folder" in stepgraph("run", file).stderr
    person.start().window.open_path(file)
    assert "Set STEPGRAPH_HOME to a writable folder" in person.window.start_page.notices.text.text()


def test_a_locked_history_is_reported_and_then_used(person, tmp_path):
    person.start(file := write_project(tmp_path))
    with closing(sqlite3.connect(history_of(file))) as other:
        other.execute("BEGIN IMMEDIATE")
        person.press("F5")
        person.wait_until(lambda: "Another connection is holding it" in person.notice)
    run_again(person)


def test_a_newer_history_is_left_as_it_is(person, tmp_path):
    person.start(file := write_project(tmp_path)).quit()
    with closing(sqlite3.connect(history_of(file))) as newer, newer:
        newer.execute("UPDATE stepgraph_history_format SET version = 2")
    before = history_of(file).read_bytes()
    person.start().window.open_path(file)
    notices = person.window.start_page.notices
    assert "Upgrade" in notices.text.text() and notices.link.text() == "Try again"
    assert history_of(file).read_bytes() == before


def test_a_damaged_history_does_not_stop_what_only_looks_at_the_graph(stepgraph, tmp_path):
    history_of(file := write_project(tmp_path)).write_bytes(b"Dear diary, " * 100)
    assert stepgraph("check", file).returncode == 0
    assert stepgraph("export", file, "-o", tmp_path / "graph.mmd").returncode == 0
    assert "move it aside" in stepgraph("run", file).stderr


@pytest.mark.parametrize("table", ["stepgraph_claims", "stepgraph_checkpoints"])
def test_the_window_sets_a_damaged_history_aside_and_goes_on(person, tmp_path, table):
    run_again(person.start(file := write_project(tmp_path)))
    person.quit()
    history = history_of(file)
    with closing(sqlite3.connect(history)) as database:
        pages = database.execute("SELECT rootpage FROM sqlite_master WHERE tbl_name = ?", [table]).fetchall()
    damaged = bytearray(history.read_bytes())
    for (page,) in pages:
        damaged[(page - 1) * 4_096 : page * 4_096] = random.Random(page).randbytes(4_096)
    history.write_bytes(damaged)

    person.start().open_path(file)
    notices = person.space.stage.notices if person.space else person.window.start_page.notices
    person.wait_until(lambda: notices.link.text() == "Move it aside")
    person.click(notices.link)
    person.wait_for_graph()
    [kept] = history.parent.glob("damaged-*/history.db")
    assert kept.read_bytes() == damaged and str(kept) in person.notice
    run_again(person)
