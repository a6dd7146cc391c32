"""The File menu's commands for the open graph: reloading it, exporting it and finding its folder."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog

from studio.runner.exporting import export_shape
from studio.ui.actions import Command
from studio.ui.canvas.picture import PICTURE_SUFFIXES
from studio.ui.file_names import path_from_qt

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace

_Work = Command["Workspace"]


def _export(w: "Workspace") -> None:
    kinds = "Pictures and data (*.svg *.png *.dot *.mmd *.json)"
    suggestion = w.session.project.root / f"{w.session.runner.graph}.svg"
    if file := QFileDialog.getSaveFileName(w, "Export the graph", str(suggestion), kinds)[0]:
        export_to(w, path_from_qt(file))


def export_to(w: "Workspace", file: Path) -> None:
    """A picture is of what the canvas shows."""
    if file.suffix.lower() in PICTURE_SUFFIXES:
        save = w.stage.canvas.take_picture(file)
    else:
        save = partial(export_shape, w.stage.shape, file)
    w.editing.export(save, file)


def _show_folder(w: "Workspace") -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(w.session.project.root))


FILE_COMMANDS = (
    _Work("reload", "File/graph", "Reload the graph", lambda w: w.session.reload(), "Ctrl+R"),
    _Work("export", "File/graph", "Export the graph…", _export, "", lambda w: w.stage.shape.nodes),
    _Work("show_folder", "File/graph", "Show the project's folder", _show_folder),
)
