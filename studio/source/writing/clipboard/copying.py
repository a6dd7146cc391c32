"""Copies nodes, with the edges between them and the code that they need."""

import ast
from collections.abc import Collection

from engine.constants import END
from engine.worker.protocol.shape import GraphShape, NodeShape, RouterShape
from studio.source.edits.clipboard import Clip, ClipDefinition, ClipImport, ClipNode, ClipRouter
from studio.source.edits.foresee import copied_part
from studio.source.reading.answer_tracing import Answer, AnswerReader
from studio.source.reading.builder import UNLISTED, Builder
from studio.source.reading.calls import BuilderCall, Entry
from studio.source.reading.node_functions import gotos
from studio.source.splicing.style import Style
from studio.source.syntax.document import Definition, Located, SourceError, first_line, last_line
from studio.source.syntax.names import argument
from studio.source.writing.clipboard.carried_keys import keys_used


def copy_nodes(shape: GraphShape, names: Collection[str]) -> Clip:
    """Raises `StepgraphError` where one of the nodes is locked."""
    return _Copier(Builder(shape)).copy(copied_part(shape, names))


def home_of(builder: Builder) -> str:
    around = builder.document.ancestors(builder.creation)
    return ".".join(each.name for each in around if isinstance(each, Definition | ast.ClassDef))


