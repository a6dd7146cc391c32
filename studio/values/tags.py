"""The shape of a tree.

JSON values stand for themselves. Anything else is `{"$": tag, "v": payload}`, with `"class"` for a user's class.
Successive steps share their unchanged parts, so a tree is never mutated.
"""

from typing import Any, Final, TypeAlias

Tree: TypeAlias = Any

MISSING: Final[Tree] = object()
"""No value at all, where None would be one."""

OBJECT_TAGS = frozenset({"dataclass", "model", "namedtuple"})
PAIR_TAGS = frozenset({"dict", "OrderedDict", "Counter", "defaultdict"})


def tag_of(tree: Tree) -> str | None:
    tag = tree.get("$") if isinstance(tree, dict) and "v" in tree else None
    return tag if isinstance(tag, str) else None


def payload(tree: Tree) -> Tree:
    """What a tag wraps, or the tree itself where it has no tag. A secret stays masked, as pydantic shows it."""
    tag = tag_of(tree)
    if tag is None:
        return tree
    return "**********" if tag == "secret" else tree["v"]


def type_name(tree: Tree) -> str:
    """The bare name of a tagged tree's class, or else its tag."""
    return str(tree.get("class", tree["$"])).rpartition(":")[2].rpartition(".")[2]
