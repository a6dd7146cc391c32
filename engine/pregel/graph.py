"""A compiled graph: the object that a user runs, streams and asks about its threads."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from copy import copy
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, get_args

from ..constants import CONF, INTERRUPT
from ..drawing.methods import Described
from ..errors import did_you_mean
from ..interop.runnable import RunnableLike
from ..types import Durability, GraphOutput, StateSnapshot, StateUpdate
from ..unsupported import refuse, unsupported_setting
from .drivers import Procedure, adrive, aiterate, drive, iterate
from .execute import ask_routers
from .frame import FRAME_KEY, Frame
from .loop import Run
from .program import Node, Program
from .resources import in_use
from .settings import as_saver, inside, merge_configs, node_names_in, resolve_settings
from .streams import Outlet
from .subgraphs import subgraph_of

if TYPE_CHECKING:
    from .edits import AskRouters
    from .snapshots import Snapshots

Config: TypeAlias = Mapping[str, Any]
Graph = TypeVar("Graph", bound="Pregel")

_RUN_OPTIONS = ("context", "interrupt_before", "interrupt_after", "durability", "control", "observer")
_VIEW_OPTIONS = ("stream_mode", "print_mode", "output_keys", "subgraphs", "debug", "version")
_HISTORY_PAGE = 64


class Pregel(Described, RunnableLike):
    stream_mode: str | Sequence[str] = "updates"
    step_timeout = unsupported_setting("step_timeout", "Give the nodes a timeout with set_node_defaults().")
    retry_policy = unsupported_setting("retry_policy on a compiled graph", "Use set_node_defaults().")
    cache_policy = unsupported_setting("cache_policy on a compiled graph", "Use set_node_defaults().")

    def __class_getitem__(cls, arguments: Any) -> type[Pregel]:
        return cls

    def __init__(
        self,
        program: Program | None = None,
        *,
        checkpointer: Any = None,
        store: Any = None,
        cache: Any = None,
        interrupt_before: Any = None,
        interrupt_after: Any = None,
        debug: bool = False,
        name: str | None = None,
        **low_level: Any,
    ) -> None:
        if program is None or low_level:
            refuse("making a Pregel from nodes and channels", "Build the graph with StateGraph or @entrypoint.")
        self.program, self.checkpointer, self.store, self.cache = program, checkpointer, store, cache
        self.interrupt_before_nodes, self.interrupt_after_nodes = interrupt_before or [], interrupt_after or []
        self.debug, self.name = debug, name or "LangGraph"
        self.config: dict[str, Any] | None = None

    @property
    def nodes(self) -> Mapping[str, Node]:
        return self.program.nodes

    @property
    def channels(self) -> Mapping[str, Any]:
        return self.program.state.channels

    @property
    def context_schema(self) -> Any:
        return self.program.context_schema

    def get_name(self, suffix: str | None = None, *, name: str | None = None) -> str:
        return f"{name or self.name}{suffix or ''}"

    def copy(self: Graph, update: Mapping[str, Any] | None = None) -> Graph:
        twin = copy(self)
        vars(twin).update(update or {})
        return twin

    def with_config(self: Graph, config: Config | None = None, **keys: Any) -> Graph:
        return self.copy({"config": merge_configs(self.config, config, keys)})

    def invoke(self, input: Any, config: Config | None = None, **options: Any) -> Any:
        if options.get("stream_mode", "values") != "values":
            return list(self.stream(input, config, **options))
        run, _ = self._prepare(config, options, (), is_async=False)
        drive(run.procedure(input))
        return self._output_of(run, options)

    async def ainvoke(self, input: Any, config: Config | None = None, **options: Any) -> Any:
        if options.get("stream_mode", "values") != "values":
            return [chunk async for chunk in self.astream(input, config, **options)]
        run, _ = self._prepare(config, options, (), is_async=True)
        await adrive(run.procedure(input))
        return self._output_of(run, options)

    def stream(self, input: Any, config: Config | None = None, **options: Any) -> Iterator[Any]:
        run, outlet = self._prepare(config, options, options.get("stream_mode"), is_async=False)
        assert outlet
        yield from iterate(run.procedure(input), outlet.chunks, [])

    async def astream(self, input: Any, config: Config | None = None, **options: Any) -> AsyncIterator[Any]:
        run, outlet = self._prepare(config, options, options.get("stream_mode"), is_async=True)
        assert outlet
        chunks: Any = aiterate(run.procedure(input), outlet.chunks, [])
        try:
            async for chunk in chunks:
                if run.trace and run.trace.span:
                    await run.trace.span.astream(chunk)
                yield chunk
        finally:
            await chunks.aclose()

    def run_inside(self, frame: Frame, input: Any) -> Procedure[Any]:
        """Runs this graph as the action of another's node."""
        config = merge_configs(self.config, frame.config) if self.config else frame.config
        settings = inside(self, frame, config)
        run = Run(self, settings, is_async=frame.run.is_async)
        yield from run.procedure(input)
        return run.output()

    def _prepare(
        self, config: Config | None, options: dict[str, Any], modes: Any, *, is_async: bool
    ) -> tuple[Run, Outlet | None]:
        if (during := options.pop("checkpoint_during", None)) is not None:
            options["durability"] = "sync" if during else "exit"
        if options:
            self._check_options(options)
        settings = resolve_settings(self, config, **{name: options[name] for name in _RUN_OPTIONS if name in options})
        if modes is None:
            modes = "values" if FRAME_KEY in (config or {}).get(CONF, ()) else self.stream_mode
        printed = options.get("print_mode") or (("values", "updates") if options.get("debug", self.debug) else ())
        outlet = None
        if modes != () or printed or "version" in options:
            outlet = Outlet(
                [modes] if isinstance(modes, str) else modes,
                isinstance(modes, list),
                options.get("subgraphs", False),
                options.get("version", "v1"),
                options.get("output_keys"),
                [printed] if isinstance(printed, str) else printed,
            )
        return Run(self, settings, is_async=is_async, outlet=outlet), outlet

    def _check_options(self, options: Mapping[str, Any]) -> None:
        for name in options.keys() - {*_RUN_OPTIONS, *_VIEW_OPTIONS}:
            raise TypeError(f"{name!r} is not an option of a run. {did_you_mean(name, _RUN_OPTIONS + _VIEW_OPTIONS)}")
        nodes = [*self.nodes, "*"]
        choices = {"interrupt_before": nodes, "interrupt_after": nodes, "output_keys": list(self.channels)}
        for name, allowed in {**choices, "durability": get_args(Durability)}.items():
            given = options.get(name) or ()
            for each in [given] if isinstance(given, str) else given:
                if each not in allowed:
                    raise ValueError(f"{name} cannot be {each!r}. {did_you_mean(each, allowed)}")

    def _output_of(self, run: Run, options: dict[str, Any]) -> Any:
        keys = options.get("output_keys")
        output = run.output(keys)
        if options.get("version") != "v2":
            return output
        if isinstance(output, dict):
            output.pop(INTERRUPT, None)
        return GraphOutput(output if keys else self.program.output.form(output), tuple(run.interrupts))

    def get_state(self, config: Config, *, subgraphs: bool = False) -> StateSnapshot:
        return self._snapshots(config).one(config, subgraphs=subgraphs)

    async def aget_state(self, config: Config, *, subgraphs: bool = False) -> StateSnapshot:
        snapshot: StateSnapshot = await self._saver(config).acall(lambda: self.get_state(config, subgraphs=subgraphs))
        return snapshot

    def get_state_history(
        self, config: Config, *, filter: Config | None = None, before: Config | None = None, limit: int | None = None
    ) -> Iterator[StateSnapshot]:
        """Newest first, across all branches. The snapshots share their unchanged list items."""
        yield from islice(self._snapshots(config).all(config[CONF].get("checkpoint_id"), filter, before), limit)

    async def aget_state_history(self, config: Config, **options: Any) -> AsyncIterator[StateSnapshot]:
        snapshots = self.get_state_history(config, **options)
        while page := await self._saver(config).acall(lambda: list(islice(snapshots, _HISTORY_PAGE))):
            for snapshot in page:
                yield snapshot

    def update_state(
        self, config: Config, values: Any, as_node: str | None = None, task_id: str | None = None
    ) -> dict[str, Any]:
        return self.bulk_update_state(config, [[StateUpdate(values, as_node, task_id)]])

    async def aupdate_state(
        self, config: Config, values: Any, as_node: str | None = None, task_id: str | None = None
    ) -> dict[str, Any]:
        return await self.abulk_update_state(config, [[StateUpdate(values, as_node, task_id)]])

    def bulk_update_state(self, config: Config, supersteps: Sequence[Sequence[Any]]) -> dict[str, Any]:
        return _config_after(drive(self.editing(config, supersteps, is_async=False)))

    async def abulk_update_state(self, config: Config, supersteps: Sequence[Sequence[Any]]) -> dict[str, Any]:
        return _config_after(await adrive(self.editing(config, supersteps, is_async=True)))

    def editing(
        self,
        config: Config,
        supersteps: Sequence[Sequence[Any]],
        *,
        is_async: bool,
        ask: AskRouters = ask_routers,
        **options: Any,
    ) -> Procedure[Run]:
        from .edits import edit_state

        thread, ns = self._address(config)
        graph = self.subgraph_at(node_names_in(ns))
        if graph is None:
            raise ValueError(f"Subgraph {'|'.join(node_names_in(ns))!r} not found, so its state cannot be edited.")
        address = {key: value for key, value in config[CONF].items() if not key.startswith("__")}
        saved = self.copy({"checkpointer": self._saver(config)})
        run = Run(
            graph,
            resolve_settings(saved, {**config, CONF: {**address, "thread_id": thread}}, **options),
            is_async=is_async,
        )
        yield from edit_state(run, [[StateUpdate(*update) for update in updates] for updates in supersteps], ask)
        return run

    def _saver(self, config: Config) -> Any:
        frame: Frame | None = config.get(CONF, {}).get(FRAME_KEY)
        saver = (frame and frame.run.settings.saver) or in_use(self.checkpointer)
        if saver is None or isinstance(saver, bool):
            raise ValueError("No checkpointer set. Compile the graph with one to keep threads.")
        return as_saver(saver)

    def _address(self, config: Config) -> tuple[str, str]:
        self._saver(config)
        address = merge_configs(self.config, config)[CONF]
        if address.get("thread_id") is None:
            raise ValueError('The config names no thread: pass {"configurable": {"thread_id": ...}}.')
        return str(address["thread_id"]), address.get("checkpoint_ns") or ""

    def _snapshots(self, config: Config) -> Snapshots:
        from .snapshots import Snapshots

        thread, ns = self._address(config)
        history = self._saver(config).history_for(self, merge_configs(self.config, config)[CONF])
        return Snapshots(self, history, thread, ns)

    def subgraph_at(self, path: Sequence[str]) -> Pregel | None:
        """The graph that the named nodes lead down to, whether each is a subgraph or calls one."""
        if not path:
            return self
        inner = subgraph_of(self.nodes[path[0]]) if path[0] in self.nodes else None
        return inner and inner.subgraph_at(path[1:])

    def get_subgraphs(self, *, namespace: str | None = None, recurse: bool = False) -> Iterator[tuple[str, Pregel]]:
        for name in self.nodes:
            if inner := self.subgraph_at([name]):
                deeper = inner.get_subgraphs(recurse=True) if recurse else ()
                found = [(name, inner), *((f"{name}|{path}", graph) for path, graph in deeper)]
                yield from (each for each in found if namespace in (None, each[0]))

    async def aget_subgraphs(self, **options: Any) -> AsyncIterator[tuple[str, Pregel]]:
        for found in self.get_subgraphs(**options):
            yield found

    def clear_cache(self, nodes: Sequence[str] | None = None) -> None:
        self._require_cache().clear(self._cache_namespaces(nodes))

    async def aclear_cache(self, nodes: Sequence[str] | None = None) -> None:
        await self._require_cache().aclear(self._cache_namespaces(nodes))

    def _require_cache(self) -> Any:
        if self.cache is None:
            raise ValueError("No cache is set for this graph, so there is none to clear.")
        return self.cache

    def _cache_namespaces(self, names: Sequence[str] | None) -> list[tuple[str, ...]]:
        return [node.cache_namespace for name, node in self.nodes.items() if node.cache and name in (names or [name])]


def _config_after(edit: Run) -> dict[str, Any]:
    from ..checkpoint.reading import config_of

    assert edit.journal
    return config_of(edit.journal.thread, edit.journal.ns, edit.checkpoint.id, edit.checkpoint.parents)
