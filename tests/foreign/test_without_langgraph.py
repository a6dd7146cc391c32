"""The commands of docs/sharing.md and docs/compatibility.md, under a Python with every package but LangGraph's."""

import json
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.foreign.savers import THEIRS, real_saver, thread
from tests.projects import write_graph

GRAPH = 'graph = chain(draft=None, ask=lambda state: {"log": [interrupt("Send it?")]}).compile()'


@pytest.fixture
def python(tmp_path):
    venv.create(folder := tmp_path / "bare", symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for each in Path(sysconfig.get_path("purelib")).iterdir():
        if not each.name.startswith("langgraph"):
            (packages / each.name).symlink_to(each)
    return folder / "bin" / "python"


@pytest.mark.skipif(sys.platform == "win32", reason="Links need a special right on Windows.")
def test_a_production_thread_is_imported_and_answered(python, tmp_path, history_url):
    def stepgraph(command, *arguments):
        call = [python, "-m", "studio", command, file, *arguments, "--python", python, "--json"]
        return json.loads(subprocess.check_output(call))

    assert subprocess.run([python, "-c", "import langgraph"], capture_output=True).returncode
    file = write_graph(tmp_path, GRAPH)
    with real_saver(history_url) as saver:
        builder = THEIRS.chain(
            draft=lambda state: {"log": ["draft"]}, ask=lambda state: {"log": [THEIRS.interrupt("Send it?")]}
        )
        builder.compile(saver).invoke({}, thread("customer-17"))
    assert stepgraph("import", history_url, "--thread", "customer-17")["status"] == "waiting"
    assert stepgraph("run", "--thread", "customer-17", "--resume", '"yes"')["values"]["log"] == ["draft", "yes"]
