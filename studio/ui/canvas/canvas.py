"""The canvas as the window sees it: it is told what to show, and asked what is selected and where things are."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QPoint, QPointF, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from engine.worker.protocol.shape import GraphShape, NodePath
from studio.layout.diagram import Direction, EdgeKey
from studio.layout.geometry import Box, Point
from studio.layout.succession import renamed_nodes
from studio.ui.canvas import parts
from studio.ui.canvas.board import Selection
from studio.ui.canvas.board_view import BoardView
from studio.ui.canvas.controls import Controls
from studio.ui.canvas.framing import Framing
from studio.ui.canvas.marks import Marks
from studio.ui.canvas.minimap import Minimap
from studio.ui.canvas.picture import take_picture
from studio.ui.canvas.placement import Placement

_ZOOM_STEP = 1.25
_COPY_GAP = 40


class Canvas(BoardView):
    arranged = Signal()
    """The graph last given is drawn."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._held_back: GraphShape | None = None
        """An update that came in the middle of a gesture, which it would have spoilt."""
        self._to_select: Collection[NodePath] = ()
        self._placement = Placement(self._board, self._lettering.width, self)
        self._controls = Controls(self, self.fit, self.arrange, self.reset_zoom)
        self._framing = Framing(self._board, self._camera)
        self._minimap = Minimap(self._board, self._camera, self._overview, self)
        self.keep_clear_of(self._controls)
        self.setAccessibleName("Graph")
        self._placement.postponed.connect(self._freeze)
        self._placement.drawn.connect(self._announce_drawing)
        self._camera.changed.connect(self._show_zoom)
        for change in (self._camera.changed, self.arranged, self.nodes_moved):
            change.connect(self._minimap.show_if_useful)
        self.fold_toggled.connect(self._placement.toggle_subgraph)
        self._stepped_to.connect(self.select_node)
        self._gesture_ended.connect(self._catch_up)

    @property
    def shape(self) -> GraphShape:
        return self._held_back or self._placement.shape

    @property
    def direction(self) -> Direction:
        return self._placement.direction

    @property
    def is_arranging(self) -> bool:
        return self._placement.is_arranging

    def positions(self) -> dict[NodePath, Point]:
        return self._placement.positions()

    def show_graph(
        self,
        shape: GraphShape,
        positions: Mapping[NodePath, tuple[float, float]] | None = None,
        direction: Direction = "down",
    ) -> None:
        """Shows another graph. Nodes that `positions` leaves out are arranged."""
        self._held_back = None
        self._framing.take_over(whole=False)
        self._placement.show(shape, {path: Point(*point) for path, point in (positions or {}).items()}, direction)

    def update_graph(self, shape: GraphShape) -> None:
        """Shows the same graph after an edit, keeping the view, the selection and the nodes' places."""
        self._held_back = shape if self._gesture else None
        if self._held_back:
            return
        renamed = renamed_nodes(self._placement.shape, shape)
        if renamed.keys() & self._board.selection.nodes:
            self._to_select = [renamed.get(path, path) for path in self._board.selection.nodes]
        self._placement.update(shape, renamed)

    def arrange(self, direction: Direction | None = None) -> None:
        """Arranges every node afresh. `nodes_moved` follows, since saved positions are then out of date."""
        # The arrangement of nothing would be saved over the user's own.
        if self._board.drawing.boxes:
            self._framing.take_over(whole=False)
            self._placement.arrange(direction)

    def place_next(self, path: NodePath, spot: parts.Spot) -> None:
        """Says where a node goes in the next `update_graph`."""
        self._placement.wishes[path] = spot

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

    def show_marks(self, marks: Marks) -> None:
        self._board.mark(marks)
        self._select(self._board.visible_selection())
        self._controls.explain_lines(self._board.drawing)
        if not self._gesture:
            self._framing.follow_run()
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
        """One node alone is scrolled to, or else the closed subgraph that hides it."""
        boxes = self._board.drawing.boxes
        if self.is_arranging:
            self._to_select = paths
        elif len(paths) != 1:
            self._select(Selection.of_nodes(path for path in paths if path in boxes))
        elif (path := self._board.stand_in(*paths)) in boxes:
            self._select(Selection.of_nodes([path]))
            self._framing.reveal(boxes[path])

    def select_node(self, path: NodePath) -> None:
        self.select_nodes([path])

    def select_edges(self, keys: Collection[EdgeKey]) -> None:
        self._select(Selection(edges=frozenset(key for key in keys if key in self._board.drawing.routes)))

    def take_picture(self, file: Path) -> Callable[[], None]:
        return take_picture(self._board, self._lettering, file)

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

    def keep_clear_of(self, cover: QWidget) -> None:
        """For a widget that lies over the top or the bottom, in the same coordinates."""
        self._camera.covers.append(cover)

    def fit(self) -> None:
        self._framing.take_over(whole=True)
        self._framing.reframe()

    def zoom_in(self) -> None:
        self._camera.zoom_to(self._camera.zoom * _ZOOM_STEP, self._camera.middle)

    def zoom_out(self) -> None:
        self._camera.zoom_to(self._camera.zoom / _ZOOM_STEP, self._camera.middle)

    def reset_zoom(self) -> None:
        self._camera.zoom_to(1, self._camera.middle)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._controls.adjustSize()
        self._controls.move(10, self.height() - self._controls.height() - 8)
        self._minimap.move(self.width() - self._minimap.width() - 10, self.height() - self._minimap.height() - 10)
        if self._camera.is_framed:
            self._framing.reframe()
        elif event.oldSize().isValid():
            # Otherwise opening the code could leave nothing but bare ground in view.
            middle = QPointF(event.oldSize().width() / 2, self._camera.middle.y())
            self._camera.pin(self._camera.to_scene(middle), self._camera.middle)

    def _catch_up(self) -> None:
        if self._held_back:
            self.update_graph(self._held_back)

    def _freeze(self) -> None:
        self._frozen = True
        self._cancel_gesture()
        self._controls.show_arranging(True)

    def _announce_drawing(self, is_arranged: bool, has_moved: bool) -> None:
        self._frozen = False
        self._select(self._board.visible_selection())
        self._controls.show_arranging(False)
        self._controls.explain_lines(self._board.drawing)
        if is_arranged:
            self._framing.reframe()
        else:
            self._framing.follow_edit()
        if self._to_select:
            self.select_nodes(self._to_select)
            self._to_select = ()
        self.viewport().update()
        if has_moved:
            self.nodes_moved.emit()
        self.arranged.emit()

    def _show_zoom(self) -> None:
        self._controls.show_zoom(self._camera.zoom)
