"""Turns of phrase that every front shares."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(text: str, limit: int) -> str:
    """At most `limit` characters, with "…" for what is left out."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def path_text(names: Iterable[str]) -> str:
    """The way through subgraphs, namespaces or keys."""
    return " › ".join(names)
