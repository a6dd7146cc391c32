import pytest

from tests.serving import Server, write_project


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    store = {"index": {"embed": "./graph.py:embed", "dims": 2}}
    folder = write_project(tmp_path_factory.mktemp("served"), env={"MODEL": "a-model-name"}, store=store)
    options = ("--history", str(folder / "history.db"), "--allow-origin", "http://localhost:3000/")
    with Server(folder, *options, STEPGRAPH_HOME=str(folder / "home")) as server:
        yield server


@pytest.fixture
def client(server):
    return server.client
