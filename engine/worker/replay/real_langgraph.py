"""Plays on LangGraph itself, through its public API alone. It is for a worker whose import hook has been lifted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, aclosing, closing
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from ...checkpoint.call_records import Request, Response
from ...checkpoint.encoder import encode
from ...checkpoint.records import Tree
from ...checkpoint.shadow import Shadow
from ...constants import CONF, ROOT
from ...pregel.drivers import drive
from ..calls.library import Miss, Record, UnusableRecord
from ..calls.storing import revived, stored
from ..calls.switch import Refused, Reuse, routed_to
from ..configuring import config_for, context_of
from ..event_loops import wait_for, waiting_for
from ..failures import describe_failure
from ..loading.factories import ServerRuntime, building
from ..protocol.faults import Failure
from ..protocol.settings import RunSettings
from ..transcripts.transcript import Asked, Item, Kind, Step, Task
from .player import Watch
from .records import Records

_KINDS: dict[str, Kind] = {"input": "input", "update": "edit", "loop": "step"}


class _Scope:
    """One call of a graph, as far as its checkpoints have told."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.due: list[tuple[str, str]] = []
        self.seen: set[str] = set()
        self.shadows: dict[str, Shadow] = {}


class RealLangGraph:
    sees_all = False

    def __init__(self, entry: Any, thread: str, records: Records, *, root: Path, store: dict[str, Any]) -> None:
        self._entry, self._thread, self._records, self._root = entry, thread, records, root
        self._types, self._current = import_module("langgraph.types"), import_module("langgraph.config")
        self._saver = import_module("langgraph.checkpoint.memory").InMemorySaver()
        self._index, self._store = store.get("index"), None
        self._contexts, self._settings = AsyncExitStack(), RunSettings()
        self._scopes: dict[tuple[str, ...], _Scope] = {(): _Scope()}
        self._asked: dict[str, dict[str, Asked]] = {}
        self._errors: set[str] = set()
        self._waiting: list[Item] = []

    def put(self, items: Sequence[Item]) -> None:
        self._waiting += items

    def run(
        self, settings: RunSettings, input: Sequence[Tree], answers: dict[str, Tree], watch: Watch
    ) -> Failure | None:
        resume = self._types.Command(resume=revived(answers)) if answers else None
        given = revived(input[0]) if input else resume
        for asked in self._asked.values():
            asked.update({id: asked[id]._replace(answer=[answers[id]]) for id in answers.keys() & asked.keys()})
        return self._attempt(lambda: self._stream(self._graph_for(settings), given, watch))

    def edit(
        self, settings: RunSettings, values: Tree, as_node: str | None, inside: Step | None, watch: Watch
    ) -> Failure | None:
        def update() -> None:
            graph, typed = self._graph_for(settings), revived(values)
            if not as_node:
                reduced = [key for key in typed if hasattr(graph.channels.get(key), "operator")]
                typed |= {key: self._types.Overwrite(typed[key]) for key in reduced}
            state = graph.get_state(graph.update_state(self._config, typed.get(ROOT, typed), as_node))
            tasks = [{"id": task.id, "name": task.name} for task in state.tasks]
            self._take((), {**state._asdict(), "tasks": tasks}, watch)

        return self._attempt(update)

    def halt(self, failure: Failure | None) -> Step | None:
        return self._halt_of((), failure.message if failure else "") if self._scopes[()].steps else None

    def _attempt(self, act: Callable[[], None]) -> Failure | None:
        self._errors.clear()
        try:
            with routed_to(self._lend):
                act()
        except BaseException as error:
            return describe_failure(error, self._root)
        return None

    def _graph_for(self, settings: RunSettings) -> Any:
        self._settings, self._config = settings, config_for(self._thread, settings)
        runtime = ServerRuntime("threads.create_run", self._store, settings.context or None)
        graph = drive(building(self._entry, self._config, self._contexts, waiting_for, runtime))
        graph = graph if hasattr(graph, "stream") else graph.compile()
        if self._store is None:
            index = getattr(graph.store, "index_config", None) or self._index
            self._store = import_module("langgraph.store.memory").InMemoryStore(index=index)
            for item in graph.store.search((), limit=2**31) if graph.store is not None else ():
                self._store.put(item.namespace, item.key, item.value, index=False)
        while self._waiting:
            (*namespace, key), value, _, _ = self._waiting.pop(0)
            if value is None:
                self._store.delete(tuple(namespace), key)
            else:
                self._store.put(tuple(namespace), key, revived(value), index=False)
        return graph.copy({"checkpointer": self._saver, "store": self._store})

    def _stream(self, graph: Any, input: Any, watch: Watch) -> None:
        context = context_of(graph, self._settings)
        options = {"stream_mode": ["checkpoints", "tasks"], "subgraphs": True, "durability": "sync", "context": context}

        async def awaited() -> None:
            async with aclosing(graph.astream(input, self._config, **options)) as chunks:
                async for chunk in chunks:
                    if not self._hear(watch, *chunk):
                        return

        if _is_async(graph):
            wait_for(awaited())
        else:
            with closing(graph.stream(input, self._config, **options)) as chunks:
                all(self._hear(watch, *chunk) for chunk in chunks)

    def _hear(self, watch: Watch, ns: tuple[str, ...], mode: str, event: dict[str, Any]) -> bool:
        if mode == "checkpoints":
            return self._take(ns, event, watch)
        if event.get("error"):
            self._errors.add(event["id"])
        for each in event.get("interrupts", ()):
            # All the questions of one task have the same id.
            asked = self._asked.setdefault(event["id"], {})
            if (earlier := asked.pop(each["id"], None)) and earlier.answer:
                asked[f"{each['id']} {len(asked)}"] = earlier
            asked[each["id"]] = Asked(encode(each["value"], describes=True), (), each["id"])
        return True

    def _take(self, ns: tuple[str, ...], checkpoint: dict[str, Any], watch: Watch) -> bool:
        scope, id = self._scopes.setdefault(ns, _Scope()), checkpoint["config"][CONF]["checkpoint_id"]
        kind = _KINDS.get(checkpoint["metadata"]["source"])
        if id in scope.seen:
            return True
        live = checkpoint["values"]
        if type(live) is not dict:
            live = {} if live is None else {ROOT: live}
        values = {key: scope.shadows.setdefault(key, Shadow(True)).follow(value) for key, value in live.items()}
        tasks = self._tasks_of(ns, "") if kind == "step" else []
        before, scope.due = scope.due, [(task["id"], task["name"]) for task in checkpoint["tasks"]]
        scope.seen.add(id)
        if kind != "step":
            # An edit gives the pending tasks new ids. Their questions are asked again, where ours stay open.
            self._asked = {task: asked for task, asked in self._asked.items() if task not in dict(before)}
        if kind is None:
            return True
        scope.steps.append(step := Step(kind, values, tasks, next=[name for _, name in scope.due]))
        return bool(ns) or watch.took(step)

    def _tasks_of(self, ns: tuple[str, ...], error: str) -> list[Task]:
        tasks = []
        for id, name in self._scopes[ns].due:
            called = (*ns, f"{name}:{id}")
            inner = [
                each
                for each in self._scopes
                if each[: len(called)] == called and ":" not in "".join(each[len(called) :])
            ]
            halts = [self._halt_of(each, error) if self._scopes[each].due else None for each in inner]
            subgraphs = [
                [*self._scopes[each].steps, *filter(None, [halt])] for each, halt in zip(inner, halts, strict=True)
            ]
            asked = list(self._asked.get(id, {}).values())
            tasks.append(Task(name, asked=asked, error=error if id in self._errors else "", subgraphs=subgraphs))
        return tasks

    def _halt_of(self, ns: tuple[str, ...], error: str) -> Step:
        tasks = self._tasks_of(ns, error)
        if error and tasks and not ns and not any(task.error for task in tasks):
            tasks[0] = replace(tasks[0], error=error)
        return Step("halt", self._scopes[ns].steps[-1].values, tasks)

    def _lend(self, request: Request) -> Reuse:
        found = self._records.lend(request, seat=self._seat(), use=self._repeat_effects)
        if isinstance(found, Miss):
            raise Refused(found.describe(request))
        return Reuse(found)

    def _seat(self) -> str:
        """As the recorder words it. A task knows its own place, and the checkpoints have told of those around it."""
        try:
            metadata = self._current.get_config()["metadata"]
            places, ns = [metadata["langgraph_path"][1]], tuple(metadata["langgraph_checkpoint_ns"].split("|"))
        except (LookupError, RuntimeError):
            return ""
        for depth in reversed(range(len(ns) - 1)):
            name, _, task = ns[depth].partition(":")
            same = [id for id, node in self._scopes.get(ns[:depth], _Scope()).due if node == name]
            places.append(same.index(task) if len(same) > 1 and task in same else name)
        return " ".join(map(str, places))

    def _repeat_effects(self, record: Record, response: Response) -> None:
        for tree in response.effects:
            kind, *values = revived(tree)
            if kind == "put":
                op, store = values[0], self._current.get_store()
                store.batch([import_module("langgraph.store.base").PutOp(op.namespace, op.key, op.value, False)])
            elif kind == "ask" and [stored(self._types.interrupt(values[0]))] != tree[3]:
                raise UnusableRecord("Its question was given another answer.")
            elif kind in ("push", "ask inside"):
                raise UnusableRecord("It has dealings with the graph that cannot be repeated under LangGraph.")


def _is_async(graph: Any) -> bool:
    """Whether a node or a router has only an async form."""
    branches = getattr(getattr(graph, "builder", None), "branches", {})
    actions = [node.bound for node in graph.nodes.values()]
    actions += [branch.path for each in branches.values() for branch in each.values()]
    is_own = any(getattr(each, "afunc", None) and not getattr(each, "func", None) for each in actions)
    return is_own or any(_is_async(inner) for _, inner in graph.get_subgraphs())
