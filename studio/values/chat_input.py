"""Puts what a person has written into the input that a graph takes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from studio.values.plain import plain
from studio.values.schema import Schema
from studio.values.tags import Tree


@dataclass(frozen=True)
class ChatInput:
    key: str | None
    """None where the whole state is the list of messages."""
    appends: bool
    """Otherwise an input replaces the list, and so has to carry the conversation so far."""

    def holding(self, messages: list[Tree], others: Tree) -> Tree:
        """`others` is an input whose other keys are sent along."""
        return messages if self.key is None else {**(others if isinstance(others, dict) else {}), self.key: messages}

    def adding(self, message: Tree, so_far: Sequence[Tree], others: Tree) -> Tree:
        return self.holding([message] if self.appends else [*map(plain, so_far), message], others)

    def rewriting(self, given: Tree, from_end: int, message: Tree) -> Tree:
        """An earlier input, up to one of its messages, with another in the place of that."""
        given = plain(given)
        sent = given.get(self.key) if self.key and isinstance(given, dict) else given
        return self.holding([*(sent[:-from_end] if isinstance(sent, list) else ()), message], given)


def chat_input_of(schema: Schema | None, reduced: Collection[str], key_in_state: str | None) -> ChatInput | None:
    """`key_in_state` is where the thread's messages have been found, whatever that key's type."""
    if not schema:
        return None
    if schema.get("format") == "messages":
        return ChatInput(None, appends=True)
    fields = schema.get("properties", {})
    declared = [key for key, field in fields.items() if field.get("format") == "messages"]
    listed = ["messages"] if fields.get("messages", {}).get("type") == "array" else []
    key = next((key for key in (key_in_state, *listed, *declared) if key in fields), None)
    return ChatInput(key, appends=key in declared or key in reduced) if key else None


def message_of(text: str, images: Sequence[str]) -> Tree:
    """Images are given by address, in OpenAI's spelling, which LangChain translates for the other providers."""
    blocks = [{"type": "image_url", "image_url": {"url": url}} for url in images]
    said = [{"type": "text", "text": text}] if text.strip() else []
    return {"role": "user", "content": [*said, *blocks] if images else text}
