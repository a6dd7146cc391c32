"""Does long work that only the window's thread can do, a slice for each turn of the event loop."""

from collections.abc import Iterator

from PySide6.QtCore import QObject, QTimer


class Slices(QObject):
    """The work is a generator, which yields wherever the window may paint and answer the person."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._work: Iterator[None] | None = None
        self._next_turn = QTimer(self, singleShot=True, interval=0)
        self._next_turn.timeout.connect(self._do_one)

    @property
    def is_idle(self) -> bool:
        return self._work is None

    def begin(self, work: Iterator[None]) -> None:
        self.finish()
        self._work = work
        self._next_turn.start()

    def finish(self) -> None:
        """Does the rest at once, so that nothing ever has to cope with work that is half done."""
        while self._work:
            self._do_one()

    def _do_one(self) -> None:
        work, self._work = self._work, None
        for _ in work or ():
            self._work = work
            self._next_turn.start()
            break
