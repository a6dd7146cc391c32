from engine.worker.protocol.settings import RunSettings
from tests.projects import write_graph, write_manifest


def test_a_factory_sees_the_runs_config_and_the_run_is_recorded_with_that_graph(load, tmp_path):
    code = """
        def make(config):
            given = config["configurable"]
            assert given.get("name") != "wrong", "no such name"
            return chain(**{given.get("name", "usual"): lambda state: {"value": given["thread_id"]}})
        """
    runner = load(write_graph(tmp_path, code), "make")
    assert runner.loaded.shape.nodes[0].id == "usual"
    failed = runner.start({}, settings=RunSettings(context={"name": "wrong"}))
    assert failed.failure.message == "AssertionError: no such name" and not runner.load_failed

    runner.start({}, settings=RunSettings(config={"configurable": {"name": "chosen"}}))
    assert runner.values["value"] == "t"
    assert runner.catalogue.shape(runner.catalogue.runs("t")[-1].shape).nodes[0].id == "chosen"


def test_a_factory_may_take_a_runtime_and_its_context_is_left_by_the_task_that_entered_it(load, tmp_path):
    code = """
        import contextlib, dataclasses
        events = []

        @dataclasses.dataclass
        class Context:
            server: str = "usual"

        @contextlib.asynccontextmanager
        async def make(server: "ServerRuntime[Context]", config, retries=3):
            task, running = asyncio.current_task(), server.execution_runtime
            events.append(running.context.server if running else server.access_context)
            yield StateGraph(State, Context).add_node("a", lambda state: {"value": events}).add_edge(START, "a")
            events.append(f"left by the same task: {asyncio.current_task() is task}")
        """
    runner = load(write_graph(tmp_path, code), "make")
    runner.start({})
    runner.start({})
    runner.start({}, settings=RunSettings(context={"server": "other"}))
    assert runner.values["value"] == ["assistants.read", "usual", "left by the same task: True", "other"]


def test_no_graph_in_a_debugging_run_writes_to_the_projects_own_checkpointer_or_store(load, tmp_path):
    code = """
        import sqlite3
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.checkpoint.sqlite import SqliteSaver
        from langgraph.config import get_store
        from langgraph.store.memory import InMemoryStore

        savers = [InMemorySaver(), SqliteSaver(sqlite3.connect("own.db", check_same_thread=False)), InMemorySaver()]
        stores = [InMemoryStore() for _ in savers]
        stores[2].put(("seeded",), "key", {"n": 1})

        def remember(state):
            get_store().put(("notes",), "key", {"n": 2})
            return {"log": [len(get_store().search(()))]}

        inner, apart = (chain(a=remember).compile(savers[n], store=stores[n]) for n in (1, 2))

        def call_apart(state):
            thread = {"configurable": {"thread_id": "its own"}}
            apart.invoke({}, thread), apart.invoke({}, thread)
            apart.update_state(thread, {"log": ["edited"]})
            return {"log": [apart.get_state(thread).values["log"]]}

        def count(state):
            checkpoints = [len(list(each.list(None))) for each in savers]
            return {"value": [checkpoints, [len(each.search(())) for each in stores]]}

        graph = chain(inner=inner, a=remember, apart=call_apart, count=count).compile(savers[0], store=stores[0])
        """
    runner = load(write_graph(tmp_path, code))
    assert runner.start({}).failure is None
    assert runner.values == {"log": [1, 1, [2, 2, "edited"]], "value": [[0, 0, 0], [0, 0, 1]]}


def test_local_dependencies_are_importable_and_count_as_the_projects_files(load, tmp_path):
    (tmp_path / "libs/shared").mkdir(parents=True)
    (tmp_path / "libs/shared/__init__.py").write_text("NAME = 'from_shared'")
    write_graph(tmp_path / "app", "from shared import NAME\ngraph = chain(**{NAME: None}).compile()", "a/graph.py")
    graphs = {"agent": {"path": "./a/graph.py:graph", "description": "Uses a package beside it."}}
    runner = load(write_manifest(tmp_path / "app", graphs=graphs, dependencies=["../libs/shared", "httpx"]))
    assert runner.start({}).status == "done" and runner.values == {"log": ["from_shared"]}
    assert str((tmp_path / "libs/shared/__init__.py").resolve()) in runner.loaded.files
