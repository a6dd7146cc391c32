"""What the canvas shows while the source is being written, or does not load."""

from math import dist
from xml.etree import ElementTree

from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage

from engine.constants import END, START
from studio.ui.file_commands import export_to
from studio.ui.theme import colours
from tests.journeys.graphs import diamond
from tests.projects import copy_example, line_of, write_graph

HELD_BY_A_FILE = """
    import time
    while os.path.exists(__file__ + ".hold"):
        time.sleep(0.01)
    """


def test_quick_gestures_are_shown_and_written_while_the_graph_is_still_loading(designer, tmp_path):
    designer.open(diamond(tmp_path, HELD_BY_A_FILE))
    (hold := tmp_path / "graph.py.hold").touch()
    designer.drop_template("function", designer.middle_of("merge", END), "one")
    designer.drop_template("function", designer.middle_of("one", END), "two")
    designer.draw("left", "two")
    designer.click_node("one")
    designer.press("F2")
    designer.enter("first")
    shown = designer.edges
    assert {("merge", "first"), ("first", "two"), ("left", "two")} <= shown

    designer.wait_until(lambda: designer.space.editing.is_settled)
    assert '"first", "two"' in designer.file.read_text() and designer.space.session.runner.is_loading
    hold.unlink()
    assert set(designer.built) == shown == designer.edges


def test_a_refused_gesture_is_taken_back(designer, tmp_path):
    designer.open(diamond(tmp_path)).file.chmod(0o444)
    designer.draw("left", "right")
    assert ("left", "right") in designer.edges
    designer.wait_until(lambda: "read-only" in designer.notice)
    assert ("left", "right") not in designer.edges


def test_a_graph_that_cannot_be_imported_is_drawn_from_its_source_and_edited(designer, tmp_path):
    designer.open(diamond(tmp_path, 'key = os.environ["A_KEY_THAT_IS_NOT_SET"]'))
    assert designer.nodes == ["plan", "left", "right", "merge"] and "from its source" in designer.notice
    designer.draw("left", "right")
    assert 'builder.add_edge("left", "right")' in designer.source


def test_a_graph_that_an_edit_leaves_without_an_entry_is_mended_on_the_canvas(designer, tmp_path):
    designer.open(diamond(tmp_path)).click_edge(START, "plan")
    designer.press("Del")
    designer.wait_until(lambda: "from its source" in designer.notice)
    designer.draw(START, "left")
    assert (START, "left") in designer.built and designer.notice == ""


def test_a_syntax_error_leaves_the_last_graph_faded_and_read_only(designer, tmp_path):
    good = designer.open(diamond(tmp_path)).source

    def card_colour():
        return designer.colour_at(designer.canvas.node_centre(("plan",)) + QPoint(60, 0))

    assert card_colour() == colours().card
    designer.file.write_text(good + "def broken(:\n")
    designer.wait_until(lambda: "Stale" in designer.notice)
    assert len(designer.nodes) == 4 and card_colour() != colours().card
    assert not designer.space.sidebar.templates["function"].isEnabled()
    designer.file.write_text(good)
    designer.wait_until(lambda: designer.notice == "" and card_colour() == colours().card)


def test_a_locked_node_says_why_and_links_to_its_line(designer, tmp_path):
    file = write_graph(tmp_path, "graph = chain(a=None, b=None).compile()")
    original = designer.open(file).source
    designer.wait_until(lambda: designer.space.editing.locks.nodes)
    lock, link = designer.space.editing.locks.nodes["b",], designer.space.stage.notices.link
    for keys in ("Del", "F2"):
        designer.click_node("b")
        designer.press(keys)
        assert designer.notice == lock.reason and designer.nodes == ["a", "b"]
        assert link.text() == f"graph.py:{line_of(file, 'builder.add_node(name')}"
    designer.click(link)
    assert designer.space.stage.code.isVisible() and designer.source == original


def test_a_node_with_a_finding_is_marked(designer, tmp_path):
    def amber_pixels():
        image = designer.canvas.viewport().grab().toImage()
        centre = designer.canvas.node_centre(("left",))
        corner = (centre + QPoint(x, y) for x in range(70, 100) for y in range(-34, -16))
        return sum(image.pixelColor(point).name() == colours().amber for point in corner)

    designer.open(diamond(tmp_path))
    assert amber_pixels() == 0
    designer.click_edge("plan", "left")
    designer.press("Del")
    designer.wait_until(amber_pixels)


def test_a_left_to_right_arrangement_is_remembered(designer, tmp_path):
    designer.open(diamond(tmp_path)).choose_at(QPoint(20, 20), "Arrange left to right")
    designer.wait_for_graph()
    designer.restart(designer.file)
    across = [designer.canvas.node_centre((name,)).x() for name in (START, "plan", "left", "merge", END)]
    assert across == sorted(set(across)) and designer.window.commands["arrange_right"].isChecked()
    designer.draw("plan", "merge")
    assert ("plan", "merge") in designer.built


def test_a_picture_is_of_what_the_canvas_shows(designer, tmp_path):
    def export(name):
        export_to(designer.space, tmp_path / name)
        designer.wait_until((tmp_path / name).exists)
        return tmp_path / name

    designer.open(copy_example("support_agent", tmp_path) / "graph.py").add_node("<b>&")
    words = {text.strip() for text in ElementTree.parse(export("graph.svg")).getroot().itertext()}
    assert {"triage", "summarise", "<b>&"} <= words
    width = QImage(export("before.png")).width()
    start = designer.canvas.node_centre(("<b>&",))
    designer.drag(start, start + QPoint(60, 0))
    assert QImage(export("after.png")).width() > width + 100


def test_a_lone_file_that_does_not_load_keeps_its_saved_positions(designer, tmp_path):
    file = designer.open(diamond(tmp_path)).file
    start = designer.canvas.node_centre(("right",))
    designer.drag(start, start + QPoint(120, 0))
    moved = designer.canvas.positions()[("right",)]
    designer.quit()
    diamond(tmp_path, "import a_package_that_is_missing")
    designer.open(file)
    assert designer.space.session.runner.load_failed
    assert dist(designer.canvas.positions()[("right",)], moved) < 1


def test_what_was_in_the_middle_stays_in_view_when_the_code_opens(designer, tmp_path):
    designer.open(diamond(tmp_path)).press("Ctrl+=")
    designer.press("Ctrl+2")
    view = designer.canvas.viewport()
    assert abs(designer.canvas.node_centre(("plan",)).x() - view.width() / 2) < 20
