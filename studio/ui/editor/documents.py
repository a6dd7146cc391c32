"""Connects the open files to the disk, to the graph and to the recovery files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QMessageBox

from studio.errors import StepgraphError
from studio.source.change import SourceChange
from studio.text.buffer import Buffer
from studio.text.open_files import OpenFiles, Undoable
from studio.text.recovery import Recovery, Unsaved
from studio.ui.background import Background
from studio.ui.editor.watching import FileWatcher
from studio.ui.editor.window_lock import WindowLock
from studio.ui.session import Session

_RECOVERY_MILLISECONDS = 200


class Documents(QObject):
    changed = Signal()
    """Some text, how it stands to the disk, or what can be undone."""
    retyped = Signal(object)
    """Undo or Redo has made this `TextEdit` to what was typed."""
    applied = Signal(str)
    refused = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self.files = session, OpenFiles()
        self._window_lock = WindowLock(session.project.data_folder)
        self._recovery, self._keeper = Recovery(session.project.data_folder, self._window_lock.name), Background(self)
        self._keep_soon = QTimer(self, singleShot=True, interval=_RECOVERY_MILLISECONDS)
        self._watcher = FileWatcher(self)
        self._keep_soon.timeout.connect(lambda: self._keeper.run(self._keeping(), self._report_keeping))
        self._watcher.changed.connect(partial(self._attempt, self._look_at_disk))

    def restore(self) -> None:
        """Brings back what was unsaved when the project was last open."""
        self._attempt(self._restore)

    def close(self) -> None:
        self._watcher.close()
        self._keep_soon.stop()
        self._keeper.close()
        self._keeping()()
        self._window_lock.end()
        for buffer in self._unsaved_variables():
            self._offer_to_save(buffer)

    def open(self, path: Path) -> Buffer:
        buffer = self.files.open(path)
        self._watcher.watch([buffer.path])
        return buffer

    def type(self, buffer: Buffer, text: str) -> None:
        self.files.type(buffer, text)
        self._announce()

    def save(self, buffer: Buffer) -> bool:
        return self._attempt(partial(self.files.save, buffer), f"Saved {buffer.path.name}")

    def save_all(self) -> bool:
        names = ", ".join(buffer.path.name for buffer in self.files.unsaved)
        return not names or self._attempt(self.files.save_all, f"Saved {names}")

    def apply(self, change: SourceChange, gesture: object = None) -> bool:
        return self._attempt(partial(self.files.apply, change, gesture), change.description)

    def undo(self) -> None:
        self._travel(self.files.undo, f"Undid: {self.files.done[-1].description}")

    def redo(self) -> None:
        self._travel(self.files.redo, self.files.undone[-1].description)

    def take_disk_version(self, buffer: Buffer) -> None:
        self._attempt(partial(self.files.take_disk_version, buffer), "Undo brings the unsaved text back")

    def keep_own_version(self, buffer: Buffer) -> None:
        self._attempt(partial(self.files.keep_own_version, buffer), "Saved. Undo brings the other version back")

    def _travel(self, move: Callable[[], Undoable], report: str) -> None:
        made: list[Undoable] = []
        if self._attempt(lambda: made.append(move()), report) and not made[0].is_gesture:
            self.retyped.emit(made[0].edits[0])

    def _attempt(self, work: Callable[[], None], report: str = "") -> bool:
        writes = self.files.writes
        try:
            work()
        except StepgraphError as error:
            self.refused.emit(str(error))
            return False
        else:
            if report:
                self.applied.emit(report)
            return True
        finally:
            if self.files.writes != writes:
                self._session.reload()
            self._watcher.watch(self.files.buffers)
            self._announce()

    def _announce(self) -> None:
        # Not restarted, or steady typing would put it off for ever.
        if not self._keep_soon.isActive():
            self._keep_soon.start()
        self.changed.emit()

    def _look_at_disk(self) -> None:
        for buffer in self.files.buffers.values():
            buffer.look_at_disk()

    def _restore(self) -> None:
        if unreadable := self._recovery.restore(self.files, self._window_lock.is_open):
            raise StepgraphError(f"{unreadable[0]}: holds unsaved text that this version of Stepgraph cannot read.")
        if names := [buffer.path.name for buffer in self.files.unsaved]:
            self.applied.emit(f"Restored the unsaved text of {', '.join(names)}")

    def _offer_to_save(self, buffer: Buffer) -> None:
        save, discard = QMessageBox.StandardButton.Save, QMessageBox.StandardButton.Discard
        question = f"Save {buffer.path.name}? It may hold keys, so its unsaved text is not kept for next time."
        box = QMessageBox(QMessageBox.Icon.NoIcon, "Stepgraph", question, save | discard, QApplication.activeWindow())
        box.setTextFormat(Qt.TextFormat.PlainText)
        while box.exec() == save:
            try:
                return self.files.save(buffer)
            except StepgraphError as error:
                box.setText(f"{error}\n\n{question}")
        return None

    def _unsaved_variables(self) -> list[Buffer]:
        return [buffer for buffer in self.files.unsaved if self._session.project.holds_variables(buffer.path)]

    def _keeping(self) -> Callable[[], str]:
        """The work of keeping what is unsaved now, fit for another thread. It returns what went wrong."""
        texts = [Unsaved.of(buffer) for buffer in self.files.unsaved if buffer not in self._unsaved_variables()]

        def keep() -> str:
            try:
                self._recovery.keep(texts)
            except StepgraphError as error:
                return str(error)
            return ""

        return keep

    def _report_keeping(self, trouble: str) -> None:
        if trouble:
            self.refused.emit(trouble)
