import sys

from tests.journeys.conftest import person  # noqa: F401
from tests.studio.cli.conftest import stepgraph  # noqa: F401
from tests.studio.runner.conftest import load  # noqa: F401

# These tests look at processes through /proc, and mount disks of their own.
collect_ignore_glob = [] if sys.platform == "linux" else ["test_*.py"]
