import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from engine.constants import END, START
from studio.source.edits import AddNode
from studio.source.edits.foresee import foreseen
from studio.ui.canvas import TEMPLATE_MIME, Spot
from studio.ui.canvas.minimap import Minimap
from tests.studio.layout.graphs import SUPPORT

AGENT, REPLY, RESEARCH, REVIEW, TOOLS = ("agent",), ("reply",), ("research",), ("review",), ("tools",)
SEARCH, SUMMARISE = ("research", "search"), ("research", "summarise")
GROUND = QPoint(30, 30)
STEP = QPoint(60, 25)
LEFT, MIDDLE, SHIFT = Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton, Qt.KeyboardModifier.ShiftModifier


def test_clicks_select_nodes_and_edges(canvas, mouse, heard):
    changes = heard(canvas.selection_changed)
    mouse.click(canvas.node_centre(AGENT))
    mouse.click(canvas.node_centre(SEARCH), SHIFT)
    assert canvas.selected_nodes() == [AGENT, SEARCH]
    for edge in [(REVIEW, REPLY), (AGENT, TOOLS), (SEARCH, SUMMARISE)]:
        mouse.click(canvas.edge_centre(*edge))
        assert (canvas.selected_nodes(), canvas.selected_edges()) == ([], [edge])
    mouse.click(GROUND)
    assert canvas.selected_edges() == []
    assert len(changes) == 6


def test_a_dragged_node_takes_its_edges_along(canvas, mouse, heard):
    moves = heard(canvas.nodes_moved)
    start, edge, position = canvas.node_centre(REVIEW), canvas.edge_centre(REVIEW, REPLY), canvas.positions()[REVIEW]
    mouse.drag(start, start + STEP)
    assert canvas.node_centre(REVIEW) == start + STEP
    assert canvas.positions()[REVIEW] == (position.x + 60, position.y + 25)
    assert canvas.edge_centre(REVIEW, REPLY).x() > edge.x()
    assert len(moves) == 1


def test_a_dragged_frame_carries_its_nodes_once(canvas, mouse):
    start, inside = canvas.node_centre(RESEARCH), canvas.node_centre(SEARCH)
    mouse.click(inside)
    mouse.click(start, SHIFT)
    mouse.drag(start, start - STEP)
    assert canvas.node_centre(SEARCH) == inside - STEP


@pytest.mark.parametrize(
    ("source", "target"), [(TOOLS, REPLY), ((START,), AGENT), (AGENT, (END,)), (SUMMARISE, SEARCH)]
)
def test_dragging_from_a_port_asks_for_an_edge(canvas, mouse, heard, source, target):
    requests = heard(canvas.connect_requested)
    mouse.drag(canvas.port_centre(source), canvas.node_centre(target))
    assert requests == [(source, target)]


@pytest.mark.parametrize(("source", "target"), [(AGENT, SEARCH), (AGENT, (START,)), ((END,), AGENT), (AGENT, AGENT)])
def test_an_impossible_edge_is_not_asked_for(canvas, mouse, heard, source, target):
    requests = heard(canvas.connect_requested)
    mouse.drag(canvas.port_centre(source), canvas.node_centre(target))
    assert requests == []


def test_escape_cancels_each_gesture(canvas, mouse, heard):
    signals = heard(canvas.nodes_moved), heard(canvas.connect_requested)
    agent, positions = canvas.node_centre(AGENT), canvas.positions()
    mouse.drag(GROUND, agent, modifier=SHIFT, escape=True)
    assert canvas.selected_nodes() == []
    mouse.drag(GROUND, agent, escape=True)
    mouse.drag(agent, agent + STEP, escape=True)
    mouse.drag(canvas.port_centre(AGENT), canvas.node_centre(REPLY), escape=True)
    assert (canvas.node_centre(AGENT), canvas.positions(), signals) == (agent, positions, ([], []))


def test_an_update_waits_for_the_gesture_that_is_under_way(canvas, qtbot, heard):
    requests, target = heard(canvas.connect_requested), canvas.node_centre(REPLY)
    qtbot.mousePress(canvas.viewport(), LEFT, pos=canvas.port_centre(TOOLS))
    qtbot.mouseMove(canvas.viewport(), target)
    canvas.update_graph(foreseen(SUPPORT, [AddNode("audit")]))
    qtbot.mouseRelease(canvas.viewport(), LEFT, pos=target)
    assert requests == [(TOOLS, REPLY)] and ("audit",) in canvas.positions()


