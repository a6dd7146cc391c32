"""What the names in a file stand for, as far as that can be told without running it."""

import ast
from bisect import bisect_right
from collections import defaultdict
from functools import cached_property

from engine.constants import END, START
from studio.source.syntax.document import Definition, Document, Scope

PACKAGES = ("langgraph", "engine")
TERMINALS = {"START": START, "END": END}


class Names:
    def __init__(self, document: Document, learned: dict[str, str] | None = None) -> None:
        self.document = document
        self.learned = learned or {}
        """The values of constants from other files, by spelling, as the built graph revealed them."""
        self._turns: dict[ast.AST, list[ast.AST]] = {}

    @cached_property
    def _binders(self) -> dict[tuple[Scope, str], list[ast.AST]]:
        binders: dict[tuple[Scope, str], list[ast.AST]] = defaultdict(list)
        for node, scope in self.document.scopes.items():
            if isinstance(node, ast.Name):
                if isinstance(node.ctx, ast.Store):
                    binders[scope, node.id].append(node)
            elif isinstance(node, Definition | ast.ClassDef):
                binders[scope, node.name].append(node)
            elif isinstance(node, ast.arg):
                binders[scope, node.arg].append(node)
            elif isinstance(node, ast.alias):
                binders[scope, node.asname or node.name.partition(".")[0]].append(node)
            elif isinstance(node, ast.Global):
                for name in node.names:
                    binders[self.document.tree, name].append(node)
        return dict(binders)

    @cached_property
    def bound(self) -> frozenset[str]:
        """Every name that the file binds, in any scope."""
        return frozenset(name for _, name in self._binders)

    def is_bound_once(self, name: str) -> bool:
        binders = [each for (_, bound), found in self._binders.items() if bound == name for each in found]
        return _is_one_binding(binders)

    def binders(self, name: ast.Name) -> list[ast.AST]:
        """The targets, parameters, imports and definitions that may give this name its value."""
        own = self.document.scopes[name]
        for scope in self.document.ancestors(name):
            is_visible = scope is own or not isinstance(scope, ast.ClassDef)
            if isinstance(scope, Scope) and is_visible and (scope, name.id) in self._binders:
                return self._binders[scope, name.id]
        return []

    def bound_in(self, scope: Scope, name: str) -> list[ast.AST]:
        """The binders that one scope itself has for a name."""
        return self._binders.get((scope, name), [])

    def in_force(self, binders: list[ast.AST], use: ast.Name | None = None) -> ast.AST | None:
        """Which of a name's binders holds at a use, or once its scope has run. Nothing if that depends on what runs."""
        document = self.document
        if len(binders) < 2:
            return next(iter(binders), None)
        if binders[0] not in self._turns:
            # A builder may be assigned again at each of its calls, so this is sorted only once.
            running = (each for each in binders if not self._is_for_scripts(each))
            self._turns[binders[0]] = sorted(running, key=self._end)
        binders = self._turns[binders[0]]
        if use and binders and document.scopes[use] is document.scopes[binders[0]]:
            binders = binders[: bisect_right(binders, document.start(use), key=self._end)]
        if len(binders) < 2 or all(isinstance(each, ast.alias) for each in binders):
            return next(iter(binders), None)
        is_sure = document.parents[document.statement(binders[-1])] is document.scopes[binders[-1]]
        return binders[-1] if is_sure and ast.Global not in map(type, binders) else None

    def _end(self, binder: ast.AST) -> int:
        return self.document.end(self.document.statement(binder))

    def _is_for_scripts(self, binder: ast.AST) -> bool:
        around = self.document.ancestors(binder)
        return any(isinstance(each, ast.If) and ast.unparse(each.test) == "__name__ == '__main__'" for each in around)

    def assigned(self, binder: ast.AST) -> ast.expr | None:
        parent = self.document.parents[binder]
        return parent.value if isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr) else None

    def definition(self, node: ast.AST) -> ast.AST:
        """Follows a name that is bound once to its value, function, class or import. Anything else is itself."""
        seen = set()
        while node not in seen:
            seen.add(node)
            if _is_one_binding(binders := self._candidates(node)):
                node = (self.assigned(binders[0]) or node) if isinstance(binders[0], ast.Name) else binders[0]
        return node

    def _candidates(self, node: ast.AST) -> list[ast.AST]:
        match node:
            case ast.Name():
                return self.binders(node)
            case ast.Attribute(value=ast.Name(id="self" | "cls")):
                owner = next((each for each in self.document.ancestors(node) if isinstance(each, ast.ClassDef)), None)
            case ast.Attribute(value=ast.Name() as name):
                owner = next((each for each in self.binders(name) if isinstance(each, ast.ClassDef)), None)
            case _:
                return []
        return self._binders.get((owner, node.attr), []) if owner else []

    def title(self, node: ast.AST) -> str | None:
        """The name that a function or class has where it is defined, whatever it is imported as."""
        match self.definition(node):
            case ast.alias(name=name) | ast.Name(id=name) | ast.Attribute(attr=name):
                return name
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                return name
            case ast.Subscript(value=generic):
                return self.title(generic)
        return None

    def text(self, node: ast.expr) -> str | None:
        """The string that an expression always gives."""
        match definition := self.definition(node):
            case ast.Constant(value=str(value)):
                return value
            case ast.Attribute(value=function, attr="__name__"):
                return self.title(function)
            case ast.Attribute(value=ast.Attribute() as member, attr="value") if value_of := self.text(member):
                return value_of
            case ast.alias(name=name) | ast.Name(id=name) if name in TERMINALS:
                return TERMINALS[name]
            case ast.Attribute(attr=name) if name in TERMINALS and self.is_in_package(definition):
                return TERMINALS[name]
        return self.learned.get(ast.unparse(node)) if root_name(node) else None

    def is_in_package(self, node: ast.expr) -> bool:
        root = root_name(node)
        imported = self.definition(root) if root else None
        if not isinstance(imported, ast.alias):
            return False
        module: str = getattr(self.document.parents[imported], "module", None) or imported.name
        return module.partition(".")[0] in PACKAGES


def root_name(node: ast.expr) -> ast.Name | None:
    """The `a` of `a.b.c`; nothing for an expression that is more than a dotted name."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return node if isinstance(node, ast.Name) else None


def argument(call: ast.Call, position: int | None, keyword: str | None) -> ast.expr | None:
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((each.value for each in call.keywords if each.arg == keyword), None)


def _is_one_binding(binders: list[ast.AST]) -> bool:
    """Repeating an import does not count as binding its name again."""
    return len({each.name if isinstance(each, ast.alias) else each for each in binders}) == 1
