from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from studio.values.plain import plain
from tests.journeys.person import LEFT
from tests.projects import copy_example, write_graph

ORDERS = """
    import dataclasses, pydantic

    @dataclasses.dataclass
    class Line:
        count: int

    class Shop(pydantic.BaseModel):
        lines: Annotated[list[Line], operator.add] = []
        rate: float = pydantic.Field(0.5, le=1)

    builder = StateGraph(Shop).add_node("fill", lambda state: {"lines": [Line(1)], "rate": 0.5})
    builder.add_node("few", lambda state: None).add_node("many", lambda state: None).add_edge(START, "fill")
    builder.add_conditional_edges("fill", lambda state: "many" if state.lines[-1].count > 1 else "few")
    graph = builder.compile()
    """


def pause_before(person, *nodes):
    for node in nodes:
        person.press("F10")
        person.sees(f"Paused before {node}")


def click_value(person, *path):
    view = person.space.state.tree.view
    for depth in range(1, len(path)):
        view.expand(view.rows.index_of(view.rows.root.find(path[:depth])))
    index = view.rows.index_of(view.rows.root.find(path))
    view.scrollTo(index)
    QTest.mouseClick(view.viewport(), LEFT, pos=QPoint(150, view.visualRect(index).center().y()))
    view.setFocus()


def click_passage(person, number):
    view = person.space.chat.view
    QTest.mouseClick(view.viewport(), LEFT, pos=view.passage_centre(number))
    view.setFocus()


def apply_with_enter(person):
    session, before = person.space.session, person.space.session.step
    person.press("Return")
    person.wait_until(lambda: session.step is not before and not session.runner.is_busy)


def test_a_nested_value_is_edited_in_place_checked_and_foreseen(person, tmp_path):
    person.start(write_graph(tmp_path, ORDERS))
    pause_before(person, "fill", "few")
    click_value(person, "rate")
    person.press("Return")
    editor = person.space.revising.editor
    person.type_into(editor.form.control(), "7")
    person.press("Return")
    person.wait_until(lambda: "less than or equal to 1" in editor.form.control().accessibleDescription())
    assert editor.form.control().text() == "7" and person.space.session.is_paused_here
    person.press("Escape")

    click_value(person, "lines", 0, "count")
    person.press("Return")
    person.type_into(editor.form.control(), "4")
    person.wait_until(lambda: editor.outcome.note.text() == "Next: what the router chooses when you apply.")
    person.click(editor.outcome.ask_button)
    person.wait_until(lambda: editor.outcome.note.text() == "Next: many, in place of few.")
    assert editor.outcome.changes.text() == "lines › 0 › count: 1 → 4" and person.space.session.is_paused_here
    apply_with_enter(person)
    person.sees("Paused before many")
    assert [(line["$"], line["v"]) for line in person.state["lines"]] == [("dataclass", {"count": 4})]
    assert not editor.isVisible()


def test_an_edit_calls_the_router_once_and_only_on_apply(person, tmp_path):
    calls = tmp_path / "calls"
    code = f"""
        def route(state):
            with open({str(calls)!r}, "a") as file:
                file.write(state["value"])
            return state["value"]

        builder = chain(a=lambda state: {{"value": "b"}}).add_node("b", logs("b")).add_node("c", logs("c"))
        graph = builder.add_conditional_edges("a", route).compile()
        """
    person.start(write_graph(tmp_path, code))
    pause_before(person, "a", "b")
    person.press("Ctrl+E")
    editor = person.space.state.editor
    person.type_into(editor.form.control("value"), "c")
    person.wait_until(editor.outcome.ask_button.isVisible)
    assert calls.read_text() == "b"
    person.click(editor.apply_button)
    person.sees("Paused before c")
    assert calls.read_text() == "bc"


def test_an_edit_that_breaks_the_router_is_explained_and_the_run_can_go_on(person, tmp_path):
    person.start(write_graph(tmp_path, ORDERS))
    pause_before(person, "fill", "few")
    person.press("Ctrl+E")
    editor = person.space.state.editor
    person.type_into(editor.form.control("lines"), "[]")
    person.click(editor.apply_button)
    person.wait_until(lambda: "IndexError" in person.notice)
    assert editor.form.control("lines").text() == "[]" and plain(person.state["lines"]) == [{"count": 1}]
    person.click(editor.cancel_button)
    person.press("F5")
    person.sees("Done")


def test_a_nodes_output_is_added_by_the_reducer(person, tmp_path):
    person.start(write_graph(tmp_path, ORDERS))
    pause_before(person, "fill", "few")
    person.press("Ctrl+E")
    editor = person.space.state.editor
    editor.way.setFocus()
    person.press("Down")
    person.type_into(editor.form.control("lines"), '[{"count": 2}]')
    person.wait_until(lambda: editor.outcome.changes.text() == "+ lines › 1: Line(count=2)")
    person.click(editor.apply_button)
    person.sees("Paused before many")
    assert plain(person.state["lines"]) == [{"count": 1}, {"count": 2}]


def test_messages_and_a_pending_call_are_changed_from_the_chat_and_as_json(person, tmp_path):
    person.start(copy_example("support_agent", tmp_path))
    pause_before(person, "triage", "agent", "tools")
    person.open_side("Chat")
    editor = person.space.revising.editor
    click_passage(person, -1)
    person.press("Return")
    (argument,) = plain(person.state["messages"][-1])["tool_calls"][0]["args"]
    person.type_into(editor.form.control(argument), "7")
    apply_with_enter(person)
    assert str(plain(person.state["messages"][-1])["tool_calls"][0]["args"][argument]) == "7"
    person.sees("Paused before tools")

    click_passage(person, 0)
    person.press("Insert")
    person.type_into(editor.form.control("content"), "Quickly")
    apply_with_enter(person)
    click_passage(person, 0)
    person.press("Delete")
    apply_with_enter(person)
    assert plain(person.state["messages"][0])["content"] == "Quickly"

    person.press("Ctrl+E")
    whole = person.space.state.editor
    person.click(whole.json_button)
    text = whole.form.control().text()
    assert '"$"' not in text
    whole.form.control().setPlainText(text.replace("Quickly", "Slowly"))
    person.click(whole.apply_button)
    person.wait_until(lambda: person.state["messages"][0]["v"]["content"] == "Slowly")
    assert [message["$"] for message in person.state["messages"]] == ["message", "message"]


def test_a_refused_edit_or_fork_names_the_key_and_keeps_the_paused_run(person, tmp_path):
    code = """
        use = lambda state: {"log": [state["value"].locked()]}
        graph = chain(a=lambda state: {"value": threading.Lock()}, b=None, c=use).compile()
        """
    person.start(write_graph(tmp_path, code))
    pause_before(person, "a", "b", "c")
    person.click(person.space.toolbar.buttons["back"])
    person.press("Ctrl+E")
    editor = person.space.state.editor
    person.type_into(editor.form.control("log"), '["x"]')
    person.click(editor.apply_button)
    person.wait_until(lambda: "'value'" in editor.outcome.note.text() and "lock" in editor.outcome.note.text())
    person.click(editor.cancel_button)
    person.press("Ctrl+F5")
    assert "'value' held a _thread.lock" in person.notice and person.space.session.live.paused
    person.press("F5")
    person.sees("Done")
    assert person.state["log"] == ["b", False]
