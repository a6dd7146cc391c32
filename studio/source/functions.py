"""Writes a new node's function beside the graph's other node functions."""

import ast
import re
from string import Template

from studio.source.builder import Builder
from studio.source.document import SourceError, first_line, last_line
from studio.source.draft import Draft
from studio.source.imports import Imports
from studio.source.names import argument, root_name
from studio.source.style import Style
from studio.source.templates import NodeTemplate, StateKind

_Definition = ast.FunctionDef | ast.AsyncFunctionDef


class FunctionWriter:
    def __init__(self, builder: Builder, draft: Draft, style: Style, imports: Imports) -> None:
        self._builder = builder
        self._document = builder.document
        self._names = builder.names
        self._draft = draft
        self._style = style
        self._imports = imports
        self._schema = argument(builder.creation, 0, "state_schema")

    def write(self, node: str, template: NodeTemplate, use: ast.expr) -> str:
        """Returns the expression that names the function at `use`."""
        document = self._document
        neighbour = self._neighbour(use)
        beside = neighbour or [self._builder.creation, *document.ancestors(self._builder.creation)][-2]
        assert isinstance(beside, ast.stmt)
        is_method = isinstance(owner := document.scopes[beside], ast.ClassDef)
        attributes = (each.attr for each in ast.walk(owner) if isinstance(each, ast.Attribute)) if is_method else ()
        function = self._style.claim(node, also_taken=frozenset(attributes))
        state = f"state: {self._state_type(beside)}"

        code = re.sub(r'(?<!")"(?!")', self._style.quote, template.code(self._state_kind()))
        code = Template(code).substitute(
            {name: self._imports.require(module, name) for module, name in template.imports},
            function=function,
            parameters=f"self, {state}" if is_method else state,
        )
        margin = document.indent(beside.lineno)
        lines = [margin + line.replace("    ", self._style.indent) for line in code.splitlines()]
        if neighbour:
            gap = [""] * self._blank_lines_after(neighbour)
            self._draft.insert_lines(self._line_after(neighbour), [*gap, *lines])
        else:
            line = self._line_before(beside)
            offset = document.line_start(line)
            is_parted = not document.line(line - 1).strip() or self._draft.writes_between(offset - 1, offset)
            gap = [] if is_parted else ["", ""]
            self._draft.insert_lines(line, [*gap, *lines, "", ""])
        return f"self.{function}" if is_method else function

    def _neighbour(self, use: ast.expr) -> _Definition | None:
        """The last node function after which a new one would be in scope, and defined, at `use`."""
        document = self._document
        visible = set(document.ancestors(use))
        found = []
        for call in self._builder.calls:
            if (action := call.argument("action") or call.argument("node")) is None:
                continue
            function = self._names.definition(action)
            if not isinstance(function, _Definition) or (parent := document.parents[function]) not in visible:
                continue
            if isinstance(parent, ast.ClassDef):
                is_reachable = ast.unparse(action).startswith("self.")
            else:
                is_reachable = document.scopes[function] is not document.scopes[use] or function.lineno < use.lineno
            if is_reachable and function not in visible:
                found.append(function)
        return max(found, key=first_line, default=None)

    def _state_type(self, beside: ast.stmt) -> str:
        """The schema's name, if it is already defined where the function goes."""
        schema = self._schema.value if isinstance(self._schema, ast.Subscript) else self._schema
        if schema and (root := root_name(schema)):
            visible = set(self._document.ancestors(beside))
            if all(
                self._document.scopes[binder] in visible
                and not isinstance(binder, ast.arg)
                and getattr(binder, "lineno", 0) < beside.lineno
                for binder in self._names.binders(root)
            ):
                return ast.unparse(self._schema or schema)
        return "dict" if self._state_kind() == "plain" else "object"

    def _state_kind(self) -> StateKind:
        title = self._names.title(self._schema) if self._schema else None
        if title in ("dict", "Dict"):
            return "plain"
        if title in ("Annotated", "list", "List", "str", "int"):
            reason = "New nodes can be written only for a state that has keys. Add this one in the code."
            raise SourceError(self._builder.shape.declared_at, reason)
        return "messages" if self._schema and self._has_messages(self._schema) else "keyed"

    def _has_messages(self, schema: ast.expr) -> bool:
        definition = self._names.definition(schema)
        if not isinstance(definition, ast.ClassDef):
            return self._names.title(schema) == "MessagesState"
        for field in definition.body:
            if isinstance(field, ast.AnnAssign) and ast.unparse(field.target) == "messages":
                return "add_messages" in ast.unparse(field.annotation)
        return any(map(self._has_messages, definition.bases))

    def _line_after(self, function: _Definition) -> int:
        """Comments that are indented under a function belong to it, though `ast` ends it before them."""
        document = self._document
        line = last_line(function) + 1
        while document.line(line).lstrip().startswith("#") and len(document.indent(line)) > function.col_offset:
            line += 1
        return line

    def _line_before(self, statement: ast.stmt) -> int:
        line = first_line(statement)
        while self._document.line(line - 1).startswith("#"):
            line -= 1
        return line

    def _blank_lines_after(self, function: _Definition) -> int:
        line = self._line_after(function)
        is_wide = not function.col_offset and not "".join(map(self._document.line, (line, line + 1))).strip()
        return 2 if is_wide else 1
