"""A lock file for each window that has a project open, by which others know whether it has closed or crashed."""

import uuid
from pathlib import Path

from PySide6.QtCore import QLockFile


class WindowLock:
    def __init__(self, data_folder: Path) -> None:
        self._folder, self.name = data_folder, uuid.uuid4().hex[:12]
        for file in data_folder.glob("window-*.lock"):
            # Asking clears away the lock of a window that crashed.
            self.is_open(file.stem.removeprefix("window-"))
        self._lock = self._lock_of(self.name)
        self._lock.tryLock(0)

    def is_open(self, window: str) -> bool:
        lock = self._lock_of(window)
        if lock.tryLock(0):
            lock.unlock()
            return False
        return lock.error() == QLockFile.LockError.LockFailedError

    def end(self) -> None:
        self._lock.unlock()

    def _lock_of(self, window: str) -> QLockFile:
        lock = QLockFile(str(self._folder / f"window-{window}.lock"))
        # Only the death of its process frees a lock, and never its age.
        lock.setStaleLockTime(0)
        return lock
