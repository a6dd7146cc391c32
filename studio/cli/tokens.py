"""Shows models' replies in a terminal as they come."""

from typing import TextIO

from engine.worker.protocol.running import Streamed
from studio.printable import one_line, printable
from studio.wording import path_text


class TokenPrinter:
    """Each reply's text follows its node's name, on a new line whenever another reply has come between."""

    def __init__(self, terminal: TextIO) -> None:
        self._terminal = terminal
        self._nodes: dict[str, str] = {}
        self._speaking: str | None = None

    def show(self, event: Streamed) -> None:
        self._nodes.update((begun.reply, path_text(begun.node)) for begun in event.begun)
        for piece in (each for each in event.pieces if each.kind == "text"):
            if piece.reply != self._speaking:
                self.end_line()
                self._terminal.write(f"{one_line(self._nodes.get(piece.reply, ''))}: ")
                self._speaking = piece.reply
            # A model's words must not steer the terminal.
            self._terminal.write(printable(piece.text.replace("\r", "")))
        if self._speaking in event.dropped:
            self._terminal.write(" [failed]")
        self._terminal.flush()

    def end_line(self) -> None:
        if self._speaking:
            self._terminal.write("\n")
            self._speaking = None
