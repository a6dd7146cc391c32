"""Writes the nodes of the palette, and new routers, from their templates."""

import ast
import re
from collections.abc import Sequence
from itertools import takewhile
from string import Template

from engine.constants import END
from studio.source.edits import AddKey, AddNode, AddRouter
from studio.source.edits.templates import IMPORTS, NODE_TEMPLATES, SUBGRAPH_STEP, StateKind, template_code, worker_of
from studio.source.reading.state import StateSchema
from studio.source.splicing.erasing import erase_calls
from studio.source.syntax.document import SourceError, last_line
from studio.source.syntax.names import Names
from studio.source.syntax.resolver import project_of
from studio.source.writing.call_writer import CallWriter
from studio.source.writing.edges.cutting import Cut, cut_fixed_edges
from studio.source.writing.function_site import FunctionSite
from studio.source.writing.keys.editing import add_key
from studio.source.writing.keys.fields import is_docstring
from studio.source.writing.workbench import Workbench

_MODEL_MAKER = re.compile(r"(Azure)?Chat(?!Prompt|Message)[A-Z]\w*|\w+_chat_model|real_model_or")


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

    if template.key == "model_call" and not _model_of(work) and _has_template_model(work):
        _make_model(work)

    calls = CallWriter(work)
    site = FunctionSite(work, calls.node_site, top_level_after=0 if template.key in ("tools", "subgraph") else None)
    filler = _Filler(work, site, state, kind)
    function, string = site.claim(name), work.home.style.string
    values = {"function": function, "key": string(key)}
    match template.key:
        case "model_call" if model := _model_of(work):
            filler.write("model_call_live", **values, model=model)
        case "tools":
            filler.write("tools", **values, tool=site.claim("count_words"))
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
    _write_router(work, calls, _Filler(work, site, state, "keyed"), edit.source, edit.targets)
    erase_calls(work.home.draft, cut_fixed_edges(work, Cut(edges={(edit.source, each) for each in edit.targets})))


def _write_router(work: Workbench, calls: CallWriter, filler: "_Filler", source: str, targets: Sequence[str]) -> None:
    string = work.home.style.string
    function = filler.site.claim(f"route_{source}")
    # Until it is given a condition, the router should not send a run round in circles.
    first = END if END in targets else next((each for each in targets if each != source), source)
    filler.write("router", function=function, targets=", ".join(map(string, targets)), first=string(first))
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
    return (
        "messages" if any(key.name == "messages" and key.reducer == "add_messages" for key in state.keys) else "keyed"
    )


def _model_of(work: Workbench) -> str | None:
    """The first chat model that the file keeps in a variable at its top level, where any function can call it."""
    for statement in work.home.document.tree.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                if _makes_model(work.builder.names, statement.value):
                    return name
    return None


def _has_template_model(work: Workbench) -> bool:
    """Whether the project still has the two modules that a new one starts with."""
    folder = work.home.document.path.parent
    wanted = {folder / "model.py": b"\ndef real_model_or(", folder / "script.py": b"\ndef script("}
    is_importable = project_of(work.home.document.path)[:1] == [folder]
    return is_importable and all(file.is_file() and code in file.read_bytes() for file, code in wanted.items())


def _make_model(work: Workbench) -> None:
    page, document = work.home, work.home.document
    maker, script = page.imports.require("model", "real_model_or"), page.imports.require("script", "script")
    above = takewhile(
        lambda each: is_docstring(each) or isinstance(each, ast.Import | ast.ImportFrom), document.tree.body
    )
    line = max(map(last_line, above), default=0) + 1
    page.draft.insert_lines(line, ["", f"{page.style.claim('model')} = {maker}({script})"])
    work.settle()


def _makes_model(names: Names, value: ast.expr | None) -> bool:
    match value:
        case ast.Call(func=ast.Attribute(value=model, attr="bind_tools")):
            return _makes_model(names, model)
        case ast.Call(func=maker):
            return bool(_MODEL_MAKER.fullmatch(names.title(maker) or ""))
    return False
