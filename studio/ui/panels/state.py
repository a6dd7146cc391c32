"""The State tab: the values at the selected step, why the next node runs, and the editor for a change."""

from PySide6.QtWidgets import QStackedLayout

from engine.worker.shape import START, GraphShape, Place
from studio.runner.moment import Moment
from studio.runner.tasks import names_of
from studio.ui.actions import Actions
from studio.ui.panels.cards import ShowPlace, place_link
from studio.ui.panels.panel import MomentPanel
from studio.ui.panels.state_editor import StateEditor, TakeContext
from studio.ui.parts import (
    STRETCH,
    action_button,
    column,
    holder,
    paragraph,
    replace_contents,
    row,
    rule,
)
from studio.ui.session import Session
from studio.ui.widgets.state_tree import StateTree
from studio.values.revisions import changing
from studio.values.schema import Schema

_MARGINS = (14, 12, 14, 12)


class StatePanel(MomentPanel):
    def __init__(self, session: Session, actions: Actions, show_place: ShowPlace, take_context: TakeContext) -> None:
        super().__init__(session)
        self._show_place, self._edit_action = show_place, actions["edit_state"]
        self.tree, self.editor = StateTree(), StateEditor(session, take_context)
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
        self.editor.closed.connect(self._stop_editing)

    @property
    def is_editing(self) -> bool:
        return self._pages.currentWidget() is self.editor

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
            self.tree.show_state(moment.values, moment.previous, lambda key, index: self._writer(moment, key, index))
        self._show_reason(moment)

    def _writer(self, moment: Moment, key: str, index: int | None) -> str:
        if index is None or self.session.trails is None:
            return moment.trail.writers.get(key, "")
        return self.session.trails.item_writer(moment.step, key, index)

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
