"""Turns edits of a graph into a change of the Python that builds it."""

import ast
from collections.abc import Sequence

from engine.worker.shape import GraphShape
from studio.source.addition import write_additions
from studio.source.builder import Builder
from studio.source.change import FileChange, SourceChange
from studio.source.document import SourceError
from studio.source.draft import Draft
from studio.source.edits import AddEdge, AddNode, Edit, RemoveEdge, RemoveNode
from studio.source.erase import erase
from studio.source.intent import sum_edits
from studio.source.removal import plan_removal


def plan_edits(shape: GraphShape, edits: Sequence[Edit]) -> SourceChange:
    """Plans all the edits as one change, or raises `StepgraphError`. Writes nothing.

    The shape must be that of the file as it is now, so load the graph again after each change.
    """
    builder = Builder(shape)
    intent = sum_edits(shape, edits)
    removal = plan_removal(builder, intent)

    document = builder.document
    draft = Draft(document)
    write_additions(builder, intent, draft)
    erase(draft, removal)
    after = draft.content()
    try:
        ast.parse(after)
    except SyntaxError as error:
        reason = "The way this code is laid out cannot be edited safely. Make the change in the code."
        raise SourceError(shape.declared_at, reason) from error
    return SourceChange(_describe(edits), (FileChange(document.path, document.content, after),))


def _describe(edits: Sequence[Edit]) -> str:
    match edits:
        case [AddNode(name)]:
            return f"Add node {name}"
        case [RemoveNode(name)]:
            return f"Remove node {name}"
        case [AddEdge(source, target)]:
            return f"Add edge {source} → {target}"
        case [RemoveEdge(source, target)]:
            return f"Remove edge {source} → {target}"
    verb = "Remove" if all(isinstance(edit, RemoveNode | RemoveEdge) for edit in edits) else "Change"
    return f"{verb} {len(edits)} items"
