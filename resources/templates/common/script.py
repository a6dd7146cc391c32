"""What the scripted model says."""

from langchain_core.messages import AIMessage, BaseMessage


def script(messages: list[BaseMessage]) -> AIMessage:
    return AIMessage(f"[Scripted reply to: {messages[-1].text}]")
