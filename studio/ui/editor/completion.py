"""Offers names at the cursor, from a jedi process that starts on first use."""

import json
import re
import sys
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from PySide6.QtCore import QObject, QProcess, QStringListModel, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QCompleter, QListView

import studio.text
from studio.errors import StepgraphError
from studio.project.home import home
from studio.project.project import Project
from studio.text.lexing import qt_length
from studio.ui.editor.code_edit import CodeEdit

_MAIN = Path(studio.text.__file__).with_name("completion_main.py")
_LAST_WORD = re.compile(r"(?<!\w)\w*$")


@dataclass(frozen=True)
class _Question:
    """It is asked at the start of a word, so the answer holds however much of the word is typed meanwhile."""

    path: str
    source: str
    line: int
    column: int


class Completion(QObject):
    def __init__(self, edit: CodeEdit, project: Project) -> None:
        super().__init__(edit)
        self._edit, self._project = edit, project
        self._wanted: _Question | None = None
        self._asked: _Question | None = None
        self._python: Path | None = None
        self._names = QStringListModel(self)
        self._completer, self._jedi = QCompleter(self._names, self), QProcess(self)
        self.popup = QListView(uniformItemSizes=True)
        self.popup.setAccessibleName("Completions")
        self.popup.setProperty("role", "completions")
        self.popup.setFont(edit.font())
        self._completer.setPopup(self.popup)
        # The completer takes its parent away, and with that the window's style sheet.
        self.popup.setParent(edit, self.popup.windowFlags())
        self._completer.setWidget(edit)
        self._completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self._completer.activated.connect(self._insert)
        self._jedi.setStandardErrorFile(QProcess.nullDevice())
        self._jedi.readyReadStandardOutput.connect(self._take_answer)
        self._jedi.finished.connect(self._forget_question)
        edit.is_completing = self.popup.isVisible
        edit.cursorPositionChanged.connect(self._follow_cursor)

    def offer(self, path: Path) -> None:
        try:
            python = self._project.python()
        except StepgraphError:
            # jedi would start the interpreter to learn its paths.
            return
        if python != self._python:
            self.close()
            self._python = python
        self._wanted = _Question(str(path), self._edit.source, *self._word_start())
        if self._asked is None:
            self._ask(self._wanted)

    def close(self) -> None:
        self._jedi.kill()
        self._jedi.waitForFinished()

    def _ask(self, question: _Question) -> None:
        if self._jedi.state() == QProcess.ProcessState.NotRunning:
            project, import_paths = self._project, []
            with suppress(StepgraphError):
                import_paths = project.import_paths()
            arguments = ["-P", _MAIN, self._python, home() / "completion", project.root, *import_paths]
            self._jedi.start(sys.executable, [str(each) for each in arguments])
        self._asked = question
        self._jedi.write(json.dumps(astuple(question)).encode() + b"\n")

    def _forget_question(self) -> None:
        self._asked = None

    def _take_answer(self) -> None:
        if not self._jedi.canReadLine():
            return
        names = json.loads(bytes(self._jedi.readLine().data()))
        asked = self._asked
        self._asked = None
        if self._wanted and self._wanted is not asked:
            self._ask(self._wanted)
        elif self._wanted and self._edit.hasFocus():
            self._names.setStringList(names)
            self._show()

    def _follow_cursor(self) -> None:
        if self._wanted and self._word_start() != (self._wanted.line, self._wanted.column):
            self._wanted = None
            self.popup.hide()
        elif self.popup.isVisible():
            self._show()

    def _show(self) -> None:
        self._completer.setCompletionPrefix(word := self._word())
        # A word that is complete needs no offer, and Enter should then start a new line.
        if word in self._names.stringList() or not self._completer.completionCount():
            self.popup.hide()
            return
        box = self._edit.cursorRect().translated(self._edit.viewport().pos())
        box.translate(-self._edit.fontMetrics().horizontalAdvance(word), 0)
        box.setWidth(300)
        self._completer.complete(box)
        self.popup.setCurrentIndex(self._completer.completionModel().index(0, 0))

    def _insert(self, name: str) -> None:
        cursor = self._edit.textCursor()
        self._wanted = None
        cursor.setPosition(cursor.position() - qt_length(self._word()), QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(name)

    def _word(self) -> str:
        match = _LAST_WORD.search(self._edit.before_cursor)
        return match[0] if match else ""

    def _word_start(self) -> tuple[int, int]:
        return self._edit.cursor_line, len(self._edit.before_cursor) - len(self._word())
