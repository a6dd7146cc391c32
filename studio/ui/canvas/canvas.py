"""The canvas as the window sees it: which graph it shows, how that is arranged, and the controls on top."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from engine.worker.protocol.shape import GraphShape, NodePath
from studio.layout.diagram import Diagram, Direction, EdgeKey, diagram_of
from studio.layout.geometry import Box, Point
from studio.layout.placing import Positions, needs_arranging, place, place_near
from studio.layout.succession import node_paths, renamed_nodes
from studio.ui.canvas import parts
from studio.ui.canvas.arranger import Arrangement, Arranger
from studio.ui.canvas.board import Selection
from studio.ui.canvas.board_view import BoardView
from studio.ui.canvas.ink import box_of
from studio.ui.canvas.marks import Marks
from studio.ui.canvas.minimap import Minimap
from studio.ui.canvas.picture import save_picture
from studio.ui.theme import text_font
from studio.ui.widgets.parts import label

_ZOOM_STEP = 1.25
_COPY_GAP = 40
_ROOM_FOR_BADGES = 8
_NARROW = 400
_READABLE_ZOOM = 0.6


class Canvas(BoardView):
    arranged = Signal()
    """The graph last given is drawn."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._shape = GraphShape()
        self._closed: set[NodePath] = set()
        self.direction: Direction = "down"
        self._wishes: dict[NodePath, parts.Spot] = {}
        self._held_back: GraphShape | None = None
        """An update that came in the middle of a gesture, which it would have spoilt."""
        self._awaited: Diagram | None = None
        self._known: Positions = {}
        """The positions that the awaited arrangement keeps."""
        self._as_arranged: Positions = {}
        """The last arrangement made from nothing. While it stands, there are no places of the user's to keep."""
        self._announce_move = False
        self._to_select: Collection[NodePath] = ()

        self._arranger = arranger = Arranger()
        arranger.finished.connect(self._take_arrangement, Qt.ConnectionType.QueuedConnection)
        self.destroyed.connect(lambda: arranger.stop())

        self._buttons = QWidget(self)
        row = QHBoxLayout(self._buttons)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        row.setSizeConstraint(QHBoxLayout.SizeConstraint.SetFixedSize)
        row.addWidget(_flat_button("Fit", "Fit the graph in view", self.fit))
        row.addWidget(arrange_button := _flat_button("Arrange", "Arrange the graph", self.arrange))
        row.addWidget(zoom_button := _flat_button("100%", "Zoom to 100%", self.reset_zoom))
        self._legend = label(role="quiet")
        self._legend.setFont(text_font(11))
        self._legend.setIndent(12)
        row.addWidget(self._legend)
        self._arrange_button, self._zoom_button = arrange_button, zoom_button
        self._buttons.hide()
        self._minimap = Minimap(self._board, self._camera, self._overview, self)

        self.setAccessibleName("Graph")
        self._camera.changed.connect(self._show_zoom)
        for change in (self._camera.changed, self.arranged, self.nodes_moved):
            change.connect(self._minimap.show_if_useful)
        self.fold_toggled.connect(self.toggle_subgraph)
        self._gesture_ended.connect(self._catch_up)

    def show_graph(
        self,
        shape: GraphShape,
        positions: Mapping[NodePath, tuple[float, float]] | None = None,
        direction: Direction = "down",
    ) -> None:
        """Shows another graph, fitted. Nodes that `positions` leaves out are arranged."""
        self._shape, self.direction, self._held_back = shape, direction, None
        self._closed.clear()
        self._wishes.clear()
        self._announce_move = False
        self._buttons.show()
        self._camera.fitted = True
        self._arrange_later(self._diagram(), {path: Point(*point) for path, point in (positions or {}).items()})

    def update_graph(self, shape: GraphShape) -> None:
        """Shows the same graph after an edit, keeping the view, the selection and the nodes' places."""
        self._held_back = shape if self._gesture else None
        if self._held_back:
            return
        renamed = renamed_nodes(self._shape, shape)
        known = dict(self._known if self._awaited else self._board.positions)
        known |= {new: known[old] for old, new in renamed.items() if old in known}
        self._closed = {renamed.get(path, path) for path in self._closed}
        if renamed.keys() & self._board.selection.nodes:
            self._to_select = [renamed.get(path, path) for path in self._board.selection.nodes]
        self._shape = shape
        self._redraw(known)

    def place_next(self, path: NodePath, spot: parts.Spot) -> None:
        """Says where a node goes in the next `update_graph`."""
        self._wishes[path] = spot

    def spot_in_mind(self) -> parts.Spot:
        """For a node that was not dragged: the selected edge, the context menu's place, or the selection's graph."""
        board, selected = self._board, self.selected_nodes()
        if len(board.selection.edges) == 1:
            return parts.spot_on(board, *board.selection.edges)
        if self._menu_point:
            return replace(parts.spot_at(board, self._menu_point), edge=None)
        return parts.Spot(selected[0][:-1] if selected else ())

    def spots_beside(self, paths: Collection[NodePath]) -> dict[NodePath, parts.Spot]:
        """For copies of those of the nodes that are in sight, in the same pattern."""
        boxes = {path: box for path in paths if (box := self._board.drawing.boxes.get(path))}
        step = Point(Box.around(boxes.values()).width + _COPY_GAP if boxes else 0, 0)
        return {
            path: parts.Spot(path[:-1], box.centre.plus(step).minus(self._board.origin(path[:-1])))
            for path, box in boxes.items()
        }

    def arrange(self, direction: Direction | None = None) -> None:
        """Arranges every node afresh. `nodes_moved` follows, since saved positions are then out of date."""
        if not self._board.drawing.boxes:
            # The arrangement of nothing would be saved over the user's own.
            return
        self.direction = direction or self.direction
        self._announce_move = self._camera.fitted = True
        self._arrange_later(self._diagram(), {})

    def toggle_subgraph(self, path: NodePath) -> None:
        """Closes an open subgraph into a card, or opens it again."""
        self._closed ^= {path}
        self._redraw({} if self._board.positions == self._as_arranged else self._board.positions)

    @property
    def is_arranging(self) -> bool:
        return self._awaited is not None

    def positions(self) -> dict[NodePath, Point]:
        # The board also remembers deleted nodes, so that undoing puts them back where they were.
        present = node_paths(self._shape)
        positions = self._known if self._awaited else self._board.positions
        return {path: point for path, point in positions.items() if path in present}

    def show_marks(self, marks: Marks) -> None:
        self._board.mark(marks)
        self._select(self._board.visible_selection())
        self._explain_lines()
        self.viewport().update()

    def show_locks(self, nodes: Mapping[NodePath, str], edges: Mapping[EdgeKey, str]) -> None:
        """Marks what cannot be edited, with the reason for each."""
        self._board.node_locks, self._board.edge_locks = nodes, edges
        self.viewport().update()

    def set_editable(self, editable: bool) -> None:
        """Turns connecting and dropping on or off. Nodes can be moved either way."""
        if editable != self._board.editable:
            self._cancel_gesture()
            self._board.editable = editable

    def set_stale(self, stale: bool) -> None:
        """Fades a graph that the code may no longer build."""
        self._board.stale = stale
        self.viewport().update()

    def select_nodes(self, paths: Collection[NodePath]) -> None:
        if self._awaited:
            self._to_select = paths
        elif len(paths) == 1:
            super().select_node(*paths)
        else:
            self._select(Selection.of_nodes(path for path in paths if path in self._board.drawing.cards))

    def select_node(self, path: NodePath) -> None:
        self.select_nodes([path])

    def select_edges(self, keys: Collection[EdgeKey]) -> None:
        self._select(Selection(edges=frozenset(key for key in keys if key in self._board.drawing.routes)))

    def save_picture(self, file: Path) -> None:
        save_picture(self._board, self._lettering, file)

    def selected_nodes(self) -> list[NodePath]:
        return sorted(self._board.selection.nodes)

    def selected_edges(self) -> list[EdgeKey]:
        return sorted(self._board.selection.edges)

    def node_centre(self, path: NodePath) -> QPoint:
        """In the viewport, like the next two. For an open subgraph, the middle of its header."""
        return self._camera.to_viewport(parts.grip(self._board, path))

    def port_centre(self, path: NodePath) -> QPoint:
        return self._camera.to_viewport(parts.out_port(self._board, path).point)

    def edge_centre(self, source: NodePath, target: NodePath) -> QPoint:
        return self._camera.to_viewport(parts.edge_centre(self._board.drawing.routes[source, target]))

    def edge_ends(self, source: NodePath, target: NodePath) -> list[QPoint]:
        return [self._camera.to_viewport(port.point) for port in self._board.drawing.routes[source, target].ports]

    def spot_centre(self, spot: parts.Spot) -> QPoint | None:
        return self._camera.to_viewport(self._board.origin(spot.graph).plus(spot.middle)) if spot.middle else None

    def fit(self) -> None:
        drawing = self._board.drawing
        if drawing.boxes:
            self._camera.fit(drawing.bounds, drawing.boxes.values(), box_of(QRectF(self._buttons.geometry())))

    def zoom_in(self) -> None:
        self._camera.zoom_to(self._camera.zoom * _ZOOM_STEP, self._camera.middle)

    def zoom_out(self) -> None:
        self._camera.zoom_to(self._camera.zoom / _ZOOM_STEP, self._camera.middle)

    def reset_zoom(self) -> None:
        self._camera.zoom_to(1, self._camera.middle)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._buttons.adjustSize()
        self._buttons.move(10, self.height() - self._buttons.height() - 8)
        self._minimap.move(self.width() - self._minimap.width() - 16, self.height() - self._minimap.height() - 16)
        if self._camera.fitted:
            self._refit()
        elif event.oldSize().isValid():
            # Otherwise opening the code could leave nothing but bare ground in view.
            middle = QPointF(event.oldSize().width() / 2, self._camera.middle.y())
            self._camera.pin(self._camera.to_scene(middle), self._camera.middle)

    def _refit(self) -> None:
        """Squeezed in beside the code, a selected node that can be read is of more use than a graph that cannot."""
        self.fit()
        selected = self._board.visible_selection().nodes
        if selected and self.width() < _NARROW and self._camera.zoom < _READABLE_ZOOM:
            self._camera.pin(parts.grip(self._board, min(selected)), self._camera.middle, _READABLE_ZOOM)
            self._camera.fitted = True

    def _diagram(self) -> Diagram:
        return diagram_of(self._shape, self._lettering.width, self._closed, self.direction)

    def _catch_up(self) -> None:
        if self._held_back:
            self.update_graph(self._held_back)

    def _redraw(self, known: Positions) -> None:
        diagram = self._diagram()
        wishes, self._wishes = self._wishes, {}
        for path, spot in wishes.items():
            if spot.middle and any(path in level.cards for level in diagram.levels()):
                known = place_near(diagram, known, path, spot.middle, spot.edge)
                self._announce_move = True
        if self._awaited or needs_arranging(diagram, known):
            self._arrange_later(diagram, known)
            return
        self._board.show(diagram, place(diagram, known))
        self._announce_drawing(refit=not self._camera.shows(self._board.drawing.bounds.grown(_ROOM_FOR_BADGES)))

    def _arrange_later(self, diagram: Diagram, known: Positions) -> None:
        self._cancel_gesture()
        self._known = known
        self._await(diagram)
        self._arranger.start(diagram, known)

    def _await(self, diagram: Diagram | None) -> None:
        self._awaited = diagram
        self._frozen = diagram is not None
        self._arrange_button.setText("Arranging…" if diagram else "Arrange")

    def _take_arrangement(self, arrangement: Arrangement) -> None:
        # One that was replaced may still have been on its way.
        if arrangement.diagram is self._awaited:
            self._await(None)
            self._as_arranged = {} if self._known else arrangement.positions
            self._board.show(arrangement.diagram, arrangement.positions, arrangement.drawing)
            self._announce_drawing(refit=True)

    def _announce_drawing(self, refit: bool) -> None:
        self._select(self._board.visible_selection())
        self._explain_lines()
        if refit and self._camera.fitted:
            self._refit()
        if self._to_select:
            self.select_nodes(self._to_select)
            self._to_select = ()
        self.viewport().update()
        if self._announce_move:
            self._announce_move = False
            self.nodes_moved.emit()
        self.arranged.emit()

    def _explain_lines(self) -> None:
        drawing = self._board.drawing
        has_inferred = any(route.link.style == "dotted" for route in drawing.routes.values())
        entries = ["┈┈ inferred"] * has_inferred + ["?  unknown targets"] * bool(drawing.stubs)
        self._legend.setText("     ".join(entries))
        self._buttons.adjustSize()

    def _show_zoom(self) -> None:
        zoom = self._camera.zoom
        self._zoom_button.setText(f"{zoom:.0%}" if zoom >= 0.01 else "<1%")


def _flat_button(text: str, name: str, action: Callable[[], None]) -> QPushButton:
    button = QPushButton(text)
    button.setFont(text_font(12))
    button.setProperty("role", "flat")
    button.setAccessibleName(name)
    button.setToolTip(name)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.clicked.connect(action)
    return button
