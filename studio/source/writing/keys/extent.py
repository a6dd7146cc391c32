"""Everything that has to change with one key of the state, or the reason why that cannot be known.

A key is a name that several pieces of code agree on: the classes that declare it, the graph's functions, the graphs
inside it that have the key too, and whoever runs the graph. LangGraph drops an unknown key without a word, so one
that is missed would give no error. Where some of that code cannot be followed, the edit is refused.
"""

import ast
from collections.abc import Collection, Iterator

from engine.worker.protocol.shape import GraphShape
from studio.source.reading.builder import Builder
from studio.source.reading.key_uses import KeyFinder, KeyUse
from studio.source.reading.node_functions import functions_of, node_functions
from studio.source.reading.state import Schema, StateClass, schemas_given, state_classes
from studio.source.syntax.code import Code
from studio.source.syntax.document import SourceError, is_library, is_users_graph
from studio.source.writing.dependents import GRAPH_METHOD, call_around, files_matching, graph_calls, uses_of
from studio.source.writing.workbench import Workbench


class KeyExtent:
    def __init__(self, work: Workbench, key: str) -> None:
        self._work, self._key = work, key
        if (own := work.schema.state.fields.get(key)) is None:
            lock = work.schema.describe().lock
            raise SourceError(work.shape.declared_at, lock.reason if lock else f"The state has no key named {key!r}.")
        self.own = own
        """The declaration that is in force in the graph's own state."""
        self._builders = list(self._sharing(work.builder))
        self._creations = {builder.creation for builder in self._builders}
        self.classes = [each for builder in self._builders for each in self._classes(builder) if key in each.fields]
        fields = {field.statement: field for each in self.classes for field in each.all_fields if field.name == key}
        self.fields = list(fields.values())
        if any(is_library(field.code.place) for field in self.fields):
            reason = f"The key {key!r} is declared by a library, so it cannot be changed."
            raise SourceError(work.shape.declared_at, reason)

    def uses(self) -> list[KeyUse]:
        """Raises unless these are all that there are."""
        work, finder = self._work, KeyFinder(self._work.resolver, self._key)
        functions = (each for builder in self._builders for each in functions_of(builder.shape, work.resolver))
        calls = list(graph_calls(work, files_matching(work, self._key, GRAPH_METHOD)))
        found = [use for function in functions for use in finder.uses_in(function)]
        found += [use for field in self.fields for use in finder.uses_around(field.code)]
        found += [use for mention in self._class_mentions() for use in finder.uses_by(mention)]
        found += [use for call, creation in calls if creation in self._creations for use in finder.uses_at(call)]
        uses = {use.code.syntax: use for use in found}
        for stray in (use for call, creation in calls if creation is None for use in finder.uses_at(call)):
            if stray.code.syntax not in uses:
                reason = f"The graph that is run here cannot be traced, and this {self._key!r} may be the same key."
                raise SourceError(stray.code.place, f"{reason} Change the key in the code.")
        for builder in self._builders:
            self._refuse_hidden_uses(builder.shape, uses)
        return list(uses.values())

    def _sharing(self, builder: Builder) -> Iterator[Builder]:
        """The graph, and those inside it that have the key too, and so share its value."""
        if self._key in Schema(builder).state.fields:
            yield builder
            for inner in (
                node.subgraph for node in builder.shape.nodes if node.subgraph and is_users_graph(node.subgraph)
            ):
                yield from self._sharing(Builder(inner))

    def _classes(self, builder: Builder) -> list[StateClass]:
        given = schemas_given(Code(builder.names, builder.creation))
        return state_classes(self._work.resolver, builder.shape, given.values())

    def _class_mentions(self) -> Iterator[Code]:
        """Of the classes that declare the key, and of all that inherit it."""
        classes = [field.code.at(field.code.document.parents[field.statement]) for field in self.fields]
        for cls in classes:
            assert isinstance(cls.syntax, ast.ClassDef)
            for use in uses_of(self._work, cls, cls.syntax.name):
                if (call := call_around(use, ("StateGraph",))) and call not in self._creations:
                    reason = f"This other graph has the same state, and needs {self._key!r}. Change it in the code."
                    raise SourceError(use.place, reason)
                heir = use.at(use.document.parents[use.syntax])
                if isinstance(heir.syntax, ast.ClassDef) and heir not in classes:
                    classes.append(heir)
                yield use

    def _refuse_hidden_uses(self, shape: GraphShape, followed: Collection[ast.AST]) -> None:
        key, resolver = self._key, self._work.resolver
        for node in shape.nodes:
            if key == "messages" and (node.kind == "tools" or (node.subgraph and not is_users_graph(node.subgraph))):
                kind = "tool node" if node.kind == "tools" else "library's graph"
                raise SourceError(
                    node.declared_at, f"The {kind} {node.id!r} reads 'messages', so that key has to stay."
                )
        plain = (node for node in shape.nodes if node.kind != "tools" and not node.subgraph)
        unread = [node.id for node in plain if not any(map(resolver.function_at, node_functions(node, resolver)))]
        for file in files_matching(self._work, key) if unread else ():
            for each in file.document.parents:
                match each:
                    case ast.Constant(value=word) | ast.Attribute(attr=word) if word == key and each not in followed:
                        reason = f"The function of {unread[0]!r} cannot be found, and this {key!r} may belong to it."
                        raise SourceError(file.at(each).place, f"{reason} Change the key in the code.")
