"""Random graphs, with LangGraph as the oracle. Set STEPGRAPH_SEEDS to try more of them."""

import os
import random

import pytest

from tests.parity.random_graphs import answers_to, build, design
from tests.parity.sides import START, THREAD, assert_same, plain

SEEDS = range(int(os.environ.get("STEPGRAPH_SEEDS", 25)))


def outline(snapshot):
    return snapshot.values, snapshot.next, snapshot.metadata["step"]


def run_to_the_end(lg, graph, input, config=THREAD):
    turns = []
    while True:
        result = lg.invoke(graph, input, config, durability="sync") or {}
        asked, state = result.pop("__interrupt__", []), graph.get_state(THREAD)
        turns.append((result, sorted(each.value for each in asked), outline(state)[::2]))
        if not state.tasks:
            return turns
        input, config = answers_to(lg, asked) if asked else None, THREAD


def streams(lg, seed):
    graph = build(lg, design(seed, questions=False)).compile()
    chunks = lg.stream(graph, {}, stream_mode=["values", "updates", "tasks"], subgraphs=True)
    return [each for each in chunks if each[:2] == ((), "values")], sorted(chunks, key=repr)


def threads(lg, seed):
    chance, plan = random.Random(seed), design(seed)
    names = [node.name for node in plan.nodes]
    breakpoints = {when: chance.sample(names, chance.randint(0, 1)) for when in ("interrupt_before", "interrupt_after")}
    graph = lg.saved(build(lg, plan), **breakpoints)
    turns = [run_to_the_end(lg, graph, input) for input in ({}, {"log": ["again"]})]
    return turns, [outline(each) for each in graph.get_state_history(THREAD)]


def forks(lg, seed):
    chance, plan = random.Random(seed), design(seed)
    graph = lg.saved(build(lg, plan))
    run_to_the_end(lg, graph, {})
    past = [each.config for each in graph.get_state_history(THREAD) if each.next and each.metadata["step"] >= 0]
    replayed = run_to_the_end(lg, graph, None, chance.choice(past))
    start = chance.choice(past)
    # Acting as a pending join or deferred node is a deliberate difference: LangGraph then runs it all the same.
    waiting = {node.name for node in plan.nodes if node.defer} | {target for _, target in plan.joins}
    actors = [node.name for node in plan.nodes if node.name not in waiting.intersection(graph.get_state(start).next)]
    fork = lg.update(graph, {"log": ["fork"]}, start, as_node=chance.choice(actors or [START]))
    return replayed[-1][0], plain(outline(graph.get_state(fork))), run_to_the_end(lg, graph, None, fork)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("scenario", [streams, threads, forks])
def test_random_graph(scenario, seed):
    assert_same(scenario, is_async=seed % 2, seed=seed)
