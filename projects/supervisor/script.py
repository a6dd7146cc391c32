"""What the scripted model says, in each of its three roles."""

import re

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from model import calling


def script(messages: list[BaseMessage]) -> AIMessage:
    role = messages[0].text
    asked = max(index for index, message in enumerate(messages) if isinstance(message, HumanMessage))
    cities = re.findall(r"Oslo|Bergen|Trondheim", messages[asked].text.title())
    found, totals = _results(messages[asked:], "population"), _results(messages[asked:], "add")
    if role.startswith("You are the researcher"):
        if len(found) < len(cities):
            return calling("population", city=cities[len(found)])
        return AIMessage(", ".join(f"{city}: {count:,}" for city, count in zip(cities, found, strict=False)))
    if role.startswith("You are the analyst"):
        return AIMessage(f"The sum is {totals[0]:,}.") if totals else calling("add", numbers=found)
    if not cities:
        return calling("Decision", next="nobody", answer="This script knows only Oslo, Bergen and Trondheim.")
    if totals:
        return calling("Decision", next="nobody", answer=f"About {totals[0]:,} people, says the scripted model.")
    return calling("Decision", next="analyst" if found else "researcher", answer="")


def _results(messages: list[BaseMessage], tool: str) -> list[int]:
    return [int(message.text) for message in messages if isinstance(message, ToolMessage) and message.name == tool]
