"""The project's model: a real one if `.env` names it (see `.env.example`), and otherwise a script."""

import os
from collections.abc import Callable, Sequence
from typing import Any
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool

Script = Callable[[list[BaseMessage]], AIMessage]


def real_model_or(script: Script) -> BaseChatModel:
    if not (name := os.environ.get("OPENAI_MODEL")):
        return ScriptedModel(script=script)
    from langchain_openai import ChatOpenAI

    return ChatOpenAI(model=name)


def calling(tool: str, /, **arguments: Any) -> AIMessage:
    """A script's way to call a tool, or to answer in the schema of that name."""
    return AIMessage("", tool_calls=[{"name": tool, "args": arguments, "id": f"call_{uuid4().hex[:24]}"}])


class ScriptedModel(BaseChatModel):
    script: Script

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], *, tool_choice: str | None = None, **options: Any) -> Any:
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools], tool_choice=tool_choice)

    def _generate(self, messages: list[BaseMessage], *arguments: Any, **options: Any) -> ChatResult:
        message = self.script(messages)
        message.name = "scripted-model"
        return ChatResult(generations=[ChatGeneration(message=message)])
