import json
from contextlib import closing

import pytest

from engine.worker.protocol.settings import RunSettings
from studio.project.project import find_project
from studio.runner.history.catalogue import Catalogue
from studio.runner.overrides.presets import Presets
from studio.runner.overrides.secret_filter import SecretFilter
from tests.projects import write_graph

pytestmark = pytest.mark.in_process

GRAPH = """
    from pydantic import BaseModel, SecretStr

    class Context(BaseModel):
        model: str = "small"
        pin: SecretStr | None = None
        database: str = ""
        headers: dict = {}

    def says(state, runtime, config):
        context, pin = runtime.context, runtime.context.pin and runtime.context.pin.get_secret_value()
        print(pin, context.database, context.headers)
        return {"value": [context.model, config["configurable"].get("user_id"), bool(pin), len(context.database)]}

    graph = StateGraph(State, Context).add_node(says).add_edge(START, "says").compile()
    """
ADDRESS = "postgres://ada:hunter2@db/app"


def test_a_run_takes_a_preset_and_a_thread_keeps_its_settings_but_no_secret(stepgraph, tmp_path):
    file = write_graph(tmp_path, GRAPH)
    (tmp_path / ".env").write_text(f"DATABASE_URL={ADDRESS}\n")
    project = find_project(file)
    with closing(Catalogue(project.history)) as catalogue:
        presets, secret_filter = Presets(catalogue.history), SecretFilter(project.variables())
        first = presets.create("graph", "Big", RunSettings({"model": "large", "database": ADDRESS}), secret_filter)
        presets.save(first.id, RunSettings({"model": "huge"}), secret_filter)

    def run(*arguments):
        return stepgraph("run", file, "--thread", "t", "--input", "{}", "--json", *arguments)

    given = {"user_id": "ada", "pin": "pin-0123456", "headers": {"Authorization": "Bearer 0123456"}}
    done = run("--preset", "Big@1", "--context", json.dumps(given))
    assert done.json["values"]["value"] == ["large", "ada", True, len(ADDRESS)]
    again = run()
    assert again.json["values"]["value"] == ["large", "ada", False, len(ADDRESS)]
    assert "put it in .env as PIN" in again.stderr
    stored = b"".join(each.read_bytes() for each in project.data_folder.glob("history.db*"))
    with closing(Catalogue(project.history)) as catalogue:
        stored += repr(catalogue.history.page("t", "", 99)).encode()
        recorded = catalogue.settings_at("t")
    assert (recorded.preset, recorded.version, recorded.is_changed) == ("Big", 1, True)
    assert b"large" in stored and b"0123456" not in stored and b"hunter2" not in stored

    wrong = run("--preset", "big")
    assert wrong.returncode == 2 and "Did you mean 'Big'?" in wrong.stdout
