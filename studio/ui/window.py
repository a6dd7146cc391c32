"""The main window: menus, the status bar, and either the start page or one open graph."""

from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QCloseEvent, QGuiApplication
from PySide6.QtWidgets import QFileDialog, QMainWindow, QMessageBox, QStackedWidget

from engine.errors import MOVE_ASIDE, HistoryError
from studio.errors import StepgraphError
from studio.project.project import Project, find_project
from studio.project.settings import AppSettings, ProjectSettings
from studio.project.starters import own_copy
from studio.runner.history.damaged_file import set_aside
from studio.runner.sharing import SUFFIX, is_thread_file
from studio.text.intent_log import finish_interrupted_edits
from studio.ui.actions import Actions
from studio.ui.command_search import choices_in
from studio.ui.commands import MENUS, WINDOW_COMMANDS, WORKSPACE_COMMANDS
from studio.ui.file_names import path_from_qt
from studio.ui.session import Session
from studio.ui.settings.wording import summary_of
from studio.ui.sharing.browsing import leave_only_browsing, minding_files
from studio.ui.sharing.session import FileSession
from studio.ui.slices import Slices
from studio.ui.start.new_project import NewProjectPage
from studio.ui.start.page import StartPage
from studio.ui.status_bar import StatusBar
from studio.ui.theme import apply_theme, style_sheet
from studio.ui.widgets.notice_bar import NoticeBar
from studio.ui.widgets.parts import label
from studio.ui.widgets.picker import Picker
from studio.ui.workspace import Workspace

