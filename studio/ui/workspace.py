"""One open graph on screen: puts the panels around the stage, and wires them to the session."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QFileDialog, QSplitter, QStackedWidget, QTabBar, QTabWidget, QWidget

from engine.worker.shape import END, START, NodePath
from studio.errors import StepgraphError
from studio.layout.succession import node_paths
from studio.ui.actions import Actions
from studio.ui.batches.panel import BatchPanel
from studio.ui.calls.panel import CallsPanel
from studio.ui.canvas.picture import PICTURE_SUFFIXES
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
from studio.ui.drafting.survey import Survey
from studio.ui.file_names import path_from_qt
from studio.ui.panels.attention import Attention
from studio.ui.panels.input import InputPanel
from studio.ui.panels.output import OutputPanel
from studio.ui.panels.problems import ProblemsPanel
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
from studio.ui.widgets.parts import STRETCH, column, holder, row, rule
from studio.ui.widgets.picker import Choice

_DEFAULT_SIZES = {"across": [220, 760, 400], "down": [600, 230]}


class Workspace(QWidget):
    changed = Signal()
    """Something that actions or the status bar depend on."""
    said = Signal(str)

    def __init__(self, session: Session, actions: Actions, sizes: dict[str, list[int]]) -> None:
        super().__init__()
        # With no parent it would be left to Python's collector, which may run on any thread and take its timers along.
        session.setParent(self)
        self.session: Session = session
        self._actions = actions
        self.editing: Editing = Editing(session)
        self.input = InputPanel(session, actions)
        self.survey = Survey(self.editing)
        self.problems = Problems(self.survey)
        self.stepping: Stepping = Stepping(
            session, self.editing.documents, self.input.take_input, self.input.settings.take
        )
        stage = Stage(session, self.editing)
        self.stage: Stage = stage
        self.toolbar, self.sidebar = (
            Toolbar(session, self.stepping, actions),
            Sidebar(session, actions, stage.canvas.select_node),
        )
        self.attention = Attention(session, self.stepping, stage.show_place, actions)
        self.state = StatePanel(session, actions, stage.show_place, self.input.settings.take)
        self.chat: ChatPanel = ChatPanel(session, self.stepping, self.input.take_input, self.attention)
        self.revising: Revising = Revising(
            session, self.stepping, actions, self.input.settings.take, (self.state, self.chat)
        )
        self.node = NodePanel(session, self.editing, stage, self.survey, actions)
        self.schema = SchemaPanel(session, self.editing, stage, self.survey, actions)
        self.timeline, self.tasks, self.output = (
            TimelinePanel(session, actions),
            TasksPanel(session, stage.show_place),
            OutputPanel(session),
        )
        self.search, self.mistakes = SearchPanel(session), Mistakes(session)
        self.problems_panel = ProblemsPanel(session, self.problems, self.mistakes, self.editing, stage)
        self.review = ReviewPanel(self.editing, session.project.root, stage.canvas)
        self.store = StorePanel(session, actions)
        self.compare = ComparePanel(session)
        self.calls = CallsPanel(session, actions["pin_call"])
        self.batch: BatchPanel = BatchPanel(session, actions)
        self.checking: Checking = Checking(session, self.stepping, self.attention, stage.show_place)
        self.tests: TestsPanel = TestsPanel(session, stage, actions)
        self._lay_out({**_DEFAULT_SIZES, **sizes})

        for signal in (session.moment_changed, session.graph_changed, stage.drawn, self.editing.changed):
            signal.connect(self._refresh)
        for signal in (stage.canvas.selection_changed, stage.canvas.arranged, stage.tabs.currentChanged):
            signal.connect(self._refresh)
        self.schema.changed.connect(self.changed)
        self.store.changed.connect(self.changed)
        self.tests.changed.connect(self.changed)
        self.tests.said.connect(self.said)
        self.checking.told.connect(self._bring_forward_cards)
        self.batch.changed.connect(self.changed)
        self.batch.desk.said.connect(self.said)
        self.sidebar.breakpoints.edit_requested.connect(partial(edit_breakpoint, self))
        session.breakpoints_changed.connect(self.changed)
        self.sidebar.pins.edit_requested.connect(partial(edit_pin, self))
        for signal in (session.pins.changed, self.calls.changed):
            signal.connect(self.changed)
        self.state.tree.view.selection_moved.connect(self.changed)
        for signal in (self.problems.changed, self.mistakes.changed):
            signal.connect(self._count_problems)
            signal.connect(self._mark_problems)
        self.editing.outlook.changed.connect(self._refresh)
        QGuiApplication.clipboard().dataChanged.connect(self._refresh)
        actions.confine(stage.canvas, *CANVAS_ONLY)
        for signal in (self.editing.documents.changed, stage.code.changed):
            signal.connect(self._refresh)
        stage.canvas.menu_requested.connect(self._show_canvas_menu)
        self.timeline.timeline.menu_requested.connect(self._show_step_menu)
        self.compare.opened.connect(partial(self._show_comparison, True))
        self.compare.closed.connect(partial(self._show_comparison, False))
        self.input.run_requested.connect(self.stepping.run_input)
        self.input.needs_attention.connect(partial(self.show_panel, self.input))
        self.editing.applied.connect(self.said)
        self.chat.said.connect(self.said)
        self.input.settings.bar.said.connect(self.said)
        self.input.settings.choice.changed.connect(self.changed)
        session.moment_changed.connect(self._bring_forward_what_matters)
        session.run_halted.connect(self._bring_forward_cards)
        session.call_held.connect(self._bring_forward_cards)
        self.attention.focus_released.connect(self._focus_what_is_next)
        self._had_moment: bool | None = None

    def _lay_out(self, sizes: dict[str, list[int]]) -> None:
        self.side_tabs, self._side_pages, self.bottom_tabs = QTabBar(expanding=False), QStackedWidget(), QTabWidget()
        self.side_tabs.setAccessibleName("Side panel")
        self.bottom_tabs.setAccessibleName("Bottom panel")
        pages = {"State": self.state, "Chat": self.chat, "Node": self.node, "Schema": self.schema, "Input": self.input}
        for title, page in pages.items():
            self.add_side_panel(title, page)
        self.side_tabs.currentChanged.connect(self._side_pages.setCurrentIndex)
        self.side_tabs.currentChanged.connect(self.changed)
        for title, panel in {"Timeline": self.timeline, "Tasks": self.tasks, "Calls": self.calls}.items():
            self.bottom_tabs.addTab(panel, title)
        self.bottom_tabs.addTab(self.output, "Output")
        self.bottom_tabs.addTab(self.problems_panel, self.problems_panel.title)
        self.bottom_tabs.addTab(self.search, "Search")
        self.bottom_tabs.addTab(self.store, "Store")
        self.bottom_tabs.setTabVisible(self.bottom_tabs.addTab(self.compare, "Compare"), False)
        self.bottom_tabs.setTabVisible(self.bottom_tabs.addTab(self.batch, "Batch"), False)
        self.tests.join(self.bottom_tabs)
        side = column(row(self.side_tabs, STRETCH), self.attention, self._side_pages, spacing=0)
        side.setStretch(2, 1)
        self._side_pages.currentChanged.connect(
            lambda: self.chat.hold_cards(self._side_pages.currentWidget() is self.chat, side)
        )
        # A review takes the bottom panel's place, so that the graph above it stays as it is.
        bottom = QStackedWidget()
        bottom.addWidget(self.bottom_tabs)
        bottom.addWidget(self.review)
        self.review.needed.connect(bottom.setCurrentIndex)
        down = _splitter(Qt.Orientation.Vertical, self.stage, bottom)
        self.side = holder(side)
        across = _splitter(Qt.Orientation.Horizontal, self.sidebar, down, self.side)
        down.setStretchFactor(0, 1)
        across.setStretchFactor(1, 1)
        self._splitters = {"across": across, "down": down}
        for name, splitter in self._splitters.items():
            splitter.setSizes(sizes[name])
        self.setLayout(column(self.toolbar, rule(), across, spacing=0))

    def panel_sizes(self) -> dict[str, list[int]]:
        """Without those of a row in which a panel is hidden."""
        return {name: splitter.sizes() for name, splitter in self._splitters.items() if all(splitter.sizes())}

    def shut_down(self) -> None:
        for trial in self.findChildren(TrialWindow):
            trial.close()
        self.survey.close()
        self.store.reading.close()
        self.batch.desk.close()
        self.checking.errand.forget()
        self.tests.suite.close()
        self.stage.code.shut_down()
        self.editing.close()
        self.session.close()

    def add_side_panel(self, title: str, panel: QWidget) -> None:
        self._side_pages.addWidget(panel)
        self.side_tabs.addTab(title)

    def show_panel(self, panel: QWidget) -> None:
        self.side.show()
        self.side_tabs.setCurrentIndex(self._side_pages.indexOf(panel))

    def run_once_loaded(self) -> None:
        # The input form, which the run reads, is made from the loaded graph.
        self.session.graph_changed.connect(self._actions["run"].trigger, Qt.ConnectionType.SingleShotConnection)

    def edit_state(self) -> None:
        self.show_panel(self.state)
        self.state.edit()

    def add_key(self) -> None:
        self.show_panel(self.schema)
        self.schema.open_key()

    def set_node_options(self) -> None:
        self.show_panel(self.node)
        self.node.options.ticks["retry"].setFocus()

    def show_next_problem(self) -> None:
        self.bottom_tabs.setCurrentWidget(self.problems_panel)
        self.problems_panel.go_to_next()

    def node_choices(self) -> list[Choice]:
        paths = (path for path in sorted(node_paths(self.stage.shape)) if path[-1] not in (START, END))
        return [Choice(" › ".join(path), "node", partial(self._go_to_node, path)) for path in paths]

    def export(self) -> None:
        kinds = "Pictures and data (*.svg *.png *.dot *.mmd *.json)"
        suggestion = self.session.project.root / f"{self.session.runner.graph}.svg"
        if file := QFileDialog.getSaveFileName(self, "Export the graph", str(suggestion), kinds)[0]:
            self.export_to(path_from_qt(file))

    def export_to(self, file: Path) -> None:
        """A picture is of what the canvas shows."""
        if file.suffix.lower() not in PICTURE_SUFFIXES:
            self.editing.export(self.stage.shape, file)
            return
        try:
            self.stage.canvas.save_picture(file)
        except StepgraphError as error:
            self.editing.refused.emit(str(error))
        else:
            self.said.emit(f"Exported {file.name}")

    def show_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self.session.project.root))

    def _go_to_node(self, path: NodePath) -> None:
        self.stage.canvas.select_node(path)
        self.stage.canvas.setFocus()

    def _refresh(self) -> None:
        self.toolbar.redraw()
        self.input.run_button.setEnabled(self.stepping.can_run)
        self.changed.emit()

    def _count_problems(self) -> None:
        self.bottom_tabs.setTabText(self.bottom_tabs.indexOf(self.problems_panel), self.problems_panel.title)
        self.changed.emit()

    def _mark_problems(self) -> None:
        messages: dict[NodePath, list[str]] = {}
        for finding in self.problems.findings:
            messages.setdefault(finding.node, []).append(finding.message)
        for seen in self.mistakes.sightings:
            messages.setdefault(seen.mistake.node, []).append(f"{seen.mistake.title}. {seen.mistake.detail}")
        self.stage.show_findings({node: "\n".join(lines) for node, lines in messages.items()})

    def _bring_forward_what_matters(self) -> None:
        """A new thread needs its input. Once it has a step, the state is what there is to see."""
        has_moment, page = self.session.moment is not None, self._side_pages.currentWidget()
        if has_moment != self._had_moment and page is not self.chat and (page is self.input or not has_moment):
            self.show_panel(self.state if has_moment else self.input)
            if has_moment and not self.stage.code.hasFocus():
                self.stage.canvas.setFocus()
        self._had_moment = has_moment
        if self.chat.is_due_to_begin() and self._side_pages.currentWidget() in (self.input, self.chat):
            self.show_panel(self.chat)
            if not self.stage.code.hasFocus():
                self.chat.box.setFocus()

    def _bring_forward_cards(self) -> None:
        if self.attention.cards and self.side.isHidden():
            self.side.show()
            self.changed.emit()
        self.attention.focus_question()

    def _focus_what_is_next(self) -> None:
        (self.chat.box if self.chat.box.isVisible() else self.stage.canvas).setFocus()

    def _show_canvas_menu(self, point: QPoint) -> None:
        canvas = self.stage.canvas
        keys = NODE_MENU if canvas.selected_nodes() else EDGE_MENU if canvas.selected_edges() else GROUND_MENU
        self._actions.menu_of(*keys).popup(point)

    def _show_comparison(self, is_open: bool) -> None:
        self.bottom_tabs.setTabVisible(self.bottom_tabs.indexOf(self.compare), is_open)
        self.bottom_tabs.setCurrentWidget(self.compare if is_open else self.timeline)

    def _show_step_menu(self, step: str, point: QPoint) -> None:
        self._actions.menu_of("replay", "replay_live", "edit_state", "compare", "name_branch").popup(point)


def _splitter(orientation: Qt.Orientation, *parts: QWidget) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=1)
    for part in parts:
        splitter.addWidget(part)
    return splitter
