"""Lists the threads of a LangGraph database and imports one. All reading is done off the window's thread."""

from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from threading import Event, Thread
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QDialog, QFileDialog, QProgressBar, QTreeWidgetItem, QWidget

from engine.database import shown
from engine.errors import HistoryError
from studio.errors import Cancelled, StepgraphError
from studio.production.source import PAGE, SourceThread, open_source
from studio.runner.history.catalogue import Catalogue
from studio.runner.history.importing import Imported, import_thread
from studio.ui.session import Session
from studio.ui.widgets.line_field import LineField
from studio.ui.widgets.parts import STRETCH, button, column, label, paragraph, restyle, row
from studio.ui.widgets.tables import table_of
from studio.wording import counted

_TYPING_MILLISECONDS, _PROGRESS_MILLISECONDS = 250, 100


class ProductionWindow(QDialog):
    _ended = Signal(object, object, object)

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self._session, self._address, self._has_more = session, "", False
        self._cancel: Event | None = None
        """Stops the job under way, and tells its outcome from that of a job that was given up."""
        self._read = (0, 0)
        self.source = LineField("Database", "checkpoints.db, or postgresql://user:password@host/database")
        self.search = LineField("Find a thread", "Part of a thread's id")
        self.threads = table_of("Production threads", "Thread", "Checkpoints", "Last step")
        self.status, self.progress = paragraph(role="quiet"), QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Progress")
        self.progress.setFixedHeight(4)
        self.open_button, self.cancel_button = button("Open", self._import, "primary"), button("Cancel", self.reject)
        browse = button("Choose a file…", self._choose_file)
        self.list_button = button("List threads", self._connect)
        for each in (browse, self.list_button, self.open_button, self.cancel_button):
            each.setAutoDefault(False)
        self.setLayout(
            column(
                label("LANGGRAPH DATABASE", "heading"),
                row(self.source, browse, self.list_button),
                self.search,
                self.threads,
                self.progress,
                self.status,
                row(STRETCH, self.cancel_button, self.open_button),
                margins=(16, 14, 16, 14),
            )
        )
        self.setWindowTitle("Open a production thread")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(720, 480)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._progress_timer = QTimer(self, interval=_PROGRESS_MILLISECONDS)
        self._typing.timeout.connect(self._list)
        self._progress_timer.timeout.connect(self._show_progress)
        self.source.returnPressed.connect(self._connect)
        self.search.textEdited.connect(lambda: self._typing.start())
        self.search.returnPressed.connect(self.threads.setFocus)
        self.threads.itemActivated.connect(self._import)
        self.threads.currentItemChanged.connect(self._enable)
        self.threads.verticalScrollBar().valueChanged.connect(self._list_more)
        self._ended.connect(self._take, Qt.ConnectionType.QueuedConnection)
        self.finished.connect(self._stop)
        self._rest(
            "Name a SQLite file or a Postgres database. It is only read: the thread is copied into this project."
        )
        self.show()

    def reject(self) -> None:
        """Cancels the job under way, or else closes."""
        if self._cancel:
            self._rest("Cancelled.")
        else:
            super().reject()

    def closeEvent(self, event: Any) -> None:
        self._stop()
        super().closeEvent(event)

    def _choose_file(self) -> None:
        file, _ = QFileDialog.getOpenFileName(self, "A LangGraph SQLite file", str(self._session.project.root))
        if file:
            self.source.setText(file)
            self._connect()

    def _connect(self) -> None:
        typed = self.source.text().strip()
        # The field shows stars for the password from now on, and those stand for the one that was typed.
        if typed != shown(self._address):
            self._address = typed
        self.source.setText(shown(self._address))
        if self._address:
            self._list()

    def _list(self, skip: int = 0) -> None:
        address, search = self._address, self.search.text().strip()

        def read(cancel: Event) -> list[SourceThread]:
            with open_source(address, cancel) as source:
                return source.threads(search, skip, PAGE + 1)

        if not skip:
            self._has_more = False
            self.threads.clear()
        self._begin("Listing threads…", read, self._show_threads)

    def _list_more(self, place: int) -> None:
        if self._has_more and not self._cancel and place == self.threads.verticalScrollBar().maximum():
            self._list(self.threads.topLevelItemCount())

    def _show_threads(self, threads: list[SourceThread]) -> None:
        self._has_more = len(threads) > PAGE
        for each in threads[:PAGE]:
            when = f"{datetime.fromtimestamp(each.updated):%Y-%m-%d %H:%M}" if each.updated else ""
            self.threads.addTopLevelItem(QTreeWidgetItem([each.id, str(each.checkpoints), when]))
        if (first := self.threads.topLevelItem(0)) and not self.threads.currentItem():
            self.threads.setCurrentItem(first)
        count = self.threads.topLevelItemCount()
        if self._has_more:
            self._rest(f"The newest {count:,} threads. Scroll for more, or search.")
        else:
            self._rest(f"{counted(count, 'thread')}." if count else "No threads were found.")

    def _import(self) -> None:
        runner, chosen = self._session.runner, self.threads.currentItem()
        graph, loaded = runner.graph, runner.loaded
        if not (graph and loaded):
            self._rest("The graph must load before a thread can be opened on it.", is_error=True)
        elif chosen and not self._cancel:
            history, address, name = self._session.project.history, self._address, chosen.text(0)

            def copy(cancel: Event) -> Imported:
                with closing(Catalogue(history)) as catalogue:
                    return import_thread(catalogue, graph, loaded, address, name, self._note_progress, cancel)

            self._begin(f"Reading {name}…", copy, self._show_imported)

    def _show_imported(self, imported: Imported) -> None:
        self._session.open_thread(imported.thread)
        if imported.warnings:
            self._rest("\n".join(["The thread is open.", *imported.warnings[:6]]))
            self.cancel_button.setText("Close")
        else:
            self.accept()

    def _begin(self, status: str, job: Callable[[Event], object], then: Callable[[Any], None]) -> None:
        self._rest(status)
        cancel = self._cancel = Event()
        self.destroyed.connect(cancel.set)

        def work() -> None:
            outcome: object
            try:
                outcome = job(cancel)
            except (StepgraphError, HistoryError, Cancelled) as error:
                outcome = error
            if not cancel.is_set():
                self._ended.emit(cancel, then, outcome)

        Thread(target=work, name="production", daemon=True).start()
        self._read = (0, 0)
        self._show_progress()
        self._progress_timer.start()
        self.progress.show()
        self.cancel_button.setText("Cancel")
        self._enable()

    def _take(self, cancel: Event, then: Callable[[Any], None], outcome: object) -> None:
        if cancel is self._cancel:
            if isinstance(outcome, Exception):
                self._rest(str(outcome), is_error=True)
            else:
                then(outcome)

    def _note_progress(self, done: int, total: int) -> None:
        self._read = (done, total)

    def _show_progress(self) -> None:
        self.progress.setMaximum(self._read[1])
        self.progress.setValue(self._read[0])

    def _rest(self, status: str, *, is_error: bool = False) -> None:
        self._stop()
        self.status.setText(status)
        restyle(self.status, role="error" if is_error else "quiet")
        self.progress.hide()
        self._enable()

    def _stop(self) -> None:
        cancel, self._cancel = self._cancel, None
        if cancel:
            cancel.set()
        self._progress_timer.stop()

    def _enable(self) -> None:
        self.search.setEnabled(bool(self._address))
        self.open_button.setEnabled(self.threads.currentItem() is not None and not self._cancel)
