"""The functional API: `entrypoint` and `task`."""

import asyncio
import threading
from dataclasses import dataclass

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig

from tests.parity.sides import THREAD, async_parity, outcome, parity, plain


def entrypoint(lg, **options):
    return lg.module("func").entrypoint(**{"checkpointer": lg.InMemorySaver(), **options})


def task(lg, **options):
    return lg.module("func").task(**options)


def every_view(lg, function, *inputs, modes=("values", "updates", "custom", "tasks", "checkpoints"), **options):
    """Gives the inputs in turn to a new thread, for each way of watching it."""
    seen = []
    for view in [*({"stream_mode": mode} for mode in modes), {"stream_mode": "updates", "subgraphs": True}]:
        workflow = entrypoint(lg, **options)(function)
        seen += [lg.stream(workflow, input, **view) for input in inputs]
    workflow = entrypoint(lg, **options)(function)
    seen += [plain([outcome(lg.invoke, workflow, input), lg.state(workflow)]) for input in inputs]
    return seen, lg.history(workflow)


@parity
def test_nested_tasks(lg):
    @task(lg)
    def double(number, *, extra=0):
        lg.get_stream_writer()(lg.get_config()["metadata"]["langgraph_path"])
        return number * 2 + extra

    @task(lg, name="renamed")
    def quadruple(number):
        return double(double(number).result(), extra=1).result()

    def workflow(number):
        return {"result": quadruple(number).result()}

    return every_view(lg, workflow, 1, 0)


@parity
def test_previous_and_final(lg):
    def total(number, *, previous=None):
        if number < 0:
            return lg.module("func").entrypoint.final(value={"was": previous}, save=100)
        return (previous or 0) + number or None

    return every_view(lg, total, 0, 1, 2, -1, 3), entrypoint(lg, checkpointer=None)(total).invoke(5)


@parity
def test_editing_the_state_sets_previous(lg):
    workflow = entrypoint(lg)(lambda number, previous: [previous, number])
    lg.invoke(workflow, 1)
    lg.update(workflow, "edited")
    return lg.state(workflow), lg.invoke(workflow, 2), lg.invoke(workflow, 3, version="v2")


@parity
def test_injected_parameters(lg):
    @dataclass
    class Context:
        user: str

    @task(lg)
    def look(config: RunnableConfig, store):
        return config["metadata"]["langgraph_node"], store is kept, lg.get_runtime().context.user

    kept = lg.module("store.memory").InMemoryStore()

    @entrypoint(lg, store=kept, context_schema=Context)
    def workflow(input, config, runtime, store, writer):
        writer(config["configurable"]["thread_id"])
        return runtime.context.user, runtime.previous, store is kept, look().result()

    return lg.stream(workflow, 1, stream_mode=["custom", "values"], context={"user": "Ada"})


@parity
def test_results_are_kept_across_questions(lg):
    calls = []

    @task(lg)
    def draft(topic):
        calls.append(topic)
        return [topic]

    @task(lg)
    def review(text):
        return lg.interrupt(len(text))

    def workflow(topic):
        text = draft(topic).result()
        return {"text": text, "review": review(text).result(), "sent": lg.interrupt("send?")}

    turns = [lg.Command(resume="good"), lg.Command(resume=True)]
    return every_view(lg, workflow, "cats", *turns, "dogs", *turns), calls


@parity
def test_results_are_kept_across_a_failure(lg):
    calls = []

    @task(lg)
    def step(name):
        calls.append(name)
        if name == "second" and calls.count(name) % 2:
            raise ValueError("not yet")
        return name

    def workflow(input):
        return [step("first").result(), step("second").result()]

    return every_view(lg, workflow, 1, None, None, modes=["values", "updates"]), calls


@parity
def test_a_failure_can_be_caught(lg):
    @task(lg)
    def fail():
        raise KeyError("gone")

    return lg.invoke(entrypoint(lg)(lambda input: repr(outcome(fail().result))), 1)


@parity
def test_tasks_run_side_by_side(lg):
    together = threading.Barrier(3, timeout=30)

    @task(lg)
    def meet(name):
        together.wait()
        return name

    return lg.invoke(entrypoint(lg)(lambda names: [each.result() for each in [meet(name) for name in names]]), "abc")


@async_parity
def test_async_tasks(lg):
    calls = []

    @task(lg)
    def blocking(number):
        calls.append(number)
        return number

    @task(lg)
    async def add_one(number):
        return await blocking(number) + 1

    async def in_turn(number):
        return [await add_one(number), lg.interrupt("more?"), await add_one(number + 1)]

    @entrypoint(lg)
    async def at_once(count):
        return await asyncio.gather(*map(add_one, range(count)))

    return every_view(lg, in_turn, 1, lg.Command(resume="yes")), lg.invoke(at_once, 20), sorted(calls)


