"""Copied nodes with all that they need, in a form fit for the clipboard.

Code is held as `string.Template` text, because its names may have to change where it is pasted. `${name_3}` stands
for `Clip.names[3]`, a name at the top of its file; `${node_0}` for the string `Clip.mentions[0]`, a node's name;
and `${state}` for the graph's state.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import count

from engine.worker.protocol.shape import GraphShape
from studio.errors import StepgraphError


@dataclass(frozen=True)
class ClipNode:
    name: str
    arguments: tuple[str, ...]
    """Those of its `add_node` call, after the name."""


@dataclass(frozen=True)
class ClipRouter:
    source: str
    function: str
    routes: tuple[tuple[str | None, str], ...]
    """Each answer, as code, and the node that it leads to. No answer is needed where the function names the copy."""


@dataclass(frozen=True)
class ClipDefinition:
    """A statement at the top level of the file."""

    name: str
    code: str
    is_own: bool
    """The function of a node or router is not shared with one already in the graph, so each can change alone."""


@dataclass(frozen=True)
class ClipImport:
    spelling: str
    module: str
    name: str | None
    """Nothing for `import module`."""


@dataclass(frozen=True)
class ClipKey:
    """A key of the state that the copied code reads or writes. `type` and `reducer` are as for `AddKey`."""

    name: str
    type: str
    reducer: str | None
    default: str | None


@dataclass(frozen=True)
class Clip:
    shape: GraphShape
    """The copied nodes, and the edges that leave them."""
    nodes: tuple[ClipNode, ...]
    joins: tuple[tuple[tuple[str, ...], str], ...]
    routers: tuple[ClipRouter, ...]
    definitions: tuple[ClipDefinition, ...]
    imports: tuple[ClipImport, ...]
    keys: tuple[ClipKey, ...]
    names: tuple[str, ...]
    mentions: tuple[str, ...]
    file: str
    indent: str
    home: str | None
    """The function that built the graph, if the nodes use `self` or its variables and so cannot leave it."""

    def to_text(self) -> str:
        # pydantic's own JSON refuses a name that holds a lone surrogate.
        return json.dumps(asdict(self))

    @staticmethod
    def from_text(text: str) -> "Clip":
        # Not at the top: once pydantic is half loaded, PySide6's import hook breaks the loading of the rest.
        from pydantic import TypeAdapter

        try:
            return TypeAdapter(Clip).validate_python(json.loads(text))
        except (ValueError, RecursionError) as error:
            raise StepgraphError("The clipboard holds no nodes. Select some, and copy them first.") from error


def pasted_names(shape: GraphShape, names: Iterable[str]) -> dict[str, str]:
    """What each copied node is called in this graph: its own name if that is free, else a numbered one."""
    present, wanted = {node.id for node in shape.nodes}, list(names)
    taken, pasted = present.union(wanted), {}
    for name in wanted:
        numbered = (f"{re.sub(r'_[0-9]+$', '', name)}_{number}" for number in count(2))
        pasted[name] = next(each for each in numbered if each not in taken) if name in present else name
        taken.add(pasted[name])
    return pasted
