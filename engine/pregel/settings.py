"""Works out one run's settings from the graph's, the caller's and, for a subgraph, its parent's."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from ..constants import CONF
from ..runtime import RunControl
from ..schema_classes import declares_fields
from ..secret_names import SECRET_NAME
from .drivers import Call
from .frame import FRAME_KEY, Frame, active_frame, langchain_config
from .resources import in_use

if TYPE_CHECKING:
    from ..checkpoint.base import BaseCheckpointSaver
    from .graph import Pregel
    from .loop import Run
    from .task import Task

DEFAULT_RECURSION_LIMIT = 10_007

_CONFIG_KEYS = {CONF, "tags", "metadata", "callbacks", "run_name", "run_id", "max_concurrency", "recursion_limit"}
_ADDRESS_KEYS = {"thread_id", "checkpoint_id", "checkpoint_ns", "checkpoint_map"}
UNSTORED_KEYS = "__unstored_keys"
"""In `configurable`: further keys to leave out of a checkpoint's metadata."""


class Observer(Protocol):
    """Watches a run and its subgraphs, and may hold them between steps. Watching changes no result."""

    def before_step(self, run: Run) -> Call | None:
        """Returns a call that waits, to pause the run here. If that gives a task, the task is run before the rest."""

    def between_tasks(self, run: Run) -> Call:
        """Follows such a task. The call gives the next one, or None for all the rest."""

    def before_end(self, run: Run) -> Call | None: ...

    def task_raised(self, run: Run, task: Task, error: BaseException) -> Call | None:
        """Comes before any retry policy or error handler has seen the error."""

    def task_started(self, run: Run, task: Task) -> None:
        """If this gives the task its writes, they stand in for its node, which is not run."""

    def node_returned(self, run: Run, task: Task, input: Any, output: Any) -> None: ...

    def task_ended(self, run: Run, task: Task) -> None: ...

    def step_ended(self, run: Run, values: dict[str, Any]) -> None:
        """The tasks' writes have made these values, which are not saved yet."""

    def saved(self, run: Run) -> None:
        """A checkpoint, or a task's progress, is now in history."""


@dataclass
class Settings:
    config: dict[str, Any]
    """What each task's own config is made from."""
    parent: Frame | None = None
    saver: BaseCheckpointSaver[Any] | None = None
    root: Pregel | None = None
    """The graph on which the call was made, unless that was from inside a node."""
    thread: str | None = None
    ns: str = ""
    caller: str = ""
    """Names this call among all subgraph calls. It is the namespace too, unless the subgraph has its own memory."""
    checkpoint_id: str | None = None
    run_id: Any = None
    run_name: str | None = None
    context: Any = None
    store: Any = None
    cache: Any = None
    control: RunControl | None = None
    observer: Observer | None = None
    durability: str = "sync"
    interrupt_before: Collection[str] = ()
    interrupt_after: Collection[str] = ()

    @property
    def recursion_limit(self) -> int:
        limit: int = self.config.get("recursion_limit", DEFAULT_RECURSION_LIMIT)
        if limit < 1:
            raise ValueError("recursion_limit must be at least 1.")
        return limit

    def stored_metadata(self) -> dict[str, Any]:
        """The caller's simple settings, which history can be filtered by. Those named like secrets are left out."""
        return {
            key: value
            for key, value in {**self.config[CONF], **self.config["metadata"]}.items()
            if type(value) in (str, int, float, bool)
            and key not in _ADDRESS_KEYS
            and key not in self.config[CONF].get(UNSTORED_KEYS, ())
            and not (key.startswith(("__", "langgraph_")) or SECRET_NAME.search(key))
        }


def merge_configs(*configs: Mapping[str, Any] | None) -> dict[str, Any]:
    merged: dict[str, Any] = {"metadata": {}, CONF: {}}
    for config in configs:
        for key, value in config.items() if config else ():
            if value is None:
                continue
            if key in (CONF, "metadata"):
                merged[key].update(value)
            elif key not in _CONFIG_KEYS:
                merged[CONF][key] = value
            elif key == "tags":
                merged[key] = list(dict.fromkeys([*merged.get(key, ()), *value]))
            elif key == "callbacks" and merged.get(key) and merged[key] is not value:
                from ..interop.handlers import merge_callbacks

                merged[key] = merge_callbacks(merged[key], value)
            else:
                merged[key] = value
    return merged


