"""A child process and all that it starts. They are killed together, and none outlives this process."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from studio.processes.cleanup import CleanupIfKilled

if sys.platform == "win32":
    from studio.processes.windows_job import CREATE_SUSPENDED, Job


class ProcessGroup:
    """`leader` is the child itself, with pipes to its standard input and output."""

    def __init__(self, command: Sequence[str | Path], stderr: int, env: Mapping[str, str] | None = None) -> None:
        def start(**options: Any) -> subprocess.Popen[bytes]:
            pipe = subprocess.PIPE
            return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr, env=env, **options)

        if sys.platform == "win32":
            # An environment's python.exe starts the real one at once, which would be too soon to be in the job.
            flags = subprocess.CREATE_NO_WINDOW | CREATE_SUSPENDED
            self._job = Job()
            self.leader = start(creationflags=flags)
            self._job.take_and_resume(self.leader)
        else:
            self.leader = start(start_new_session=True)
            self._cleanup = CleanupIfKilled("kill", "-s", "KILL", "--", f"-{self.leader.pid}")
        self._is_closed = False

    def kill(self) -> None:
        """Any thread may call it, any number of times."""
        if sys.platform == "win32":
            self._job.kill()
        elif not self._is_closed:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.leader.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        # The group's id is free to be used again.
        self._is_closed = True
        if sys.platform != "win32":
            self._cleanup.cancel()
