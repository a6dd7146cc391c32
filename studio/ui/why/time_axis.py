"""A run's tasks as rows, each with a bar on a shared time axis."""

from PySide6.QtCore import QAbstractListModel, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from studio.runner.threads.tasks import names_of
from studio.runner.threads.thread import Step
from studio.runner.why.schedule import Span
from studio.ui.theme import colours, text_font
from studio.ui.widgets.notices import as_tooltip, paint_notice
from studio.ui.widgets.state_model import Index
from studio.ui.wording import duration

_ROW_HEIGHT = 24
_STEP_WIDTH, _NAME_WIDTH, _TIME_WIDTH, _INDENT = 34, 124, 56, 10


class TimeAxis(QListView):
    chosen = Signal(object)
    """A span, picked by the person."""

    def __init__(self) -> None:
        super().__init__(uniformItemSizes=True)
        self.rows = _Spans(self)
        self._is_placing = False
        self.setAccessibleName("Tasks")
        self.setModel(self.rows)
        self.setItemDelegate(_Bars(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_spans(self, spans: list[Span]) -> None:
        self.rows.beginResetModel()
        self.rows.spans, self.rows.seconds = spans, max((each.start + each.seconds for each in spans), default=0)
        self.rows.endResetModel()

    def mark(self, step: Step | None, task: str | None) -> None:
        """Lights the tasks of a step, and selects one."""
        self.rows.step, self._is_placing = step, True
        at = next((at for at, span in enumerate(self.rows.spans) if span.task == task), -1)
        self.setCurrentIndex(self.rows.index(at))
        self._is_placing = False
        self.viewport().update()

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and not self._is_placing:
            self.chosen.emit(self.rows.spans[current.row()])

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows.spans:
            paint_notice(self.viewport(), "Run the graph to see its tasks on a time axis.")


class _Spans(QAbstractListModel):
    def __init__(self, parent: TimeAxis) -> None:
        super().__init__(parent)
        self.spans: list[Span] = []
        self.seconds = 0.0
        self.step: Step | None = None

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.spans)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        span = self.spans[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return f"{_name_of(span)}, {_time_of(span)}"
        if role == Qt.ItemDataRole.ToolTipRole:
            return as_tooltip(f"{_name_of(span)}: {_time_of(span)}, from {duration(span.start)}")
        return None


class _Bars(QStyledItemDelegate):
    def __init__(self, view: TimeAxis) -> None:
        super().__init__(view)
        self._rows = view.rows

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, _ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        span, box, palette = self._rows.spans[index.row()], option.rect, colours()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        is_selected = option.state & QStyle.StateFlag.State_Selected
        if is_selected or span.step is self._rows.step:
            painter.setBrush(QColor(palette.blue_wash if is_selected else palette.card))
            painter.drawRoundedRect(box.adjusted(0, 1, 0, -1), 5, 5)
        tones = {"ran": palette.green, "next": palette.blue, "waiting": palette.amber, "failed": palette.red}
        tone = palette.amber if span.retries else tones[span.status]
        left = box.left() + _STEP_WIDTH + _NAME_WIDTH + _TIME_WIDTH
        if span.status != "next":
            scale = (box.right() - left - 10) / (self._rows.seconds or 1)
            painter.setBrush(QColor(palette.violet if span.alone else tone))
            bar = QRectF(left + span.start * scale, box.top() + 7, max(span.seconds * scale, 2), box.height() - 14)
            painter.drawRoundedRect(bar, 2, 2)
        indent = _INDENT * min(len(span.path) - 1, 5)
        number = str(span.step.number) if span.status == "ran" and not span.step.outer else ""
        _write(painter, box, 6, _STEP_WIDTH, number, palette.quiet)
        _write(painter, box, _STEP_WIDTH + indent, _NAME_WIDTH - indent - 4, _name_of(span), palette.text)
        ink = palette.quiet if span.status == "ran" else tone
        _write(painter, box, _STEP_WIDTH + _NAME_WIDTH, _TIME_WIDTH, _time_of(span), ink)
        painter.restore()


def _write(painter: QPainter, box: QRect, left: int, width: int, text: str, colour: str) -> None:
    painter.setFont(text_font(12))
    painter.setPen(colour)
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, width)
    painter.drawText(QRect(box.left() + left, box.top(), width, box.height()), Qt.AlignmentFlag.AlignVCenter, shown)


def _name_of(span: Span) -> str:
    return f"{names_of([span.path])}{f'  ↻{span.retries}' if span.retries else ''}"


def _time_of(span: Span) -> str:
    if span.is_pinned:
        return "pinned"
    return duration(span.seconds) if span.status == "ran" else span.status
