import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QEvent, QPoint, QRect, Qt
from PySide6.QtGui import QHelpEvent, QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QPushButton, QToolTip, QWidget

from engine.constants import END, START
from engine.worker.protocol.shape import NodeShape
from studio.layout.geometry import Point
from studio.palette import DARK, LIGHT
from studio.ui.canvas import Canvas, Marks, NodeMark, Spot
from studio.ui.canvas.marks import Dot
from studio.ui.canvas.minimap import Minimap
from studio.ui.canvas.parts import fold_centre
from studio.ui.theme import apply_theme
from tests.studio.layout.graphs import SUPPORT, graph, tangle

AGENT, REPLY, RESEARCH, REVIEW, TOOLS = ("agent",), ("reply",), ("research",), ("review",), ("tools",)
SEARCH = ("research", "search")
WITH_AUDIT = replace(SUPPORT, nodes=(*SUPPORT.nodes, NodeShape("audit")))


@pytest.fixture
def until_arranged(qtbot, canvas):
    return lambda: qtbot.waitSignal(canvas.arranged, timeout=30_000)


def colours_near(canvas, point, reach=6):
    image = canvas.grab(QRect(point - QPoint(reach, reach), point + QPoint(reach, reach))).toImage()
    return {image.pixelColor(x, y).name() for x in range(image.width()) for y in range(image.height())}


def tooltip_at(canvas, point):
    QApplication.sendEvent(canvas.viewport(), QHelpEvent(QEvent.Type.ToolTip, point, canvas.mapToGlobal(point)))
    return QTextDocumentFragment.fromHtml(QToolTip.text()).toPlainText()


def press(qtbot, canvas, name):
    (button,) = (button for button in canvas.findChildren(QPushButton) if button.accessibleName() == name)
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)


def test_the_view_stays_fitted_until_the_user_zooms(canvas, qtbot):
    assert canvas.transform().m11() == 1
    canvas.resize(500, 400)
    assert all(canvas.rect().contains(canvas.node_centre(path)) for path in canvas.positions())
    press(qtbot, canvas, "Zoom to 100%")
    canvas.resize(520, 380)
    assert canvas.transform().m11() == 1
    press(qtbot, canvas, "Fit the graph in view")
    assert canvas.transform().m11() < 0.75


def test_a_long_graph_opens_readable_and_follows_the_run_until_the_user_looks_away(canvas, mouse, until_arranged):
    def is_in_view(name):
        return canvas.rect().contains(canvas.node_centre((name,)))

    def run_to(name):
        canvas.show_marks(Marks({(name,): NodeMark("running")}))

    with until_arranged():
        canvas.show_graph(graph("START n0", *(f"n{each} n{each + 1}" for each in range(40))))
    assert canvas.transform().m11() == 0.8 and is_in_view(START) and not is_in_view("n20")
    run_to("n20")
    assert is_in_view("n20")
    canvas.zoom_in()
    run_to("n30")
    assert is_in_view("n30")
    mouse.drag(QPoint(20, 20), QPoint(20, 700))
    run_to("n31")
    assert not is_in_view("n31")
    canvas.fit()
    canvas.resize(900, 700)
    assert is_in_view(START) and is_in_view("n40")


def test_the_minimap_shows_only_while_part_of_the_graph_is_out_of_view(canvas, until_arranged):
    corners = {(START,): (0, 0), ("a",): (900, 660), (END,): (0, 660)}
    with until_arranged():
        canvas.show_graph(graph("START a", "a END"), corners)
    assert canvas.positions() == corners
    minimap = canvas.findChild(Minimap)
    assert not minimap.isVisible()
    canvas.zoom_in()
    assert minimap.isVisible()
    canvas.fit()
    assert not minimap.isVisible()


def test_arranging_before_there_is_a_graph_does_nothing(qtbot):
    qtbot.addWidget(empty := Canvas())
    empty.arrange()
    assert not empty.is_arranging


def test_a_narrow_canvas_keeps_the_selected_node_readable_until_it_widens(canvas):
    size = canvas.size()
    canvas.select_node(TOOLS)
    canvas.resize(240, size.height())
    assert canvas.transform().m11() == 0.6 and canvas.rect().contains(canvas.node_centre(TOOLS))
    canvas.resize(size)
    assert all(canvas.rect().contains(canvas.node_centre(path)) for path in (TOOLS, RESEARCH, (END,)))


def test_a_last_node_leads_to_end_and_a_loose_one_does_not(canvas, until_arranged):
    with until_arranged():
        shape = graph("START a")
        canvas.show_graph(replace(shape, nodes=(*shape.nodes, NodeShape("loose"))))
    canvas.select_edges([(("a",), (END,)), (("loose",), (END,))])
    assert canvas.selected_edges() == [(("a",), (END,))]


def test_end_sits_beside_a_supervisor(canvas, until_arranged):
    with until_arranged():
        canvas.show_graph(graph("START boss", "boss a", "boss b", "a boss", "b boss", "boss END"))
    boss, end, worker = (canvas.node_centre((name,)) for name in ("boss", END, "a"))
    assert abs(boss.y() - end.y()) <= 1 and boss.x() < end.x() and boss.y() < worker.y()


def test_an_update_keeps_view_selection_and_places(canvas):
    canvas.zoom_in()
    canvas.select_node(REVIEW)
    before = {path: canvas.node_centre(path) for path in canvas.positions()}
    canvas.update_graph(WITH_AUDIT)
    assert {path: canvas.node_centre(path) for path in before} == before
    assert canvas.selected_nodes() == [REVIEW]


