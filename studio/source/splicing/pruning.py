"""Takes one answer out of a function, with the `if` that chose it, so that what is left reads as if written so.

The search climbs from the answer to the smallest thing that can go: an item of a list, one side of a conditional
expression, a statement, or an arm of an `if`. An arm goes only if it does no other work that would outlive it. Where
the last arm goes, the one before it loses its test, so that the function still answers on every path.
"""

import ast

from studio.source.splicing.bracketed_items import drop_items
from studio.source.splicing.draft import Draft
from studio.source.splicing.erasing import erase_statements
from studio.source.syntax.document import Document, first_line, last_line
from studio.source.syntax.names import Names


def prune(draft: Draft, names: Names, answer: ast.AST) -> bool:
    """Says whether that could be done mechanically. If not, nothing was written."""
    document = draft.document
    match parent := document.parents[answer]:
        case ast.keyword(arg="goto") if isinstance(answer, ast.expr):
            # As with a fixed edge that is removed, this way through the graph now ends here.
            drop_items(draft, [answer])
        case ast.IfExp(body=one, orelse=other) | ast.BinOp(left=one, right=other) if answer in (one, other):
            kept = other if answer is one else one
            if kept.lineno != last_line(kept) and not isinstance(kept, ast.Call | ast.List | ast.ListComp):
                return False
            draft.rewrite(parent, document.code(kept))
        case ast.List(elts=[_, _, *_]) | ast.Tuple(elts=[_, _, *_]) if isinstance(answer, ast.expr):
            if document.code(parent)[0] not in "[(":
                return False
            drop_items(draft, [answer])
        case ast.Call(func=ast.Attribute(attr="append" | "extend")):
            return _prune_statement(draft, document.statement(parent))
        case ast.Call(func=function) if names.title(function) == "Send":
            return prune(draft, names, parent)
        case ast.List() | ast.Tuple() | ast.ListComp() | ast.Starred() | ast.keyword(arg="node"):
            return prune(draft, names, parent)
        case ast.Return() | ast.Assign() | ast.AugAssign():
            return _prune_statement(draft, parent)
        case _:
            return False
    return True


def _prune_statement(draft: Draft, statement: ast.stmt) -> bool:
    document = draft.document
    block, choice = document.block(statement), document.parents[statement]
    if isinstance(choice, ast.For) and block == [statement] and not choice.orelse and _only_adds(statement):
        return _prune_statement(draft, choice)
    if _only_adds(statement) and len(block) > 1 and document.has_own_lines(statement):
        erase_statements(draft, {statement})
        return True
    # Nothing that comes before a return in its block outlives it. Beside an assignment, other work would be lost.
    is_whole_arm = block == [statement] or (isinstance(statement, ast.Return) and all(map(_is_simple, block[:-1])))
    if isinstance(choice, ast.If) and is_whole_arm:
        if block is choice.orelse:
            return _make_unconditional(draft, choice, document.line_after(statement))
        return _drop_first_arm(draft, choice, is_return=isinstance(statement, ast.Return))
    before = block[: block.index(statement)]
    while before and isinstance(before[-1], ast.Expr):
        before.pop()
    if isinstance(statement, ast.Return) and before and isinstance(choice := before[-1], ast.If):
        while (following := _elif_of(document, choice)) is not None:
            choice = following
        if not choice.orelse and isinstance(choice.body[-1], ast.Return):
            return _make_unconditional(draft, choice, document.line_after(statement))
    return False


def _drop_first_arm(draft: Draft, choice: ast.If, *, is_return: bool) -> bool:
    document = draft.document
    is_elif = document.code(choice).startswith("elif")
    if following := _elif_of(document, choice):
        top, below = document.line_above_comments(choice), document.line_above_comments(following)
        draft.delete_lines(top, below)
        if not is_elif:
            draft.replace(document.start(following), document.start(following) + len("el"))
    elif choice.orelse:
        lines = range(last_line(choice.body[-1]) + 1, choice.orelse[0].lineno + 1)
        otherwise = next(line for line in lines if document.line(line).lstrip().startswith("else"))
        if is_elif:
            draft.delete_lines(choice.lineno, otherwise)
            return True
        return _hoist(draft, choice, choice.orelse, otherwise + 1, document.line_after(choice))
    else:
        whole = choice
        while document.code(whole).startswith("elif") and isinstance(outer := document.parents[whole], ast.If):
            whole = outer
        # With nothing after it, the function would answer `None` where it used to choose.
        if document.block(whole)[-1] is whole and (is_return or len(document.block(whole)) == 1):
            return False
        top, after = document.line_above_comments(choice), document.line_after(choice)
        while (
            not is_elif
            and document.is_blank(after)
            and (document.is_blank(top - 1) or document.block(choice)[0] is choice)
        ):
            after += 1
        draft.delete_lines(top, after)
    return True


def _make_unconditional(draft: Draft, choice: ast.If, after: int) -> bool:
    """Keeps the first arm of a choice, and drops what follows it up to a line."""
    document = draft.document
    body = choice.body
    if body[0].lineno == choice.lineno:
        return False
    if document.code(choice).startswith("elif"):
        draft.delete_lines(choice.lineno, last_line(choice.test) + 1)
        draft.insert_lines(choice.lineno, [document.indent(choice.lineno) + "else:"])
        draft.delete_lines(document.line_after(body[-1]), after)
        return True
    return _hoist(draft, choice, body, document.line_above_comments(body[0]), after)


def _hoist(draft: Draft, choice: ast.If, arm: list[ast.stmt], first: int, after: int) -> bool:
    """Puts an arm, from its line `first`, in the place of the choice and of all up to the line `after`."""
    document = draft.document
    strings = (each for part in arm for each in ast.walk(part) if isinstance(each, ast.Constant | ast.JoinedStr))
    if first > first_line(arm[0]) or any(each.lineno != last_line(each) for each in strings):
        return False
    inner, outer = document.indent(arm[0].lineno), document.indent(choice.lineno)
    lines = (document.line(number) for number in range(first, last_line(arm[-1]) + 1))
    text = "".join(outer + line.removeprefix(inner) if line.startswith(inner) else line for line in lines)
    draft.replace(document.line_start(document.line_above_comments(choice)), document.line_start(after), text)
    return True


def _elif_of(document: Document, choice: ast.If) -> ast.If | None:
    match choice.orelse:
        case [ast.If() as following] if document.code(following).startswith("elif"):
            return following
    return None


def _only_adds(statement: ast.stmt) -> bool:
    """Whether a statement that holds an answer adds it to a list, so that the rest does without it."""
    return isinstance(statement, ast.Expr | ast.AugAssign | ast.For)


def _is_simple(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr | ast.Assign | ast.AnnAssign)
