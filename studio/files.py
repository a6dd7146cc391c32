"""Writing a file so that a crash leaves either the old content or the new."""

import os
import shutil
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

from studio.processes.cleanup import CleanupIfKilled


def write_atomically(path: Path, content: bytes) -> None:
    # Resolved, so that a symbolic link stays a link.
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.tmp")
    cleanup = CleanupIfKilled("rm", "-f", draft)
    try:
        with draft.open("xb") as file:
            # Before the content, which may be for the owner's eyes only.
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _replace(target, draft)
    finally:
        # A read-only disk refuses even to delete what is not there.
        with suppress(OSError):
            draft.unlink()
        cleanup.cancel()


def _replace(target: Path, draft: Path) -> None:
    # Windows refuses while either file is open, as it is for a moment to a virus scanner or a worker that loads.
    for pause in (0.01, 0.03, 0.1, 0.3) if sys.platform == "win32" else ():
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(pause)
    draft.replace(target)
