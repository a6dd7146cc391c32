"""Finds the place for new functions, beside the graph's others, and writes them there."""

import ast

from studio.source.reading.calls import NODE_METHODS, ROUTER_METHODS
from studio.source.syntax.document import Definition, first_line
from studio.source.syntax.names import argument, root_name
from studio.source.writing.workbench import Workbench


class FunctionSite:
    """A place from which definitions are within reach, and have run, at the call `use`."""

    def __init__(self, work: Workbench, use: ast.expr, *, top_level_after: int | None = None) -> None:
        """With `top_level_after`, the place is outside any function or class, and below that line."""
        self._builder = builder = work.builder
        self._page = work.home
        self._document = document = builder.document
        self._is_top_level, self._floor = top_level_after is not None, top_level_after or 0
        self._neighbour = self._find_neighbour(use, NODE_METHODS) or self._find_neighbour(use, ROUTER_METHODS)
        self._beside = self._neighbour or document.top_statement(builder.creation)
        if not self._neighbour and self._beside.lineno < self._floor:
            self._beside = document.top_statement(use)
        self._owner = document.scopes[self._beside]

    @property
    def is_method(self) -> bool:
        return isinstance(self._owner, ast.ClassDef)

    @property
    def line(self) -> int:
        return self._beside.lineno

    def claim(self, wish: str) -> str:
        attributes = (each.attr for each in ast.walk(self._owner) if isinstance(each, ast.Attribute))
        return self._page.style.claim(wish, also_taken=frozenset(attributes if self.is_method else ()))

    def reference(self, function: str) -> str:
        return f"self.{function}" if self.is_method else function

    def state_type(self) -> str | None:
        """The schema's name, if it is already defined here."""
        written = argument(self._builder.creation, 0, "state_schema")
        schema = written.value if isinstance(written, ast.Subscript) else written
        if written and schema and (root := root_name(schema)):
            visible = set(self._document.ancestors(self._beside))
            if all(
                self._document.scopes[binder] in visible
                and not isinstance(binder, ast.arg)
                and getattr(binder, "lineno", 0) < self._beside.lineno
                for binder in self._builder.names.binders(root)
            ):
                return ast.unparse(written)
        return None

    def write(self, *blocks: str) -> None:
        """Each block is a definition at no indentation."""
        document, draft = self._document, self._page.draft
        margin = document.indent(self._beside.lineno)
        gap = [""] * self._gap()
        lines = [line and margin + line for block in blocks for line in (*gap, *block.split("\n"))]
        if self._neighbour:
            draft.insert_lines(document.line_after(self._neighbour), lines)
        elif lines:
            line = document.line_above_comments(self._beside)
            offset = document.line_start(line)
            is_parted = document.is_blank(line - 1) or draft.writes_between(offset - 1, offset)
            draft.insert_lines(line, [*lines[len(gap) if is_parted else 0 :], *gap])

    def _find_neighbour(self, use: ast.expr, methods: tuple[str, ...]) -> Definition | None:
        """The last function of such calls after which a new one would be in scope, and defined, at `use`."""
        document = self._document
        visible = set(document.ancestors(use))
        found = []
        for action in (each for call in self._builder.calls if call.method in methods for each in call.functions):
            function = self._builder.names.definition(action)
            if not isinstance(function, Definition) or (parent := document.parents[function]) not in visible:
                continue
            if isinstance(parent, ast.ClassDef):
                is_reachable = ast.unparse(action).startswith("self.")
            else:
                is_reachable = document.scopes[function] is not document.scopes[use] or function.lineno < use.lineno
            is_wanted = not self._is_top_level or (parent is document.tree and function.lineno >= self._floor)
            if is_reachable and is_wanted and function not in visible:
                found.append(function)
        return max(found, key=first_line, default=None)

    def _gap(self) -> int:
        if self._neighbour is None:
            return 2
        line = self._document.line_after(self._neighbour)
        return 2 if not self._neighbour.col_offset and all(map(self._document.is_blank, (line, line + 1))) else 1
