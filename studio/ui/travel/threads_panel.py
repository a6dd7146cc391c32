"""The sidebar's list of threads, and what can be done to the one on show."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from studio.runner.history.housekeeping import delete_thread, duplicate_thread, rename_thread
from studio.runner.history.records import ThreadSummary, new_thread_id
from studio.ui.actions import Actions
from studio.ui.session import Session
from studio.ui.travel.history_poller import HistoryPoller
from studio.ui.travel.thread_rows import thread_row
from studio.ui.widgets.delete_prompt import DeletePrompt
from studio.ui.widgets.dot_list import DotList, DotRow
from studio.ui.widgets.name_field import NameField
from studio.ui.widgets.parts import column, paragraph

_MOST_WITHOUT_SEARCH = 7


class ThreadsPanel(QWidget):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        self.summaries: dict[str, ThreadSummary] = {}
        """Newest first."""
        self._rows: dict[str, DotRow] = {}
        self._live = session.runner.live
        self.list = DotList("Threads", 48)
        self.search = QLineEdit(placeholderText="Search threads", clearButtonEnabled=True)
        self.search.setAccessibleName("Search threads")
        self.name_field = NameField("Name of the thread", self.list)
        self._no_match = paragraph("No thread matches.", "quiet")
        self._no_match.setContentsMargins(8, 0, 0, 0)
        self.confirmation = DeletePrompt(self._delete, focus_after=self.list)
        self.setLayout(column(self.search, self.name_field, self.confirmation, self.list, self._no_match, spacing=4))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.search.hide()
        self._no_match.hide()

        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._show_menu)
        self.list.chosen.connect(session.open_thread)
        self.search.textChanged.connect(self._redraw)
        self.search.returnPressed.connect(self._open_first_match)
        session.threads_changed.connect(self._redraw)
        session.step_chosen.connect(self.confirmation.hide)
        HistoryPoller(session, self).polled.connect(self._renew_ages)

    @property
    def current(self) -> ThreadSummary | None:
        thread = self._session.thread_on_show
        return self._session.listing.threads.get(thread.id) if thread and not self._session.opening else None

    @property
    def is_at_rest(self) -> bool:
        """The thread on show is stored, and no run is adding to it."""
        session = self._session
        return self.current is not None and not (session.holder or (session.live and session.runner.is_busy))

    def begin_search(self) -> None:
        self.search.show()
        self.search.setFocus()
        self.search.selectAll()

    def rename(self) -> None:
        assert self.current
        self.name_field.ask(self.current.title, partial(self._rename, self.current.id))

    def duplicate(self) -> None:
        assert self.current
        session, original, copy = self._session, self.current, new_thread_id()
        catalogue, paused_run = session.runner.catalogue, session.live and session.live.entry.run

        def work() -> None:
            duplicate_thread(catalogue.history, original.id, copy, f"{original.title} (copy)")
            if paused_run:
                catalogue.end_run(copy, paused_run, "stopped", None)

        session.in_history(work, lambda _: self._move_on(original.id, copy))

    def ask_to_delete(self) -> None:
        assert self.current
        self.confirmation.ask(f"Delete “{self.current.title}”, with its steps and what it put in the store?")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.list.setFocus()
            self.confirmation.hide()
            self.search.clear()
            self._redraw()
        else:
            super().keyPressEvent(event)

    def _rename(self, thread: str, title: str) -> None:
        if title:
            renaming = partial(rename_thread, self._session.runner.catalogue.history, thread, title)
            self._session.in_history(renaming, lambda _: self._session.refresh())

    def _delete(self) -> None:
        session, thread = self._session, self.current
        if thread and session.live:
            # Its worker must let go first, or it would write to a thread that is gone.
            session.run_halted.connect(partial(self._remove, thread.id), Qt.ConnectionType.SingleShotConnection)
            session.stop()
        elif thread:
            self._remove(thread.id)

    def _remove(self, thread: str) -> None:
        session = self._session
        # It leaves the window first, so that nothing can be run in it while it is being deleted.
        self._move_on(thread, None)
        session.in_history(
            partial(delete_thread, session.runner.catalogue.history, thread), lambda _: session.refresh()
        )

    def _move_on(self, thread: str, to: str | None) -> None:
        """Unless the person has gone elsewhere meanwhile."""
        if self.current and self.current.id == thread:
            self._session.open_thread(to)

    def _open_first_match(self) -> None:
        self.list.setCurrentRow(0)

    def _show_menu(self, point: QPoint) -> None:
        menu = self._actions.menu_of("rename_thread", "duplicate_thread", "compare", "delete_thread")
        menu.popup(self.list.viewport().mapToGlobal(point))

    def _renew_ages(self) -> None:
        self._rows = {}
        self._redraw()

    def _redraw(self) -> None:
        runner, thread, opening = self._session.runner, self._session.thread_on_show, self._session.opening
        if self.summaries is not (summaries := self._session.listing.threads):
            self.summaries, self._rows = summaries, {}
        if self._live is not runner.live:
            self._live, self._rows = runner.live, {}
        self._rows = self._rows or {id: thread_row(each, runner) for id, each in self.summaries.items()}
        if runner.live and (running := self.summaries.get(runner.live.job.thread)):
            self._rows[running.id] = thread_row(running, runner)
        rows, words = list(self._rows.values()), self.search.text().casefold().split()
        if words:
            rows = [each for each in rows if _matches(each, words)]
        elif self.current is None and not opening:
            rows.insert(0, DotRow(thread and thread.id, "quiet", "New thread", "not run yet"))
        self.list.show_rows(rows, opening or (thread and thread.id))
        self._no_match.setVisible(not rows)
        self.search.setVisible(bool(words) or self.search.hasFocus() or len(rows) > _MOST_WITHOUT_SEARCH)


def _matches(thread: DotRow, words: list[str]) -> bool:
    text = f"{thread.title} {thread.details}".casefold()
    return all(word in text or thread.key.casefold().startswith(word) for word in words)
