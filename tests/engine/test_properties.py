"""What must hold of any graph, tried on seeded random ones. Set STEPGRAPH_SEEDS to try more of them."""

import json
import os
import random
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import pytest

from engine.checkpoint.sqlite import SqliteSaver
from engine.errors import GraphDrained
from engine.runtime import RunControl
from tests.engine.graphs import engine, saved
from tests.parity.random_graphs import answer_to, answers_to, build, design
from tests.parity.sides import THREAD, Side

seeds = pytest.mark.parametrize("seed", range(int(os.environ.get("STEPGRAPH_SEEDS", 30))))


class Unpausing(Side):
    """Builds graphs whose questions are answered on the spot."""

    interrupt = staticmethod(answer_to)


class Watcher:
    """An observer that does nothing."""

    def before_step(self, run):
        pass

    def task_started(self, run, task):
        pass

    task_ended = step_ended = task_started
    saved = before_end = before_step

    def task_raised(self, run, task, error):
        pass

    def node_returned(self, run, task, input, output):
        pass


def unpaused(seed, calls=None, memory=False):
    return saved(build(Unpausing("engine"), design(seed, memory=memory), calls)).invoke({}, THREAD)


def finish(graph, input, config=THREAD, **options):
    result = graph.invoke(input, config, **options)
    while "__interrupt__" in result:
        result = graph.invoke(answers_to(engine, result["__interrupt__"]), THREAD, **options)
    return result


def all_checkpoints(graph):
    return {each.checkpoint["id"]: each for each in graph.checkpointer.list(THREAD)}


@seeds
def test_pausing_anywhere_changes_no_result_and_repeats_no_node(seed):
    chance, calls, expected_calls, options = random.Random(seed), [], [], {"memory": seed % 3 == 0}
    lg, graph = Side("engine", is_async=seed % 2), saved(build(engine, design(seed, **options), calls))

    class Pausing(Watcher):
        def saved(self, run):
            if chance.random() < 0.2:
                run.settings.control.request_drain()

    input = {}
    while True:
        try:
            durability = chance.choice(["sync", "sync", "exit"])
            result = lg.invoke(graph, input, observer=Pausing(), control=RunControl(), durability=durability)
        except GraphDrained:
            result = None
        if not (state := graph.get_state(THREAD)).tasks and result:
            break
        asked = state.interrupts if result else ()
        input = answers_to(engine, chance.sample(asked, chance.randint(1, len(asked)))) if asked else None
        if chance.random() < 0.3:
            graph.update_state(THREAD, None, as_node="__copy__")
    assert result == unpaused(seed, expected_calls, **options)
    assert set(calls) == set(expected_calls)
    assert len(calls) == len(expected_calls)


@seeds
def test_failing_anywhere_changes_no_result(seed):
    chance = random.Random(seed)

    def sometimes_fail(state):
        if chance.random() < 0.15:
            raise ConnectionError

    graph, input = saved(build(engine, design(seed), watch=sometimes_fail)), {}
    while True:
        try:
            result = finish(graph, input)
            break
        except ConnectionError:
            input = None
    assert result == unpaused(seed)


@seeds
def test_an_empty_edit_at_any_halt_changes_no_result(seed):
    plan = design(seed)
    # An edit lets the last router choose again, and it may then see more of the state than it did.
    for node in plan.nodes:
        node.routing = "" if node.routing in ("router", "send") else node.routing
    expected = build(Unpausing("engine"), plan).compile().invoke({})
    graph = saved(build(engine, plan), interrupt_before="*")
    result = graph.invoke({}, THREAD)
    while (state := graph.get_state(THREAD)).tasks:
        graph.update_state(THREAD, {})
        result = graph.invoke(answers_to(engine, state.interrupts[:1]) if state.interrupts else None, THREAD)
    assert result == expected


@seeds
def test_running_tasks_one_by_one_in_any_order_changes_no_result_and_repeats_no_node(seed):
    chance, calls, expected_calls = random.Random(seed), [], []

    class Choosing(Watcher):
        def before_step(self, run):
            return chance.choice, None, ([None, *run.tasks],)

        between_tasks = before_step

    assert finish(saved(build(engine, design(seed), calls)), {}, observer=Choosing()) == unpaused(seed, expected_calls)
    assert (set(calls), len(calls)) == (set(expected_calls), len(expected_calls))


@seeds
def test_every_checkpoint_reads_back_as_the_next_step_saw_it(seed):
    seen = {}

    class Recording(Watcher):
        def before_step(self, run):
            seen[run.checkpoint.id] = deepcopy(run.values), sorted(task.node.name for task in run.tasks)

    graph = saved(build(engine, design(seed, memory=True)))
    finish(graph, {}, observer=Recording())
    states = {name: graph.get_state(each.config) for name, each in all_checkpoints(graph).items()}
    assert {name: (states[name].values, sorted(states[name].next)) for name in seen} == seen


@seeds
def test_a_replay_from_anywhere_ends_as_the_run_did(seed):
    graph = saved(build(engine, design(seed)))
    result, past = finish(graph, {}), list(all_checkpoints(graph).values())
    for start in random.Random(seed).choices(past, k=4):
        assert finish(graph, None, start.config) == result


@seeds
def test_a_fork_never_alters_another_branch(seed):
    chance, graph = random.Random(seed), saved(build(engine, design(seed, memory=seed % 2)))
    first = graph.invoke({}, THREAD)
    tip, before = graph.get_state(THREAD, subgraphs=True), all_checkpoints(graph)
    for start in chance.choices(list(before.values()), k=3):
        finish(graph, None, graph.update_state(start.config, {"log": ["fork"]}, as_node="__start__"))
    after = all_checkpoints(graph)
    assert all(after[name].checkpoint == each.checkpoint for name, each in before.items())
    input = answers_to(engine, first["__interrupt__"]) if tip.tasks else None
    assert finish(graph, input, tip.config) == unpaused(seed, memory=seed % 2)


def take_a_turn(path, count):
    """Moves each of `count` threads on, and prints the results of those that have ended."""
    results = {}
    with SqliteSaver.from_conn_string(path) as saver:
        for seed in range(count):
            graph = build(engine, design(seed, memory=True)).compile(checkpointer=saver)
            config = {"configurable": {"thread_id": seed}}
            # The first turns are short, so that every thread is stopped early. Later ones catch up.
            for _ in range(1 + len(list(graph.get_state_history(config))) // 3):
                state = graph.get_state(config)
                input = answers_to(engine, state.interrupts) if state.interrupts else None if state.metadata else {}
                graph.invoke(input, config, interrupt_after="*")
            if not (state := graph.get_state(config)).tasks:
                results[seed] = state.values
    print(json.dumps(results))


def test_resuming_in_a_new_process_changes_no_result(tmp_path):
    count, results = 12, {}
    program = f"import sys, tests.engine.test_properties as t; t.take_a_turn(sys.argv[1], {count})"
    while len(results) < count:
        command = [sys.executable, "-c", program, str(tmp_path / "history.db")]
        results = json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))
    assert results == {str(seed): unpaused(seed, memory=True) for seed in range(count)}
