"""The places where a graph is told to pause before or after a node, or to resume as one."""

import ast
from collections.abc import Collection, Iterator

from studio.source.splicing.bracketed_items import drop_items
from studio.source.syntax.code import Code
from studio.source.syntax.document import SourceError
from studio.source.writing.dependents import files_matching, foreign_use, graph_calls
from studio.source.writing.workbench import Workbench

_KEYWORDS = ("interrupt_before", "interrupt_after", "as_node")


def compile_calls(work: Workbench) -> list[Code]:
    """A builder that is returned or imported is compiled where its calls are not followed, so ask the shape too."""
    builder = work.builder
    found = [Code(builder.names, call.syntax) for call in builder.calls if call.method == "compile"]
    found += [each for each in work.resolver.calls_at(work.shape.compiled_at) if each.callee == "compile"]
    return list(dict.fromkeys(found))


def pause_mentions(work: Workbench, nodes: Collection[str]) -> list[Code]:
    found: dict[ast.AST, Code] = {}
    compiles = compile_calls(work)
    files = files_matching(work, "|".join(_KEYWORDS), also=(each.document.path for each in compiles))
    calls = [*compiles, *(call for call, creation in graph_calls(work, files) if creation is work.builder.creation)]
    for call in calls:
        # `**options` included, since it may hold them.
        for keyword in (*_KEYWORDS, None) if call in compiles else _KEYWORDS:
            if given := call.argument(None, keyword):
                found |= {each.syntax: each for each in _mentions(work, given, nodes, set())}
    if use := foreign_use(work, found.values(), [call.syntax for call in calls]):
        raise SourceError(use.place, "This graph pauses at the same list of nodes. Give it a list of its own.")
    return list(found.values())


def drop_pauses(work: Workbench, nodes: Collection[str]) -> None:
    mentions = pause_mentions(work, nodes)
    for page in {work.page_of(mention) for mention in mentions}:
        parents = page.document.parents
        gone = {each.syntax for each in mentions if each.document is page.document}
        items = set()
        for syntax in gone:
            assert isinstance(syntax, ast.expr)
            row = parents[syntax]
            if not isinstance(row, ast.List | ast.Tuple) or page.document.code(row)[0] not in "[(":
                reason = "The graph is told here to pause or resume at this node. Take it out first."
                raise SourceError(page.document.place(syntax), reason)
            items.add(row if gone.issuperset(row.elts) and isinstance(parents[row], ast.keyword) else syntax)
        drop_items(page.draft, items)


def _mentions(work: Workbench, code: Code, nodes: Collection[str], seen: set[ast.AST]) -> Iterator[Code]:
    if (text := work.resolver.text(code)) is not None:
        if text in nodes:
            yield code
    elif (origin := work.resolver.resolve(code)).syntax not in seen and isinstance(
        origin.syntax, ast.expr | ast.keyword
    ):
        seen.add(origin.syntax)
        for part in ast.iter_child_nodes(origin.syntax):
            yield from _mentions(work, origin.at(part), nodes, seen)
