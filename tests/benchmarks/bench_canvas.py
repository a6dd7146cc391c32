"""How soon the canvas answers a gesture, and how fast it paints a large graph. LangGraph has nothing to compare."""

import gc
import os
import random
import time
from functools import partial
from itertools import pairwise
from statistics import median

from .bench_window import Desk
from .records import Benchmark, Line

_HEAD = """\
from typing import TypedDict

from langgraph.graph import END, START, StateGraph


class State(TypedDict):
    count: int
"""
_FUNCTION = '''

def step_{0}(state: State) -> State:
    """Count on by {0}."""
    total = state["count"]
    for number in range({0}):
        if number % 2:
            total += number
        else:
            total -= 1
    parts = {{"total": total, "name": "part {0}"}}
    if not parts["name"]:
        raise ValueError("a part needs a name")
    total = max(total, len(parts))
    return {{"count": total}}
'''
_LINES_PER_NODE = 17
_FRAMES = 40


def keep_apart(trial):
    os.environ.update(STEPGRAPH_HOME=str(trial.folder / "home"), QT_QPA_PLATFORM="offscreen")


def long_source(nodes):
    names = [f"step_{index}" for index in range(nodes)]
    ends = ["START", *(f'"{name}"' for name in names), "END"]
    return "\n".join(
        [
            _HEAD + "".join(map(_FUNCTION.format, range(nodes))),
            "\nbuilder = StateGraph(State)",
            *(f'builder.add_node("{name}", {name})' for name in names),
            *(f"builder.add_edge({source}, {target})" for source, target in pairwise(ends)),
            "graph = builder.compile()\n",
        ]
    )


def gestures(trial):
    """The slowest of three gestures, the first edit since the window opened among them."""
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    keep_apart(trial)
    file = trial.folder / "graph.py"
    file.write_text(long_source(trial.size(1_000 // _LINES_PER_NODE + 1)))
    desk = Desk(trial, file)
    window, space = desk.window, desk.space
    stage, canvas, now = space.stage, space.stage.canvas, getattr(time, trial.clock)

    def come_to_rest():
        desk.until(lambda: space.session.runner.is_up_to_date)
        while desk.is_working():
            pass
        canvas.reset_zoom()
        canvas.select_node(("step_1",))

    def connect():
        target = canvas.node_centre(("step_0",))
        QTest.mousePress(canvas.viewport(), Qt.LeftButton, pos=canvas.port_centre(("step_1",)))
        QTest.mouseMove(canvas.viewport(), target)
        return lambda: QTest.mouseRelease(canvas.viewport(), Qt.LeftButton, pos=target)

    def insert():
        canvas.select_edges([(("step_0",), ("step_1",))])
        window.commands["add_function"].trigger()
        return lambda: QTest.keyClick(stage.name_box.field, Qt.Key_Return)

    def delete():
        return window.commands["delete"].trigger

    shown, written = [], []
    for begin in (connect, insert, delete):
        come_to_rest()
        finish, shape, started = begin(), stage.shape, now()
        finish()
        canvas.viewport().repaint()
        shown.append(now() - started)
        assert stage.shape != shape and not canvas.is_arranging
        before = file.read_bytes()
        desk.until(lambda: space.editing.is_settled)
        written.append(now() - started)
        assert file.read_bytes() != before
    window.close()
    return {"shown": max(shown), "written": max(written)}


def frames(trial):
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from engine.constants import END, START
    from engine.worker.protocol.shape import EdgeShape, GraphShape, NodeShape
    from studio.ui.canvas import Canvas
    from studio.ui.theme import apply_theme

    chance, names = random.Random(1), [f"node_{index}" for index in range(trial.size(2_000))]
    edges = [EdgeShape(START, names[0]), EdgeShape(names[-1], END)]
    for index, name in enumerate(names[1:], 1):
        earlier = names[max(0, index - 40) : index]
        edges.append(EdgeShape(chance.choice(earlier), name))
        if index % 4 == 0:
            edges.append(EdgeShape(chance.choice(earlier), name, "router", "again"))
    keep_apart(trial)
    app = QApplication([])
    apply_theme("dark")
    canvas = Canvas()
    canvas.resize(1_200, 800)
    canvas.show()
    canvas.arranged.connect(lambda: app.exit())
    canvas.show_graph(GraphShape(tuple(map(NodeShape, names)), tuple(edges)))
    app.exec()
    # Or the collection before each timed frame would take far longer than the frames.
    gc.freeze()

    def frame():
        return trial.seconds(canvas.viewport().repaint)

    def frame_at(name):
        canvas.select_node((name,))
        return frame()

    canvas.fit()
    whole = median(frame() for _ in range(_FRAMES))
    canvas.reset_zoom()
    working = median(map(frame_at, chance.choices(names, k=_FRAMES)))

    def drag_by(distance):
        QTest.mouseMove(canvas.viewport(), grip + QPoint(distance, distance))
        canvas.viewport().repaint()

    held = canvas.selected_nodes()[0]
    grip, before = canvas.node_centre(held), canvas.positions()[held]
    QTest.mousePress(canvas.viewport(), Qt.LeftButton, pos=grip)
    dragging = median(trial.seconds(partial(drag_by, 5 + index)) for index in range(_FRAMES))
    assert canvas.positions()[held] != before
    return {"whole": whole, "working": working, "dragging": dragging}


BENCHMARKS = [
    Benchmark(
        "gestures",
        gestures,
        [
            Line("A gesture, until it is shown", "shown", "ms", peers=[], ceiling=50),
            Line("A gesture, until it is in a file of 1,000 lines", "written", "ms", peers=[], ceiling=300),
        ],
    ),
    Benchmark(
        "frames",
        frames,
        [
            Line("A frame of 2,000 nodes at working zoom", "working", "ms", peers=[], ceiling=16),
            Line("A frame of 2,000 nodes, all in view", "whole", "ms", peers=[], ceiling=33),
            Line("A frame of 2,000 nodes, while one is dragged", "dragging", "ms", peers=[], ceiling=33),
        ],
    ),
]
