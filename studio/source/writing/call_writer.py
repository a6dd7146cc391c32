"""Writes new builder calls beside their kind, in the manner of their neighbours.

Each new call goes after an anchor: the last call of its kind that is known to run once, and that comes after the
nodes that it names. With no anchor it follows `StateGraph(...)` itself.
"""

import ast
import re
from collections.abc import Iterable, Sequence

from engine.constants import END, START
from engine.worker.protocol.shape import EdgeShape, NodeShape, RouterShape
from studio.source.reading.builder import COMPUTED, CONDITIONAL
from studio.source.reading.call_finding import chained_calls
from studio.source.reading.calls import EDGE_METHODS, NODE_METHODS, PARAMETERS, ROUTER_METHODS, BuilderCall
from studio.source.syntax.document import SourceError, last_line
from studio.source.writing.workbench import Workbench

_KEYWORD = re.compile(r"\w+=|\*\*")
_LONGEST_ROW_OF_ROUTES = 72


class CallWriter:
    """Good for one step of the workbench."""

    def __init__(self, work: Workbench) -> None:
        self._builder = work.builder
        self._document = work.home.document
        self._draft = work.home.draft
        self._style = work.home.style
        self._imports = work.home.imports
        self._anchors = self._find_anchors()
        self._added: set[str] = set()

    @property
    def node_site(self) -> ast.Call:
        """The call after which a new node goes, and so where its function has to be within reach."""
        return self._syntax(self._last(NODE_METHODS))

    def router_site(self, ends: Iterable[str]) -> ast.Call:
        return self._syntax(self._edge_anchor(ends))

    @property
    def prefers_path_maps(self) -> bool:
        last = self._last(ROUTER_METHODS)
        return bool(last and last.path_map)

    def add_node(self, name: str, function: str, *options: str, is_function: bool) -> None:
        """Only a function can give its node its name, where the file does it that way."""
        if any(call.node == name for call in self._builder.calls):
            raise SourceError(self._builder.shape.declared_at, f"The code already adds a node named {name!r}.")
        self._added.add(name)
        anchor = self._last(NODE_METHODS)
        is_implicit = is_function and anchor and anchor.has_implicit_name and function.removeprefix("self.") == name
        self.insert(anchor, "add_node", [*([] if is_implicit else [self._style.string(name)]), function, *options])

    def add_edge(self, source: str, target: str, after: BuilderCall | None = None) -> None:
        anchor = self._edge_anchor([source, target], after)
        if source == START and target != END and self._last(("set_entry_point",)):
            self.insert(anchor, "set_entry_point", [self.spell(target, anchor)])
        elif target == END and source != START and self._last(("set_finish_point",)):
            self.insert(anchor, "set_finish_point", [self.spell(source, anchor)])
        else:
            self.insert(anchor, "add_edge", [self.spell(source, anchor), self.spell(target, anchor)])

    def add_join(self, sources: Sequence[str], target: str, after: BuilderCall | None = None) -> None:
        anchor = self._edge_anchor([*sources, target], after)
        self.insert(anchor, "add_edge", [self.spell_list(sources, anchor), self.spell(target, anchor)])

    def add_router(self, source: str, function: str, routes: Sequence[tuple[str, str]], *, listed: bool) -> None:
        """Each route is an answer, as code, and its target. They are written out only if `listed`."""
        anchor = self._edge_anchor([source, *(target for _, target in routes)])
        margin = self._document.indent(self._syntax(anchor).lineno)
        arguments = [function, self.spell_routes(routes, anchor).replace("\n", f"\n{margin}")] if listed else [function]
        if source == START and self._last(("set_entry_point", "set_conditional_entry_point")):
            self.insert(anchor, "set_conditional_entry_point", arguments)
        else:
            self.insert(anchor, "add_conditional_edges", [self.spell(source, anchor), *arguments])

    def spell_list(self, names: Iterable[str], anchor: BuilderCall | None) -> str:
        return f"[{', '.join(self.spell(name, anchor) for name in names)}]"

    def spell_routes(self, routes: Sequence[tuple[str, str]], anchor: BuilderCall | None) -> str:
        """A list where each answer is its target's own name, else a dict. A long one has a line for each route."""
        if all(answer in (repr(target), self._style.string(target)) for answer, target in routes):
            brackets, items = "[]", [self.spell(target, anchor) for _, target in routes]
        else:
            keys = {self._style.string(END): self.spell(END, anchor)} if any(END in each for each, _ in routes) else {}
            brackets, items = "{}", [f"{keys.get(answer, answer)}: {self.spell(to, anchor)}" for answer, to in routes]
        if len(inside := ", ".join(items)) > _LONGEST_ROW_OF_ROUTES:
            inside = "\n" + "".join(f"{self._style.indent}{item},\n" for item in items)
        return brackets[0] + inside + brackets[1]

    def are_added_before(self, names: Iterable[str], call: BuilderCall) -> bool:
        return self._edge_anchor(names, call) is call

    def _edge_anchor(self, ends: Iterable[str], after: BuilderCall | None = None) -> BuilderCall | None:
        """The last edge, or the call given, unless one of the new edge's own nodes is added later still."""
        last_node = self._last(NODE_METHODS)
        anchors = [after or self._last(EDGE_METHODS + ROUTER_METHODS) or last_node]
        anchors += [last_node if end in self._added else self._declaration(end) for end in ends]
        return max(filter(None, anchors), key=lambda call: call.dot, default=None)

    def _find_anchors(self) -> list[BuilderCall]:
        """The calls that are known to run once, before the graph is compiled."""
        builder, shape = self._builder, self._builder.shape
        parts: list[NodeShape | EdgeShape | RouterShape] = [*shape.nodes, *shape.edges, *shape.routers]
        methods = NODE_METHODS + EDGE_METHODS + ROUTER_METHODS
        ran = {call for place in {part.declared_at for part in parts} for call in builder.calls_at(place, methods)}
        scopes = self._document.scopes
        for end in builder.calls_at(shape.compiled_at, ("compile",)):
            ran = {call for call in ran if call.dot < end.dot or scopes[call.syntax] is not scopes[end.syntax]}
        return [call for call in builder.calls if call in ran and not builder.obstacle(call)]

    def _last(self, methods: tuple[str, ...]) -> BuilderCall | None:
        return next((call for call in reversed(self._anchors) if call.method in methods), None)

    def _syntax(self, anchor: BuilderCall | None) -> ast.Call:
        return anchor.syntax if anchor else self._builder.creation

    def _declaration(self, name: str) -> BuilderCall | None:
        if (node := self._builder.shape.node_at((name,))) is None:
            return None
        try:
            call = self._builder.node_call(node)
        except SourceError as error:
            # An edge that always names such a node would break the graph wherever it is built differently.
            if error.reason in (COMPUTED, CONDITIONAL):
                raise
            return None
        return call if call in self._anchors else None

    def spell(self, name: str, anchor: BuilderCall | None) -> str:
        """A node's name as earlier calls have it: a string, a constant, or START or END."""
        document, text = self._document, self._builder.names.text
        here = self._syntax(anchor)
        spellings = {
            text(part): part
            for call in self._anchors
            if document.scopes[call.syntax] is document.scopes[here] and call.dot < document.end(here)
            for part in map(call.argument, ("node", "source", "target"))
            if part
        }
        if name in spellings and name not in self._added:
            is_string = isinstance(spellings[name], ast.Constant)
            return self._style.string(name) if is_string else ast.unparse(spellings[name])
        if name not in (START, END):
            return self._style.string(name)
        constant, other = ("START", END) if name == START else ("END", START)
        match spellings.get(other):
            case ast.Constant() if not self._imports.existing("langgraph.graph", constant, here.lineno):
                return self._style.string(name)
            case ast.Attribute(value=module, attr="START" | "END") if self._builder.names.is_in_package(module):
                return f"{ast.unparse(module)}.{constant}"
        return self._imports.require("langgraph.graph", constant, before=here.lineno)

    def insert(self, anchor: BuilderCall | None, method: str, arguments: list[str]) -> None:
        """Writes a call after the anchor: as a statement of its own, or as a link in its chain."""
        model = self._last((method,))
        if model and len(arguments) <= len(PARAMETERS[method]) and not any(map(_KEYWORD.match, arguments)):
            keywords = list(PARAMETERS[method].values())
            by_position = len(model.syntax.args) if keywords[-1] in (k.arg for k in model.syntax.keywords) else None
            if by_position is not None:
                named = zip(keywords[by_position:], arguments[by_position:], strict=False)
                arguments = [*arguments[:by_position], *(f"{keyword}={value}" for keyword, value in named)]
        call = f".{method}({', '.join(arguments)})"

        document, syntax = self._document, self._syntax(anchor)
        statement = document.statement(syntax)
        if receiver := self._statement_receiver(anchor):
            lines = (document.indent(statement.lineno) + receiver + call).split("\n")
            self._draft.insert_lines(last_line(statement) + 1, lines)
            return
        call = call.replace("\n", document.newline)
        links = (link for link in (anchor, *chained_calls(self._builder.names, syntax)) if link and link.starts_line)
        end = document.end(syntax)
        if (link := next(links, None)) is None:
            self._draft.replace(end, end, call)
        elif link.follows_backslash:
            self._draft.replace(end, end, link.gap + call)
        elif document.ends_line(syntax):
            self._draft.insert_lines(last_line(syntax) + 1, [document.indent(link.place.line) + call])
        else:
            self._draft.replace(end, end, document.newline + document.indent(link.place.line) + call)

    def _statement_receiver(self, anchor: BuilderCall | None) -> str | None:
        """The code before the dot of a new statement after the anchor; nothing where the call must be chained."""
        document = self._document
        statement = document.parents[self._syntax(anchor)]
        if not isinstance(statement, ast.stmt) or not document.has_own_lines(statement):
            return None
        if anchor is None:
            match statement:
                case ast.Assign(targets=[variable, *_]) | ast.AnnAssign(target=variable):
                    return document.code(variable)
        elif not isinstance(anchor.attribute.value, ast.Call) and not anchor.starts_line:
            receiver = document.code(anchor.attribute.value)
            match statement:
                case ast.Expr():
                    return receiver
                case ast.Assign(targets=[variable]) if document.code(variable) == receiver:
                    return f"{receiver} = {receiver}"
        return None
