import pytest
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QPushButton

from engine.worker.protocol.running import Breakpoint
from studio.ui.marking import marks_of
from tests.projects import copy_example, line_of, write_graph, write_manifest


def texts_on(card):
    labels = [label.text() for label in (*card.findChildren(QLabel), *card.findChildren(QPushButton))]
    return "\n".join([*labels, *(box.toPlainText() for box in card.findChildren(QPlainTextEdit))])


def test_a_breakpoint_pauses_each_time_and_is_remembered(person, tmp_path):
    project = copy_example("counter", tmp_path)
    person.start(project)
    person.click_node("n2")
    person.press("F9")
    for i in (1, 2):
        person.press("F5")
        person.wait_until(lambda i=i: person.space.session.is_paused_here and person.state["i"] == i)
        assert person.status == "Paused at the breakpoint before n2"

    person.restart(project)
    assert [row.title for row in person.space.sidebar.breakpoints.rows] == ["before n2"]
    person.click_node("n2")
    person.press("F9")
    person.press("F5")
    person.sees("Done")
    assert person.state == {"i": 11, "j": 123}
    marks = marks_of(person.space.session)
    assert marks.of(("n2",)).visits == 10
    assert (("n2",), ("__end__",)) in marks.taken


def test_arrows_move_through_steps_and_replay_makes_a_branch(person, tmp_path):
    person.start(copy_example("counter", tmp_path))
    person.press("F5")
    person.sees("Done")
    for keys in ("Left", "Left", "Left", "Right"):
        person.press(keys)
    assert (person.status, person.state["i"]) == ("Looking back at step 9", 9)
    assert person.space.session.moment.previous["i"] == 8
    start = person.space.session.step
    person.press("Ctrl+F5")
    person.sees("Done")
    assert [child.tip().number for child in start.children] == [11, 12]


def test_an_error_sits_on_its_node_and_a_mended_node_can_be_retried(person, tmp_path):
    file = write_graph(
        tmp_path,
        """
        def deep(levels):
            return deep(levels - 1) if levels else 1 / 0

        def divide(state):
            print("about to divide")
            return {"value": deep(3)}

        graph = chain(first=None, divide=divide).compile()
        """,
    )
    person.start(file)
    person.press("F5")
    person.sees("Failed in divide")
    shown = texts_on(person.failure)
    assert "ZeroDivisionError: division by zero" in shown and f"graph.py:{line_of(file, '1 / 0')}" in shown
    assert "in divide" in shown and "pregel" not in shown
    bar = person.failure.findChild(QPlainTextEdit).verticalScrollBar()
    person.wait_until(lambda: bar.value() == bar.maximum() > 0)
    assert marks_of(person.space.session).of(("divide",)).status == "failed"
    person.open_bottom("Output")
    assert person.space.output.text.toPlainText() == "── divide\nabout to divide\n"
    person.click(person.failure.findChild(QPushButton))
    assert person.space.stage.code.isVisible() and person.space.stage.code.line == line_of(file, "1 / 0")
    assert person.space.stage.code.edit.hasFocus()

    version = person.space.session.runner.loaded.code_version
    file.write_text(file.read_text().replace("1 / 0", "1 / 2"))
    person.wait_until(lambda: person.space.session.runner.loaded.code_version != version)
    assert person.space.toolbar.run_button.text() == "▶ Retry"
    person.click(person.space.toolbar.run_button)
    person.sees("Done")
    assert person.state == {"log": ["first"], "value": 0.5}


@pytest.mark.parametrize("misdeed", ["os._exit(3)", "sys.exit(3)", "os.abort()"])
def test_a_node_that_ends_python_leaves_the_window_and_the_history(person, tmp_path, misdeed):
    code = f"""
        def reckless(state):
            if not state.get("value"):
                print("last words")
                {misdeed}

        graph = chain(first=None, reckless=reckless, last=None).compile()
        """
    person.start(write_graph(tmp_path, code))
    person.press("F5")
    person.sees("Failed in reckless")
    assert person.state == {"log": ["first"]}
    person.open_bottom("Output")
    assert "last words" in person.space.output.text.toPlainText()

    person.edit_state(value="true")
    person.press("F5")
    person.sees("Done")
    assert person.state["log"] == ["first", "last"]


