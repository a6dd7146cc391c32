"""Spells out the characters that a terminal would obey, that XML forbids, or that reorder the text around them."""

import unicodedata

_UNDRAWN = ("Cc", "Cs", "Cn", "Zl", "Zp")
_REORDERING = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def one_line(text: str) -> str:
    return text if text.isprintable() else "".join(ascii(char)[1:-1] if _is_unsafe(char) else char for char in text)


def printable(text: str) -> str:
    """Keeps its line breaks and tabs."""
    return "\n".join("\t".join(map(one_line, line.split("\t"))) for line in text.split("\n"))


def _is_unsafe(char: str) -> bool:
    return unicodedata.category(char) in _UNDRAWN or unicodedata.bidirectional(char) in _REORDERING
