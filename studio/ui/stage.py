"""The centre of the window: the canvas and the code, and the gestures that edit the graph."""

from collections import defaultdict
from itertools import count
from pathlib import Path

from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QSplitter, QTabBar, QWidget

from engine.worker.shape import END, START, GraphShape, NodePath, Place
from studio.errors import StepgraphError
from studio.layout.positions import load_positions, save_positions
from studio.layout.succession import node_paths
from studio.runner.catalogue import run_that_made
from studio.source.edits import AddEdge, AddNode, Edit, RemoveEdge, RemoveNode
from studio.source.templates import NODE_TEMPLATES
from studio.ui.canvas import Canvas
from studio.ui.editing import Editing
from studio.ui.marking import marks_of
from studio.ui.name_box import NameBox
from studio.ui.notice_bar import NoticeBar
from studio.ui.parts import STRETCH, ElidedLabel, column, row
from studio.ui.session import Session
from studio.ui.widgets.code_view import CodeView

GRAPH, BOTH, CODE = range(3)


class Stage(QWidget):
    def __init__(self, session: Session, editing: Editing) -> None:
        super().__init__()
        self._session, self._editing = session, editing
        self.shape = GraphShape()
        self._is_drawn = self._shows_old_graph = False
        self._to_select: NodePath | None = None
        self._place: Place | None = None
        self.canvas, self.code, self.tabs, self.notices = Canvas(), CodeView(), QTabBar(expanding=False), NoticeBar()
        self.name_box, self._file_name = NameBox(self.canvas), ElidedLabel()
        self._file_name.setProperty("role", "quiet")
        self.tabs.setAccessibleName("View")
        for title in ("Graph", "Graph + code", "Code"):
            self.tabs.addTab(title)
        self.splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self.splitter.addWidget(self.canvas)
        self.splitter.addWidget(self.code)
        self.code.hide()
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setProperty("role", "stage")
        top = row(self.tabs, STRETCH, self._file_name, margins=(0, 0, 16, 0))
        self.setLayout(column(top, self.notices, self.splitter, spacing=0))
        self.splitter.setSizePolicy(self.canvas.sizePolicy())

        self.tabs.currentChanged.connect(self._lay_out)
        self.canvas.connect_requested.connect(self.connect_nodes)
        self.canvas.template_dropped.connect(self.add_node)
        self.canvas.breakpoint_toggled.connect(session.toggle_breakpoint)
        self.canvas.node_opened.connect(self.show_code)
        self.canvas.selection_changed.connect(self._follow_selection)
        self.canvas.nodes_moved.connect(self._save_positions)
        session.graph_changed.connect(self._show_todays_graph)
        session.step_chosen.connect(self._show_graph_of_step)
        session.moment_changed.connect(self._mark)
        session.breakpoints_changed.connect(self._mark)
        session.refused.connect(self._complain)
        editing.refused.connect(self._complain)
        editing.applied.connect(self.notices.dismiss)
        editing.changed.connect(self._show_locks)

    @property
    def is_editable(self) -> bool:
        runner = self._session.runner
        return bool(runner.loaded) and not (runner.load_failed or self._shows_old_graph)

    def selected_nodes(self) -> list[NodePath]:
        return [path for path in self.canvas.selected_nodes() if path[-1] not in (START, END)]

    def add_node(self, template: str, point: QPointF | None = None) -> None:
        """Asks for the name in place, and then adds the node."""
        stem = next(each.default_name for each in NODE_TEMPLATES if each.key == template)
        taken = {node.id for node in self.shape.nodes}
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))

        def add(name: str) -> None:
            if point is not None:
                self.canvas.place_next(name, point)
            self._to_select = (name,)
            self._editing.request((), [AddNode(name, template)])

        if self.tabs.currentIndex() == CODE:
            self.tabs.setCurrentIndex(BOTH)
        self.name_box.ask(next(name for name in names if name not in taken), taken, add, at_pointer=point is not None)

    def connect_nodes(self, source: NodePath, target: NodePath) -> None:
        self._editing.request(source[:-1], [AddEdge(source[-1], target[-1])])

    def delete_selection(self) -> None:
        nodes, edits = self.selected_nodes(), defaultdict[NodePath, list[Edit]](list)
        for source, target in self.canvas.selected_edges():
            if source not in nodes and target not in nodes:
                edits[source[:-1]].append(RemoveEdge(source[-1], target[-1]))
        for path in nodes:
            edits[path[:-1]].append(RemoveNode(path[-1]))
        for graph, batch in edits.items():
            # What lies inside a subgraph that is itself being removed keeps its code.
            if not any(graph[: len(path)] == path for path in nodes):
                self._editing.request(graph, batch)

    def show_code(self, path: NodePath) -> None:
        if place := self._place_of(path):
            self.show_place(place)

    def show_place(self, place: Place) -> None:
        self._place = place
        if self.tabs.currentIndex() == GRAPH:
            self.tabs.setCurrentIndex(BOTH)
        else:
            self._show_file()

    def _place_of(self, path: NodePath) -> Place | None:
        node = self.shape.node_at(path)
        if node is None:
            return None
        return node.defined_at or (node.subgraph.declared_at if node.subgraph else node.declared_at)

    def _follow_selection(self) -> None:
        nodes = self.selected_nodes()
        if len(nodes) == 1 and (place := self._place_of(nodes[0])):
            self._place = place
            self._show_file()

    def _lay_out(self, view: int) -> None:
        self.canvas.setVisible(view != CODE)
        self.code.setVisible(view != GRAPH)
        self.splitter.setSizes([1_000, 1_000])
        self._show_file()

    def _show_file(self) -> None:
        failed, project = self._session.runner.load_failed, self._session.project
        place = (
            self._place or (failed and failed.failure.place) or self.shape.declared_at or Place(str(project.path), 1)
        )
        self._file_name.setText("" if self.code.isHidden() else project.shown_path(place.file))
        if not self.code.isHidden():
            self.code.show_file(Path(place.file), place.line)

    def _show_todays_graph(self) -> None:
        runner = self._session.runner
        if runner.loaded and not runner.is_loading:
            self._draw(runner.loaded.shape, is_old=False)
        elif runner.load_failed and not runner.is_loading:
            self._show_graph_of_step()
        if not self.code.isHidden():
            self.code.reload()
        if runner.load_failed and self._is_drawn:
            self.notices.state("This is the last graph that loaded.")

    def _show_graph_of_step(self) -> None:
        """A thread is drawn on the graph that it ran on, if today's has lost a node that it visited."""
        session, loaded = self._session, self._session.runner.loaded
        run = run_that_made(session.runs, session.step.id) if session.step else None
        visited = marks_of(session).nodes.keys()
        if run and (run.code_version != loaded.code_version if loaded else session.runner.load_failed):
            old = session.runner.catalogue.shape(run.shape)
            if loaded is None or (visited & node_paths(old)) - node_paths(loaded.shape):
                self._draw(old, is_old=True)
                return
        if loaded and self._shows_old_graph:
            self._show_todays_graph()

    def _draw(self, shape: GraphShape, *, is_old: bool) -> None:
        self._shows_old_graph = is_old
        if not self._is_drawn:
            self._is_drawn = True
            self.canvas.show_graph(shape, self._saved_positions())
        elif shape != self.shape:
            self.canvas.update_graph(shape)
        self.shape = shape
        if self._to_select and shape.node_at(self._to_select):
            self.canvas.select_node(self._to_select)
            self._to_select = None
        if is_old and self._session.runner.loaded:
            self.notices.state(
                "The code has changed since this step ran.", ("Show today's graph", self._show_todays_graph)
            )
        else:
            self.notices.state("")
        self.canvas.set_editable(self.is_editable)
        self._mark()

    def _mark(self) -> None:
        self.canvas.show_marks(marks_of(self._session))

    def _show_locks(self) -> None:
        locks = self._editing.locks
        edges = {
            ((*graph, source), (*graph, target)): lock.reason for (graph, source, target), lock in locks.edges.items()
        }
        self.canvas.show_locks({path: lock.reason for path, lock in locks.nodes.items()}, edges)

    def _saved_positions(self) -> dict[NodePath, tuple[float, float]]:
        try:
            return dict(load_positions(self._session.project.root, self._positions_key()))
        except StepgraphError as error:
            self._complain(str(error))
            return {}

    def _save_positions(self) -> None:
        try:
            if not self._shows_old_graph:
                save_positions(self._session.project.root, self._positions_key(), self.canvas.positions())
        except StepgraphError as error:
            self._complain(str(error))

    def _positions_key(self) -> str:
        project, graph = self._session.project, self._session.runner.graph or ""
        return graph if project.has_manifest else f"{project.path.name}:{graph}"

    def _complain(self, message: str) -> None:
        self.notices.complain(message.replace(f"{self._session.project.root}/", ""))
