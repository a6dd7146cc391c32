"""Turns edits of a graph into a change of the Python that builds it."""

from collections.abc import Sequence
from itertools import groupby

from engine.worker.protocol.shape import GraphShape
from studio.source import edits as e
from studio.source.change import SourceChange
from studio.source.edits.compound import parts_of
from studio.source.edits.descriptions import describe
from studio.source.edits.foresee import foreseen
from studio.source.syntax.document import SourceError, reading_unsaved
from studio.source.writing.call_writer import CallWriter
from studio.source.writing.clipboard.copying import copy_nodes
from studio.source.writing.clipboard.pasting import paste
from studio.source.writing.edges import branches, wiring
from studio.source.writing.edges.routing_functions import routing_function_of
from studio.source.writing.keys import editing as keys
from studio.source.writing.nodes import adding, options
from studio.source.writing.nodes.removing import Removal, remove
from studio.source.writing.nodes.renaming import rename_node
from studio.source.writing.sequences import unroll_sequences
from studio.source.writing.workbench import Workbench


def plan_edits(shape: GraphShape, edits: Sequence[e.Edit]) -> SourceChange:
    """Plans all the edits as one change, or raises `StepgraphError`. Writes nothing.

    The shape must be that of the files as they are now, so load the graph again after each change.
    """
    work = Workbench(shape)
    foreseen(shape, edits)
    with reading_unsaved(work.unsaved):
        _write_all(work, edits)
        work.tidy_imports()
    change = work.change(describe(edits))
    if not change.files and any(isinstance(edit, Removal) for edit in edits):
        raise SourceError(shape.declared_at, "No line of the code spells this out, so there is nothing to remove.")
    return change


def _write_all(work: Workbench, edits: Sequence[e.Edit]) -> None:
    for are_removals, group in groupby(edits, key=lambda edit: isinstance(edit, Removal)):
        if are_removals:
            removals = _still_there(work.shape, [edit for edit in group if isinstance(edit, Removal)])
            unroll_sequences(work, removals)
            remove(work, removals)
            continue
        for edit in group:
            if (steps := parts_of(edit, work.shape)) is not None:
                _write_all(work, steps)
            else:
                unroll_sequences(work, [edit])
                _write(work, edit)
                work.settle(foreseen(work.shape, [edit]))


def _still_there(shape: GraphShape, edits: list[Removal]) -> list[Removal]:
    """An edge may have gone already, with a node that an earlier edit removed."""
    edges = {(edge.source, edge.target) for edge in shape.edges}
    return [edit for edit in edits if not isinstance(edit, e.RemoveEdge) or (edit.source, edit.target) in edges]


def _write(work: Workbench, edit: e.Edit) -> None:
    match edit:
        case e.AddNode():
            adding.add_node(work, edit)
        case e.RenameNode():
            rename_node(work, edit)
        case e.DuplicateNode(name):
            paste(work, copy_nodes(work.shape, [name]))
        case e.Paste(clip):
            paste(work, clip)
        case e.AddEdge(source, target):
            CallWriter(work).add_edge(source, target)
        case e.ReconnectEdge():
            wiring.reconnect(work, edit)
        case e.MakeJoin():
            wiring.make_join(work, edit)
        case e.SplitJoin():
            wiring.split_join(work, edit)
        case e.AddRouter():
            adding.add_router(work, edit)
        case e.AddBranch():
            branches.add_branch(work, edit)
        case e.RelabelBranch():
            branches.relabel_branch(work, edit)
        case e.RetargetBranch(source, target, label, new_target):
            branches.retarget(work, routing_function_of(work, source, target), target, new_target, label or target)
        case e.SetRetry():
            options.set_retry(work, edit)
        case e.SetCache():
            options.set_cache(work, edit)
        case e.SetDefer():
            options.set_defer(work, edit)
        case e.AddKey():
            keys.add_key(work, edit)
        case e.RenameKey():
            keys.rename_key(work, edit)
        case e.RetypeKey():
            keys.retype_key(work, edit)
        case e.SetReducer():
            keys.set_reducer(work, edit)
        case e.RemoveKey():
            keys.remove_key(work, edit)
