import json

import pytest

from tests.libraries.project import ASYNC_TOOL_UNDER_A_SUPERVISOR, write_agent

pytestmark = pytest.mark.in_process

ASYNC_HOOK = """
    @{hook}
    async def only_async(request, handler):
        return await handler(request)

    graph = create_agent(model, [pay], middleware=[only_async])
    """


def test_a_librarys_graph_has_no_faults_and_is_exported_locked(stepgraph, tmp_path):
    file, gate = write_agent(tmp_path), "HumanInTheLoopMiddleware.after_model"
    checked = stepgraph("check", file)
    assert checked.returncode == 0 and ".py:" not in checked.stdout, checked.stdout

    assert stepgraph("export", file, "-o", tmp_path / "graph.json").returncode == 0
    exported = json.loads((tmp_path / "graph.json").read_text())
    assert {node["id"] for node in exported["nodes"]} == {"__start__", "model", gate, "tools", "__end__"}
    assert not any(node["editable"] for node in exported["nodes"])
    assert {edge["target"] for edge in exported["edges"] if edge["source"] == gate} == {"model", "tools", "__end__"}


@pytest.mark.parametrize(
    "code",
    [
        ASYNC_HOOK.format(hook="wrap_model_call"),
        ASYNC_HOOK.format(hook="wrap_tool_call"),
        ASYNC_TOOL_UNDER_A_SUPERVISOR,
    ],
    ids=["model hook", "tool hook", "supervised tool"],
)
def test_an_agent_with_a_part_that_is_only_async_runs(stepgraph, tmp_path, code):
    done = stepgraph("run", write_agent(tmp_path, code), "--input", '{"messages": ["Pay"]}', "--json")
    assert done.json["status"] == "done", done.stderr
    assert "paid 100" in [message["content"] for message in done.json["values"]["messages"]]