def test_stop_ends_an_endless_node_while_it_is_shown_running(person, tmp_path):
    code = """
        def spin(state):
            while True:
                print("still here")

        graph = chain(first=None, spin=spin).compile()
        """
    person.start(write_graph(tmp_path, code))
    person.open_bottom("Output")
    person.press("F5")
    person.sees("Running spin")
    assert marks_of(person.space.session).of(("spin",)).status == "running"
    person.wait_until(lambda: "is left out" in person.space.output.text.toPlainText())
    person.press("Shift+F5")
    person.sees("Stopped before spin")
    assert person.state == {"log": ["first"]}


def test_a_wrong_input_is_marked_at_its_field_and_nothing_runs(person, tmp_path):
    person.start(copy_example("counter", tmp_path))
    field = person.space.input.form.control("i")
    person.type_into(field, "many")
    person.press("F5")
    assert field.property("invalid") and field.text() == "many"
    assert person.space.session.runner.catalogue.threads() == []


def test_a_syntax_error_names_its_line_and_clears_once_it_is_mended(person, tmp_path):
    file = write_graph(tmp_path, "graph = chain(only=None).compile(\n")
    person.start(file)
    assert person.status == "The graph did not load"
    assert f"graph.py:{line_of(file, 'graph = ')}" in texts_on(person.failure)
    file.write_text(file.read_text() + ")\n")
    person.sees("Ready")
    assert person.nodes == ["only"] and not person.space.card_stack.isVisible()


def test_a_broken_manifest_is_shown_with_its_line(person, tmp_path):
    (tmp_path / "langgraph.json").write_text('{\n  "graphs": {,}\n}')
    person.start(tmp_path)
    assert "langgraph.json:2: this is not JSON" in texts_on(person.failure)
    write_graph(tmp_path, "graph = chain(only=None).compile()")
    write_manifest(tmp_path, graphs={"mended": "./graph.py:graph"})
    person.sees("Ready")


def test_a_node_interrupt_is_passed_by_editing_the_state(person, tmp_path):
    code = """
        from langgraph.errors import NodeInterrupt

        def guard(state):
            if state.get("value") != "fine":
                raise NodeInterrupt("<b>Not</b> fine")

        graph = chain(guard=guard, after=None).compile()
        """
    person.start(write_graph(tmp_path, code))
    person.press("F5")
    person.sees("Interrupted in guard")
    assert "<b>Not</b> fine" in texts_on(person.question) and not person.question.send_button.isVisible()
    person.edit_state(value="fine")
    person.press("F5")
    person.sees("Done")


def test_parallel_questions_are_answered_in_any_order(person, tmp_path):
    code = """
        asks = lambda name: lambda state: {"log": [interrupt(name)]}
        graph = chain(a=asks("a")).add_node("b", asks("b")).add_edge(START, "b").compile()
        """
    person.start(write_graph(tmp_path, code))
    person.press("F5")
    person.sees("Waiting for your answer in a, b")
    first, second = person.space.card_stack.cards
    person.type_into(first.form.control(), "half typed")
    person.type_into(second.form.control(), "for b")
    person.press("Return")
    person.sees("Waiting for your answer in a")
    person.click(person.question.send_button)
    person.sees("Done")
    assert person.state["log"] == ["half typed", "for b"]


def test_the_search_finds_commands_and_nodes(person, qapp, tmp_path):
    person.start(copy_example("counter", tmp_path))
    for typed in ("n2", "toggle break"):
        person.press("Ctrl+K")
        field = qapp.activePopupWidget().field
        person.qtbot.keyClicks(field, f"{typed}\r")
    assert person.space.session.settings.breakpoints == [Breakpoint("before", ("n2",))]


def test_a_breakpoint_in_one_of_two_parallel_subgraphs_shows_that_subgraphs_state(person, tmp_path):
    code = """
        left, right = chain(x=None, y=None).compile(), chain(p=None, q=None, r=None).compile()
        graph = chain(left=left).add_node("right", right).add_edge(START, "right").compile()
        """
    person.start(write_graph(tmp_path, code))
    person.click_node(("left", "y"))
    person.press("F9")
    person.press("F5")
    person.sees("Paused at the breakpoint before left › y")
    assert person.state == {"log": ["x"]}
    person.press("F5")
    person.sees("Done")
    assert person.state == {"log": ["x", "y", "p", "q", "r"]}
