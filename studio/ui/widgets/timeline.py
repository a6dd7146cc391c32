"""The steps of a thread, drawn as a tree of branches."""

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPalette,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QScrollBar, QToolTip, QWidget

from studio.ui.theme import colours, text_font
from studio.ui.widgets.lanes import Dot, Lanes, Place
from studio.ui.widgets.notices import as_tooltip, paint_notice
from studio.ui.widgets.parts import STRETCH, column
from studio.ui.widgets.timeline_painting import (
    COLUMN_WIDTH,
    LANE_HEIGHT,
    NAMES_WIDTH,
    RULER_HEIGHT,
    TimelinePainting,
    cell,
    centre,
    place_at,
)

HINT = "← → move through steps     Right-click a step: replay, edit and fork, compare, name its branch"
EMPTY = "Run the graph to see its steps here."

_HINT_HEIGHT = 30


class Timeline(QAbstractScrollArea):
    step_selected = Signal(str)
    menu_requested = Signal(str, QPoint)
    name_activated = Signal()
    """The name of the selected step's branch was double-clicked."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.hint = HINT
        self._lanes = Lanes()
        self._selected: str | None = None
        self.setAccessibleName("Timeline")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self._fit_scroll_bars()
        self.horizontalScrollBar().setSingleStep(COLUMN_WIDTH // 3)
        self.verticalScrollBar().setSingleStep(LANE_HEIGHT // 3)

    def show_lanes(self, lanes: Lanes) -> None:
        """The selection stays if its step does."""
        self._lanes = lanes
        self._fit_scroll_bars()
        self._mark(self._selected)

    def cover_hint_with(self, notice: QWidget) -> None:
        """While it is shown, the notice takes the hint's place, so that the lanes do not move."""
        notice.setFixedHeight(_HINT_HEIGHT)
        notice.setAutoFillBackground(True)
        notice.setBackgroundRole(QPalette.ColorRole.Window)
        self.viewport().setLayout(column(STRETCH, notice))

    def name_box(self) -> QRect:
        """Where to type a name for the selected step's lane."""
        return QRect(8, cell(self._selected_place() or Place(0, 0)).top() - self._view().top(), 200, 30)

    def selected(self) -> str | None:
        return self._selected

    def select(self, step_id: str | None) -> None:
        """Selects a step and scrolls to it, with no signal. An id that is not shown clears the selection."""
        self._mark(step_id)
        self._reveal_selection()

    def move_selection(self, dx: int, dy: int) -> None:
        """Moves towards a parent or child, or to another lane. With nothing selected, takes the last lane's end."""
        if place := self._selected_place():
            self._choose(self._lanes.neighbour(place, dx, dy))
        elif self._lanes.lanes:
            self._choose(self._lanes.end_of(len(self._lanes.lanes) - 1))

    def step_centre(self, step_id: str) -> QPoint:
        """Where the step's dot is, in the viewport's coordinates."""
        return centre(self._lanes.place_of(step_id) or Place(0, 0)) - self._view().topLeft()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), colours().panel)
            if self._lanes.columns:
                self._paint_hint(painter)
                TimelinePainting(painter, self._lanes, self._view(), self._selected_place()).paint()
        if not self._lanes.columns:
            paint_notice(self.viewport(), EMPTY)

    def resizeEvent(self, event: QResizeEvent) -> None:
        place = self._selected_place()
        before = QRect(self._view().topLeft(), event.oldSize())
        self._fit_scroll_bars()
        # A scroll bar that appears, or a first layout, must not push the selected step out of sight.
        if place is not None and (before.isEmpty() or before.contains(centre(place))):
            self._reveal_selection()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        far = self._lanes.columns
        moves: dict[int, tuple[int, int]] = {
            Qt.Key.Key_Left: (-1, 0),
            Qt.Key.Key_Right: (1, 0),
            Qt.Key.Key_Up: (0, -1),
            Qt.Key.Key_Down: (0, 1),
            Qt.Key.Key_Home: (-far, 0),
            Qt.Key.Key_End: (far, 0),
        }
        if move := moves.get(event.key()):
            self.move_selection(*move)
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._choose(self._step_at(event.position().toPoint()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (lane := self._lane_named_at(event.position().toPoint())) is not None:
            self._choose(self._lanes.end_of(lane))
            self.name_activated.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() == QContextMenuEvent.Reason.Keyboard and self._selected is not None:
            self._reveal_selection()
            self.menu_requested.emit(self._selected, self.viewport().mapToGlobal(self.step_centre(self._selected)))
        elif step := self._step_at(event.pos()):
            self._choose(step)
            self.menu_requested.emit(step.id, event.globalPos())

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Most mice have one wheel, and most threads need only the sideways scroll.
        if self.verticalScrollBar().maximum():
            super().wheelEvent(event)
        else:
            self.horizontalScrollBar().event(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent) or event.type() != QEvent.Type.ToolTip:
            return super().viewportEvent(event)
        step, lane = self._step_at(event.pos()), self._lane_named_at(event.pos())
        name = "" if lane is None else self._lanes.lanes[lane].name
        QToolTip.showText(event.globalPos(), as_tooltip(_describe(step) if step else name), self)
        return True

    def _view(self) -> QRect:
        """The part of the lanes that is in sight."""
        corner = QPoint(self.horizontalScrollBar().value(), self.verticalScrollBar().value())
        return QRect(corner, self.viewport().size()).adjusted(0, 0, 0, -_HINT_HEIGHT)

    def _step_at(self, point: QPoint) -> Dot | None:
        view = self._view()
        point = point + view.topLeft()
        return (
            self._lanes.at(place_at(point)) if view.adjusted(NAMES_WIDTH, RULER_HEIGHT, 0, 0).contains(point) else None
        )

    def _lane_named_at(self, point: QPoint) -> int | None:
        index = place_at(point + self._view().topLeft()).lane
        return index if point.x() < NAMES_WIDTH and 0 <= index < len(self._lanes.lanes) else None

    def _selected_place(self) -> Place | None:
        return self._lanes.place_of(self._selected)

    def _choose(self, step: Dot | None) -> None:
        if step:
            changed = step.id != self._selected
            self.select(step.id)
            if changed:
                self.step_selected.emit(step.id)

    def _mark(self, step_id: str | None) -> None:
        place = self._lanes.place_of(step_id)
        self._selected = step_id if place else None
        step = self._lanes.at(place) if place else None
        self.setAccessibleDescription(_describe(step) if step else "")
        self.viewport().update()

    def _reveal_selection(self) -> None:
        if place := self._selected_place():
            box, view = cell(place), self._view()
            _scroll_between(self.horizontalScrollBar(), box.right() + 1 - view.width(), box.left() - NAMES_WIDTH)
            _scroll_between(self.verticalScrollBar(), box.bottom() + 1 - view.height(), box.top() - RULER_HEIGHT)

    def _fit_scroll_bars(self) -> None:
        # A fork is seen beside the lane that it leaves.
        lanes_in_sight = 2 if len(self._lanes.lanes) > 1 else 1
        bar_height = self.horizontalScrollBar().sizeHint().height()
        self.setMinimumHeight(RULER_HEIGHT + LANE_HEIGHT * lanes_in_sight + _HINT_HEIGHT + bar_height)
        end, view = cell(Place(len(self._lanes.lanes), self._lanes.columns)).topLeft(), self._view()
        self.horizontalScrollBar().setRange(0, max(end.x() - view.width(), 0))
        self.horizontalScrollBar().setPageStep(view.width())
        self.verticalScrollBar().setRange(0, max(end.y() - view.height(), 0))
        self.verticalScrollBar().setPageStep(view.height())

    def _paint_hint(self, painter: QPainter) -> None:
        box = QRect(16, self.viewport().height() - _HINT_HEIGHT, self.viewport().width() - 32, _HINT_HEIGHT - 4)
        painter.setFont(text_font(12))
        painter.setPen(colours().quiet)
        text = painter.fontMetrics().elidedText(self.hint, Qt.TextElideMode.ElideRight, box.width())
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)


def _scroll_between(bar: QScrollBar, least: int, most: int) -> None:
    bar.setValue(min(max(bar.value(), least), most))


def _describe(step: Dot) -> str:
    notes = [step.kind if step.kind != "step" else "", step.status]
    return " · ".join(filter(None, [f"Step {step.number}: {step.label}", *notes]))
