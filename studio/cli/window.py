"""Opens the window, or says what this machine lacks for it."""

import ctypes
import os
import sys
from pathlib import Path

from studio.errors import StepgraphError
from studio.project.project import find_project
from studio.runner.sharing import is_thread_file

# Qt's wheels leave these to the system, and Qt aborts without naming them. By Debian's package, then Fedora's.
_FOR_ANY_DISPLAY = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
_FOR_X11 = {
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
}


def open_window(path: Path | None, graph: str | None, python: Path | None) -> int:
    project = path if path is None or (is_thread_file(path) and os.path.isfile(path)) else find_project(path, python)
    check_qt_can_start()
    from studio.ui.app import run_app

    return run_app(project, graph)


def check_qt_can_start() -> None:
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    needed = _FOR_ANY_DISPLAY | (_FOR_X11 if platform == "xcb" else {})
    if missing := [packages for library, packages in needed.items() if not _loads(library)]:
        debian, fedora = (" ".join(dict.fromkeys(names)) for names in zip(*missing, strict=True))
        raise StepgraphError(
            "Qt needs system libraries that are not installed.\n"
            f"  Debian, Ubuntu:  sudo apt install {debian}\n"
            f"  Fedora:          sudo dnf install {fedora}"
        )
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        raise StepgraphError("There is no display to open the window on. `stepgraph --help` lists what works without.")


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
