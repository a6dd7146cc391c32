"""A text control that is one line high until its text needs more."""

import math

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy

_MOST_LINES = 12


class TextBox(QPlainTextEdit):
    """Ctrl+Enter is `entered`. So is Enter in a one-line box, where Shift+Enter starts a second line."""

    entered = Signal()

    def __init__(self, font: QFont, *, one_line: bool, least_lines: int = 2) -> None:
        super().__init__()
        self._one_line, self._least_lines = one_line, 1 if one_line else least_lines
        self.setFont(font)
        self.setTabChangesFocus(True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.document().setDocumentMargin(1)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.textChanged.connect(self._fit)

    def text(self) -> str:
        # toPlainText would turn no-break spaces into ordinary ones.
        return self.document().toRawText().replace("\N{PARAGRAPH SEPARATOR}", "\n")

    def sizeHint(self) -> QSize:
        lines = min(max(self._lines(), self._least_lines), _MOST_LINES)
        # The first line is measured, since the font that stands in for another script may be taller.
        first = self.document().firstBlock().layout()
        line_height = first.lineAt(0).height() if first.lineCount() else self.fontMetrics().lineSpacing()
        margins = self.contentsMargins()
        return QSize(120, lines * math.ceil(line_height) + 3 + margins.top() + margins.bottom())

    def minimumSizeHint(self) -> QSize:
        return QSize(60, self.sizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        held = event.modifiers()
        one_line = self._one_line and self.blockCount() == 1 and not held & Qt.KeyboardModifier.ShiftModifier
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif one_line or held & Qt.KeyboardModifier.ControlModifier:
            self.entered.emit()
        elif not self.isReadOnly():
            self.insertPlainText("\n")

    def _lines(self) -> int:
        if not self.document().isEmpty():
            return self.document().lineCount()
        metrics, room = self.fontMetrics(), QRect(0, 0, self.viewport().width() - 2, 0)
        height = metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, self.placeholderText()).height()
        return round(height / metrics.lineSpacing())

    def _fit(self) -> None:
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAsNeeded if self._lines() > _MOST_LINES else policy.ScrollBarAlwaysOff
        )
        self.updateGeometry()
