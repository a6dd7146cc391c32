"""The parts of a value."""

from studio.values.plain import with_string_keys
from studio.values.tags import PAIR_TAGS, Tree, payload, tag_of


def children(tree: Tree) -> dict[str, Tree] | list[Tree] | None:
    """A value's fields by name or its items in order; None where it has no parts."""
    tag = tag_of(tree)
    if tag in PAIR_TAGS:
        return with_string_keys(tree["v"])
    inner = payload(tree)
    if tag and tag_of(inner):
        return children(inner)
    return inner if isinstance(inner, dict | list) else None


def mentions(tree: Tree, folded_text: str) -> bool:
    """Whether any key or value in the tree contains the text, which the caller has casefolded."""
    if isinstance(tree, str):
        return folded_text in tree.casefold()
    if isinstance(tree, list):
        return any(mentions(item, folded_text) for item in tree)
    if not isinstance(tree, dict):
        return folded_text in str(tree).casefold()
    if tag_of(tree):
        return mentions([payload(tree), tree.get("name") or "", tree.get("class", "").rpartition(":")[2]], folded_text)
    return any(folded_text in key.casefold() or mentions(item, folded_text) for key, item in tree.items())