def test_a_graph_that_follows_an_empty_sketch_is_arranged_afresh(canvas, until_arranged):
    with until_arranged():
        canvas.show_graph(graph())
    with until_arranged():
        canvas.update_graph(graph("START a", "a b", "b c", "c d", "d e", "e f", "f END"))
    assert canvas.node_centre((END,)).y() > canvas.node_centre(("f",)).y()


def test_a_new_node_goes_where_it_was_dropped_and_returns_there(canvas):
    canvas.place_next(("audit",), Spot((), Point(*canvas.mapToScene(QPoint(700, 90)).toTuple())))
    canvas.update_graph(WITH_AUDIT)
    canvas.select_node(("audit",))
    canvas.update_graph(SUPPORT)
    assert canvas.selected_nodes() == []
    assert ("audit",) not in canvas.positions()
    canvas.update_graph(WITH_AUDIT)
    assert canvas.node_centre(("audit",)) == QPoint(700, 90)


def test_a_renamed_node_keeps_its_place(canvas, until_arranged):
    with until_arranged():
        canvas.show_graph(graph("START a", "a END"), {(START,): (0, 0), ("a",): (300, 90), (END,): (0, 200)})
    canvas.update_graph(graph("START b", "b END"))
    assert canvas.positions()["b",] == (300, 90)


def test_only_the_last_graph_given_is_drawn(canvas, until_arranged):
    with until_arranged():
        canvas.show_graph(tangle(300, seed=1))
        canvas.show_graph(graph("START a"))
        canvas.update_graph(graph("START a", "a b"))
    assert set(canvas.positions()) == {(START,), ("a",), ("b",), (END,)}


def test_a_node_selected_before_the_graph_is_drawn_is_selected_once_it_is(canvas, until_arranged):
    with until_arranged():
        canvas.show_graph(graph("START a"))
        canvas.select_node(("a",))
    assert canvas.selected_nodes() == [("a",)]


def test_arrange_undoes_dragging(canvas, mouse, qtbot, heard, until_arranged):
    arranged = canvas.positions()
    mouse.drag(canvas.node_centre(TOOLS), QPoint(800, 80))
    moves = heard(canvas.nodes_moved)
    with until_arranged():
        press(qtbot, canvas, "Arrange the graph")
    assert (canvas.positions(), len(moves)) == (arranged, 1)


def test_a_subgraph_closes_and_opens(canvas, mouse, until_arranged):
    def fold():
        return canvas.mapFromScene(*fold_centre(canvas._board.drawing.boxes[RESEARCH]))

    arranged = canvas.positions()
    with until_arranged():
        mouse.click(fold())
    canvas.select_node(SEARCH)
    assert canvas.selected_nodes() == [RESEARCH]
    with until_arranged():
        mouse.click(fold())
    assert canvas.positions() == arranged


def test_selecting_a_node_scrolls_to_it(canvas, mouse):
    mouse.drag(QPoint(20, 20), QPoint(900, 600))
    canvas.select_node(REPLY)
    assert canvas.rect().contains(canvas.node_centre(REPLY))


@pytest.mark.parametrize("palette", [DARK, LIGHT])
def test_marks_are_painted_in_the_palette_in_force(canvas, qapp, palette):
    apply_theme("light" if palette is LIGHT else "dark")
    canvas.show_marks(Marks({REVIEW: NodeMark("waiting")}, frozenset({((START,), ("triage",))}), {TOOLS: [Dot()]}))
    assert palette.amber in colours_near(canvas, canvas.port_centre(REVIEW) + QPoint(30, 0))
    assert palette.green in colours_near(canvas, canvas.edge_centre((START,), ("triage",)))
    assert palette.green not in colours_near(canvas, canvas.edge_centre(REPLY, (END,)))
    assert palette.red in colours_near(canvas, canvas.node_centre(TOOLS) - QPoint(70, 0))


def test_an_undeclared_edge_is_drawn_while_it_is_marked_taken(canvas, mouse):
    canvas.show_marks(Marks(taken=frozenset({(TOOLS, REPLY), (TOOLS, ("deleted",))})))
    mouse.click(canvas.edge_centre(TOOLS, REPLY))
    assert canvas.selected_edges() == [(TOOLS, REPLY)]
    canvas.show_marks(Marks())
    assert canvas.selected_edges() == []


def test_tooltips_give_errors_and_locks_as_plain_text(canvas):
    canvas.show_marks(Marks({TOOLS: NodeMark("failed", 1, "KeyError: <b>订单</b>")}))
    canvas.show_locks({TOOLS: "Added in a loop"}, {(REVIEW, REPLY): "a < b"})
    assert tooltip_at(canvas, canvas.node_centre(TOOLS)) == "3 tools\nKeyError: <b>订单</b>\nAdded in a loop"
    assert tooltip_at(canvas, canvas.edge_centre(REVIEW, REPLY)) == "a < b"


def test_a_large_graph_is_shown_without_detail(canvas, until_arranged):
    with until_arranged():
        canvas.show_graph(tangle(300, seed=1))
    canvas.fit()
    canvas.show_marks(Marks({("n150",): NodeMark("failed")}))
    assert DARK.red in colours_near(canvas, canvas.node_centre(("n150",)))


def test_no_thread_outlives_the_widget(qtbot):
    before = set(threading.enumerate())
    window = QWidget()
    Canvas(window).show_graph(tangle(1000, seed=1))
    assert set(threading.enumerate()) > before
    with qtbot.waitSignal(window.destroyed):
        window.deleteLater()
    assert set(threading.enumerate()) == before
