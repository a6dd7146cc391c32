"""Starts Qt and shows the window."""

import signal
import sys
from pathlib import Path

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from studio.bundled import ICON
from studio.gc_tuning import collect_seldom, freeze_existing_objects
from studio.project.project import Project
from studio.ui.window import Window

# While another thread works, each of the dozens of calls from Qt into Python that make a frame waits this long.
_SECONDS_BETWEEN_SWITCHES = 0.001


def make_app() -> QApplication:
    collect_seldom()
    freeze_existing_objects()
    sys.setswitchinterval(_SECONDS_BETWEEN_SWITCHES)
    app = QApplication(sys.argv[:1])
    app.setApplicationName("Stepgraph")
    app.setWindowIcon(QIcon(str(ICON)))
    return app


def run_app(project: Project | Path | None, graph: str | None) -> int:
    # Python would hold Ctrl+C until Qt next called it. Every step is saved already, and workers leave with us.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    app, window = make_app(), Window()
    if isinstance(project, Path):
        window.open_path(project)
    elif project:
        window.open_project(project, graph)
    window.show()
    return app.exec()
