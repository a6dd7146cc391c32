"""A child process and all that it starts. They are killed together, and none outlives this process."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from studio.last_will import LastWill

if sys.platform == "win32":
    from studio.windows_job import CREATE_SUSPENDED, Job


class Family:
    """`head` is the child itself, with pipes to its standard input and output."""

    def __init__(self, command: Sequence[str | Path], stderr: int, env: Mapping[str, str] | None = None) -> None:
        pipe = subprocess.PIPE
        if sys.platform == "win32":
            # An environment's python.exe starts the real one at once, which would be too soon to be in the job.
            flags = subprocess.CREATE_NO_WINDOW | CREATE_SUSPENDED
            self._job = Job()
            self.head = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr, env=env, creationflags=flags)
            self._job.take_and_resume(self.head)
        else:
            self.head = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=stderr, env=env, start_new_session=True
            )
            self._will = LastWill("kill", "-s", "KILL", "--", f"-{self.head.pid}")
        self._is_gone = False

    def kill(self) -> None:
        """Any thread may call it, any number of times."""
        if sys.platform == "win32":
            self._job.kill()
        elif not self._is_gone:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.head.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        # The group's id is free to be used again.
        self._is_gone = True
        if sys.platform != "win32":
            self._will.revoke()
