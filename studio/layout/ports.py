"""Chooses where each edge meets its two cards."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from itertools import pairwise
from typing import Literal, NamedTuple

from engine.worker.protocol.shape import NodePath
from studio.layout.diagram import CARD_HEIGHT, Direction, EdgeKey
from studio.layout.geometry import Box, Point
from studio.layout.obstacles import Obstacles
from studio.layout.routing import Port, direct_route, is_clear

Side = Literal["top", "bottom", "left", "right"]

_LEAST_GAP = 20
_GAP_TO_CROSS = 80
"""An edge that goes back up crosses a gap this wide, rather than loop round the far side."""
_SPACING = 22
_TWO_WAY_LEAN = 90
_OPPOSITE: dict[Side, Side] = {"left": "right", "right": "left"}
_TRANSPOSED: dict[Side, Side] = {"top": "left", "left": "top", "bottom": "right", "right": "bottom"}

_Crowd = Callable[[Box], int]
"""Says how many cards are in an area."""


class Approach(NamedTuple):
    """The side that an edge uses, and how far along that side it would like to be from the middle."""

    side: Side
    lean: float


def choose_approaches(
    source: Box, target: Box, two_way: bool, cards: Obstacles, direction: Direction
) -> tuple[Approach, Approach]:
    """The most natural pair of sides between which one curve is clear, or else the most natural pair."""

    def gives_clear_curve(sides: tuple[Side, Side]) -> bool:
        return is_clear(direct_route(_port(source, sides[0], 0), _port(target, sides[1], 0))[1], cards)

    if direction == "down":
        choices = _sides_by_preference(source, target, two_way, lambda area: len(cards.within(area)))
    else:
        as_if_down = _sides_by_preference(
            source.transposed(), target.transposed(), two_way, lambda area: len(cards.within(area.transposed()))
        )
        choices = [(_TRANSPOSED[first], _TRANSPOSED[second]) for first, second in as_if_down]
    first, second = next(filter(gives_clear_curve, choices), choices[0]) if len(choices) > 1 else choices[0]
    across, down = target.centre.x - source.centre.x, target.top - source.top
    if source == target:
        return Approach(first, 1), Approach(second, -1)
    if first == second:
        # The nearer the other end, the nearer to it the port, so that loops nest and do not cross.
        nearness = 1e4 / ((down if first in _OPPOSITE else across) or 1)
        return Approach(first, nearness), Approach(second, -nearness)
    # The two edges of a pair each keep to their own side of the way.
    lane = {"bottom": -_TWO_WAY_LEAN, "top": _TWO_WAY_LEAN, "right": -1, "left": 1}[first] * two_way
    leans = {"top": across, "bottom": across, "left": down, "right": down}
    return Approach(first, lane + leans[first]), Approach(second, lane - leans[second])


def _sides_by_preference(source: Box, target: Box, two_way: bool, crowd: _Crowd) -> list[tuple[Side, Side]]:
    towards: Side = "right" if target.centre.x >= source.centre.x else "left"
    away = _OPPOSITE[towards]
    if target.top - source.bottom >= _LEAST_GAP:
        choices: list[tuple[Side, Side]] = [("bottom", "top")]
        if not source.left - 2 * _LEAST_GAP < target.centre.x < source.right + 2 * _LEAST_GAP:
            choices += [(towards, "top"), ("bottom", away)]
        return [*choices, (towards, towards), (away, away)]
    above = source.top - target.bottom >= _LEAST_GAP
    gap = max(target.left - source.right, source.left - target.right)
    apart = gap >= _LEAST_GAP
    if apart and not above:
        return [(towards, away), ("bottom", "bottom"), ("top", "top")]
    side = _freer_side(source, target, crowd)
    loops = [(side, side), (_OPPOSITE[side], _OPPOSITE[side])]
    if above and two_way:
        return [("top", "bottom"), *loops]
    if above and gap >= _GAP_TO_CROSS:
        return [("top", away), (towards, away), *loops]
    if above:
        return [("top", away), *loops, (towards, away)] if apart else loops
    return [("bottom", away), (towards, "top"), *loops] if target.top > source.bottom else loops


def _freer_side(source: Box, target: Box, crowd: _Crowd) -> Side:
    """The side on which an edge that goes back up meets fewer cards."""
    both = Box.around((source, target))
    on_left = crowd(Box(both.left - 160, both.top, max(source.left, target.left) - 10, both.bottom))
    on_right = crowd(Box(min(source.right, target.right) + 10, both.top, both.right + 160, both.bottom))
    # From a column of its own, the edge would cross whatever else leaves the target. That is worse than one card.
    is_aside = abs(source.centre.x - target.centre.x) > _GAP_TO_CROSS
    if abs(on_left - on_right) <= is_aside:
        return "left" if source.centre.x < target.centre.x - 1 else "right"
    return "left" if on_left < on_right else "right"


def spread_ports(
    approaches: Mapping[EdgeKey, tuple[Approach, Approach]], boxes: Mapping[NodePath, Box], joins: Collection[EdgeKey]
) -> dict[tuple[EdgeKey, int], Port]:
    """The port of each edge's source (0) and target (1). Those on one side are kept apart, but a join's meet."""
    sharing: dict[tuple[NodePath, Side], list[tuple[float, list[tuple[EdgeKey, int]]]]] = defaultdict(list)
    meeting: dict[tuple[NodePath, Side], list[tuple[EdgeKey, int]]] = defaultdict(list)
    for key, ends in approaches.items():
        for end, (side, lean) in enumerate(ends):
            if end and key in joins:
                meeting[key[end], side].append((key, end))
            else:
                sharing[key[end], side].append((lean, [(key, end)]))
    for where, users in meeting.items():
        sharing[where].append((0, users))
    ports = {}
    for (path, side), group in sharing.items():
        group.sort()
        box = boxes[path]
        offsets = _offsets([lean for lean, _ in group], box, side) if len(group) > 1 else [0.0]
        for (_, users), offset in zip(group, offsets, strict=True):
            port = _port(box, side, offset)
            for user in users:
                ports[user] = port
    return ports


def _offsets(leans: list[float], box: Box, side: Side) -> list[float]:
    if side in ("left", "right"):
        reach = min(box.height, CARD_HEIGHT) / 2 - 8
    else:
        reach = box.width / 2 - 14
        limit = min(reach, 12 + 12 * len(leans))
        wishes = [round(min(max(lean / 4, -limit), limit)) for lean in leans]
        if all(right - left >= 14 for left, right in pairwise(wishes)):
            return list(wishes)
    spacing = min(_SPACING, 2 * reach / (len(leans) - 1))
    return [(index - (len(leans) - 1) / 2) * spacing for index in range(len(leans))]


def _port(box: Box, side: Side, offset: float) -> Port:
    if side == "top":
        return Port(Point((box.left + box.right) / 2 + offset, box.top), Point(0, -1))
    if side == "bottom":
        return Port(Point((box.left + box.right) / 2 + offset, box.bottom), Point(0, 1))
    # Splayed, so that the two edges of a tight loop bow away from each other.
    splay = min(max(offset / _SPACING, -0.5), 0.5)
    y = box.top + min(box.height, CARD_HEIGHT) / 2 + offset
    x, outwards = (box.left, -1) if side == "left" else (box.right, 1)
    return Port(Point(x, y), Point(outwards, splay).unit())
