"""A conversation that is formatted into a prompt carries ids and metadata along."""

import pytest
from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI

from engine.checkpoint.call_records import Request
from engine.worker.calls.matching import key_of
from tests.model_server import KEY, ModelServer


@pytest.mark.parametrize("printed", [repr, lambda messages: "\n".join(map(str, messages))])
def test_a_prompt_is_the_same_whether_the_reply_in_it_was_streamed(printed):
    with ModelServer("Good day", "Good day", "Good night") as server:
        model = ChatOpenAI(model="small", base_url=server.url, api_key=KEY, stream_usage=True)
        replies = [model.invoke("Hi", stream=streams) for streams in (True, False, False)]

    def key(reply):
        text = printed([HumanMessage("Hi", id=f"before-{reply.id}"), reply])
        return key_of(Request("chat", "small", [{"$": "message", "v": {"type": "system", "content": text}}]))

    streamed, whole, other = map(key, replies)
    assert streamed == whole != other
