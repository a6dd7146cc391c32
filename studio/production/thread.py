"""A whole thread of LangGraph's, made sense of with the shape of the project's graph."""

from collections.abc import Collection, Iterator, Mapping

from engine.checkpoint.differences import difference
from engine.checkpoint.records import Checkpoint, Result, Route, Tree, created_at
from engine.constants import START
from engine.foreign.layout import CALLER, INTERRUPT, JOIN, MARKS, Stored, is_key
from engine.foreign.translation import Translation
from engine.secret_names import SECRET_NAME
from engine.worker.protocol.shape import GraphShape
from studio.production.deltas import merged_messages
from studio.production.unpacking import Unpacker

_KINDS = {"fixed": "edge", "router": "router", "goto": "goto"}


class ProductionThread(Translation):
    def __init__(self, found: Mapping[tuple[str, str], Stored], shape: GraphShape, unpacker: Unpacker) -> None:
        self._found, self._shape, self._unpacker = found, shape, unpacker
        self._latest = {stored.ns: stored for stored in found.values()}
        self._joins: dict[str, set[str]] = {}
        self._remembered: dict[str, dict[str, str]] = {}
        """For each checkpoint: how far its step took each subgraph that has its own memory."""
        self.merged_keys: set[str] = set()
        """Those whose values were worked out here, without their reducers."""
        self._deltas: set[tuple[str, str]] = set()
        for stored in found.values():
            self._joins.setdefault(stored.ns, set()).update(name for name in stored.versions if name.startswith(JOIN))
            self._deltas.update((stored.ns, key) for key in stored.metadata.get("counters_since_delta_snapshot") or ())
            for outer in (stored.metadata.get("parents") or {}).values() if ":" not in stored.ns else ():
                self._remembered.setdefault(outer, {})[stored.ns] = stored.id

    def stored(self, ns: str, checkpoint: str | None) -> Stored | None:
        return self._found.get((ns, checkpoint)) if checkpoint else self._latest.get(ns)

    def entry(self, ns: str) -> str:
        shape = self._shape_at(ns)
        is_entrypoint = (
            shape
            and len(shape.nodes) == 1
            and not any(name.startswith("branch:") for name in self._latest[ns].versions)
        )
        return shape.nodes[0].id if shape and is_entrypoint else START

    def joins(self, ns: str) -> Collection[str]:
        return sorted(self._joins[ns])

    def described(self, ns: str, route: Route) -> Route | None:
        shape = self._shape_at(ns) or GraphShape()
        for edge in shape.edges:
            if (
                (edge.source, edge.target) == route[:2]
                and edge.kind in _KINDS
                and (edge.conditional or not route.payload)
            ):
                label = edge.label or edge.target if edge.kind == "router" and not route.payload else None
                return route._replace(kind=_KINDS[edge.kind], label=label)
        has_router = any(router.source == route.source for router in shape.routers)
        return route._replace(kind="router") if has_router else None

    def steps(self) -> Iterator[tuple[Stored, Checkpoint, dict[str, Tree]]]:
        """Each checkpoint as history stores it, with its values, oldest first."""
        made: dict[str, tuple[Checkpoint, dict[str, Tree]]] = {}
        for stored in self._found.values():
            parent = self.parent_of(stored)
            before, old = made[parent.id] if parent else (None, {})
            values, checkpoint = self._values(stored, parent, old), self.checkpoint(stored)
            memory = dict(before.memory) if before else {}
            if outer := made.get(next(reversed([*checkpoint.parents.values()]), "")):
                memory = {**outer[0].memory, **memory}
            if parent and checkpoint.source in ("loop", "input"):
                memory.update(self._remembered.get(parent.id, {}))
            took = _duration(checkpoint, stored, parent)
            checkpoint = checkpoint._replace(
                parent=parent.id if parent else None,
                results=[_against(result, values)._replace(microseconds=took) for result in checkpoint.results],
                memory=memory,
                metadata={key: each for key, each in checkpoint.metadata.items() if not SECRET_NAME.search(key)},
            )
            made[stored.id] = checkpoint, values
            yield stored, checkpoint, values

    def remembered_in(self, checkpoint: str) -> dict[str, str]:
        return self._remembered.get(checkpoint, {})

    def _values(self, stored: Stored, parent: Stored | None, old: dict[str, Tree]) -> dict[str, Tree]:
        values = {key: tree for key, tree in stored.channels.items() if is_key(key)}
        for key in stored.versions:
            if (stored.ns, key) in self._deltas and key not in values:
                has_changed = parent and stored.versions[key] != parent.versions.get(key)
                writes = [tree for _, name, tree in parent.writes if name == key] if parent and has_changed else []
                merged = merged_messages(old.get(key, []), writes) if writes else old.get(key, [])
                unknown = f"the key {key!r} between the snapshots of its DeltaChannel"
                values[key] = self._unpacker.described(unknown) if merged is None else merged
                if writes and merged is not None:
                    self.merged_keys.add(key)
        if stored is self._latest[stored.ns]:
            for task, key, _ in stored.writes:
                if task == CALLER and is_key(key):
                    self._unpacker.left_out.add(f"a Command's update to {key!r}, in the step that is not finished")
        return values

    def _shape_at(self, ns: str) -> GraphShape | None:
        path = tuple(part.partition(":")[0] for part in ns.split("|") if part and not part.isdigit())
        if not path:
            return self._shape
        node = self._shape.node_at(path)
        return node.subgraph if node else None


def _duration(checkpoint: Checkpoint, stored: Stored, parent: Stored | None) -> int:
    """LangGraph keeps no timings. A lone task took as long as its step, unless that stopped on the way."""
    if not parent or checkpoint.source != "loop" or len(checkpoint.results) != 1:
        return 0
    # A run that is resumed, as at a breakpoint, notes the versions that it found.
    was_resumed = stored.seen.get(INTERRUPT) != parent.seen.get(INTERRUPT)
    has_stopped = was_resumed or any(channel in MARKS for _, channel, _ in parent.writes)
    return 0 if has_stopped else round((created_at(checkpoint.id) - created_at(parent.id)) * 1e6)


def _against(result: Result, values: dict[str, Tree]) -> Result:
    """A write mostly repeats its key's new value, so it is stored as a patch against that."""
    writes = [(key, difference(values[key], patch[1]) if key in values else patch) for key, patch in result.writes]
    return result._replace(writes=writes)
