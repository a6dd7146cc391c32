"""Decides which fields a form has, and turns what is typed in them back into values."""

import json
import math
from dataclasses import dataclass, replace
from enum import Enum, auto

from studio.json_text import read_json
from studio.values.plain import plain
from studio.values.retyping import retyped
from studio.values.schema import Schema, resolve, skeleton
from studio.values.tags import MISSING, OBJECT_TAGS, Tree, payload, tag_of
from studio.wording import shortened

_TEXT_TAGS = ("datetime", "date", "time", "uuid", "decimal", "path")
_LONGEST_HINT = 44


class Kind(Enum):
    TEXT = auto()
    MESSAGE = auto()
    INTEGER = auto()
    FLOAT = auto()
    NUMBER = auto()
    BOOLEAN = auto()
    CHOICE = auto()
    JSON = auto()
    JSON_OR_TEXT = auto()


_KINDS = {"string": Kind.TEXT, "integer": Kind.INTEGER, "number": Kind.FLOAT, "boolean": Kind.BOOLEAN}


@dataclass(frozen=True)
class Field:
    name: str | None
    """None where the field holds the form's whole value."""
    kind: Kind
    start: Tree = MISSING
    optional: bool = True
    """Whether emptying the field leaves it out of the result."""
    nullable: bool = False
    default: Tree = MISSING
    choices: tuple[Tree, ...] = ()
    description: str = ""
    placeholder: str = ""
    is_prose: bool = False
    """It is given the form's whole width, and several lines."""
    role: str = "user"
    """Who speaks, in a message."""

    @property
    def text(self) -> str:
        """The starting value, as it would be typed."""
        if self.start is MISSING or (self.start is None and self.kind is not Kind.JSON):
            return ""
        if self.kind is Kind.MESSAGE:
            return str(self.start[0]["content"])
        if self.kind is Kind.TEXT or (self.kind is Kind.JSON_OR_TEXT and _is_plain_text(self.start)):
            return str(payload(self.start))
        return _as_json(plain(self.start))

    def parse(self, text: str) -> Tree:
        """The value that the text stands for, or MISSING. Raises ValueError with the cause, worded for people."""
        if not (text if self.kind is Kind.TEXT else text.strip()):
            return self._when_empty()
        match self.kind:
            case Kind.TEXT:
                return self.start | {"v": text} if tag_of(self.start) else text
            case Kind.MESSAGE:
                return [{"role": self.role, "content": text}]
            case Kind.JSON:
                return retyped(parse_json(text), self.start)
            case Kind.JSON_OR_TEXT:
                return text if _is_plain_text(text) else retyped(parse_json(text), MISSING)
            case _:
                return _parse_number(text, self.kind)

    def _when_empty(self) -> Tree:
        if self.optional:
            return MISSING
        if self.kind is Kind.TEXT and not tag_of(self.start):
            return ""
        if self.kind is Kind.MESSAGE:
            return []
        if self.nullable:
            return None
        raise ValueError("Enter a value.")


def form_fields(schema: Schema | None, value: Tree, original: Tree) -> list[Field]:
    """The fields that show `value`. Those that `original`, the value the form began with, lacks are optional."""
    root = schema or {}
    top = resolve(root, root)
    properties, parts = top.get("properties", {}), _parts(value)
    if parts or (properties and (value is MISSING or parts is not None)):
        parts, given = parts or {}, _parts(original) or {}
        return [
            _field(name, properties.get(name, {}), root, parts.get(name, MISSING), optional=name not in given)
            for name in properties | parts
        ]
    if not top and original is MISSING:
        return [Field(None, Kind.JSON_OR_TEXT, value, placeholder="Text or JSON")]
    return [_field(None, root, root, value, optional=original is MISSING)]


def json_field(schema: Schema | None, value: Tree) -> Field:
    """One field that holds a form's whole value as JSON."""
    whole = _field(None, schema or {}, schema or {}, value, optional=True)
    return replace(whole, kind=Kind.JSON, description="", placeholder=_example(schema or {}, schema or {}))


