"""What the scripted model says."""

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage


def script(messages: list[BaseMessage]) -> AIMessage:
    said = [message.text for message in messages if isinstance(message, HumanMessage)]
    return AIMessage(f"You have said: {' / '.join(said)}")
