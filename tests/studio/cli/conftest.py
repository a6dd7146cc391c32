import json
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[3]


class Outcome(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture
def stepgraph():
    """Runs the real command in a new process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "studio", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **{"cwd": CHECKOUT, **options})
        return Outcome(done.args, done.returncode, done.stdout, done.stderr)

    return run
