"""Runs the tests on every core, after checking that Qt can load: pytest itself would not say what it lacks."""

import os
import sys
from pathlib import Path

import pytest

from studio.cli.window import check_qt_can_start
from studio.errors import StepgraphError

if __name__ == "__main__":
    sys.path.remove(str(Path(__file__).parent))
    os.chdir(Path(__file__).parents[1])
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    try:
        check_qt_can_start()
    except StepgraphError as error:
        sys.exit(str(error))
    # One more than there are cores, as journeys also wait on timers.
    processes = min((os.cpu_count() or 1) + 1, 4)
    # Work stealing keeps a file's tests in one process, so what they share is set up once.
    sys.exit(pytest.main(["-q", f"--numprocesses={processes}", "--dist=worksteal", *sys.argv[1:]]))
