"""A piece of syntax together with its file, so that it can be followed from one file into another."""

import ast
from dataclasses import dataclass

from engine.worker.protocol.shape import Place
from studio.source.syntax.document import Document, Function, Scope, first_line
from studio.source.syntax.names import Names, argument


@dataclass(frozen=True)
class Code:
    """A piece of syntax, with the file that gives its names their meaning."""

    names: Names
    syntax: ast.AST

    def at(self, syntax: ast.AST) -> "Code":
        return Code(self.names, syntax)

    @property
    def document(self) -> Document:
        return self.names.document

    @property
    def callee(self) -> str | None:
        """For a call, the name of what it calls, whatever that is imported as."""
        return self.names.title(self.syntax.func) if isinstance(self.syntax, ast.Call) else None

    def argument(self, position: int | None, keyword: str | None) -> "Code | None":
        """For a call, what it passes at this position or by this keyword. The keyword `None` stands for `**`."""
        given = argument(self.syntax, position, keyword) if isinstance(self.syntax, ast.Call) else None
        return self.at(given) if given else None

    def items(self) -> list["Code"] | None:
        """Those of a list or a tuple that is written out."""
        return [self.at(each) for each in self.syntax.elts] if isinstance(self.syntax, ast.List | ast.Tuple) else None

    def parameters(self) -> list[ast.arg]:
        """Those of a function that a call fills by position."""
        given = (*self.syntax.args.posonlyargs, *self.syntax.args.args) if isinstance(self.syntax, Function) else ()
        return [each for each in given if each.arg not in ("self", "cls")]

    @property
    def place(self) -> Place:
        line = first_line(self.syntax) if isinstance(self.syntax, ast.expr | ast.stmt) else 1
        return Place(str(self.names.document.path), line)

    def members(self) -> list[ast.AST]:
        """The syntax inside a function, class or module, without that of the scopes nested in it."""
        return self.names.document.members[self.syntax] if isinstance(self.syntax, Scope) else []

    def results(self) -> list["Code"]:
        """The expressions that a function returns or yields."""
        if isinstance(self.syntax, ast.Lambda):
            return [self.at(self.syntax.body)]
        exits = (each for each in self.members() if isinstance(each, ast.Return | ast.Yield | ast.YieldFrom))
        return [self.at(each.value) for each in exits if each.value]