class _Copier:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._document = builder.document
        self._reader = AnswerReader(builder.resolver)
        self._state = argument(builder.creation, 0, "state_schema")
        self._names: dict[str, int] = {}
        self._mentions: dict[str, int] = {}
        self._holes: dict[ast.AST, str] = {}
        self._needed: dict[ast.stmt, str] = {}
        self._imports: dict[str, ClipImport] = {}
        self._is_local = False

    def copy(self, part: GraphShape) -> Clip:
        builder = self._builder
        calls = {node.id: builder.node_call(node) for node in part.nodes}
        for node in part.nodes:
            self._mark_gotos(node, calls[node.id], part)
        routed = {router: builder.router_call(router) for router in part.routers}
        routers = tuple(self._router(router, call, part) for router, call in routed.items())
        arguments = {name: _arguments(call, name) for name, call in calls.items()}
        functions = [*(each[0] for each in arguments.values()), *(call.function for call in routed.values())]
        own = {builder.names.definition(each) for each in functions if each}
        nodes = tuple(ClipNode(name, tuple(map(self._template, each))) for name, each in arguments.items())
        joins: dict[tuple[object, str], list[str]] = {}
        for edge in (each for each in part.edges if each.kind == "join"):
            joins.setdefault((edge.declared_at, edge.target), []).append(edge.source)

        definitions: dict[ast.stmt, ClipDefinition] = {}
        while statement := next((each for each in self._needed if each not in definitions), None):
            definitions[statement] = ClipDefinition(
                self._needed[statement], self._template(statement), statement in own
            )
        return Clip(
            part,
            nodes,
            tuple((tuple(sources), target) for (_, target), sources in joins.items()),
            routers,
            tuple(definitions[each] for each in sorted(definitions, key=first_line)),
            tuple(self._imports.values()),
            keys_used(builder, part),
            tuple(self._names),
            tuple(self._mentions),
            str(self._document.path),
            Style(builder.names).indent,
            home_of(builder) if self._is_local else None,
        )

    def _is_movable(self, syntax: ast.AST) -> bool:
        """Whether it is in a statement at the top of this file, apart from the builder, and so can be copied."""
        document = self._document
        if syntax not in document.parents:
            return False
        statement = document.top_statement(syntax)
        return isinstance(statement, Definition) and statement not in document.ancestors(self._builder.creation)

    def _mark(self, syntax: ast.AST, node: str | None) -> None:
        if node is not None and node != END:
            self._holes[syntax] = f"${{node_{self._mentions.setdefault(node, len(self._mentions))}}}"

    def _mark_answers(self, answers: list[Answer], part: GraphShape) -> None:
        for answer in answers:
            if self._is_movable(answer.code.syntax):
                self._mark(answer.code.syntax, answer.name)
            elif answer.name and part.node_at((answer.name,)):
                reason = f"This names {answer.name!r} in code that cannot be copied along, so a copy would lead to it."
                raise SourceError(answer.place, f"{reason} Leave that node out, or make the copy in the code.")

    def _mark_gotos(self, node: NodeShape, call: BuilderCall, part: GraphShape) -> None:
        if any(edge.source == node.id and edge.kind == "goto" for edge in part.edges):
            self._mark_answers(self._reader.hints(node.defined_at), part)
        self._mark_answers(list(gotos(node, self._reader)), part)
        for entry in call.routes or ():
            self._mark(entry.syntax, entry.name)

    def _router(self, router: RouterShape, call: BuilderCall, part: GraphShape) -> ClipRouter:
        """Where its function cannot name the copies itself, a path map will lead its answers to them."""
        entries = call.routes or []
        if call.function is None or (call.path_map and not entries) or any(entry.name is None for entry in entries):
            raise SourceError(call.place, UNLISTED)
        answers = self._reader.answers(router.defined_at) or []
        named = answers + self._reader.hints(router.defined_at)
        is_direct = bool(answers) and all(each.name and self._is_movable(each.code.syntax) for each in named)
        if not is_direct or any(entry.key != entry.name for entry in entries):
            named = [answer for answer in answers if answer.way == "send"]
        self._mark_answers(named, part)

        marked = {answer.name for answer in named}
        targets = (edge.target for edge in part.edges if edge.kind == "router" and edge.source == router.source)
        routes: list[tuple[str | None, str]] = []
        for entry in entries or [Entry(call.function, target, target) for target in targets]:
            answer = self._template(entry.key_syntax) if entry.key is None and entry.key_syntax else repr(entry.key)
            routes.append((None if entry.key == entry.name and entry.name in marked else answer, entry.name or END))
        return ClipRouter(router.source, self._template(call.function), tuple(routes))

    def _template(self, syntax: Located) -> str:
        document = self._document
        holes = dict(self._find_holes(syntax))
        if isinstance(syntax, ast.stmt):
            cursor, end = document.line_start(first_line(syntax)), document.line_start(last_line(syntax) + 1)
        else:
            cursor, end = document.start(syntax), document.end(syntax)
        parts = []
        for (start, stop), hole in sorted(holes.items()):
            parts += [document.text[cursor:start].replace("$", "$$"), hole]
            cursor = stop
        parts.append(document.text[cursor:end].replace("$", "$$"))
        return "".join(parts).replace(document.newline, "\n").rstrip("\n")

    def _find_holes(self, syntax: ast.AST) -> list[tuple[tuple[int, int], str]]:
        document, found = self._document, []
        if isinstance(syntax, ast.expr):
            span = document.start(syntax), document.end(syntax)
            if syntax in self._holes:
                return [(span, self._holes[syntax])]
            parent = document.parents[syntax]
            is_hint = isinstance(parent, ast.arg) or getattr(parent, "returns", None) is syntax
            if is_hint and self._state and ast.dump(syntax) == ast.dump(self._state):
                return [(span, "${state}")]
            if isinstance(syntax, ast.Name) and (hole := self._name(syntax)):
                return [(span, hole)]
        elif isinstance(syntax, Definition | ast.ClassDef) and document.parents[syntax] is document.tree:
            keyword = "class" if isinstance(syntax, ast.ClassDef) else "def"
            after_keyword = document.text.index(keyword, document.start(syntax)) + len(keyword)
            start = document.text.index(syntax.name, after_keyword)
            found.append(((start, start + len(syntax.name)), self._name_hole(syntax.name)))
        return found + [hole for child in ast.iter_child_nodes(syntax) for hole in self._find_holes(child)]

    def _name(self, name: ast.Name) -> str | None:
        """Notes what a name needs. Only those from the top of the file become holes."""
        document, binders = self._document, self._builder.names.binders(name)
        if not binders:
            return None
        if (scope := document.scopes[binders[0]]) is not document.tree:
            self._is_local |= scope in document.ancestors(self._builder.creation)
            return None
        for binder in binders:
            statement = document.statement(binder)
            if isinstance(binder, ast.alias):
                self._imports[name.id] = _import_of(name.id, binder, statement)
            elif (
                isinstance(statement, Definition | ast.ClassDef | ast.Assign | ast.AnnAssign)
                and statement in document.tree.body
            ):
                self._needed.setdefault(statement, name.id)
                self._need_wiring(name.id, statement)
            elif not isinstance(document.parents[binder], ast.comprehension):
                self._is_local = True
        return self._name_hole(name.id)

    def _need_wiring(self, name: str, statement: ast.stmt) -> None:
        """A subgraph's builder is nothing without the calls that fill it in."""
        calls = (each for each in ast.walk(statement) if isinstance(each, ast.Call))
        if any(self._builder.names.title(call.func) == "StateGraph" for call in calls):
            for other in self._document.tree.body:
                if isinstance(other, ast.Expr) and self._document.code(other).lstrip("( \t\r\n").startswith(f"{name}."):
                    self._needed.setdefault(other, name)
            self._is_local |= self._builder.creation in ast.walk(statement)

    def _name_hole(self, name: str) -> str:
        return f"${{name_{self._names.setdefault(name, len(self._names))}}}"


def _arguments(call: BuilderCall, node: str) -> list[Located]:
    """A node's function, and then its options."""
    if call.function is None:
        return [item.function for item in call.sequence if item.name == node]
    return [call.function, *(each for each in call.syntax.keywords if each.arg not in ("node", "action"))]


def _import_of(spelling: str, alias: ast.alias, statement: ast.stmt) -> ClipImport:
    if not isinstance(statement, ast.ImportFrom):
        return ClipImport(spelling, alias.name, None)
    return ClipImport(spelling, "." * statement.level + (statement.module or ""), alias.name)
