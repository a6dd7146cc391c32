"""Moves the ends of edges, and makes and splits joins, changing a call in place wherever it can stay."""

from collections.abc import Sequence

from engine.constants import END, START
from engine.worker.protocol.shape import EdgeShape
from studio.source.edits import MakeJoin, ReconnectEdge, SplitJoin
from studio.source.reading.calls import EDGE_METHODS, BuilderCall
from studio.source.splicing.erasing import erase_calls
from studio.source.syntax.document import SourceError
from studio.source.writing.call_writer import CallWriter
from studio.source.writing.edges.branches import retarget
from studio.source.writing.edges.cutting import Cut, cut_fixed_edges
from studio.source.writing.edges.routing_functions import routing_function_of
from studio.source.writing.workbench import Workbench


def reconnect(work: Workbench, edit: ReconnectEdge) -> None:
    source, target, new_source, new_target = edit.source, edit.target, edit.new_source, edit.new_target
    edges = [edge for edge in work.shape.edges if (edge.source, edge.target) == (source, target)]
    for kind in {edge.kind for edge in edges if edge.conditional}:
        if new_target != target:
            retarget(work, routing_function_of(work, source, target, kind=kind), target, new_target)
            work.settle()
        if new_source != source:
            _move_router(work, source, new_source)
            work.settle()
    for edge in work.shape.edges:
        if (edge.source, edge.target) != (source, target) or edge.conditional:
            continue
        first, *repeats = _calls_of(work, [edge])
        if edge.kind == "fixed":
            _rewire(work, first, new_source, new_target, repeats)
        elif new_target == target and new_source != START:
            _rewire(work, first, [new_source if each == source else each for each in _sources(first)], target, repeats)
        else:
            CallWriter(work).add_edge(new_source, new_target, after=first)
            erase_calls(work.home.draft, cut_fixed_edges(work, Cut(edges={(source, target)})))
        return


def make_join(work: Workbench, edit: MakeJoin) -> None:
    into = [edge for edge in work.shape.edges if edge.target == edit.target and not edge.conditional]
    sources = list(dict.fromkeys([*(edge.source for edge in into if edge.kind == "join"), *edit.sources]))
    if calls := _calls_of(work, [edge for edge in into if edge.source in sources]):
        _rewire(work, calls[-1], sources, edit.target, calls[:-1])
    else:
        CallWriter(work).add_join(sources, edit.target)


def split_join(work: Workbench, edit: SplitJoin) -> None:
    writer = CallWriter(work)
    calls = _calls_of(work, [edge for edge in work.shape.edges if edge.kind == "join" and edge.target == edit.target])
    for call in calls:
        first, *others = _sources(call)
        _rewire(work, call, first, edit.target, [])
        for source in others:
            writer.add_edge(source, edit.target, after=call)


def _calls_of(work: Workbench, edges: Sequence[EdgeShape]) -> list[BuilderCall]:
    """Repeats included, in the order of the file."""
    builder = work.builder
    found = [builder.edge_call(edge) for edge in edges]
    alike = {(tuple(call.sources), call.target) for call in found}
    calls = (
        call for call in builder.calls if call.method in EDGE_METHODS and (tuple(call.sources), call.target) in alike
    )
    return [builder.editable(call) for call in calls]


def _sources(join: BuilderCall) -> list[str]:
    if None in join.sources:
        raise SourceError(join.place, "One of the join's sources is computed. Change it in the code.")
    return list(filter(None, join.sources))


def _rewire(work: Workbench, call: BuilderCall, source: str | list[str], target: str, rest: list[BuilderCall]) -> None:
    """Has a call make this edge, or this join, and drops the `rest`."""
    writer, draft = CallWriter(work), work.home.draft
    sources = [source] if isinstance(source, str) else source
    start, end = call.argument("source"), call.argument("target")
    fits = (start or source == START) and (end or target == END)
    fits = fits and (call.method == "add_edge" or (isinstance(source, str) and (source, target) != (START, END)))
    new = {*sources, target} - {*call.sources, call.target} if isinstance(source, str) else {*sources, target}
    if not fits or not writer.are_added_before(new, call):
        if isinstance(source, str):
            writer.add_edge(source, target, after=call)
        else:
            writer.add_join(source, target, after=call)
        erase_calls(draft, [call, *rest])
        return
    members = call.entries(start)
    if members and not isinstance(source, str) and len(members) == len(sources):
        for member, name in zip(members, sources, strict=True):
            if member.name != name:
                draft.rewrite(member.syntax, writer.spell(name, call))
    elif start and (members or not isinstance(source, str) or call.sources != sources):
        draft.rewrite(start, writer.spell(source, call) if isinstance(source, str) else writer.spell_list(source, call))
    if end and call.target != target:
        draft.rewrite(end, writer.spell(target, call))
    erase_calls(draft, rest)


def _move_router(work: Workbench, source: str, new_source: str) -> None:
    for router in (each for each in work.shape.routers if each.source == source):
        call = work.builder.router_call(router)
        spelling = CallWriter(work).spell(new_source, call)
        if start := call.argument("source"):
            work.home.draft.rewrite(start, spelling)
        else:
            end = call.document.end(call.attribute)
            opening = call.document.text.index("(", end) + 1
            work.home.draft.replace(end - len(call.method), opening, f"add_conditional_edges({spelling}, ")
