"""Remakes the manual's pictures from the real window and a real worker: `python -m tests.screenshots`.

Each scene is a journey, so pytest runs them. It collects this file only when it is named.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from tests.journeys.detective import click_task, click_value
from tests.journeys.forms import settle, words_in
from tests.journeys.person import LEFT, Person
from tests.projects import copy_example

IMAGES = Path(__file__).parents[1] / "docs" / "images"


@pytest.fixture
def opens(qtbot, tmp_path):
    person = Person(qtbot)

    def open_example(name, size=(1280, 800)):
        person.start(copy_example(name, tmp_path))
        person.window.set_theme("dark")
        person.window.resize(*size)
        return person

    yield open_example
    person.quit()


def in_few_colours(picture):
    """A third of the size. The palette is the commonest colour of each of the 256 commonest groups of like ones."""
    groups = defaultdict(Counter)
    for colour, count in Counter(picture.constBits().cast("I")).items():
        groups[colour & 0xF8F8F8][colour] = count
    commonest = sorted(groups.values(), key=Counter.total, reverse=True)[:256]
    return picture.convertToFormat(QImage.Format.Format_Indexed8, [each.most_common(1)[0][0] for each in commonest])


def take(person, name):
    settle(person)
    person.press("Ctrl+0")
    # For the canvas to finish moving.
    person.qtbot.wait(600)
    assert str(person.space.session.project.root) not in words_in(person.window)
    assert in_few_colours(person.window.grab().toImage()).save(str(IMAGES / f"{name}.png"))


def ask(person, text, status):
    person.press("Ctrl+T")
    person.type_into(person.space.input.form.control("messages"), text)
    person.press("F5")
    person.sees(status)


def test_window(opens):
    person = opens("support_agent", (1440, 900))
    waiting = "Waiting for your answer in review"
    ask(person, "Can I change my address?", "Done")
    ask(person, "Where is my parcel?", "Done")
    ask(person, "My order 1182 arrived broken. Can I have a refund?", waiting)
    session = person.space.session
    asking = session.step
    person.click_step(asking.parent.parent)
    person.press("Ctrl+F5")
    person.wait_until(lambda: session.step.branch is not asking.branch and person.status == waiting)
    person.click_node("tools")
    person.press("F9")
    QTest.mouseClick(person.canvas.viewport(), LEFT, pos=QPoint(10, 10))
    person.click_step(asking)
    person.open_side("State")
    take(person, "window")


def test_tutorial(opens):
    person = opens("three_bugs")
    person.press("F5")
    person.sees("Done")
    person.open_bottom("Tasks")
    click_task(person, "charge", 1)
    take(person, "tutorial-tasks")
    click_value(person, "lines", 2, on_writer=True)
    take(person, "tutorial-writers")
    person.open_bottom("Problems")
    take(person, "tutorial-problems")


def test_chat(opens):
    person = opens("chatbot")
    person.press("Ctrl+Shift+M")
    person.type_into(person.window.focusWidget(), "My name is Ada. What is 6 times 7?")
    person.press("Return")
    person.wait_until(lambda: person.space.card_stack.cards and not person.space.session.runner.is_busy)
    person.press("F5")
    person.sees("Done")
    person.press("Ctrl+Shift+M")
    person.type_into(person.window.focusWidget(), "What is my name?")
    person.press("Return")
    person.wait_until(lambda: len(person.state["messages"]) == 6 and person.status == "Done")
    person.open_bottom("Calls")
    take(person, "chat")


def test_failed_test(opens):
    person = opens("support_agent")
    tests, runner = person.space.tests, person.space.session.runner
    for count, question in enumerate(("Can I change my address?", "Where is my parcel?"), 1):
        ask(person, question, "Done")
        person.choose("Save as test")
        person.wait_until(lambda count=count: tests.summary.text() == f"{count} passed")
    shop, version = person.space.session.project.root / "shop.py", runner.loaded.code_version
    shop.write_text(shop.read_text(encoding="utf-8").replace("You can follow", "Follow"), encoding="utf-8")
    person.wait_until(lambda: runner.loaded.code_version != version)
    settle(person)
    person.click(tests.buttons["run_tests"])
    person.wait_until(lambda: "1 failed" in tests.summary.text() and not tests.buttons["cancel_tests"].isEnabled())
    take(person, "failed-test")


if __name__ == "__main__":
    sys.exit(pytest.main(["-q", __file__, *sys.argv[1:]]))
