"""Removes nodes and edges with everything that names them, or refuses if what is left would not run.

A target is named in up to three places: the body of a routing function, its hint, and a list in the builder. They go
in that order. Each change to a function is a step of its own, after which it is read again, because dropping one arm
of an `if` changes what the next one is. The builder's calls go last, so until then the shape still matches them.
"""

import ast
from collections.abc import Sequence

from engine.worker.protocol.shape import RouterShape
from studio.source.edits import RemoveBranch, RemoveEdge, RemoveNode, RemoveRouter
from studio.source.edits.foresee import foreseen
from studio.source.reading.answer_tracing import Answer
from studio.source.reading.calls import ROUTER_METHODS, BuilderCall
from studio.source.splicing.bracketed_items import drop_items, holder_of, items_of
from studio.source.splicing.erasing import erase_calls, erase_function
from studio.source.splicing.pruning import prune
from studio.source.syntax.document import Definition, SourceError, is_library
from studio.source.writing.call_writer import CallWriter
from studio.source.writing.dependents import uses_of
from studio.source.writing.edges.branches import respell
from studio.source.writing.edges.cutting import Cut, cut_fixed_edges
from studio.source.writing.edges.routing_functions import RoutingFunction, label_of, routing_functions
from studio.source.writing.nodes.pauses import drop_pauses
from studio.source.writing.nodes.untraced_names import refuse_untraced
from studio.source.writing.workbench import Workbench

Removal = RemoveNode | RemoveEdge | RemoveBranch | RemoveRouter


def remove(work: Workbench, edits: Sequence[Removal]) -> None:
    """Takes the edits together, so that nothing is mended, or refused, for the sake of a part that goes too."""
    cut = Cut(
        {edit.name for edit in edits if isinstance(edit, RemoveNode)},
        {edit.source for edit in edits if isinstance(edit, RemoveRouter)},
        {(edit.source, edit.target) for edit in edits if isinstance(edit, RemoveEdge) and not edit.fixed_only},
        {(edit.source, edit.target, edit.label or edit.target) for edit in edits if isinstance(edit, RemoveBranch)},
    )
    cut.branches |= {(edit.source, edit.target, None) for edit in edits if isinstance(edit, RemoveEdge)}
    functions = [edit.name for edit in edits if isinstance(edit, RemoveNode) and edit.with_function]
    refuse_untraced(work, cut.nodes, going=cut.nodes | cut.routers)
    is_pruned = False
    while (calls := _Remover(work, cut).step()) is None:
        is_pruned = True
        work.settle()
    _erase_functions(work, functions, calls)
    erase_calls(work.home.draft, calls)
    work.settle(foreseen(work.shape, edits))
    if is_pruned:
        work.tidy_locals()