def assemble(schema: Schema | None, start: Tree, values: dict[str | None, Tree]) -> Tree:
    """Puts the values of a form's fields together. MISSING where the form is empty and need not be an object."""
    if None not in values:
        filled = {name: value for name, value in values.items() if value is not MISSING}
        return start | {"v": filled} if tag_of(start) else filled
    top = resolve(schema or {}, schema or {})
    return {} if values[None] is MISSING and (top.get("type") == "object" or "properties" in top) else values[None]


def parse_json(text: str) -> Tree:
    return read_json(text, parse_float=_finite, parse_constant=_finite)


def _is_plain_text(value: Tree) -> bool:
    """Whether this is a string that does not read as JSON."""
    if not isinstance(value, str):
        return False
    try:
        parse_json(value)
    except ValueError:
        return True
    return False


def _parts(value: Tree) -> dict[str, Tree] | None:
    inner = payload(value) if tag_of(value) in OBJECT_TAGS else value
    return inner if isinstance(inner, dict) and not tag_of(inner) else None


def _field(name: str | None, schema: Schema, root: Schema, start: Tree, *, optional: bool) -> Field:
    schema = resolve(schema, root)
    kind, default = _kind(schema, start), schema.get("default", MISSING)
    if kind is Kind.JSON:
        # A state with many such keys would bury the few that a person fills in. The form's JSON has the whole example.
        placeholder = _short_example(schema, root) if optional else _example(schema, root)
    elif kind is Kind.MESSAGE:
        placeholder = "Write a message"
    elif default is MISSING or default is None or schema.get("format") == "prose":
        placeholder = ""
    else:
        placeholder = default if isinstance(default, str) else _as_json(default)
    return Field(
        name,
        kind,
        start,
        optional,
        nullable=schema.get("nullable", False) or start is None,
        default=default,
        choices=tuple(schema.get("enum", ())),
        description=schema.get("description", ""),
        placeholder=placeholder,
        is_prose=schema.get("format") == "prose",
        role=schema.get("role", "user"),
    )


def _kind(schema: Schema, start: Tree) -> Kind:
    """The schema decides, unless the starting value does not fit it: the control has to show that value."""
    if schema.get("format") == "messages":
        match start:
            case [{"role": role, "content": str(), **rest}] if not rest and role == schema.get("role", "user"):
                return Kind.MESSAGE
        return Kind.MESSAGE if start is MISSING else Kind.JSON
    unset = start is MISSING or start is None
    if "enum" in schema and (unset or payload(start) in schema["enum"]):
        return Kind.CHOICE
    declared = _KINDS.get(schema.get("type", ""), Kind.JSON)
    if unset:
        return declared if start is None or "type" in schema or "properties" in schema else Kind.JSON_OR_TEXT
    if isinstance(start, bool):
        return Kind.BOOLEAN
    if isinstance(start, int):
        return declared if declared in (Kind.INTEGER, Kind.FLOAT) else Kind.NUMBER
    if isinstance(start, float):
        return Kind.FLOAT
    return Kind.TEXT if isinstance(start, str) or tag_of(start) in _TEXT_TAGS else Kind.JSON


def _example(schema: Schema, root: Schema) -> str:
    example = skeleton(schema, root)
    return "JSON" if example is None else _as_json(example)


def _short_example(schema: Schema, root: Schema) -> str:
    return shortened(" ".join(_example(schema, root).split()), _LONGEST_HINT)


def _as_json(value: Tree) -> str:
    line = json.dumps(value, ensure_ascii=False)
    return line if len(line) <= 32 else json.dumps(value, ensure_ascii=False, indent=2)


def _parse_number(text: str, kind: Kind) -> float:
    try:
        return _finite(text) if kind is Kind.FLOAT else int(text)
    except ValueError:
        if kind is Kind.NUMBER:
            return _parse_number(text, Kind.FLOAT)
        wanted = "a whole number, such as 3" if kind is Kind.INTEGER else "a number, such as 2.5"
        raise ValueError(f"Enter {wanted}.") from None


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"JSON cannot hold {text}. Use a finite number.")
    return number
