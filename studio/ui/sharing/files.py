"""Reads and writes thread files off the window's thread, since a long thread takes seconds."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from studio.errors import Cancelled, StepgraphError
from studio.runner.sharing import SUFFIX
from studio.runner.sharing.exporting import share_thread
from studio.runner.sharing.opening import ThreadFile, import_shared_thread, read_thread_file
from studio.ui.background import Background
from studio.ui.file_names import path_from_qt
from studio.ui.sharing.browsing import in_words
from studio.ui.sharing.session import FileSession

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace

_KINDS = f"Threads (*{SUFFIX})"


def choose_where_to_share(w: "Workspace") -> None:
    assert w.sidebar.threads.current
    # Not named after its title, which may hold a secret, nor put in the project, where it might be committed.
    name = re.sub(r"[^\w-]+", "-", f"{w.session.runner.graph}-{w.sidebar.threads.current.id[:8]}")
    if file := QFileDialog.getSaveFileName(w, "Share the thread", str(Path.home() / f"{name}{SUFFIX}"), _KINDS)[0]:
        share_to(w, path_from_qt(file if file.lower().endswith(SUFFIX) else file + SUFFIX))


def share_to(w: "Workspace", file: Path) -> None:
    session, notices, cancelled = w.session, w.stage.notices, Event()
    assert session.thread_on_show
    history, thread = session.runner.catalogue.history, session.thread_on_show.id

    def work() -> str:
        try:
            return f"Saved {file.name}. {in_words(share_thread(session.project, history, thread, file, cancelled))}"
        except Cancelled:
            return f"Cancelled. {file.name} was not written."

    def cancel() -> None:
        cancelled.set()
        notices.tell("Cancelling…")

    notices.tell(f"Saving {file.name}…", ("Cancel", cancel))
    _run(w, work, notices.tell, session.refused.emit)


def choose_what_to_bring_in(w: "Workspace") -> None:
    if file := QFileDialog.getOpenFileName(w, "Bring in a thread", str(Path.home()), _KINDS)[0]:
        bring_in_from(w, path_from_qt(file))


def bring_in_from(w: "Workspace", file: Path) -> None:
    session, graph = w.session, w.session.runner.graph
    assert graph
    w.said.emit(f"Reading {file.name}…")

    def work() -> str:
        shared = read_thread_file(file)
        if shared.graph != graph and shared.graph in session.project.graph_names():
            raise StepgraphError(f"{file.name} is a thread of {shared.graph}. Open that graph, and bring it in there.")
        return import_shared_thread(session.runner.catalogue, shared, graph, session.project.root)

    def show(thread: str) -> None:
        session.open_thread(thread)
        w.said.emit(f"Brought in {file.name}")

    _run(w, work, show, session.refused.emit)


def open_file(owner: QWidget, file: Path, show: Callable[[FileSession], None], refuse: Callable[[str], None]) -> None:
    _run(owner, partial(ThreadFile, file), lambda opened: show(FileSession(opened)), refuse)


def _run(owner: QWidget, work: Callable[[], Any], then: Callable[[Any], None], refuse: Callable[[str], None]) -> None:
    background = Background(owner)

    def finish(ending: Callable[[Any], None], outcome: object) -> None:
        owner.unsetCursor()
        background.close()
        background.deleteLater()
        ending(outcome)

    owner.setCursor(Qt.CursorShape.BusyCursor)
    background.run(work, partial(finish, then), partial(finish, refuse))
