"""A tick box and a drop-down list in the window's style."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QStyledItemDelegate, QWidget

from studio.ui.theme import colours

_TICK = [QPointF(-3.5, 0), QPointF(-1, 2.7), QPointF(3.5, -2.7)]
_DASH = [QPointF(-3, 0), QPointF(3, 0)]
_CHEVRON = [QPointF(-4, -2), QPointF(0, 2), QPointF(4, -2)]


class TickBox(QCheckBox):
    def __init__(self, text: str = "") -> None:
        super().__init__(text)
        self.setProperty("role", "field")

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.checkState() != Qt.CheckState.Unchecked:
            ticked = self.checkState() == Qt.CheckState.Checked
            sign, colour = (_TICK, colours().on_accent) if ticked else (_DASH, colours().quiet)
            _paint_sign(self, QPointF(8, self.height() / 2), sign, colour)


class ChoiceBox(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "choice")
        self.setItemDelegate(QStyledItemDelegate(self))  # The stock one ignores the style sheet.
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past a field must not change it.

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        _paint_sign(self, QPointF(self.width() - 15, self.height() / 2), _CHEVRON, colours().quiet)


def _paint_sign(widget: QWidget, centre: QPointF, sign: list[QPointF], colour: str) -> None:
    """A style sheet can take such signs only from image files, which would not follow the palette."""
    with QPainter(widget) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(colour), 1.7))
        painter.drawPolyline([centre + point for point in sign])
