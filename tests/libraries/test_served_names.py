"""What the hook serves beyond the engine's API, and what it refuses. No installed LangGraph can be found here."""

import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = """
import sys
from importlib.machinery import PathFinder

find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name.partition(".")[0] == "langgraph" else find(name, *rest)

import engine.compat.hook
engine.compat.hook.install()

for line in sys.stdin:
    try:
        exec(line, {})
        print("fine")
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
"""

OUTCOMES = {
    "import sys; from langgraph.prebuilt import tools_condition; assert 'langchain_core' not in sys.modules": "fine",
    "import langchain.agents, langchain.tools, langgraph_supervisor, langgraph_swarm, trustcall": "fine",
    "from langgraph.prebuilt import *; import engine.prebuilt as ours; assert ToolNode is ours.ToolNode": "fine",
    "from engine.prebuilt import ToolCallTransformer": "cannot import name 'ToolCallTransformer'",
    "from langgraph.prebuilt import ToolCallTransformer as T; T()": "does not support ToolCallTransformer",
    "from langgraph.stream import StreamTransformer as T; type('Own', (T,), {})()": "not support StreamTransformer",
    "from langgraph.stream.stream_channel import StreamChannel; StreamChannel()": "does not support StreamChannel",
    "import langgraph._internal._queue": "does not provide langgraph._internal._queue",
    "from langgraph.stream._mux import StreamMux": "does not provide langgraph.stream._mux",
    "from langgraph.utils.runnable import RunnableSeq": "cannot import name 'RunnableSeq'",
    "import langgraph.utils.config as config; config.patch_config": "not provide langgraph.utils.config.patch_config",
}


@pytest.fixture(scope="module")
def outcomes():
    command, checkout = [sys.executable, "-c", PROGRAM], Path(__file__).parents[2]
    printed = subprocess.check_output(command, input="\n".join(OUTCOMES), cwd=checkout, text=True)
    return dict(zip(OUTCOMES, printed.splitlines(), strict=True))


@pytest.mark.parametrize("line", OUTCOMES)
def test_a_name_is_served_or_named_in_an_error(outcomes, line):
    assert OUTCOMES[line] in outcomes[line]
