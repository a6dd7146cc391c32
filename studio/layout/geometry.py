"""Points, boxes and curves, in pixels at 100% zoom. y grows downwards."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple


class Point(NamedTuple):
    x: float
    y: float

    def plus(self, step: "Point", times: float = 1) -> "Point":
        return Point(self.x + step.x * times, self.y + step.y * times)

    def minus(self, other: "Point") -> "Point":
        return Point(self.x - other.x, self.y - other.y)

    def dot(self, other: "Point") -> float:
        return self.x * other.x + self.y * other.y

    def transposed(self) -> "Point":
        return Point(self.y, self.x)

    def unit(self) -> "Point":
        length = math.hypot(*self) or 1
        return Point(self.x / length, self.y / length)


ORIGIN = Point(0, 0)


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @staticmethod
    def centred(centre: Point, width: float, height: float) -> "Box":
        return Box(centre.x - width / 2, centre.y - height / 2, centre.x + width / 2, centre.y + height / 2)

    @staticmethod
    def around(boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return Box(min(lefts), min(tops), max(rights), max(bottoms))

    @staticmethod
    def spanning(points: Iterable[Point]) -> "Box":
        xs, ys = zip(*points, strict=True)
        return Box(min(xs), min(ys), max(xs), max(ys))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> Point:
        return Point((self.left + self.right) / 2, (self.top + self.bottom) / 2)

    def moved(self, step: Point) -> "Box":
        return Box(self.left + step.x, self.top + step.y, self.right + step.x, self.bottom + step.y)

    def transposed(self) -> "Box":
        """Mirrored in the diagonal, which turns left-to-right into top-down, and back."""
        return Box(self.top, self.left, self.bottom, self.right)

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def holds(self, point: Point) -> bool:
        return self.left <= point.x <= self.right and self.top <= point.y <= self.bottom

    def overlaps(self, other: "Box") -> bool:
        return (
            self.left < other.right and other.left < self.right and self.top < other.bottom and other.top < self.bottom
        )

    def entry(self, start: Point, end: Point) -> float | None:
        """How far along the line, from 0 to 1, it enters the box; None if it misses."""
        enters, leaves = 0.0, 1.0
        for origin, step, low, high in (
            (start.x, end.x - start.x, self.left, self.right),
            (start.y, end.y - start.y, self.top, self.bottom),
        ):
            if step:
                near, far = (low, high) if step > 0 else (high, low)
                enters, leaves = max(enters, (near - origin) / step), min(leaves, (far - origin) / step)
            elif not low < origin < high:
                return None
        return enters if enters < leaves else None


class Curve(NamedTuple):
    """A cubic Bézier curve."""

    start: Point
    start_handle: Point
    end_handle: Point
    end: Point

    @staticmethod
    def line(start: Point, end: Point) -> "Curve":
        return Curve(start, start, end, end)

    def at(self, t: float) -> Point:
        a, b, c, d = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3
        (x0, y0), (x1, y1), (x2, y2), (x3, y3) = self
        return Point(a * x0 + b * x1 + c * x2 + d * x3, a * y0 + b * y1 + c * y2 + d * y3)

    def flattened(self) -> list[Point]:
        if self.start == self.start_handle or self.start.x == self.start_handle.x == self.end_handle.x == self.end.x:
            return [self.start, self.end]
        pieces = min(6 + int(math.dist(self.start, self.end) / 40), 32)
        return [self.at(piece / pieces) for piece in range(pieces + 1)]


def point_along(line: Sequence[Point], share: float) -> Point:
    """The point of a polyline that lies `share` of the way along it."""
    lengths = [math.dist(start, end) for start, end in pairwise(line)]
    remaining = share * sum(lengths)
    for (start, end), length in zip(pairwise(line), lengths, strict=True):
        if remaining < length:
            return start.plus(end.minus(start), remaining / length)
        remaining -= length
    return line[-1]


def distance_to(line: Sequence[Point], point: Point) -> float:
    """The distance from a point to the nearest part of a polyline."""

    def nearest(start: Point, end: Point) -> Point:
        step = end.minus(start)
        return start.plus(step, min(max(point.minus(start).dot(step) / (step.dot(step) or 1), 0), 1))

    return min(math.dist(point, nearest(start, end)) for start, end in pairwise(line))
