"""How much memory a worker may hold, together with the processes that it starts.

It is watched from outside, which works while a node holds the GIL. A limit on address space would not do: torch, JAX
and CUDA reserve far more of that than they use.
"""

import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from threading import Event

import psutil

from studio.errors import StepgraphError

VARIABLE = "STEPGRAPH_MEMORY_GB"

_GIGABYTE = 2**30
_SECONDS_BETWEEN_LOOKS = 0.1
# Finding a process's children means going over every process of the machine.
_SECONDS_BETWEEN_ROLL_CALLS = 1


class MemoryCap:
    def __init__(self, environment: Mapping[str, str]) -> None:
        text = environment.get(VARIABLE, "").strip()
        try:
            self._bytes = float(text) * _GIGABYTE if text else psutil.virtual_memory().total / 2
        except ValueError:
            self._bytes = 0
        if not self._bytes > 0:
            raise StepgraphError(f"{VARIABLE} is {text!r}. Give it a number of gigabytes above zero, such as 16.")

    @property
    def fault(self) -> str:
        return f"it took more than {self._bytes / _GIGABYTE:.3g} GB of memory (to allow more, set {VARIABLE})"

    def wait_until_passed(self, pid: int, has_exited: Event) -> bool:
        """False if the process exits first."""
        with suppress(psutil.Error):
            head = psutil.Process(pid)
            family, listed = [head], time.monotonic()
            while not has_exited.wait(_SECONDS_BETWEEN_LOOKS):
                if time.monotonic() - listed > _SECONDS_BETWEEN_ROLL_CALLS:
                    family, listed = [head, *head.children(recursive=True)], time.monotonic()
                if all(sum(map(weigh, family)) > self._bytes for weigh in (_held_by, _share_of)):
                    return True
        return False


def _held_by(process: psutil.Process) -> int:
    """Where the system tells them apart, mapped files such as a model's weights do not count."""
    with suppress(psutil.Error):
        memory = process.memory_info()
        if sys.platform == "linux":
            return int(memory.rss - memory.shared)
        # On Windows the second is what it has committed, which leaves out mapped files.
        return int(min(memory.rss, memory.vms))
    return 0


def _share_of(process: psutil.Process) -> int:
    """Slower, but what a pool's forks have in common counts once."""
    if sys.platform == "linux":
        with suppress(psutil.Error):
            return min(_held_by(process), int(process.memory_full_info().pss))
    return _held_by(process)
