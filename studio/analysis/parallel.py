"""Finds what goes wrong when branches run side by side.

From each fork, the steps that are sure to follow are played out, along fixed edges and joins. Then each way that a
router in one of the branches could take is held against those steps. Two such ways are never held against each
other, since they may exclude each other; so the branches of a router never meet.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from studio.analysis.findings import Finding, Fix
from studio.analysis.flow import Choice, Flow, Join, listed, spoken
from studio.analysis.keys import KeyReader
from studio.analysis.reach import arrows_of, components
from studio.source.edits import SetDefer, SetReducer

_Step = dict[str, str]
"""The nodes that run together, each with the node that led to it."""


def parallel_faults(flow: Flow) -> Iterator[Finding]:
    return _Rehearsal(flow).faults()


class _Rehearsal:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._keys = KeyReader(flow.reader.resolver, flow.shape)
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
        is_accompanied = self._leads_on(name)
        for answer in choice.answers:
            if (target := choice.target_of(answer)) and not answer.screens:
                if answer.slot:
                    lists[answer.slot[0]][answer.slot[1]].append(target)
                elif is_accompanied and answer.way in ("return", "send"):
                    yield [target]
        for slots in lists.values():
            sure = [options[0] for options in slots.values() if len(options) == 1]
            open_slots = (options for options in slots.values() if len(options) > 1)
            # Two choices in one list may depend on each other, so only one is made at a time.
            for option in [[each] for options in open_slots for each in options] or [[]]:
                yield [*sure, *option]

    def _play(self, fork: str, chosen: list[str]) -> Iterator[Finding]:
        flow = self._flow
        ran: _Step = {fork: fork}
        held: _Step = {}
        arrived: dict[Join, set[str]] = defaultdict(set)
        step, timed = dict(ran), []
        last_rank, is_open, is_timed = self._ranks[fork], False, True
        while step:
            due = {**dict.fromkeys(chosen, fork), **self._after(step, arrived)}
            due = {name: source for name, source in due.items() if name in flow.nodes}
            held.update((name, source) for name, source in due.items() if flow.nodes[name].deferred)
            step, chosen = {name: source for name, source in due.items() if name not in held}, []
            if not step:
                # How long the deferred nodes have waited depends on every other branch.
                step, held, is_timed = held, {}, False
            yield from self._clashes(step, fork)
            for name in [name for name in step if name in ran]:
                yield from self._second_run(name, ran[name], step.pop(name), fork)
            ran.update(step)
            if is_timed:
                timed.append(step)
            last_rank = max([last_rank, *(self._ranks[name] for name in step)])
            if [self._ranks[name] for name in step] == [last_rank] and not (held or arrived or is_open):
                # The branches have met, and nothing that follows can lead back to them.
                break
            is_open = is_open or any(flow.exits[name].choices for name in step)
            self._played.update(step)
        if is_open:
            yield from self._detours(fork, timed, last_rank)

    def _detours(self, fork: str, steps: list[_Step], last_rank: int) -> Iterator[Finding]:
        """Follows the routers and gotos in the sure steps, by the shortest way to each node."""
        flow = self._flow
        sure = {name: (time, source) for time, step in enumerate(steps) for name, source in step.items()}
        seen, detour, time = {fork}, list[str](), 0
        while detour or time < len(steps):
            choosers = [name for step in steps[time : time + 1] for name in step if not self._leads_on(name)]
            moves = [(source, target) for source in (*choosers, *detour) for target in self._options(source)]
            detour, time = [], time + 1
            for source, name in moves:
                if name not in flow.nodes or flow.nodes[name].deferred or name in seen:
                    continue
                if name in sure:
                    if sure[name][0] != time:
                        first, second = sorted([sure[name], (time, source)])
                        yield from self._second_run(name, first[1], second[1], fork)
                elif time < len(steps) or self._ranks[name] <= last_rank:
                    seen.add(name)
                    detour.append(name)
                    for step in steps[time : time + 1]:
                        yield from self._clashes({**step, name: source}, fork)

    def _leads_on(self, name: str) -> bool:
        return any(target in self._flow.nodes for target in self._flow.exits[name].fixed)

    def _options(self, name: str) -> list[str]:
        exits = self._flow.exits[name]
        return [*exits.fixed, *(target for choice in exits.choices for target in sorted(choice.targets))]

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
        if self._comes_round(name, second, fork) or not self._is_news("runs twice", name):
            return
        message = (
            f"{name!r} runs twice: the branches from {spoken(fork)} differ in length, so it starts after "
            f"{spoken(first)} and again after {spoken(second)}. Have it wait for both, with a join or defer=True."
        )
        edge = self._flow.exits[second].fixed.get(name)
        fix = None if self._flow.nodes[name].deferred else Fix(f"Defer {name}", (SetDefer(name, True),))
        yield self._flow.finding("runs twice", name, message, edge.declared_at if edge else None, fix)

    def _comes_round(self, name: str, source: str, fork: str) -> bool:
        """Whether the edge from the source closes a loop, as opposed to ending a longer branch."""
        if name == fork or self._ranks[name] != self._ranks[source]:
            return name == fork
        reached, queue = {fork, name}, [name]
        for each in queue:
            joined = (join.target for join in self._flow.exits[each].joins)
            ahead = {*self._options(each), *joined} - reached
            queue += [target for target in ahead if self._ranks.get(target) == self._ranks[name]]
            reached |= ahead
        return source in queue

    @cached_property
    def _ranks(self) -> dict[str, int]:
        """Numbers the nodes so that no edge leads to a lower number. The nodes of a loop share theirs."""
        arrows = arrows_of((edge.source, edge.target) for edge in self._flow.shape.edges)
        loops = components({**dict.fromkeys(self._flow.reachable, ()), **arrows})
        return {name: rank for rank, loop in enumerate(loops) for name in loop}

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
