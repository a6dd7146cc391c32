"""A stand-in for a language model. It follows a fixed script, so the example needs no key and no network."""

import json
import re
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult


class ScriptedModel(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, **options: Any) -> "ScriptedModel":
        return self

    def _generate(self, messages: list[BaseMessage], *arguments: Any, **options: Any) -> ChatResult:
        message = _next_line(messages)
        message.name = "scripted model"
        return ChatResult(generations=[ChatGeneration(message=message)])


def _next_line(messages: list[BaseMessage]) -> AIMessage:
    last = messages[-1]
    if isinstance(last, ToolMessage):
        order = json.loads(last.text) if last.status == "success" else {}
        if "total" not in order:
            return AIMessage("I cannot find that order.")
        return AIMessage(f"I can refund the full amount, {order['total']:.2f}, once a colleague approves.")
    if number := re.search(r"\d{3,}", last.text):
        call = {"name": "find_order", "args": {"number": int(number[0])}, "id": f"call_{len(messages)}"}
        return AIMessage("", tool_calls=[call])
    return AIMessage("I need the order's number before I can refund it.")
