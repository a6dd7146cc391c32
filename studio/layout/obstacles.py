"""Boxes filed in a grid, so that asking what is in the way costs the same in a graph of any size."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import count, product

from studio.layout.geometry import Box, Point

_CELL = 256


class Obstacles:
    def __init__(self, boxes: Iterable[Box] = ()) -> None:
        self._cells: dict[tuple[int, int], list[Box]] = {}
        for box in boxes:
            self.add(box)

    def add(self, box: Box) -> None:
        for cell in _cells_under(box):
            self._cells.setdefault(cell, []).append(box)

    def within(self, area: Box) -> set[Box]:
        return {box for cell in _cells_under(area) for box in self._cells.get(cell, ()) if box.overlaps(area)}

    def cover(self, point: Point) -> bool:
        return bool(self.within(Box(*point, *point)))

    def first_between(self, start: Point, end: Point) -> Box | None:
        """The first box that a straight line runs into."""
        pieces = int(math.dist(start, end) // _CELL) + 1
        step = end.minus(start)
        near = start
        for piece in range(1, pieces + 1):
            far = start.plus(step, piece / pieces)
            area = Box(min(near.x, far.x), min(near.y, far.y), max(near.x, far.x), max(near.y, far.y))
            if hits := [(entry, box) for box in self.within(area) if (entry := box.entry(near, far)) is not None]:
                return min(hits)[1]
            near = far
        return None


def nearest_free(box: Box, stride: Point, is_free: Callable[[Box], bool]) -> Box:
    """Moves a box by as few strides as it takes."""
    return next(filter(is_free, (box.moved(Point(across * stride.x, down * stride.y)) for across, down in _spiral())))


def _cells_under(box: Box) -> Iterator[tuple[int, int]]:
    left, top, right, bottom = box
    return product(
        range(int(left // _CELL), int(right // _CELL) + 1), range(int(top // _CELL), int(bottom // _CELL) + 1)
    )


def _spiral() -> Iterator[tuple[int, int]]:
    """Every grid step, nearest first, and sideways before up or down."""
    for distance in count():
        for across in range(distance, -1, -1):
            yield from dict.fromkeys(product((across, -across), (distance - across, across - distance)))
