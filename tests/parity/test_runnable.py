"""A graph among LangChain's runnables."""

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.runnables import Runnable, RunnableLambda, RunnableParallel
from langchain_core.tools import tool
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from typing_extensions import TypedDict

from tests.parity.sides import END, START, async_parity, logs, outcome, parity


class Recorder(BaseCallbackHandler):
    run_inline = True

    def __init__(self):
        self.names, self.events = {None: None}, []

    def on_chain_start(self, serialized, inputs, *, run_id, parent_run_id=None, name=None, tags=None, **details):
        self.names[run_id] = name
        self.events.append(("start", name, self.names[parent_run_id], inputs, sorted(tags)))

    def on_chain_end(self, outputs, *, run_id, **details):
        self.events.append(("end", self.names[run_id], outputs))

    def on_chain_error(self, error, *, run_id, **details):
        self.events.append(("error", self.names[run_id], error))


def routed(lg):
    def route(state):
        return END

    def b(state):
        return RunnableLambda(logs("b"), name="helper").invoke(state)

    inner = lg.chain(c=logs("c")).compile(name="Inner")
    builder = lg.chain(a=RunnableLambda(logs("a"), name="lambda"), b=b, inner=inner)
    return builder.add_conditional_edges("inner", route)


def talking(lg):
    def talk(state):
        return {"messages": [GenericFakeChatModel(messages=iter(["two words"])).invoke(state["messages"])]}

    return lg.chain(lg.MessagesState, talk=talk).compile()


def events(lg, graph, input, **options):
    side = type(lg)(lg.package, is_async=True)
    seen = side.each(graph, "stream_events", input, **{"version": "v2", **options})
    return [
        (each["event"], each["name"], each["data"], len(each["parent_ids"]), each["metadata"].get("langgraph_node"))
        for each in seen
    ]


@parity
def test_pipes(lg):
    graph = lg.chain(a=logs("a")).compile()
    chains = [
        RunnableLambda(lambda value: {"value": value}) | graph | (lambda state: state["log"]),
        (lambda value: {"value": value}) | graph | graph,
        {"value": lambda value: value + 1} | graph,
        RunnableLambda(lambda value: {}) | RunnableParallel(one=graph, two=graph.pick("log")),
    ]
    return isinstance(graph, Runnable), [lg.invoke(chain, 1) for chain in chains], lg.stream(chains[2], 1)


@parity
def test_run_tree(lg):
    recorder = Recorder()
    lg.invoke(routed(lg).compile(), {"value": 1}, {"callbacks": [recorder], "run_name": "mine", "tags": ["tag"]})
    return recorder.events


@parity
def test_run_tree_with_an_entry_router(lg):
    def enter(state):
        return "a"

    def route(state):
        return END

    recorder = Recorder()
    builder = lg.StateGraph(dict).add_node("a", lambda state: state).add_conditional_edges(START, enter)
    builder.add_conditional_edges("a", route).add_conditional_edges("a", RunnableLambda(route, name="second"))
    lg.invoke(builder.compile(), {"value": 1}, {"callbacks": [recorder]})
    return recorder.events


@parity
def test_run_tree_of_a_halt_and_a_failure(lg):
    recorder = Recorder()
    graph = lg.saved(lg.chain(a=lg.asks("why"), b=lambda state: 1 / 0)).with_config(callbacks=[recorder])
    lg.invoke(graph, {})
    outcome(lg.invoke, graph, lg.Command(resume=1))
    return recorder.events


@parity
def test_trace_policy(lg):
    recorder, tracer = Recorder(), RunCollectorCallbackHandler()
    policy = lg.TracePolicy(process_inputs=lg.omit_payload, process_outputs=lambda output: {"keys": list(output)})
    graph = lg.StateGraph(dict).add_node("a", logs("a"), trace_policy=policy).add_edge(START, "a").compile()
    result = lg.invoke(graph, {"value": 1}, {"callbacks": [recorder, tracer]})
    return result, recorder.events, [(run.inputs, run.outputs) for run in tracer.traced_runs[0].child_runs]


@parity
def test_with_config(lg):
    def look(state, config):
        return {"value": [config["configurable"]["x"], config["configurable"]["y"], config["tags"]]}

    graph = lg.saved(lg.chain(a=look)).with_config({"configurable": {"thread_id": "t", "x": 1, "y": 1}}, tags=["a"])
    return lg.invoke(graph, {}, {"configurable": {"y": 2}, "tags": ["b"]}), lg.state(graph).values


@parity
def test_borrowed_methods(lg):
    graph = lg.chain(a=lambda state: {"value": 1 / state["value"]}).compile()
    spare = graph.with_fallbacks([RunnableLambda(lambda state: "spare")])
    return [
        lg.invoke(spare, {"value": 0}),
        lg.invoke(graph.with_retry(), {"value": 1}),
        lg.invoke(graph.map(), [{"value": 1}, {"value": 2}]),
        lg.invoke(graph.assign(more=lambda state: 3), {"value": 1}),
        lg.invoke(graph.bind(stream_mode="updates"), {"value": 1}),
        sorted(lg.each(graph, "batch_as_completed", [{"value": 1}, {"value": 2}])),
    ]


@parity
def test_graph_as_a_tool(lg):
    class Sum(TypedDict):
        a: int
        b: int

    graph = lg.chain(Sum, add=lambda state: {"a": state["a"] + state["b"]}).compile()
    adder = graph.as_tool(name="adder", description="Adds.")
    return list(adder.args), lg.invoke(adder, {"a": 1, "b": 2})


@parity
def test_question_from_a_graph_inside_a_tool(lg):
    inner = lg.chain(ask=lg.asks("why")).compile()

    @tool
    def consult(topic: str) -> str:
        """Asks."""
        return inner.invoke({})["log"][0]

    graph = lg.saved(lg.chain(a=lambda state: {"value": consult.invoke({"topic": "x"})}))
    return lg.invoke(graph, {}), lg.invoke(graph, lg.Command(resume="so"))


@parity
def test_wrapped_graph_as_a_node(lg):
    inner = lg.chain(ask=lg.asks("why")).compile()
    graph = lg.saved(lg.chain(a=RunnableLambda(lambda state: state) | inner, b=inner.with_config(tags=["x"])))
    return [lg.stream(graph, input, subgraphs=True) for input in ({}, lg.Command(resume=1), lg.Command(resume=2))]


@async_parity
def test_events(lg):
    return [each for each in events(lg, routed(lg).compile(), {"value": 1}) if each[1] != "lambda"]


@async_parity
def test_events_of_a_model(lg):
    return [each[:2] for each in events(lg, talking(lg), {"messages": ["hi"]})]


@async_parity
def test_events_filtered_and_in_another_mode(lg):
    return events(lg, lg.chain(a=logs("a")).compile(), {}, include_names=["LangGraph"], stream_mode="values")


@async_parity
def test_log(lg):
    return lg.each(lg.chain(a=logs("a"), b=logs("b")).compile(), "stream_log", {}, diff=False)[-1].state["final_output"]


@async_parity
def test_log_paths(lg):
    patches = lg.each(talking(lg), "stream_log", {"messages": ["hi"]})
    return sorted({operation["path"] for patch in patches for operation in patch.ops})


@parity
def test_generators_and_dicts_as_nodes(lg):
    def pieces(state):
        yield {"log": [1]}
        yield {"log": [2]}

    return [lg.invoke(lg.chain(a=node).compile(), {}) for node in (pieces, {"value": lambda state: 1})]
