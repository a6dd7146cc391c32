"""What a function's hint says that it returns, and whether its body can return nothing."""

import ast

from studio.source.syntax.code import Code
from studio.source.syntax.document import Definition
from studio.source.syntax.resolver import Resolver


def return_hint(resolver: Resolver, function: Code) -> Code | None:
    hint = getattr(function.syntax, "returns", None)
    return hint and resolver.resolve(function.at(hint))


def type_arguments(resolver: Resolver, hint: Code, generic: str) -> list[Code]:
    """What stands in the brackets of a hint such as `Literal[...]`, if the hint is of that generic."""
    hint = resolver.resolve(hint)
    if not isinstance(hint.syntax, ast.Subscript) or hint.names.title(hint.syntax.value) != generic:
        return []
    inside = hint.syntax.slice
    return [hint.at(each) for each in (inside.elts if isinstance(inside, ast.Tuple) else [inside])]


def can_return_nothing(function: Code) -> bool:
    if not isinstance(function.syntax, Definition):
        return False
    has_bare_return = any(isinstance(each, ast.Return) and each.value is None for each in function.members())
    return has_bare_return or not _always_exits(function.syntax.body)


def _always_exits(block: list[ast.stmt]) -> bool:
    match block[-1:]:
        case [ast.Return() | ast.Raise()]:
            return True
        case [ast.If(body=body, orelse=otherwise)]:
            return _always_exits(body) and _always_exits(otherwise)
        case [ast.With(body=body) | ast.AsyncWith(body=body)]:
            return _always_exits(body)
        case [ast.Try(body=body, handlers=handlers, orelse=otherwise)]:
            return _always_exits(otherwise or body) and all(_always_exits(each.body) for each in handlers)
    return False
