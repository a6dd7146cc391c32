"""Turns a tree into ordinary JSON, for readers that know nothing of tags."""

import json
import sys

from studio.values.arrays import ARRAY_TAGS, array_items
from studio.values.tags import PAIR_TAGS, Tree, payload, tag_of


def plain(tree: Tree) -> Tree:
    """Messages and objects become dicts of their fields. What JSON cannot spell, such as NaN or bytes, is a string."""
    if isinstance(tree, list):
        return [plain(item) for item in tree]
    if not isinstance(tree, dict):
        return tree
    match tag_of(tree):
        case None:
            return {key: plain(item) for key, item in tree.items()}
        case "message":
            return {"type": "", "content": ""} | plain(tree["v"])
        case "int":
            number = int(tree["v"], 16)
            # Python refuses to print a longer number in decimal. A digit holds more than three bits.
            return number if number.bit_length() < 3 * sys.int_info.default_max_str_digits else tree["v"]
        case tag if tag in ARRAY_TAGS:
            items = array_items(tree)
            return plain(
                {"dtype": tree["dtype"], "shape": tree["shape"], "base64": tree["v"]} if items is None else items
            )
        case tag if tag in PAIR_TAGS:
            return {key: plain(item) for key, item in with_string_keys(tree["v"]).items()}
        case _:
            return plain(payload(tree))


def with_string_keys(pairs: list[list[Tree]]) -> dict[str, Tree]:
    """Spells each key as a string of its own, so that 1 and "1" stay apart."""
    named: dict[str, Tree] = {}
    for key, item in pairs:
        bare = plain(key)
        name = bare if isinstance(bare, str) else json.dumps(bare, ensure_ascii=False)
        while name in named:
            name += "'"
        named[name] = item
    return named
