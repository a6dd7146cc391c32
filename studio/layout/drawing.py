"""Derives everything that is painted from the nodes' positions: boxes, frames, edges and labels."""

import math
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from engine.worker.protocol.shape import NodePath
from studio.layout.diagram import LABEL_HEIGHT, Card, Diagram, EdgeKey, Link
from studio.layout.geometry import ORIGIN, Box, Curve, Point, point_along
from studio.layout.obstacles import Obstacles, nearest_free
from studio.layout.ports import Approach, choose_approaches, spread_ports
from studio.layout.routing import CLEARANCE, EdgeRouter, Port, direct_route

FRAME_HEADER = 26
_FRAME_PADDING = Point(18, 8)
_LABEL_SHARES = (0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74, 0.18, 0.82)
_WIDE_FAN = 4
_MOST_SEPARATE_CHANGES = 24

Hurry = Callable[[], bool]
"""Says when time is up. The edges that remain are then drawn directly, and routed in a later drawing."""


@dataclass(frozen=True)
class Route:
    link: Link
    approaches: tuple[Approach, Approach]
    ports: tuple[Port, Port]
    curves: tuple[Curve, ...]
    hurried: bool
    label: Box | None = None

    @cached_property
    def line(self) -> list[Point]:
        return [self.curves[0].start, *(point for curve in self.curves for point in curve.flattened()[1:])]

    @cached_property
    def bounds(self) -> Box:
        line = Box.spanning(self.line).grown(CLEARANCE)
        return Box.around((line, self.label)) if self.label else line


@dataclass(frozen=True)
class Stub:
    """The short edge to a question mark, from a router whose targets are unknown."""

    curve: Curve
    mark: Box


@dataclass(frozen=True)
class Drawing:
    """In scene coordinates. `cards` lists a frame before what it holds, which is the order to paint in."""

    cards: dict[NodePath, Card] = field(default_factory=dict)
    boxes: dict[NodePath, Box] = field(default_factory=dict)
    routes: dict[EdgeKey, Route] = field(default_factory=dict)
    stubs: dict[NodePath, Stub] = field(default_factory=dict)

    @cached_property
    def bounds(self) -> Box:
        routes = (route.bounds for route in self.routes.values())
        return Box.around((*self.boxes.values(), *routes, *(stub.mark for stub in self.stubs.values())))

    def cards_in(self, area: Box) -> list[NodePath]:
        return [path for path, box in self.boxes.items() if box.overlaps(area)]

    def routes_in(self, area: Box) -> list[tuple[EdgeKey, Route]]:
        return [(key, route) for key, route in self.routes.items() if route.bounds.overlaps(area)]

    def overlaid(self, part: "Drawing") -> "Drawing":
        return Drawing(
            self.cards | part.cards, self.boxes | part.boxes, self.routes | part.routes, self.stubs | part.stubs
        )


def within(seconds: float) -> Hurry:
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() > deadline


def draw(
    diagram: Diagram, positions: Mapping[NodePath, Point], previous: Drawing | None = None, hurry: Hurry = lambda: False
) -> Drawing:
    """Keeps each route of `previous` that no change has come near."""
    return _draw_level(diagram, positions, ORIGIN, previous or Drawing(), hurry)


def frame_box(card: Card, positions: Mapping[NodePath, Point]) -> Box:
    """The frame of an open subgraph, relative to its position."""
    assert card.inside
    return _frame_around(draw(card.inside, positions, hurry=within(0.2)), card)


def _frame_around(inside: Drawing, card: Card) -> Box:
    left, top, right, bottom = inside.bounds
    padding = max(_FRAME_PADDING.x, (card.width - (right - left)) / 2)
    return Box(*map(round, (left - padding, top - FRAME_HEADER, right + padding, bottom + _FRAME_PADDING.y)))


