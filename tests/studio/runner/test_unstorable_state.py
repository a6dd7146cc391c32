from tests.projects import write_graph

HOLDS_A_LOCK = """
    inner = chain(ask=lambda state: {"log": [interrupt("Go on?"), state["value"].locked()]}).compile()
    graph = chain(make=lambda state: {"value": threading.Lock()}, sub=inner).compile()
    """


def test_a_subgraph_that_holds_a_live_value_takes_its_answer(load, tmp_path):
    runner = load(write_graph(tmp_path, HOLDS_A_LOCK))
    assert runner.start({}).status == "waiting"
    assert runner.start(resume=["yes"]).status == "done"
    assert runner.values["log"] == ["yes", False]


def test_another_worker_refuses_with_the_key_and_the_cause(load, tmp_path):
    file = write_graph(tmp_path, HOLDS_A_LOCK)
    load(file).start({})
    message = load(file).start(resume=["yes"]).failure.message
    assert "'value'" in message and "lock, which was not stored" in message
