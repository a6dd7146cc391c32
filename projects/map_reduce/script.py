"""What the scripted model says."""

from langchain_core.messages import AIMessage, BaseMessage
from model import calling


def script(messages: list[BaseMessage]) -> AIMessage:
    request, _, subject = messages[-1].text.rpartition(": ")
    if request.startswith("Outline"):
        return calling("Outline", headings=["What it is", "Why it matters", "What to read next"])
    return AIMessage(f"A scripted model wrote this line. A real one would tell you {subject.lower()}.")
