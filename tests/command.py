"""The real `stepgraph` command."""

import json
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

from studio.cli.dispatch import dispatch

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


def call_command(capfd, *arguments):
    """In this process, which saves a third of a second of imports. Its workers are processes as ever."""
    capfd.readouterr()
    with patch.dict(os.environ):
        status = dispatch([*map(str, arguments)])
    return Outcome(arguments, status, *capfd.readouterr())
