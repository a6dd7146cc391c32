"""`stepgraph python`: the real interpreter, with `langgraph` imports served by the engine."""

import os
import sys
from pathlib import Path
from typing import NoReturn

_SITE = Path(__file__).parents[2] / "engine" / "compat" / "site"


def run_python(arguments: list[str]) -> NoReturn:
    path = os.pathsep.join(filter(None, [str(_SITE), os.environ.get("PYTHONPATH")]))
    command, environment = [sys.executable, *arguments], {**os.environ, "PYTHONPATH": path}
    if sys.platform == "win32":
        import subprocess

        # `exec` there returns to the shell at once, and loses the exit status.
        sys.exit(subprocess.call(command, env=environment))
    os.execve(sys.executable, command, environment)
