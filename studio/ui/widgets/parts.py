"""The small pieces that panels are made of. A label here always shows its text as text."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from studio.printable import one_line, printable

STRETCH = None
"""In a row or a column: take up the spare room."""

Part = QWidget | QLayout | int | None
"""An int is a gap of that many pixels."""


class _Label(QLabel):
    def setText(self, text: str) -> None:
        # One stray mark in a name would otherwise turn the rest of the sentence round.
        super().setText(printable(text.replace("\r\n", "\n")))


def label(text: str = "", role: str = "", *, tone: str = "") -> QLabel:
    made = _Label(textFormat=Qt.TextFormat.PlainText)
    made.setText(text)
    made.setProperty("role", role)
    made.setProperty("tone", tone)
    return made


def paragraph(text: str = "", role: str = "", *, tone: str = "") -> QLabel:
    """Wraps, can be copied, and never widens its panel."""
    made = label(text, role, tone=tone)
    made.setWordWrap(True)
    made.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    made.setMinimumWidth(1)
    return made


def empty_hint(text: str = "") -> QLabel:
    """Stands in the middle of an empty panel, and says how to fill it."""
    made = paragraph(text, "quiet")
    made.setAlignment(Qt.AlignmentFlag.AlignCenter)
    made.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
    return made


def caption(text: str) -> str:
    """For a button or a menu, in which an ampersand would otherwise mark a shortcut."""
    return one_line(text).replace("&", "&&")


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    # Outside a dialog, only this makes Enter press the button that has the focus.
    made = QPushButton(caption(text), autoDefault=True)
    made.setProperty("role", role)
    made.setAccessibleName(text)
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.clicked.connect(lambda: clicked())
    return made


def action_button(action: QAction, role: str = "") -> QToolButton:
    """Shows the action's short text, and is disabled with it."""
    made = QToolButton()
    made.setDefaultAction(action)
    made.setProperty("role", role)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return made


def row(*parts: Part, spacing: int = 8, margins: tuple[int, int, int, int] = (0, 0, 0, 0)) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts, spacing, margins)


def column(*parts: Part, spacing: int = 8, margins: tuple[int, int, int, int] = (0, 0, 0, 0)) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, spacing, margins)


def stack_if_tall(halves: QBoxLayout, size: QSize, beside: int) -> None:
    """With height to spare, a list's details go under it, where their lines have the whole width.

    Otherwise they are `beside` times as wide as the list.
    """
    is_tall = size.height() > size.width() * 0.6
    halves.setDirection(QBoxLayout.Direction.TopToBottom if is_tall else QBoxLayout.Direction.LeftToRight)
    halves.setStretch(0, 1)
    halves.setStretch(1, 3 if is_tall else beside)


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


class _ScrollArea(QScrollArea):
    def resizeEvent(self, event: QResizeEvent) -> None:
        """A message that appears beside the area must not push the field that is being typed in out of sight."""
        super().resizeEvent(event)
        if (focused := self.focusWidget()) and focused.hasFocus():
            self.ensureWidgetVisible(focused, 0, 0)


def scrolled(content: QWidget) -> QScrollArea:
    area = _ScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def rule() -> QFrame:
    line = QFrame()
    line.setProperty("role", "rule")
    line.setFixedHeight(1)
    return line


def replace_contents(layout: QBoxLayout, *parts: QWidget) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
    for part in parts:
        layout.addWidget(part)
        part.show()


def restyle(widget: QWidget, **properties: str) -> None:
    if any(widget.property(name) != value for name, value in properties.items()):
        for name, value in properties.items():
            widget.setProperty(name, value)
        widget.style().polish(widget)
        widget.update()


class ElidedLabel(QLabel):
    """One line that gives way to its neighbours."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

    def minimumSizeHint(self) -> QSize:
        return QSize(40, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        with QPainter(self) as painter:
            self.drawFrame(painter)
            text = self.fontMetrics().elidedText(one_line(self.text()), Qt.TextElideMode.ElideRight, area.width())
            painter.setPen(self.palette().color(self.foregroundRole()))
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)


def _fill(layout: QBoxLayout, parts: tuple[Part, ...], spacing: int, margins: tuple[int, int, int, int]) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
