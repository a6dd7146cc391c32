import json
from typing import get_type_hints

import pytest
from langgraph_cli.config import validate_config
from langgraph_cli.schemas import Config

from studio.errors import StepgraphError
from studio.project.manifest import Manifest
from studio.project.project import Entry, find_project
from tests.projects import write_manifest

GRAPHS = {"agent": "./graph.py:graph"}
FORMS = {
    "python_version": ["3.12"],
    "node_version": ["20", None],
    "api_version": ["0.5", None],
    "_INTERNAL_docker_tag": [None],
    "base_image": ["langchain/langgraph-api", None],
    "image_distro": ["wolfi"],
    "pip_config_file": ["pip.conf", None],
    "pip_installer": ["uv"],
    "source": [{"kind": "uv"}, {"kind": "uv", "root": "..", "package": "agent"}, None],
    "dockerfile_lines": [["RUN true"]],
    "dependencies": [[".", "./absent", "anthropic", "git+https://example.com/org/repo.git@main"]],
    "graphs": [
        {"agent": {"path": "graph.py:graph"}},
        {"agent": {"path": "./graph.py:graph", "description": None}},
        {"web": "./web.ts:graph", "agent": {"path": "./graph.py:graph", "description": "Answers."}},
    ],
    "env": [".env", "../absent.env", {}, {"MODE": "fast"}],
    "store": [
        None,
        {"index": None, "ttl": None},
        {"index": {"embed": "openai:text-embedding-3-small", "dims": 1536, "fields": None}},
        {"index": {"embed": "./embed.py:embed", "dims": 2, "fields": ["text"]}},
        {"ttl": {"default_ttl": 1.5, "refresh_on_read": False, "sweep_interval_minutes": 5}},
    ],
    "checkpointer": [None, {"path": "./saver.py:make"}, {"ttl": {"strategy": "delete", "default_ttl": 5}}],
    "auth": [None, {"path": "./auth.py:auth"}],
    "encryption": [{"path": "./encryption.py:encryption"}],
    "priority": [{"path": "./priority.py:priority"}],
    "http": [{"app": "./app.py:app"}],
    "webhooks": [None],
    "ui": [{"agent": "./ui.tsx"}],
    "keep_pkg_tools": [True, ["pip"]],
}


def test_every_key_of_langgraph_clis_schema_is_taken_in_each_of_its_forms(tmp_path):
    schema = get_type_hints(Config)
    assert FORMS.keys() == schema.keys() >= Manifest.model_fields.keys()
    (file := tmp_path / "graph.py").touch()
    for key, forms in FORMS.items():
        for form in forms:
            manifest = {"graphs": GRAPHS, **({} if key == "source" and form else {"dependencies": ["."]}), key: form}
            validate_config(json.loads(json.dumps(manifest)))
            project = find_project(write_manifest(tmp_path, **manifest))
            assert project.entry(project.graph_names()[0]) == Entry(str(file.resolve()), "graph")
            assert project.variables() == (form if key == "env" and isinstance(form, dict) else {})
            assert project.import_paths()[0] == project.root


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"graph": GRAPHS}, ':1: "graphs" names no graph. Is "graphs" misspelt?'),
        ({"graphs": ["graph.py"]}, ':2: "graphs" is wrong. Write "graphs" as {"agent"'),
        ({"graphs": {"agent": {"description": "x"}}}, ':3: "graphs.agent.path" is missing.'),
        ({"graphs": {"agent": "graph.py"}}, ":3: 'agent' must name a file and a variable"),
        ({"graphs": {"agent": "./src/graph.mts:graph"}}, ":3: 'agent' is a JavaScript graph."),
        ({"graphs": GRAPHS, "env": [".env"]}, ':5: "env" is wrong. Write "env" as ".env", or'),
        ({"graphs": GRAPHS, "dependencies": "."}, ':5: "dependencies" is wrong.'),
        ({"graphs": GRAPHS, "store": {"index": {"dims": 2}}}, ':6: "store.index.embed" is missing.'),
    ],
)
def test_a_wrong_manifest_is_refused_at_its_line_with_the_right_form(tmp_path, fields, complaint):
    with pytest.raises(StepgraphError) as refusal:
        find_project(write_manifest(tmp_path, **fields)).entry("agent")
    assert f"langgraph.json{complaint}" in str(refusal.value)
