"""Runs the real libraries, in one process on LangGraph and in another on the engine, and compares what they saw."""

import json
import subprocess
import sys

import pytest

from tests.command import CHECKOUT
from tests.parity.sides import differences

PYTHONS = {"langgraph": [sys.executable], "engine": [sys.executable, "-m", "studio", "python"]}

# Two engines could agree by failing alike, so each scenario must also end as it is meant to.
ENDINGS = {
    "agents.tool_loop": "adder: 3",
    "agents.streamed_messages": [["", "model"], ["3", "tools"], ["3", "model"]],
    "agents.tool_runtime": "ai: Noted",
    "agents.approval": "ai: Done",
    "agents.approval_for_each_call": "ai: 3",
    "agents.summarisation": "ai: Three",
    "agents.retries": "ai: Fetched",
    "agents.fallback": "ai: Spare",
    "agents.limits": "ai: Model call limits exceeded: thread limit (3/3)",
    "agents.redaction_and_todos": "ai: Planned",
    "agents.own_middleware": "ai: Stopped",
    "agents.output_through_a_tool": 3,
    "agents.output_from_the_provider": 4,
    "teams.supervisor": "supervisor: It is 3",
    "teams.swarm": "bob: Still here",
    "teams.deep_agent_files": "two",
    "teams.deep_agent_delegates": "draft",
    "memories.extraction_is_mended": 36,
    "memories.extraction_updates": 37,
    "memories.memory_tools": [[["notes", "ada"], "Tea"]],
    "memories.memory_manager": [[["notes", "ada"], {"content": "Tea"}]],
    "memories.background_reflection": [[[["notes"], {"content": "Tea"}]]] * 2,
    "memories.running_summary": "They counted.",
}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seen")
    processes = [
        subprocess.Popen([*python, "-m", "tests.libraries.observe", folder / side, *ENDINGS], cwd=CHECKOUT)
        for side, python in PYTHONS.items()
    ]
    assert [process.wait() for process in processes] == [0, 0]
    return {side: json.loads((folder / side).read_text(encoding="utf-8")) for side in PYTHONS}


@pytest.mark.parametrize("form", ["sync", "async"])
@pytest.mark.parametrize("scenario", ENDINGS)
def test_a_library_does_on_the_engine_what_it_does_on_langgraph(seen, scenario, form):
    ours, theirs = seen["engine"][scenario][form], seen["langgraph"][scenario][form]
    assert theirs.get("ending") == ENDINGS[scenario], theirs.get("failure")
    if ours != theirs:
        pytest.fail(ours.get("failure") or "\n".join(differences(ours, theirs)[:3]), pytrace=False)


def test_nothing_of_the_installed_langgraph_is_loaded(seen):
    assert seen["langgraph"]["loaded of langgraph"]
    assert seen["engine"]["loaded of langgraph"] == []
