"""What the scripted model says."""

import re

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from model import calling


def script(messages: list[BaseMessage]) -> AIMessage:
    question = messages[0].text
    if report := re.search(r"as a forecast: It is (\d+) degrees in (\w+)", question):
        return calling("Forecast", city=report[2], celsius=int(report[1]), advice="A script cannot advise you.")
    results = {message.name: message.text for message in messages if isinstance(message, ToolMessage)}
    if "find_city" not in results:
        return calling("find_city", text=question)
    if "read_thermometer" not in results:
        return calling("link_to_radar" if "radar" in question else "read_thermometer", city=results["find_city"])
    return AIMessage(f"It is {results['read_thermometer']} degrees in {results['find_city']}.")
