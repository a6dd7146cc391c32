"""Reads the keys of a graph's state from its class, and from the classes that it inherits from."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from engine.worker.protocol.shape import GraphShape, Place
from studio.source.reading.builder import Builder
from studio.source.reading.locks import Lock
from studio.source.reading.node_functions import functions_of
from studio.source.syntax.code import Code
from studio.source.syntax.document import SourceError, is_library
from studio.source.syntax.names import argument
from studio.source.syntax.resolver import Resolver

Kind = Literal["typeddict", "dataclass", "pydantic", "plain", "unknown"]

REDUCERS = {"operator.add": "append, or sum", "operator.or_": "merge dicts or sets", "add_messages": "a conversation"}
"""The usual ones, with what each is for. They are imported when they are chosen."""

_SCHEMA_OPTIONS = ("input_schema", "output_schema", "input", "output")
_WRAPPERS = ("NotRequired", "Required", "ReadOnly")
_NO_KEYS = "This state is a plain dict, so it declares no keys. Give it a class in the code."
_NO_CLASS = "The class of this state cannot be found in the project's files. Change it in the code."


@dataclass(frozen=True)
class StateKey:
    name: str
    type: str
    reducer: str | None
    default: str | None
    place: Place | None
    lock: Lock | None
    inherited_from: str | None = None


@dataclass(frozen=True)
class StateSchema:
    name: str
    kind: Kind
    keys: tuple[StateKey, ...]
    place: Place | None
    lock: Lock | None
    """Why no key can be added."""


def read_state(shape: GraphShape) -> StateSchema:
    try:
        return Schema(Builder(shape)).describe()
    except SourceError as error:
        return StateSchema("", "unknown", (), error.place, Lock.of(error))


def schemas_given(creation: Code) -> dict[str, Code]:
    """The classes in a `StateGraph(...)` call that give it keys, by the keyword that passes each."""
    given = {"state_schema": creation.argument(0, "state_schema")}
    given |= {option: creation.argument(None, option) for option in _SCHEMA_OPTIONS}
    return {option: schema for option, schema in given.items() if schema}


def state_hint(function: Code) -> Code | None:
    return next((function.at(each.annotation) for each in function.parameters()[:1] if each.annotation), None)


def state_classes(resolver: Resolver, shape: GraphShape, given: Iterable[Code]) -> list["StateClass"]:
    """All that give keys to a graph: those that it is `given`, and the types of its functions' states."""
    hints = filter(None, map(state_hint, functions_of(shape, resolver)))
    return [StateClass(resolver, each) for each in dict.fromkeys(map(resolver.resolve, (*given, *hints)))]


class Field:
    """One `name: type = default` of a class, with its annotation taken apart."""

    def __init__(self, file: Code, statement: ast.AnnAssign) -> None:
        self.code = file.at(statement)
        self.statement = statement
        self.name = ast.unparse(statement.target)
        names = file.names
        self.inner = statement.annotation
        """The annotation, within `NotRequired[...]` and its like."""
        while isinstance(self.inner, ast.Subscript) and names.title(self.inner.value) in _WRAPPERS:
            self.inner = self.inner.slice
        self.type, self.marks = self.inner, []
        """`marks` are what follows the type in `Annotated[...]`."""
        match names.definition(self.inner):
            case ast.Subscript(value=head, slice=ast.Tuple(elts=[first, *rest])) if names.title(head) == "Annotated":
                self.type, self.marks = first, rest
        last = self.marks[-1] if self.marks else None
        self.reducer = None if isinstance(last, ast.Constant | ast.Call) else last

    def describe(self) -> StateKey:
        place, value = self.code.place, self.statement.value
        lock = Lock("A library declares this key, so it cannot be changed.", None) if is_library(place) else None
        kind = self.type.value if isinstance(self.type, ast.Constant) and isinstance(self.type.value, str) else None
        if lock and self._reducer_name() == "add_messages":
            # The engine spells this type its own way, so as to load without LangChain.
            kind = "list[AnyMessage]"
        default = self._text(value) if value else None
        return StateKey(
            self.name, kind or self._text(self.type), self._reducer_name(), default, None if lock else place, lock
        )

    def _text(self, syntax: ast.expr) -> str:
        code = self.code.document.code(syntax)
        return ast.unparse(syntax) if syntax.lineno != syntax.end_lineno else code

    def _reducer_name(self) -> str | None:
        if self.reducer is None:
            return None
        names = self.code.names
        imported = names.definition(self.reducer)
        if isinstance(imported, ast.alias) and getattr(names.document.parents[imported], "module", "") == "operator":
            return f"operator.{imported.name}"
        return "add_messages" if names.title(self.reducer) == "add_messages" else self._text(self.reducer)


class StateClass:
    def __init__(self, resolver: Resolver, written: Code) -> None:
        self.code = code = resolver.resolve(written)
        self.syntax = code.syntax if isinstance(code.syntax, ast.ClassDef) else None
        self.kind: Kind = "unknown"
        self.fields: dict[str, Field] = {}
        self.all_fields: list[Field] = []
        """With those that a subclass declares again."""
        self.lineage: list[Code] = []
        self._read(resolver, code)

    def _read(self, resolver: Resolver, code: Code) -> None:
        if not isinstance(code.syntax, ast.ClassDef) or code in self.lineage:
            return
        self.lineage.append(code)
        for base in reversed(code.syntax.bases):
            kinds: dict[str | None, Kind] = {"TypedDict": "typeddict", "BaseModel": "pydantic"}
            self.kind = kinds.get(code.names.title(base), self.kind)
            self._read(resolver, resolver.resolve(code.at(base.value if isinstance(base, ast.Subscript) else base)))
        if any(code.names.title(getattr(each, "func", each)) == "dataclass" for each in code.syntax.decorator_list):
            self.kind = "dataclass"
        for each in code.syntax.body:
            if isinstance(each, ast.AnnAssign) and code.names.title(each.annotation) != "ClassVar":
                self.all_fields.append(field := Field(code, each))
                self.fields[field.name] = field


class Schema:
    """The state that a builder is given."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self.written = argument(builder.creation, 0, "state_schema")
        self.state = StateClass(builder.resolver, Code(builder.names, self.written or builder.creation))
        self.is_library = is_library(self.state.code.place)

    def describe(self) -> StateSchema:
        state, place = self.state, self._builder.shape.declared_at
        name = ast.unparse(self.written) if self.written else ""
        if self.written and self._builder.names.title(self.written) in ("dict", "Dict"):
            return StateSchema(name, "plain", (), place, Lock(_NO_KEYS, place))
        if state.syntax is None:
            return StateSchema(name, "unknown", (), place, Lock(_NO_CLASS, place))
        keys = tuple(self._describe_key(field) for field in state.fields.values())
        return StateSchema(name, state.kind, keys, place if self.is_library else state.code.place, None)

    def _describe_key(self, field: Field) -> StateKey:
        owner = field.code.document.parents[field.statement]
        assert isinstance(owner, ast.ClassDef)
        return replace(field.describe(), inherited_from=None if owner is self.state.syntax else owner.name)
