"""Puts changes into a tree. People type plain JSON, and here it gets back the tags that it was shown without."""

from engine.worker.protocol.faults import ValuePath
from studio.values.changes import same
from studio.values.children import children
from studio.values.messages import role_of
from studio.values.plain import plain, with_string_keys
from studio.values.tags import MISSING, OBJECT_TAGS, PAIR_TAGS, Tree, payload, tag_of

_NEVER_RETYPED = ("opaque", "secret", "int", "float", "ndarray", "numpy")


def retyped(typed: Tree, old: Tree) -> Tree:
    """What was left as it was shown is the old tree itself. What was changed keeps its type, if it kept its shape."""
    if old is not MISSING and same(typed, plain(old)):
        return old
    tag, parts = tag_of(old), children(old)
    if tag in _NEVER_RETYPED:
        return retyped(typed, MISSING)
    if tag == "enum":
        return None if typed is None else {"$": "enum", "class": old["class"], "v": retyped(typed, MISSING)}
    if isinstance(typed, dict):
        before = parts if isinstance(parts, dict) else {}
        fields = {name: retyped(item, before.get(name, MISSING)) for name, item in typed.items()}
        return with_children(old if parts is before else {}, fields)
    if isinstance(typed, list):
        items = _retyped_items(typed, parts if isinstance(parts, list) else [])
        return with_children(old, items) if isinstance(parts, list) else items
    return old | {"v": typed} if tag and type(typed) is type(payload(old)) else typed


def _retyped_items(typed: list[Tree], before: list[Tree]) -> list[Tree]:
    """An item is found again wherever it has moved. The changed ones pair off, in order, with those that are gone."""
    unclaimed: dict[str, list[Tree]] = {}
    for old in reversed(before):
        unclaimed.setdefault(repr(plain(old)), []).append(old)
    found = [olds.pop() if (olds := unclaimed.get(repr(item))) else MISSING for item in typed]
    left = {id(old) for olds in unclaimed.values() for old in olds}
    gone = iter([old for old in before if id(old) in left])
    return [
        old if old is not MISSING else retyped(item, next(gone, _pattern_among(before, item)))
        for item, old in zip(typed, found, strict=True)
    ]


def _pattern_among(siblings: list[Tree], typed: Tree) -> Tree:
    """A new item is of its neighbour's class, if it is a message too or has no field that the neighbour lacks."""
    last = siblings[-1] if siblings else MISSING
    if not isinstance(typed, dict):
        return MISSING
    if tag_of(last) == "message" and "content" in typed:
        return {"$": "message", "v": {}}
    return last if tag_of(last) in OBJECT_TAGS and typed.keys() <= payload(last).keys() else MISSING


def with_children(tree: Tree, parts: dict[str, Tree] | list[Tree]) -> Tree:
    """The inverse of `children`."""
    tag = tag_of(tree)
    if isinstance(parts, dict):
        if tag in PAIR_TAGS or (tag is None and "$" in parts):
            keys = with_string_keys([[key, key] for key, _ in tree["v"]]) if tag else {}
            return (tree if tag else {"$": "dict"}) | {"v": [[keys.get(name, name), parts[name]] for name in parts]}
        if tag == "message" and "type" not in parts:
            parts = {"type": role_of(parts)} | {name: item for name, item in parts.items() if name != "role"}
    if tag is None:
        return parts
    return tree | {"v": with_children(tree["v"], parts) if tag_of(tree["v"]) else parts}


def value_at(tree: Tree, path: ValuePath) -> Tree:
    """MISSING where the path leads nowhere."""
    for name in path:
        parts: Tree = children(tree)
        try:
            tree = parts[name]
        except (LookupError, TypeError):
            return MISSING
    return tree


def replaced(tree: Tree, path: ValuePath, value: Tree) -> Tree:
    """A copy with one part changed. MISSING takes the part out."""
    if not path:
        return value
    parts: Tree = children(tree)
    parts, name = parts.copy(), path[0]
    if value is MISSING and len(path) == 1:
        del parts[name]
    else:
        parts[name] = replaced(value_at(tree, path[:1]), path[1:], value)
    return with_children(tree, parts)


def inserted(tree: Tree, path: ValuePath, value: Tree) -> Tree:
    """A copy with one more item, which `path` leads to."""
    holder, index = value_at(tree, path[:-1]), int(path[-1])
    items = list(children(holder) or ())
    return replaced(tree, path[:-1], with_children(holder, [*items[:index], value, *items[index:]]))
