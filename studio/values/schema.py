"""Reads the JSON Schema that pydantic writes."""

from typing import Any, TypeAlias

from engine.worker.protocol.faults import ValuePath
from studio.values.tags import Tree

Schema: TypeAlias = dict[str, Any]

_EXAMPLES = {"string": "", "integer": 0, "number": 0.0, "boolean": False}
_SKELETON_DEPTH = 3


def resolve(schema: Schema | bool, root: Schema, followed: tuple[str, ...] = ()) -> Schema:
    """Follows references, and reduces "X or null" to X with `"nullable": True`."""
    if isinstance(schema, bool):
        return {}
    rest = dict(schema)
    if reference := rest.pop("$ref", None):
        target = {} if reference in followed else _referent(reference, root)
        return resolve(target, root, (*followed, reference)) | rest
    if isinstance(rest.get("type"), list):
        rest["anyOf"] = [{"type": name} for name in rest.pop("type")]
    if options := rest.pop("anyOf", None) or rest.pop("allOf", None):
        others = [option for option in options if option != {"type": "null"}]
        only = resolve(others[0], root, followed) if len(others) == 1 else {}
        return only | rest | {"nullable": len(others) < len(options)}
    return rest | {"enum": [rest["const"]]} if "const" in rest else rest


def part_of(root: Schema | None, path: ValuePath) -> Schema | None:
    """The schema of a part of a value, where there is one."""
    schema = root or {}
    for name in path:
        holder = resolve(schema, root or {})
        schema = holder.get("items", {}) if isinstance(name, int) else holder.get("properties", {}).get(name, {})
    return schema or None


def skeleton(schema: Schema, root: Schema, depth: int = _SKELETON_DEPTH) -> Tree:
    """An example of the shape, cut short where a schema refers to itself."""
    schema = resolve(schema, root)
    match schema:
        case {"default": default} if default is not None:
            return default
        case {"enum": [first, *_]}:
            return first
        case {"properties": dict(properties)} if depth:
            return {name: skeleton(part, root, depth - 1) for name, part in properties.items()}
        case {"prefixItems": list(parts)} if depth:
            return [skeleton(part, root, depth - 1) for part in parts]
        case {"items": dict(items)} if items and depth:
            return [skeleton(items, root, depth - 1)]
        case {"type": "array"}:
            return []
        case {"type": "object"}:
            return {}
        case _:
            return _EXAMPLES.get(schema.get("type", ""))


def _referent(reference: str, root: Schema) -> Schema:
    target = root
    for part in reference.split("/")[1:]:
        target = target.get(part, {})
    return target
