"""Tidying up that has to happen even if this process is killed outright, when no `finally` runs."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path


class LastWill:
    """A shell waits on a pipe that only this process holds open, and runs the command if the pipe ever closes."""

    def __init__(self, *command: str | Path) -> None:
        self._shell = None
        # The work at hand matters more than its tidying up, so it goes on where no process can be started.
        with suppress(OSError):
            if sys.platform != "win32":
                self._shell = subprocess.Popen(
                    ["/bin/sh", "-c", 'read -r _; "$@"', "stepgraph-last-will", *command],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env={"PATH": "/usr/bin:/bin"},
                    # Out of reach of a signal to this process's whole group.
                    start_new_session=True,
                )

    def revoke(self) -> None:
        if self._shell:
            with self._shell:
                self._shell.kill()
