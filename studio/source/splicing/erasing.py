"""Takes calls, statements and functions out of the text, and leaves the layout around them as it was."""

import ast
from collections.abc import Collection
from itertools import groupby

from studio.source.reading.calls import BuilderCall
from studio.source.splicing.draft import Draft
from studio.source.syntax.document import Definition, last_line


def erase_calls(draft: Draft, calls: Collection[BuilderCall]) -> None:
    """Call it after any additions: a statement that has gained a link has to stay."""
    document = draft.document
    gone = {call.syntax for call in calls}
    statements = set()
    for call in calls:
        statement = document.statement(call.syntax)
        is_extended = draft.writes_between(document.start(statement), document.end(statement))
        if _does_nothing_without(statement, gone) and not is_extended:
            statements.add(statement)
        else:
            _erase_link(draft, call)
    erase_statements(draft, statements)


def erase_function(draft: Draft, function: Definition) -> None:
    """With the comments that lead up to it, and the narrower of the gaps around it."""
    document = draft.document
    if len(document.block(function)) == 1 and function.col_offset:
        draft.delete_lines(document.line_above_comments(function), function.lineno)
        draft.rewrite(function, "pass")
        return
    first = top = document.line_above_comments(function)
    after = bottom = document.line_after(function)
    while top > 1 and document.is_blank(top - 1):
        top -= 1
    while document.line(bottom) and document.is_blank(bottom):
        bottom += 1
    if not document.line(bottom) or (first - top < bottom - after and function is not document.block(function)[0]):
        draft.delete_lines(top, after)
    else:
        draft.delete_lines(first, bottom)


def _does_nothing_without(statement: ast.stmt, gone: set[ast.Call]) -> bool:
    if not isinstance(statement, ast.Expr | ast.Assign):
        return False
    rest = statement.value
    while isinstance(rest, ast.Call) and rest in gone and isinstance(rest.func, ast.Attribute):
        rest = rest.func.value
    if isinstance(statement, ast.Assign):
        return all(ast.dump(target).replace("Store()", "Load()") == ast.dump(rest) for target in statement.targets)
    return isinstance(rest, ast.Name | ast.Attribute)


def _erase_link(draft: Draft, call: BuilderCall) -> None:
    document = draft.document
    if call.follows_backslash:
        draft.replace(call.dot - len(call.gap), document.end(call.syntax))
    elif call.starts_line and document.ends_line(call.syntax):
        draft.delete_lines(call.place.line, last_line(call.syntax) + 1)
    else:
        draft.replace(call.dot, document.end(call.syntax))


def erase_statements(draft: Draft, statements: set[ast.stmt]) -> None:
    document = draft.document
    lines: set[int] = set()
    for statement in statements:
        block = document.block(statement)
        if statement is block[0] and statements.issuperset(block):
            after = document.line_start(last_line(block[-1]) + 1)
            if not draft.writes_between(document.start(statement), after):
                draft.rewrite(statement, "pass")
                continue
        lines.update(range(statement.lineno, last_line(statement) + 1))

    for _, numbered in groupby(enumerate(sorted(lines)), key=lambda pair: pair[1] - pair[0]):
        run = [line for _, line in numbered]
        # A paragraph that goes takes one of the gaps around it along.
        is_paragraph = document.is_blank(run[0] - 1) and document.is_blank(run[-1] + 1)
        if is_paragraph and not draft.writes_between(document.line_start(run[0]), document.line_start(run[-1] + 1)):
            run = [run[0] - 1, *run] if run[0] > 1 else [*run, run[-1] + 1]
        draft.delete_lines(run[0], run[-1] + 1)
