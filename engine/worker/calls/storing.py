"""Turns what a call was given, and what it gave, into trees that hold no secret, and back."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ...checkpoint.call_records import Response
from ...checkpoint.decoder import decode
from ...checkpoint.encoder import encode
from ...checkpoint.records import Tree
from ...secret_names import SECRET_NAME, SHORTEST_SECRET, hidden
from ...types import Command, Overwrite, Send
from ..secrets import without_secrets

_LONGEST_ERROR = 5_000


def stored(value: Any) -> Tree:
    return with_texts(encode(value, describes=True), without_secrets)


def revived(tree: Tree) -> Any:
    """A `Command`, a `Send` or an `Overwrite` of ours becomes LangGraph's own, where that is what runs the program."""
    is_langgraph = getattr(sys.modules.get("langgraph.types"), "__name__", "") == "langgraph.types"
    return _as_langgraphs(decode(tree)) if is_langgraph else decode(tree)


def with_texts(tree: Tree, change: Callable[[str], str]) -> Tree:
    cls = type(tree)
    if cls is dict:
        return {name: with_texts(value, change) for name, value in tree.items()}
    if cls is list:
        is_vector = bool(tree) and type(tree[0]) is float and set(map(type, tree)) == {float}
        return tree if is_vector else [with_texts(item, change) for item in tree]
    return change(tree) if cls is str else tree


def without_named_secrets(tree: Tree, *, tells_apart: bool = False) -> Tree:
    """With `tells_apart`, a checksum keeps two page tokens from passing for one."""
    if type(tree) is list:
        return [without_named_secrets(item, tells_apart=tells_apart) for item in tree]
    if type(tree) is not dict or tree.get("$") == "message":
        return tree

    def field(name: str, value: Tree) -> Tree:
        if type(value) is str and SECRET_NAME.search(name):
            return hidden(value) if tells_apart else "[hidden]"
        return without_named_secrets(value, tells_apart=tells_apart)

    return {name: field(name, value) for name, value in tree.items()}


def failure_of(error: BaseException, so_far: Response, subject: Any) -> Response:
    if any(cls.__name__ == "GraphInterrupt" for cls in type(error).__mro__):
        return so_far._replace(ending="interrupted")
    if isinstance(error, GeneratorExit):
        # A replay that reads as far as the program did will not come to this.
        error = EOFError("The stream was read no further than this when it was recorded.")
    # A server may quote the key that it turns down, and the key need not have come from the environment.
    fields = getattr(subject, "__dict__", {}).values()
    keys = [each.get_secret_value() for each in fields if type(each).__name__ == "SecretStr"]

    def hide(text: str) -> str:
        for key in keys:
            text = text.replace(key, "[hidden]") if len(key) >= SHORTEST_SECRET else text
        return without_secrets(text)

    text = hide(f"{type(error).__name__}: {error}".removesuffix(": "))[:_LONGEST_ERROR]
    raised = with_texts(encode(error, describes=True), hide) if isinstance(error, Exception) else None
    return so_far._replace(ending="failed", error=text, raised=raised)


def _as_langgraphs(value: Any) -> Any:
    theirs, cls = sys.modules["langgraph.types"], type(value)
    if cls in (list, tuple):
        return cls(map(_as_langgraphs, value))
    if cls is dict:
        return {name: _as_langgraphs(item) for name, item in value.items()}
    if cls is Command:
        fields = {name: _as_langgraphs(getattr(value, name)) for name in ("graph", "update", "goto")}
        return theirs.Command(**fields, **({"resume": value.resume} if value.has_answer else {}))
    if cls is Send:
        timeout = {"timeout": theirs.TimeoutPolicy(**vars(value.timeout))} if value.timeout else {}
        return theirs.Send(value.node, _as_langgraphs(value.arg), **timeout)
    return theirs.Overwrite(value.value) if cls is Overwrite else value
