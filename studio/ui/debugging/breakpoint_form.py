"""Adds or edits one breakpoint, beside the sidebar's list."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFormLayout, QFrame, QWidget

from engine.errors import did_you_mean
from engine.worker.protocol.running import Breakpoint, BreakpointKind
from engine.worker.protocol.shape import NodePath
from studio.source.parsing import parse_expression
from studio.ui.session import Session
from studio.ui.widgets.choices import ChoiceBox
from studio.ui.widgets.line_field import LineField
from studio.ui.widgets.parts import STRETCH, button, column, label, row
from studio.ui.wording import node_title

_KINDS: dict[BreakpointKind, str] = {
    "before": "Before a node",
    "after": "After a node",
    "when": "When a condition becomes true",
    "change": "When a key changes",
    "error": "On an error",
}


class BreakpointForm(QFrame):
    def __init__(self, beside: QWidget, session: Session, shown: Breakpoint, nodes: Sequence[NodePath]) -> None:
        """A breakpoint that is not yet among the session's is only a draft."""
        super().__init__(beside, Qt.WindowType.Popup)
        self._session, self._old = session, shown if shown in session.breakpoints.all else None
        self._nodes = list(dict.fromkeys([(), *nodes, shown.node]))
        self.kind, self.node = ChoiceBox(), ChoiceBox()
        self.key, self.from_hit = LineField("Key"), LineField("From hit", "1")
        self.condition = LineField("Condition", "refund > 100")
        self.kind.setAccessibleName("Pause")
        self.node.setAccessibleName("Node")
        self.kind.addItems(list(_KINDS.values()))
        self.node.addItems([node_title(path) or "Any node" for path in self._nodes])
        self.kind.setCurrentText(_KINDS[shown.kind])
        self.node.setCurrentIndex(self._nodes.index(shown.node))
        self.key.setText(shown.key)
        self.condition.setText(shown.condition)
        self.from_hit.setText(str(shown.from_hit) if shown.from_hit > 1 else "")

        self._fields = QFormLayout(horizontalSpacing=14, verticalSpacing=8)
        self._fields.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for field in (self.kind, self.node, self.key, self.condition, self.from_hit):
            self._fields.addRow(label(field.accessibleName(), "quiet"), field)
            if isinstance(field, LineField):
                self._fields.addRow(field.complaint)
        self.save_button = button("Save" if self._old else "Add", self._save, "primary")
        leave = button("Remove" if self._old else "Cancel", lambda: self._finish(None))
        buttons = row(self.save_button, STRETCH, leave)
        layout = column(label("BREAKPOINT", "heading"), self._fields, 4, buttons, margins=(14, 12, 14, 14))
        layout.setSizeConstraint(layout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.kind.setMinimumWidth(260)
        self.setProperty("role", "popup")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.kind.currentIndexChanged.connect(self._show_fields)
        self._show_fields()
        self.move(beside.mapToGlobal(beside.rect().topRight()))
        self.show()
        self.condition.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._save()
        else:
            super().keyPressEvent(event)

    @property
    def _kind(self) -> BreakpointKind:
        return list(_KINDS)[self.kind.currentIndex()]

    def _show_fields(self) -> None:
        kind, needs_node = self._kind, self._kind in ("before", "after")
        self._fields.setRowVisible(self.node, needs_node or kind == "error")
        self._fields.setRowVisible(self.key, kind == "change")
        self._fields.setRowVisible(self.from_hit, kind != "error")
        self.key.forgive()

    def _save(self) -> None:
        kind, key, condition = self._kind, self.key.text().strip(), self.condition.text().strip()
        node = () if kind in ("when", "change") else self._nodes[self.node.currentIndex()]
        count = "1" if kind == "error" else self.from_hit.text().strip() or "1"
        if kind in ("before", "after") and not node:
            self.node.showPopup()
        elif kind == "change" and (fault := _fault_in_key(key, self._known_keys())):
            self.key.complain(fault)
        elif (condition or kind == "when") and (fault := _fault_in_condition(condition)):
            self.condition.complain(fault)
        elif not (count.isdecimal() and len(count) < 10 and int(count)):
            self.from_hit.complain("Give a whole number, from 1 up.")
        else:
            is_enabled = self._old is None or self._old.is_enabled
            self._finish(Breakpoint(kind, node, key if kind == "change" else "", condition, int(count), is_enabled))

    def _known_keys(self) -> Collection[str]:
        loaded = self._session.runner.loaded
        return loaded.keys if loaded else ()

    def _finish(self, new: Breakpoint | None) -> None:
        self._session.breakpoints.replace(self._old, new)
        self.close()


def _fault_in_key(key: str, known: Collection[str]) -> str:
    if not key:
        return "Name a key of the state."
    return f"The state has no key {key!r}. {did_you_mean(key, known)}" if known and key not in known else ""


def _fault_in_condition(condition: str) -> str:
    try:
        parse_expression(condition)
    except (SyntaxError, ValueError) as error:
        return f"That is not a Python expression: {error.args[0]}." if condition else "Give a Python expression."
    return ""
