"""Draws a smooth curve between two ports that crosses no card.

Most edges are a single curve. Where that would cross a card, an A* search finds a chain of straight lines round the
corners of the cards in the way, and each line is then bent as far as it can be without touching one. A line is a curve
with no bend, so the smoothing cannot fail.
"""

import heapq
import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from studio.layout.geometry import ORIGIN, Box, Curve, Point
from studio.layout.obstacles import Obstacles

CLEARANCE = 7
"""How near an edge may come to a card."""
ARROW_LENGTH = 9

_CORNER_ROOM = Point(20, 8)
_LANE = Point(14, 4)
_LANES = 5
_SEARCH_STEPS = 4000
# Overrating the distance left makes the search head for its goal, at the cost of a slightly longer way.
_GREED = 1.2


class Port(NamedTuple):
    point: Point
    outwards: Point


class EdgeRouter:
    def __init__(self, cards: Obstacles) -> None:
        """`cards` are already grown by `CLEARANCE`."""
        self._cards = cards
        self._used_corners: set[Point] = set()

    def keep_clear_of(self, curves: tuple[Curve, ...]) -> None:
        """Makes later edges take another lane at the corners that these curves go round."""
        self._used_corners.update(curve.start for curve in curves[2:-1])

    def route(self, source: Port, target: Port) -> tuple[Curve, ...]:
        direct = direct_route(source, target)
        if is_clear(direct[1], self._cards):
            return direct
        points = self._search(direct[1].start, direct[1].end)
        if not points:
            return direct
        headings = [source.outwards, *map(_heading, points, points[1:], points[2:]), ORIGIN.minus(target.outwards)]
        bent = (self._bend(*ends, *turns) for ends, turns in zip(pairwise(points), pairwise(headings), strict=True))
        curves = (direct[0], *bent, direct[-1])
        self.keep_clear_of(curves)
        return curves

    def _bend(self, start: Point, end: Point, leaving: Point, arriving: Point) -> Curve:
        curves = (_curve(start, end, leaving, arriving, slack) for slack in (1, 0.6, 0.35, 0.15))
        return next((curve for curve in curves if is_clear(curve, self._cards)), Curve.line(start, end))

    def _search(self, start: Point, goal: Point) -> list[Point] | None:
        """A line is tested only when it is the best one left; a card that blocks it offers its corners instead."""
        if self._cards.cover(start) or self._cards.cover(goal):
            return None
        came_from = {start: start}
        travelled = {start: 0.0}
        queue = [(0.0, start, goal)]
        tried: set[tuple[Point, Box]] = set()

        def offer(here: Point, there: Point) -> None:
            estimate = travelled[here] + math.dist(here, there) + _GREED * math.dist(there, goal)
            heapq.heappush(queue, (estimate, here, there))

        while queue and len(tried) < _SEARCH_STEPS and goal not in came_from:
            _, here, there = heapq.heappop(queue)
            if there in came_from:
                continue
            blocker = self._cards.first_between(here, there)
            if not blocker:
                came_from[there] = here
                travelled[there] = travelled[here] + math.dist(here, there)
                offer(there, goal)
            elif (here, blocker) not in tried:
                tried.add((here, blocker))
                for corner in self._corners(blocker):
                    offer(here, corner)
        if goal not in came_from:
            return None
        points = [goal]
        while points[-1] != start:
            points.append(came_from[points[-1]])
        return self._without_needless_turns(points[::-1])

    def _corners(self, card: Box) -> Iterator[Point]:
        for x, across in ((card.left, -1), (card.right, 1)):
            for y, down in ((card.top, -1), (card.bottom, 1)):
                corner = Point(x + across * _CORNER_ROOM.x, y + down * _CORNER_ROOM.y)
                for _ in range(_LANES):
                    if corner not in self._used_corners:
                        break
                    corner = Point(corner.x + across * _LANE.x, corner.y + down * _LANE.y)
                yield Point(x + across, y + down) if self._cards.cover(corner) else corner

    def _without_needless_turns(self, points: list[Point]) -> list[Point]:
        kept = [points[0]]
        for point, following in pairwise(points[1:]):
            if point.x == kept[-1].x != following.x or self._cards.first_between(kept[-1], following):
                kept.append(point)
        return [*kept, points[-1]]


def direct_route(source: Port, target: Port) -> tuple[Curve, Curve, Curve]:
    """One curve, whatever it crosses, between two short straight ends. The last is the arrowhead's."""
    start, end = (port.point.plus(port.outwards, ARROW_LENGTH) for port in (source, target))
    middle = _curve(start, end, source.outwards, ORIGIN.minus(target.outwards), 1)
    return Curve.line(source.point, start), middle, Curve.line(end, target.point)


def is_clear(curve: Curve, cards: Obstacles) -> bool:
    return not any(cards.first_between(*line) for line in pairwise(curve.flattened()))


def _heading(before: Point, corner: Point, after: Point) -> Point:
    """Straight down (or up) past a card where the edge goes on that way, and otherwise halfway through the turn."""
    arriving, leaving = corner.minus(before).unit(), after.minus(corner).unit()
    gentle = min(abs(corner.y - before.y), abs(after.y - corner.y)) > 30
    if gentle and arriving.y * leaving.y > 0 and max(abs(arriving.y), abs(leaving.y)) > 0.95:
        return Point(0, math.copysign(1, leaving.y))
    return arriving.plus(leaving).unit()


def _curve(start: Point, end: Point, leaving: Point, arriving: Point, slack: float) -> Curve:
    step = end.minus(start)
    length = math.hypot(*step)

    def handle(heading: Point) -> float:
        ahead = step.dot(heading)
        if leaving == arriving and ahead > 0:
            return 0.55 * ahead
        if leaving.dot(arriving) < -0.5:
            return min(34 + 0.14 * length, 120) + 0.6 * max(ahead, 0)
        return min(0.36 * length, max(0.55 * ahead, 30))

    return Curve(
        start, start.plus(leaving, slack * handle(leaving)), end.plus(arriving, -slack * handle(arriving)), end
    )
