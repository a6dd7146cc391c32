from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.worker.protocol.inquiries import FindHit
from studio.ui.canvas.marks import Dot
from studio.ui.debugging.attach_window import AttachWindow
from studio.ui.debugging.trial_window import TrialWindow
from studio.ui.marking import marks_of
from tests.journeys.person import LEFT
from tests.journeys.test_running import texts_on
from tests.projects import write_graph

LOOP = """
    inner = chain(add=lambda state: {"value": state.get("value", 0) + 50}).compile()
    builder = chain(sub=inner, check=lambda state: None)
    again = lambda state: "sub" if state["value"] < 200 else END
    graph = builder.add_conditional_edges("check", again, ["sub", END]).compile()
    """


def fill_in(kind=None, **typed):
    form = QApplication.activePopupWidget()
    if kind:
        QTest.keyClick(form.kind, Qt.Key.Key_Home)
        while form.kind.currentText() != kind:
            QTest.keyClick(form.kind, Qt.Key.Key_Down)
    for name, text in typed.items():
        getattr(form, name).selectAll()
        QTest.keyClicks(getattr(form, name), text)
    QTest.mouseClick(form.save_button, LEFT)
    return form


def add_breakpoint(person, kind, **typed):
    person.click(person.space.sidebar.add_breakpoint)
    form = fill_in(kind, **typed)
    come_back(person)
    return form


def come_back(person):
    """With no window manager, a popup that closes leaves no window active."""
    if not QApplication.activePopupWidget():
        person.window.activateWindow()
        person.wait_until(lambda: QApplication.focusWindow() is person.window.windowHandle())


def titles(person):
    return [row.title for row in person.space.sidebar.breakpoints.rows]


def choose(person, text):
    person.press("Ctrl+K")
    pick(text)


def pick(text):
    field = QApplication.activePopupWidget().field
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def test_breakpoints_are_added_edited_turned_off_remembered_and_removed(person, tmp_path):
    project = write_graph(tmp_path, LOOP)
    person.start(project)
    form = add_breakpoint(person, "When a key changes", key="valeu")
    assert form.key.complaint.text() == "The state has no key 'valeu'. Did you mean 'value'?"
    fill_in(key="value", condition="value >")
    assert form.condition.complaint.text().startswith("That is not a Python expression")
    fill_in(condition="value > 100")
    come_back(person)
    person.click_node("check")
    add_breakpoint(person, "After a node", from_hit="2")
    assert titles(person) == ["when value changes if value > 100", "after check, from hit 2"]
    assert marks_of(person.space.session).breakpoints["check",] == [Dot(is_after=True, is_conditional=True)]

    rows = person.space.sidebar.breakpoints
    QTest.mouseClick(rows.viewport(), LEFT, pos=QPoint(14, 13))
    person.click_row(rows, 1)
    person.press("Return")
    fill_in(from_hit="4")
    person.restart(project)
    assert titles(person) == ["off: when value changes if value > 100", "after check, from hit 4"]
    person.press("F5")
    person.sees("Paused at the breakpoint after check, from hit 4")
    assert person.state["value"] == 200
    person.press("F5")
    person.sees("Done")

    person.click_row(person.space.sidebar.breakpoints, 1)
    person.press("Del")
    assert (len(titles(person)), person.nodes) == (1, ["sub", "check"])


def test_continuing_backwards_finds_a_condition_inside_a_subgraph(person, tmp_path):
    person.start(write_graph(tmp_path, LOOP))
    person.press("F5")
    person.sees("Done")
    add_breakpoint(person, "When a condition becomes true", condition="value > 100")
    session = person.space.session
    for path in ((), ("sub",)):
        before = session.step
        person.press("Ctrl+Shift+F5")
        person.wait_until(lambda before=before: session.step is not before)
        assert (person.status, person.state["value"]) == ("Back at the breakpoint when value > 100", 150)
        assert session.step.path == path
    person.press("Ctrl+Shift+F5")
    person.sees("Looking back at step 0")


