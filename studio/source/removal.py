"""Decides which calls and list items go with the removed nodes and edges, and that the rest will still run."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field

from engine.worker.shape import NodeShape, Place, RouterShape
from studio.source.answers import Answer, AnswerReader
from studio.source.builder import Builder
from studio.source.calls import EDGE_METHODS, ROUTER_METHODS, BuilderCall
from studio.source.document import SourceError, is_library, last_line, read_document
from studio.source.intent import Intent
from studio.source.names import Names
from studio.source.routes import gotos


@dataclass
class Removal:
    calls: set[BuilderCall] = field(default_factory=set)
    items: dict[BuilderCall, set[ast.expr]] = field(default_factory=dict)
    """Arguments of the calls that stay, and values in the lists and dicts that are their arguments."""


def plan_removal(builder: Builder, intent: Intent) -> Removal:
    return _Planner(builder, intent).plan() if intent.removed_nodes or intent.removed_edges else Removal()


class _Planner:
    def __init__(self, builder: Builder, intent: Intent) -> None:
        self._builder = builder
        self._shape = builder.shape
        self._nodes = intent.removed_nodes
        self._edges = intent.removed_edges
        self._reader = AnswerReader(builder.names.learned)
        self._removal = Removal()

    def plan(self) -> Removal:
        builder = self._builder
        for node in self._shape.nodes:
            if node.id in self._nodes:
                self._removal.calls.add(builder.node_call(node))
            else:
                self._check_answers(node.id, node, list(gotos(node, self._reader)))
        for router in self._shape.routers:
            if router.source in self._nodes:
                self._removal.calls.add(builder.router_call(router))
            else:
                self._check_answers(router.source, router, self._reader.answers(router.defined_at))
        for edge in self._shape.edges:
            if (edge.source, edge.target) in self._edges and not (edge.conditional and edge.source in self._nodes):
                builder.edge_call(edge)

        # The shape shows neither a repeated call nor one in a branch that did not run, so go by the source too.
        for call in builder.calls:
            if call.method in EDGE_METHODS:
                self._trim_edge(call)
            elif call.method == "compile":
                self._trim_interrupts(call)
            elif call.node in self._nodes or not self._nodes.isdisjoint(call.sources):
                self._removal.calls.add(builder.editable(call))
            elif call not in self._removal.calls:
                source = call.sources[0] if call.method in ROUTER_METHODS and call.sources else builder.node_of(call)
                self._drop(call, (entry.syntax for entry in call.routes or () if self._is_cut(source, entry.name)))
        if self._shape.compiled_at and not builder.calls_at(self._shape.compiled_at, ("compile",)):
            self._check_distant_compile(self._shape.compiled_at)
        return self._removal

    def _is_cut(self, source: str | None, target: str | None) -> bool:
        return source in self._nodes or target in self._nodes or (source, target) in self._edges

    def _drop(self, call: BuilderCall, items: Iterable[ast.expr]) -> None:
        for item in items:
            self._removal.items.setdefault(self._builder.editable(call), set()).add(item)

    def _trim_edge(self, call: BuilderCall) -> None:
        if all(self._is_cut(source, call.target) for source in call.sources):
            self._removal.calls.add(self._builder.editable(call))
        else:
            members = call.entries(call.argument("source")) or ()
            self._drop(call, (member.syntax for member in members if self._is_cut(member.name, call.target)))

    def _trim_interrupts(self, call: BuilderCall) -> None:
        for keyword in _interrupt_options(call.syntax):
            if keyword.arg is None or (entries := call.entries(keyword.value)) is None:
                self._check_unmentioned(call.names, keyword.value)
            elif gone := [entry.syntax for entry in entries if entry.name in self._nodes]:
                # Unlike other calls, one to compile() can be edited wherever it stands.
                items = [keyword.value] if len(gone) == len(entries) else gone
                self._removal.items.setdefault(call, set()).update(items)

    def _check_distant_compile(self, place: Place) -> None:
        """A builder that is returned or imported is compiled where its calls are not followed."""
        names = Names(read_document(place), self._builder.names.learned)
        for call in names.document.parents:
            if isinstance(call, ast.Call) and call.lineno <= place.line <= last_line(call):
                for keyword in _interrupt_options(call):
                    self._check_unmentioned(names, keyword.value)

    def _check_unmentioned(self, names: Names, value: ast.expr) -> None:
        for part in (inner for outer in ast.walk(value) for inner in ast.walk(names.definition(outer))):
            if isinstance(part, ast.expr) and (name := names.text(part)) in self._nodes:
                reason = f"compile() is told here to pause at {name!r}, and would fail without it. Take it out first."
                raise SourceError(names.document.place(part), reason)

    def _check_answers(self, source: str, owner: NodeShape | RouterShape, answers: list[Answer] | None) -> None:
        """Refuses if the owner's function can still choose a way that is being cut."""
        if isinstance(owner, RouterShape):
            title, calls = owner.name, self._builder.calls_at(owner.declared_at, ROUTER_METHODS)
            call = next((each for each in calls if each.sources == [source]), None)
        else:
            title, calls = owner.id, self._builder.calls_at(owner.declared_at, ("add_node",))
            call = next((each for each in calls if self._builder.node_of(each) == source), None)
        routes = []
        if call and call.path_map:
            routes = call.routes or call.entries(call.names.definition(call.path_map)) or []
        leads_to = {entry.key: entry.name for entry in routes}
        hints = self._reader.hints(owner.defined_at)

        def refusal(place: Place | None, reason: str) -> SourceError:
            return SourceError(owner.declared_at if place is None or is_library(place) else place, reason)

        for answer in answers or ():
            target = leads_to.get(answer.name, answer.name) if answer.way == "return" else answer.name
            if answer.name is not None and self._is_cut(source, target):
                raise refusal(answer.place, f"{title} can still go to {target!r} from here. Change that first.")

        unknown = [answer.place for answer in answers or () if answer.name is None]
        is_unsure = answers is None or bool(unknown)
        for hint in hints if is_unsure or not routes else ():
            if hint.name is not None and self._is_cut(source, leads_to.get(hint.name, hint.name)):
                raise refusal(hint.place, f"The return type of {title} lists {hint.name!r}. Take it out first.")
        for entry in routes if is_unsure and not hints else ():
            if self._is_cut(source, entry.name):
                reason = f"{title} computes its answer, which may still lead to {entry.name!r}. Change it in the code."
                raise refusal(next(iter(unknown), None), reason)


def _interrupt_options(call: ast.Call) -> list[ast.keyword]:
    """`**options` included, since it may hold them."""
    return [each for each in call.keywords if each.arg in ("interrupt_before", "interrupt_after", None)]
