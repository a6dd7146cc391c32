"""Writes new builder calls beside their kind, in the manner of their neighbours."""

import ast

from engine.worker.shape import END, START, EdgeShape, NodeShape, RouterShape
from studio.source.builder import COMPUTED, CONDITIONAL, Builder
from studio.source.calls import EDGE_METHODS, NODE_METHODS, PARAMETERS, ROUTER_METHODS, BuilderCall
from studio.source.document import SourceError, last_line
from studio.source.draft import Draft
from studio.source.functions import FunctionWriter
from studio.source.imports import Imports
from studio.source.intent import Intent
from studio.source.style import Style


def write_additions(builder: Builder, intent: Intent, draft: Draft) -> None:
    if intent.added_nodes or intent.added_edges:
        _Writer(builder, intent, draft).write()


class _Writer:
    def __init__(self, builder: Builder, intent: Intent, draft: Draft) -> None:
        self._builder = builder
        self._document = builder.document
        self._intent = intent
        self._draft = draft
        self._style = Style(builder)
        self._imports = Imports(builder, self._style)
        self._anchors = self._find_anchors()

    def write(self) -> None:
        intent = self._intent
        node_anchor = self._last(NODE_METHODS)
        functions = FunctionWriter(self._builder, self._draft, self._style, self._imports)
        for name, template in intent.added_nodes.items():
            if any(call.node == name for call in self._builder.calls) and name not in intent.removed_nodes:
                raise SourceError(self._builder.shape.declared_at, f"The code already adds a node named {name!r}.")
            function = functions.write(name, template, self._syntax(node_anchor))
            is_implicit = node_anchor and node_anchor.has_implicit_name and function.removeprefix("self.") == name
            self._insert(node_anchor, "add_node", [function] if is_implicit else [self._style.string(name), function])

        for source, target in intent.added_edges:
            # After the last edge, unless one of its own nodes is added later still.
            after = [self._last(EDGE_METHODS + ROUTER_METHODS) or node_anchor]
            after += [node_anchor if end in intent.added_nodes else self._declaration(end) for end in (source, target)]
            anchor = max(filter(None, after), key=lambda call: call.dot, default=None)
            if source == START and target != END and self._last(("set_entry_point",)):
                self._insert(anchor, "set_entry_point", [self._spell(target, anchor)])
            elif target == END and source != START and self._last(("set_finish_point",)):
                self._insert(anchor, "set_finish_point", [self._spell(source, anchor)])
            else:
                self._insert(anchor, "add_edge", [self._spell(source, anchor), self._spell(target, anchor)])
        self._imports.write(self._draft)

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

    def _spell(self, name: str, anchor: BuilderCall | None) -> str:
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
        if name in spellings and name not in self._intent.added_nodes:
            is_string = isinstance(spellings[name], ast.Constant)
            return self._style.string(name) if is_string else ast.unparse(spellings[name])
        if name not in (START, END):
            return self._style.string(name)
        constant, other = ("START", END) if name == START else ("END", START)
        match spellings.get(other):
            case ast.Constant() if not self._imports.existing(constant):
                return self._style.string(name)
            case ast.Attribute(value=module, attr="START" | "END") if self._builder.names.is_in_package(module):
                return f"{ast.unparse(module)}.{constant}"
        return self._imports.require("graph", constant)

    def _insert(self, anchor: BuilderCall | None, method: str, arguments: list[str]) -> None:
        model = self._last((method,))
        if model:
            keywords = list(PARAMETERS[method].values())
            by_position = len(model.syntax.args) if keywords[-1] in (k.arg for k in model.syntax.keywords) else None
            if by_position is not None:
                named = zip(keywords[by_position:], arguments[by_position:], strict=False)
                arguments = [*arguments[:by_position], *(f"{keyword}={value}" for keyword, value in named)]
        call = f".{method}({', '.join(arguments)})"

        document, syntax = self._document, self._syntax(anchor)
        statement = document.statement(syntax)
        if receiver := self._statement_receiver(anchor):
            self._draft.insert_lines(last_line(statement) + 1, [document.indent(statement.lineno) + receiver + call])
            return
        links = (link for link in (anchor, *self._builder.chain(syntax)) if link and link.starts_line)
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
