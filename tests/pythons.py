"""Other Pythons: those on PATH, as python3.10 and so on, and in STEPGRAPH_PYTHONS, a list in PATH's form."""

import os
import shutil
import subprocess
import sys

import pytest

_NAMES = [f"python3.{minor}" for minor in range(10, 16) if minor != sys.version_info.minor]
_FOUND = map(shutil.which, [*_NAMES, *os.environ.get("STEPGRAPH_PYTHONS", "").split(os.pathsep)])


@pytest.fixture(params=sorted(set(filter(None, _FOUND))))
def other_python(request):
    if subprocess.run([request.param, "--version"], capture_output=True).returncode:
        pytest.skip("A version manager's stand-in for a Python that is not active.")
    return request.param
