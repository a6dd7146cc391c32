"""Reads a message's content, in the spellings of LangChain, OpenAI, Anthropic, Google and Bedrock."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from studio.values.messages import CALL_BLOCKS
from studio.values.plain import plain
from studio.values.tags import Tree, payload

# A picture of any size would otherwise count as text, and be cut or be slow to parse.
_INLINE_IMAGE = re.compile(r"!\[[^\]\n]{0,200}\]\(data:image/\w+;base64,([\w+/=]{1000,})\)", re.ASCII)
_LONGEST_SEARCHED = 3_000_000


@dataclass(frozen=True)
class Part:
    kind: Literal["text", "reasoning", "image", "link", "note"]
    text: str
    """For an image, its bytes in base64. A link is an image's address, and a note names what cannot be shown."""


def parts_of(message: Tree) -> tuple[Part, ...]:
    fields = payload(message)
    extras = fields.get("additional_kwargs")
    thought = (extras if isinstance(extras, dict) else fields).get("reasoning_content")
    before = [Part("reasoning", thought)] if isinstance(thought, str) else []
    return tuple(part for part in (*before, *parts_in(fields.get("content"))) if part.text)


def parts_in(content: Tree) -> Iterator[Part]:
    match content:
        case None:
            pass
        case list():
            for block in content:
                yield from parts_in(block)
        case (
            {"thinking": str(text)}
            | {"reasoning": str(text)}
            | {"reasoning_content": {"text": str(text)}}
            | {"thought": True, "text": str(text)}
        ):
            yield Part("reasoning", text)
        case {"type": "reasoning"}:
            yield Part("reasoning", "\n\n".join(part.text for part in parts_in(content.get("summary"))))
        case str(text) | {"text": str(text)} | {"refusal": str(text)}:
            pieces = _INLINE_IMAGE.split(text) if len(text) < _LONGEST_SEARCHED else [text]
            yield from (Part("image" if index % 2 else "text", piece) for index, piece in enumerate(pieces))
        case {"image_url": str(url) | {"url": str(url)}} | {"type": "image", "url": str(url)}:
            yield image_at(url)
        case {"type": "image", "source": {"url": str(url)}}:
            yield image_at(url)
        case (
            {"type": "image", "base64": str(data)}
            | {"type": "image", "data": str(data)}
            | {"type": "image", "source": {"data": str(data)}}
            | {"type": "image_generation_call", "result": str(data)}
        ):
            yield Part("image", data)
        case {"type": "media", "mime_type": str(kind), "data": str(data)} if kind.startswith("image/"):
            yield Part("image", data)
        case {"type": "tool_result"}:
            yield from parts_in(content.get("content"))
        case {"type": str(kind)}:
            if kind not in CALL_BLOCKS:
                detail = content.get("name") or content.get("filename") or content.get("mime_type")
                yield Part("note", f"[{kind}: {detail}]" if detail else f"[{kind}]")
        case _:
            yield Part("text", json.dumps(plain(content), ensure_ascii=False))


def image_at(url: str) -> Part:
    head, _, data = url.partition(",")
    return Part("image", data) if head.startswith("data:") and head.endswith(";base64") else Part("link", url)
