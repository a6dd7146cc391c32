"""The name of the file on show, which opens the list of files, and a word on what is unsaved."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from studio.project.project import Project
from studio.text.buffer import Buffer
from studio.ui.widgets.notices import as_tooltip
from studio.ui.widgets.parts import button, caption, label, restyle, row

_WIDEST_NAME = 220


class FileTitle(QWidget):
    def __init__(self, project: Project, choose_file: Callable[[], None]) -> None:
        super().__init__()
        self._project = project
        self.state, self.name = label(role="quiet"), button("Go to a file", choose_file, "flat")
        self.name.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setLayout(row(self.state, self.name, spacing=4))

    def describe(self, on_show: Buffer | None, unsaved: Sequence[Buffer], *, is_read_only: bool) -> None:
        buffer = on_show or next(iter(unsaved), None)
        self.name.setVisible(buffer is not None)
        if buffer:
            path = self._project.shown_path(str(buffer.path))
            name = self.name.fontMetrics().elidedText(path, Qt.TextElideMode.ElideLeft, _WIDEST_NAME)
            self.name.setText(f"{caption(name)}  ▾")
            self.name.setToolTip(as_tooltip(str(buffer.path)))
        if buffer in unsaved:
            self.state.setText(f"● {len(unsaved)} unsaved" if len(unsaved) > 1 else "● Unsaved")
        elif unsaved:
            self.state.setText(f"● {len(unsaved)} other unsaved")
        else:
            self.state.setText("Read-only" if buffer and is_read_only else "")
        restyle(self.state, tone="amber" if unsaved else "")
