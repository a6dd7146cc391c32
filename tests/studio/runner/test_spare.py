"""A spare worker imports libraries ahead. Whatever it guessed, the code must see what it would in a fresh worker."""

import os
import venv

import pytest

from engine.worker.protocol.loading import Loaded, LoadFailed
from tests.projects import write_graph

LIBRARY = """
import os, sys, tempfile
from tempfile import gettempdir
seen = [os.environ.get("MODE"), "first", gettempdir is tempfile.gettempdir and gettempdir.__name__]
was_ahead = "graph" not in sys.modules
os.environ["SET_BY_LIBRARY"] = "yes"
"""
REPORT = """
import heavy
after = os.environ.get("SET_BY_LIBRARY")
graph = chain(a=lambda state: {"value": [heavy.was_ahead, *heavy.seen, before, after, EXTRA]}).compile()
"""


class Desk:
    def __init__(self, folder, load):
        self.folder = folder
        venv.create(folder / ".venv", symlinks=os.name != "nt")
        self.packages = next((folder / ".venv").rglob("site-packages"))
        (self.packages / "heavy.py").write_text(LIBRARY)
        self.runner = load(self.write())

    def write(self, prelude="", extra="None"):
        code = f"{prelude}\nbefore = os.environ.get('SET_BY_LIBRARY')\n{REPORT.replace('EXTRA', extra)}"
        return write_graph(self.folder, code)

    def save(self, prelude="", extra="None"):
        """Whether the library had been imported ahead, and what it and the project saw."""
        self.runner.expect_reload()
        self.write(prelude, extra)
        self.runner.load()
        self.runner.until(Loaded)
        self.runner.start({})
        was_ahead, *seen = self.runner.values["value"]
        return was_ahead, seen


@pytest.fixture
def desk(tmp_path, load):
    return Desk(tmp_path, load)


def test_a_library_is_imported_ahead_only_with_the_variables_that_the_code_gives_it(desk):
    assert desk.save() == (True, [None, "first", "gettempdir", None, "yes", None])
    setting = "assert 'MODE' not in os.environ\nos.environ['MODE'] = 'fast'"
    expected = ["fast", "first", "gettempdir", None, "yes", None]
    assert desk.save(setting) == (False, expected)
    assert desk.save(setting) == (True, expected)
    assert desk.save()[1][0] is None


def test_a_project_with_no_library_wants_no_spare(desk, load, tmp_path):
    plain = load(write_graph(tmp_path / "plain", "graph = chain(a=None).compile()"))
    assert desk.runner.wants_spare and not plain.wants_spare


def test_a_library_is_not_imported_ahead_of_a_patch(desk):
    patch = "import tempfile\ndef patched(): pass\ntempfile.gettempdir = patched"
    for _ in range(2):
        was_ahead, seen = desk.save(patch)
        assert not was_ahead and seen[2] == "patched"


def test_a_package_that_is_upgraded_or_shadowed_while_the_spare_waits_is_imported_anew(desk):
    # `later` replaces the library just after the spare has imported it.
    upgrade = "import heavy, pathlib\nfile = pathlib.Path(heavy.__file__)\n"
    upgrade += "if heavy.was_ahead: file.write_text(file.read_text().replace('first', 'second'))\n"
    (desk.packages / "later.py").write_text(upgrade)
    desk.save("import heavy, later")
    assert desk.save("import heavy, later")[1][1] == "second"
    (desk.folder / "heavy.py").write_text(LIBRARY.replace("first", "own"))
    assert desk.save()[1][1] == "own"


def test_editable_code_is_never_imported_ahead_but_its_libraries_are(desk, tmp_path_factory):
    shared = tmp_path_factory.mktemp("shared")
    (desk.packages / "shared.pth").write_text(str(shared))
    (shared / "shared.py").write_text("import sys, heavy\nword = ['one', 'graph' in sys.modules]")
    desk.save("import shared", "shared.word")
    was_ahead, seen = desk.save("import shared", "shared.word")
    assert was_ahead and seen[-1] == ["one", True]


def test_a_removed_import_is_missed_at_once(desk):
    (desk.packages / "plugin.py").write_text("import heavy\nheavy.registered = True")
    desk.save("import plugin")
    assert desk.save("", "hasattr(heavy, 'registered')")[1][-1] is False


def test_a_mistake_does_not_cost_the_next_load_its_head_start(desk):
    desk.runner.expect_reload()
    desk.write("def (")
    desk.runner.load()
    assert "SyntaxError" in desk.runner.until(LoadFailed).failure.message
    assert desk.save()[0]
