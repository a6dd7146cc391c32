"""Aims the camera for a person who has not: at the whole graph if that can be read, and else at what matters."""

from engine.worker.protocol.shape import NodePath
from studio.layout.geometry import Box
from studio.ui.canvas.board import Board
from studio.ui.canvas.camera import Camera

_ZOOMS = 0.6, 0.8
"""The least at which a graph is shown whole, and that at which a part of it is shown instead."""
_ZOOMS_BESIDE_CODE = 0.42, 0.6
_NARROW = 400
_ROOM_FOR_BADGES = 8


class Framing:
    def __init__(self, board: Board, camera: Camera) -> None:
        self._board, self._camera = board, camera
        self._wants_whole = self._is_whole = False
        self._followed: NodePath | None = None

    def take_over(self, *, whole: bool) -> None:
        """Until the person next pans or zooms. The `whole` graph is shown however small that makes it."""
        self._wants_whole, self._camera.is_framed = whole, True

    def reframe(self) -> None:
        board, camera = self._board, self._camera
        if not (camera.is_framed and board.drawing.boxes):
            return
        camera.fit(board.drawing.bounds, board.drawing.boxes.values())
        least, zoom = _ZOOMS_BESIDE_CODE if camera.view.width < _NARROW else _ZOOMS
        self._is_whole = self._wants_whole or camera.zoom >= least
        if not self._is_whole:
            subject = self._box(min(board.selection.nodes, default=self._followed)) or self._box(board.diagram.start)
            camera.look_at(subject or board.drawing.bounds, board.drawing.bounds, zoom)
        camera.is_framed = True

    def follow_edit(self) -> None:
        """A graph that was whole stays so. In a view of a part, nothing moves under the person's hands."""
        if self._is_whole and not self._camera.shows(self._board.drawing.bounds.grown(_ROOM_FOR_BADGES)):
            self.reframe()

    def reveal(self, box: Box) -> None:
        camera, was_framed = self._camera, self._camera.is_framed
        if not camera.shows(box) or camera.is_covered(box):
            camera.look_at(box, self._board.drawing.bounds, camera.zoom)
            camera.is_framed = was_framed

    def follow_run(self) -> None:
        """Keeps the place of the run in view, unless the person has panned away from where it last was."""
        before, self._followed = self._followed, self._board.marks.place_of_run
        if self._followed != before and (box := self._box(self._followed)):
            last = self._box(before)
            if self._camera.is_framed or not last or last.overlaps(self._camera.area):
                self.reveal(box)

    def _box(self, path: NodePath | None) -> Box | None:
        return self._board.drawing.boxes.get(self._board.stand_in(path)) if path else None
