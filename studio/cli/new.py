"""`stepgraph new`."""

import os
from importlib.util import find_spec
from pathlib import Path

from studio.project.needs import own_install_command
from studio.project.starters import SAMPLE_INPUT, Imports, create_project


def start_project(folder: Path, template: str, imports: Imports) -> None:
    create_project(Path(os.path.expanduser(folder)), template, imports)
    print(f"Created {folder}. In that folder:")
    print(f"  stepgraph .                  opens it, with {SAMPLE_INPUT} as the first input")
    print("  stepgraph run .              runs it on that input")
    print("  stepgraph python -m pytest   runs its test")
    if not find_spec("pytest"):
        print(f"The test needs pytest: {own_install_command('pytest')}")
