"""Turns a pinned reply into the response to a model's call."""

from __future__ import annotations

import json
from contextlib import suppress

from ...checkpoint.call_records import Request, Response
from ...checkpoint.records import Tree
from ..calls.storing import stored
from ..editing.fitting import SchemaMismatch
from ..protocol.pins import Pin
from .messages import new_call_id


def parts_of(pin: Pin) -> tuple[str, list[dict[str, Tree]]]:
    """Its text and its tool calls."""
    if type(pin.value) is not dict or pin.value.keys() - {"text", "tool_calls"}:
        raise SchemaMismatch((), "A reply is a JSON object with text, tool_calls or both.")
    text, calls = pin.value.get("text", ""), pin.value.get("tool_calls", [])
    if type(text) is not str:
        raise SchemaMismatch(("text",), "This must be text.")
    if type(calls) is not list:
        raise SchemaMismatch(("tool_calls",), "This must be a list.")
    for index, call in enumerate(calls):
        if type(call) is not dict or type(call.get("name")) is not str or not call["name"]:
            raise SchemaMismatch(("tool_calls", index), "Give the tool's name, and its args.")
        if type(call.get("args", {})) is not dict or call.keys() - {"name", "args"}:
            raise SchemaMismatch(
                ("tool_calls", index), "Beside its name, a call has only args, which are a JSON object."
            )
    return text, calls


def response_to(request: Request, pin: Pin) -> Response:
    text, calls = parts_of(pin)
    if request.kind == "text":
        return Response([text] * len(request.input))
    message: dict[str, Tree] = {"type": "ai", "content": text}
    if calls:
        message["tool_calls"] = [{"args": {}, **call, "id": new_call_id(), "type": "tool_call"} for call in calls]
    # OpenAI's client parses structured output itself, and LangChain looks for the result.
    if "response_format" in request.parameters:
        with suppress(ValueError):
            message["additional_kwargs"] = {"parsed": stored(json.loads(text))}
    return Response({"$": "message", "v": message})
