"""The State tab: the values at the selected step, why the next node runs, and the editor for a change."""

from PySide6.QtWidgets import QStackedLayout

from studio.runner.why.provenance import Origin, Part
from studio.ui.actions import Actions
from studio.ui.panels.cards import ShowPlace
from studio.ui.panels.panel import MomentPanel
from studio.ui.revising.state_editor import StateEditor, TakeSettings
from studio.ui.session import Session
from studio.ui.why.explanation import Explanation
from studio.ui.widgets.parts import STRETCH, action_button, column, holder, row
from studio.ui.widgets.state_tree import StateTree
from studio.values.revisions import changing
from studio.values.schema import Schema

_MARGINS = (14, 12, 14, 12)


class StatePanel(MomentPanel):
    def __init__(self, session: Session, actions: Actions, show_place: ShowPlace, take_settings: TakeSettings) -> None:
        super().__init__(session)
        self.tree, self.editor = StateTree(), StateEditor(session, take_settings)
        self.explanation = Explanation(session, show_place)
        buttons = (action_button(actions[key]) for key in ("edit_state", "replay", "replay_live", "compare"))
        self._buttons = holder(row(*buttons, STRETCH))
        self._pages = QStackedLayout(self)
        self._pages.addWidget(holder(column(self.tree, self.explanation, self._buttons, spacing=10, margins=_MARGINS)))
        self._pages.addWidget(self.editor)
        self.tree.view.writer_clicked.connect(actions["go_to_writer"].trigger)
        self.editor.closed.connect(self._stop_editing)

    @property
    def selected_key(self) -> str | None:
        address = self.tree.view.selected_address
        return address[0] if address and self.isVisible() else None

    @property
    def schema(self) -> Schema | None:
        """A subgraph's form follows from its values alone."""
        loaded, step = self.session.runner.loaded, self.session.step
        return loaded.state_schema if loaded and step and not step.outer else None

    def edit(self) -> None:
        if moment := self.session.moment:
            self.editor.begin(moment, changing(moment.values, self.schema, ()))
            self._pages.setCurrentWidget(self.editor)
            self.editor.take_focus()

    def redraw(self) -> None:
        moment = self.session.moment
        if moment is None:
            self.tree.show_empty("Run the graph to see its state at each step.")
        else:
            self.tree.show_state(moment.values, moment.previous, self._writer)
        self._buttons.setVisible(moment is not None)
        self.explanation.explain(moment)

    def selected_origin(self) -> Origin | None:
        address = self.tree.view.selected_address
        return self._origin(*address) if address else None

    def _origin(self, key: str, part: Part) -> Origin | None:
        provenance, step = self.session.provenance, self.session.step
        return provenance.of(step, key, part) if provenance and step else None

    def _writer(self, key: str, part: Part) -> str:
        origin = self._origin(key, part)
        return origin.writer if origin else ""

    def _stop_editing(self) -> None:
        had_focus = self.editor.isAncestorOf(self.window().focusWidget())
        self._pages.setCurrentIndex(0)
        if had_focus:
            self.tree.view.setFocus()
