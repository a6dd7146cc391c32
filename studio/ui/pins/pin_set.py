"""One graph's pins, and what is wrong with any of them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from engine.worker.protocol.faults import Fault
from engine.worker.protocol.inquiries import Unanswered
from engine.worker.protocol.pins import CheckPins, Pin, PinsChecked
from engine.worker.protocol.shape import NodePath
from studio.project.settings import ProjectSettings
from studio.runner.overrides.pins import after_renames, remembered
from studio.runner.runner import Runner


class PinSet(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, runner: Runner, settings: ProjectSettings) -> None:
        super().__init__(parent)
        self._runner, self._settings = runner, settings
        self.all: list[Pin] = []
        """With any secrets, which last only as long as the window."""
        self._faults: dict[tuple[NodePath, str], Fault | None] = {}

    def restore(self) -> None:
        self.all = list(self._settings.of(self._runner.graph).pins) if self._runner.graph else []
        self.changed.emit()

    def for_run(self) -> list[dict[str, Any]]:
        return [asdict(pin) for pin in self.all if pin.is_enabled]

    def on(self, node: NodePath) -> list[Pin]:
        return [pin for pin in self.all if pin.node == node]

    def at(self, place: tuple[NodePath, str]) -> Pin | None:
        return next((pin for pin in self.all if pin.place == place), None)

    def fault_in(self, pin: Pin) -> Fault | None:
        return self._faults.get(pin.place)

    def put(self, pin: Pin, instead_of: Pin | None = None) -> None:
        self._faults.pop(pin.place, None)
        others = (each for each in self.all if each.place == pin.place or each != instead_of)
        self.set([*others, pin])

    def remove(self, *pins: Pin) -> None:
        self.set(pin for pin in self.all if pin not in pins)

    def follow_renames(self, renamed: Mapping[NodePath, NodePath]) -> None:
        if renamed and self.all:
            self.set(after_renames(pin, renamed) for pin in self.all)

    def set(self, pins: Iterable[Pin]) -> None:
        """Of two in one place, the later stays."""
        self.all = list({pin.place: pin for pin in pins}.values())
        if graph := self._runner.graph:
            self._settings.of(graph).pins = [remembered(pin, self._runner.secret_filter) for pin in self.all]
            self._settings.save()
        self.check()
        self.changed.emit()

    def check(self) -> None:
        if self.all:
            self.ask_about(self.all, partial(self._note_faults, self.all))

    def ask_about(self, pins: list[Pin], then: Callable[[PinsChecked | Unanswered], object]) -> None:
        self._runner.ask(CheckPins([asdict(pin) for pin in pins]), then)

    def _note_faults(self, pins: list[Pin], answer: PinsChecked | Unanswered) -> None:
        if isinstance(answer, PinsChecked) and pins is self.all:
            self._faults = {pin.place: fault for pin, fault in zip(pins, answer.faults, strict=True)}
            self.changed.emit()
