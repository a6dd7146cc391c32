"""Recognises a router that leads to tools, and gives those tools to the model that is to call them."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from studio.source.syntax.code import Code
from studio.source.syntax.document import Definition
from studio.source.writing.nodes.chat_model import is_new_model
from studio.source.writing.workbench import Workbench


@dataclass(frozen=True)
class WayToTools:
    target: str
    """The node that runs the tools, or one just before it, such as an approval."""
    tool_node: Code
    """The `ToolNode(...)` call."""


def way_to_tools(work: Workbench, source: str, targets: Sequence[str]) -> WayToTools | None:
    """Nothing unless just one of several targets leads to tools, since only then is the condition plain."""
    found = []
    for target in (each for each in targets if each != source):
        following = (edge.target for edge in work.shape.edges if edge.source == target and not edge.conditional)
        if tool_node := next(filter(None, (_tool_node_of(work, name) for name in (target, *following))), None):
            found.append(WayToTools(target, tool_node))
    return found[0] if len(found) == 1 < len(targets) else None


def bind_tools(work: Workbench, node: str, tool_node: Code) -> None:
    """Only where the node itself invokes a model that has no tools yet, and can see the list of them."""
    function, tools = _function_of(work, node), tool_node.argument(0, "tools")
    if not (function and tools and function.document is tools.document is work.home.document):
        return
    if not all(_is_global_in(function, each) for each in tools.items() or [tools]):
        return
    document = function.document
    for part in function.members():
        match part:
            case ast.Attribute(value=ast.Name() as model, attr="invoke" | "ainvoke"):
                if is_new_model(function.names, function.names.definition(model)):
                    end = document.end(model)
                    work.home.draft.replace(end, end, f".bind_tools({ast.unparse(tools.syntax)})")


def _tool_node_of(work: Workbench, name: str) -> Code | None:
    """Whether it is the node itself, or is made in the node's function."""
    parts = [work.resolver.product(action)] if (action := _action_of(work, name)) else []
    parts += [each.at(member) for each in parts if isinstance(each.syntax, Definition) for member in each.members()]
    return next((each for each in parts if each.callee == "ToolNode"), None)


def _function_of(work: Workbench, name: str) -> Code | None:
    action = _action_of(work, name)
    return work.resolver.resolve(action) if action else None


def _action_of(work: Workbench, name: str) -> Code | None:
    """What `add_node` is given. A node that this very change has added has no other place yet."""
    given = next((call.function for call in work.builder.calls if call.node == name), None)
    return Code(work.builder.names, given) if given else None


def _is_global_in(function: Code, variable: Code) -> bool:
    """Whether it is a name from the top of the file, which means the same in the function."""
    if not isinstance(name := variable.syntax, ast.Name):
        return False
    document, names = function.document, function.names
    around = (each for each in (function.syntax, *document.ancestors(function.syntax)) if isinstance(each, Definition))
    is_hidden = any(names.bound_in(scope, name.id) for scope in around)
    return not is_hidden and {document.scopes[each] for each in names.binders(name)} == {document.tree}
