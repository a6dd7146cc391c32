import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QHelpEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip

from engine.checkpoint.history import open_history
from engine.checkpoint.records import Checkpoint, Result
from engine.checkpoint.rows import Row
from studio.palette import DARK
from studio.runner.threads.thread import Thread
from studio.ui.widgets.lanes import Lanes
from studio.ui.widgets.timeline import Timeline


def step(id, parent, source="loop"):
    return Row("", Checkpoint(id, parent, 0, source, (), results=[Result("<b>node", ())]), None, 0)


def chain(prefix, count, parent=None):
    return [step(f"{prefix}{n}", f"{prefix}{n - 1}" if n else parent) for n in range(count)]


def lanes_of(rows, standing=None):
    thread = Thread(open_history(":memory:"), "t", reads=False)
    for row in rows:
        thread._add(row)
    return Lanes(thread, "", standing)


MAIN, FORK = chain("m", 5), chain("f", 3, parent="m2")


@pytest.fixture
def timeline(show):
    timeline = show(Timeline(), 900, 200)
    timeline.show_lanes(lanes_of(MAIN + FORK))
    return timeline


@pytest.fixture
def chosen(timeline):
    chosen = []
    timeline.step_selected.connect(chosen.append)
    return chosen


def colour(timeline, step_id, dx=0):
    return timeline.viewport().grab().toImage().pixelColor(timeline.step_centre(step_id) + QPoint(dx, 0)).name()


@given(st.lists(st.tuples(st.integers(0, 30), st.booleans()), max_size=30))
def test_every_step_has_its_own_place_after_its_parent(picks):
    rows, parents = [step("0", None)], {}
    for number, (pick, has_input) in enumerate(picks, 1):
        name = str(number)
        parent = parents[name] = str(pick % number)
        rows += [step(f"in{name}", parent, "input"), step(name, f"in{name}")] if has_input else [step(name, parent)]
    lanes, has_child = lanes_of(rows), set()
    for name, parent in parents.items():
        place, before = lanes.place_of(name), lanes.place_of(parent)
        assert lanes.at(place).id == name and lanes.place_of(f"in{name}") is None
        assert place.column == before.column + 1
        assert (place.lane == before.lane) == (parent not in has_child)
        assert lanes.neighbour(place, -1, 0).id == parent
        has_child.add(parent)


def test_an_input_has_a_dot_only_once_its_run_has_failed_on_it():
    rows = [*MAIN, step("in", "m4", "input")]
    assert lanes_of(rows).place_of("in") is None
    assert lanes_of(rows, lambda _: "failed").place_of("in") == (0, 5)


def test_a_click_selects_and_select_is_silent(timeline, chosen, qtbot):
    timeline.select("m1")
    qtbot.mouseClick(timeline.viewport(), Qt.MouseButton.LeftButton, pos=timeline.step_centre("f1"))
    assert (chosen, timeline.selected()) == (["f1"], "f1")


def test_keys_walk_the_tree(timeline, chosen, qtbot):
    timeline.select("f0")
    for key in ("Left", "Right", "Down", "End", "Right", "Up", "Home", "Left"):
        qtbot.keyClick(timeline, getattr(Qt.Key, f"Key_{key}"))
    assert chosen == ["m2", "m3", "f0", "f2", "m4", "m0"]


def test_a_right_click_asks_for_the_menu(timeline, qtbot):
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, timeline.step_centre("m1"), QPoint(7, 8))
    with qtbot.waitSignal(timeline.menu_requested) as request:
        QApplication.sendEvent(timeline.viewport(), event)
    assert request.args == ["m1", QPoint(7, 8)]


def test_dots_show_lane_kind_and_status(timeline):
    standings = {"f2": "failed", "m4": "waiting"}
    timeline.show_lanes(lanes_of([*MAIN, step("f0", "m2", "update"), *FORK[1:]], lambda tip: standings[tip.id]))
    assert [colour(timeline, step) for step in ("m0", "f1", "f0")] == [DARK.blue, DARK.violet, DARK.panel]
    assert [colour(timeline, step, dx=-6) for step in ("f2", "m4")] == [DARK.red, DARK.amber]


def test_the_far_end_of_a_long_thread_is_reached(timeline):
    timeline.show_lanes(lanes_of(MAIN + chain("x", 100_000, parent="m2")))
    timeline.select("x99999")
    assert timeline.viewport().rect().contains(timeline.step_centre("x99999"))
    assert colour(timeline, "x99999") == DARK.violet


def test_the_wheel_scrolls_sideways(timeline):
    timeline.show_lanes(lanes_of(chain("m", 50)))
    before = timeline.step_centre("m9").x()
    buttons = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(
        timeline.viewport(), QWheelEvent(QPointF(9, 9), QPointF(), QPoint(), QPoint(0, -120), *buttons)
    )
    assert timeline.step_centre("m9").x() < before


def test_the_tooltip_gives_the_whole_label_as_text(timeline):
    QApplication.sendEvent(timeline.viewport(), QHelpEvent(QEvent.Type.ToolTip, timeline.step_centre("m1"), QPoint()))
    assert "Step 1: &lt;b&gt;node" in QToolTip.text()
    QToolTip.hideText()


def test_the_selection_goes_with_its_step(timeline, chosen):
    timeline.select("m1")
    timeline.show_lanes(lanes_of(MAIN))
    assert timeline.selected() == "m1"
    timeline.show_lanes(Lanes())
    timeline.move_selection(1, 0)
    timeline.grab()
    assert (timeline.selected(), chosen) == (None, [])
