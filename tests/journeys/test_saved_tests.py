import json

from PySide6.QtWidgets import QLabel, QPushButton

from studio.ui.calls.card import UnrecordedCard
from tests.calling_project import change_code, deeds_in, write_calling_project
from tests.model_server import KEY, ModelServer, calling

ROUTE = '{"tools": "tools", END: "recall"}'


def words_on(widget):
    return "\n".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def test_a_recorded_agent_is_replayed_checked_after_a_change_and_kept_as_a_test(person, tmp_path):
    def change(old, new):
        version = session.runner.loaded.code_version
        change_code(tmp_path, old, new)
        person.wait_until(lambda: session.runner.loaded.code_version != version)
        person.wait_for_graph()

    def told():
        person.wait_until(lambda: not space.checking.job.is_busy)
        return words_on(space.card_stack.cards[0])

    def click_on_card(text):
        person.click(next(each for each in space.card_stack.cards[0].findChildren(QPushButton) if each.text() == text))

    with ModelServer(calling("weather", city="Rome"), "It is sunny in Rome") as server:
        person.start(write_calling_project(tmp_path, server))
        space, session, tests = person.space, person.space.session, person.space.tests
        space.stepping.run_value({"way": "agent", "messages": [{"role": "user", "content": "Rome?"}]})
        person.sees("Done")
    thread = session.thread_on_show
    _, start, *_, answered, _ = thread.scopes[""]
    session.select(start)
    person.press("Ctrl+F5")
    person.wait_until(lambda: person.status == "Done" and session.step.branch is not start.branch)
    assert person.state["messages"][-1]["v"]["content"] == "It is sunny in Rome"

    session.select(start)
    steps = len(thread.steps)
    person.choose("Check against LangGraph")
    assert told() == "Same on LangGraph\nNothing differs in 4 steps, 3 recorded calls."
    session.run_halted.emit()
    assert not space.card_stack.cards
    change(ROUTE, '{"tools": "tools", END: END}')
    person.press("Ctrl+Shift+W")
    assert "Step 3: agent now leads to END, not recall." in told()
    assert (session.step, len(thread.steps), thread.refresh()) == (answered, steps, [])
    click_on_card("Go on from here")
    person.wait_until(lambda: person.status == "Done" and len(thread.branches[""]) == 3)
    assert not any(isinstance(card, UnrecordedCard) for card in space.card_stack.cards)

    assert not space.bottom_tabs.isTabVisible(space.bottom_tabs.indexOf(tests))
    person.choose("Save as test")
    person.wait_until(lambda: tests.summary.text() == "1 passed")
    [file] = (tmp_path / "tests" / "threads").iterdir()
    assert KEY not in file.read_text(encoding="utf-8")
    marks = person.canvas._board.marks
    assert [marks.of((node,)).status for node in ("agent", "recall")] == ["ran", "untested"]
    assert (("__start__",), ("forms",)) in marks.untested

    change('*state["messages"]])]}', '*state["messages"]])], "way": "lost"}')
    person.click(tests.buttons["run_tests"])
    person.click(tests.buttons["cancel_tests"])
    assert tests.summary.text() == "1 not run"
    person.click(tests.buttons["run_tests"])
    person.wait_until(lambda: tests.summary.text() == "1 failed")
    assert 'Step 1: agent gives another value to way.\nway\n− "agent"\n+ "lost"' in words_on(tests.details)
    assert len(session.runner.catalogue.threads()) == 1

    person.click(tests.buttons["open_failure"])
    assert (session.step.number, person.state["way"]) == (1, "lost")
    person.open_bottom("Tests")
    person.click(tests.buttons["accept_result"])
    person.wait_until(lambda: tests.summary.text() == "1 passed")
    assert json.loads(file.read_text(encoding="utf-8"))["steps"][2]["state"]["way"] == {"set": "lost"}
    assert deeds_in(tmp_path) == ["weather"]
