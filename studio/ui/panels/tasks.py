"""The Tasks tab: the tasks that made the selected step, and those that come after it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPaintEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from studio.runner.tasks import TaskRecord, names_of
from studio.ui.panels.panel import MomentPanel
from studio.ui.parts import column
from studio.ui.session import Session
from studio.ui.theme import code_font, colours
from studio.ui.widgets.notices import paint_notice
from studio.ui.wording import duration
from studio.values.preview import counted, preview

_MOST_ROWS = 200
_COLUMNS = {"NODE": 250, "STATUS": 90, "TIME": 80, "WROTE": 200}


class TasksPanel(MomentPanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.table = _Table()
        self.table.setProperty("role", "table")
        self.table.setRootIsDecorated(False)
        self.table.setAccessibleName("Tasks")
        self.table.setHeaderLabels(list(_COLUMNS))
        self.table.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        for index, width in enumerate(_COLUMNS.values()):
            self.table.setColumnWidth(index, width)
        self.setLayout(column(self.table, margins=(12, 4, 12, 4)))

    def redraw(self) -> None:
        moment = self.session.moment
        tasks = [*moment.finished, *moment.pending] if moment else []
        self.table.clear()
        self.table.setHeaderHidden(not tasks)
        self.table.addTopLevelItems([_item(task) for task in tasks[:_MOST_ROWS]])
        if len(tasks) > _MOST_ROWS:
            self.table.addTopLevelItem(QTreeWidgetItem([f"and {counted(len(tasks) - _MOST_ROWS, 'more task')}"]))


class _Table(QTreeWidget):
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.topLevelItemCount():
            paint_notice(self.viewport(), "Select a step to see the tasks that made it, and those that come next.")


def _item(task: TaskRecord) -> QTreeWidgetItem:
    palette = colours()
    writes = ", ".join(f"{key}: {preview(value, 70)}" for key, value in task.writes[:8])
    sent = f"sent {preview(task.route.payload[0], 90)}" if task.route.payload else ""
    said = task.failure.message if task.failure else preview(task.questions[0].value, 90) if task.questions else sent
    name = " › ".join((*task.path[:-1], names_of([task.path])))
    time = duration(task.seconds) if task.status != "next" else ""
    item = QTreeWidgetItem(
        [name, task.status, time, writes or (said.partition("\n")[0] if task.status != "ran" else "nothing")]
    )
    tones = {"ran": palette.green, "next": palette.blue, "waiting": palette.amber, "failed": palette.red}
    item.setForeground(1, QColor(tones[task.status]))
    item.setForeground(2, QColor(palette.quiet))
    item.setFont(3, code_font())
    item.setFlags(Qt.ItemFlag.ItemIsEnabled)
    return item
