import os
import sys

import pytest
from hypothesis import settings

from tests.command import run_command

pytest_plugins = ["tests.driver", "tests.postgres", "tests.pythons", "tests.stalls"]

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["LANGSMITH_TRACING"] = "false"
os.environ.pop("STEPGRAPH_HISTORY", None)
# Container images often set it, and then each of the suite's many processes compiles the product anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keeps history and settings away from those of the person who runs the tests."""
    monkeypatch.setenv("STEPGRAPH_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def stepgraph():
    return run_command
