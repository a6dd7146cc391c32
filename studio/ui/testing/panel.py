"""The Tests tab. While it is in front, the canvas shows what the tests reach, until a step is selected or taken."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication, QHideEvent, QShowEvent
from PySide6.QtWidgets import QTabWidget, QTreeWidgetItem, QWidget

from engine.constants import END, START
from studio.runner.replay.saved_tests import Coverage, Edge, SavedTest
from studio.runner.replay.wording import extent, node_text
from studio.ui.actions import Actions
from studio.ui.canvas import Marks, NodeMark
from studio.ui.panels.cards import cut
from studio.ui.session import Session
from studio.ui.stage import Stage
from studio.ui.testing.suite import Entry, Suite
from studio.ui.testing.verdict_view import verdict_parts
from studio.ui.widgets.parts import (
    STRETCH,
    ElidedLabel,
    Part,
    action_button,
    column,
    holder,
    paragraph,
    replace_contents,
    restyle,
    row,
    scrolled,
)
from studio.ui.widgets.tables import TONE, table_of


class TestsPanel(QWidget):
    changed = Signal()
    said = Signal(str)

    def __init__(self, session: Session, stage: Stage, actions: Actions) -> None:
        super().__init__()
        self._session, self._stage = session, stage
        self.suite = Suite(session, self)
        self._entries: list[Entry] = []
        self.rows = table_of("Tests", "TEST", "RESULT")
        self.summary = ElidedLabel()
        self._details = column()
        restyle(self.summary, role="quiet")
        keys = ("run_tests", "cancel_tests", "open_failure", "accept_result", "accept_live")
        self.buttons = {key: action_button(actions[key], "flat") for key in keys}
        self.details = scrolled(holder(column(self._details, STRETCH)))
        self.details.setAccessibleName("The test's result")
        body = row(self.rows, self.details, spacing=14)
        body.setStretch(0, 2)
        body.setStretch(1, 3)
        self.setLayout(
            column(row(self.summary, STRETCH, *self.buttons.values()), body, spacing=2, margins=(12, 2, 12, 2))
        )
        self.rows.currentItemChanged.connect(self._show_details)
        self.rows.itemActivated.connect(actions["open_failure"].trigger)
        self.suite.changed.connect(self._redraw)
        self.suite.saved.connect(self._show_saved)
        session.graph_changed.connect(self.suite.refresh)
        for signal in (session.step_chosen, session.steps_added):
            signal.connect(lambda: stage.show_instead(None))
        stage.drawn.connect(self._show_coverage)
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.applicationStateChanged.connect(self.suite.refresh)

    def join(self, tabs: QTabWidget) -> None:
        self._tabs = tabs
        tabs.setTabVisible(tabs.addTab(self, "Tests"), False)

    @property
    def chosen(self) -> Entry | None:
        index = self.rows.currentIndex().row()
        return self._entries[index] if 0 <= index < len(self._entries) else None

    @property
    def failed(self) -> Entry | None:
        """The chosen test, if it has come out differently and nothing is running."""
        entry = self.chosen
        return entry if entry and entry.verdict and entry.verdict.difference and not self.suite.waiting else None

    @property
    def needs_live_calls(self) -> bool:
        verdict = self.failed and self.failed.verdict
        return bool(verdict and verdict.difference and verdict.difference.needs_live_calls)

    def run_all(self) -> None:
        self._tabs.setCurrentWidget(self)
        self.suite.run([entry.test for entry in self._entries])

    def accept(self, *, is_live: bool) -> None:
        assert self.failed
        self.suite.run([self.failed.test], accepts=True, is_live=is_live)

    def open_failure(self) -> None:
        assert self.failed
        self.suite.open_failure(self.failed)
        self._tabs.setCurrentIndex(0)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._show_coverage()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._stage.show_instead(None)

    def _show_coverage(self) -> None:
        if self.isVisible():
            self._mark_reach()
            self._show_details()

    def _show_saved(self, test: SavedTest) -> None:
        """It is run at once, so that one which cannot pass is not found out later."""
        self.said.emit(f"Saved {self._session.project.shown_path(str(test.file))}")
        self._tabs.setCurrentWidget(self)
        self._choose(test)
        self.suite.run([test])

    def _redraw(self) -> None:
        chosen, suite = self.chosen, self.suite
        self._entries = suite.entries
        self.rows.clear()
        for entry in self._entries:
            words, tone = self._standing_of(entry)
            QTreeWidgetItem(self.rows, [entry.test.name, words]).setData(1, TONE, tone)
        failed = [each for each in self._entries if each.verdict and not each.verdict.is_same]
        passed = sum(bool(each.verdict and each.verdict.is_same) for each in self._entries)
        counts = {"passed": passed, "failed": len(failed), "not run": len(self._entries) - passed - len(failed)}
        progress = f"Running {suite.total - len(suite.waiting) + 1:,} of {suite.total:,}…"
        totals = ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)
        self.summary.setText(progress if suite.waiting else totals)
        # A failure is brought forward, unless one is being looked at.
        tests = [each.test for each in failed or self._entries]
        if tests:
            self._choose(chosen.test if chosen and chosen.test in tests else tests[0])
        index = self._tabs.indexOf(self)
        self._tabs.setTabVisible(index, bool(self._entries))
        self._tabs.setTabText(index, f"Tests ({len(failed):,} failed)" if failed else "Tests")
        self._mark_reach()
        self._show_details()

    def _standing_of(self, entry: Entry) -> tuple[str, str]:
        if entry.test in self.suite.waiting:
            return "running" if entry.test == self.suite.waiting[0] else "waiting", "blue"
        if entry.verdict is None:
            return "not run", "quiet"
        return ("passed", "green") if entry.verdict.is_same else ("failed", "red")

    def _choose(self, test: SavedTest) -> None:
        if item := self.rows.topLevelItem([entry.test for entry in self._entries].index(test)):
            self.rows.setCurrentItem(item)

    def _show_details(self) -> None:
        verdict = self.chosen.verdict if self.chosen else None
        parts: list[Part]
        if verdict and not verdict.is_same:
            parts = verdict_parts(verdict, self._session.project, self._stage.show_place)
        else:
            parts = [paragraph(f"Nothing differs in {extent(verdict)}.")] if verdict else []
            parts += self._gaps()
        replace_contents(self._details, holder(column(*parts, spacing=5)))
        is_running = bool(self.suite.waiting)
        shown = {
            "run_tests": not is_running,
            "cancel_tests": is_running,
            "open_failure": bool(self.failed),
            "accept_result": bool(self.failed) and not self.needs_live_calls,
            "accept_live": self.needs_live_calls,
        }
        for key, is_shown in shown.items():
            self.buttons[key].setVisible(is_shown)
        self.changed.emit()

    def _gaps(self) -> list[Part]:
        coverage, shape = self.suite.coverage, self._stage.shape
        nodes = [node_text(node) for node in coverage.nodes_missed_in(shape)]
        edges = [
            f"{node_text(source)} → {node_text(target[-1:])}" for source, target in coverage.edges_missed_in(shape)
        ]
        missed = {"Nodes": nodes, "Edges": edges}
        lines = [f"{kind} that no test reaches: {', '.join(names)}" for kind, names in missed.items() if names]
        return [paragraph(cut(line), "quiet") for line in lines or ["The tests reach every node and edge."]]

    def _mark_reach(self) -> None:
        if self.isVisible():
            coverage, shape = self.suite.coverage, self._stage.shape
            nodes = {path: NodeMark("ran") for path in coverage.nodes if path[-1] not in (START, END)}
            nodes |= {path: NodeMark("untested") for path in coverage.nodes_missed_in(shape)}
            missed = frozenset(coverage.edges_missed_in(shape))
            self._stage.show_instead(Marks(nodes, coverage.edges & self._drawable(), untested=missed))

    def _drawable(self) -> frozenset[Edge]:
        """An edge that a test took may have gone from the code since."""
        return frozenset(Coverage().edges_missed_in(self._stage.shape))
