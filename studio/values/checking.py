"""Checks an answer against a JSON Schema, which the engine shows but does not enforce.

It knows types, choices, required fields and bounds. Any other keyword passes.
"""

import json
import operator
from collections.abc import Iterator

from engine.worker.protocol.faults import Fault, ValuePath
from studio.values.schema import Schema, resolve
from studio.values.tags import Tree

_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "string": ((str,), "text"),
    "integer": ((int,), "a whole number"),
    "number": ((int, float), "a number"),
    "boolean": ((bool,), "true or false"),
    "array": ((list,), "a list"),
    "object": ((dict,), "a JSON object"),
}
_BOUNDS = {
    "minimum": (operator.ge, "at least"),
    "maximum": (operator.le, "at most"),
    "exclusiveMinimum": (operator.gt, "more than"),
    "exclusiveMaximum": (operator.lt, "less than"),
}


def first_fault(value: Tree, schema: Schema | None) -> Fault | None:
    return next(_faults(value, schema, schema, ()), None) if schema else None


def _faults(value: Tree, schema: Schema, root: Schema, path: ValuePath) -> Iterator[Fault]:
    schema = resolve(schema, root)
    if value is None and schema.get("nullable"):
        return
    classes, wanted = _TYPES.get(schema.get("type", ""), ((type(value),), ""))
    if type(value) not in classes:
        yield Fault(path, f"This must be {wanted}.")
    if "enum" in schema and value not in schema["enum"]:
        yield Fault(path, f"This must be one of {json.dumps(schema['enum'], ensure_ascii=False)[1:-1]}.")
    for keyword, (holds, words) in _BOUNDS.items():
        if {type(value), type(schema.get(keyword))} <= {int, float} and not holds(value, schema[keyword]):
            yield Fault(path, f"This must be {words} {schema[keyword]}.")
    if isinstance(value, dict):
        yield from (
            Fault((*path, name), "This is required.") for name in schema.get("required", ()) if name not in value
        )
        for name, part in schema.get("properties", {}).items():
            yield from _faults(value[name], part, root, (*path, name)) if name in value else ()
    if isinstance(value, list) and isinstance(schema.get("items"), dict):
        for index, item in enumerate(value):
            yield from _faults(item, schema["items"], root, (*path, index))
