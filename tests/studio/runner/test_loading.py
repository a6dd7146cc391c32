import subprocess
import venv

import pytest

from engine.worker.protocol.loading import Loaded
from engine.worker.protocol.shape import EdgeShape, Place
from tests.projects import line_of, write_graph, write_manifest

ONE_NODE = "graph = chain(only=None).compile()\n"


def test_the_shape_has_the_line_of_each_builder_call(load, tmp_path):
    file = write_graph(
        tmp_path,
        '''
        def work(state):
            """Do the work."""

        builder = StateGraph(State)
        builder.add_node(work)
        builder.add_edge(START, "work")
        builder.add_conditional_edges("work", lambda state: "stop", {"stop": END})
        graph = builder.compile()
        ''',
    )
    shape = load(file).loaded.shape

    def at(text):
        return Place(str(file.resolve()), line_of(file, text))

    assert (shape.nodes[0].summary, shape.nodes[0].defined_at) == ("do the work", at("def work"))
    assert shape.nodes[0].declared_at == at("add_node(work)")
    assert shape.edges[1] == EdgeShape("work", "__end__", "router", "stop", at("add_conditional_edges"))


def test_it_runs_on_an_interpreter_with_nothing_installed(load, tmp_path):
    venv.create(tmp_path / ".venv", symlinks=True)
    runner = load(write_graph(tmp_path, 'graph = chain(a=lambda state: {"value": sys.prefix}).compile()'))
    runner.start({})
    assert runner.values["value"] == str((tmp_path / ".venv").resolve())


def test_it_loads_reloads_and_runs_in_a_bare_environment_of_another_python(load, tmp_path, other_python):
    subprocess.run([other_python, "-m", "venv", "--without-pip", tmp_path / ".venv"], check=True)
    code = """
        async def ask(state):
            child = subprocess.check_output(["python", "-c", "import sys; print(sys.prefix)"], text=True)
            return {"value": [interrupt("Sure?"), sys.prefix, child.strip()]}

        async def make(config):
            return chain(ask=ask)
        """
    runner = load(write_graph(tmp_path, code), "make")
    assert runner.start({}).status == "waiting"
    runner.expect_reload()
    runner.load()
    runner.start(resume=["yes"])
    assert runner.values["value"] == ["yes", *[str((tmp_path / ".venv").resolve())] * 2]


def test_a_src_layout_with_relative_imports_is_imported_once(load, tmp_path):
    write_graph(tmp_path, f"from . import loads\nloads.append(1)\n{ONE_NODE}assert len(loads) == 1", "src/app/graph.py")
    (tmp_path / "src/app/__init__.py").write_text("loads = []\nfrom app.graph import graph\n")
    write_manifest(tmp_path, graphs={"by_path": "./src/app/graph.py:graph", "by_module": "app.graph:graph"})
    assert load(tmp_path, "by_path").loaded.files == load(tmp_path, "by_module").loaded.files
    assert not list(tmp_path.rglob("__pycache__"))


def test_a_file_in_a_plain_folder_of_a_package_can_import_the_package(load, tmp_path):
    file = write_graph(tmp_path, f"from app import NAME\n{ONE_NODE}", "src/app/plain/graph.py")
    (tmp_path / "src/app/__init__.py").write_text("NAME = 1\n")
    assert load(file).start({}).status == "done"


@pytest.mark.parametrize("name", ["engine.py", "types.py", "my graph.v2.py", "图.py"])
def test_any_file_name_will_do(load, tmp_path, name):
    assert load(write_graph(tmp_path / "a folder", ONE_NODE, name)).start({}).status == "done"


@pytest.mark.parametrize(
    "factory",
    [
        "def make(): return chain(only=None).compile()",
        "def make(config): return chain(only=None)",
        "async def make(): return chain(only=None).compile()",
        "import contextlib\n@contextlib.asynccontextmanager\nasync def make(config): yield chain(only=None).compile()",
    ],
)
def test_an_entry_may_be_a_factory(load, tmp_path, factory):
    assert load(write_graph(tmp_path, factory), "make").start({}).status == "done"


def test_the_env_file_is_read_before_import_as_windows_saves_it(load, tmp_path):
    write_graph(tmp_path, 'seen = os.environ["GREETING"]\ngraph = chain(a=lambda state: {"value": seen}).compile()')
    (tmp_path / ".env").write_bytes("\ufeffGREETING=你好\r\n".encode())
    (tmp_path / "langgraph.json").write_bytes(b'\xef\xbb\xbf{"graphs": {"g": ".\\\\graph.py:graph"},\r\n"env": ".env"}')
    runner = load(tmp_path, "g")
    runner.start({})
    assert runner.values["value"] == "你好"


def test_a_reload_sees_an_edit_of_the_same_size_in_the_same_second(load, tmp_path):
    file = write_graph(tmp_path, ONE_NODE)
    runner = load(file)
    file.write_text(file.read_text().replace("only=", "next="))
    runner.load()
    assert runner.until(Loaded).shape.nodes[0].id == "next"


def test_the_projects_own_checkpointer_is_not_written_to(load, tmp_path):
    code = """
        import sqlite3
        from langgraph.checkpoint.sqlite import SqliteSaver
        graph = chain(only=None).compile(SqliteSaver(sqlite3.connect("own.db")))
        """
    runner = load(write_graph(tmp_path, code))
    runner.start({})
    assert runner.values == {"log": ["only"]} and (tmp_path / "own.db").stat().st_size == 0
