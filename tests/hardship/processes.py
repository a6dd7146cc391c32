"""Starting the real app, killing it, and seeing what it leaves behind."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.command import CHECKOUT
from tests.journeys.person import PATIENCE


@contextmanager
def started(module, *arguments, **options):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with subprocess.Popen(command, cwd=CHECKOUT, stdout=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, pause=0.005):
    deadline = time.monotonic() + PATIENCE / 1_000
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never came to pass."
        time.sleep(pause)
    return found


def descendants(pid):
    children = []
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError):
                children += map(int, Path(f"/proc/{pid}/task/{thread}/children").read_text().split())
    return [each for child in children for each in (child, *descendants(child))]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def kill_leaving_nothing(process):
    """It is frozen first, so that the list of what it started is complete."""
    process.send_signal(signal.SIGSTOP)
    family = descendants(process.pid)
    process.kill()
    process.wait()
    see_them_end(family)


def see_them_end(pids):
    try:
        wait_until(lambda: not any(map(is_running, pids)))
    finally:
        for pid in filter(is_running, pids):
            os.kill(pid, signal.SIGKILL)


def peak_megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) // 1_000
