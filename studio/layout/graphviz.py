"""Runs Graphviz in a helper process: it holds the GIL, cannot be interrupted, and may take minutes."""

import base64
import json
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

from studio.processes.group import ProcessGroup

POINTS_PER_INCH = 72


class GraphvizStopped(Exception):
    """Graphviz ran out of time, was stopped, or crashed."""


class Graphviz:
    """A context whose calls to `render` share one process and one time limit."""

    def __init__(self, seconds: float) -> None:
        # -P keeps this folder's modules from hiding those that pygraphviz imports.
        command: list[str | Path] = [sys.executable, "-P", Path(__file__).with_name("graphviz_main.py")]
        self._group = ProcessGroup(command, subprocess.DEVNULL)
        self._process = self._group.leader
        self._time_limit = threading.Timer(seconds, self.stop)

    def __enter__(self) -> Self:
        self._time_limit.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._time_limit.cancel()
        self._time_limit.join()
        self._group.close()
        # Closing flushes a request that the process never read.
        with suppress(OSError), self._process:
            pass
        self._process.wait()

    def stop(self) -> None:
        """May be called from any thread."""
        self._group.kill()

    def render(self, source: str, program: str, output_format: str) -> bytes:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            requests.write(json.dumps([source, program, output_format]).encode() + b"\n")
            requests.flush()
        except OSError as error:
            raise GraphvizStopped from error
        reply = replies.readline()
        if not reply.endswith(b"\n"):
            raise GraphvizStopped
        return base64.b64decode(reply)
