"""What the scripted model says."""

import re

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from model import calling


def script(messages: list[BaseMessage]) -> AIMessage:
    if isinstance(messages[-1], ToolMessage):
        return AIMessage("I will remember that, in other threads too.")
    if fact := re.search(r"remember (?:that )?(.*?(\w+))\W*$", messages[-1].text, re.IGNORECASE):
        return calling("remember", subject=fact[2].lower(), fact=fact[1])
    if known := messages[0].text.partition("You know:")[2]:
        return AIMessage(f"You have told me:\n{known}")
    return AIMessage('I know nothing about you yet. I only follow a script: begin with "Remember that".')
