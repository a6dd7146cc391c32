"""Holds the findings for random graphs against what happens when they run, for every answer of their routers."""

from collections import Counter
from itertools import product
from random import Random

import pytest

from engine.errors import GraphRecursionError, InvalidUpdateError
from engine.worker.loading.describe import shape_of
from studio.analysis import check_graph
from tests.built import run_file, write


def random_source(random, *, routers, loops):
    """Returns the code, and the number of its routers. Each takes its answer from `ANSWERS`."""
    names = [f"n{number}" for number in range(random.randint(2, 7))]
    lines, count = ["RAN, ANSWERS = [], []", "g = StateGraph(State)"], 0
    for name in names:
        update = random.choice(['{"x": 1}', '{"log": ["l"]}', "{}"])
        lines += [f"def {name}(state):", f"    RAN.append({name!r})", f"    return {update}"]
        lines.append(f"g.add_node({name}, defer={random.random() < 0.1})")
    for position, source in enumerate(["__start__", *names]):
        later = names if loops and position and random.random() < 0.3 else names[position:]
        if routers and count < 3 and random.random() < 0.35:
            yes, no = (random.choice([*later, "__end__"]) for _ in range(2))
            lines.append(f"g.add_conditional_edges({source!r}, lambda state: {yes!r} if ANSWERS[{count}] else {no!r})")
            count += 1
            continue
        for target in random.sample(later, min(len(later), random.choice([1, 1, 2, 2, 3]))):
            lines.append(f"g.add_edge({source!r}, {target!r})")
        if position > 2 and random.random() < 0.15:
            lines.append(f"g.add_edge({random.sample(names[: position - 1], 2)}, {source!r})")
    return "\n".join([*lines, "graph = g.compile()"]), count


def observe(variables, routers):
    """The nodes that ran, those that ran twice in one run, and the errors that runs ended with."""
    ran, twice, errors = set(), set(), set()
    for variables["ANSWERS"][:] in product([True, False], repeat=routers):
        variables["RAN"].clear()
        try:
            variables["graph"].invoke({}, {"recursion_limit": 40, "max_concurrency": 1})
        except (GraphRecursionError, InvalidUpdateError) as error:
            errors.add(type(error))
        ran.update(variables["RAN"])
        twice.update(name for name, runs in Counter(variables["RAN"]).items() if runs > 1)
    return ran, twice, errors


def trial(file, seed, **features):
    code, routers = random_source(Random(seed), **features)
    variables = run_file(write(file, code))
    findings = check_graph(shape_of(variables["graph"]))

    def found(kind):
        return {finding.node[0] for finding in findings if finding.kind == kind}

    *_, errors = observe(variables, routers)
    # With a reducer, no clash ends a run before its other faults show.
    calm = run_file(write(file, code.replace('{"x": 1}', "{}")))
    ran, twice, calm_errors = observe(calm, routers)
    return found, set(calm["g"].nodes) - ran, twice, errors | calm_errors


@pytest.mark.parametrize("seed", range(60))
def test_every_finding_comes_true_in_some_run(tmp_path, seed):
    found, idle, twice, errors = trial(tmp_path / "graph.py", seed, routers=True, loops=seed % 2)
    assert found("unreachable") <= idle
    assert GraphRecursionError in errors or not found("endless loop")
    # An endless loop keeps deferred nodes from ever running.
    if not found("endless loop"):
        assert found("runs twice") <= twice
        assert InvalidUpdateError in errors or not found("parallel writers")


@pytest.mark.parametrize("seed", range(60))
def test_with_no_routers_every_fault_of_a_run_is_found(tmp_path, seed):
    found, idle, twice, errors = trial(tmp_path / "graph.py", seed, routers=False, loops=seed % 2)
    assert bool(found("endless loop")) == (GraphRecursionError in errors)
    if not found("endless loop"):
        assert found("unreachable") == idle
        assert bool(found("runs twice")) == bool(twice)
    if not twice:
        assert bool(found("parallel writers")) == (InvalidUpdateError in errors)
