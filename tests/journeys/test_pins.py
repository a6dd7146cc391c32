import json

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.ui.pins.pin_window import PinWindow
from studio.values.plain import plain
from tests.calling_project import change_code
from tests.projects import copy_example

ASKED = {"messages": [{"role": "user", "content": "Order 1182 arrived broken"}]}
KEY = "sk-0123456789-not-real"


def open_form(person, node, keys):
    person.click_node(node)
    person.press(keys)
    person.wait_until(lambda: any(each.isVisible() for each in person.space.findChildren(PinWindow)))
    return next(each for each in person.space.findChildren(PinWindow) if each.isVisible())


def fill(control, text):
    control.selectAll()
    QTest.keyClicks(control, text)


def save(person, form):
    before = person.space.session.pins.all
    person.click(form.save_button)
    person.wait_until(lambda: person.space.session.pins.all is not before)
    person.window.activateWindow()
    person.wait_until(person.window.isActiveWindow)


def run_afresh(person, status):
    session = person.space.session
    session.open_thread(None)
    person.space.stepping.run_value(ASKED)
    person.sees(status)
    return plain(person.state["messages"])[-1]["content"]


def rows(person):
    return [(row.title, row.details) for row in person.space.sidebar.pins.rows]


def test_pins_are_made_used_remembered_and_kept_to_the_window(stepgraph, person, tmp_path):
    project = copy_example("support_agent", tmp_path)
    (project / ".env").write_text(f"SHOP_API_KEY={KEY}\n")
    person.start(project)
    pins = person.space.sidebar.pins
    assert not pins.isVisible()

    form = open_form(person, "review", "Shift+F7")
    fill(form.form.control("refund"), "12")
    fill(form.goto, "repyl")
    person.click(form.save_button)
    person.wait_until(form.goto.complaint.isVisible)
    assert "Did you mean 'reply'?" in form.goto.complaint.text()
    form.goto.clear()
    fill(form.form.control("note"), KEY)
    save(person, form)
    assert run_afresh(person, "Done") == "We have refunded 12.00. Sorry for the trouble."
    assert person.space.session.provenance.of(person.space.session.step, "refund").writer == "review (pinned)"

    person.click_node("triage")
    person.press("F7")
    person.wait_until(lambda: len(pins.rows) == 2)
    form = open_form(person, "agent", "Ctrl+F7")
    assert "140.00" in form.form.control("text").text()
    fill(form.form.control("text"), "Take 3.50")
    save(person, form)
    person.click_row(pins, 0)
    pins.setFocus()
    person.press("Space")
    assert [title for title, _ in rows(person)] == ["off: review: output", "triage: output", "agent: reply"]
    assert run_afresh(person, "Waiting for your answer in review") == "Take 3.50"
    assert person.state["refund"] == 3.5
    person.choose("Delete the thread")
    assert person.window.minimumSizeHint().height() <= 720
    person.press("Escape")
    person.open_bottom("Calls")
    assert person.space.calls.rows.topLevelItem(0).text(1) == "pinned"
    person.click_node("agent")
    person.choose("Unpin the node")
    assert len(pins.rows) == 2
    person.click(person.space.calls.pin_button)
    assert rows(person)[2] == ("agent: reply", '"Take 3.50"')
    person.click_step(person.space.session.step.parent)
    person.open_bottom("Tasks")
    assert person.space.tasks.task.title.text() == "triage ran · pinned output"

    assert stepgraph("run", project, "--input", json.dumps(ASKED), "--json", check=True).json["values"]["refund"] == 140

    change_code(project, '"agent"', '"helper"')
    person.wait_until(lambda: rows(person)[2][0] == "helper: reply")
    change_code(project, "    intent: str", "    intent: int")
    person.wait_until(lambda: rows(person)[1] == ("unfit: triage: output", "intent: This must be a whole number."))

    settings = person.space.session.project.data_folder / "settings.json"
    person.restart(project)
    assert KEY not in settings.read_text()
    person.wait_until(lambda: "It held a secret" in rows(person)[0][1])
    pins = person.space.sidebar.pins
    person.click_row(pins, 1)
    QTest.keyClick(pins, Qt.Key.Key_Delete)
    assert [title for title, _ in rows(person)] == ["off: review: output", "helper: reply"]
    person.choose("Remove all pins")
    assert not pins.isVisible()
