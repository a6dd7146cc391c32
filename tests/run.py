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
    # Work stealing keeps a file's tests in one process, so what they share is set up once.
    sys.exit(pytest.main(["-q", "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal", *sys.argv[1:]]))
