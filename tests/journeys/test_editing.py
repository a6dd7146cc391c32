from PySide6.QtCore import QPoint

from tests.projects import copy_example


def test_deleting_an_edge_and_a_node_is_written_to_the_source_and_undone_to_the_byte(person, tmp_path):
    project = copy_example("support_agent", tmp_path)
    file = project / "graph.py"
    original = file.read_bytes()
    person.start(project)

    person.click_edge("review", "reply")
    person.press("Del")
    person.wait_for_graph()
    assert ("review", "reply") not in person.edges
    person.click_node(("research", "summarise"))
    person.press("Del")
    person.wait_for_graph()
    edited = file.read_bytes()
    assert b'"summarise"' not in edited and b"def summarise" in edited

    for _ in range(2):
        person.press("Ctrl+Z")
    assert file.read_bytes() == original
    for _ in range(2):
        person.press("Ctrl+Shift+Z")
    assert file.read_bytes() == edited


def test_undo_never_overwrites_what_another_editor_saved(person, tmp_path):
    project = copy_example("counter", tmp_path)
    person.start(project)
    person.add_node("extra")
    theirs = (project / "graph.py").read_text() + "# Saved elsewhere.\n"
    (project / "graph.py").write_text(theirs)
    person.press("Ctrl+Z")
    assert "has changed on disk" in person.notice
    assert (project / "graph.py").read_text() == theirs


def test_a_dragged_node_keeps_its_place_after_a_restart(person, tmp_path):
    project = copy_example("counter", tmp_path)
    person.start(project)
    before = person.canvas.positions()[("n1",)]
    start = person.canvas.node_centre(("n1",))
    person.drag(start, start + QPoint(180, 0))
    moved = person.canvas.positions()[("n1",)]
    assert moved.x > before.x + 100
    person.restart(project)
    assert abs(person.canvas.positions()[("n1",)].x - moved.x) < 1


def test_an_old_thread_still_draws_after_its_node_is_deleted(person, tmp_path):
    project = copy_example("counter", tmp_path)
    person.start(project)
    person.add_node("extra")
    person.connect("n1", "extra")
    person.press("F5")
    person.sees("Done")
    person.click_node("extra")
    person.press("Del")
    person.wait_for_graph()
    assert "extra" not in person.nodes

    person.press("Left")
    assert "extra" in person.nodes and "The code has changed" in person.notice
    person.click(person.space.stage.notices.button)
    assert "extra" not in person.nodes
