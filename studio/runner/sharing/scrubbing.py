"""Takes the secrets out of trees. Every item keeps its place, so what refers to a part of a tree by position holds."""

import re
import zlib
from base64 import b64decode, b64encode
from contextlib import suppress
from functools import lru_cache
from typing import Any

from engine.checkpoint.differences import shared_prefix
from engine.secret_names import SECRET_NAME
from studio.runner.sharing.envelope import MOST_BYTES
from studio.runner.sharing.secret_texts import MARK, SecretTexts
from studio.values.arrays import ARRAY_TAGS
from studio.values.tags import PAIR_TAGS, Tree, tag_of

_SHORT = 200
_LONG_LIST, _MOST_LISTS_KEPT = 32, 64
_HEADER = re.compile(r"authorization|\w+(-\w+)+", re.I)
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class Scrubber:
    def __init__(self, texts: SecretTexts) -> None:
        self._texts = texts
        self._short = lru_cache(maxsize=4_096)(texts.cleaned)
        self._items: dict[int, tuple[Tree, Tree]] = {}
        """Each item of a list, by identity, and what became of it. Successive states share nearly all of theirs."""
        self._lists: dict[int, tuple[list[Tree], list[Tree]]] = {}
        """The same for the latest long lists, by their first item. A growing list is scrubbed only where it is new."""
        self._hidden: set[str] = set()

    def text(self, text: str) -> str:
        return self._short(text) if len(text) < _SHORT else self._texts.cleaned(text)

    def title(self, text: str) -> str:
        """A thread is named after a value of its input, which may be a secret too short to look for."""
        return MARK if text in self._hidden else self.text(text)

    def texts(self, tree: Any) -> Any:
        """For JSON whose keys are names of nodes or fields of a schema, and so say nothing of what lies under them."""
        if isinstance(tree, list | tuple):
            return [self.texts(item) for item in tree]
        if isinstance(tree, dict):
            return {self.text(key): self.texts(item) for key, item in tree.items()}
        return self.text(tree) if isinstance(tree, str) else tree

    def under(self, key: object, tree: Tree, secret: str = "") -> Tree:
        return self.value(tree, secret or (key if isinstance(key, str) and _is_secret_name(key) else ""))

    def value(self, tree: Tree, secret: str = "") -> Tree:
        """`secret` is the key, named like a secret, under which the tree lies."""
        if isinstance(tree, str):
            return self._hide(tree, secret) if secret and tree else self.text(tree)
        if isinstance(tree, list):
            return [self.value(item, secret) for item in tree] if secret else self._list(tree)
        if not isinstance(tree, dict):
            # A number under "max_token" is a count. A long one under "password" is the password.
            is_code = secret and type(tree) is int and tree >= 100_000 and not secret.lower().endswith("token")
            return self._hide(str(tree), secret) if is_code else tree
        if tag := tag_of(tree):
            return self._tagged(tag, tree, secret)
        fields: dict[str, Tree] = {}
        for key, item in tree.items():
            name = self.text(key)
            while name in fields:
                name += "'"
            is_schema = key == "properties" and tree.get("type") == "object" and _are_schemas(item)
            fields[name] = self.texts(item) if is_schema else self.under(key, item, secret)
        return fields

    def _list(self, items: list[Tree]) -> list[Tree]:
        match items:
            case [str(name), str(text)] if _is_secret_name(name) and _HEADER.fullmatch(name):
                # As headers are often listed.
                return [name, self.under(name, text)]
        if len(items) < _LONG_LIST:
            return self._each_of(items)
        before, clean = self._lists.pop(id(items[0]), ([], []))
        if items is not before:
            shared = shared_prefix(before, items)
            clean = clean[:shared] + self._each_of(items[shared:])
        self._lists[id(items[0])] = items, clean
        if len(self._lists) > _MOST_LISTS_KEPT:
            del self._lists[next(iter(self._lists))]
        return clean

    def _each_of(self, items: list[Tree]) -> list[Tree]:
        known = self._items
        return [(known.get(id(item)) or self._item(item))[1] for item in items]

    def _item(self, item: Tree) -> tuple[Tree, Tree]:
        pair = self._items[id(item)] = item, self.value(item)
        return pair

    def _tagged(self, tag: str, tree: Tree, secret: str) -> Tree:
        inner = tree["v"]
        if tag == "secret":
            return {"$": tag, "v": self._hide(inner, "SecretStr")}
        if tag == "quote":
            return self._hide("", secret) if secret else self.texts(tree)
        if secret and isinstance(inner, str):
            return self._hide(inner, secret)
        if tag in PAIR_TAGS:
            inner = [[self.value(key), self.under(key, item, secret)] for key, item in inner]
        elif tag in ("bytes", "bytearray"):
            inner = b64encode(self._bytes(b64decode(inner))).decode()
        elif tag in ARRAY_TAGS and isinstance(inner, str):
            # Without its zeros, an array of NumPy's wide characters is plain text.
            raw = b64decode(inner).replace(b"\0", b"")
            if self._bytes(raw) != raw:
                return {"$": "opaque", "v": "an array with a secret in it"}
        else:
            inner = self.value(inner, secret)
        rest = {key: self.value(item) for key, item in tree.items() if key not in ("$", "v")}
        return tree | rest | {"v": inner}

    def _bytes(self, raw: bytes) -> bytes:
        with suppress(zlib.error):
            inflated = zlib.decompressobj(_GZIP_OR_ZLIB).decompress(raw, MOST_BYTES).decode("latin-1")
            if self.text(inflated) != inflated:
                return MARK.encode()
        return self.text(raw.decode("latin-1")).encode("latin-1")

    def _hide(self, text: str, key: str) -> str:
        if text != MARK:
            what = f"Values under “{self.text(key)}”"
            self._texts.removed.add(what)
            self._hidden.add(text)
            # A model's "token" is a word, which would then be removed from every sentence.
            if not (key == "token" and text.strip().isalpha()):
                self._texts.learn(text, what)
        return MARK


@lru_cache(maxsize=4_096)
def _is_secret_name(key: str) -> bool:
    return bool(SECRET_NAME.search(key))


def _are_schemas(fields: Tree) -> bool:
    return isinstance(fields, dict) and all(isinstance(each, dict) and "$" not in each for each in fields.values())
