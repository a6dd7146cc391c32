"""What a run tells its listeners, in each of the stream modes."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..checkpoint.records import Checkpoint, Write
from ..constants import CONF, END, INTERRUPT, PREVIOUS, RETURN, ROOT, START, TAG_HIDDEN
from ..errors import did_you_mean
from ..unsupported import refuse
from .frame import Frame
from .state import View
from .task import Task

if TYPE_CHECKING:
    from .loop import Run

MODES = ("values", "updates", "checkpoints", "tasks", "debug", "messages", "custom", "tools")


@dataclass
class Outlet:
    """One caller's stream. Tasks on any thread add to it, and the driver hands its chunks to the caller."""

    modes: Collection[str]
    names_mode: bool = False
    subgraphs: bool = False
    version: str = "v1"
    keys: Sequence[str] | str | None = None
    printed: Collection[str] = ()
    chunks: deque[Any] = field(default_factory=deque)
    wake: Callable[[], None] | None = None
    """Set while the driver is waiting for tasks, and must be told of a new chunk."""
    messages_seen: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        if self.version not in ("v1", "v2"):
            refuse(f"streams of version {self.version!r}", "Use 'v1' or 'v2'.")
        for mode in (*self.modes, *self.printed):
            if mode not in MODES:
                raise ValueError(f"The stream mode {mode!r} is not supported. {did_you_mean(mode, MODES)}")

    def put(self, ns: tuple[str, ...], mode: str, data: Any, view: View | None = None) -> None:
        """`view` is the form in which version 2 gives the state."""
        if mode in self.printed:
            print(f"[{mode}]", *([f"[graph={ns}]"] if ns else []), data)
        if mode not in self.modes:
            return
        if self.version == "v2":
            chunk: Any = _as_part(ns, mode, data, view)
        elif self.subgraphs:
            chunk = (ns, mode, data) if self.names_mode else (ns, data)
        else:
            chunk = (mode, data) if self.names_mode else data
        self.chunks.append(chunk)
        if wake := self.wake:
            wake()


def _as_part(ns: tuple[str, ...], mode: str, data: Any, view: View | None) -> dict[str, Any]:
    if view and mode == "debug" and data["type"] == "checkpoint":
        data = {**data, "payload": _as_part(ns, "checkpoints", data["payload"], view)["data"]}
    elif view and mode == "checkpoints" and START not in data["next"]:
        data = {**data, "values": view.form(data["values"])}
    if mode != "values":
        return {"type": mode, "ns": ns, "data": data}
    interrupts = data.get(INTERRUPT, ()) if isinstance(data, dict) else ()
    values = {key: value for key, value in data.items() if key != INTERRUPT} if interrupts else data
    return {"type": mode, "ns": ns, "data": view.form(values) if view else values, "interrupts": interrupts}


def streams_of(run: Run, outlet: Outlet | None) -> Streams | None:
    outer = run.outer.streams if run.outer else None
    inherited = [each for each in outer.outlets if each.subgraphs] if outer else []
    if not (outlet or inherited):
        return None
    return Streams(run, outlet, inherited)


