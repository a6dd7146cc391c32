"""`stepgraph new`."""

import os
from pathlib import Path

from studio.project.starters import SAMPLE_INPUT, Imports, create_project


def start_project(folder: Path, template: str, imports: Imports) -> None:
    create_project(Path(os.path.expanduser(folder)), template, imports)
    print(f"Created {folder}. In that folder:")
    print(f"  stepgraph .                  opens it, with {SAMPLE_INPUT} as the first input")
    print("  stepgraph python -m pytest   runs its test")
