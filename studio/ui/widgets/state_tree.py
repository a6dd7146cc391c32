"""The state at one step, with what changed since the step before."""

from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from studio.ui.widgets.parts import column, holder, row
from studio.ui.widgets.state_model import WrittenBy
from studio.ui.widgets.state_view import StateView
from studio.values.outline import Filter, outline
from studio.values.tags import Tree


class StateTree(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.filter_box = QLineEdit(placeholderText="Filter keys and values", clearButtonEnabled=True)
        self.filter_box.setAccessibleName("Filter keys and values")
        self.changes_only = QPushButton("Changes only")
        self.changes_only.setCheckable(True)
        self.changes_only.setProperty("role", "flat")
        self.view = StateView()

        self._controls = holder(row(self.filter_box, self.changes_only))
        self.setLayout(column(self._controls, self.view, spacing=6))

        self.filter_box.textChanged.connect(self._refresh)
        self.changes_only.toggled.connect(self._refresh)
        self.show_empty("")

    def show_state(self, values: dict[str, Tree], previous: dict[str, Tree] | None, written_by: WrittenBy) -> None:
        """Shows a state. `written_by(key, index or field or None)` is asked only about rows that are in sight."""
        self._show(values, previous, written_by, "The state has no keys at this step.")

    def show_empty(self, text: str) -> None:
        self._show({}, None, lambda key, index: "", text)

    def _show(self, values: dict[str, Tree], previous: dict[str, Tree] | None, by: WrittenBy, empty_text: str) -> None:
        self._values, self._previous, self._written_by, self._empty_text = values, previous, by, empty_text
        self._controls.setVisible(bool(values))
        self._refresh()

    def _refresh(self) -> None:
        wanted = Filter(self.filter_box.text().strip().casefold(), self.changes_only.isChecked())
        if not self._values:
            notice = self._empty_text
        elif wanted.folded_text:
            notice = "No change matches the filter." if wanted.changes_only else "Nothing matches the filter."
        else:
            notice = "Nothing changed at this step."
        self.view.show_rows(outline(self._values, self._previous, wanted), self._written_by, notice)
