import os
import sys
from functools import partial
from tempfile import mkdtemp

import pytest
from hypothesis import settings

from studio.gc_tuning import collect_seldom, freeze_existing_objects
from tests.command import call_command, run_command

pytest_plugins = ["tests.driver", "tests.postgres", "tests.pythons", "tests.stalls"]

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# With the developer's own model and keys, the examples would call a provider and send traces.
for name in [*os.environ]:
    if name.startswith(("OPENAI_", "ANTHROPIC_", "LANGSMITH_", "LANGCHAIN_")):
        del os.environ[name]
os.environ["LANGSMITH_TRACING"] = "false"
os.environ.pop("STEPGRAPH_HISTORY", None)
# Container images often set it, and then each of the suite's many processes compiles the product anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
collect_seldom()


def pytest_collection_finish():
    freeze_existing_objects()


@pytest.fixture(scope="session")
def _homes(tmp_path_factory):
    """They lie apart, because pytest lists its whole folder each time it makes another in it."""
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def private_home(_homes, monkeypatch):
    """Keeps history and settings away from those of the person who runs the tests."""
    monkeypatch.setenv("STEPGRAPH_HOME", mkdtemp(dir=_homes))


@pytest.fixture(autouse=True)
def history_is_quick(request, monkeypatch):
    """On a busy machine the window would often stop waiting for history. test_slow_history.py is about that."""
    if "qapp" in request.fixturenames:
        monkeypatch.setattr("studio.ui.background.PATIENCE_SECONDS", 30)


@pytest.fixture
def stepgraph(request):
    if request.node.get_closest_marker("in_process"):
        return partial(call_command, request.getfixturevalue("capfd"))
    return run_command