def _draw_level(
    diagram: Diagram, positions: Mapping[NodePath, Point], origin: Point, previous: Drawing, hurry: Hurry
) -> Drawing:
    boxes = {}
    insides = []
    for path, card in diagram.cards.items():
        position = origin.plus(positions[path])
        if card.inside:
            insides.append(_draw_level(card.inside, positions, position, previous, hurry))
            boxes[path] = _frame_around(insides[-1], card)
        else:
            boxes[path] = card.box.moved(position)
    stubs = {path: _stub(boxes[path]) for path, card in diagram.cards.items() if card.targets_unknown}
    drawing = Drawing(dict(diagram.cards), boxes, _routes(diagram, boxes, stubs, previous, hurry), stubs)
    for inside in insides:
        drawing.cards.update(inside.cards)
        drawing.boxes.update(inside.boxes)
        drawing.routes.update(inside.routes)
        drawing.stubs.update(inside.stubs)
    return drawing


def _stub(box: Box) -> Stub:
    start = Point(box.right - 20, box.bottom)
    end = start.plus(Point(22, 26))
    return Stub(Curve(start, start.plus(Point(0, 16)), end.plus(Point(-12, 0)), end), Box.centred(end, 20, 20))


def _routes(
    diagram: Diagram, boxes: dict[NodePath, Box], stubs: dict[NodePath, Stub], previous: Drawing, hurry: Hurry
) -> dict[EdgeKey, Route]:
    cards = Obstacles(box.grown(CLEARANCE) for box in boxes.values())
    settled = _undisturbed(diagram, boxes, previous)
    approaches = {
        key: settled[key].approaches
        if key in settled
        else choose_approaches(boxes[key[0]], boxes[key[1]], key[::-1] in diagram.links, cards, diagram.direction)
        for key in diagram.links
    }
    ports = spread_ports(approaches, boxes, {key for key, link in diagram.links.items() if link.joins})
    routes = {key: old for key, old in settled.items() if old.ports == (ports[key, 0], ports[key, 1])}
    router = EdgeRouter(cards)
    labels = Obstacles(stub.mark for stub in stubs.values())
    for route in routes.values():
        router.keep_clear_of(route.curves)
        if route.label:
            labels.add(route.label)

    fan_sizes = Counter(source for source, _ in diagram.links)
    # Short edges first: they get the inner lanes, and have the fewest places for a label.
    pending = [key for key in diagram.links if key not in routes or routes[key].hurried]
    for key in sorted(pending, key=lambda key: math.dist(ports[key, 0].point, ports[key, 1].point)):
        hurried = hurry()
        if hurried and key in routes:
            continue
        ends = ports[key, 0], ports[key, 1]
        curves = direct_route(*ends) if hurried else router.route(*ends)
        route = Route(diagram.links[key], approaches[key], ends, curves, hurried)
        if route.link.label:
            route = replace(route, label=_place_label(route, fan_sizes[key[0]] > _WIDE_FAN, cards, labels))
        routes[key] = route
    return routes


def _undisturbed(diagram: Diagram, boxes: dict[NodePath, Box], previous: Drawing) -> dict[EdgeKey, Route]:
    """The earlier routes that lie away from every box that came, went or moved."""
    before = {box for path, box in previous.boxes.items() if path[:-1] == diagram.path}
    changes = [box.grown(40) for box in before.symmetric_difference(boxes.values())]
    if len(changes) > _MOST_SEPARATE_CHANGES:
        changes = [Box.around(changes)]
    return {
        key: route
        for key, link in diagram.links.items()
        if (route := previous.routes.get(key))
        and (route.link is link or route.link == link)
        and not any(map(route.bounds.overlaps, changes))
    }


def _place_label(route: Route, in_fan: bool, cards: Obstacles, labels: Obstacles) -> Box:
    """On the edge, as near its middle as there is room; failing that, as near the edge as there is room."""
    width = route.link.label_width
    # The edges of a fan run close together until they near their targets.
    shares = (0.88, 0.76, *_LABEL_SHARES) if in_fan else _LABEL_SHARES
    spots = [Box.centred(point_along(route.line, share), width, LABEL_HEIGHT) for share in shares]
    if route.link.source == route.link.target:
        # A self-loop is smaller than its label, which would hide it.
        spots = [spots[0].moved(Point(math.copysign(width / 2, route.ports[0].outwards.x), 0))]

    def is_free(box: Box) -> bool:
        return not cards.within(box) and not labels.within(box.grown(2))

    label = next(filter(is_free, spots), None) or nearest_free(spots[0], Point(14, 11), is_free)
    labels.add(label)
    return label
