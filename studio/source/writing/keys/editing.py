"""Adds, renames, retypes and removes the keys of a graph's state, and sets their reducers."""

import ast
import keyword
import unicodedata

from studio.source.edits import AddKey, RemoveKey, RenameKey, RetypeKey, SetReducer
from studio.source.reading.node_functions import functions_of
from studio.source.reading.state import Field, StateClass, state_hint
from studio.source.splicing.bracketed_items import drop_items
from studio.source.splicing.erasing import erase_statements
from studio.source.syntax.document import SourceError, last_line
from studio.source.writing.keys.extent import KeyExtent
from studio.source.writing.keys.fields import (
    annotation_code,
    append_field,
    checked_code,
    is_docstring,
    reducer_code,
    with_default,
)
from studio.source.writing.workbench import Workbench


def add_key(work: Workbench, edit: AddKey) -> None:
    schema, state = work.schema, work.schema.state
    if lock := schema.describe().lock:
        raise SourceError(lock.place, lock.reason)
    _check_new_name(work, state, edit.name)
    if state.kind == "typeddict" and edit.default:
        raise SourceError(work.shape.declared_at, "A TypedDict has no defaults. Leave the default out.")
    page = work.home if schema.is_library else work.page_of(state.code)
    line = work.builder.creation.lineno if schema.is_library else state.code.place.line
    kind, default = checked_code(page, edit.type, line), edit.default and checked_code(page, edit.default, line)
    if state.kind in ("dataclass", "pydantic"):
        # Without a default, every input that worked until now would be rejected.
        kind, default = with_default(page, state, kind, default, is_reduced=bool(edit.reducer))
    field = (
        f"{edit.name}: {annotation_code(page, kind, [reducer_code(page, edit.reducer, line)] if edit.reducer else [])}"
    )
    field += f" = {default}" if default else ""
    if schema.is_library:
        _subclass(work, field)
    else:
        assert state.syntax
        append_field(page, state.syntax, field)


def retype_key(work: Workbench, edit: RetypeKey) -> None:
    for field in KeyExtent(work, edit.name).fields:
        page = work.page_of(field.code)
        kind = checked_code(page, edit.type, field.statement.lineno)
        if field.statement in page.document.ancestors(field.type):
            page.draft.rewrite(field.type, kind)
        else:
            page.draft.rewrite(field.inner, annotation_code(page, kind, [*map(page.document.code, field.marks)]))


def set_reducer(work: Workbench, edit: SetReducer) -> None:
    extent = KeyExtent(work, edit.name)
    # LangGraph rejects two different reducers for a key, but lets an input or output class leave it out.
    for field in (each for each in extent.fields if each.reducer or each.statement is extent.own.statement):
        page = work.page_of(field.code)
        marks = [page.document.code(mark) for mark in field.marks if mark is not field.reducer]
        marks += [reducer_code(page, edit.reducer, field.statement.lineno)] if edit.reducer else []
        page.draft.rewrite(field.inner, annotation_code(page, page.document.code(field.type), marks))


def rename_key(work: Workbench, edit: RenameKey) -> None:
    extent, new = KeyExtent(work, edit.name), edit.new_name
    for state in extent.classes:
        _check_new_name(work, state, new)
    for field in extent.fields:
        work.page_of(field.code).draft.rewrite(field.statement.target, new)
    for use in extent.uses():
        page, syntax = work.page_of(use.code), use.code.syntax
        if isinstance(syntax, ast.Attribute):
            page.draft.replace(page.document.end(syntax) - len(edit.name), page.document.end(syntax), new)
        elif isinstance(syntax, ast.keyword):
            page.draft.replace(page.document.start(syntax), page.document.start(syntax) + len(edit.name), new)
        elif isinstance(syntax, ast.expr):
            page.draft.rewrite(syntax, page.style.string(new, syntax))


def remove_key(work: Workbench, edit: RemoveKey) -> None:
    extent = KeyExtent(work, edit.name)
    uses = extent.uses()
    for use in (each for each in uses if not each.is_update):
        raise SourceError(use.code.place, f"The key {edit.name!r} is still used here. Change that first.")
    for page in {work.page_of(use.code) for use in uses}:
        written = (use.code.syntax for use in uses if use.code.document is page.document)
        entries = (each.value if isinstance(each, ast.keyword) else each for each in written)
        drop_items(page.draft, (each for each in entries if isinstance(each, ast.expr)))
    for field in extent.fields:
        document = field.code.document
        if not document.has_own_lines(field.statement):
            raise SourceError(field.code.place, "This shares its line with other code. Give it a line of its own.")
        erase_statements(work.page_of(field.code).draft, {field.statement, *_docstring_of(field)})


def _check_new_name(work: Workbench, state: StateClass, name: str) -> None:
    if not name.isidentifier() or keyword.iskeyword(name) or name != unicodedata.normalize("NFKC", name):
        raise SourceError(work.shape.declared_at, f"{name!r} cannot be a key. Use a Python name, such as 'draft_text'.")
    if name.startswith("_" if state.kind == "pydantic" else "__"):
        raise SourceError(work.shape.declared_at, f"{name!r} would be private to the class. Drop the underscore.")
    if name in state.fields:
        raise SourceError(work.shape.declared_at, f"The state already has a key named {name!r}. Choose another name.")


def _docstring_of(field: Field) -> list[ast.stmt]:
    block = field.code.document.block(field.statement)
    return [each for each in block[block.index(field.statement) + 1 :][:1] if is_docstring(each)]


def _subclass(work: Workbench, field: str) -> None:
    """A library's class, such as `MessagesState`, gains a key through a subclass that takes its place."""
    page, document, schema = work.home, work.home.document, work.schema
    assert schema.written
    name, base = page.style.claim("State"), document.code(schema.written)
    uses = [schema.written]
    for function in functions_of(work.shape, work.resolver):
        hint = state_hint(function) if function.document is document else None
        if hint and isinstance(hint.syntax, ast.expr) and document.code(hint.syntax) == base:
            uses.append(hint.syntax)
    for use in uses:
        page.draft.rewrite(use, name)

    earliest = min(use.lineno for use in uses)
    line = document.line_above_comments(next(each for each in document.tree.body if last_line(each) >= earliest))
    gap = [""] * (2 if all(map(document.is_blank, (line - 1, line - 2))) else 1)
    above = [] if document.is_blank(line - 1) else gap
    page.draft.insert_lines(line, [*above, f"class {name}({base}):", page.style.indent + field, *gap])
