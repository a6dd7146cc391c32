"""One graph, indexed by how control passes from node to node."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from engine.constants import END, START
from engine.worker.protocol.shape import EdgeShape, GraphShape, NodePath, NodeShape, Place, RouterShape
from studio.analysis.findings import Finding, Fix, Kind
from studio.source.reading.answer_tracing import Answer, AnswerReader
from studio.source.reading.node_functions import gotos
from studio.source.syntax.document import is_library, is_users_graph


@dataclass(frozen=True, eq=False)
class Join:
    sources: frozenset[str]
    target: str


@dataclass(frozen=True)
class Choice:
    """A decision that is taken when a node has run: that of one of its routers, or its own `goto`."""

    owner: RouterShape | NodeShape
    answers: list[Answer]
    path_map: dict[str, str]
    """The targets that are declared, by the answer that leads to each."""
    can_decline: bool
    """Whether it can choose nothing, or cannot be read well enough to tell."""

    def target_of(self, answer: Answer) -> str | None:
        return self.path_map.get(answer.name or "") if answer.way == "return" and self.path_map else answer.name

    @property
    def targets(self) -> set[str]:
        return {*self.path_map.values(), *filter(None, map(self.target_of, self.answers))}


@dataclass
class Exits:
    fixed: dict[str, EdgeShape] = field(default_factory=dict)
    joins: list[Join] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)


class Flow:
    def __init__(self, shape: GraphShape, reader: AnswerReader, path: NodePath) -> None:
        self.shape, self.reader = shape, reader
        self._path = path
        self.nodes = {node.id: node for node in shape.nodes}
        self.exits: dict[str, Exits] = defaultdict(Exits)

        joined: dict[tuple[str, Place | None], set[str]] = defaultdict(set)
        declared: dict[tuple[str, str, Place | None], dict[str, str]] = defaultdict(dict)
        for edge in shape.edges:
            if edge.kind == "fixed":
                self.exits[edge.source].fixed[edge.target] = edge
            elif edge.kind == "join":
                joined[edge.target, edge.declared_at].add(edge.source)
            elif not edge.inferred:
                answer = edge.label if edge.kind == "router" and edge.label is not None else edge.target
                declared[edge.source, edge.kind, edge.declared_at][answer] = edge.target
        for (target, _), sources in joined.items():
            join = Join(frozenset(sources), target)
            for source in sources:
                self.exits[source].joins.append(join)
        for router in shape.routers:
            path_map = declared[router.source, "router", router.declared_at]
            self.exits[router.source].choices.append(self._router_choice(router, path_map))
        for node in shape.nodes:
            answers, ends = list(gotos(node, reader)), declared[node.id, "goto", node.declared_at]
            if answers or ends:
                self.exits[node.id].choices.append(Choice(node, answers, ends, not self.always_jumps(node)))

    @cached_property
    def reachable(self) -> dict[str, None]:
        """In the order in which a run can first come to them."""
        reached = {START: None}
        queue = [START]
        for name in queue:
            if self._can_go_anywhere(name):
                return {**reached, **dict.fromkeys(self.nodes)}
            exits = self.exits[name]
            complete = (join.target for join in exits.joins if join.sources <= reached.keys())
            chosen = (target for choice in exits.choices for target in sorted(choice.targets))
            for target in (*exits.fixed, *complete, *chosen):
                if target not in reached and target in self.nodes:
                    reached[target] = None
                    queue.append(target)
        return reached

    def always_jumps(self, node: NodeShape) -> bool:
        reading = self.reader.read(node.defined_at)
        if reading is None or reading.can_be_silent:
            return False
        return all(answer.name is not None and answer.way in ("goto", "send") for answer in reading.answers)

    def finding(self, kind: Kind, node: str, message: str, place: Place | None, fix: Fix | None = None) -> Finding:
        """Falls back on the line that adds the node where the place is not one that the user can change."""
        if place is None or is_library(place):
            place = self.nodes[node].declared_at if node in self.nodes else self.shape.declared_at
        return Finding(kind, message, (*self._path, node if node in self.nodes else START), place, fix)

    def _router_choice(self, router: RouterShape, path_map: dict[str, str]) -> Choice:
        reading = self.reader.read(router.defined_at)
        answers = reading.answers if reading else []
        is_computed = any(answer.name is None for answer in answers)
        if is_computed and not path_map:
            answers = [*answers, *self.reader.hints(router.defined_at)]
        can_decline = reading is None or reading.can_be_silent or (is_computed and not path_map)
        return Choice(router, answers, path_map, can_decline)

    def _can_go_anywhere(self, name: str) -> bool:
        exits = self.exits[name]
        if any(not choice.owner.targets_known for choice in exits.choices):
            return True
        if name == START or exits.fixed or exits.joins or exits.choices:
            return False
        # Code that cannot be read, and that has no other way on, is likely to hand over with a `goto`.
        node = self.nodes[name]
        if node.subgraph:
            return not is_users_graph(node.subgraph)
        return node.kind != "tools" and self.reader.read(node.defined_at) is None


def spoken(name: str) -> str:
    return {START: "START", END: "END"}.get(name, repr(name))


def listed(names: Iterable[str], most: int = 5) -> str:
    words = [spoken(name) for name in names]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
