"""Adds, renames, retypes and removes the keys of a graph's state, and sets their reducers."""

import ast
import keyword
import unicodedata
from collections.abc import Iterator

from studio.source.edits import AddKey, RemoveKey, RenameKey, RetypeKey, SetReducer
from studio.source.reading.builder import Builder
from studio.source.reading.key_uses import KeyFinder, KeyUse
from studio.source.reading.node_functions import functions_of
from studio.source.reading.state import Field, Schema, StateClass, schemas_given, state_classes, state_hint
from studio.source.splicing.bracketed_items import drop_items
from studio.source.splicing.erasing import erase_statements
from studio.source.syntax.code import Code
from studio.source.syntax.document import SourceError, is_library, last_line
from studio.source.writing.dependents import call_around, uses_of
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
    for field in _declarations(work, edit.name):
        page = work.page_of(field.code)
        kind = checked_code(page, edit.type, field.statement.lineno)
        if field.statement in page.document.ancestors(field.type):
            page.draft.rewrite(field.type, kind)
        else:
            page.draft.rewrite(field.inner, annotation_code(page, kind, [*map(page.document.code, field.marks)]))
    work.tidy_imports()


def set_reducer(work: Workbench, edit: SetReducer) -> None:
    own = _own_field(work, edit.name)
    # LangGraph rejects two different reducers for a key, but lets an input or output class leave it out.
    for field in (each for each in _declarations(work, edit.name) if each.reducer or each.statement is own.statement):
        page = work.page_of(field.code)
        marks = [page.document.code(mark) for mark in field.marks if mark is not field.reducer]
        marks += [reducer_code(page, edit.reducer, field.statement.lineno)] if edit.reducer else []
        page.draft.rewrite(field.inner, annotation_code(page, page.document.code(field.type), marks))
    work.tidy_imports()


def rename_key(work: Workbench, edit: RenameKey) -> None:
    fields, new = _declarations(work, edit.name), edit.new_name
    for state in _classes(work, edit.name):
        if edit.name in state.fields:
            _check_new_name(work, state, new)
    _check_unshared(work, edit.name)
    for field in fields:
        work.page_of(field.code).draft.rewrite(field.statement.target, new)
    for use in _uses(work, edit.name, fields):
        page, syntax = work.page_of(use.code), use.code.syntax
        if isinstance(syntax, ast.Attribute):
            page.draft.replace(page.document.end(syntax) - len(edit.name), page.document.end(syntax), new)
        elif isinstance(syntax, ast.keyword):
            page.draft.replace(page.document.start(syntax), page.document.start(syntax) + len(edit.name), new)
        elif isinstance(syntax, ast.expr):
            page.draft.rewrite(syntax, page.style.string(new, syntax))


def remove_key(work: Workbench, edit: RemoveKey) -> None:
    fields = _declarations(work, edit.name)
    _check_unshared(work, edit.name)
    uses = _uses(work, edit.name, fields)
    for use in (each for each in uses if not each.is_update):
        raise SourceError(use.code.place, f"The key {edit.name!r} is still used here. Change that first.")
    for page in {work.page_of(use.code) for use in uses}:
        written = (use.code.syntax for use in uses if use.code.document is page.document)
        entries = (each.value if isinstance(each, ast.keyword) else each for each in written)
        drop_items(page.draft, (each for each in entries if isinstance(each, ast.expr)))
    for field in fields:
        document = field.code.document
        if not document.has_own_lines(field.statement):
            raise SourceError(field.code.place, "This shares its line with other code. Give it a line of its own.")
        erase_statements(work.page_of(field.code).draft, {field.statement, *_docstring_of(field)})
    work.tidy_imports()


def _own_field(work: Workbench, name: str) -> Field:
    if (field := work.schema.state.fields.get(name)) is None:
        lock = work.schema.describe().lock
        raise SourceError(work.shape.declared_at, lock.reason if lock else f"The state has no key named {name!r}.")
    return field


def _sharing(builder: Builder, key: str) -> Iterator[Builder]:
    """The graph, and those inside it that have the key too, and so share its value."""
    if key in Schema(builder).state.fields:
        yield builder
        for inner in (node.subgraph for node in builder.shape.nodes):
            if inner and inner.declared_at and not is_library(inner.declared_at):
                yield from _sharing(Builder(inner), key)


def _classes(work: Workbench, key: str) -> Iterator[StateClass]:
    for builder in _sharing(work.builder, key):
        given = schemas_given(Code(builder.names, builder.creation)).values()
        yield from state_classes(work.resolver, builder.shape, given)


def _declarations(work: Workbench, key: str) -> list[Field]:
    _own_field(work, key)
    declared = (field for state in _classes(work, key) for field in state.all_fields)
    fields = {field.statement: field for field in declared if field.name == key}
    if any(is_library(field.code.place) for field in fields.values()):
        raise SourceError(work.shape.declared_at, f"The key {key!r} is declared by a library, so it cannot be changed.")
    return list(fields.values())


def _uses(work: Workbench, key: str, fields: list[Field]) -> list[KeyUse]:
    finder = KeyFinder(work.resolver, key)
    shapes = (builder.shape for builder in _sharing(work.builder, key))
    uses = [use for shape in shapes for each in functions_of(shape, work.resolver) for use in finder.uses_in(each)]
    uses += [use for field in fields for use in finder.uses_around(field.code)]
    return list({use.code.syntax: use for use in uses}.values())


def _check_unshared(work: Workbench, key: str) -> None:
    """Refuses where code that the edit does not follow relies on the key."""
    builders = list(_sharing(work.builder, key))
    for node in (node for builder in builders for node in builder.shape.nodes):
        if key == "messages" and node.kind == "tools":
            raise SourceError(node.declared_at, f"The tool node {node.id!r} reads 'messages', so that key has to stay.")
    state = work.schema.state
    assert state.syntax
    creations = {builder.creation for builder in builders}
    for use in uses_of(work, state.code, state.syntax.name):
        if (call := call_around(use, ("StateGraph",))) and call not in creations:
            reason = f"This other graph has the same state, and needs {key!r}. Change it in the code."
            raise SourceError(use.place, reason)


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
