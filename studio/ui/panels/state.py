"""The State tab: the values at the selected step, why the next node runs, and the editor for a change."""

from contextlib import suppress

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from engine.worker.shape import START, GraphShape, Place
from studio.runner.moment import Moment
from studio.runner.tasks import names_of
from studio.ui.actions import Actions
from studio.ui.panels.cards import ShowPlace, json_toggle, place_link
from studio.ui.panels.panel import MomentPanel
from studio.ui.parts import (
    STRETCH,
    action_button,
    button,
    column,
    holder,
    label,
    paragraph,
    replace_contents,
    row,
    rule,
    scrolled,
)
from studio.ui.session import Session
from studio.ui.widgets.form import InvalidForm, ValueForm
from studio.ui.widgets.state_tree import StateTree
from studio.values.changes import same
from studio.values.tags import MISSING

_MARGINS = (14, 12, 14, 12)


class StatePanel(MomentPanel):
    def __init__(self, session: Session, actions: Actions, show_place: ShowPlace) -> None:
        super().__init__(session)
        self._show_place, self._edit_action = show_place, actions["edit_state"]
        self.tree, self.editor = StateTree(), StateEditor(session)
        self._why_heading, self._why, self._link = paragraph(role="heading"), paragraph(), row()
        self._reason: tuple[str, Place | None] | None = None
        self._why_box = holder(column(rule(), 4, self._why_heading, self._why, row(self._link, STRETCH), spacing=4))
        buttons = row(
            action_button(self._edit_action),
            action_button(actions["replay"]),
            action_button(actions["compare"]),
            STRETCH,
        )
        self._pages = QStackedLayout(self)
        self._pages.addWidget(holder(column(self.tree, self._why_box, buttons, spacing=10, margins=_MARGINS)))
        self._pages.addWidget(self.editor)
        self.tree.edit_requested.connect(self._edit_key)
        self.editor.cancel_button.clicked.connect(self._stop_editing)

    @property
    def is_editing(self) -> bool:
        return self._pages.currentWidget() is self.editor

    def edit(self) -> None:
        if self.session.moment:
            self.editor.begin(self.session.moment)
            self._pages.setCurrentWidget(self.editor)
            self.editor.form.setFocus()

    def redraw(self) -> None:
        session, moment = self.session, self.session.moment
        if self.is_editing and session.step is not self.editor.step:
            self._stop_editing()
        if moment is None:
            self.tree.show_empty("Run the graph to see its state at each step.")
        else:
            self.tree.show_state(moment.values, moment.previous, lambda key, index: self._writer(moment, key, index))
        self._show_reason(moment)

    def _writer(self, moment: Moment, key: str, index: int | None) -> str:
        if index is None or self.session.trails is None:
            return moment.trail.writers.get(key, "")
        return self.session.trails.item_writer(moment.step, key, index)

    def _edit_key(self, key: str) -> None:
        if self._edit_action.isEnabled():
            self._edit_action.trigger()
            with suppress(KeyError):
                self.editor.form.control(key).setFocus()

    def _stop_editing(self) -> None:
        self._pages.setCurrentIndex(0)

    def _show_reason(self, moment: Moment | None) -> None:
        loaded = self.session.runner.loaded
        tasks = [task for task in moment.up_next if task.route.kind != "input"] if moment else []
        self._why_box.setVisible(bool(tasks) and not self.session.runner.is_busy)
        if not tasks or not self._why_box.isVisible():
            return
        self._why_heading.setText(f"WHY {names_of([tasks[0].path]).upper()} RUNS NEXT")
        holder_node = loaded.shape.node_at(tasks[0].path[:-1]) if loaded and len(tasks[0].path) > 1 else None
        shape = (holder_node.subgraph if holder_node else loaded and loaded.shape) or GraphShape()
        route = tasks[0].route
        reason = _reason(shape, route.source, route.target, route.kind, route.label, sent=bool(route.payload))
        if reason != self._reason:
            self._reason, (text, place) = reason, reason
            self._why.setText(text)
            replace_contents(
                self._link, *([place_link(place, self.session.project, self._show_place)] if place else [])
            )


def _reason(
    shape: GraphShape, source: str, target: str, kind: str, answer: str | None, *, sent: bool
) -> tuple[str, Place | None]:
    edge = next((edge for edge in shape.edges if (edge.source, edge.target) == (source, target)), None)
    place, origin = edge.declared_at if edge else None, "START" if source == START else source
    if kind == "router":
        router = next((router for router in shape.routers if router.source == source), None)
        name = router.name if router else f"The router of {origin}"
        return f"{name} returned {'a Send to it' if sent else f'“{answer}”'}", router.defined_at if router else place
    if kind == "goto":
        return f"{origin} returned a {'Send' if sent else 'goto'} to it", place
    return "All the nodes that it joins have run" if kind == "join" else f"An edge leads to it from {origin}", place


class StateEditor(QWidget):
    """Sends only the keys that were changed. Each is stored as typed: no reducer is applied."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._moment = session, session.moment
        self.step = session.step
        self.form, self._note = ValueForm(), paragraph(role="quiet")
        self.save_button, self.cancel_button = button("Save", self._save, "primary"), button("Cancel", self.clearFocus)
        buttons = row(self.save_button, json_toggle(self.form), STRETCH, self.cancel_button)
        self.setLayout(
            column(label("EDIT STATE", "heading"), self._note, scrolled(self.form), buttons, margins=_MARGINS)
        )
        self.form.submitted.connect(self._save)

    def begin(self, moment: Moment) -> None:
        self._moment, self.step = moment, moment.step
        loaded, forks = self._session.runner.loaded, bool(moment.step.children)
        self.form.set_schema(loaded.state_schema if loaded and not moment.step.outer else None, moment.values)
        self.save_button.setText("Save as a fork" if forks else "Save")
        after = (
            "The steps after it stay as they are, on their own branch."
            if forks
            else "Whatever is pending stays pending."
        )
        self._note.setText(f"The values at step {moment.step.number}. {after}")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.cancel_button.click()
        else:
            super().keyPressEvent(event)

    def _save(self) -> None:
        assert self._moment
        with suppress(InvalidForm):
            typed, old = self.form.value(), self._moment.values
            if not isinstance(typed, dict):
                self._note.setText("The state must stay a JSON object.")
            elif removed := [key for key in old if key not in typed]:
                self._note.setText(f"A key cannot be removed from the state. Give {removed[0]} a value, or null.")
            elif changed := {key: value for key, value in typed.items() if not same(old.get(key, MISSING), value)}:
                self._session.edit_state(changed)
            else:
                self.cancel_button.click()
