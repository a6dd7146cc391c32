"""Small graphs on the engine, and ways to look at their threads."""

from tests.parity.sides import THREAD, Side

engine = Side("engine")
chain, fan, saved, asks = engine.chain, engine.fan, engine.saved, engine.asks

IN_TURN = {**THREAD, "max_concurrency": 1}
"""Runs parallel tasks one by one, in the order of their names."""


def fails_once(action):
    failures = [ConnectionError("down")]

    def flaky(state):
        if failures:
            raise failures.pop()
        return action(state)

    return flaky


def calling(graph):
    return lambda state: graph.invoke(state)


def nested(inner, depth, wrap=lambda graph: graph, **options):
    """A builder whose one node leads down through `depth` subgraphs to the `inner` builder."""
    for level in range(depth):
        inner = chain(**{f"level{level}": wrap(inner.compile(**options))})
    return inner


def question_ids(result):
    return {each.value: each.id for each in result["__interrupt__"]}


def deepest(graph, config=THREAD):
    """The state of the innermost subgraph that is under way."""
    state = graph.get_state(config, subgraphs=True)
    while inner := next((task.state for task in state.tasks if task.state), None):
        state = inner
    return state


def before(graph, node):
    """The config of the first checkpoint, at any depth, at which `node` is next."""
    for found in sorted(graph.checkpointer.list(THREAD), key=lambda each: each.checkpoint["id"]):
        if node in (state := graph.get_state(found.config)).next:
            return state.config
    raise LookupError(node)
