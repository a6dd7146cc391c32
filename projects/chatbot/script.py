"""What the scripted model says."""

import re

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from model import calling


def script(messages: list[BaseMessage]) -> AIMessage:
    last = messages[-1]
    if isinstance(last, ToolMessage):
        return AIMessage(f"That makes {last.text}.")
    if product := re.search(r"(\d+)\s*(?:times|x|\*)\s*(\d+)", last.text):
        return calling("multiply", a=int(product[1]), b=int(product[2]))
    said = " ".join(message.text for message in messages if isinstance(message, HumanMessage))
    if names := re.findall(r"my name is (\w+)", said, re.IGNORECASE):
        return AIMessage(f"Your name is {names[-1]}.")
    return AIMessage("I don't know your name yet. I only follow a script: tell me your name, or ask for a product.")
