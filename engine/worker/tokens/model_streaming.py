"""Makes `model.invoke` stream, where that gives the node what it would have had without.

A streaming callback alone would make every model stream, and change results: with a custom base URL, OpenAI's client
reports no token counts, and a subclass's own `_generate` is bypassed. Whether streaming is safe depends on the model's
instance, which callbacks are not given. So `_generate_with_cache`, through which every `invoke` passes, is wrapped.
"""

from __future__ import annotations

import re
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Any

from langchain_core.globals import get_llm_cache

from ...interop.handlers import StreamingHandler
from ...pregel.drivers import Procedure, adrive, drive

if TYPE_CHECKING:
    from .sender import TokenSender

_BROKEN = re.compile("Connection|Protocol|ReadError|Timeout|IncompleteStream")
# Its stream leaves out a message's tool calls.
_LOSSY = "GenericFakeChatModel"


class _Tap(StreamingHandler):
    has_heard = False

    def on_llm_new_token(self, token: Any, **details: Any) -> None:
        self.has_heard = True


def stream_invoked_models(base: Any, tokens: TokenSender) -> None:
    generate, agenerate = base._generate_with_cache, base._agenerate_with_cache

    def generating(model: Any, *given: Any, run_manager: Any = None, **options: Any) -> Procedure[Any]:
        def call(on: Any, manager: Any) -> Any:
            sync, awaited = (partial(each, run_manager=manager, **options) for each in (generate, agenerate))
            return sync, awaited, (on, *given)

        if run_manager and tokens.follows(str(run_manager.run_id)) and _streams_faithfully(model, options):
            tap = _Tap()
            tapped = copy(run_manager)
            tapped.handlers = [*run_manager.handlers, tap]
            try:
                return _with_token_usage((yield call(_counting_tokens(model), tapped)))
            except Exception as error:
                falls_back = _would_be_retried(error, model) if tap.has_heard else _refuses_streams(error)
                if not falls_back:
                    raise
                tokens.drop(str(run_manager.run_id))
        return (yield call(model, run_manager))

    base._generate_with_cache = lambda *given, **options: drive(generating(*given, **options))
    base._agenerate_with_cache = lambda *given, **options: adrive(generating(*given, **options))


def _streams_faithfully(model: Any, options: dict[str, Any]) -> bool:
    # A stream has one choice, and its settings would be part of a cache's key.
    has_cache = model.cache is not False and (model.cache is not None or get_llm_cache() is not None)
    choices = options.get("n") or getattr(model, "n", None) or 1
    if has_cache or choices != 1 or getattr(model, "streaming", False):
        return False
    # A subclass that overrides only `_generate` would be bypassed by its base's stream.
    for cls in type(model).__mro__:
        if vars(cls).keys() & {"_stream", "_astream"}:
            return cls.__name__ not in (_LOSSY, "BaseChatModel")
        if vars(cls).keys() & {"_generate", "_agenerate"}:
            break
    return False


def _counting_tokens(model: Any) -> Any:
    return model if getattr(model, "stream_usage", True) else model.model_copy(update={"stream_usage": True})


def _would_be_retried(error: Exception, model: Any) -> bool:
    """A client tries a whole request again when its connection breaks, but not a stream that has begun."""
    return getattr(model, "max_retries", 0) != 0 and bool(_BROKEN.search(type(error).__name__))


def _refuses_streams(error: Exception) -> bool:
    return getattr(error, "status_code", None) in (400, 422) and "stream" in str(error).lower()


def _with_token_usage(result: Any) -> Any:
    """Programs read OpenAI's counts from `response_metadata` too, where a stream does not put them."""
    message = result.generations[0].message
    metadata, usage = message.response_metadata, getattr(message, "usage_metadata", None)
    if usage and metadata.get("model_provider") == "openai" and "finish_reason" in metadata and not result.llm_output:
        cached = usage.get("input_token_details", {}).get("cache_read")
        reasoning = usage.get("output_token_details", {}).get("reasoning")
        counts = {
            "completion_tokens": usage["output_tokens"],
            "prompt_tokens": usage["input_tokens"],
            "total_tokens": usage["total_tokens"],
            "completion_tokens_details": None if reasoning is None else {"reasoning_tokens": reasoning},
            "prompt_tokens_details": None if cached is None else {"cached_tokens": cached},
        }
        result.llm_output = {"token_usage": counts, "model_name": metadata.get("model_name")}
        metadata.setdefault("token_usage", counts)
    return result