class Streams:
    def __init__(self, run: Run, own: Outlet | None, inherited: list[Outlet]) -> None:
        self._run, self._own = run, own
        self.outlets = [own, *inherited] if own else inherited
        self._modes = {mode for outlet in self.outlets for mode in (*outlet.modes, *outlet.printed)}
        self._ns = tuple(run.settings.ns.split("|")) if run.outer else ()
        is_entrypoint = run.program.entry != START
        # A subgraph that was invoked, and not streamed, shows its parent's listeners only what it will return.
        shown = run.program.state if own or is_entrypoint else run.program.output
        self._keys = (own and own.keys) or shown.keys
        self._view = None if own and own.keys else run.program.nodes[run.program.entry].view
        self.is_eager = bool(
            own and (own.subgraphs or is_entrypoint or not self._modes.isdisjoint(("messages", "custom", "tools")))
        )
        """Chunks may come from inside a task, so even a lone task must leave the caller free to take them."""
        if own and not self._modes.isdisjoint(("messages", "tools")):
            from ..interop.handlers import listen_to_langchain

            listen_to_langchain(run.settings.config, own, self._ns)

    def listen(self, wake: Callable[[], None]) -> Outlet | None:
        if self._own:
            self._own.wake = wake
        return self._own

    def emit(self, mode: str, data: Any) -> None:
        if mode in self._modes:
            for outlet in self.outlets:
                outlet.put(self._ns, mode, data, self._view)

    def resumed(self) -> None:
        if "messages" in self._modes:
            from ..interop.handlers import mark_seen

            for outlet in self.outlets:
                mark_seen(outlet, self._run.values)
        self.emit("values", self._run.read(self._keys))
        self.checkpoint_made(None)
        for task in self._run.tasks:
            if task.finished:
                self._emit_updates(task, cached=True)

    def step_started(self, tasks: Sequence[Task]) -> None:
        if "tasks" in self._modes or "debug" in self._modes:
            config = self._run.settings.config
            for task in filter(self._is_shown, tasks):
                payload = {"id": task.id, "name": task.node.name, "input": self._run.input_of(task)}
                payload["triggers"] = task.triggers
                metadata = {**config["metadata"], **task.node.metadata, "tags": config.get("tags")}
                hidden = ("langgraph_", "thread_id", "checkpoint_ns")
                if shown := {key: value for key, value in metadata.items() if value and not key.startswith(hidden)}:
                    payload["metadata"] = shown
                self._emit_debug("tasks", "task", payload, self._run.checkpoint.step + 1)

    def node_returned(self, frame: Frame, input: Any, output: Any) -> None:
        if "messages" in self._modes:
            from ..interop.handlers import emit_new_messages

            for outlet in self.outlets:
                emit_new_messages(outlet, self._ns, frame, input, output)

    def task_ended(self, task: Task) -> None:
        if not self._is_shown(task) or (task.halted and not task.questions):
            return
        if task.finished:
            self._emit_updates(task, cached=task.cached)
        elif task.questions and task.halted:
            self._emit_questions(task)
        if not task.cached:
            self.report_result(task, task.raised)

    def report_result(self, task: Task, error: BaseException | None) -> None:
        if "tasks" in self._modes or "debug" in self._modes:
            payload = {
                "id": task.id,
                "name": task.handled_by or task.node.name,
                "error": error,
                "result": writes_by_key(task.writes or ()),
                "interrupts": [dict(vars(each)) for each in task.interrupts] if task.halted else [],
            }
            self._emit_debug("tasks", "task_result", payload, self._run.checkpoint.step + 1)

    def still_waiting(self, tasks: Sequence[Task]) -> None:
        for task in tasks:
            self._emit_questions(task)

    def halted(self) -> None:
        self.emit("updates", {INTERRUPT: ()})

    def values_changed(self, written: set[str]) -> None:
        if "values" in self._modes and not written.isdisjoint([self._keys] if type(self._keys) is str else self._keys):
            self.emit("values", self._run.read(self._keys))

    def checkpoint_made(self, parent: Checkpoint | None) -> None:
        run = self._run
        if not run.journal or self._modes.isdisjoint(("checkpoints", "debug")):
            return
        from ..checkpoint.reading import metadata_of

        checkpoint = run.checkpoint
        tasks = sorted(run.tasks, key=lambda task: not task.route.payload)
        parent_id = parent.id if parent else checkpoint.parent
        payload = {
            "config": self._config_at(checkpoint.id),
            "parent_config": self._config_at(parent_id) if parent_id else None,
            "values": run.read(run.program.state.keys),
            "metadata": metadata_of(checkpoint._replace(metadata={})),
            "next": [task.node.name for task in tasks],
            "tasks": [self._describe(task) for task in tasks],
        }
        self._emit_debug("checkpoints", "checkpoint", payload, checkpoint.step)

    def _describe(self, task: Task) -> dict[str, Any]:
        inner = {CONF: {"thread_id": self._run.settings.thread, "checkpoint_ns": task.ns}}
        state = inner if self._run.graph.subgraph_at([task.node.name]) else None
        if task.error:
            return {"id": task.id, "name": task.node.name, "error": task.error, "state": state}
        result = {"result": writes_by_key(task.writes)} if task.finished and task.writes else {}
        interrupts = tuple(dict(vars(each)) for each in task.interrupts)
        return {"id": task.id, "name": task.node.name, **result, "interrupts": interrupts, "state": state}

    def _config_at(self, checkpoint_id: str) -> dict[str, Any]:
        settings = self._run.settings
        given = {key: value for key, value in settings.config[CONF].items() if not key.startswith("__")}
        if self._run.parents:
            given["checkpoint_map"] = {**self._run.parents, settings.ns: checkpoint_id}
        return {CONF: {**given, "checkpoint_ns": settings.ns, "checkpoint_id": checkpoint_id}}

    def _is_shown(self, task: Task) -> bool:
        return task.node.name != START and TAG_HIDDEN not in self._run.settings.config.get("tags", ())

    def _emit_updates(self, task: Task, *, cached: bool) -> None:
        if "updates" not in self._modes:
            return
        keys = RETURN if task.caller else self._keys
        writes = [write for write in task.writes or () if (write[0] == keys if type(keys) is str else write[0] in keys)]
        update: Any = dict(writes)
        if type(keys) is str or keys == (ROOT,):
            update = writes[0][1] if len(writes) == 1 else [value for _, value in writes] or None
        elif len(update) < len(writes):
            update = [{key: value} for key, value in writes]
        chunk = {task.handled_by or task.node.name: update if writes else None}
        self.emit("updates", {**chunk, "__metadata__": {"cached": True}} if cached else chunk)

    def _emit_questions(self, task: Task) -> None:
        self.emit("updates", {INTERRUPT: task.interrupts})
        if "values" in self._modes:
            values = self._run.read(self._keys)
            self.emit("values", {**(values if isinstance(values, dict) else {}), INTERRUPT: task.interrupts})

    def _emit_debug(self, mode: str, kind: str, payload: dict[str, Any], step: int) -> None:
        self.emit(mode, payload)
        if "debug" in self._modes:
            from datetime import datetime, timezone

            now = datetime.now(timezone.utc).isoformat()
            self.emit("debug", {"step": step, "timestamp": now, "type": kind, "payload": payload})


def writes_by_key(writes: Sequence[Write]) -> dict[str, Any]:
    grouped: dict[str, list[Any]] = {}
    for key, value in writes:
        grouped.setdefault(key, []).append(value)
    if PREVIOUS in grouped:
        # An entrypoint's result is what it returned, without what it saved.
        return {END: grouped[ROOT][0]}
    return {key: values[0] if len(values) == 1 else {"$writes": values} for key, values in grouped.items()}
