"""What the scenarios share. A scenario takes a `Side`, and returns what it saw with an "ending"."""

from itertools import count

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool

from tests.engine.prebuilt.scripted import call, calling
from tests.parity.sides import plain

_call_ids = count()


class Model(BaseChatModel):
    """Gives each of its replies once, raising those that are errors. `heard` has what it was sent each time."""

    replies: list
    heard: list = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "scripted"

    def _generate(self, messages, stop=None, run_manager=None, tools=(), **options):
        reply = self.replies[len(self.heard)]
        self.heard.append({"messages": told(messages), "tools": [each["function"]["name"] for each in tools]})
        if isinstance(reply, Exception):
            raise reply
        return ChatResult(generations=[ChatGeneration(message=AIMessage(reply) if isinstance(reply, str) else reply)])

    def bind_tools(self, tools, **options):
        return self.bind(tools=[convert_to_openai_tool(each) for each in tools])


def script(*replies):
    return Model(replies=list(replies))


def uses(tool, /, **arguments):
    return calling(call(tool, f"call-{next(_call_ids)}", **arguments))


def says(text):
    return {"messages": [{"role": "user", "content": text}]}


def told(messages: list[BaseMessage]):
    """Each message as one line, with its tool calls."""
    return [
        plain(
            f"{message.name or message.type}: {message.text}"
            + "".join(f"{each['name']}({each['args']})" for each in getattr(message, "tool_calls", ()))
        )
        for message in messages
    ]


def turns(lg, graph, model, *inputs, **options):
    """Streams each input in turn to one thread. The last line of the conversation is the scenario's "ending"."""
    modes = ["updates", "values", "custom"]
    streams = [lg.stream(graph, input, stream_mode=modes, subgraphs=True, **options) for input in inputs]
    state = lg.state(graph).values
    return {
        "streams": streams,
        "state": state,
        "conversation": told(state["messages"]),
        "ending": told(state["messages"])[-1],
        "steps": [step["next"] for step in lg.history(graph)],
        "heard": model.heard,
    }
