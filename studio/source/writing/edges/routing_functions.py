"""A router, or a node with a `goto`: every place where it names its targets, and whether those may be changed.

There are three: `answers` in its body, `hints` in its return type, and `entries` in the builder's path map or
`destinations`. An edit has to keep them in agreement. The first two are not its to change where the function belongs
to a library, serves another graph or computes its answer; a router can then still be led elsewhere by its path map.
"""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from engine.worker.protocol.shape import NodeShape, Place, RouterShape
from studio.source.reading.answer_tracing import Answer
from studio.source.reading.builder import UNLISTED
from studio.source.reading.calls import NODE_METHODS, ROUTER_METHODS, BuilderCall, Entry
from studio.source.reading.node_functions import gotos
from studio.source.syntax.code import Code
from studio.source.syntax.document import Definition, SourceError, is_library
from studio.source.syntax.signatures import return_hint
from studio.source.writing.dependents import call_around, foreign_use, uses_of
from studio.source.writing.workbench import Workbench


@dataclass(frozen=True)
class Route:
    answer: str | None
    """Nothing where it is not a string."""
    target: str


class RoutingFunction:
    def __init__(self, work: Workbench, owner: NodeShape | RouterShape) -> None:
        self._work = work
        self.owner = owner
        builder, reader = work.builder, work.reader
        self.hints = reader.hints(owner.defined_at)
        if isinstance(owner, RouterShape):
            self.source, self.title = owner.source, owner.name
            calls = (
                each for each in builder.calls_at(owner.declared_at, ROUTER_METHODS) if each.sources == [owner.source]
            )
            answers = reader.answers(owner.defined_at)
        else:
            self.source = self.title = owner.id
            calls = (
                each for each in builder.calls_at(owner.declared_at, ("add_node",)) if builder.node_of(each) == owner.id
            )
            answers = list(gotos(owner, reader))
            self.hints = self.hints if self.hints and self._returns_command() else []
        self.call = next(calls, None)
        self.answers = answers or []
        self.is_sure = answers is not None and all(answer.name is not None for answer in answers)
        """Whether `answers` are all that the function can give."""
        self.entries: list[Entry] = (self.call and self.call.routes) or []

    @property
    def is_router(self) -> bool:
        return isinstance(self.owner, RouterShape)

    @property
    def is_mapped(self) -> bool:
        """Whether a dict turns the function's answers into targets."""
        return any(entry.key_syntax for entry in self.entries)

    @property
    def is_open(self) -> bool:
        """Whether it computes an answer, and nothing lists what that can be."""
        return not (self.entries or self.hints or self.is_sure)

    @property
    def has_hidden_list(self) -> bool:
        """Whether its targets are listed where an edit cannot get at them."""
        if self.call:
            return bool(self.call.path_map) and self.call.routes is None
        calls = self._work.resolver.calls_at(self.owner.declared_at)
        return any(
            BuilderCall(each.names, call, call.func).path_map
            for each in calls
            if isinstance(call := each.syntax, ast.Call)
            and isinstance(call.func, ast.Attribute)
            and call.func.attr in NODE_METHODS + ROUTER_METHODS
        )

    def target_of(self, answer: Answer) -> str | None:
        through = (entry.name for entry in self.entries if answer.way == "return" and entry.key == answer.name)
        return next(through, answer.name)

    def spellings(self, answers: Iterable[Answer]) -> list[Code]:
        """What has to change for answers to get another name: themselves, and what the function compares them with."""
        found = []
        for answer in answers:
            # A comparison may be meant for a computed value, which keeps the old name.
            screens = answer.screens if self.is_sure else ()
            found += [answer.code, *(each for each in screens if self._work.resolver.text(each) == answer.name)]
        return list(dict.fromkeys(found))

    def routes(self) -> list[Route]:
        """As the path map lists them, or else the hint and the body."""
        if self.entries:
            return [Route(label_of(entry), entry.name) for entry in self.entries if entry.name]
        return list(dict.fromkeys(Route(each.name, each.name) for each in self.hints + self.answers if each.name))

    def editable_call(self) -> BuilderCall:
        builder = self._work.builder
        call = builder.router_call(self.owner) if isinstance(self.owner, RouterShape) else builder.node_call(self.owner)
        if call.path_map and call.routes is None:
            raise SourceError(call.place, UNLISTED)
        if isinstance(variable := call.path_map, ast.Name):
            uses = (each for each in call.document.parents if isinstance(each, ast.Name) and each.id == variable.id)
            if sum(isinstance(use.ctx, ast.Load) for use in uses) > 1:
                raise SourceError(call.place, f"Other code uses {variable.id} too. Change it in the code.")
        return call

    def computed(self) -> SourceError:
        place = next((answer.place for answer in self.answers if answer.name is None), None)
        return self.refusal(place, f"{self.title} computes its answer when it runs. Change it in the code.")

    def obstacle(self, *, is_graph_wide: bool) -> SourceError | None:
        """Why the function is not this routing's to change. One that is `is_graph_wide` suits all its users here."""
        work, place = self._work, self.owner.defined_at
        if any(each and is_library(each) for each in (place, *(answer.place for answer in self.answers))):
            reason = f"{self.title} belongs to a library, so its answers cannot be changed."
            return self.refusal(None, f"{reason} Remove it from the graph first, or change the code.")
        function = work.resolver.function_at(place)
        if function and (refusal := self._other_user(function, is_graph_wide=is_graph_wide)):
            return refusal
        # A jump to the parent sits in another graph's node, and yet is meant for this one.
        mentions = (each.code for each in self.answers + self.hints if each.way != "parent")
        own = [each.syntax for each in work.resolver.calls_at(self.owner.declared_at)]
        if use := foreign_use(work, mentions, own):
            reason = f"The answers of {self.title} serve this graph too, so they must stay. Change them in the code."
            return SourceError(use.place, reason)
        return None

    def _other_user(self, function: Code, *, is_graph_wide: bool) -> SourceError | None:
        if not isinstance(function.syntax, Definition):
            return None
        work = self._work
        here = {call.syntax: call for call in work.builder.calls}
        for use in uses_of(work, function, function.syntax.name):
            syntax = call_around(use, NODE_METHODS + ROUTER_METHODS)
            other = here.get(syntax) if syntax else None
            if syntax and not (other and (other is self.call or (is_graph_wide and _relabels_alike(other, self.call)))):
                reason = f"{function.syntax.name} is used here too, so its answers must stay. Change it in the code."
                return SourceError(use.place, reason)
        return None

    def refusal(self, place: Place | None, reason: str) -> SourceError:
        return SourceError(self.owner.declared_at if place is None or is_library(place) else place, reason)

    def _returns_command(self) -> bool:
        function = self._work.resolver.function_at(self.owner.defined_at)
        hint = function and return_hint(self._work.resolver, function)
        return hint is not None and "Command" in ast.unparse(hint.syntax)


