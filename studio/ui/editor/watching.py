"""Notices when files change on disk."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from studio.errors import StepgraphError
from studio.ui.file_names import name_for_qt
from studio.ui.session import Session

# An editor's save is often several writes, or a rename.
_SETTLE_MILLISECONDS = 40


class FileWatcher(QObject):
    changed = Signal()
    """One of the files may have changed, come or gone."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._files: set[Path] = set()
        self._watcher = QFileSystemWatcher(self)
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._watcher.fileChanged.connect(self._settle.start)
        self._watcher.directoryChanged.connect(self._settle.start)
        self._settle.timeout.connect(self._renew)
        self._settle.timeout.connect(self.changed)

    def watch(self, files: Iterable[Path]) -> None:
        self._files.update(files)
        self._renew()

    def close(self) -> None:
        self._settle.stop()
        self._watcher.blockSignals(True)

    def _renew(self) -> None:
        # The nearest folder too: a file that is replaced or not yet there cannot be watched itself.
        folders = {next(filter(Path.exists, file.parents), file) for file in self._files}
        wanted = {name_for_qt(path) for path in self._files | folders if path.exists()}
        if new := wanted.difference(self._watcher.files(), self._watcher.directories()):
            self._watcher.addPaths(list(new))


class Reloader(FileWatcher):
    """Loads the graph again when a file that it was made from changes."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._contents: dict[Path, bytes | None] = {}
        self.changed.connect(self._reload_if_changed)
        session.graph_changed.connect(self._follow_graph)

    def _follow_graph(self) -> None:
        runner, project = self._session.runner, self._session.project
        imported = (Path(file) for load in (runner.loaded, runner.load_failed) if load for file in load.files)
        files = [project.path, *imported, project.root / ".env"]
        with suppress(StepgraphError):
            files.append(project.env_file() or project.path)
        # What changed during a load must still be found to differ after it.
        known = self._contents if runner.is_up_to_date else {}
        self._contents = {file: known[file] if file in known else _read(file) for file in files}
        self.watch(files)

    def _reload_if_changed(self) -> None:
        if any(_read(file) != content for file, content in self._contents.items()):
            self._session.reload()


def _read(file: Path) -> bytes | None:
    try:
        # A password manager may serve .env through a pipe, which would block.
        return file.read_bytes() if file.is_file() else None
    except OSError:
        return None
