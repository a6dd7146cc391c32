"""The code pane: one of the open files, with its bars, kept in step with its buffer."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QProcess, Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from engine.worker.protocol.shape import Place
from studio.text.buffer import Buffer
from studio.text.exact import retyped, shown
from studio.text.external import editor_command
from studio.text.lexing import qt_length
from studio.text.listing import is_own, own_files
from studio.text.open_files import TextEdit
from studio.text.splice import LineMap, Splice
from studio.ui.background import Background
from studio.ui.editor.code_edit import CodeEdit
from studio.ui.editor.completion import Completion
from studio.ui.editor.disk_bar import DiskBar
from studio.ui.editor.documents import Documents
from studio.ui.editor.faults import FaultBar
from studio.ui.editor.find_bar import FindBar
from studio.ui.editor.title import FileTitle
from studio.ui.session import Session
from studio.ui.widgets.parts import column
from studio.ui.widgets.picker import Choice, Picker

_LANGUAGES = {".py": "python", ".json": "json", ".toml": "toml"}


class CodePane(QWidget):
    wanted = Signal()
    """It has something to show, and should be made visible."""
    changed = Signal()
    """The file on show."""

    def __init__(self, session: Session, documents: Documents) -> None:
        super().__init__()
        self._session, self._documents = session, documents
        self.buffer: Buffer | None = None
        self._next_place: Place | None = None
        self._cursor_lines: dict[Buffer, int] = {}
        self._in_conflict: set[Buffer] = set()
        self._background = background = Background(self)
        self.edit = edit = CodeEdit(background)
        self.completion, self.find_bar = Completion(edit, session.project), FindBar(edit)
        self.disk_bar, self.fault_bar = DiskBar(documents, background), FaultBar(session, edit, background)
        self.title = FileTitle(session.project, self.choose_file)
        """For the owner to place. It stays in sight while the pane is hidden, if anything is unsaved."""
        self.setLayout(column(self.disk_bar, self.find_bar, edit, self.fault_bar, spacing=0))
        self.setFocusProxy(edit)
        self.hide()
        edit.typed.connect(self._take_typing)
        edit.dot_typed.connect(self.complete)
        documents.changed.connect(self._follow_files)
        documents.retyped.connect(self._show_edit)
        session.graph_changed.connect(self._redraw)

    @property
    def line(self) -> int | None:
        """The marked line."""
        return self.edit.line

    @property
    def can_type(self) -> bool:
        return not (self.isHidden() or self.edit.isReadOnly())

    def shut_down(self) -> None:
        self._background.close()
        self.completion.close()

    def show_place(self, place: Place) -> None:
        """The place is one in the file as it is saved. A hidden pane goes there when it is next shown."""
        self._next_place = place if self.isHidden() else None
        if not self.isHidden():
            buffer = self._open(Path(place.file))
            self.edit.mark_line(LineMap(shown(buffer.saved_text), self.edit.source)[place.line])

    def show_file(self, path: Path) -> None:
        self._next_place = None
        self._open(path)
        self.wanted.emit()

    def choose_file(self) -> None:
        project, unsaved = self._session.project, {buffer.path for buffer in self._documents.files.unsaved}
        paths = dict.fromkeys([*sorted(unsaved), *map(Path, self._graph_files()), *own_files(project.root)])
        choices = [
            Choice(project.shown_path(str(path)), "unsaved" if path in unsaved else "", partial(self._type_in, path))
            for path in paths
        ]
        Picker(self, "Go to a file", choices)

    def begin_find(self) -> None:
        self.wanted.emit()
        self.find_bar.begin()

    def complete(self) -> None:
        if self.buffer and self.buffer.path.suffix == ".py":
            self.completion.offer(self.buffer.path)

    def discard(self) -> None:
        assert self.buffer
        self._documents.take_disk_version(self.buffer)

    def open_externally(self) -> None:
        if self.buffer and not self._next_place:
            line = LineMap(self.edit.source, shown(self.buffer.saved_text))[self.edit.cursor_line]
            place = Place(str(self.buffer.path), line)
        else:
            place = self._next_place or self._first_place()
        program, *arguments = editor_command(Path(place.file), place.line) or [""]
        if not (program and QProcess.startDetached(program, arguments)[0]):
            self._documents.refused.emit("No editor with a window was found. Name one in the variable VISUAL.")

    def setVisible(self, visible: bool) -> None:
        super().setVisible(visible)
        self._redraw_title()

    def showEvent(self, event: QShowEvent) -> None:
        if self._next_place or not self.buffer:
            self.show_place(self._next_place or self._first_place())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.find_bar.isVisible() and not self.edit.is_completing():
            self.find_bar.dismiss()
        else:
            event.ignore()

    def _graph_files(self) -> tuple[str, ...]:
        load = self._session.runner.loaded or self._session.runner.load_failed
        return load.files if load else ()

    def _first_place(self) -> Place:
        runner = self._session.runner
        failed_at = runner.load_failed.failure.place if runner.load_failed else None
        declared_at = runner.loaded.shape.declared_at if runner.loaded else None
        return failed_at or declared_at or Place(str(self._session.project.path), 1)

    def _type_in(self, path: Path) -> None:
        self.show_file(path)
        self.edit.setFocus()

    def _open(self, path: Path) -> Buffer:
        buffer = self._documents.open(path)
        if buffer is not self.buffer:
            if self.buffer:
                self._cursor_lines[self.buffer] = self.edit.cursor_line
            self.buffer = buffer
            self.edit.show_source(shown(buffer.text), _LANGUAGES.get(buffer.path.suffix, "text"))
            self.edit.put_cursor(self._cursor_lines.get(buffer) or _first_unsaved_line(buffer))
            self.edit.centerCursor()
            self._redraw()
            self.changed.emit()
        return buffer

    def _take_typing(self) -> None:
        assert self.buffer
        self._documents.type(self.buffer, retyped(self.buffer.text, self.edit.source))

    def _follow_files(self) -> None:
        """A conflict that has just come about, and text that has just been restored, are brought into sight."""
        unsaved = self._documents.files.unsaved
        known, self._in_conflict = self._in_conflict, {buffer for buffer in unsaved if buffer.is_in_conflict}
        news = self._in_conflict - known if self.buffer else set(unsaved)
        # Never by taking the pane from under someone's fingers.
        if news and not self.edit.hasFocus():
            self.show_file(min(buffer.path for buffer in news))
        self._redraw()

    def _show_edit(self, edit: TextEdit) -> None:
        self.show_file(edit.buffer.path)
        before = shown(edit.buffer.text[: edit.splice.start + len(edit.splice.added)])
        self.edit.put_cursor(before.count("\n") + 1, qt_length(before.rpartition("\n")[2]))

    def _redraw(self) -> None:
        if buffer := self.buffer:
            has_text = buffer.saved is not None
            self.edit.notice = "" if has_text else buffer.trouble
            self.edit.follow(shown(buffer.text))
            if (is_editable := has_text and is_own(buffer.path, self._session.project.root)) == self.edit.isReadOnly():
                self.edit.set_editable(is_editable)
            self.edit.setAccessibleDescription(self.edit.notice or buffer.path.name)
            self.disk_bar.describe(buffer)
            self.fault_bar.describe(buffer)
        self._redraw_title()

    def _redraw_title(self) -> None:
        on_show = None if self.isHidden() else self.buffer
        self.title.describe(on_show, self._documents.files.unsaved, is_read_only=self.edit.isReadOnly())


def _first_unsaved_line(buffer: Buffer) -> int:
    start = Splice.between(buffer.saved_text, buffer.text).start if buffer.is_unsaved else 0
    return shown(buffer.text[:start]).count("\n") + 1
