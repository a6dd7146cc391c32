"""Writes an `add_sequence` call out as nodes and edges, when an edit asks for what a sequence cannot say.

Renaming a node, or leading a new edge to one, leaves its sequence standing.
"""

import ast
import re
from collections.abc import Sequence
from itertools import pairwise

from studio.source import edits as e
from studio.source.reading.calls import BuilderCall
from studio.source.splicing.erasing import erase_calls
from studio.source.syntax.document import last_line
from studio.source.writing.call_writer import CallWriter
from studio.source.writing.workbench import Workbench


def unroll_sequences(work: Workbench, edits: Sequence[e.Edit]) -> None:
    """Ends the step, if there is one to write out."""
    builder = work.builder
    sequences = (call for call in builder.calls if call.sequence and builder.node_of(call))
    if calls := [builder.editable(call) for call in sequences if any(_breaks(edit, call) for edit in edits)]:
        for call in calls:
            _write_out(work, call)
        erase_calls(work.home.draft, calls)
        work.settle()


def _breaks(edit: e.Edit, call: BuilderCall) -> bool:
    match edit:
        case e.RemoveNode(name) | e.SetRetry(name) | e.SetCache(name) | e.SetDefer(name):
            return any(item.name == name for item in call.sequence)
        case e.RemoveEdge(source, target) | e.ReconnectEdge(source, target):
            return (source, target) in call.edges
        case e.MakeJoin(sources, target):
            return any((source, target) in call.edges for source in sources)
        case e.AddRouter(source, targets):
            return any((source, target) in call.edges for target in targets)
    return False


def _write_out(work: Workbench, call: BuilderCall) -> None:
    writer, document = CallWriter(work), call.document

    def code(syntax: ast.expr) -> str:
        return document.code(syntax).replace(document.newline, "\n")

    names = [
        code(item.name_syntax) if item.name_syntax else work.home.style.string(str(item.name)) for item in call.sequence
    ]
    for name, item in zip(names, call.sequence, strict=True):
        writer.insert(call, "add_node", [name, code(item.function)])
    for source, target in pairwise(names):
        writer.insert(call, "add_edge", [source, target])
    line = document.statement(call.syntax).lineno
    work.home.draft.insert_lines(line, [document.indent(line) + each for each in _comments_in(call)], ahead=True)


def _comments_in(call: BuilderCall) -> list[str]:
    """Those between its nodes, which would otherwise go with it."""
    document = call.document
    parts = [part for item in call.sequence for part in (item.name_syntax, item.function) if part]
    starts = [call.dot, *map(document.end, parts)]
    ends = [*map(document.start, parts), document.line_start(last_line(call.syntax) + 1)]
    ends[-1] = ends[-1] if document.ends_line(call.syntax) else document.end(call.syntax)
    gaps = (document.text[start:end] for start, end in zip(starts, ends, strict=True))
    return [comment for gap in gaps for comment in re.findall(r"#[^\r\n]*", gap)]
