"""The real `stepgraph` command, in a new process."""

import json
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]


class Outcome(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


def command_line(*arguments):
    return [sys.executable, "-m", "studio", *map(str, arguments)]


def run_command(*arguments, **options):
    options = {"capture_output": True, "encoding": "utf-8", "cwd": CHECKOUT, **options}
    done = subprocess.run(command_line(*arguments), **options)
    return Outcome(done.args, done.returncode, done.stdout, done.stderr)
