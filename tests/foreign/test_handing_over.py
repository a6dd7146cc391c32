"""Random graphs whose threads pass between the engines. Set STEPGRAPH_SEEDS to try more of them."""

import os
import random

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from tests.foreign.savers import OURS, THEIRS, HomeMadeSaver, real_saver, thread
from tests.parity.random_graphs import answers_to, build, design

SEEDS = range(int(os.environ.get("STEPGRAPH_SEEDS", 12)))


def outline(snapshot):
    asked = sorted(each.value for task in snapshot.tasks if task.result is None for each in task.interrupts)
    return snapshot.values, sorted(task.name for task in snapshot.tasks), snapshot.metadata["step"], asked


def go_on(lg, graph, config, times=1000):
    for _ in range(times):
        state = graph.get_state(config)
        if not state.tasks:
            break
        asked = [each for task in state.tasks if task.result is None for each in task.interrupts]
        graph.invoke(answers_to(lg, asked) if asked else None, config, durability="sync")
    return graph.get_state(config).values


def play(seed, saver, config, choose_side):
    """Two turns, stopping at each question and at random breakpoints. Returns all that a user would have seen."""
    plan, chance, calls, seen = design(seed), random.Random(seed), [], []
    names = [node.name for node in plan.nodes]
    stops = {when: chance.sample(names, chance.randint(0, 2)) for when in ("interrupt_before", "interrupt_after")}
    graphs = {lg: build(lg, plan, calls).compile(checkpointer=saver, **stops) for lg in (THEIRS, OURS)}
    for turn in ({}, {"log": ["again"]}):
        asked, input = [], turn
        while True:
            lg = choose_side()
            result = graphs[lg].invoke(answers_to(lg, asked) if asked else input, config, durability="sync") or {}
            asked, input = result.pop("__interrupt__", []), None
            state = graphs[choose_side()].get_state(config)
            seen.append((result, sorted(each.value for each in asked), outline(state)))
            if not state.tasks:
                break
    history = [outline(each)[:3] for each in graphs[choose_side()].get_state_history(config)]
    return seen, history, sorted(calls)


def assert_handed_over(seed, saver):
    chance = random.Random(seed)
    expected = play(seed, InMemorySaver(), thread(), lambda: THEIRS)
    assert play(seed, saver, thread(seed), lambda: chance.choice([THEIRS, OURS])) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_a_thread_that_changes_hands_at_random_goes_as_on_langgraph_alone(seed):
    assert_handed_over(seed, HomeMadeSaver() if seed % 2 else InMemorySaver())


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_a_branch_that_one_engine_opens_is_finished_by_the_other(seed):
    def fork(opener, finisher):
        plan, chance, saver, config = design(seed), random.Random(seed), InMemorySaver(), thread()
        graphs = {lg: build(lg, plan).compile(checkpointer=saver) for lg in (THEIRS, OURS)}
        graphs[finisher].invoke({}, config)
        go_on(finisher, graphs[finisher], config)
        past = [each for each in graphs[opener].get_state_history(config) if each.next and each.metadata["step"] >= 0]
        graphs[opener].invoke(None, chance.choice(past).config)
        return go_on(finisher, graphs[finisher], config)

    assert fork(OURS, THEIRS) == fork(THEIRS, OURS) == fork(THEIRS, THEIRS)


def test_the_real_savers(history_url):
    with real_saver(history_url) as saver:
        for seed in SEEDS[: len(SEEDS) // 4]:
            assert_handed_over(seed, saver)
