"""The Node tab: the selected node, where it comes from, and what it last did."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from engine.worker.shape import END, START, GraphShape, NodePath
from studio.ui.actions import Actions
from studio.ui.editing import Editing
from studio.ui.panels.cards import ShowPlace, place_link
from studio.ui.panels.panel import MomentPanel
from studio.ui.parts import STRETCH, action_button, column, holder, label, paragraph, replace_contents, row, scrolled
from studio.ui.session import Session
from studio.ui.wording import duration
from studio.values.preview import counted


class NodePanel(MomentPanel):
    def __init__(
        self,
        session: Session,
        editing: Editing,
        actions: Actions,
        selection: Callable[[], tuple[GraphShape, list[NodePath]]],
        show_place: ShowPlace,
    ) -> None:
        super().__init__(session)
        self._editing, self._selection, self._show_place = editing, selection, show_place
        self._facts = column(spacing=6)
        self._buttons = holder(
            row(action_button(actions["toggle_breakpoint"]), action_button(actions["delete"]), STRETCH)
        )
        self.setLayout(
            column(scrolled(holder(column(self._facts, 6, self._buttons, STRETCH, margins=(14, 14, 14, 12)))))
        )
        editing.changed.connect(self.redraw_if_visible)

    def redraw(self) -> None:
        shape, paths = self._selection()
        parts = self._describe(shape, paths[0]) if len(paths) == 1 else []
        self._buttons.setVisible(bool(parts))
        replace_contents(self._facts, *parts or [paragraph("Select one node on the canvas to see it here.", "quiet")])

    def _describe(self, shape: GraphShape, path: NodePath) -> list[QWidget]:
        node = shape.node_at(path)
        if node is None:
            return []
        owner = shape.node_at(path[:-1]) if len(path) > 1 else None
        edges = (owner.subgraph or shape).edges if owner else shape.edges
        parts: list[QWidget] = [paragraph(" › ".join(path), "title"), paragraph(node.summary or node.kind, "quiet")]
        trail = self.session.moment.trail if self.session.moment else None
        ran = ""
        if trail and path in trail.visits:
            ran = f"{counted(trail.visits[path], 'time')} up to this step, last in {duration(trail.last_seconds[path])}"
        lock = self._editing.locks.nodes.get(path)
        for heading, text in (
            (
                "REACHED FROM",
                _listed([edge.source for edge in edges if edge.target == node.id]) or "Nothing, so it never runs.",
            ),
            (
                "LEADS TO",
                _listed([edge.target for edge in edges if edge.source == node.id]) or "Nothing, so the run ends here.",
            ),
            ("RAN", ran),
            ("LOCKED", lock.reason if lock else ""),
        ):
            if text:
                parts.append(holder(column(8, label(heading, "heading"), paragraph(text), spacing=3)))
        for heading, place in (("DEFINED AT", node.defined_at), ("ADDED AT", node.declared_at)):
            if place:
                link = row(place_link(place, self.session.project, self._show_place), STRETCH)
                parts.append(holder(column(8, label(heading, "heading"), link, spacing=3)))
        return parts


def _listed(names: list[str]) -> str:
    return ", ".join({START: "START", END: "END"}.get(name, name) for name in dict.fromkeys(names))
