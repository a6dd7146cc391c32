from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from tests.journeys.forms import button_in, settle, undo, words_in
from tests.journeys.person import LEFT
from tests.projects import copy_example, line_of, write_graph


def open_node(person, project, node):
    person.start(project)
    person.open_side("Node")
    person.click_node(node)
    settle(person)
    return person.space.node.options


def tick(person, option):
    box = person.space.node.options.ticks[option]
    QTest.mouseClick(box, LEFT, pos=QPoint(8, box.height() // 2))
    settle(person)


def enter(person, field, text):
    person.type_into(field, text)
    person.press("Return")
    settle(person)


def test_options_are_written_to_the_source_and_undone(person, tmp_path):
    file = copy_example("counter", tmp_path) / "graph.py"
    original = file.read_bytes()
    options = open_node(person, file.parent, "n1")
    tick(person, "retry")
    assert options.attempts.text() == "3"
    enter(person, options.attempts, "9")
    undo(person)
    assert options.attempts.text() == "3"
    enter(person, options.attempts, "5")
    tick(person, "cache")
    enter(person, options.seconds, "60")
    tick(person, "defer")
    for written in ("RetryPolicy(max_attempts=5)", "CachePolicy(ttl=60)", "defer=True", "cache=InMemoryCache()"):
        assert written in file.read_text()
    assert not person.space.session.runner.load_failed
    tick(person, "retry")
    assert "RetryPolicy" not in file.read_text()

    undo(person, 6)
    assert file.read_bytes() == original
    assert not any(box.isChecked() for box in options.ticks.values())


def test_a_wrong_number_is_marked_and_stays(person, tmp_path):
    file = copy_example("counter", tmp_path) / "graph.py"
    options = open_node(person, file.parent, "n1")
    tick(person, "retry")
    before = file.read_bytes()
    enter(person, options.attempts, "many")
    assert file.read_bytes() == before
    tick(person, "defer")
    assert options.attempts.text() == "many" and "whole number" in words_in(options)


def test_a_computed_option_is_locked_with_its_reason_and_line(person, tmp_path):
    code = """\
        builder = StateGraph(State)
        builder.add_node("a", logs("a"), defer=bool(os.environ.get("LATE")))
        builder.add_edge(START, "a")
        graph = builder.compile()
    """
    file = write_graph(tmp_path, code)
    options = open_node(person, file, "a")
    assert [box.isEnabled() for box in options.ticks.values()] == [True, True, False]
    assert "worked out by other code" in words_in(options)
    person.click(button_in(options, f"graph.py:{line_of(file, 'LATE')}"))
    assert person.space.stage.code.isVisible()


def test_a_node_in_a_subgraph_takes_options_and_an_edge_is_described(person, tmp_path):
    file = copy_example("support_agent", tmp_path) / "graph.py"
    options = open_node(person, file.parent, ("research", "summarise"))
    tick(person, "defer")
    assert line_of(file, "defer=True") == line_of(file, 'add_node("summarise"')

    person.click_edge("review", "reply")
    assert not options.isVisible() and "review → reply\nA fixed edge" in words_in(person.space.node)
    person.click_edge("agent", "tools")
    assert "A conditional edge" in words_in(person.space.node) and "ROUTER AT" in words_in(person.space.node)
