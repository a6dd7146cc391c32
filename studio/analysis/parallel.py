"""Finds what goes wrong when branches run side by side.

From each fork, the steps that are sure to follow are played out, along fixed edges and joins alone. Nothing is
assumed of a later router, so the branches of one never meet, and every step that is reported can really happen.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import networkx as nx

from studio.analysis.findings import Finding, Fix
from studio.analysis.flow import Choice, Flow, Join, listed, spoken
from studio.analysis.keys import KeyReader
from studio.source.edits import SetDefer, SetReducer

_Step = dict[str, str]
"""The nodes that run together, each with the node that led to it."""


def parallel_faults(flow: Flow) -> Iterator[Finding]:
    return _Rehearsal(flow).faults()


class _Rehearsal:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._keys = KeyReader(flow.reader.origins, flow.shape)
        self._played: set[str] = set()
        """Nodes whose fixed edges have been followed already, in company that can only add to the faults."""
        self._blamed: set[tuple[str, ...]] = set()

    def faults(self) -> Iterator[Finding]:
        for name in self._flow.reachable:
            exits = self._flow.exits[name]
            if name not in self._played and len(exits.fixed) + len(exits.joins) > 1:
                yield from self._play(name, [])
            for choice in exits.choices:
                yield from self._fan_outs(name, choice)
                for targets in self._forks(name, choice):
                    yield from self._play(name, targets)

    def _forks(self, name: str, choice: Choice) -> Iterator[list[str]]:
        """The targets that the choice can start together with each other, or with those of fixed edges."""
        lists: dict[object, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        # A goto beside a fixed edge is a finding of its own.
        is_accompanied = any(target in self._flow.nodes for target in self._flow.exits[name].fixed)
        for answer in choice.answers:
            if (target := choice.target_of(answer)) and not answer.is_screened:
                if answer.slot:
                    lists[answer.slot[0]][answer.slot[1]].append(target)
                elif is_accompanied and answer.way != "goto":
                    yield [target]
        for slots in lists.values():
            sure = [options[0] for options in slots.values() if len(options) == 1]
            open_slots = (options for options in slots.values() if len(options) > 1)
            # Two choices in one list may depend on each other, so only one is made at a time.
            for option in [[each] for options in open_slots for each in options] or [[]]:
                yield [*sure, *option]

    def _play(self, fork: str, chosen: list[str]) -> Iterator[Finding]:
        flow = self._flow
        ran: _Step = {}
        held: _Step = {}
        arrived: dict[Join, set[str]] = defaultdict(set)
        step: _Step = {fork: fork}
        while step:
            due = {**dict.fromkeys(chosen, fork), **self._after(step, arrived)}
            due = {name: source for name, source in due.items() if name in flow.nodes}
            held.update((name, source) for name, source in due.items() if flow.nodes[name].deferred)
            step, chosen = {name: source for name, source in due.items() if name not in held}, []
            if not step:
                step, held = held, {}
            yield from self._clashes(step, fork)
            for name in [name for name in step if name in ran]:
                yield from self._second_run(name, ran[name], step.pop(name), fork)
            ran.update(step)
            if len(step) == 1 and not held and not arrived:
                return
            self._played.update(step)

    def _after(self, step: _Step, arrived: dict[Join, set[str]]) -> _Step:
        due = {}
        for name in step:
            exits = self._flow.exits[name]
            due.update(dict.fromkeys(exits.fixed, name))
            for join in exits.joins:
                arrived[join].add(name)
                if arrived[join] == join.sources:
                    due[join.target] = name
                    del arrived[join]
        return due

    def _second_run(self, name: str, first: str, second: str, fork: str) -> Iterator[Finding]:
        if self._circles.get(name) == self._circles.get(second) or not self._is_news("runs twice", name):
            return
        message = (
            f"{name!r} runs twice: the branches from {spoken(fork)} differ in length, so it starts after "
            f"{spoken(first)} and again after {spoken(second)}. Have it wait for both, with a join or defer=True."
        )
        edge = self._flow.exits[second].fixed.get(name)
        fix = None if self._flow.nodes[name].deferred else Fix(f"Defer {name}", (SetDefer(name, True),))
        yield self._flow.finding("runs twice", name, message, edge.declared_at if edge else None, fix)

    @cached_property
    def _circles(self) -> dict[str, int]:
        """Numbers the nodes so that those on one circle of edges share a number. Coming round again is no join."""
        graph = nx.DiGraph([(edge.source, edge.target) for edge in self._flow.shape.edges if not edge.conditional])
        return {name: index for index, each in enumerate(nx.strongly_connected_components(graph)) for name in each}

    def _clashes(self, step: _Step, fork: str) -> Iterator[Finding]:
        if len(step) < 2:
            return
        writes = {name: self._keys.writes(self._flow.nodes[name]) for name in step}
        writers = defaultdict(list)
        for name, written in writes.items():
            for key in written.possible:
                writers[key].append(name)
        for key, names in sorted(writers.items()):
            # Nodes that each write a key only at times may be taking turns.
            if len(names) > 1 and any(key in writes[name].sure for name in names):
                subject = f"{listed(sorted(names))} run in the same step after {spoken(fork)}, and each"
                yield from self._clash(min(names), key, subject)

    def _fan_outs(self, source: str, choice: Choice) -> Iterator[Finding]:
        sends = [answer for answer in choice.answers if answer.way == "send" and answer.name in self._flow.nodes]
        repeated = {answer.name for answer in sends if answer.repeats}
        positions: dict[tuple[str | None, object], set[int]] = defaultdict(set)
        for answer in sends:
            if answer.slot:
                positions[answer.name, answer.slot[0]].add(answer.slot[1])
        repeated.update(name for (name, _), found in positions.items() if len(found) > 1)
        for name in sorted(filter(None, repeated)):
            for key in sorted(self._keys.writes(self._flow.nodes[name]).sure):
                yield from self._clash(name, key, f"{name!r} runs once for each Send from {spoken(source)}, and each")

    def _clash(self, node: str, key: str, subject: str) -> Iterator[Finding]:
        if key not in self._keys.unreduced or not self._is_news(node, key):
            return
        message = f"{subject} writes {key!r}, which has no reducer. Give it one, or write to separate keys."
        reducer = self._keys.unreduced[key]
        fix = Fix(f"Combine the values of {key} with {reducer}", (SetReducer(key, reducer),)) if reducer else None
        yield self._flow.finding("parallel writers", node, message, None, fix)

    def _is_news(self, *fault: str) -> bool:
        """Several forks may lead to one fault."""
        is_new = fault not in self._blamed
        self._blamed.add(fault)
        return is_new
