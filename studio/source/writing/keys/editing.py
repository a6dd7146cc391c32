"""Adds, renames, retypes and removes the keys of a graph's state, and sets their reducers."""

import ast
import keyword
import unicodedata
from collections.abc import Iterator

from engine.worker.protocol.shape import GraphShape
from studio.source.edits import AddKey, RemoveKey, RenameKey, RetypeKey, SetReducer
from studio.source.reading.builder import Builder
from studio.source.reading.key_uses import KeyFinder, KeyUse, functions_of, state_parameter
from studio.source.reading.state import Field, Schema, StateClass
from studio.source.splicing.bracketed_items import drop_items
from studio.source.splicing.erasing import erase_statements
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

_SCHEMA_OPTIONS = ("state_schema", "input_schema", "output_schema", "input", "output")


def add_key(work: Workbench, edit: AddKey) -> None:
    schema = Schema(work.builder, work.resolver)
    state = schema.state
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
        _subclass(work, schema, field)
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
        written = (use.code.syntax for use in uses if use.code.names.document is page.document)
        entries = (each.value if isinstance(each, ast.keyword) else each for each in written)
        drop_items(page.draft, (each for each in entries if isinstance(each, ast.expr)))
    for field in fields:
        document = field.code.names.document
        if not document.has_own_lines(field.statement):
            raise SourceError(field.code.place, "This shares its line with other code. Give it a line of its own.")
        erase_statements(work.page_of(field.code).draft, {field.statement, *_docstring_of(field)})
    work.tidy_imports()


def _own_field(work: Workbench, name: str) -> Field:
    schema = Schema(work.builder, work.resolver)
    if (field := schema.state.fields.get(name)) is None:
        lock = schema.describe().lock
        raise SourceError(work.shape.declared_at, lock.reason if lock else f"The state has no key named {name!r}.")
    return field


def _sharing(work: Workbench, shape: GraphShape, key: str) -> Iterator[Builder]:
    """The graph, and those inside it that have the key too, and so share its value."""
    if shape.declared_at is None or is_library(shape.declared_at):
        return
    if key in Schema(builder := Builder(shape), work.resolver).state.fields:
        yield builder
        for node in shape.nodes:
            yield from _sharing(work, node.subgraph, key) if node.subgraph else ()


def _classes(work: Workbench, key: str) -> Iterator[StateClass]:
    """All that give keys to those graphs: their states, inputs and outputs, and the types of their nodes' states."""
    resolver = work.resolver
    for builder in _sharing(work, work.shape, key):
        file, creation = resolver.adopt(builder.document), builder.creation
        options = (each.value for each in creation.keywords if each.arg in _SCHEMA_OPTIONS)
        written = [file.at(each) for each in (*creation.args[:1], *options)]
        for function in functions_of(builder.shape, resolver):
            if (parameter := state_parameter(function)) and parameter.annotation:
                written.append(function.at(parameter.annotation))
        yield from (StateClass(resolver, each) for each in dict.fromkeys(map(resolver.resolve, written)))


def _declarations(work: Workbench, key: str) -> list[Field]:
    _own_field(work, key)
    declared = (field for state in _classes(work, key) for field in state.all_fields)
    fields = {field.statement: field for field in declared if field.name == key}
    if any(is_library(field.code.place) for field in fields.values()):
        raise SourceError(work.shape.declared_at, f"The key {key!r} is declared by a library, so it cannot be changed.")
    return list(fields.values())


def _uses(work: Workbench, key: str, fields: list[Field]) -> list[KeyUse]:
    finder = KeyFinder(work.resolver, key)
    shapes = (builder.shape for builder in _sharing(work, work.shape, key))
    uses = [use for shape in shapes for each in functions_of(shape, work.resolver) for use in finder.uses_in(each)]
    uses += [use for field in fields for use in finder.uses_around(field.code)]
    return list({use.code.syntax: use for use in uses}.values())


def _check_unshared(work: Workbench, key: str) -> None:
    """Refuses where code that the edit does not follow relies on the key."""
    builders = list(_sharing(work, work.shape, key))
    for node in (node for builder in builders for node in builder.shape.nodes):
        if key == "messages" and node.kind == "tools":
            raise SourceError(node.declared_at, f"The tool node {node.id!r} reads 'messages', so that key has to stay.")
    state = Schema(work.builder, work.resolver).state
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
    block = field.code.names.document.block(field.statement)
    return [each for each in block[block.index(field.statement) + 1 :][:1] if is_docstring(each)]


def _subclass(work: Workbench, schema: Schema, field: str) -> None:
    """A library's class, such as `MessagesState`, gains a key through a subclass that takes its place."""
    page, document = work.home, work.home.document
    assert schema.written
    name, base = page.style.claim("State"), document.code(schema.written)
    uses = [schema.written]
    for function in functions_of(work.shape, work.resolver):
        parameter = state_parameter(function) if function.names.document is document else None
        if parameter and parameter.annotation and document.code(parameter.annotation) == base:
            uses.append(parameter.annotation)
    for use in uses:
        page.draft.rewrite(use, name)

    earliest = min(use.lineno for use in uses)
    line = document.line_above_comments(next(each for each in document.tree.body if last_line(each) >= earliest))
    gap = [""] * (2 if all(map(document.is_blank, (line - 1, line - 2))) else 1)
    above = [] if document.is_blank(line - 1) else gap
    page.draft.insert_lines(line, [*above, f"class {name}({base}):", page.style.indent + field, *gap])