class _Remover:
    def __init__(self, work: Workbench, cut: Cut) -> None:
        self._work = work
        self._builder = work.builder
        self._cut = cut

    def step(self) -> set[BuilderCall] | None:
        """Mends one function, which must then be read again. With none left, trims lists and says which calls go."""
        builder, cut = self._builder, self._cut
        calls = {builder.named_call(name) for name in sorted(cut.nodes)}
        items: list[ast.expr] = []
        successors: dict[BuilderCall, tuple[str, str]] = {}
        for routing in routing_functions(self._work):
            if not self._is_affected(routing):
                continue
            routes = (each for each in routing.routes() if not cut.takes(routing.source, each.target, each.answer))
            left = {route.target for route in routes}
            if isinstance(routing.owner, RouterShape) and (
                routing.source in cut.nodes | cut.routers or not (left or routing.is_open)
            ):
                calls.add(builder.router_call(routing.owner))
                continue
            try:
                if self._mend(routing):
                    return None
            except SourceError:
                # A router that has one way left has nothing to choose, so it does not matter how it did.
                if not isinstance(routing.owner, RouterShape) or len(left) != 1 or not self._is_plain(routing):
                    raise
                calls.add(call := builder.router_call(routing.owner))
                successors[call] = routing.source, next(iter(left))
                continue
            items += self._listed(routing)

        for call, (source, target) in successors.items():
            CallWriter(self._work).add_edge(source, target, after=call)
        drop_items(self._work.home.draft, items)
        drop_pauses(self._work, cut.nodes)
        for call in builder.calls:
            if call.node in cut.nodes or (call.method in ROUTER_METHODS and not cut.nodes.isdisjoint(call.sources)):
                calls.add(builder.editable(call))
        return calls | cut_fixed_edges(self._work, cut)

    def _is_affected(self, routing: RoutingFunction) -> bool:
        cut, source = self._cut, routing.source
        if source in cut.nodes or (routing.is_router and source in cut.routers):
            return routing.is_router
        if routing.has_hidden_list:
            edges = (each for each in self._work.shape.edges if each.conditional and each.source == source)
            if any(cut.takes(source, edge.target, edge.label or edge.target) for edge in edges):
                routing.editable_call()
        is_listed = any(cut.takes(source, route.target, route.answer) for route in routing.routes())
        return is_listed or bool(self._gone(routing, routing.answers))

    def _is_plain(self, routing: RoutingFunction) -> bool:
        """Whether a fixed edge could do what is left of a router's work."""
        sends = [answer for answer in routing.answers if answer.way != "return"]
        return not routing.is_open and sends == self._gone(routing, sends)

    def _gone(self, routing: RoutingFunction, answers: list[Answer]) -> list[Answer]:
        known = (answer for answer in answers if answer.name is not None)
        return [each for each in known if self._cut.takes(routing.source, routing.target_of(each), each.name)]

    def _mend(self, routing: RoutingFunction) -> bool:
        """Says whether the function had to change."""
        work = self._work
        answers, hints = self._gone(routing, routing.answers), self._gone(routing, routing.hints)
        if not routing.is_sure and (hints or (not routing.hints and self._listed(routing))):
            raise routing.computed()
        if not answers and not hints:
            return False
        is_graph_wide = all(routing.target_of(each) in self._cut.nodes for each in answers + hints)
        if obstacle := routing.obstacle(is_graph_wide=is_graph_wide):
            if answers or not routing.entries:
                raise obstacle
            return False
        if not answers:
            self._drop_hints(hints)
            return True
        answer = answers[0]
        page = work.page_of(answer.code)
        if len(answers) == len(routing.answers) and answer.way == "return" and (spare := self._spare(routing)):
            respell(work, answer.code, spare)
        elif not prune(page.draft, page.names, answer.code.syntax):
            reason = f"{routing.title} can still go to {routing.target_of(answer)!r} from here. Change that first."
            raise routing.refusal(answer.place, reason)
        return True

    def _spare(self, routing: RoutingFunction) -> str | None:
        """An answer that still leads somewhere."""
        answers = [(each.key, each.name) for each in routing.entries] or [
            (each.name, each.name) for each in routing.hints
        ]
        return next((key for key, target in answers if key and not self._cut.takes(routing.source, target, key)), None)

    def _drop_hints(self, hints: list[Answer]) -> None:
        page = self._work.page_of(hints[0].code)
        literal = holder_of(page.document, hints[0].code.syntax)
        gone = [item for item in items_of(literal) if any(hint.code.syntax is item for hint in hints)]
        if len(gone) < len(items_of(literal)):
            drop_items(page.draft, gone)
        elif isinstance(command := page.document.parents[literal], ast.Subscript):
            page.draft.rewrite(command, page.document.code(command.value))
        else:
            raise SourceError(hints[0].place, f"This type lists only {hints[0].name!r}. Change that first.")

    def _listed(self, routing: RoutingFunction) -> list[ast.expr]:
        """What goes from a path map or from `destinations`."""
        gone = [each.syntax for each in routing.entries if self._cut.takes(routing.source, each.name, label_of(each))]
        if gone and (listed := routing.editable_call().path_map) and len(gone) == len(routing.entries):
            return [listed]
        return gone


def _erase_functions(work: Workbench, nodes: list[str], calls: set[BuilderCall]) -> None:
    found = (work.resolver.function_at(node.defined_at) for node in work.shape.nodes if node.id in nodes)
    functions = {each.syntax: each for each in found if each and not is_library(each.place)}
    going = {*functions, *(call.syntax for call in calls)}
    for syntax, function in functions.items():
        if not isinstance(syntax, Definition):
            continue
        for use in uses_of(work, function, syntax.name):
            is_graphs_import = isinstance(use.syntax, ast.alias) and use.document is work.home.document
            if not is_graphs_import and going.isdisjoint(use.document.ancestors(use.syntax)):
                reason = f"{syntax.name} is still used here. Remove the node without its function."
                raise SourceError(use.place, reason)
        erase_function(work.page_of(function).draft, syntax)
