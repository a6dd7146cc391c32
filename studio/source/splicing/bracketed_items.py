"""Adds and drops the items between a pair of brackets, and leaves the layout around them as it was.

Adding is one splice after the last item. Dropping has to decide what becomes of commas, line breaks and comments, so
there the text between the brackets, and no more, is parsed with LibCST, whose tree keeps them.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

import libcst as cst

from studio.source.splicing.draft import Draft
from studio.source.splicing.style import Style
from studio.source.syntax.document import Definition, Document, Located, last_line, without_comments
from studio.source.syntax.names import Names

NO_SPACE = cst.SimpleWhitespace("")
Bracketed = ast.Call | ast.List | ast.Tuple | ast.Dict | ast.Subscript
_Item = TypeVar("_Item", cst.Arg, cst.BaseElement, cst.BaseDictElement, cst.ImportAlias)
_NARROWEST_MARGIN, _WIDEST_MARGIN = 88, 120
_Space = cst.BaseParenthesizableWhitespace


def holder_of(document: Document, item: ast.AST) -> Bracketed:
    """The call, list, tuple, dict or subscript whose brackets are around an item."""
    holder = next(each for each in document.ancestors(item) if isinstance(each, Bracketed))
    outer = document.parents[holder]
    return outer if isinstance(holder, ast.Tuple) and isinstance(outer, ast.Subscript) else holder


def items_of(holder: Bracketed) -> list[ast.expr]:
    """In the order of the text. A keyword argument or an entry of a dict is known by its value."""
    match holder:
        case ast.Call():
            values = [*holder.args, *(keyword.value for keyword in holder.keywords)]
            return sorted(values, key=lambda value: (value.lineno, value.col_offset))
        case ast.Dict():
            return holder.values
        case ast.Subscript():
            return holder.slice.elts if isinstance(holder.slice, ast.Tuple) else [holder.slice]
    return holder.elts


def append_item(draft: Draft, holder: Bracketed, code: str) -> None:
    """Code of several lines is given as if at no indentation."""
    document, items = draft.document, items_of(holder)
    closing = document.end(holder) - 1
    if isinstance(holder, ast.Call) and items and _would_overflow(document, holder, code):
        _spread(draft, holder, code)
        return
    code = indented(document, code, items[-1] if items else holder)
    if not items:
        draft.replace(closing, closing, code)
        return
    end = document.end(items[-1])
    rest = without_comments(document.text[end:closing])
    # `ast` leaves an item's own parentheses out of it.
    end, rest = end + rest.rfind(")") + 1, rest[rest.rfind(")") + 1 :]
    is_one_a_line = len({item.lineno for item in items}) == len(items) and document.line(last_line(holder)).lstrip()
    if is_one_a_line and is_one_a_line[0] in ")]}" and last_line(items[-1]) < last_line(holder):
        draft.replace(end, end, "" if "," in rest else ",")
        line = document.indent(items[-1].lineno) + code + ("," if "," in rest else "")
        draft.insert_lines(last_line(holder), [line])
    elif isinstance(holder, ast.Tuple) and len(items) == 1:
        draft.replace(end, end + rest.index(",") + 1, f", {code}")
    else:
        draft.replace(end, end, f", {code}")


def indented(document: Document, code: str, beside: Located) -> str:
    return code.replace("\n", document.newline + document.indent(beside.lineno))


def drop_items(draft: Draft, gone: Iterable[ast.expr]) -> None:
    """The key of a dict stands for its entry. Nothing else may change between the same brackets in this draft."""
    document = draft.document
    by_holder: dict[Bracketed, set[ast.expr]] = defaultdict(set)
    for item in gone:
        if isinstance(holder := holder_of(document, item), ast.Dict) and item in holder.keys:
            item = holder.values[holder.keys.index(item)]
        by_holder[holder].add(item)
    # Inner brackets first, so that the outer ones are trimmed around their new text.
    trimmed: dict[tuple[int, int], str] = {}
    for holder in sorted(by_holder, key=document.end):
        start, end = _opening(document, holder), document.end(holder)
        inside = document.text[start + 1 : end - 1]
        for first, last in sorted((span for span in trimmed if span[0] > start), reverse=True):
            inside = inside[: first - start - 1] + trimmed.pop((first, last)) + inside[last - start - 1 :]
        trimmed[start, end] = _trimmed(
            document, holder, inside, [item in by_holder[holder] for item in items_of(holder)]
        )
    for span, code in trimmed.items():
        draft.replace(*span, code)


def _would_overflow(document: Document, call: ast.Call, code: str) -> bool:
    """Whether a call on one line would make it longer than the file's lines of code run."""
    length = len(document.line(call.lineno).rstrip()) + len(f", {code}")
    if call.lineno != last_line(call) or length <= _NARROWEST_MARGIN:
        return False
    lines = {each.lineno for each in document.parents if isinstance(each, ast.Call | Definition)}
    return length > min(_WIDEST_MARGIN, max(len(document.line(line).rstrip()) for line in lines))


