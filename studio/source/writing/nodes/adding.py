"""Writes the nodes of the palette, and new routers, from their templates."""

import re
from collections.abc import Sequence
from string import Template

from engine.constants import END
from studio.source.edits import AddKey, AddNode, AddRouter
from studio.source.edits.templates import IMPORTS, NODE_TEMPLATES, SUBGRAPH_STEP, StateKind, template_code, worker_of
from studio.source.reading.state import StateSchema
from studio.source.splicing.erasing import erase_calls
from studio.source.syntax.document import SourceError
from studio.source.writing.call_writer import CallWriter
from studio.source.writing.edges.cutting import Cut, cut_fixed_edges
from studio.source.writing.function_site import FunctionSite
from studio.source.writing.keys.editing import add_key
from studio.source.writing.nodes.chat_model import chat_model
from studio.source.writing.nodes.tool_loop import bind_tools, way_to_tools
from studio.source.writing.workbench import Workbench


def add_node(work: Workbench, edit: AddNode) -> None:
    name, template = edit.name, next(each for each in NODE_TEMPLATES if each.key == edit.template)
    state = work.schema.describe()
    kind = _kind_of(work, state)
    key = template.writes or ""
    if key and kind == "keyed":
        taken = {each.name for each in state.keys}
        key = next(each for each in (key, *(f"{key}_{n}" for n in range(2, len(taken) + 2))) if each not in taken)
        if not state.lock:
            add_key(work, AddKey(key))
            work.settle()

    model = chat_model(work) if template.key == "model_call" else None
    calls = CallWriter(work)
    site = FunctionSite(work, calls.node_site, top_level_after=0 if template.key in ("tools", "subgraph") else None)
    filler = _Filler(work, site, state, kind)
    function, string = site.claim(name), work.home.style.string
    values = {"function": function, "key": string(key)}
    match template.key:
        case "model_call" if model:
            filler.write("model_call_live", **values, model=model)
        case "tools":
            filler.write("tools", **values, tool=site.claim("count_words"), tools=site.claim("TOOLS"))
        case "subgraph":
            stem = "".join(word.capitalize() for word in function.split("_"))
            parts = {"schema": f"{stem}State", "step": f"{function}_step", "builder": f"{function}_builder"}
            values |= {part: site.claim(wish) for part, wish in parts.items()}
            filler.write("subgraph", **values, node=string(SUBGRAPH_STEP))
        case "fan_out":
            worker, router = site.claim(worker_of(name)), site.claim(f"send_{name}_items")
            filler.write("fan_out", **values, worker=worker, router=router, node=string(worker_of(name)))
        case "router":
            filler.write("function", **values)
        case _:
            filler.write(template.key, **values)
    calls.add_node(name, site.reference(function), is_function=template.key != "subgraph")
    if template.key == "fan_out":
        calls.add_node(worker_of(name), site.reference(worker), is_function=True)
        calls.add_router(name, site.reference(router), [(string(worker_of(name)), worker_of(name))], listed=True)
    elif template.key == "router":
        _write_router(work, calls, filler, name, [END])


def add_router(work: Workbench, edit: AddRouter) -> None:
    calls = CallWriter(work)
    state = work.schema.describe()
    site = FunctionSite(work, calls.router_site([edit.source, *edit.targets]))
    way = way_to_tools(work, edit.source, edit.targets) if _has_chat(state) else None
    filler = _Filler(work, site, state, "messages" if way else "keyed")
    _write_router(work, calls, filler, edit.source, edit.targets, way.target if way else None)
    if way:
        bind_tools(work, edit.source, way.tool_node)
    erase_calls(work.home.draft, cut_fixed_edges(work, Cut(edges={(edit.source, each) for each in edit.targets})))


def _write_router(
    work: Workbench,
    calls: CallWriter,
    filler: "_Filler",
    source: str,
    targets: Sequence[str],
    on_calls: str | None = None,
) -> None:
    """`on_calls` is the target to take when the last message calls tools."""
    string = work.home.style.string
    function = filler.site.claim(f"route_{source}")
    # Until it is given a condition, the router should not send a run round in circles.
    first = END if END in targets else next((each for each in targets if each not in (source, on_calls)), source)
    values = {"function": function, "targets": ", ".join(map(string, targets)), "first": string(first)}
    if on_calls:
        filler.write("tool_router", **values, on_calls=string(on_calls))
    else:
        filler.write("router", **values)
    routes = [(string(each), each) for each in targets]
    calls.add_router(source, filler.site.reference(function), routes, listed=calls.prefers_path_maps)


class _Filler:
    """Fills in a template with what suits the file and the state."""

    def __init__(self, work: Workbench, site: FunctionSite, state: StateSchema, kind: StateKind) -> None:
        self.site = site
        self._page = work.home
        self._kind = kind
        self._has_attributes = state.kind in ("dataclass", "pydantic")
        self._type = site.state_type() or ("dict" if state.kind == "plain" else "object")

    def write(self, template: str, **values: str) -> None:
        style, receiver = self._page.style, "self, " if self.site.is_method else ""
        text = re.sub(r'(?<!")"(?!")', style.quote, template_code(template, self._kind))
        code = Template(text.replace("    ", style.indent))
        for name in code.get_identifiers():
            if name in IMPORTS:
                values[name] = self._page.imports.require(IMPORTS[name], name, before=self.site.line)
        values["receiver"], values["parameters"] = receiver, f"{receiver}state: {self._type}"
        values["messages"] = "state.messages" if self._has_attributes else f"state[{style.string('messages')}]"
        self.site.write(*code.substitute(values).rstrip("\n").split("\n\n\n"))


def _kind_of(work: Workbench, state: StateSchema) -> StateKind:
    if state.name.partition("[")[0] in ("Annotated", "list", "List", "str", "int"):
        reason = "New nodes can be written only for a state that has keys. Add this one in the code."
        raise SourceError(work.shape.declared_at, reason)
    if state.kind == "plain":
        return "plain"
    return "messages" if _has_chat(state) else "keyed"


def _has_chat(state: StateSchema) -> bool:
    return any(key.name == "messages" and key.reducer == "add_messages" for key in state.keys)