@parity
def test_retry_policies(lg):
    calls, policy = [], lg.RetryPolicy(initial_interval=0, jitter=False)

    def fail_once(name):
        calls.append(name)
        if calls.count(name) == 1:
            raise ConnectionError(name)
        return name

    @entrypoint(lg, retry_policy=policy)
    def workflow(input):
        return task(lg, retry_policy=policy)(fail_once)("task").result(), fail_once("entrypoint")

    return lg.stream(workflow, 1), calls


@parity
def test_cache_policies(lg):
    calls, cache = [], lg.module("cache.memory").InMemoryCache()

    @task(lg, cache_policy=lg.CachePolicy(key_func=lambda word, times: word.lower()))
    def repeat(word, times):
        calls.append(word)
        return word * times

    @entrypoint(lg, cache=cache)
    def workflow(word):
        return repeat(word, times=2).result()

    @entrypoint(lg, cache=cache, cache_policy=lg.CachePolicy())
    def whole(word):
        calls.append("whole")
        return word

    seen = [lg.stream(workflow, word) for word in ("a", "A", "b")]
    lg.call(repeat, "clear_cache", cache)
    return seen, lg.stream(workflow, "A"), [lg.invoke(whole, "x") for _ in range(2)], calls


@async_parity
def test_timeouts(lg):
    async def hang(input):
        await asyncio.Event().wait()

    async def wait_for_task(input):
        return await task(lg, timeout=0.01)(hang)(input)

    workflows = [entrypoint(lg, timeout=0.01)(hang), entrypoint(lg)(wait_for_task)]
    return [outcome(lg.invoke, each, 1) for each in workflows]


@parity
def test_tasks_in_a_node(lg):
    calls = []

    @task(lg)
    def fetch(name):
        calls.append(name)
        return name

    def node(state):
        return {"log": [fetch("a").result(), lg.interrupt("go on?"), fetch("b").result()]}

    graph = lg.saved(lg.chain(node=node))
    turns = [lg.stream(graph, input, stream_mode=["updates", "values"]) for input in ({}, lg.Command(resume="yes"))]
    return turns, lg.history(graph), calls


@parity
def test_what_a_task_pushes_reaches_the_state_and_not_its_result(lg):
    @task(lg)
    def announce(text):
        lg.push_message(AIMessage(text, id=text))
        return len(text)

    def node(state):
        return {"messages": [("ai", f"{announce('hello').result()} {lg.interrupt('go on?')}")]}

    graph = lg.saved(lg.chain(lg.MessagesState, node=node))
    lg.invoke(graph, {"messages": []})
    return sorted(message.content for message in lg.invoke(graph, lg.Command(resume="yes"))["messages"])


@parity
def test_graphs_and_entrypoints_inside_each_other(lg):
    graph = lg.chain(asks=lg.asks("inner?")).compile()

    @task(lg)
    def consult():
        return graph.invoke({})["log"]

    @entrypoint(lg, checkpointer=None)
    def inner(input):
        return consult().result()

    outer = entrypoint(lg)(lambda input: inner.invoke(input))
    asked = lg.invoke(outer, 1)["__interrupt__"][0]
    answered = lg.stream(outer, lg.Command(resume="yes"), subgraphs=True)

    as_node = lg.chain(node=entrypoint(lg, checkpointer=None)(lambda state: {"value": state["value"] + 1})).compile()
    return asked, answered, lg.invoke(as_node, {"value": 1})


@parity
def test_tokens(lg):
    def say(text):
        return GenericFakeChatModel(messages=iter([AIMessage(text)])).invoke("hi")

    def workflow(input):
        return [say("from the entrypoint").content, task(lg)(say)("from a task").result().content]

    return [lg.stream(entrypoint(lg)(workflow), 1, stream_mode="messages", subgraphs=each) for each in (False, True)]


@parity
def test_going_back(lg):
    calls = []

    @task(lg)
    def count():
        calls.append(1)
        return len(calls)

    workflow = entrypoint(lg)(lambda input, previous: [previous, input, count().result()])
    results = [lg.invoke(workflow, input) for input in "ab"]
    after_first = list(workflow.get_state_history(THREAD))[2].config
    return results, lg.invoke(workflow, "c", after_first), lg.history(workflow)


@parity
def test_mistakes(lg):
    def generator(input):
        yield input

    return [
        outcome(entrypoint(lg), generator),
        outcome(entrypoint(lg), lambda: None),
        outcome(task(lg, timeout=1), lambda: None),
        outcome(task(lg)(lambda: None)),
        outcome(lg.invoke, entrypoint(lg)(lambda input: input), None),
        outcome(entrypoint(lg)(lambda input: task(lg)(asyncio.sleep)(0).result()).invoke, 1, THREAD),
    ]
