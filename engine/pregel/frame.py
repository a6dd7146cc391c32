"""One call into the user's code: what `interrupt()`, `get_config()` and a nested graph find when they look around."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from contextvars import Context, ContextVar, copy_context
from typing import TYPE_CHECKING, Any

from ..constants import CONF, PREVIOUS, SERVER_INFO

if TYPE_CHECKING:
    from ..checkpoint.records import Write
    from ..runtime import Runtime
    from .loop import Run
    from .task import Task
    from .tracing import Span

FRAME_KEY = "__pregel_frame"
"""Where a config carries its frame, to threads that the context does not reach."""

active_frame: ContextVar[Frame | None] = ContextVar("active_frame", default=None)

effect_listeners: ContextVar[tuple[Callable[..., None], ...]] = ContextVar("effect_listeners", default=())
"""The debugger's records of the tool calls under way. See `report_effect`."""

config_additions: list[Callable[[Frame], dict[str, Any]]] = []
"""Each gives further keys for a task's config. Empty until a library asks for them, so that no other run pays."""


class Frame:
    """Questions and subgraph calls are numbered within their frame, so parallel parts of a task each get one."""

    path = ""
    attempt = 1
    questions_asked = 0
    graphs_called = 0
    parts_started = 0
    error: Any = None
    """For an error handler: what it handles."""
    callbacks: Any = None
    """LangChain's callbacks for what is called from here, where the run is traced."""
    span: Span | None = None
    last_progress = 0.0
    _config: dict[str, Any] | None = None

    def __init__(self, run: Run, task: Task) -> None:
        self.run, self.task = run, task

    def part(self, name: str) -> Frame:
        """A frame for one part of this call. `name` must be the same each time that the task runs."""
        frame = Frame(self.run, self.task)
        frame.path, frame.attempt, frame.callbacks = f"{self.path}/{name}", self.attempt, self.callbacks
        return frame

    def new_context(self) -> Context:
        """A copy of the current context, in which this frame is the active one."""
        context = copy_context()
        context.run(active_frame.set, self)
        if variable := langchain_config():
            context.run(variable.set, self.config)
        return context

    @property
    def config(self) -> dict[str, Any]:
        if self._config is None:
            run, task = self.run, self.task
            base, ns = run.settings.config, task.ns
            self._config = {
                **base,
                "metadata": {
                    **base["metadata"],
                    **task.node.metadata,
                    "langgraph_step": run.checkpoint.step + 1,
                    "langgraph_node": task.node.name,
                    "langgraph_triggers": task.triggers,
                    "langgraph_path": task.path,
                    "langgraph_checkpoint_ns": ns,
                },
                CONF: {
                    **base[CONF],
                    "checkpoint_ns": ns,
                    "checkpoint_id": None,
                    "checkpoint_map": run.checkpoint_map,
                    FRAME_KEY: self,
                },
            }
            for addition in config_additions:
                self._config[CONF].update(addition(self))
            if run.outer:
                self._config["metadata"].setdefault("checkpoint_ns", ns.partition("|")[0])
            if self.callbacks is not None:
                self._config["callbacks"] = self.callbacks
        return self._config

    @property
    def runtime(self) -> Runtime[Any]:
        from ..runtime import ExecutionInfo, Runtime

        run, task, settings = self.run, self.task, self.run.settings
        run_id = settings.run_id and str(settings.run_id)
        return Runtime(
            context=settings.context,
            store=settings.store,
            stream_writer=self.write,
            heartbeat=self.heartbeat,
            previous=run.values.get(PREVIOUS),
            execution_info=ExecutionInfo(
                run.checkpoint.id, task.ns, task.id, settings.thread, run_id, self.attempt, task.started_at
            ),
            server_info=settings.config[CONF].get(SERVER_INFO),
            control=settings.control,
        )

    def write(self, chunk: Any) -> None:
        """Puts a value on the "custom" stream."""
        report_effect("write", self, chunk)
        self.note_activity()
        if self.run.streams:
            self.run.streams.emit("custom", chunk)

    def push(self, key: str | None, value: Any) -> None:
        """Writes to a state key, if the node goes on to return."""
        if key is not None and key in self.run.program.state.channels:
            report_effect("push", self, key, value)
            self.task.pushed.append((f"{self.path}/", (key, value)))

    @property
    def pushed(self) -> list[Write]:
        """What this frame and its parts have pushed."""
        return [write for path, write in self.task.pushed if path.startswith(f"{self.path}/")]

    def heartbeat(self) -> None:
        self.last_progress = time.monotonic()

    def note_activity(self) -> None:
        timeout = self.task.node.timeout
        if timeout and timeout.refresh_on == "auto":
            self.heartbeat()

    def __deepcopy__(self, memo: dict[int, Any]) -> Frame:
        # Users copy configs; a frame in one stands for the running task, which is not theirs to copy.
        return self


def report_effect(effect: str, frame: Frame | None, *values: Any) -> None:
    """Says that the user's code has done something to its run that its result does not show."""
    for listener in effect_listeners.get():
        listener(effect, frame, *values)


def current_frame(caller: str) -> Frame:
    if frame := active_frame.get():
        return frame
    variable = langchain_config()
    config = variable.get() if variable else None
    if config and FRAME_KEY in config.get(CONF, ()):
        carried: Frame = config[CONF][FRAME_KEY]
        return carried
    raise RuntimeError(f"{caller} was called outside of a runnable context. It works only inside a running node.")


def langchain_config() -> ContextVar[dict[str, Any] | None] | None:
    """The variable from which LangChain's models and tools take their config, if LangChain has been imported."""
    return getattr(sys.modules.get("langchain_core.runnables.config"), "var_child_runnable_config", None)