def test_a_faulty_condition_and_a_hidden_error_each_get_a_card(person, tmp_path):
    code = """
        builder = chain(a=None).add_node("b", lambda state: {}["gone"], error_handler=logs("handled"))
        graph = builder.add_edge("a", "b").compile()
        """
    person.start(write_graph(tmp_path, code))
    person.click_node("a")
    add_breakpoint(person, "Before a node", condition="log > 1")
    person.click_node("b")
    add_breakpoint(person, "On an error")
    person.press("F5")
    person.sees("Paused at a faulty condition")
    assert "TypeError: '>' not supported" in texts_on(person.failure)
    person.press("F5")
    person.sees("Paused at an error in b")
    assert "KeyError: 'gone'" in texts_on(person.failure)
    person.press("F5")
    person.sees("Done")
    assert person.state == {"log": ["a", "handled"]}


def test_running_to_a_node_and_stepping_its_sends_one_by_one(person, tmp_path):
    code = """
        builder = chain(plan=None).add_node("work", lambda fruit: {"log": [fruit]})
        sends = lambda state: [Send("work", fruit) for fruit in ("fig", "pear", "plum")]
        graph = builder.add_conditional_edges("plan", sends, ["work"]).compile()
        """
    person.start(write_graph(tmp_path, code))
    person.click_node("work")
    person.press("Ctrl+F10")
    person.sees("Paused before work ×3")
    person.press("Ctrl+Shift+F10")
    pick("pear")
    come_back(person)
    person.sees("Paused before work ×2")
    assert [task.status for task in person.space.session.moment.pending] == ["next", "ran", "next"]
    person.press("F10")
    person.sees("Done")
    assert person.state == {"log": ["plan", "fig", "pear", "plum"]}


def test_a_node_runs_alone_on_an_edited_state(person, tmp_path):
    code = """
        def share(state):
            print("sharing")
            return {"value": 12 // state["value"]}

        graph = chain(a=lambda state: {"value": 3}, share=share).compile()
        """
    person.start(write_graph(tmp_path, code))
    person.click_node("share")
    person.press("Ctrl+F10")
    person.sees("Paused before share")
    choose(person, "alone")
    trial = person.space.findChild(TrialWindow)
    person.click(trial.run_button)
    person.wait_until(lambda: trial.summary.text().startswith("It ran"))
    assert "Writes value" in texts_on(trial) and texts_on(trial).endswith("4\nsharing")
    trial.form.control("value").selectAll()
    QTest.keyClicks(trial.form.control("value"), "0")
    person.click(trial.run_button)
    person.wait_until(lambda: "ZeroDivisionError" in texts_on(trial))
    assert (person.status, person.state["value"]) == ("Paused before share", 3)


def test_a_crash_stays_in_the_status_while_the_next_worker_loads(person, tmp_path):
    person.start(write_graph(tmp_path, "graph = chain(a=None, b=lambda state: os._exit(3)).compile()"))
    session, seen = person.space.session, []
    session.graph_changed.connect(lambda: seen.append((session.runner.is_loading, person.status)))
    person.press("F5")
    person.wait_until(lambda: len(seen) == 2)
    assert seen == [(True, "Failed in b"), (False, "Failed in b")]


def test_attaching_shows_the_port_until_the_graph_reloads(person, tmp_path):
    person.start(write_graph(tmp_path, "graph = chain(a=None).compile()"))
    choose(person, "attach")
    person.wait_until(lambda: person.space.findChild(AttachWindow))
    window = person.space.findChild(AttachWindow)
    assert f'"port": {window.heading.text().removeprefix("debugpy is listening on 127.0.0.1:")}' in texts_on(window)
    person.space.session.reload()
    assert not window.isVisible()


def test_a_pause_that_must_wait_for_a_node_says_so(person, tmp_path):
    gate = tmp_path / "gate"
    code = f"""
        def slow(state):
            while not os.path.exists({str(gate)!r}):
                pass

        graph = chain(a=slow, b=None).compile()
        """
    person.start(write_graph(tmp_path, code)).press("F5")
    person.wait_until(lambda: person.status == "Running a" and person.space.session.step)
    person.press("F6")
    person.sees("Running a, then pausing")
    # The worker reads in order, so once it has answered this it has heard the pause.
    session, answers = person.space.session, []
    session.runner.ask(FindHit(session.thread_on_show.id, "", session.step.id, []), answers.append)
    person.wait_until(lambda: answers)
    gate.touch()
    person.sees("Paused before b")
