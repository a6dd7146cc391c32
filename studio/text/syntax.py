"""Finds the syntax error in unsaved text."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

# Compiling runs nothing.
_CHECK = """
import json, sys
try:
    compile(sys.stdin.buffer.read().decode(), "", "exec", dont_inherit=True)
except (SyntaxError, ValueError) as error:
    print(json.dumps([getattr(error, "lineno", 1) or 1, f"{type(error).__name__}: {error.args[0]}"]))
"""
_SECONDS = 10


@dataclass(frozen=True)
class Fault:
    line: int
    message: str


def syntax_fault(source: str, python: Path) -> Fault | None:
    """The project's own interpreter is asked, since its grammar may be newer than ours."""
    try:
        reply = subprocess.run(
            [python, "-I", "-S", "-c", _CHECK],
            input=source.encode(errors="replace"),
            capture_output=True,
            timeout=_SECONDS,
            check=False,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout
        return Fault(*json.loads(reply)) if reply else None
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None  # An interpreter that does not work is for the load to report.
