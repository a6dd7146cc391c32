"""A scripted stand-in for a language model, so that the project runs with no key.

To use a real model, install langchain and your provider's package, put the key in .env, and replace this file with:

    from langchain.chat_models import init_chat_model

    model = init_chat_model("provider:model-name")
"""

import re
from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langchain_core.tools import BaseTool


class ScriptedModel:
    def bind_tools(self, tools: Sequence[BaseTool]) -> "ScriptedModel":
        return self

    def invoke(self, messages: list[AnyMessage]) -> AIMessage:
        last = messages[-1]
        if isinstance(last, ToolMessage):
            return AIMessage(f"That makes {last.text}.", name="scripted model")
        if len(numbers := re.findall(r"\d+", last.text)) != 2:
            return AIMessage("I only follow a script: give me two numbers to multiply.", name="scripted model")
        call = {"name": "multiply", "args": {"a": int(numbers[0]), "b": int(numbers[1])}, "id": f"call_{len(messages)}"}
        return AIMessage("", tool_calls=[call], name="scripted model")


model = ScriptedModel()
