import json
import subprocess
import sys
from pathlib import Path

from studio.runner.history.housekeeping import duplicate_thread
from tests.projects import write_graph

TWO_STEPS = "graph = chain(a=None, b=None).compile()"


def titles(person):
    return [row.title for row in person.space.sidebar.threads.list.rows]


def run_thread(person, value):
    person.press("Ctrl+T")
    person.space.stepping.run_value({"value": value})
    person.sees("Done")


def test_threads_are_renamed_duplicated_and_found(person, tmp_path):
    file = write_graph(tmp_path, TWO_STEPS)
    person.start(file)
    run_thread(person, "first")
    run_thread(person, "second")
    person.choose("Rename the thread")
    person.type_into(person.space.sidebar.threads.name_field, "<b>Refund</b>")
    person.press("Return")
    person.choose("Duplicate the thread")
    assert sorted(titles(person)) == ["<b>Refund</b>", "<b>Refund</b> (copy)", "first"]

    person.space.stepping.run_value({"value": "more"})
    person.wait_until(lambda: person.state["log"] == ["a", "b", "a", "b"] and person.status == "Done")
    assert person.space.session.step.number == 5
    assert person.space.sidebar.threads.list.rows[0].details.startswith("done · 5 steps")
    person.restart(file)
    threads = person.space.sidebar.threads
    person.press("Ctrl+Shift+T")
    person.type_into(threads.search, "refund")
    assert titles(person) == ["<b>Refund</b> (copy)", "<b>Refund</b>"]
    person.click_row(threads.list, 1)
    assert person.state == {"log": ["a", "b"], "value": "second"}
    person.press("Escape")
    assert len(titles(person)) == 3


def test_deleting_asks_first_and_gives_the_space_back(person, tmp_path):
    code = (
        'graph = chain(a=lambda state: {"log": [os.urandom(10**6).hex()]} if state["value"] == "big" else {}).compile()'
    )
    person.start(write_graph(tmp_path, code))
    run_thread(person, "small")
    run_thread(person, "big")
    threads, history = person.space.sidebar.threads, Path(person.space.session.project.history)

    def size():
        return sum(file.stat().st_size for file in history.parent.glob(f"{history.name}*"))

    person.choose("Delete the thread")
    assert person.window.isActiveWindow() and threads.confirmation.isVisible()
    person.click(threads.confirmation.keep_button)
    assert titles(person) == ["big", "small"] and size() > 2_000_000

    person.choose("Delete the thread")
    person.click(threads.confirmation.delete_button)
    assert titles(person) == ["New thread", "small"] and size() < 500_000
    run_thread(person, "after")
    assert titles(person) == ["after", "small"]


def test_a_paused_thread_can_be_deleted(person, tmp_path):
    person.start(write_graph(tmp_path, TWO_STEPS))
    person.press("F10")
    person.sees("Paused before a")
    person.choose("Delete the thread")
    person.click(person.space.sidebar.threads.confirmation.delete_button)
    person.sees("Ready")
    assert titles(person) == ["New thread"]
    assert person.space.session.runner.catalogue.history.scopes() == []


def test_the_command_lines_threads_appear_and_grow_in_an_open_window(person, tmp_path):
    file = write_graph(tmp_path, TWO_STEPS)
    person.start(file)
    command = [
        sys.executable,
        "-m",
        "studio",
        "run",
        file,
        "--thread",
        "t",
        "--input",
        json.dumps({"value": "outside"}),
    ]
    subprocess.run(command, check=True, capture_output=True)
    person.wait_until(lambda: "outside" in titles(person))
    person.click_row(person.space.sidebar.threads.list, 1)
    assert person.state["log"] == ["a", "b"]
    subprocess.run(command, check=True, capture_output=True)
    person.wait_until(lambda: person.state["log"] == ["a", "b", "a", "b"])


def test_a_thousand_threads_fit_the_window_and_can_be_searched(person, tmp_path):
    person.start(write_graph(tmp_path, TWO_STEPS))
    run_thread(person, "original")
    session, threads = person.space.session, person.space.sidebar.threads
    for number in range(999):
        duplicate_thread(session.runner.catalogue.history, session.thread_on_show.id, f"t{number}", f"case #{number}.")
    person.wait_until(lambda: len(titles(person)) == 1_000)
    assert threads.search.isVisible() and person.window.minimumSizeHint().height() <= 720
    person.type_into(threads.search, "#512.")
    person.press("Return")
    assert session.thread_on_show.id == "t512"
