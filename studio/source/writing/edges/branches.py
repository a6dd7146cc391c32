"""Adds, relabels and redirects the branches of routers and the gotos of nodes."""

import ast

from engine.constants import END
from studio.source.edits import AddBranch, RelabelBranch
from studio.source.splicing.bracketed_items import append_item, holder_of, indented
from studio.source.syntax.code import Code
from studio.source.syntax.document import Function, SourceError
from studio.source.writing.call_writer import CallWriter
from studio.source.writing.edges.routing_functions import Route, RoutingFunction, label_of, routing_function_of
from studio.source.writing.workbench import Workbench


def add_branch(work: Workbench, edit: AddBranch) -> None:
    """Declares the branch. When to take it is for the router's author to write."""
    routing, answer = routing_function_of(work, edit.source), edit.label or edit.target
    call, string = routing.editable_call(), work.home.style.string
    for route in (each for each in routing.routes() if each.answer == answer):
        raise SourceError(call.place, f"The answer {answer!r} already leads to {route.target!r}. Choose another label.")
    is_hinted = bool(routing.hints) and not routing.obstacle(is_graph_wide=False)
    if is_hinted and all(hint.name != answer for hint in routing.hints):
        hint = routing.hints[-1].code
        page = work.page_of(hint)
        append_item(page.draft, holder_of(page.document, hint.syntax), page.style.string(answer, _expression(hint)))
    if routing.is_mapped or (routing.entries and answer == edit.target):
        target = CallWriter(work).spell(edit.target, call)
        entry = f"{target if answer == END else string(answer)}: {target}" if routing.is_mapped else target
        append_item(work.home.draft, holder_of(call.document, routing.entries[-1].syntax), entry)
    elif not is_hinted or answer != edit.target:
        _write_path_map(work, routing, [*routing.routes(), Route(answer, edit.target)])


def relabel_branch(work: Workbench, edit: RelabelBranch) -> None:
    routing = routing_function_of(work, edit.source, edit.target)
    old, new = edit.label or edit.target, edit.new_label or edit.target
    if not routing.is_sure:
        raise routing.computed()
    if obstacle := routing.obstacle(is_graph_wide=False):
        raise obstacle
    call = routing.editable_call()
    mentions = routing.spellings(a for a in routing.answers + routing.hints if a.way == "return" and a.name == old)
    if routing.is_mapped:
        keys = (entry.key_syntax for entry in routing.entries if label_of(entry) == old)
        mentions += [Code(call.names, key) for key in keys if key]
    else:
        _write_path_map(work, routing, [Route(new, edit.target) if r.answer == old else r for r in routing.routes()])
    for mention in mentions:
        respell(work, mention, new)


def retarget(work: Workbench, routing: RoutingFunction, old: str, new: str, answer: str | None = None) -> None:
    """Moves the branch that is taken on one answer, or all that lead to `old`."""
    for send in (each for each in routing.answers if each.way == "send" and each.name == old and new == END):
        raise SourceError(send.place, "A Send needs a node to run, so it cannot lead to END. Remove the edge instead.")
    mentions = redirect(work, routing, old, new, answer, is_graph_wide=False)
    for mention in mentions:
        if routing.call and routing.call.syntax in mention.document.ancestors(mention.syntax):
            work.home.draft.rewrite(_expression(mention), CallWriter(work).spell(new, routing.call))
        else:
            respell(work, mention, new)
    if not mentions and all(route.target != old for route in routing.routes()):
        raise routing.computed()


def redirect(
    work: Workbench, routing: RoutingFunction, old: str, new: str, answer: str | None = None, *, is_graph_wide: bool
) -> list[Code]:
    """Returns the expressions that must now give `new`. A function that has to stay as it is gets a path map."""
    entries = [entry for entry in routing.entries if entry.name == old and answer in (None, label_of(entry))]
    named = [each for each in routing.answers + routing.hints if each.name == old and answer in (None, old)]
    # In a node, even a hint names the target outright. A router's may be a key of its path map.
    outright = routing.spellings(each for each in named if each.way != "return" or not routing.is_router)
    returned = routing.spellings(each for each in named if each.way == "return" and routing.is_router)
    if routing.has_hidden_list:
        if any((edge.source, edge.target) == (routing.source, old) and edge.conditional for edge in work.shape.edges):
            routing.editable_call()
        returned = []
    if not (entries or outright or returned):
        return []

    obstacle = routing.obstacle(is_graph_wide=is_graph_wide)
    if outright and obstacle:
        raise obstacle
    if not routing.is_router and not routing.is_sure and (entries or routing.hints):
        raise routing.computed()
    names = routing.editable_call().names if entries else work.builder.names
    listed = [Code(names, entry.syntax) for entry in entries]
    is_free = not obstacle and (routing.is_sure or not (routing.entries or routing.hints))
    if routing.is_mapped:
        keys = [Code(names, entry.key_syntax) for entry in entries if entry.key_syntax and entry.key == old]
        is_free = is_free and bool(keys) and all(entry.key != new for entry in routing.entries)
        return [*outright, *listed, *(keys + returned if is_free else [])]
    if is_free or not routing.is_router or (outright and not any(each.way == "return" for each in routing.answers)):
        return [*outright, *listed, *returned]
    _write_path_map(work, routing, [Route(r.answer, new) if r.target == old else r for r in routing.routes()])
    return outright


def respell(work: Workbench, mention: Code, name: str) -> None:
    """Has an expression give another name. A constant that it read stays, unless it is the function's own."""
    page, syntax = work.page_of(mention), _expression(mention)
    value, scopes = mention.names.definition(syntax), page.document.scopes
    is_in_chooser = isinstance(scopes[syntax], Function) and scopes[syntax] is not scopes.get(work.builder.creation)
    if isinstance(value, ast.Constant) and is_in_chooser and scopes[value] is scopes[syntax]:
        syntax = value
    is_hint = isinstance(page.document.parents[syntax], ast.Subscript | ast.Tuple)
    end = page.imports.existing("langgraph.graph", "END") if name == END and not is_hint else None
    page.draft.rewrite(syntax, end or page.style.string(name, syntax))


def _write_path_map(work: Workbench, routing: RoutingFunction, routes: list[Route]) -> None:
    if routing.is_open:
        # A path map would shut out the answers that are not known.
        raise routing.computed()
    call, string = routing.editable_call(), work.home.style.string
    code = CallWriter(work).spell_routes([(string(each.answer or each.target), each.target) for each in routes], call)
    if written := call.argument("map"):
        work.home.draft.rewrite(written, indented(call.document, code, written))
    else:
        append_item(work.home.draft, call.syntax, f"path_map={code}" if call.syntax.keywords else code)


def _expression(code: Code) -> ast.expr:
    assert isinstance(code.syntax, ast.expr)
    return code.syntax
