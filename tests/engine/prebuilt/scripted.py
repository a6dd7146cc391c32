"""A chat model that says what it is told to, and the messages for its script."""

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import RunnableLambda


class ScriptedModel(BaseChatModel):
    """Gives the replies in turn, and then starts again. `heard` has what it was sent each time."""

    replies: list
    heard: list = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "scripted"

    def _generate(self, messages, stop=None, run_manager=None, tools=()):
        reply = self.replies[len(self.heard) % len(self.replies)]
        self.heard.append({"messages": [(each.type, each.content) for each in messages], "tools": tools})
        return ChatResult(generations=[ChatGeneration(message=reply.model_copy(update={"id": None}))])

    def bind_tools(self, tools):
        return self.bind(tools=[each if isinstance(each, dict) else {"name": each.name} for each in tools])

    def with_structured_output(self, schema):
        return RunnableLambda(lambda messages: {"schema": schema, "read": [each.content for each in messages]})


def call(name, id="1", /, **arguments):
    return {"name": name, "args": arguments, "id": id, "type": "tool_call"}


def calling(*calls):
    return AIMessage("", tool_calls=list(calls))


def add(a: int, b: int):
    """Adds."""
    return a + b


def fail():
    """Fails."""
    raise ValueError("broken")
