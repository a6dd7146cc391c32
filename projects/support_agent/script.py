"""What the scripted model says."""

import json
import re

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from model import calling


def script(messages: list[BaseMessage]) -> AIMessage:
    last = messages[-1]
    if isinstance(last, ToolMessage):
        order = json.loads(last.text) if last.status == "success" else {}
        if "total" not in order:
            return AIMessage("I cannot find that order.")
        return AIMessage(f"I can refund the full amount, {order['total']:.2f}, once a colleague approves.")
    if number := re.search(r"\d{3,}", last.text):
        return calling("find_order", number=int(number[0]))
    return AIMessage("I need the order's number before I can refund it.")
