"""Adds names to a `from ... import ...` statement and drops them, and leaves its layout as it was."""

import ast

import libcst as cst

from studio.source.splicing.bracketed_items import NO_SPACE, without_items
from studio.source.splicing.draft import Draft
from studio.source.syntax.document import Document


def add_imported(draft: Draft, statement: ast.ImportFrom, additions: list[cst.ImportAlias]) -> None:
    """In order, if the names are in order."""
    layout, written, aliases = _parse_import(draft.document, statement)
    separator = cst.Comma(whitespace_after=cst.SimpleWhitespace(" "))
    if written.lpar and isinstance(opening := written.lpar.whitespace_after, cst.ParenthesizedWhitespace):
        separator = cst.Comma(whitespace_after=cst.ParenthesizedWhitespace(last_line=opening.last_line))

    for addition in additions:
        order = [import_order(each) for each in aliases]
        index = sum(key < import_order(addition) for key in order) if order == sorted(order) else len(order)
        if index == len(aliases) and not written.lpar:
            aliases.append(addition)
        else:
            # Never last in brackets, where the closing comma and comment would have to move to make room.
            aliases.insert(min(index, len(aliases) - 1), addition.with_changes(comma=separator))
    draft.rewrite(statement, layout.code_for_node(written.with_changes(names=aliases)))


def drop_imported(draft: Draft, statement: ast.ImportFrom, gone: set[ast.alias]) -> None:
    layout, written, aliases = _parse_import(draft.document, statement)
    is_gone = [alias in gone for alias in statement.names]
    if written.lpar and written.rpar:
        closing = written.rpar.whitespace_before
        if isinstance(comma := aliases[-1].comma, cst.Comma) and not comma.whitespace_after.empty:
            closing = comma.whitespace_after
        opening, kept, closing = without_items(written.lpar.whitespace_after, aliases, closing, is_gone)
        written = written.with_changes(names=kept, lpar=cst.LeftParen(opening), rpar=cst.RightParen(closing))
    else:
        written = written.with_changes(names=without_items(NO_SPACE, aliases, NO_SPACE, is_gone)[1])
    draft.rewrite(statement, layout.code_for_node(written))


def import_order(alias: cst.ImportAlias) -> tuple[bool, bool, str]:
    """Constants, then classes, then functions, as isort has it."""
    name = alias.evaluated_name
    return not name.isupper(), not name[0].isupper(), name


def _parse_import(
    document: Document, statement: ast.ImportFrom
) -> tuple[cst.Module, cst.ImportFrom, list[cst.ImportAlias]]:
    """With an empty module that prints it with the file's line ends."""
    layout = cst.Module([], default_newline=document.newline)
    line = cst.parse_statement(document.code(statement), layout.config_for_parsing)
    written = cst.ensure_type(cst.ensure_type(line, cst.SimpleStatementLine).body[0], cst.ImportFrom)
    assert not isinstance(written.names, cst.ImportStar)
    return layout, written, list(written.names)
