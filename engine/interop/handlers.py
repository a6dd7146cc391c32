"""Callback handlers that bring what happens inside models and tools to the run: tokens, calls and signs of progress."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any
from uuid import UUID, uuid4

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.runnables import config as langchain_configs

from ..constants import TAG_HIDDEN, TAG_NOSTREAM
from ..schema_classes import declares_fields
from ..types import Command

if TYPE_CHECKING:
    from ..pregel.frame import Frame
    from ..pregel.streams import Outlet

Namespace = tuple[str, ...]


def merge_callbacks(first: Any, second: Any) -> Any:
    return langchain_configs.merge_configs({"callbacks": first}, {"callbacks": second})["callbacks"]


def with_handler(callbacks: Any, handler: BaseCallbackHandler) -> Any:
    return merge_callbacks(callbacks, [handler])


def listen_to_langchain(config: dict[str, Any], outlet: Outlet, ns: Namespace) -> None:
    for mode, handler in (("messages", TokenHandler), ("tools", ToolHandler)):
        if mode in (*outlet.modes, *outlet.printed):
            config["callbacks"] = with_handler(config.get("callbacks"), handler(outlet, ns))


class StreamingHandler(BaseCallbackHandler):
    """A chat model streams, even when it is invoked, if a handler has these two methods."""

    run_inline = True

    def tap_output_iter(self, run_id: UUID, output: Any) -> Any:
        return output

    tap_output_aiter = tap_output_iter


class TokenHandler(StreamingHandler):
    def __init__(self, outlet: Outlet, ns: Namespace) -> None:
        self._outlet, self._ns = outlet, ns
        self._calls: dict[UUID, tuple[Namespace, dict[str, Any]]] = {}

    def on_chat_model_start(self, serialized: Any, messages: Any, *, run_id: UUID, **details: Any) -> None:
        tags, metadata = details.get("tags") or [], details.get("metadata") or {}
        ns = _graph_ns(metadata)
        if TAG_NOSTREAM not in tags and (self._outlet.subgraphs or ns == self._ns):
            shown = [tag for tag in tags if not tag.startswith("seq:step")]
            self._calls[run_id] = ns, {**metadata, "tags": shown} if shown else metadata

    def on_llm_new_token(self, token: Any, *, run_id: UUID, chunk: Any = None, **details: Any) -> None:
        if run_id in self._calls and hasattr(chunk, "message"):
            _emit(self._outlet, *self._calls[run_id], chunk.message)

    def on_llm_end(self, response: Any, *, run_id: UUID, **details: Any) -> None:
        call = self._calls.pop(run_id, None)
        if call and response.generations and response.generations[0]:
            message = getattr(response.generations[0][0], "message", None)
            if message and message.id not in self._outlet.messages_seen:
                _emit(self._outlet, *call, message)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        self._calls.pop(run_id, None)


class ToolHandler(BaseCallbackHandler):
    run_inline = True

    def __init__(self, outlet: Outlet, ns: Namespace) -> None:
        self._outlet, self._ns = outlet, ns
        self._calls: dict[UUID, tuple[Namespace, str]] = {}

    def on_tool_start(self, serialized: Any, input_str: str, *, run_id: UUID, **details: Any) -> None:
        ns = _graph_ns(details.get("metadata") or {})
        call = details.get("tool_call_id") or str(run_id)
        if TAG_NOSTREAM not in (details.get("tags") or ()) and (self._outlet.subgraphs or ns == self._ns):
            self._calls[run_id] = ns, call
            started = {"event": "tool-started", "tool_call_id": call, "tool_name": serialized["name"]}
            self._outlet.put(ns, "tools", {**started, "input": details.get("inputs")})

    def on_tool_end(self, output: Any, *, run_id: UUID, **details: Any) -> None:
        self._end(run_id, event="tool-finished", output=output)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        self._end(run_id, event="tool-error", message=str(error))

    def _end(self, run_id: UUID, **event: Any) -> None:
        if run_id in self._calls:
            ns, call = self._calls.pop(run_id)
            self._outlet.put(ns, "tools", {**event, "tool_call_id": call})


class ActivityHandler(BaseCallbackHandler):
    run_inline = True

    def __init__(self, note_activity: Callable[[], None]) -> None:
        for event in dir(BaseCallbackHandler):
            if event.startswith("on_"):
                setattr(self, event, lambda *arguments, **details: note_activity())


def emit_new_messages(outlet: Outlet, ns: Namespace, frame: Frame, input: Any, output: Any) -> None:
    """Streams the messages that a node returned, except those it was given and those a model has streamed."""
    if TAG_HIDDEN in frame.config.get("tags", ()):
        return
    seen = outlet.messages_seen
    if unseen := [message for message in _messages_in(output) if message.id not in seen]:
        # A task that was sent its input may still return the state's messages, as a hand-off does.
        mark_seen(outlet, input, frame.run.values)
        for message in unseen:
            if message.id not in seen:
                _emit(outlet, ns, {"ls_integration": "langgraph", **frame.config["metadata"]}, message)


def mark_seen(outlet: Outlet, *states: Any) -> None:
    outlet.messages_seen.update(message.id for state in states for message in _messages_in(state) if message.id)


def _graph_ns(metadata: dict[str, Any]) -> Namespace:
    """A task's namespace, less its own part. A subtask's path holds its caller's, which is of the same graph."""
    ns = metadata.get("langgraph_checkpoint_ns", "").split("|")[:-1]
    path = metadata.get("langgraph_path", ())
    while len(path) > 1 and isinstance(path[1], tuple):
        ns, path = ns[:-1], path[1]
    return tuple(ns)


def emit_pushed_message(frame: Frame, given: Any) -> BaseMessage:
    message: BaseMessage = convert_to_messages([given])[0]
    if message.id is None:
        raise ValueError("A pushed message needs an id, by which the stream and the state know it as one.")
    metadata = frame.config["metadata"]
    for outlet in frame.run.streams.outlets if frame.run.streams else ():
        _emit(outlet, _graph_ns(metadata), metadata, message)
    return message


def _emit(outlet: Outlet, ns: Namespace, metadata: dict[str, Any], message: BaseMessage) -> None:
    message.id = message.id or str(uuid4())
    outlet.messages_seen.add(message.id)
    outlet.put(ns, "messages", (message, metadata))


def _messages_in(value: Any, depth: int = 0) -> Iterator[BaseMessage]:
    if isinstance(value, BaseMessage):
        yield value
    elif isinstance(value, Command):
        yield from _messages_in(value.update, depth)
    elif isinstance(value, (list, tuple)):
        for item in value:
            if isinstance(item, (BaseMessage, Command)):
                yield from _messages_in(item, depth)
    elif depth == 0:
        fields = getattr(value, "__dict__", {}) if declares_fields(type(value)) else value
        for item in fields.values() if isinstance(fields, dict) else ():
            yield from _messages_in(item, 1)
