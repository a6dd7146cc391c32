"""Brings in the names that new code needs, from `langgraph` or `engine` as the file does."""

import ast

import libcst as cst

from studio.source.builder import Builder
from studio.source.document import first_line, last_line
from studio.source.draft import Draft
from studio.source.names import PACKAGES, TERMINALS
from studio.source.style import Style


class Imports:
    def __init__(self, builder: Builder, style: Style) -> None:
        self._document = document = builder.document
        self._names = builder.names
        self._style = style
        # Later imports may not have run yet when the graph is built.
        self._statements = [
            each
            for each in document.tree.body
            if isinstance(each, ast.Import | ast.ImportFrom) and each.lineno < builder.creation.lineno
        ]
        # A user's own module may be called `engine` too, so only the graph's module decides.
        modules = (_module(each) for each in document.parents if isinstance(each, ast.Import | ast.ImportFrom))
        self._package = "engine" if any(each.startswith("engine.graph") for each in modules) else "langgraph"
        self._needed: dict[str, dict[str, str]] = {}

    def existing(self, name: str) -> str | None:
        """What the file calls one of the package's names, if it imports it."""
        for statement in self._statements:
            if isinstance(statement, ast.ImportFrom) and _module(statement).partition(".")[0] in PACKAGES:
                for alias in statement.names:
                    if alias.name == name and self._names.is_bound_once(alias.asname or name):
                        return alias.asname or name
                    is_starred = alias.name == "*" and _module(statement) == f"{self._package}.graph"
                    if is_starred and name in TERMINALS and name not in self._names.bound:
                        return name
        return None

    def require(self, module: str, name: str) -> str:
        """Returns the name to use in code."""
        if spelling := self.existing(name):
            return spelling
        needed = self._needed.setdefault(f"{self._package}.{module}", {})
        if name not in needed:
            needed[name] = self._style.claim(name)
        return needed[name]

    def write(self, draft: Draft) -> None:
        for module, needed in sorted(self._needed.items(), reverse=True):
            aliases = [
                cst.ImportAlias(cst.Name(name), None if spelling == name else cst.AsName(cst.Name(spelling)))
                for name, spelling in sorted(needed.items())
            ]
            for each in self._statements:
                if isinstance(each, ast.ImportFrom) and _module(each) == module and each.names[0].name != "*":
                    self._extend(draft, each, aliases)
                    break
            else:
                listed = ", ".join(map(cst.Module([]).code_for_node, aliases))
                draft.insert_lines(self._line_for(module), [f"from {module} import {listed}"], ahead=True)

    def _line_for(self, module: str) -> int:
        related = [each for each in self._statements if _module(each).partition(".")[0] == self._package]
        earlier = [each for each in related if _module(each) < module]
        if related and not earlier:
            return related[0].lineno
        if neighbours := earlier or self._statements:
            return last_line(neighbours[-1]) + 1
        tree = self._document.tree
        return first_line(tree.body[0 if ast.get_docstring(tree) is None else 1])

    def _extend(self, draft: Draft, statement: ast.ImportFrom, additions: list[cst.ImportAlias]) -> None:
        document = self._document
        layout = cst.Module([], default_newline=document.newline)
        line = cst.parse_statement(document.code(statement), layout.config_for_parsing)
        written = cst.ensure_type(cst.ensure_type(line, cst.SimpleStatementLine).body[0], cst.ImportFrom)
        assert not isinstance(written.names, cst.ImportStar)
        aliases = list(written.names)
        separator = cst.Comma(whitespace_after=cst.SimpleWhitespace(" "))
        if written.lpar and isinstance(opening := written.lpar.whitespace_after, cst.ParenthesizedWhitespace):
            separator = cst.Comma(whitespace_after=cst.ParenthesizedWhitespace(last_line=opening.last_line))

        for addition in additions:
            order = [_import_order(each) for each in aliases]
            index = sum(key < _import_order(addition) for key in order) if order == sorted(order) else len(order)
            if index == len(aliases) and not written.lpar:
                aliases.append(addition)
            else:
                # Never last in brackets, where the closing comma and comment would have to move to make room.
                aliases.insert(min(index, len(aliases) - 1), addition.with_changes(comma=separator))
        code = layout.code_for_node(written.with_changes(names=aliases))
        draft.replace(document.start(statement), document.end(statement), code)


def _module(statement: ast.Import | ast.ImportFrom) -> str:
    if isinstance(statement, ast.Import):
        return statement.names[0].name
    return "." * statement.level + (statement.module or "")


def _import_order(alias: cst.ImportAlias) -> tuple[bool, bool, str]:
    """Constants, then classes, then functions, as isort has it."""
    name = alias.evaluated_name
    return not name.isupper(), not name[0].isupper(), name
