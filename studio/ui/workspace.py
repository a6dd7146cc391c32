"""One open graph on screen: puts the panels around the stage, and wires them to the session."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from studio.ui.actions import Actions
from studio.ui.batches.panel import BatchPanel
from studio.ui.calls.panel import CallsPanel
from studio.ui.chat.panel import ChatPanel
from studio.ui.debugging.commands import edit_breakpoint
from studio.ui.debugging.stepping import Stepping
from studio.ui.debugging.trial_window import TrialWindow
from studio.ui.drafting.editing import Editing
from studio.ui.drafting.menus import CANVAS_ONLY, EDGE_MENU, GROUND_MENU, NODE_MENU
from studio.ui.drafting.node_panel import NodePanel
from studio.ui.drafting.problems import Problems
from studio.ui.drafting.review_panel import ReviewPanel
from studio.ui.drafting.schema_panel import SchemaPanel
from studio.ui.drafting.source_queries import SourceQueries
from studio.ui.panel_focus import PanelFocus
from studio.ui.panels.bottom import BottomPanel
from studio.ui.panels.card_stack import CardStack
from studio.ui.panels.input import InputPanel
from studio.ui.panels.output import OutputPanel
from studio.ui.panels.problems import ProblemsPanel
from studio.ui.panels.side import SidePanel
from studio.ui.panels.sidebar import Sidebar
from studio.ui.panels.state import StatePanel
from studio.ui.panels.tasks import TasksPanel
from studio.ui.pins.commands import edit_pin
from studio.ui.revising.commands import Revising
from studio.ui.session import Session
from studio.ui.stage import Stage
from studio.ui.store.panel import StorePanel
from studio.ui.testing.checking import Checking
from studio.ui.testing.panel import TestsPanel
from studio.ui.toolbar import Toolbar
from studio.ui.travel.compare_panel import ComparePanel
from studio.ui.travel.timeline_panel import TimelinePanel
from studio.ui.why.mistakes import Mistakes
from studio.ui.why.search import SearchPanel
from studio.ui.widgets.parts import column, rule

_DEFAULT_SIZES = {"across": [200, 745, 405], "down": [560, 200]}


class Workspace(QWidget):
    changed = Signal()
    """Something that actions or the status bar depend on."""
    said = Signal(str)

    def __init__(self, session: Session, actions: Actions, sizes: dict[str, list[int]]) -> None:
        super().__init__()
        # With no parent it would be left to Python's collector, which may run on any thread and take its timers along.
        session.setParent(self)
        self.session: Session = session
        self._actions, self._sizes = actions, dict(sizes)

    def build(self) -> Iterator[None]:
        """In slices. Nothing else may be asked of a workspace until the last is done."""
        session, actions = self.session, self._actions
        self.editing: Editing = Editing(session)
        self.input = InputPanel(session, actions)
        self.queries = SourceQueries(self.editing)
        self.problems = Problems(self.queries)
        self.stepping: Stepping = Stepping(
            session, self.editing.documents, self.input.take_input, self.input.settings.take
        )
        yield
        stage = Stage(session, self.editing)
        self.stage: Stage = stage
        self.toolbar = Toolbar(session, self.stepping, actions)
        self.sidebar = Sidebar(session, actions, stage.canvas.select_node)
        self.card_stack: CardStack = CardStack(session, self.stepping, stage.show_place, actions)
        self.state = StatePanel(session, actions, stage.show_place, self.input.settings.take)
        self.chat: ChatPanel = ChatPanel(session, self.stepping, self.input.take_input, self.card_stack)
        self.revising: Revising = Revising(
            session, self.stepping, actions, self.input.settings.take, (self.state, self.chat)
        )
        yield
        self.node = NodePanel(session, self.editing, stage, self.queries, actions)
        self.schema = SchemaPanel(session, self.editing, stage, self.queries, actions)
        self.timeline = TimelinePanel(session, actions)
        self.tasks = TasksPanel(session, stage.show_place)
        self.output = OutputPanel(session)
        self.search, self.mistakes = SearchPanel(session), Mistakes(session)
        self.problems_panel = ProblemsPanel(session, self.problems, self.mistakes, self.editing, stage)
        self.review = ReviewPanel(self.editing, session.project.root, stage.canvas)
        self.store = StorePanel(session, actions)
        self.compare = ComparePanel(session)
        self.calls = CallsPanel(session, actions["pin_call"])
        self.batch: BatchPanel = BatchPanel(session, actions)
        self.checking: Checking = Checking(session, self.stepping, self.card_stack, stage.show_place)
        self.tests: TestsPanel = TestsPanel(session, stage, actions)
        yield
        self._lay_out({**_DEFAULT_SIZES, **self._sizes})
        self._wire()
        PanelFocus(self)

    def _wire(self) -> None:
        session, stage, editing, settings = self.session, self.stage, self.editing, self.input.settings
        for signal in (
            *(session.moment_changed, session.graph_changed, QGuiApplication.clipboard().dataChanged),
            *(stage.drawn, stage.tabs.currentChanged, stage.canvas.selection_changed, stage.canvas.arranged),
            *(stage.code.changed, editing.changed, editing.draft.changed, editing.documents.changed),
        ):
            signal.connect(self._refresh)
        for signal in (
            *(session.breakpoints.changed, session.pins.changed, settings.choice.changed),
            *(self.side.tabs.currentChanged, self.state.tree.view.selection_moved, self.schema.changed),
            *(self.calls.changed, self.store.changed, self.batch.changed, self.tests.changed, stage.revealed),
        ):
            signal.connect(self.changed)
        for signal in (editing.applied, self.chat.said, settings.bar.said, self.batch.controller.said, self.tests.said):
            signal.connect(self.said)
        for signal in (self.problems.changed, self.mistakes.changed):
            signal.connect(self._count_problems)
        self.sidebar.breakpoints.edit_requested.connect(partial(edit_breakpoint, self))
        self.sidebar.pins.edit_requested.connect(partial(edit_pin, self))
        self.input.run_requested.connect(self.stepping.run_input)
        stage.canvas.menu_requested.connect(self._show_canvas_menu)
        self.timeline.timeline.menu_requested.connect(self._show_step_menu)
        self._actions.confine(stage.canvas, *CANVAS_ONLY)

    def _lay_out(self, sizes: dict[str, list[int]]) -> None:
        across, down = _splitter(Qt.Orientation.Horizontal), _splitter(Qt.Orientation.Vertical)
        self.setLayout(column(self.toolbar, rule(), across, spacing=0))
        across.addWidget(self.sidebar)
        across.addWidget(down)
        down.addWidget(self.stage)
        self._lay_out_bottom(down)
        self.side = SidePanel(self.card_stack)
        across.addWidget(self.side)
        pages = {"State": self.state, "Chat": self.chat, "Node": self.node, "Schema": self.schema, "Input": self.input}
        for title, page in pages.items():
            self.side.add(title, page)
        down.setStretchFactor(0, 1)
        across.setStretchFactor(1, 1)
        for name, splitter in {"across": across, "down": down}.items():
            splitter.setSizes(sizes[name])
            splitter.splitterMoved.connect(partial(self._keep_sizes, name, splitter))

    def _lay_out_bottom(self, down: QSplitter) -> None:
        bottom = QStackedWidget()
        self.bottom_tabs = BottomPanel(self._actions["full_height"])
        down.addWidget(bottom)
        bottom.addWidget(self.bottom_tabs)
        for title, panel in {"Timeline": self.timeline, "Tasks": self.tasks, "Calls": self.calls}.items():
            self.bottom_tabs.addTab(panel, title)
        self.bottom_tabs.addTab(self.output, "Output")
        self.bottom_tabs.addTab(self.problems_panel, self.problems_panel.title)
        self.bottom_tabs.addTab(self.search, "Search")
        self.bottom_tabs.addTab(self.store, "Store")
        self.bottom_tabs.setTabVisible(self.bottom_tabs.addTab(self.compare, "Compare"), False)
        self.bottom_tabs.setTabVisible(self.bottom_tabs.addTab(self.batch, "Batch"), False)
        self.tests.join(self.bottom_tabs)
        # A review takes the bottom panel's place, so that the graph above it stays as it is.
        bottom.addWidget(self.review)
        self.review.needed.connect(bottom.setCurrentIndex)

    def panel_sizes(self) -> dict[str, list[int]]:
        return self._sizes

    def _keep_sizes(self, name: str, splitter: QSplitter, *_: int) -> None:
        """Only as the person drags them, and not while a panel is hidden."""
        if all(splitter.sizes()):
            self._sizes[name] = splitter.sizes()

    def shut_down(self) -> None:
        for trial in self.findChildren(TrialWindow):
            trial.close()
        self.queries.close()
        self.store.reading.close()
        self.batch.controller.close()
        self.checking.job.forget()
        self.tests.suite.close()
        self.stage.code.shut_down()
        self.editing.close()
        self.session.close()

    def run_if_new(self) -> None:
        if not (self.session.thread_on_show or self.session.opening):
            # The input form, which the run reads, is made from the loaded graph.
            self.session.graph_changed.connect(self._actions["run"].trigger, Qt.ConnectionType.SingleShotConnection)

    def _refresh(self) -> None:
        if self.stage.is_drawing:
            return
        self.toolbar.redraw()
        self.input.run_button.setEnabled(self.stepping.can_run)
        self.changed.emit()

    def _count_problems(self) -> None:
        self.bottom_tabs.setTabText(self.bottom_tabs.indexOf(self.problems_panel), self.problems_panel.title)
        self.changed.emit()

    def _show_canvas_menu(self, point: QPoint) -> None:
        canvas = self.stage.canvas
        if canvas.selected_nodes():
            keys: tuple[str, ...] = NODE_MENU
        else:
            keys = EDGE_MENU if canvas.selected_edges() else GROUND_MENU
        self._actions.menu_of(*keys).popup(point)

    def _show_step_menu(self, step: str, point: QPoint) -> None:
        self._actions.menu_of("replay", "replay_live", "edit_state", "compare", "name_branch").popup(point)


def _splitter(orientation: Qt.Orientation) -> QSplitter:
    return QSplitter(orientation, childrenCollapsible=False, handleWidth=1)