def test_three_ways_to_pan(canvas, mouse, qtbot):
    start, positions = canvas.node_centre(AGENT), canvas.positions()
    mouse.drag(GROUND, GROUND + STEP)
    mouse.drag(start + STEP, start + STEP * 2, MIDDLE)
    qtbot.keyPress(canvas, Qt.Key.Key_Space)
    mouse.drag(start + STEP * 2, start + STEP * 3)
    assert (canvas.node_centre(AGENT), canvas.positions()) == (start + STEP * 3, positions)


def test_a_rubber_band_selects_what_it_touches(canvas, mouse):
    mouse.drag(canvas.node_centre(TOOLS) + QPoint(0, 200), canvas.node_centre(AGENT), modifier=SHIFT)
    assert canvas.selected_nodes() == [AGENT, REVIEW, TOOLS]


def test_the_wheel_zooms_at_the_cursor(canvas):
    cursor = canvas.node_centre(TOOLS)
    turn = QWheelEvent(cursor, cursor, QPoint(), QPoint(0, 360), Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False)
    QApplication.sendEvent(canvas.viewport(), turn)
    assert canvas.transform().m11() > 1.5
    assert (canvas.node_centre(TOOLS) - cursor).manhattanLength() <= 2


def test_a_click_at_the_left_edge_toggles_a_breakpoint(canvas, mouse, heard):
    toggles = heard(canvas.breakpoint_toggled)
    mouse.click(canvas.node_centre(TOOLS) - QPoint(68, 0))
    assert (toggles, canvas.selected_nodes()) == ([(TOOLS,)], [])


def test_a_double_click_opens_a_node(canvas, qtbot, heard):
    opened = heard(canvas.node_opened)
    qtbot.mouseDClick(canvas.viewport(), LEFT, pos=canvas.node_centre(SEARCH))
    assert opened == [(SEARCH,)]


def test_a_right_click_selects_before_it_asks_for_the_menu(canvas):
    seen = []
    canvas.menu_requested.connect(lambda point: seen.append((point, canvas.selected_nodes())))
    click = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, canvas.node_centre(REPLY), QPoint(5, 6))
    QApplication.sendEvent(canvas.viewport(), click)
    assert seen == [(QPoint(5, 6), [REPLY])]


def drop_template(canvas, key):
    data = QMimeData()
    data.setData(TEMPLATE_MIME, key.encode())
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPointF(GROUND), Qt.DropAction.CopyAction, data, LEFT, Qt.NoModifier)
        QApplication.sendEvent(canvas.viewport(), event)


def test_a_dropped_template_is_reported_with_its_place(canvas, heard):
    drops = heard(canvas.template_dropped)
    drop_template(canvas, "router")
    assert drops == [("router", Spot((), canvas.mapToScene(GROUND).toPoint().toTuple()))]


def test_a_read_only_canvas_takes_no_edge_and_no_template(canvas, mouse, heard):
    signals = heard(canvas.template_dropped), heard(canvas.connect_requested)
    canvas.set_editable(False)
    drop_template(canvas, "router")
    mouse.drag(canvas.port_centre(TOOLS), canvas.node_centre(REPLY))
    assert signals == ([], [])


def test_up_and_down_walk_through_the_nodes(canvas, qtbot):
    visited = []
    for key in [Qt.Key.Key_Down] * 5 + [Qt.Key.Key_Up]:
        qtbot.keyClick(canvas, key)
        visited += canvas.selected_nodes()
    assert visited == [(START,), ("triage",), RESEARCH, ("research", START), SEARCH, ("research", START)]


@pytest.mark.parametrize("key", [Qt.Key_Delete, Qt.Key_F9, Qt.Key_Left, Qt.Key_Right, Qt.Key_Escape])
def test_the_windows_keys_are_left_to_it(canvas, key):
    press = QKeyEvent(QKeyEvent.Type.KeyPress, key, Qt.NoModifier)
    QApplication.sendEvent(canvas, press)
    assert not press.isAccepted()


def test_a_click_on_the_minimap_moves_the_view_there(canvas, qtbot):
    for _ in range(5):
        canvas.zoom_in()
    minimap = canvas.findChild(Minimap)
    qtbot.mouseClick(minimap, LEFT, pos=QPoint(minimap.width() // 2, minimap.height() - 18))
    assert abs(canvas.node_centre((END,)).y() - canvas.height() / 2) < 20 * canvas.transform().m11()
