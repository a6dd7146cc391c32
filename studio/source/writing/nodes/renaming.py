"""Renames a node in each place that means it, which is found by following the graph, never by searching for text."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from studio.source.edits import RenameNode
from studio.source.syntax.code import Code
from studio.source.syntax.document import is_library
from studio.source.writing.dependents import uses_of
from studio.source.writing.edges.branches import redirect, respell
from studio.source.writing.edges.routing_functions import routing_functions
from studio.source.writing.nodes.pauses import pause_mentions
from studio.source.writing.nodes.untraced_names import refuse_untraced
from studio.source.writing.workbench import Workbench


def rename_node(work: Workbench, edit: RenameNode) -> None:
    old, new, builder = edit.name, edit.new_name, work.builder
    declaration = builder.named_call(old)
    # The shape shows neither a repeated edge nor one in a branch that did not run, so go by the source.
    mentions = [Code(builder.names, each) for each in _in_builder(work, old)]
    mentions += pause_mentions(work, {old})
    for edge in work.shape.edges:
        if old in (edge.source, edge.target) and not edge.conditional:
            builder.call_naming(edge)
    refuse_untraced(work, {old})
    for routing in routing_functions(work):
        if routing.is_router and routing.source == old and routing.call is None:
            routing.editable_call()
        mentions += redirect(work, routing, old, new, is_graph_wide=True)

    if declaration.has_implicit_name:
        _name_outright(work, declaration.syntax, new)
    for item in (each for each in declaration.sequence if each.name == old and not each.name_syntax):
        code = f"({work.home.style.string(new)}, {builder.document.code(item.function)})"
        work.home.draft.rewrite(item.function, code)
    by_constant: dict[Code | None, list[Code]] = defaultdict(list)
    for mention in mentions:
        by_constant[_constant_behind(work, mention)].append(mention)
    for constant, group in by_constant.items():
        for each in [constant] if constant and _serves_only(work, constant, group) else group:
            respell(work, each, new)


def _in_builder(work: Workbench, name: str) -> Iterator[ast.expr]:
    names = work.builder.names
    for call in work.builder.calls:
        ends = [
            call.argument("source"),
            call.argument("target"),
            None if call.has_implicit_name else call.argument("node"),
            *(item.name_syntax for item in call.sequence),
        ]
        for end in filter(None, ends):
            members = call.entries(names.definition(end))
            for each in [end] if members is None else [member.syntax for member in members]:
                if work.resolver.text(Code(names, each)) == name:
                    yield each


def _name_outright(work: Workbench, call: ast.Call, name: str) -> None:
    """The function keeps its name, since other code may call it."""
    page = work.home
    if call.args:
        start = page.document.start(call.args[0])
        is_own_line = call.args[0].col_offset == len(indent := page.document.indent(call.args[0].lineno))
        page.draft.replace(
            start, start, page.style.string(name) + (f",{page.document.newline}{indent}" if is_own_line else ", ")
        )
    else:
        function = next(each.value for each in call.keywords if each.arg == "node")
        start = page.document.start(function)
        page.draft.replace(start, start, f"{page.style.string(name)}, action=")


def _constant_behind(work: Workbench, mention: Code) -> Code | None:
    """The string that a named constant, or a member of an enum, is given."""
    syntax = mention.syntax
    if isinstance(syntax, ast.Attribute) and syntax.attr == "value":
        syntax = syntax.value
    origin = work.resolver.resolve(mention.at(syntax))
    is_constant = isinstance(origin.syntax, ast.Constant) and origin.syntax is not syntax
    return origin if is_constant and not is_library(origin.place) else None


def _serves_only(work: Workbench, constant: Code, mentions: list[Code]) -> bool:
    """Whether the constant does nothing but name this node, so that its value can change instead of its uses."""
    document = constant.document
    match document.parents[constant.syntax]:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            within = {part for mention in mentions for part in ast.walk(mention.syntax)}
            uses = uses_of(work, constant, name, (mention.document.path for mention in mentions))
            return all(use.syntax in within or isinstance(use.syntax, ast.alias) for use in uses)
    return False
