"""Paints cards, frames, edges and labels in full."""

from dataclasses import dataclass

from PySide6.QtGui import QPainter, QPen

from engine.worker.protocol.shape import NodePath
from studio.layout.diagram import CARD_PADDING, NAME, QUIET, Card, EdgeKey, TextStyle
from studio.layout.drawing import Route, Stub
from studio.layout.geometry import Box, Curve, Point
from studio.layout.routing import ARROW_LENGTH
from studio.palette import Palette
from studio.printable import one_line
from studio.ui.canvas import ink, parts
from studio.ui.canvas.board import Board
from studio.ui.canvas.lettering import Lettering
from studio.ui.canvas.marks import Tag

CORNER_RADIUS = 9
_SMALL_BOLD = TextStyle(11, bold=True)
_TAG = TextStyle(10, bold=True)
_FRAME_TITLE = TextStyle(12, bold=True)
_QUIET_LINE = 33
_LARGEST_NAME = 23
_FOLD_WIDTH = 12
_CROWD = 60


@dataclass(frozen=True)
class DetailPainter:
    painter: QPainter
    board: Board
    palette: Palette
    lettering: Lettering
    names_only: bool = False
    """From afar, the small print gives its room to the names."""

    def paint(self, paths: list[NodePath], area: Box) -> None:
        drawing, board = self.board.drawing, self.board
        routes = drawing.routes_in(area)
        routes.sort(key=lambda item: (item[0] in board.selection.edges, item[0] in board.marks.taken))
        for path in paths:
            if drawing.cards[path].inside:
                self._frame(drawing.cards[path], drawing.boxes[path])
        for key, route in routes:
            pen = self._edge_pen(key, route, crowded=len(routes) > _CROWD)
            # In a large graph most edges only pass through the view, and their heads and labels lie outside it.
            if area.holds(route.ports[1].point):
                ink.arrow(self.painter, route.curves, pen)
            else:
                ink.stroke(self.painter, route.curves, pen)
        for key, route in routes:
            if not self.names_only and (key in board.edge_locks or (route.label and route.label.overlaps(area))):
                self._edge_label(key, route)
            if route.link.joins:
                self._join_bar(key, route)
        for path in paths:
            card = drawing.cards[path]
            if path in drawing.stubs:
                self._stub(drawing.stubs[path])
            if card.kind == "terminal":
                self._terminal(card, drawing.boxes[path])
            elif not card.inside:
                self._card(card, drawing.boxes[path])
        for path in paths:
            self._handles(drawing.cards[path], drawing.boxes[path])
        for key, route in routes:
            if board.editable and key in board.selection.edges and key not in board.edge_locks:
                for port in route.ports:
                    self._grab_handle(port.point)

    def _edge_pen(self, key: EdgeKey, route: Route, crowded: bool = False) -> QPen:
        if key == self.board.lit_edge:
            return ink.pen(self.palette.blue, 4, route.link.style)
        if key in self.board.selection.edges:
            return ink.pen(self.palette.blue, 2.4, route.link.style)
        if self.board.was_taken(route.link):
            return ink.pen(self.palette.green, 2, route.link.style)
        if key in self.board.marks.untested:
            return ink.pen(self.palette.amber, 1.3, route.link.style)
        # Qt strokes a line of one pixel several times faster than any other.
        return ink.pen(self.palette.quiet, 1 if crowded else 1.3, route.link.style, is_cosmetic=crowded)

    def _edge_label(self, key: EdgeKey, route: Route) -> None:
        colour = self._edge_pen(key, route).color().name()
        if route.label:
            self._pill(route.label, route.link.label, colour)
        if key in self.board.edge_locks:
            centre = Point(route.label.right + 5, route.label.centre.y) if route.label else parts.edge_centre(route)
            ink.rounded(self.painter, Box.centred(centre, 13, 14), 6, self.palette.canvas)
            ink.padlock(self.painter, centre, colour)

    def _join_bar(self, key: EdgeKey, route: Route) -> None:
        """Across the place where the edges of a join meet."""
        port = route.ports[1]
        middle, across = port.point.plus(port.outwards, ARROW_LENGTH + 3), Point(-port.outwards.y, port.outwards.x)
        bar = Curve.line(middle.plus(across, -15), middle.plus(across, 15))
        ink.stroke(self.painter, [bar], ink.pen(self._edge_pen(key, route).color().name(), 4))

    def _stub(self, stub: Stub) -> None:
        ink.stroke(self.painter, [stub.curve], ink.pen(self.palette.quiet, 1.3, "dashed"))
        self._pill(stub.mark, "?", self.palette.quiet)

    def _pill(self, box: Box, text: str, colour: str) -> None:
        ink.rounded(self.painter, box, box.height / 2, self.palette.canvas, ink.pen(self.palette.border))
        self.lettering.write_centred(self.painter, text, QUIET, colour, box.centre)

    def _terminal(self, card: Card, box: Box) -> None:
        self._body(card, box, box.height / 2, self.palette.card, ink.pen(self.palette.border))
        style = TextStyle(9, bold=True) if len(card.path) > 1 else _SMALL_BOLD
        self.lettering.write_centred(self.painter, card.title, style, self.palette.quiet, box.centre)
        if card.path in self.board.node_locks:
            ink.padlock(self.painter, Point(box.right + 9, box.centre.y), self.palette.quiet)

    def _frame(self, card: Card, box: Box) -> None:
        self._body(card, box, 12, self.palette.violet_wash, ink.pen(self.palette.violet, 1, "dashed"))
        right = self._title(card, box, _FRAME_TITLE, self.palette.violet)
        mark = self.board.marks.of(card.path)
        if mark.words:
            words = self.lettering.elided(one_line(mark.words), QUIET, self._badge_box(card, box).left - right - 12)
            colour = ink.status_colour(mark.status, self.palette) or self.palette.quiet
            self.lettering.write(self.painter, words, QUIET, colour, Point(right + 8, box.top + parts.TITLE_LINE))

    def _card(self, card: Card, box: Box) -> None:
        closed = card.kind == "subgraph"
        outline = ink.pen(self.palette.violet, 1, "dashed") if closed else ink.pen(self.palette.border)
        washes = {"running": self.palette.green_wash, "failed": self.palette.red_wash}
        mark = self.board.marks.of(card.path)
        fill = ink.heated(self.palette.card, mark.heat, self.palette) if mark.heat else self.palette.card
        fill = washes.get(mark.status, fill)
        self._body(card, box, CORNER_RADIUS, fill, outline)
        colour = self.palette.violet if closed else self.palette.text
        if self.names_only:
            self._large_name(card, box, self.palette.green if mark.status == "ran" else colour)
        else:
            self._title(card, box, NAME, colour)
            self._quiet_line(card, box)

    def _large_name(self, card: Card, box: Box, colour: str) -> None:
        growth = (box.width - CARD_PADDING) / (self.lettering.width(card.title, NAME) or 1)
        style = TextStyle(min(int(NAME.pixels * growth), _LARGEST_NAME), bold=True)
        self.lettering.write_centred(self.painter, card.title, style, colour, box.centre)

    def _body(self, card: Card, box: Box, radius: float, fill: str, outline: QPen) -> None:
        status = self.board.marks.of(card.path).status
        colour = ink.status_colour(status, self.palette)
        if colour:
            outline = ink.pen(
                colour, 1.3 if card.inside else 2, "dashed" if status == "next" or card.inside else "solid"
            )
        if card.path in self.board.selection.nodes or card.path == self.board.lit_frame:
            if colour:
                ink.rounded(self.painter, box.grown(4), radius + 4, None, ink.pen(self.palette.blue, 1.5))
            else:
                outline = ink.pen(self.palette.blue, 2)
        elif card.path == self.board.hovered and not colour and card.kind != "subgraph":
            outline = ink.pen(self.palette.quiet)
        ink.rounded(self.painter, box, radius, fill, outline)

    def _title(self, card: Card, box: Box, style: TextStyle, colour: str) -> float:
        """Paints the top line, and says where the name and its lock end."""
        start = Point(box.left + CARD_PADDING, box.top + parts.TITLE_LINE)
        if card.kind == "subgraph":
            fold, heading = parts.fold_centre(box), Point(0, 1) if card.inside else Point(1, 0)
            ink.triangle(self.painter, fold.plus(heading, -3), fold.plus(heading, 3), 3.5, colour)
            start = start.plus(Point(_FOLD_WIDTH, 0))
        self.lettering.write(self.painter, card.title, style, colour, start)
        right = start.x + self.lettering.width(card.title, style)
        if card.path in self.board.node_locks:
            ink.padlock(self.painter, Point(right + 9, start.y), self.palette.quiet)
            right += 14
        if text := self._badge_text(card):
            failed = self.board.marks.of(card.path).status == "failed"
            badge = self._badge_box(card, box)
            ink.rounded(self.painter, badge, badge.height / 2, self.palette.red if failed else self.palette.canvas)
            colour = self.palette.on_accent if failed else self.palette.green
            self.lettering.write_centred(self.painter, text, _SMALL_BOLD, colour, badge.centre)
        return right

    def _badge_text(self, card: Card) -> str:
        mark = self.board.marks.of(card.path)
        visits = f"×{mark.visits}" if mark.visits else "✓" * (mark.status == "ran")
        return f"! {visits}".strip() if mark.status == "failed" else visits

    def _badge_box(self, card: Card, box: Box) -> Box:
        text = self._badge_text(card)
        width = self.lettering.width(text, _SMALL_BOLD) + 15 if text else 0
        return Box.centred(Point(box.right - 10 - width / 2, box.top + parts.TITLE_LINE), width, 17)

    def _quiet_line(self, card: Card, box: Box) -> None:
        """Where both do not fit, the summary gives way to the note."""
        mark = self.board.marks.of(card.path)
        room = box.width - 2 * CARD_PADDING + 4
        words = self.lettering.elided(one_line(mark.words), QUIET, room)
        room -= self.lettering.width(f" · {words}", QUIET) if words else 0
        summary = self.lettering.elided(card.summary, QUIET, room) if room > 36 else ""
        summary += " · " * bool(summary and words)
        start = Point(box.left + CARD_PADDING, box.top + _QUIET_LINE)
        self.lettering.write(self.painter, summary, QUIET, self.palette.quiet, start)
        if words:
            colour = ink.status_colour(mark.status, self.palette) or self.palette.quiet
            start = start.plus(Point(self.lettering.width(summary, QUIET), 0))
            self.lettering.write(self.painter, words, QUIET, colour, start)

    def _handles(self, card: Card, box: Box) -> None:
        palette, hovered = self.palette, card.path == self.board.hovered
        dots = self.board.marks.breakpoints.get(card.path, ())
        for dot in dots:
            centre = parts.breakpoint_centre(box).plus(Point(box.width if dot.is_after else 0, 0))
            fill, rim = (palette.red, palette.canvas) if dot.is_enabled else (palette.canvas, palette.quiet)
            ink.disc(self.painter, centre, 6 if dot.is_enabled else 5, fill, ink.pen(rim, 1.5))
            if dot.is_conditional and dot.is_enabled:
                ink.disc(self.painter, centre, 1.5, rim, ink.pen(rim))
        if hovered and card.kind != "terminal" and all(dot.is_after for dot in dots):
            ink.disc(self.painter, parts.breakpoint_centre(box), 4, palette.red_wash, ink.pen(palette.red))
        if (hovered or card.path in self.board.selection.nodes) and self.board.has_port(card.path):
            self._grab_handle(parts.out_port(self.board, card.path).point)
        if (tag := self.board.marks.pins.get(card.path)) and not (tag.is_of_inner_node and card.inside):
            self._pin(tag, box)
        if card.path in self.board.marks.findings:
            centre = parts.finding_centre(box)
            ink.disc(self.painter, centre, 7.5, palette.amber, ink.pen(palette.canvas, 1.5))
            self.lettering.write_centred(self.painter, "!", _SMALL_BOLD, palette.on_accent, centre)

    def _pin(self, tag: Tag, box: Box) -> None:
        """On the card's bottom edge, at the right, where it covers neither the name nor a port."""
        colour, width = getattr(self.palette, tag.tone), self.lettering.width(tag.words, _TAG) + 25
        pill = Box(box.right - width + 8, box.bottom - 6, box.right + 8, box.bottom + 10)
        fill, words = (self.palette.canvas, colour) if tag.tone == "quiet" else (colour, self.palette.on_accent)
        ink.rounded(self.painter, pill, pill.height / 2, fill, ink.pen(colour))
        ink.pushpin(self.painter, Point(pill.left + 10, pill.centre.y), words)
        self.lettering.write(self.painter, tag.words, _TAG, words, Point(pill.left + 18, pill.centre.y))

    def _grab_handle(self, centre: Point) -> None:
        ink.disc(self.painter, centre, 5, self.palette.canvas, ink.pen(self.palette.blue, 1.6))
