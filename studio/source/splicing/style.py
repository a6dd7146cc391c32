"""How a file spells things, so that new code looks as if it had always been there."""

import ast
import builtins
import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import count

from studio.source.syntax.document import Definition
from studio.source.syntax.names import Names


class Style:
    def __init__(self, names: Names, nearby: Sequence[ast.AST] = ()) -> None:
        """The strings `nearby` count first, as the nearest neighbours of the new ones."""
        self._document = document = names.document
        self.quote = self._usual_quote([each for part in nearby for each in ast.walk(part)]) or (
            self._usual_quote(list(document.parents)) or '"'
        )
        blocks = (each for each in document.tree.body if isinstance(each, Definition | ast.ClassDef))
        self.indent = next(filter(None, (document.indent(block.body[0].lineno) for block in blocks)), "    ")
        self._taken = {*names.bound, *keyword.kwlist, *dir(builtins)}
        self._taken.update(each.id for each in document.parents if isinstance(each, ast.Name))

    def string(self, text: str, like: ast.expr | None = None) -> str:
        """In the quotes of `like`, if that is a string: within an f-string, no others may do."""
        quote = (like and self._usual_quote([like])) or self.quote
        escaped = "".join("\\" + letter if letter == quote else repr(letter)[1:-1] for letter in text)
        encoding = self._document.encoding
        return quote + escaped.encode(encoding, "backslashreplace").decode(encoding) + quote

    def claim(self, wish: str, *, also_taken: frozenset[str] = frozenset()) -> str:
        """An identifier close to the wish, which hides nothing in the file and is never given out again."""
        encoding = self._document.encoding
        # Python normalises identifiers, so two spellings could otherwise be one name.
        letters = unicodedata.normalize("NFKC", wish).encode(encoding, "replace").decode(encoding)
        stem = re.sub("_+", "_", "".join(each if f"_{each}".isidentifier() else "_" for each in letters)).strip("_")
        if not stem.isidentifier():
            stem = f"node_{stem}".rstrip("_")
        taken = self._taken | also_taken
        name = next(each for n in count(1) if (each := stem if n == 1 else f"{stem}_{n}") not in taken)
        self._taken.add(name)
        return name

    def _usual_quote(self, nodes: list[ast.AST]) -> str | None:
        strings = (self._document.code(n) for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str))
        quotes = Counter(code[-1] for code in strings if code.endswith(("'", '"')) and code[-3:] != code[-1] * 3)
        return quotes.most_common(1)[0][0] if quotes else None
