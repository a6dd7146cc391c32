"""The centre of the window: the canvas and the code, and which graph is drawn."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QSplitter, QTabBar, QWidget

from engine.constants import END, START
from engine.worker.protocol.shape import GraphShape, NodePath, Place
from studio.layout.succession import node_paths, renamed_nodes
from studio.runner.failures import place_text
from studio.ui.canvas import Canvas, Marks
from studio.ui.drafting.draft_graph import wiring_of
from studio.ui.drafting.drafter import Drafter
from studio.ui.drafting.edges import EdgeDrafting
from studio.ui.drafting.editing import Editing
from studio.ui.drafting.name_box import NameBox
from studio.ui.drafting.nodes import NodeDrafting
from studio.ui.editor import CodePane
from studio.ui.layout_file import LayoutFile
from studio.ui.marking import marks_of
from studio.ui.pins.wording import tags_of
from studio.ui.session import Session
from studio.ui.widgets.notice_bar import NoticeBar
from studio.ui.widgets.parts import column, holder, row

GRAPH, BOTH, CODE = range(3)
_ROOM_FOR_CODE = 640
_TAB_HEIGHT = 34
_PLACED_MESSAGE = re.compile(r"(.+?\.py):(\d+): (.*)", re.DOTALL)


class Stage(QWidget):
    drawn = Signal()
    """Another graph, or the same one again, is on the canvas."""
    revealed = Signal()
    """It is hidden while the bottom panel has the full height, and comes back when it has something to show."""

    def __init__(self, session: Session, editing: Editing) -> None:
        super().__init__()
        self._session, self._editing = session, editing
        self.shape = GraphShape()
        self._asked_for: GraphShape | None = None
        self.is_drawing = False
        """While it is, the canvas's signals are steps on the way to `drawn`."""
        self._is_drawn = self._is_preview = self._shows_old_graph = False
        self._today = GraphShape()
        self._instead: Marks | None = None
        self._findings: Mapping[NodePath, str] = {}
        self.canvas = Canvas()
        self.tabs = QTabBar(expanding=False)
        self.notices = NoticeBar()
        self.name_box, self.code = NameBox(self.canvas), CodePane(session, editing.documents)
        self._layout_file = LayoutFile(session, self.canvas, self)
        self._drafter = Drafter(self.canvas, self.name_box, editing)
        self.nodes, self.edges = NodeDrafting(self._drafter), EdgeDrafting(self._drafter)
        self.tabs.setAccessibleName("View")
        for title in ("Graph", "Graph + code", "Code"):
            self.tabs.addTab(title)
        self.splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self.splitter.addWidget(self.canvas)
        self.splitter.addWidget(self.code)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setProperty("role", "stage")
        # The top row lies over the canvas, since a graph is short of height and seldom reaches the corners.
        layers, top = QGridLayout(), Qt.AlignmentFlag.AlignTop
        self.setLayout(column(layers, self.notices, spacing=0))
        layers.addWidget(self.splitter, 0, 0)
        layers.addWidget(self.tabs, 0, 0, top | Qt.AlignmentFlag.AlignLeft)
        layers.addWidget(holder(row(self.code.title, margins=(0, 4, 10, 0))), 0, 0, top | Qt.AlignmentFlag.AlignRight)
        self.code.setContentsMargins(0, _TAB_HEIGHT, 0, 0)
        self.canvas.keep_clear_of(self.tabs)
        self.splitter.setSizePolicy(self.canvas.sizePolicy())

        self.tabs.currentChanged.connect(self._lay_out)
        self.code.wanted.connect(self._reveal_code)
        self.canvas.connect_requested.connect(self.edges.connect)
        self.canvas.reconnect_requested.connect(self.edges.reconnect)
        self.canvas.edge_opened.connect(self.edges.relabel)
        self.canvas.insert_requested.connect(self.nodes.insert)
        self.canvas.template_dropped.connect(self.nodes.add)
        self.canvas.breakpoint_toggled.connect(session.breakpoints.toggle)
        self.canvas.node_opened.connect(self.show_code)
        self.canvas.selection_changed.connect(self._follow_selection)
        self.canvas.nodes_moved.connect(self._save_positions)
        self._layout_file.refused.connect(self._complain)
        session.graph_changed.connect(self._show_todays_graph)
        editing.draft.changed.connect(self._show_todays_graph)
        session.step_chosen.connect(self._show_graph_of_step)
        session.moment_changed.connect(self._mark)
        session.breakpoints.changed.connect(self._mark)
        session.pins.changed.connect(self._mark)
        session.refused.connect(self._complain)
        session.withdrawn.connect(self.notices.withdraw)
        editing.refused.connect(self._complain)
        editing.applied.connect(self.notices.dismiss)
        editing.changed.connect(self._show_locks)

    @property
    def is_editable(self) -> bool:
        draft = self._editing.draft
        return draft.basis is not None and not (draft.is_stale or self._shows_old_graph)

    def all_nodes(self) -> list[NodePath]:
        """At every depth, without the starts and ends."""
        return [path for path in sorted(node_paths(self.shape)) if path[-1] not in (START, END)]

    def selected_nodes(self) -> list[NodePath]:
        return self._drafter.selected_nodes()

    def showEvent(self, event: QShowEvent) -> None:
        self.revealed.emit()

    def show_view(self, view: int) -> None:
        self.show()
        self.tabs.setCurrentIndex(view)

    def add_node(self, template: str) -> None:
        self.show()
        if self.tabs.currentIndex() == CODE:
            self.tabs.setCurrentIndex(BOTH)
        self.nodes.add(template)

    def show_findings(self, findings: Mapping[NodePath, str]) -> None:
        self._findings = findings
        self._mark()

    def show_instead(self, marks: Marks | None) -> None:
        """In place of the selected step's marks, until None is given."""
        self._instead = marks
        self._mark()

    def show_code(self, path: NodePath) -> None:
        if place := self._place_of(path):
            self.show_place(place)

    def show_place(self, place: Place) -> None:
        if self._session.project.has_code:
            self.code.show_place(place)
            self._reveal_code()
            self.code.setFocus()

    def _reveal_code(self) -> None:
        self.show()
        if self.tabs.currentIndex() == GRAPH:
            self.tabs.setCurrentIndex(BOTH)

    def _place_of(self, path: NodePath) -> Place | None:
        node = self.shape.node_at(path)
        if node is None:
            return None
        return node.defined_at or (node.subgraph.declared_at if node.subgraph else node.declared_at)

    def _follow_selection(self) -> None:
        nodes = self.selected_nodes()
        if len(nodes) == 1 and (place := self._place_of(nodes[0])):
            self.code.show_place(place)

    @property
    def has_own_graph(self) -> bool:
        """The selected step ran on other nodes or edges than those that are drawn."""
        run = self._session.older_run
        return run is not None and wiring_of(self._session.runner.catalogue.shape(run.shape)) != wiring_of(self.shape)

    def show_own_graph(self) -> None:
        """Until another graph's step is selected, or the code changes again."""
        assert self._session.older_run
        self._asked_for = self._session.runner.catalogue.shape(self._session.older_run.shape)
        self._show_graph_of_step()

    def _lay_out(self, view: int) -> None:
        self.canvas.setVisible(view != CODE)
        self.code.setVisible(view != GRAPH)
        # A graph can be zoomed and code cannot, so where room is short the code has more of it.
        code = max(self.width() // 2, min(_ROOM_FOR_CODE, self.width() * 2 // 3))
        self.splitter.setSizes([self.width() - code, code])
        if view == CODE:
            self.code.setFocus()

    def _show_todays_graph(self) -> None:
        self._asked_for = None
        runner, today = self._session.runner, self._editing.draft.shape
        if today:
            renamed = renamed_nodes(self._today, today)
            self._today = today
            self._draw(today, is_old=False)
            self._follow_renames(renamed)
        elif runner.load_failed and not runner.is_loading:
            self._show_graph_of_step()
        if not self._is_drawn:
            is_lost = runner.load_failed and self._editing.draft.is_stale
            self.notices.state(
                "This graph cannot be drawn from its source. It appears once it loads." if is_lost else ""
            )

    def _follow_renames(self, renamed: Mapping[NodePath, NodePath]) -> None:
        self._session.breakpoints.follow_renames(renamed)
        self._session.pins.follow_renames(renamed)
        if renamed and self._layout_file.has_positions:
            self._save_positions()

    def _show_graph_of_step(self) -> None:
        """A thread is drawn on the graph that it ran on, if today's has lost a node that it visited."""
        session, runner, today = self._session, self._session.runner, self._editing.draft.shape
        if run := session.older_run:
            old, visited = runner.catalogue.shape(run.shape), marks_of(session).nodes.keys()
            if today is None or old is self._asked_for or (visited & node_paths(old)) - node_paths(today):
                self._draw(old, is_old=True)
                return
        if today and self._shows_old_graph:
            self._show_todays_graph()

    def _draw(self, shape: GraphShape, *, is_old: bool) -> None:
        self.is_drawing = True
        try:
            self._replace_graph(shape, is_old=is_old)
        finally:
            self.is_drawing = False
        self.drawn.emit()

    def _replace_graph(self, shape: GraphShape, *, is_old: bool) -> None:
        self._shows_old_graph = is_old
        awaits_code = not all(map(self._place_of, self.selected_nodes()))
        before, self.shape = self.shape, shape
        was_preview, self._is_preview = self._is_preview, not is_old and self._editing.draft.basis is None
        # The source does not show that a library's agent is a subgraph, and so left it the room of a card.
        has_grown = any(
            node.subgraph and (old := before.node_at((node.id,))) and not old.subgraph for node in shape.nodes
        )
        if not self._is_drawn or has_grown or (was_preview and wiring_of(shape) != wiring_of(before)):
            self._is_drawn = True
            self._layout_file.draw(shape)
        elif shape != before:
            self.canvas.update_graph(shape)
        if awaits_code:
            self._follow_selection()
        self._say_what_is_drawn()
        self.canvas.set_editable(self.is_editable)
        self.canvas.set_stale(self._editing.draft.is_stale and not is_old)
        self._mark()

    def _say_what_is_drawn(self) -> None:
        runner, draft = self._session.runner, self._editing.draft
        if not self._session.project.has_code:
            self.notices.state("A shared thread, read-only. It has no code, so nothing runs.")
        elif self._shows_old_graph and draft.shape:
            offer = ("Show today's graph", self._show_todays_graph)
            self.notices.state("The code has changed since this step ran.", offer)
        elif self._shows_old_graph or draft.is_stale:
            self.notices.state("Stale: this is the last graph that loaded.")
        elif not runner.load_failed:
            self.notices.state("")
        elif runner.is_up_to_date and draft.is_current:
            cause = "it did not load" if self._session.project.may_run else "its folder is not trusted"
            drawn = "Drawn in part" if self.shape.gaps else "Drawn"
            self.notices.state(f"{drawn} from its source, because {cause}. You can still edit it.")

    def _mark(self) -> None:
        self.canvas.show_marks(
            replace(self._instead or marks_of(self._session), findings=self._findings, pins=tags_of(self._session.pins))
        )

    def _show_locks(self) -> None:
        locks = self._editing.locks
        edges = {
            ((*graph, source), (*graph, target)): lock.reason for (graph, source, target), lock in locks.edges.items()
        }
        self.canvas.show_locks({path: lock.reason for path, lock in locks.nodes.items()}, edges)

    def _save_positions(self) -> None:
        if not self._shows_old_graph:
            self._layout_file.save()

    def _complain(self, message: str) -> None:
        project, link = self._session.project, None
        if placed := _PLACED_MESSAGE.fullmatch(message):
            place, message = Place(str(project.root / placed[1]), int(placed[2])), placed[3]
            link = (place_text(place, project), partial(self.show_place, place))
        self.show()
        self.notices.complain(message.replace(f"{project.root}{os.sep}", ""), link)
