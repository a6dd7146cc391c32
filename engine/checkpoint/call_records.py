"""What is kept of a call to a model or a tool. Every value is tagged JSON, so a record can go into a file as it is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from .records import Tree

Kind: TypeAlias = Literal["chat", "text", "embedding", "tool"]
Ending: TypeAlias = Literal["replied", "failed", "interrupted"]


class Request(NamedTuple):
    kind: Kind
    name: str
    """The model's, or the tool's."""
    input: Tree
    """A chat model's messages, a text model's prompts, what is to be embedded, or a tool's arguments."""
    parameters: Mapping[str, Tree] = {}
    """For a tool: a digest of its code, and what the graph gave it besides the arguments."""
    tools: Sequence[Tree] = ()
    """The schemas of the tools that a model may call."""
    call_id: str | None = None
    """The id that a model gave to this call of a tool."""


class Response(NamedTuple):
    """`Response(reply)` is enough to stand in for a call."""

    reply: Tree = None
    """A message, a text for each prompt, vectors, or what a tool returned. Beside an error, what had streamed."""
    ending: Ending = "replied"
    error: str = ""
    raised: Tree = None
    """The error as a value, to be raised again."""
    details: Mapping[str, Tree] = {}
    """What else it takes to give the reply as it first came, such as where its chunks ended."""
    effects: Sequence[Tree] = ()
    """A tool's dealings with the graph and its store, in order. See `engine.worker.recording.tool_effects`."""
    input_tokens: int = 0
    output_tokens: int = 0


class Call(NamedTuple):
    """Where and when a call was made, and what it cost. Its request and response are read apart, as they are large."""

    id: str
    """Sorts with those of checkpoints, by when the call ended."""
    origins: Sequence[str]
    """The `store_log.origin` of its task, and of each task around that, innermost first."""
    node: Sequence[str]
    seat: str
    """Tells apart the parallel tasks of a step, and is the same in each replay of it."""
    run: str
    kind: Kind
    name: str
    key: str
    """The same for requests that are the same. Empty where a pin made the response, which is then never reused."""
    ending: Ending
    started: float
    seconds: float
    input_tokens: int = 0
    output_tokens: int = 0
    reused: str = ""
    """The id of the live call whose response this one was given. Empty if it was live itself."""
    within: Sequence[float] = ()
    """When each call of a tool that it was made within had started, outermost first."""
    is_pinned: bool = False

    @property
    def source(self) -> str:
        return self.reused or self.id

    @property
    def checkpoint(self) -> str:
        """The top graph's, from which its step was taken."""
        return self.origins[-1].partition("/")[0]
