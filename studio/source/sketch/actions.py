"""What a node or a router runs: its name, its function and the targets that its hints declare."""

import ast
from collections.abc import Iterator

from studio.source.reading.blueprints import Blueprint, find_blueprint
from studio.source.syntax.code import Code
from studio.source.syntax.document import Definition, Function
from studio.source.syntax.resolver import Resolver
from studio.source.syntax.signatures import return_hint, type_arguments

_WRAPPERS = ("partial", "RunnableLambda")


class Action:
    def __init__(self, resolver: Resolver, given: Code) -> None:
        self._resolver = resolver
        self.value = resolver.product(given)
        self.maker = self.value.callee
        """The class or function whose call gives the action, such as `ToolNode`."""
        self.function = self._function_of(self.value)

    @property
    def name(self) -> str | None:
        """The name that LangGraph uses where the builder call gives none."""
        blueprint = find_blueprint(self._resolver, self.value)
        match self.value.syntax:
            case ast.Lambda():
                return "<lambda>"
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                return name
            case ast.Call() if blueprint and blueprint.compilation:
                return self._named(blueprint.compilation, "LangGraph")
            case ast.Call() if self.maker == "ToolNode":
                return self._named(self.value, "tools")
            case ast.Call() if self.function and self.maker == "RunnableLambda":
                return self._named(self.value, getattr(self.function.syntax, "name", self.maker))
            case ast.Call() if self.function:
                return self.maker
        return None

    @property
    def docstring(self) -> str:
        function = self.function and self.function.syntax
        if not isinstance(function, Definition) or function.name == "__call__":
            return ""
        return ast.get_docstring(function) or ""

    def graph(self) -> Blueprint | None:
        """The graph that the action is, or the first that its function refers to from outside."""
        for code in (self.value, *self._outer_variables()):
            blueprint = find_blueprint(self._resolver, code)
            if blueprint and blueprint.compilation and not _opts_out_of_history(blueprint.compilation):
                return blueprint
        return None

    def hinted_answers(self) -> list[Code]:
        """The choices in `-> Literal[...]`."""
        hint = self.function and return_hint(self._resolver, self.function)
        return type_arguments(self._resolver, hint, "Literal") if hint else []

    def hinted_gotos(self) -> list[Code]:
        """The choices in `-> Command[Literal[...]]`, alone or in a union."""
        hint = self.function and return_hint(self._resolver, self.function)
        for option in self._options(hint) if hint else ():
            if arguments := type_arguments(self._resolver, option, "Command"):
                return type_arguments(self._resolver, arguments[0], "Literal")
        return []

    def _options(self, hint: Code) -> Iterator[Code]:
        if isinstance(hint.syntax, ast.BinOp):
            yield from self._options(hint.at(hint.syntax.left))
            yield hint.at(hint.syntax.right)
            return
        yield hint
        for union in ("Union", "Optional"):
            yield from type_arguments(self._resolver, hint, union)

    def _function_of(self, value: Code) -> Code | None:
        match value.syntax:
            case ast.Call(args=[wrapped, *_]) if value.callee in _WRAPPERS:
                return self._function_of(self._resolver.product(value.at(wrapped)))
            case ast.Call():
                value = self._resolver.member(value, "__call__") or value
        return value if isinstance(value.syntax, Function) else None

    def _outer_variables(self) -> Iterator[Code]:
        if (function := self.function) is None:
            return
        assert isinstance(function.syntax, Function)
        for each in ast.walk(function.syntax):
            match each:
                case ast.Name(id=name) if not function.names.bound_in(function.syntax, name):
                    yield function.at(each)
                case ast.Attribute(value=ast.Name()):
                    yield function.at(each)

    def _named(self, call: Code, default: str) -> str | None:
        return self._resolver.text(name) if (name := call.argument(None, "name")) else default


def _opts_out_of_history(compilation: Code) -> bool:
    saver = compilation.argument(0, "checkpointer")
    return saver is not None and ast.unparse(saver.syntax) == "False"
