"""One graph's breakpoints, kept in its settings and passed on to its worker."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from engine.worker.protocol.running import Breakpoint
from engine.worker.protocol.shape import NodePath
from studio.project.settings import ProjectSettings
from studio.runner.runner import Runner


class Breakpoints(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, runner: Runner, settings: ProjectSettings) -> None:
        super().__init__(parent)
        self._runner, self._settings = runner, settings

    @property
    def all(self) -> list[Breakpoint]:
        return self._settings.of(self._runner.graph).breakpoints if self._runner.graph else []

    def restore(self) -> None:
        self._runner.set_breakpoints(self.all)
        self.changed.emit()

    def toggle(self, node: NodePath) -> None:
        """Removes those before the node, whatever their conditions, or else adds one."""
        others = [each for each in self.all if (each.kind, each.node) != ("before", node)]
        self.set(others if others != self.all else [*others, Breakpoint("before", node)])

    def replace(self, old: Breakpoint | None, new: Breakpoint | None) -> None:
        self.set(filter(None, (new if each == old else each for each in (*self.all, None))))

    def follow_renames(self, renamed: Mapping[NodePath, NodePath]) -> None:
        if any(each.node in renamed for each in self.all):
            self.set(replace(each, node=renamed.get(each.node, each.node)) for each in self.all)

    def set(self, breakpoints: Iterable[Breakpoint]) -> None:
        """A thread file has no run for one to stop."""
        if self._runner.graph and self._runner.project.has_code:
            self._settings.of(self._runner.graph).breakpoints = list(dict.fromkeys(breakpoints))
            self._settings.save()
            self.restore()