def _spread(draft: Draft, call: ast.Call, code: str) -> None:
    """Gives each argument a line, the new one last. Only the gaps change, so the arguments can be edited as well."""
    document = draft.document
    outer = document.newline + document.indent(call.lineno)
    inner = outer + Style(Names(document)).indent
    cursor, arguments = _opening(document, call) + 1, list[Located]([*call.args, *call.keywords])
    for argument in sorted(arguments, key=document.start):
        gap = document.text[cursor : document.start(argument)]
        kept = gap[: gap.find(",") + 1]
        draft.replace(cursor, document.start(argument), kept + inner + gap[len(kept) :].strip())
        cursor = document.end(argument)
    closing, code = document.end(call) - 1, code.replace("\n", inner)
    draft.replace(cursor, closing, f"{document.text[cursor:closing].strip(', ')},{inner}{code},{outer}")


def _opening(document: Document, holder: Bracketed) -> int:
    before: Located
    match holder:
        case ast.Call(func=before) | ast.Subscript(value=before):
            after = without_comments(document.text[document.end(before) : document.end(holder)])
            return document.end(before) + len(after) - len(after.lstrip(") \t\r\n\\"))
    return document.start(holder)


def _trimmed(document: Document, holder: Bracketed, inside: str, is_gone: list[bool]) -> str:
    layout = cst.Module([], default_newline=document.newline)
    config = layout.config_for_parsing
    if isinstance(holder, ast.Call):
        call = cst.ensure_type(cst.parse_expression(f"_({inside})", config), cst.Call)
        # In a call, the last argument owns the space before the closing bracket.
        *others, last = call.args
        closing = last.comma.whitespace_after if isinstance(last.comma, cst.Comma) else last.whitespace_after_arg
        arguments = [*others, last.with_changes(whitespace_after_arg=NO_SPACE)]
        opening, kept, closing = without_items(call.whitespace_before_args, arguments, closing, is_gone)
        if kept:
            kept[-1] = kept[-1].with_changes(whitespace_after_arg=closing)
        call = call.with_changes(args=kept, whitespace_before_args=opening if kept else closing)
        return layout.code_for_node(call).removeprefix("_")
    if isinstance(holder, ast.Dict):
        table = cst.ensure_type(cst.parse_expression(f"{{{inside}}}", config), cst.Dict)
        within = table.lbrace.whitespace_after, table.elements, table.rbrace.whitespace_before
        opening, pairs, closing = without_items(*within, is_gone)
        return layout.code_for_node(cst.Dict(pairs, cst.LeftCurlyBrace(opening), cst.RightCurlyBrace(closing)))
    row = cst.ensure_type(cst.parse_expression(f"[{inside}]", config), cst.List)
    opening, items, closing = without_items(
        row.lbracket.whitespace_after, row.elements, row.rbracket.whitespace_before, is_gone
    )
    if isinstance(holder, ast.Tuple):
        return layout.code_for_node(cst.Tuple(items, [cst.LeftParen(opening)], [cst.RightParen(closing)]))
    return layout.code_for_node(cst.List(items, cst.LeftSquareBracket(opening), cst.RightSquareBracket(closing)))


def without_items(
    opening: _Space, items: Sequence[_Item], closing: _Space, is_gone: list[bool]
) -> tuple[_Space, list[_Item], _Space]:
    """Drops items from between two brackets. Returns the new opening space, items and closing space."""
    commas: list[cst.Comma | None] = [item.comma if isinstance(item.comma, cst.Comma) else None for item in items]
    following = [*(comma.whitespace_after if comma else NO_SPACE for comma in commas[:-1]), closing]
    kept: list[_Item] = []
    spaces: list[_Space] = [opening]
    for item, goes, space in zip(items, is_gone, following, strict=True):
        if goes:
            spaces[-1] = _close_up(spaces[-1], space, is_last=item is items[-1], is_first=not kept)
        else:
            kept.append(item)
            spaces.append(space)
    if not kept:
        return NO_SPACE, [], spaces[0] if "#" in cst.Module([]).code_for_node(spaces[0]) else NO_SPACE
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
