"""What the scripted model says."""

import re

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from model import calling


def script(messages: list[BaseMessage]) -> AIMessage:
    last = messages[-1]
    if isinstance(last, ToolMessage):
        return AIMessage(f"That makes {last.text}.")
    if len(numbers := re.findall(r"\d+", last.text)) != 2:
        return AIMessage("I only follow a script: give me two numbers to multiply.")
    return calling("multiply", a=int(numbers[0]), b=int(numbers[1]))
