"""The bundled examples, through the real command: on their scripts, and with a model server named in `.env`."""

import json

import pytest

from studio.bundled import EXAMPLES, RESOURCES
from studio.project.starters import ALL_EXAMPLES
from tests.model_server import ModelServer, calling
from tests.projects import copy_example

pytestmark = pytest.mark.in_process


@pytest.fixture
def example(stepgraph, tmp_path):
    def run(name, said=None, server=None):
        folder = tmp_path / name if (tmp_path / name).exists() else copy_example(name, tmp_path)
        if server:
            (folder / ".env").write_text(f"OPENAI_MODEL=small\n{server.dotenv()}")
        input = ["--input", json.dumps({"messages": [["user", said]]})] if said else []
        done = stepgraph("run", folder, *input, "--json")
        assert done.json["status"] == "done", done.stderr
        return done.json["values"]

    return run


def test_every_example_is_on_the_start_page_and_those_with_a_model_choose_it_alike():
    assert {example.folder for example in ALL_EXAMPLES} == {file.parent.name for file in EXAMPLES.glob("*/graph.py")}
    # Each is a project that must stand alone, so each has a copy.
    for name in ("model.py", ".env.example"):
        copies = (*EXAMPLES.glob(f"*/{name}"), RESOURCES / "templates" / "common" / name)
        assert len({file.read_bytes() for file in copies}) == 1


def test_a_new_project_runs_on_its_sample_input_or_says_what_is_wrong_with_that(stepgraph, tmp_path):
    stepgraph("new", tmp_path, "--template", "react")
    done = stepgraph("run", tmp_path, "--json")
    assert done.stderr == "Starting on input.json, since there is no --input.\n"
    assert [each["type"] for each in done.json["values"]["messages"]] == ["human", "ai", "tool", "ai"]
    (tmp_path / "input.json").write_text('{"messages": [],}')
    done = stepgraph("run", tmp_path)
    assert done.returncode == 1 and "input.json: cannot be the input. Mend it, or pass --input. Line 1" in done.stderr


def test_map_reduce_writes_a_section_for_each_heading(example):
    values = example("map_reduce")
    assert values["briefing"].count("scripted model") == len(values["headings"]) == 3


def test_the_supervisor_answers_from_both_specialists(example):
    messages = example("supervisor")["messages"]
    assert [each["name"] for each in messages if each["type"] == "tool"] == ["population", "population", "add"]
    assert "1,010,000" in messages[-1]["content"]


def test_a_memory_is_there_in_a_new_thread(example):
    example("memory")
    assert "- I am vegetarian" in example("memory", "What do you know about me?")["messages"][-1]["content"]


def test_the_agent_loop_answers_in_its_schema_or_with_a_tools_own_output(example):
    assert example("agent_loop")["forecast"]["celsius"] == 18
    assert example("agent_loop", "The radar for Osaka?")["messages"][-1]["content"].endswith("/radar/osaka")


def test_a_configured_model_is_forced_to_the_first_tool_and_sees_only_the_latest_steps(example):
    readings = (calling("read_thermometer", city=city) for city in ("Osaka", "Kyoto"))
    with ModelServer(calling("find_city", text="Osaka"), *readings, "Mild.") as server:
        values = example("agent_loop", server=server)
    first, *_, last, _ = server.requests
    assert (first["model"], first["tool_choice"]["function"]["name"]) == ("small", "find_city")
    assert [each["role"] for each in last["messages"]] == ["user", "assistant", "tool", "assistant", "tool"]
    assert values["forecast"] == {"city": "some city", "celsius": 1, "advice": "some advice"}
