"""State schemas, channels, and what a node is handed besides its state."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, NotRequired, TypedDict

from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage
from langchain_core.runnables import RunnableConfig
from pydantic import BaseModel, Field, TypeAdapter

from tests.parity.sides import END, START, THREAD, State, logs, outcome, parity, plain


class Inner(BaseModel):
    size: int = 0


class Model(BaseModel):
    log: Annotated[list, operator.add] = Field(default_factory=list)
    count: int = 5
    note: str | None = None
    inner: Inner = Inner()


@dataclass
class Record:
    log: Annotated[list, operator.add] = field(default_factory=list)
    count: int = 5
    note: str | None = None


@parity
def test_pydantic_state(lg):
    builder = lg.chain(Model, a=lambda state: {"log": [state.inner.size]}, b=lambda state: Model(count=state.count + 1))
    return lg.everything(builder, {"count": "7", "inner": {"size": 2}}, Model(note="x"))


@parity
def test_pydantic_state_is_validated(lg):
    return outcome(lg.invoke, lg.chain(Model, a=logs("a")).compile(), {"count": "many"})


@parity
def test_dataclass_state(lg):
    builder = lg.chain(Record, a=lambda state: {"log": [state.count]}, b=lambda state: Record(count=state.count + 1))
    return lg.everything(builder, {"note": "x"}, Record(log=["in"]))


@parity
def test_v2_results_take_the_schemas_form(lg):
    graph = lg.saved(lg.chain(Model, a=logs("a"), b=lg.asks("why")))
    return [lg.invoke(graph, input, version="v2") for input in ({}, lg.Command(resume=1))]


@parity
def test_root_state_with_a_reducer(lg):
    return lg.everything(
        lg.chain(Annotated[list, operator.add], a=lambda state: [len(state)], b=lambda state: None), [7], []
    )


@parity
def test_root_state_of_a_model_with_a_reducer(lg):
    schema = Annotated[Inner, lambda old, new: Inner(size=old.size + new.size)]
    return lg.invoke(lg.chain(schema, a=lambda state: Inner(size=2)).compile(), Inner(size=1))


@parity
def test_root_state_of_one_value(lg):
    return lg.everything(lg.chain(int, a=lambda state: state + 1, b=lambda state: state * 0), 1)


@parity
def test_input_output_private_and_per_node_schemas(lg):
    class Question(TypedDict):
        question: str

    class Answer(TypedDict):
        answer: str

    class Whole(Question, Answer):
        draft: str

    class Private(TypedDict):
        secret: str

    def think(state: Question):
        return {"secret": repr(state), "draft": "d"}

    def reply(state: Private):
        return {"answer": repr(state)}

    def route(state: Whole):
        return "check" if state["draft"] else END

    builder = lg.StateGraph(Whole, input_schema=Question, output_schema=Answer).add_sequence([think, reply])
    builder.add_node("check", lambda state: {"draft": repr(state)}, input_schema=Answer).add_edge(START, "think")
    return lg.everything(builder.add_conditional_edges("reply", route), {"question": "q", "draft": "dropped"})


@parity
def test_entry_router_sees_the_whole_state(lg):
    class Given(TypedDict):
        value: int

    seen = []
    builder = lg.StateGraph(State, input_schema=Given).add_node("a", logs("a"))
    graph = lg.saved(builder.add_conditional_edges(START, lambda state: seen.append(state) or "a"))
    return [lg.invoke(graph, {"value": value}) for value in (1, 2)], seen


@parity
def test_starting_values_of_reducers(lg):
    class Kinds(TypedDict):
        total: Annotated[int, operator.add]
        items: Annotated[Sequence[str], operator.add]
        optional: Annotated[list | None, lambda old, new: [old, new]]
        late: NotRequired[Annotated[dict, operator.or_]]

    builder = lg.chain(Kinds, a=lambda state: {"items": [repr(state)], "optional": 1}, b=lambda state: {"optional": 2})
    return lg.everything(builder, {"total": 1})


@parity
def test_public_channels(lg):
    class Kinds(TypedDict):
        log: Annotated[list, operator.add]
        brief: Annotated[int, lg.EphemeralValue]
        any: Annotated[int, lg.AnyValue]
        topic: Annotated[list, lg.Topic(int)]
        all: Annotated[list, lg.Topic(int, accumulate=True)]
        last: Annotated[int, lg.LastValue]
        total: Annotated[int, lg.BinaryOperatorAggregate(int, operator.add)]
        untracked: Annotated[int, lg.UntrackedValue]

    def look(state):
        return {"log": [{key: value for key, value in state.items() if key != "log"}]}

    writes = {"brief": 1, "any": 1, "topic": [1, 2], "all": 1, "last": 1, "total": 2, "untracked": 1}
    graph = lg.saved(lg.chain(Kinds, a=lambda state: writes, b=look, c=look))
    return [lg.stream(graph, {"all": 0}, stream_mode="values") for _ in range(2)], lg.state(graph).values


@parity
def test_delta_channel(lg):
    class Deltas(TypedDict):
        log: Annotated[list, lg.DeltaChannel(lambda old, writes: old + [item for each in writes for item in each])]

    graph = lg.saved(lg.fan(Deltas, a=logs("a"), b=logs("b")))
    return [lg.invoke(graph, {"log": ["in"]}) for _ in range(2)]


@parity
def test_a_channel_of_the_users_own(lg):
    class Highest(lg.BaseChannel):
        ValueType = UpdateType = int
        best = 0

        def get(self):
            return self.best

        def update(self, values):
            self.best = max([self.best, *values])
            return bool(values)

        def from_checkpoint(self, checkpoint):
            channel = Highest(int)
            channel.best = checkpoint if isinstance(checkpoint, int) else 0
            return channel

    class Scores(TypedDict):
        score: Annotated[int, Highest]

    graph = lg.saved(lg.fan(Scores, a=lambda state: {"score": 3}, b=lambda state: {"score": 2}))
    return [lg.invoke(graph, {"score": score}) for score in (1, 9, 4)]


@parity
def test_overwrite(lg):
    builder = lg.chain(
        a=logs("a"), b=lambda state: {"log": lg.Overwrite(["b"])}, c=lambda state: {"log": {"__overwrite__": ["c"]}}
    )
    return lg.everything(builder, {})


@parity
def test_overwrite_beside_other_writes(lg):
    def overwrites(state):
        return {"log": lg.Overwrite(["new"])}

    return [
        outcome(lg.invoke, lg.fan(a=logs("a"), b=overwrites, c=other).compile(), {})
        for other in (logs("c"), overwrites)
    ]


@parity
def test_bad_writes(lg):
    twice = lg.fan(a=lambda state: {"value": 1}, b=lambda state: {"value": 2})
    return [outcome(lg.invoke, builder.compile(), {}) for builder in (twice, lg.chain(a=lambda state: "text"))]


@parity
def test_steps_left(lg):
    class Managed(State):
        last: lg.IsLastStep
        left: lg.RemainingSteps

    builder = lg.chain(Managed, a=lambda state: {"log": [(state["left"], state["last"])]})
    builder.add_conditional_edges("a", lambda state: END if state["left"] <= 2 else "a")
    looping = lg.chain(Managed, a=lambda state: {"log": [(state["left"], state["last"])]}).add_edge("a", "a")
    config = {**THREAD, "recursion_limit": 4}
    graph = lg.saved(looping)
    return lg.invoke(builder.compile(), {}, config), [lg.stream(graph, input, config) for input in ({}, None, {})]


@parity
def test_a_managed_value_of_the_users_own(lg):
    class Step(lg.module("managed.base").ManagedValue[int]):
        @staticmethod
        def get(scratchpad):
            return scratchpad.step

    class Counted(State):
        step: Annotated[int, Step]

    def note(state):
        return {"log": [state["step"]]}

    return lg.invoke(lg.chain(Counted, a=note, b=note).compile(), {})


@parity
def test_messages(lg):
    builder = lg.chain(
        lg.MessagesState,
        a=lambda state: {"messages": [AIMessage("one", id="1"), ("ai", "two")]},
        b=lambda state: {"messages": AIMessage("changed", id="1")},
        c=lambda state: {"messages": [RemoveMessage(id=state["messages"][0].id)]},
        d=lambda state: {"messages": [RemoveMessage(id=lg.REMOVE_ALL_MESSAGES), HumanMessage("fresh")]},
    )
    return [lg.stream(lg.saved(builder), {"messages": "hi"}, stream_mode=mode) for mode in ("values", "messages")]


@parity
def test_add_messages_alone(lg):
    old = [HumanMessage("a", id="1"), AIMessage("b", id="2")]
    news = [
        {"role": "user", "content": "c"},
        [RemoveMessage(id="9")],
        [RemoveMessage(id="1"), AIMessage("back", id="1")],
        [AIMessage("x", id="3"), RemoveMessage(id="3")],
        [AIMessage("x", id="3"), AIMessage("y", id="3")],
        [],
    ]
    blocks = [HumanMessage([{"type": "text", "text": "t"}])]
    formatted = lg.add_messages(format="langchain-openai")(old, blocks)
    return [outcome(lg.add_messages, old, new) for new in news], [message.content for message in formatted]


@parity
def test_messages_state_in_pydantic(lg):
    class Chat(BaseModel):
        chat: lg.MessagesState

    given = {"messages": [{"type": "human", "content": "hi"}]}
    return Chat(chat=given), TypeAdapter(lg.MessagesState).json_schema()["properties"]


@parity
def test_message_graph(lg):
    builder = lg.MessageGraph().add_node("a", lambda messages: AIMessage(str(len(messages)))).set_entry_point("a")
    return lg.stream(builder.compile(), [("user", "hi")], stream_mode=["values", "updates", "messages"])


@parity
def test_injected_arguments(lg):
    @dataclass
    class Context:
        user: str = "nobody"

    store = lg.module("store.memory").InMemoryStore()

    def node(state, config: RunnableConfig, *, runtime, writer, store):
        writer("hello")
        runtime.stream_writer("again")
        lg.get_stream_writer()("and again")
        info = runtime.execution_info
        same = store is runtime.store is lg.get_store(), lg.get_runtime().context == runtime.context
        return {"log": [runtime.context, config["configurable"]["x"], lg.get_config()["tags"], same, info.thread_id]}

    builder = lg.StateGraph(State, context_schema=Context).add_node(node).add_edge(START, "node")
    builder.add_conditional_edges("node", lambda state, runtime, writer: writer(runtime.context) or END)
    config = {"configurable": {"thread_id": "t", "x": 1}, "tags": ["tag"]}
    return [
        lg.stream(lg.saved(builder, store=store), {}, config, context=context, stream_mode=["custom", "updates"])
        for context in ({"user": "ann"}, Context("bob"), {}, None)
    ]


@parity
def test_a_nodes_config(lg):
    def node(state, config):
        return {
            "value": (
                config["metadata"],
                plain(config["configurable"]),
                config.get("recursion_limit"),
                config.get("tags"),
            )
        }

    config = {"configurable": {"thread_id": "t", "model": "m"}, "metadata": {"user": "u"}, "recursion_limit": 9}
    return [lg.invoke(graph, {}, config) for graph in (lg.saved(lg.chain(a=node)), lg.chain(a=node).compile())]


@parity
def test_helpers_outside_a_run(lg):
    return [outcome(helper) for helper in (lg.get_config, lg.get_stream_writer, lambda: lg.interrupt(1))]


@parity
def test_runtime_objects(lg):
    merged = lg.Runtime(context=1, previous=2).merge(lg.Runtime(context=3)).override(store=4)
    info = lg.Runtime(execution_info=lg.ExecutionInfo("c", "n", "t")).patch_execution_info(node_attempt=2)
    return merged.context, merged.previous, merged.store, info.execution_info.patch(run_id="r")


@parity
def test_messages_have_ids_as_soon_as_they_are_written(lg):
    writes = ["text", ("ai", "pair"), [{"role": "ai", "content": "dict"}], lg.Overwrite([("ai", "all new")])]
    return [
        lg.everything(
            lg.chain(lg.MessagesState, a=lambda state, write=write: {"messages": write}), {"messages": ["hi"]}
        )
        for write in writes
    ]


@parity
def test_a_pair_of_role_and_text_may_be_a_list_as_in_json(lg):
    graph = lg.saved(lg.chain(lg.MessagesState, a=lambda state: {"messages": [["ai", "hello"]]}))
    return lg.stream(graph, {"messages": [["user", "hi"]]}, stream_mode="values")


@parity
def test_which_parameters_are_supplied(lg):
    nodes = [
        lambda state, config="mine": {"value": config == "mine"},
        lambda state, store=None, writer=None, runtime=None: {"value": [store, writer is None, runtime is None]},
        lambda state, **others: {"value": list(others)},
    ]
    return [lg.invoke(lg.chain(a=node).compile(), {}) for node in nodes]
