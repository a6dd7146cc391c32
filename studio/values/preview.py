"""Describes a value in one line. The work depends on the length of the line, never on the size of the value."""

import math
import re
from collections.abc import Iterable
from itertools import chain, pairwise

from studio.values.arrays import ARRAY_TAGS, array_items
from studio.values.messages import ToolCall, is_message, parsed_if_json, read_message
from studio.values.plain import plain
from studio.values.tags import MISSING, OBJECT_TAGS, PAIR_TAGS, Tree, payload, tag_of, type_name
from studio.wording import counted, shortened

_BRACKETS = {"tuple": ("(", ")"), "set": ("{", "}"), "frozenset": ("{", "}")}
_SMALL_ARRAY = 16
_END = ("", MISSING)
_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def preview(tree: Tree, limit: int = 80) -> str:
    """One line of at most `limit` characters, with "…" for what is left out."""
    return shortened(_describe(tree, limit), limit) if limit > 0 else ""


def _describe(tree: Tree, limit: int) -> str:
    if isinstance(tree, str):
        return f'"{_one_line(tree, limit)}"'
    if isinstance(tree, list):
        return _enclose("[", (("", item) for item in tree), "]", limit)
    if not isinstance(tree, dict):
        return repr(tree)
    if is_message(tree):
        return _message(tree, limit)
    if tag := tag_of(tree):
        return _tagged(tag, tree, limit)
    return _enclose("{", ((f"{_one_line(key, limit)}: ", item) for key, item in tree.items()), "}", limit)


def _tagged(tag: str, tree: Tree, limit: int) -> str:
    inner, name = payload(tree), type_name(tree)
    if tag in OBJECT_TAGS and isinstance(inner, dict) and not tag_of(inner):
        return _enclose(f"{name}(", ((f"{_one_line(key, limit)}=", item) for key, item in inner.items()), ")", limit)
    if tag in PAIR_TAGS:
        pairs = ((f"{preview(key, limit // 2)}: ", item) for key, item in inner)
        return _enclose("{" if tag == "dict" else f"{name} {{", pairs, "}", limit)
    if tag == "enum" and tree.get("name"):
        return f"{name}.{tree['name']}"
    if tag in ("bytes", "bytearray"):
        return counted(len(inner) * 3 // 4 - inner[-2:].count("="), "byte")
    if tag in ARRAY_TAGS:
        items = array_items(tree) if 0 < math.prod(tree["shape"]) <= _SMALL_ARRAY else None
        if items is not None:
            return _describe(items, limit) if tag == "numpy" else _enclose("array(", [("", items)], ")", limit)
        return f"array({'×'.join(map(str, tree['shape'])) or 'scalar'}, {plain(tree['dtype'])})"
    if tag == "int" and len(inner) <= limit:
        return str(plain(tree))
    if isinstance(inner, str):
        return _one_line(inner, limit)
    if isinstance(inner, list):
        opening, closing = _BRACKETS.get(tag, (f"{name}(", ")"))
        return _enclose(opening, (("", item) for item in inner), closing, limit) if inner else f"{name}()"
    return _enclose(f"{name}(", [("", inner)], ")", limit)


def _message(tree: Tree, limit: int) -> str:
    message = read_message(tree)
    if message.calls:
        more = f" +{len(message.calls) - 1}" if len(message.calls) > 1 else ""
        return f"calls {_call(message.calls[0], limit - len('calls ') - len(more))}{more}"
    if message.role == "remove":
        return f"removes {preview(payload(tree).get('id'), limit)}"
    content = parsed_if_json(message.text) if message.role == "tool" else message.text
    return (_one_line(content, limit).strip() or '""') if isinstance(content, str) else preview(content, limit - 1)


def _call(call: ToolCall, limit: int) -> str:
    arguments = call.arguments.values() if isinstance(call.arguments, dict) else [call.arguments]
    return _enclose(f"{_one_line(call.name, limit)}(", (("", item) for item in arguments), ")", limit)


def _enclose(opening: str, parts: Iterable[tuple[str, Tree]], closing: str, limit: int) -> str:
    """Lists as many labelled parts as fit, and always closes the bracket."""
    shown: list[str] = []
    room = limit - len(opening) - len(closing)
    for (label, item), following in pairwise(chain(parts, [_END])):
        spare = room - len(label) - (0 if following is _END else len(", …"))
        text = preview(item, spare)
        # A stump is worth showing only as the first part.
        if spare < 1 or (text.endswith("…") and (shown or spare < 4)):
            shown.append("…")
            break
        shown.append(label + text)
        room -= len(shown[-1]) + len(", ")
    return opening + ", ".join(shown) + closing


def _one_line(text: str, limit: int) -> str:
    # Runs of white space shrink, so read well past the limit.
    reach = 4 * max(limit, 0)
    return _BREAKS.sub(" ", text[:reach]) + ("…" if len(text) > reach else "")
