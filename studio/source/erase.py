"""Takes calls and list items out of the text, and leaves the layout around them as it was."""

import ast
from collections.abc import Sequence
from itertools import groupby
from typing import TypeVar

import libcst as cst

from studio.source.calls import BuilderCall
from studio.source.document import Document, last_line
from studio.source.draft import Draft
from studio.source.removal import Removal

_Item = TypeVar("_Item", cst.Arg, cst.BaseElement, cst.BaseDictElement)
_Space = cst.BaseParenthesizableWhitespace


def erase(draft: Draft, removal: Removal) -> None:
    """Call it after the additions: a statement that has gained a link has to stay."""
    document = draft.document
    gone = {call.syntax for call in removal.calls}
    statements = set()
    for call in removal.calls:
        statement = document.statement(call.syntax)
        is_extended = draft.writes_between(document.start(statement), document.end(statement))
        if _does_nothing_without(statement, gone) and not is_extended:
            statements.add(statement)
        else:
            _erase_link(draft, call)
    _erase_statements(draft, statements)
    for call, items in removal.items.items():
        _erase_items(draft, call, items)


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
        for line in range(call.place.line, last_line(call.syntax) + 1):
            draft.delete_line(line)
    else:
        draft.replace(call.dot, document.end(call.syntax))


def _erase_statements(draft: Draft, statements: set[ast.stmt]) -> None:
    document = draft.document
    lines: set[int] = set()
    for statement in statements:
        block = document.block(statement)
        if statement is block[0] and statements.issuperset(block):
            after = document.line_start(last_line(block[-1]) + 1)
            if not draft.writes_between(document.start(statement), after):
                draft.replace(document.start(statement), document.end(statement), "pass")
                continue
        lines.update(range(statement.lineno, last_line(statement) + 1))

    for _, numbered in groupby(enumerate(sorted(lines)), key=lambda pair: pair[1] - pair[0]):
        run = [line for _, line in numbered]
        # A paragraph that goes takes one of the gaps around it along.
        is_paragraph = _is_blank(document, run[0] - 1) and _is_blank(document, run[-1] + 1)
        if is_paragraph and not draft.writes_between(document.line_start(run[0]), document.line_start(run[-1] + 1)):
            run.append(run[0] - 1)
        for line in run:
            draft.delete_line(line)


def _is_blank(document: Document, line: int) -> bool:
    return not document.line(line).strip()


def _erase_items(draft: Draft, call: BuilderCall, gone: set[ast.expr]) -> None:
    document = draft.document
    start, end = document.end(call.attribute) - len(call.method), document.end(call.syntax)
    layout = cst.Module([], default_newline=document.newline)
    written = cst.ensure_type(cst.parse_expression(document.text[start:end], layout.config_for_parsing), cst.Call)

    values = sorted([*call.syntax.args, *(keyword.value for keyword in call.syntax.keywords)], key=document.start)
    arguments = [
        each.with_changes(value=_trim(each.value, value, gone))
        for each, value in zip(written.args, values, strict=True)
    ]
    if gone.isdisjoint(values):
        written = written.with_changes(args=arguments)
    else:
        # In a call, the last argument owns the space before the closing bracket.
        last = arguments[-1]
        closing = last.comma.whitespace_after if isinstance(last.comma, cst.Comma) else last.whitespace_after_arg
        arguments[-1] = last.with_changes(whitespace_after_arg=_NO_SPACE)
        opening, kept, closing = _without(written.whitespace_before_args, arguments, closing, values, gone)
        if kept:
            kept[-1] = kept[-1].with_changes(whitespace_after_arg=closing)
        written = written.with_changes(args=kept, whitespace_before_args=opening if kept else closing)
    draft.replace(start, end, layout.code_for_node(written))


def _trim(written: cst.BaseExpression, parsed: ast.expr, gone: set[ast.expr]) -> cst.BaseExpression:
    values = parsed.values if isinstance(parsed, ast.Dict) else getattr(parsed, "elts", [])
    if gone.isdisjoint(values):
        return written
    if isinstance(written, cst.List):
        inside = written.lbracket.whitespace_after, written.elements, written.rbracket.whitespace_before
        opening, kept, closing = _without(*inside, values, gone)
        brackets = cst.LeftSquareBracket(opening), cst.RightSquareBracket(closing)
        return cst.List(kept, *brackets, written.lpar, written.rpar)
    if isinstance(written, cst.Tuple):
        inside = written.lpar[0].whitespace_after, written.elements, written.rpar[-1].whitespace_before
        opening, kept, closing = _without(*inside, values, gone)
        return cst.Tuple(kept, [cst.LeftParen(opening)], [cst.RightParen(closing)])
    table = cst.ensure_type(written, cst.Dict)
    within = table.lbrace.whitespace_after, table.elements, table.rbrace.whitespace_before
    opening, pairs, closing = _without(*within, values, gone)
    return cst.Dict(pairs, cst.LeftCurlyBrace(opening), cst.RightCurlyBrace(closing), table.lpar, table.rpar)


def _without(
    opening: _Space, items: Sequence[_Item], closing: _Space, values: Sequence[ast.expr], gone: set[ast.expr]
) -> tuple[_Space, list[_Item], _Space]:
    """Drops items from between two brackets. Returns the new opening space, items and closing space."""
    commas: list[cst.Comma | None] = [item.comma if isinstance(item.comma, cst.Comma) else None for item in items]
    following = [*(comma.whitespace_after if comma else _NO_SPACE for comma in commas[:-1]), closing]
    kept: list[_Item] = []
    spaces: list[_Space] = [opening]
    for item, value, space in zip(items, values, following, strict=True):
        if value in gone:
            spaces[-1] = _close_up(spaces[-1], space, is_last=item is items[-1], is_first=not kept)
        else:
            kept.append(item)
            spaces.append(space)
    if not kept:
        return _NO_SPACE, [], spaces[0] if "#" in cst.Module([]).code_for_node(spaces[0]) else _NO_SPACE
    last_comma = cst.Comma() if commas[-1] else cst.MaybeSentinel.DEFAULT
    new_commas = [*(cst.Comma(whitespace_after=space) for space in spaces[1:-1]), last_comma]
    return spaces[0], [item.with_changes(comma=comma) for item, comma in zip(kept, new_commas, strict=True)], spaces[-1]


def _close_up(before: _Space, after: _Space, *, is_last: bool, is_first: bool) -> _Space:
    """Joins the spaces on both sides of a dropped item. Only a comment on a line that it had to itself goes too."""
    if not isinstance(before, cst.ParenthesizedWhitespace):
        return before if is_first and not is_last else after
    if isinstance(after, cst.ParenthesizedWhitespace):
        return after.with_changes(first_line=before.first_line, empty_lines=[*before.empty_lines, *after.empty_lines])
    has_comment = before.first_line.comment or any(line.comment for line in before.empty_lines)
    return after if is_last and not has_comment else before


_NO_SPACE = cst.SimpleWhitespace("")