_Then = Callable[[Workspace], object]


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.settings = AppSettings.read()
        self.workspace: Workspace | None = None
        self.opening = Slices(self)
        self._apply_theme()
        self.commands = Actions(self)
        self.commands.add(WINDOW_COMMANDS, lambda: self)
        self.commands.add(minding_files(WORKSPACE_COMMANDS), self._workspace_in_view)
        for title in MENUS:
            self.commands.fill(self.menuBar().addMenu("Te&st" if title == "Test" else f"&{title}"), title)
        self.start_page = StartPage(self.commands)
        self._pages = QStackedWidget()
        self._status = StatusBar(self.commands)
        self._opening_page = label(role="quiet")
        self._opening_page.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages.addWidget(self.start_page)
        self._pages.addWidget(self._opening_page)
        self.setCentralWidget(self._pages)
        self.setStatusBar(self._status)
        self.resize(self.screen().availableSize().boundedTo(QSize(1_440, 900)))
        self.restoreGeometry(QByteArray.fromBase64(self.settings.geometry.encode()))
        self.start_page.project_chosen.connect(self.open_path)
        self.start_page.example_chosen.connect(self.run_example)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.show_start_page()

    @cached_property
    def new_project_page(self) -> NewProjectPage:
        self._pages.addWidget(page := NewProjectPage())
        page.created.connect(self.open_path)
        page.cancelled.connect(self._leave_new_project)
        return page

    def open_path(self, path: Path, then: _Then | None = None) -> None:
        if is_thread_file(path):
            from studio.ui.sharing.files import open_file

            open_file(self, path, self._show_thread_file, lambda cause: self._complain(StepgraphError(cause)))
            return
        try:
            self.open_project(find_project(path), None, then)
        except StepgraphError as error:
            self._complain(error)

    def open_project(self, project: Project, graph: str | None, then: _Then | None = None) -> None:
        """Its workspace comes a few turns of the event loop later, and is given to `then`."""
        self._close_workspace()
        try:
            project = Project(own_copy(project.path), project.chosen_python, needs_trust=True)
            settings = ProjectSettings.read(project)
            session = Session(project, graph or _usual_graph(project, settings), settings)
        except (StepgraphError, HistoryError) as error:
            self.show_start_page()
            self._complain(error)
            self._offer_a_way_on(project, str(error))
            return
        # Python starts while the panels are built.
        session.runner.expect_reload()
        self._open(self._opening_project(session, then), project.title)

    def _opening_project(self, session: Session, then: _Then | None) -> Iterator[None]:
        project = session.project
        cut_edits = list(finish_interrupted_edits())
        workspace = yield from self._building_workspace(session)
        session.refused.connect(partial(self._offer_a_way_on, project))
        session.run_halted.connect(self._offer_a_way_on_from_a_run)
        workspace.toolbar.graph_chosen.connect(
            lambda name: self.open_project(project, name), Qt.ConnectionType.QueuedConnection
        )
        session.start()
        workspace.stage.canvas.setFocus()
        workspace.editing.documents.restore()
        if cut_edits:
            self._notices.tell(" ".join(cut_edits))
        if then:
            then(workspace)

    def _show_thread_file(self, session: FileSession) -> None:
        self._close_workspace()
        self._open(self._opening_thread_file(session), f"{session.project.title} (read-only)")

    def _opening_thread_file(self, session: FileSession) -> Iterator[None]:
        workspace = yield from self._building_workspace(session)
        leave_only_browsing(workspace, session)
        session.start()
        workspace.stage.canvas.setFocus()

    def _open(self, work: Iterator[None], title: str) -> None:
        self.setWindowTitle(f"{title} – Stepgraph")
        self._opening_page.setText(f"Opening {title}…")
        self._pages.setCurrentWidget(self._opening_page)
        self._refresh()
        self.opening.begin(work)

    def _building_workspace(self, session: Session) -> Generator[None, None, Workspace]:
        workspace = Workspace(session, self.commands, self.settings.panel_sizes)
        yield from workspace.build()
        yield
        self._pages.addWidget(workspace)
        yield
        self.workspace = workspace
        self._pages.setCurrentWidget(workspace)
        self.settings.note_opened(session.project.path)
        self._status.name_history(session.project)
        workspace.changed.connect(self._refresh)
        workspace.said.connect(self._status.say)
        return workspace

    def run_example(self, folder: Path) -> None:
        self.open_path(folder, Workspace.run_if_new)

    def choose_project(self) -> None:
        kinds = f"LangGraph projects and shared threads (langgraph.json *.py *{SUFFIX})"
        folder = self.settings.recent[0].parent if self.settings.recent else Path.cwd()
        if file := QFileDialog.getOpenFileName(self, "Open a project", str(folder), kinds)[0]:
            self.open_path(path_from_qt(file))

    def new_project(self) -> None:
        self.opening.finish()
        self._pages.setCurrentWidget(self.new_project_page)
        self.new_project_page.begin()
        self._refresh()

    def _leave_new_project(self) -> None:
        self.opening.finish()
        self._pages.setCurrentWidget(self.workspace or self.start_page)
        self._refresh()

    def show_start_page(self) -> None:
        self._close_workspace()
        self._pages.setCurrentWidget(self.start_page)
        self.start_page.notices.dismiss()
        self.start_page.show_recent(self.settings.recent)
        self.setWindowTitle("Stepgraph")
        self._refresh()

    def search(self) -> None:
        Picker(self, "Search commands, nodes and tabs", choices_in(self.commands, self.workspace))

    def set_theme(self, name: Any) -> None:
        self.settings.theme = name
        self.settings.save()
        self._apply_theme()

    def about(self) -> None:
        from importlib.metadata import version

        text = f"Stepgraph {version('stepgraph')}\n\nAn editor and time-travel debugger for agent graphs."
        QMessageBox(QMessageBox.Icon.NoIcon, "About Stepgraph", text, QMessageBox.StandardButton.Close, self).open()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._close_workspace()
        self.settings.geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        self.settings.save()
        super().closeEvent(event)

    def _workspace_in_view(self) -> Workspace | None:
        return self.workspace if self._pages.currentWidget() is self.workspace else None

    def _apply_theme(self) -> None:
        apply_theme(self.settings.theme)
        if (sheet := style_sheet()) != self.styleSheet():
            self.setStyleSheet(sheet)

    def _refresh(self) -> None:
        self.commands.refresh()
        workspace = self._workspace_in_view()
        self._status.name_settings(summary_of(workspace.input.settings.choice) if workspace else "")
        self._status.describe(workspace.session if workspace else None)

    def _close_workspace(self) -> None:
        self.opening.finish()
        workspace, self.workspace = self.workspace, None
        if workspace:
            if workspace.isVisible():
                self.settings.panel_sizes = workspace.panel_sizes()
            workspace.shut_down()
            self._pages.removeWidget(workspace)
            workspace.deleteLater()

    @property
    def _notices(self) -> NoticeBar:
        return self.workspace.stage.notices if self.workspace else self.start_page.notices

    def _complain(self, error: Exception) -> None:
        self._leave_new_project()
        self._notices.complain(str(error))

    def _offer_a_way_on(self, project: Project, complaint: str) -> None:
        if complaint.endswith(MOVE_ASIDE):
            self._notices.complain(complaint, ("Move it aside", partial(self._start_afresh, project)))
        elif self.workspace is None:
            self._notices.complain(complaint, ("Try again", partial(self.open_project, project, None)))

    def _offer_a_way_on_from_a_run(self) -> None:
        if self.workspace and (moment := self.workspace.session.moment) and moment.failure:
            self._offer_a_way_on(self.workspace.session.project, moment.failure.message)

    def _start_afresh(self, project: Project) -> None:
        self.show_start_page()
        try:
            kept = set_aside(Path(project.history))
        except StepgraphError as error:
            self._complain(error)
            return
        news = f"History starts afresh. The damaged file is kept as {kept}"
        self.open_project(project, None, lambda workspace: workspace.stage.notices.complain(news))


def _usual_graph(project: Project, settings: ProjectSettings) -> str | None:
    """The graph that was open last, or the manifest's first. A fault in the manifest is for the load to report."""
    with suppress(StepgraphError):
        if names := project.graph_names():
            return settings.graph if settings.graph in names else names[0]
    return None
