"""Seeded conversations. The text is drawn from 5,000 made-up words, so it deflates no better than prose."""

import string
from random import Random
from uuid import UUID

_random = Random(0)
_WORDS = ["".join(_random.choices(string.ascii_lowercase, k=_random.randint(2, 9))) for _ in range(5000)]


def text(length=400):
    return " ".join(_random.choices(_WORDS, k=length // 3))[:length]


def _new_id():
    return str(UUID(int=_random.getrandbits(128)))


def plain_messages(count):
    from langchain_core.messages import AIMessage, HumanMessage

    return [(AIMessage if index % 2 else HumanMessage)(text(), id=_new_id()) for index in range(count)]


def tuples(count):
    return [("assistant" if index % 2 else "user", text()) for index in range(count)]


def dicts(count):
    return [{"role": role, "content": content} for role, content in tuples(count)]


def agent_messages(count):
    """Rounds of a question, a tool call, its result and an answer, with the metadata that OpenAI's client attaches."""
    from langchain_core.messages import HumanMessage, ToolMessage

    messages = []
    while len(messages) < count:
        call = {"name": "search", "args": {"query": text(40), "limit": 5}, "id": f"call_{_new_id()}"}
        messages += [
            HumanMessage(text(), id=_new_id()),
            _reply("", [call]),
            ToolMessage(text(), tool_call_id=call["id"], name="search", id=_new_id()),
            _reply(text(), []),
        ]
    return messages[:count]


def _reply(content, calls):
    from langchain_core.messages import AIMessage

    read, written = _random.randrange(100, 9000), _random.randrange(10, 400)
    return AIMessage(
        content,
        id=_new_id(),
        tool_calls=calls,
        additional_kwargs={"refusal": None},
        response_metadata={
            "token_usage": {
                "completion_tokens": written,
                "prompt_tokens": read,
                "total_tokens": read + written,
                "completion_tokens_details": {"audio_tokens": 0, "reasoning_tokens": 0},
                "prompt_tokens_details": {"audio_tokens": 0, "cached_tokens": 0},
            },
            "model_provider": "openai",
            "model_name": "gpt-4.1-2025-04-14",
            "id": f"chatcmpl-{_new_id()}",
            "finish_reason": "tool_calls" if calls else "stop",
            "logprobs": None,
        },
        usage_metadata={
            "input_tokens": read,
            "output_tokens": written,
            "total_tokens": read + written,
            "input_token_details": {"audio": 0, "cache_read": 0},
            "output_token_details": {"audio": 0, "reasoning": 0},
        },
    )