def routing_functions(work: Workbench) -> Iterator[RoutingFunction]:
    owners: list[NodeShape | RouterShape] = [*work.shape.nodes, *work.shape.routers]
    return (RoutingFunction(work, owner) for owner in owners)


def routing_function_of(
    work: Workbench, source: str, target: str | None = None, *, kind: str = "router"
) -> RoutingFunction:
    """The source's router, of several the one that leads to the target. For a "goto", the node itself."""
    if kind == "goto" and (node := work.shape.node_at((source,))):
        return RoutingFunction(work, node)
    found = [RoutingFunction(work, router) for router in work.shape.routers if router.source == source]
    if not found:
        raise SourceError(
            work.shape.declared_at, f"This edge from {source!r} was seen in a run, but is not in the code."
        )
    return next((each for each in found if any(route.target == target for route in each.routes())), found[0])


def label_of(entry: Entry) -> str | None:
    """The answer as the graph's shape shows it, where `True` and `0` are text too."""
    return str(entry.key_syntax.value) if isinstance(entry.key_syntax, ast.Constant) else entry.key


def _relabels_alike(*calls: BuilderCall | None) -> bool:
    tables = [{(each.key, each.name) for each in call.routes or () if each.key != each.name} for call in calls if call]
    return all(table == tables[0] for table in tables)
