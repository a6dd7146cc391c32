"""Reads a node's retry, cache and defer options from its `add_node` call."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from engine.worker.protocol.shape import GraphShape
from studio.source.reading.builder import Builder
from studio.source.reading.calls import BuilderCall
from studio.source.reading.locks import Lock
from studio.source.syntax.document import SourceError
from studio.source.syntax.names import argument

Option = Literal["retry", "cache", "defer"]


@dataclass(frozen=True)
class NodeOptions:
    attempts: int | None
    cached: bool
    cache_seconds: int | None
    deferred: bool
    locks: Mapping[Option, Lock]
    """The options that cannot be set here, and whose values may not be known."""


@dataclass(frozen=True)
class Policy:
    """An option that is an object, of which one number can be set."""

    keywords: tuple[str, ...]
    maker: str
    setting: str
    default: int | None

    def given(self, call: BuilderCall) -> ast.expr | None:
        return _given(call, self.keywords)

    def read(self, call: BuilderCall) -> tuple[ast.Call | None, int | None]:
        """The call that makes the policy, and its number."""
        given = self.given(call)
        match given and call.names.definition(given):
            case None | ast.Constant(value=None):
                return None, None
            case ast.Call(args=[]) as made if call.names.title(made.func) == self.maker:
                number = argument(made, None, self.setting) or argument(made, None, None)
                match number and call.names.definition(number):
                    case None:
                        return made, self.default
                    case ast.Constant(value=int() | None as value):
                        return made, value
        raise _computed(call)


RETRY = Policy(("retry_policy", "retry"), "RetryPolicy", "max_attempts", 3)
CACHE = Policy(("cache_policy",), "CachePolicy", "ttl", None)


def read_options(shape: GraphShape, node: str) -> NodeOptions:
    options: tuple[Option, ...] = ("retry", "cache", "defer")
    attempts, cache, seconds, deferred = None, None, None, False
    locks: dict[Option, Lock] = {}
    try:
        call = Builder(shape).named_call(node)
    except SourceError as error:
        return NodeOptions(None, False, None, False, dict.fromkeys(options, Lock.of(error)))
    for option in options:
        try:
            if option == "retry":
                _, attempts = RETRY.read(call)
            elif option == "cache":
                cache, seconds = CACHE.read(call)
            else:
                deferred = is_deferred(call)
        except SourceError as error:
            locks[option] = Lock.of(error)
    return NodeOptions(attempts, cache is not None, seconds, deferred, locks)


def is_deferred(call: BuilderCall) -> bool:
    given = _given(call, ("defer",))
    if given and not isinstance(value := call.names.definition(given), ast.Constant):
        raise _computed(call)
    return bool(given and isinstance(value, ast.Constant) and value.value)


def _given(call: BuilderCall, keywords: tuple[str, ...]) -> ast.expr | None:
    given = next((each.value for each in call.syntax.keywords if each.arg in keywords), None)
    if given is None and argument(call.syntax, None, None):
        raise _computed(call)
    return given


def _computed(call: BuilderCall) -> SourceError:
    return SourceError(call.place, "This option is worked out by other code. Change it there.")
