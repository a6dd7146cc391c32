"""What a person can ask of a graph. `__start__` and `__end__` are legal ends of an edge.

`planning.plan_edits` turns a sequence of these into one change of the source, each edit seeing the graph that
the one before it left. `foresee.foreseen` gives the graph that will result. A branch is known by its source,
target and label, as its `EdgeShape` has them.
"""

from dataclasses import dataclass

from studio.source.edits.clipboard import Clip


@dataclass(frozen=True)
class AddNode:
    """Adds a node from the palette, with its code. `template` is a key in `templates.NODE_TEMPLATES`."""

    name: str
    template: str = "function"


@dataclass(frozen=True)
class DuplicateNode:
    """Adds a copy of a node, its function and its options, under the first free name like its own."""

    name: str


@dataclass(frozen=True)
class RenameNode:
    """Renames a node wherever the graph's code names it. Its function keeps its name."""

    name: str
    new_name: str


@dataclass(frozen=True)
class RemoveNode:
    """Removes a node and its edges; on request also its function, and the imports that only it used."""

    name: str
    with_function: bool = False


@dataclass(frozen=True)
class AddEdge:
    """Adds a fixed edge."""

    source: str
    target: str


@dataclass(frozen=True)
class RemoveEdge:
    """Removes every edge, of any kind, from the source to the target; on request, spares the conditional ones."""

    source: str
    target: str
    fixed_only: bool = False


@dataclass(frozen=True)
class ReconnectEdge:
    """Moves an end of an edge of any kind. Moving the source of a branch moves its whole router."""

    source: str
    target: str
    new_source: str
    new_target: str


@dataclass(frozen=True)
class InsertNode:
    """Leads an edge through a node that exists, or that an earlier `AddNode` adds."""

    name: str
    source: str
    target: str


@dataclass(frozen=True)
class MakeJoin:
    """Has the target wait for all the sources, in place of any fixed edges from them."""

    sources: tuple[str, ...]
    target: str


@dataclass(frozen=True)
class SplitJoin:
    """Turns the join into a target back into one fixed edge from each source."""

    target: str


@dataclass(frozen=True)
class AddRouter:
    """Writes a typed router that chooses among the targets, in place of any fixed edges to them."""

    source: str
    targets: tuple[str, ...]


@dataclass(frozen=True)
class RemoveRouter:
    """Removes a node's routers with all their branches. Their functions stay."""

    source: str


@dataclass(frozen=True)
class AddBranch:
    """Lets the source's router go to one more target, on the answer `label` or else the target's name."""

    source: str
    target: str
    label: str | None = None


@dataclass(frozen=True)
class RelabelBranch:
    """Changes the answer that leads along a branch, in the path map and in the router."""

    source: str
    target: str
    label: str | None
    new_label: str | None


@dataclass(frozen=True)
class RetargetBranch:
    """Has one branch lead somewhere else."""

    source: str
    target: str
    label: str | None
    new_target: str


@dataclass(frozen=True)
class RemoveBranch:
    """Removes one branch and the code that chooses it. The router goes with its last branch."""

    source: str
    target: str
    label: str | None = None


@dataclass(frozen=True)
class SetEntryPoint:
    """Makes a node the only way into the graph."""

    target: str


@dataclass(frozen=True)
class SetConditionalEntry:
    """Makes a new router, which chooses among the targets, the only way into the graph."""

    targets: tuple[str, ...]


@dataclass(frozen=True)
class SetRetry:
    """Sets how often a node is tried in all; `None` removes its retry policy."""

    name: str
    attempts: int | None


@dataclass(frozen=True)
class SetCache:
    """Turns a node's cache on or off. With no `seconds`, results are kept for good."""

    name: str
    cached: bool
    seconds: int | None = None


@dataclass(frozen=True)
class SetDefer:
    """Sets whether a node waits until nothing else is left to run."""

    name: str
    deferred: bool


@dataclass(frozen=True)
class Paste:
    """Adds what `copying.copy_nodes` took from any graph. `pasted_names` says what the nodes will be called."""

    clip: Clip


@dataclass(frozen=True)
class AddKey:
    """Adds a key to the state. `type` and `default` are Python; `reducer` is as for `SetReducer`."""

    name: str
    type: str = "str"
    reducer: str | None = None
    default: str | None = None


@dataclass(frozen=True)
class RenameKey:
    """Renames a key in the state, and where this graph's nodes and routers read and write it."""

    name: str
    new_name: str


@dataclass(frozen=True)
class RetypeKey:
    """Changes a key's type, and keeps its reducer."""

    name: str
    type: str


@dataclass(frozen=True)
class SetReducer:
    """Gives a key one of `state.REDUCERS`, a function of the state's file, or no reducer."""

    name: str
    reducer: str | None


@dataclass(frozen=True)
class RemoveKey:
    """Removes a key that no node or router of this graph reads, and the updates that they return for it."""

    name: str


NodeEdit = AddNode | DuplicateNode | RenameNode | RemoveNode | Paste
EdgeEdit = AddEdge | RemoveEdge | ReconnectEdge | InsertNode | MakeJoin | SplitJoin | SetEntryPoint
RouterEdit = AddRouter | RemoveRouter | AddBranch | RelabelBranch | RetargetBranch | RemoveBranch | SetConditionalEntry
OptionEdit = SetRetry | SetCache | SetDefer
KeyEdit = AddKey | RenameKey | RetypeKey | SetReducer | RemoveKey
Edit = NodeEdit | EdgeEdit | RouterEdit | OptionEdit | KeyEdit
