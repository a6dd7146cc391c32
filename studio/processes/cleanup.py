"""Cleanup that has to happen even if this process is killed outright, when no `finally` runs."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path


class CleanupIfKilled:
    """Runs a command if this process dies before it calls `cancel`. It does nothing on Windows.

    A shell waits on a pipe that only this process holds open, and runs the command when the pipe closes.
    """

    def __init__(self, *command: str | Path) -> None:
        self._shell = None
        # If no shell can be started, the caller goes on without the cleanup.
        with suppress(OSError):
            if sys.platform != "win32":
                self._shell = subprocess.Popen(
                    ["/bin/sh", "-c", 'read -r _; "$@"', "stepgraph-cleanup", *command],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env={"PATH": "/usr/bin:/bin"},
                    # Out of reach of a signal to this process's whole group.
                    start_new_session=True,
                )

    def cancel(self) -> None:
        if self._shell:
            with self._shell:
                self._shell.kill()
