"""`stepgraph edit`."""

from collections.abc import Callable

from studio.cli.shapes import shape_of
from studio.cli.terminal import say
from studio.errors import WrongCall
from studio.project.project import Project
from studio.source.edits import AddEdge, AddNode, Edit, RemoveEdge, RemoveNode, RenameNode
from studio.source.planning import plan_edits
from studio.source.syntax.names import TERMINALS
from studio.text.intent_log import apply_atomically

_EDITS: dict[str, tuple[Callable[..., Edit], str]] = {
    "add-node": (AddNode, "NAME"),
    "remove-node": (RemoveNode, "NAME"),
    "rename-node": (RenameNode, "OLD NEW"),
    "add-edge": (AddEdge, "SOURCE TARGET"),
    "remove-edge": (RemoveEdge, "SOURCE TARGET"),
}


def edit_project(project: Project, graph: str | None, verb: str, names: list[str], *, only_show: bool) -> None:
    if verb not in _EDITS:
        raise WrongCall(f"There is no edit named {verb!r}. Choose from: {', '.join(_EDITS)}.")
    make_edit, usage = _EDITS[verb]
    if len(names) != len(usage.split()):
        raise WrongCall(f"Write it as: stepgraph edit PROJECT {verb} {usage}")
    shape, _ = shape_of(project, graph)
    # A node that really is called START or END wins. The terminals can still be had by their long names.
    nodes = (name if shape.node_at((name,)) else TERMINALS.get(name, name) for name in names)
    change = plan_edits(shape, [make_edit(*nodes)])
    if only_show:
        print(change.diff(project.root), end="")
    else:
        apply_atomically(change)
        say(f"{change.description}: changed {', '.join(project.shown_path(str(f.path)) for f in change.files)}")
