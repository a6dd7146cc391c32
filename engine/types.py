"""The values that nodes return, that callers pass in, and that the engine hands back."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeAlias, TypeVar

from .constants import INTERRUPT, MISSING
from .pregel.frame import current_frame
from .pregel.policies import CachePolicy, RetryPolicy, TimeoutPolicy, TracePolicy, as_timeout, omit_payload
from .unsupported import unsupported_class

__all__ = [
    "All",
    "CachePolicy",
    "Checkpointer",
    "Command",
    "Durability",
    "GraphOutput",
    "Interrupt",
    "Overwrite",
    "PregelExecutableTask",
    "PregelTask",
    "RetryPolicy",
    "Send",
    "StateSnapshot",
    "StateUpdate",
    "StreamMode",
    "StreamWriter",
    "TimeoutPolicy",
    "TracePolicy",
    "ensure_valid_checkpointer",
    "interrupt",
    "omit_payload",
]

All: TypeAlias = Literal["*"]
Checkpointer: TypeAlias = Any
Durability: TypeAlias = Literal["sync", "async", "exit"]
StreamMode: TypeAlias = Literal["values", "updates", "checkpoints", "tasks", "debug", "messages", "custom", "tools"]
StreamWriter: TypeAlias = Callable[[Any], None]

Target = TypeVar("Target", bound=Hashable)
Value = TypeVar("Value")

UNNAMED_INTERRUPT = "placeholder-id"

PregelExecutableTask = unsupported_class("PregelExecutableTask", "Read tasks from get_state() or the 'tasks' stream.")


@dataclass(unsafe_hash=True)
class Send:
    """Runs `node` in the next step with `arg` as its input, in place of the state."""

    node: str
    arg: Any
    timeout: Any = field(default=None, kw_only=True, repr=False)
    """Takes the place of the node's own, for this task."""

    def __post_init__(self) -> None:
        if self.timeout is not None:
            self.timeout = as_timeout(self.timeout)


@dataclass(frozen=True, init=False, repr=False)
class Command(Generic[Target]):
    """Updates the state and routes in one value. As a run's input, it also answers interrupts."""

    PARENT: ClassVar[Literal["__parent__"]] = "__parent__"

    graph: str | None
    update: Any
    resume: Any
    goto: Send | Target | Sequence[Send | Target]

    def __init__(
        self,
        *,
        graph: str | None = None,
        update: Any = None,
        resume: Any = MISSING,
        goto: Send | Target | Sequence[Send | Target] = (),
    ) -> None:
        # `resume=None` alone answers with None. Beside an update or a goto it means no answer, as from `replace()`.
        does_more = update is not None or bool(goto)
        answers = resume is not MISSING and not (resume is None and does_more)
        vars(self).update(graph=graph, update=update, resume=resume if answers else None, goto=goto, answers=answers)
        # A LangChain tool turns what it returns into text unless it has this base. The engine may not import
        # LangChain, so the base is added once the user's code has.
        if len(Command.__bases__) == 1 and (tools := sys.modules.get("langchain_core.messages.tool")):
            Command.__bases__ = (Command.__bases__[0], tools.ToolOutputMixin)

    @property
    def has_answer(self) -> bool:
        """Tells `Command(resume=None)`, which answers with `None`, from a command that does not answer."""
        return bool(vars(self)["answers"])

    def __repr__(self) -> str:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        shown = [f"{name}={value!r}" for name, value in values.items() if value]
        return f"Command({', '.join(shown)})"


@dataclass(frozen=True)
class Overwrite:
    """A write that replaces a key's value, bypassing its reducer."""

    value: Any
    type: str = field(default="__overwrite__", repr=False)
    """Identifies it after a round trip through plain JSON."""


@dataclass(frozen=True)
class Interrupt:
    """An open question. Answer it with `Command(resume=answer)`, or `Command(resume={id: answer})`."""

    value: Any
    id: str = UNNAMED_INTERRUPT
    response_schema: dict[str, Any] | None = field(default=None, kw_only=True)

    def __class_getitem__(cls, answer_type: Any) -> type[Interrupt]:
        return cls

    @property
    def interrupt_id(self) -> str:
        """The older name of `id`."""
        return self.id


class StateUpdate(NamedTuple):
    values: Any
    as_node: str | None = None
    task_id: str | None = None


class PregelTask(NamedTuple):
    id: str
    name: str
    path: tuple[Any, ...]
    error: str | None = None
    interrupts: tuple[Interrupt, ...] = ()
    state: Any = None
    result: Any = None


class StateSnapshot(NamedTuple):
    values: Any
    next: tuple[str, ...]
    config: dict[str, Any]
    metadata: dict[str, Any] | None
    created_at: str | None
    parent_config: dict[str, Any] | None
    tasks: tuple[PregelTask, ...]
    interrupts: tuple[Interrupt, ...]


@dataclass(frozen=True)
class GraphOutput(Generic[Value]):
    """What `invoke(..., version="v2")` returns."""

    value: Value
    interrupts: tuple[Interrupt, ...] = ()

    def __getitem__(self, key: str) -> Any:
        if key == INTERRUPT:
            return self.interrupts
        return (self.value if isinstance(self.value, dict) else vars(self.value))[key]

    def __contains__(self, key: str) -> bool:
        if key == INTERRUPT:
            return bool(self.interrupts)
        return key in self.value if isinstance(self.value, dict) else hasattr(self.value, key)


def interrupt(value: Any, *, response_schema: Any = None) -> Any:
    """Asks a person. The run stops here; once answered, the node starts again and this call returns the answer."""
    from .pregel.questions import ask

    return ask(current_frame("interrupt()"), value, response_schema)


def ensure_valid_checkpointer(checkpointer: Checkpointer) -> Checkpointer:
    if not (checkpointer is None or isinstance(checkpointer, bool) or hasattr(checkpointer, "get_tuple")):
        raise TypeError(
            f"Invalid checkpointer: a {type(checkpointer).__name__} is not a saver. "
            "If it came from from_conn_string(), open it in a `with` statement."
        )
    return checkpointer


def __getattr__(name: str) -> Any:
    # Only hints need these, so they stay off the path of every import. All modes' parts have the one shape.
    if name.endswith(("Payload", "StreamPart", "CheckpointTask")):
        from .pregel import chunks

        return chunks.StreamPart if name.endswith("StreamPart") else getattr(chunks, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