def resolve_settings(graph: Pregel, given: Mapping[str, Any] | None, **options: Any) -> Settings:
    """The settings of a call on `graph`, which is a subgraph call if it is made from inside a node."""
    variable, frame = langchain_config(), active_frame.get()
    ambient = (variable and variable.get()) or (frame and frame.config) or {}
    address = (given or {}).get(CONF) or {}
    if "thread_id" in address and FRAME_KEY not in address:
        # A thread of its own makes it a run of its own, wherever it is called from.
        ambient = {**ambient, CONF: None}
    if given and given.get("callbacks") is not None:
        ambient = {**ambient, "callbacks": None}
    config = merge_configs(ambient, graph.config, given)
    parent: Frame | None = config[CONF].get(FRAME_KEY)
    if parent and _is_saver(graph.checkpointer) and config[CONF].get("thread_id") != _thread_id_of(parent):
        parent, config[CONF]["checkpoint_ns"] = None, ""
    settings = inside(graph, parent, config) if parent else _at_top(graph, config)
    settings.run_id, settings.run_name = config.pop("run_id", None), config.pop("run_name", None)
    for name, value in options.items():
        if value or (name == "context" and value is not None):
            setattr(settings, name, as_context(graph, value) if name == "context" else value)
    return settings


def inside(graph: Pregel, parent: Frame, config: dict[str, Any]) -> Settings:
    outer = parent.run.settings
    number, parent.graphs_called = parent.graphs_called, parent.graphs_called + 1
    later_call = f"|{number}" if number else ""
    caller = f"{parent.task.ns}{_path_as_number(parent.path)}{later_call}"
    saver = outer.saver or (as_saver(graph.checkpointer) if _is_saver(graph.checkpointer) and outer.thread else None)
    return Settings(
        config,
        parent,
        saver=None if graph.checkpointer is False else saver,
        thread=outer.thread,
        ns="|".join(node_names_in(caller)) + later_call if graph.checkpointer is True else caller,
        caller=caller,
        context=outer.context,
        store=in_use(graph.store) if outer.store is None else outer.store,
        cache=graph.cache if outer.cache is None else outer.cache,
        control=outer.control,
        observer=outer.observer,
        durability=outer.durability,
        interrupt_before=graph.interrupt_before_nodes,
        interrupt_after=graph.interrupt_after_nodes,
    )


def _at_top(graph: Pregel, config: dict[str, Any]) -> Settings:
    if graph.checkpointer is True:
        raise RuntimeError("checkpointer=True cannot be used for root graphs. It gives a subgraph its own memory.")
    address, saver = config[CONF], as_saver(graph.checkpointer) if _is_saver(graph.checkpointer) else None
    thread = address.get("thread_id")
    if saver and thread is None:
        raise ValueError('A graph with a checkpointer needs a thread: pass {"configurable": {"thread_id": ...}}.')
    if thread is not None:
        config["metadata"].setdefault("thread_id", thread)
    return Settings(
        config,
        saver=saver,
        root=graph,
        thread=None if thread is None else str(thread),
        ns=address.get("checkpoint_ns") or "",
        checkpoint_id=address.get("checkpoint_id"),
        store=in_use(graph.store),
        cache=graph.cache,
        control=RunControl(),
        interrupt_before=graph.interrupt_before_nodes,
        interrupt_after=graph.interrupt_after_nodes,
    )


def node_names_in(ns: str) -> list[str]:
    """The nodes that a namespace passes through, without its task ids and call numbers."""
    parts = [part.partition(":") for part in ns.split("|") if part]
    return [name for name, colon, _ in parts if colon or not name.isdigit()]


def _path_as_number(path: str) -> str:
    if not path:
        return ""
    from zlib import crc32

    return f"|0{crc32(path.encode())}"


def _thread_id_of(frame: Frame) -> Any:
    return frame.run.settings.config[CONF].get("thread_id")


def as_saver(checkpointer: Any) -> BaseCheckpointSaver[Any]:
    checkpointer = in_use(checkpointer)
    if getattr(checkpointer, "keeps_threads_itself", True):
        from ..foreign.history import ForeignSaver

        return ForeignSaver(checkpointer)
    saver: BaseCheckpointSaver[Any] = checkpointer
    return saver


def _is_saver(checkpointer: Any) -> bool:
    return checkpointer is not None and not isinstance(checkpointer, bool)


def as_context(graph: Pregel, context: Any) -> Any:
    schema: Any = graph.program.context_schema
    return schema(**context) if declares_fields(schema) and isinstance(context, dict) else context
