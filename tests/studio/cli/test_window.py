import os
import sys

import pytest

from studio.cli import window
from studio.errors import StepgraphError

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Qt brings its own libraries elsewhere")


@linux_only
def test_a_missing_system_library_names_its_package(monkeypatch):
    monkeypatch.setitem(window._FOR_ANY_DISPLAY, "libabsent.so.9", ("libabsent9", "absent"))
    with pytest.raises(StepgraphError, match="sudo apt install libabsent9"):
        window.check_qt_can_start()


@linux_only
def test_with_no_display_it_says_so_and_does_not_abort(stepgraph):
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "QT_QPA_PLATFORM"}
    done = stepgraph(env=bare)
    assert done.returncode == 1 and ("no display" in done.stderr or "apt install" in done.stderr)


def test_a_project_that_is_not_there_is_a_wrong_call(stepgraph, tmp_path):
    done = stepgraph(tmp_path / "absent")
    assert done.returncode == 2 and "no such file or folder" in done.stderr
