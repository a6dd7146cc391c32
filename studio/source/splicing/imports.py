"""Brings in the names that new code needs, from `langgraph` or `engine` as the file does."""

import ast
import sys

import libcst as cst

from studio.source.splicing.draft import Draft
from studio.source.splicing.imported_names import add_imported, import_order
from studio.source.splicing.style import Style
from studio.source.syntax.document import Definition, Document, first_line, last_line
from studio.source.syntax.names import PACKAGES, TERMINALS, Names

_Import = ast.Import | ast.ImportFrom
_TYPING = ("typing", "typing_extensions")


class Imports:
    """A module of the graph library is asked for as `langgraph.x`, whichever of the two the project uses."""

    def __init__(self, names: Names, style: Style, package: str) -> None:
        self._document = names.document
        self._names = names
        self._style = style
        self._package = package
        self._needed: dict[tuple[str, str | None], str] = {}
        body = self._document.tree.body
        # An import further down may not have run yet where the new code needs it.
        starts = (
            each
            for each in body
            if isinstance(each, Definition | ast.ClassDef) or "StateGraph(" in names.document.line(each.lineno)
        )
        top = next((each.lineno for each in starts), sys.maxsize)
        self._statements = [each for each in body if isinstance(each, _Import) and each.lineno < top]
        self._later = [each for each in body if isinstance(each, _Import) and each.lineno > top]

    def existing(self, module: str, name: str | None, before: int = 0) -> str | None:
        """What the file calls this name, or the module itself, if it imports it at its top or `before` a line."""
        for statement in (*self._statements, *(each for each in self._later if each.lineno < before)):
            for alias in statement.names:
                spelling = alias.asname or alias.name
                if isinstance(statement, ast.Import):
                    if name is None and alias.name == module:
                        return spelling
                elif _is_same_source(_module(statement), module):
                    if alias.name == name and self._names.is_bound_once(spelling):
                        return spelling
                    if alias.name == "*" and name in TERMINALS and name not in self._names.bound:
                        return name
        return None

    def require(self, module: str, name: str | None = None, *, before: int = 0, wish: str | None = None) -> str:
        """Returns the name to use in code."""
        if spelling := self.existing(module, name, before):
            return spelling
        root, dot, rest = module.partition(".")
        key = (self._package + dot + rest if root == "langgraph" else module), name
        if key not in self._needed:
            wish = wish or name or module
            is_repeat = self.existing(module, name, sys.maxsize) == wish
            self._needed[key] = wish if is_repeat or "." in wish else self._style.claim(wish)
        return self._needed[key]

    def write(self, draft: Draft) -> None:
        aliases: dict[str, list[cst.ImportAlias]] = {}
        lines = []
        for (module, name), spelling in self._needed.items():
            if name is None:
                lines.append((module, f"import {module}" + ("" if spelling == module else f" as {spelling}")))
            else:
                alias = cst.ImportAlias(cst.Name(name), None if spelling == name else cst.AsName(cst.Name(spelling)))
                aliases.setdefault(module, []).append(alias)
        for module, additions in aliases.items():
            additions.sort(key=import_order)
            for each in self._statements:
                if isinstance(each, ast.ImportFrom) and _module(each) == module and each.names[0].name != "*":
                    add_imported(draft, each, additions)
                    break
            else:
                lines.append(
                    (module, f"from {module} import {', '.join(map(cst.Module([]).code_for_node, additions))}")
                )
        lines.sort(key=lambda pair: _statement_order(pair[0], pair[1].startswith("from")))
        is_first_standard = not any(_is_standard(_module(each)) for each in self._statements if not _is_future(each))
        if is_first_standard and (standard := [module for module, _ in lines if _is_standard(module)]):
            lines.insert(len(standard), (standard[0], ""))
        for module, line in reversed(lines):
            draft.insert_lines(self._line_for(module, line.startswith("from")), [line], ahead=True)

    def _line_for(self, module: str, is_from: bool) -> int:
        """Among those of its package, or else among the standard ones or the others, as isort has it."""
        statements = [each for each in self._statements if not _is_future(each)]
        related = [each for each in statements if _module(each).partition(".")[0] == module.partition(".")[0]]
        related = related or [each for each in statements if _is_standard(_module(each)) == _is_standard(module)]
        order = _statement_order(module, is_from)
        if earlier := [
            each for each in related if _statement_order(_module(each), isinstance(each, ast.ImportFrom)) < order
        ]:
            return last_line(earlier[-1]) + 1
        if related or (statements and _is_standard(module)):
            return (related or statements)[0].lineno
        if self._statements:
            return last_line(self._statements[-1]) + 1
        tree = self._document.tree
        return first_line(tree.body[0 if ast.get_docstring(tree) is None else 1])


def _module(statement: ast.Import | ast.ImportFrom) -> str:
    if isinstance(statement, ast.Import):
        return statement.names[0].name
    return "." * statement.level + (statement.module or "")


def _statement_order(module: str, is_from: bool) -> tuple[bool, bool, str]:
    return not _is_standard(module), is_from, module


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def _is_future(statement: _Import) -> bool:
    return _module(statement) == "__future__"


def _is_same_source(written: str, wanted: str) -> bool:
    """The graph library offers most names from more than one of its modules."""
    if wanted.partition(".")[0] == "langgraph":
        return written.partition(".")[0] in PACKAGES
    return written == wanted or (written in _TYPING and wanted in _TYPING)


def package_of(document: Document) -> str:
    # A user's own module may be called `engine` too, so only the graph's module decides.
    modules = (_module(each) for each in document.parents if isinstance(each, _Import))
    return "engine" if any(each.startswith("engine.graph") for each in modules) else "langgraph"
