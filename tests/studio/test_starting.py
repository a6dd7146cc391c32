"""What the command line and the window import before they show anything."""

import subprocess
import sys

import pytest

HEAVY = {"jedi", "langchain_core", "libcst", "markdown_it", "networkx", "psycopg", "pygments", "pygraphviz"}


@pytest.mark.parametrize(
    ("module", "also_spared"), [("studio.cli.dispatch", {"PySide6", "pydantic"}), ("studio.ui.app", set())]
)
def test_heavy_libraries_wait_until_they_are_needed(module, also_spared):
    script = f"import sys, {module}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not (HEAVY | also_spared).intersection(imported)
