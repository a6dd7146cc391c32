"""A transcript as JSON that people read and diff.

States and prompts mostly repeat those before them, so each is given as a change: `{"set": value}`, `{"add": [item]}`,
`{"patch": patch}` as in history, or `{"unset": true}`. What has not changed is left out.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, get_args

from ...checkpoint.call_records import Ending, Request, Response
from ...checkpoint.call_records import Kind as CallKind
from ...checkpoint.differences import difference, patched, weight
from ...checkpoint.records import Tree
from ...constants import MISSING
from ..protocol.settings import RunSettings
from .transcript import Asked, Choice, Item, Kind, Span, Step, Task, Transcript

VERSION = 1
_MARKER = "stepgraph_test"
_WIDTH, _LARGEST_REPEATED = 110, 600
_MISFITS = (AttributeError, LookupError, RecursionError, TypeError, ValueError)

Fields = dict[str, Any]
_Latest = dict[tuple[Any, ...], Mapping[str, Tree]]
"""The last call to each model or tool, by the place from which it was made."""


class Unreadable(Exception):
    """The message says why, and is to follow the name of the file."""


def document_of(transcript: Transcript) -> Fields:
    return {
        _MARKER: VERSION,
        "graph": transcript.graph,
        "thread": transcript.thread,
        "variables": dict(transcript.variables),
        "utc_offset": transcript.utc_offset,
        "runs": [list(span) for span in transcript.runs],
        "steps": _write_steps(transcript.steps, {}, (), {}),
    }


def as_text(document: Fields) -> str:
    # Half of a surrogate pair cannot be saved as UTF-8, and its escape is the same in JSON as in Python.
    return _laid_out(document, "").encode(errors="backslashreplace").decode() + "\n"


def transcript_in(text: str | bytes) -> Transcript:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise Unreadable(f"it is not JSON. {error.msg} at line {error.lineno}, column {error.colno}.") from None
    except UnicodeError:
        raise Unreadable("it is not UTF-8 text. Save it in that encoding.") from None
    except (RecursionError, ValueError):
        raise Unreadable("it is nested too deeply, or holds a number that is too long.") from None
    version = document.get(_MARKER) if type(document) is dict else None
    if type(version) is not int or version < 1:
        raise Unreadable(f'it is not a saved test: it lacks "{_MARKER}": {VERSION}.')
    if version > VERSION:
        raise Unreadable(f"a newer Stepgraph wrote it, in format {version}. Upgrade to run it.")
    try:
        steps, variables = _read_steps(_take(document, "steps", list), {}, (), {}), _take(document, "variables", dict)
        if not (steps and steps[0].is_by_person):
            raise ValueError("its steps must start with an input")
        return Transcript(
            _take(document, "graph", str),
            _take(document, "thread", str),
            steps,
            [*map(_span, _take(document, "runs", list))],
            _take(document, "utc_offset", int),
            {name: None if value is None else _take(variables, name, str) for name, value in variables.items()},
        )
    except _MISFITS as error:
        raise Unreadable(f"it is damaged: {error}. Restore it, or save the thread as a test again.") from None


def _write_steps(steps: Sequence[Step], values: Mapping[str, Tree], seat: tuple[Any, ...], latest: _Latest) -> Tree:
    """`values` are those of the enclosing graph, from which a subgraph takes most of its first ones."""
    written, settings, own = [], RunSettings(), dict[str, Tree]()
    for step in steps:
        fields = {
            "settings": step.settings != settings and _without_empty(json.loads(json.dumps(asdict(step.settings)))),
            "store": [_write_item(item) for item in step.store],
            "as_node": step.as_node,
            "keys": list(step.keys),
            "tasks": [_write_task(task, own, (*seat, task.node, at), latest) for at, task in enumerate(step.tasks)],
            "state": _changes(own, step.values, values),
            "routes": [[source, target, *sent] for source, target, sent in step.choices],
            "next": list(step.next),
        }
        changed = {"settings": fields.pop("settings")} if step.settings != settings else {}
        given = {"given": step.given[0]} if step.given else {}
        written.append({"kind": step.kind, **given, **changed, **_without_empty(fields)})
        settings, own = step.settings, dict(step.values)
    return written


def _read_steps(steps: list[Fields], values: Mapping[str, Tree], seat: tuple[Any, ...], latest: _Latest) -> list[Step]:
    read, settings, own = [], RunSettings(), dict[str, Tree]()
    for number, fields in enumerate(steps, 1):
        try:
            if "settings" in fields:
                given = _take(fields, "settings", dict)
                parts = {name: _take(given, name, dict, {}) for name in ("context", "config")}
                settings = RunSettings.from_fields({**parts, "withheld": given.get("withheld", [])})
            tasks = [
                _read_task(task, own, seat, at, latest) for at, task in enumerate(_take(fields, "tasks", list, []))
            ]
            own = _changed(own, _take(fields, "state", dict, {}), values)
            step = Step(
                _one_of(fields, "kind", Kind),
                own,
                tasks,
                [Choice(_text(source), _text(target), sent) for source, target, *sent in fields.get("routes", ())],
                [*map(_text, _take(fields, "next", list, []))],
                [fields["given"]] if "given" in fields else [],
                _take(fields, "as_node", str, "") or None,
                [*map(_text, _take(fields, "keys", list, []))],
                settings,
                [*map(_read_item, _take(fields, "store", list, []))],
            )
            if not step.given and (step.as_node or (step.kind == "input" and not seat)):
                raise ValueError('"given" is missing')
            if missing := [key for key in step.keys if key not in own]:
                raise ValueError(f"the state has no key {missing[0]!r}")
        except _MISFITS as error:
            raise ValueError(f'in item {number} of "{"subgraphs" if seat else "steps"}", {error}') from None
        read.append(step)
    return read


def _write_task(task: Task, values: Mapping[str, Tree], seat: tuple[Any, ...], latest: _Latest) -> Fields:
    fields = {
        "node": task.node,
        "seat": task.seat,
        "calls": [_write_call(*call, seat, latest) for call in task.calls],
        "asked": [
            {"question": each.question, **dict(zip(["answer"], each.answer, strict=False))} for each in task.asked
        ],
        "subgraphs": [_write_steps(steps, values, seat, latest) for steps in task.subgraphs],
        "wrote": [[key, *value] if value else key for key, value in task.wrote.items()],
        "stored": [_write_item(item) for item in task.stored],
        "error": task.error,
    }
    return _without_empty(fields)


def _read_task(fields: Fields, values: Mapping[str, Tree], seat: tuple[Any, ...], at: int, latest: _Latest) -> Task:
    seat = (*seat, node := _take(fields, "node", str), at)
    wrote = ([each] if type(each) is str else each for each in _take(fields, "wrote", list, []))
    return Task(
        node,
        {_text(key): value for key, *value in wrote},
        [_read_call(call, seat, latest) for call in _take(fields, "calls", list, [])],
        _take(fields, "seat", str, ""),
        [Asked(each["question"], [each["answer"]] if "answer" in each else []) for each in fields.get("asked", ())],
        [*map(_read_item, _take(fields, "stored", list, []))],
        _take(fields, "error", str, ""),
        [_read_steps(steps, values, seat, latest) for steps in _take(fields, "subgraphs", list, [])],
    )


def _write_call(request: Request, response: Response, seat: tuple[Any, ...], latest: _Latest) -> Fields:
    parts = {
        "input": request.input,
        "parameters": request.parameters,
        "tools": request.tools or [],
        "reply": response.reply,
    }
    place = (*seat, request.kind, request.name)
    changes, latest[place] = _changes(latest.get(place, {"tools": []}), parts, {}), parts
    rest = {"call_id": request.call_id, **response._replace(reply=None)._asdict()}
    rest["ending"] = response.ending != "replied" and response.ending
    return {"kind": request.kind, "name": request.name, **changes, **_without_empty(rest)}


def _read_call(fields: Fields, seat: tuple[Any, ...], latest: _Latest) -> tuple[Request, Response]:
    kind, name = _one_of(fields, "kind", CallKind), _take(fields, "name", str)
    changes: Fields = {part: fields[part] for part in ("input", "parameters", "tools", "reply") if part in fields}
    parts = latest[(*seat, kind, name)] = _changed(latest.get((*seat, kind, name), {"tools": []}), changes, {})
    call_id = _take(fields, "call_id", str, "") or None
    return Request(kind, name, parts["input"], _take(parts, "parameters", dict), parts["tools"], call_id), Response(
        parts["reply"],
        _one_of({"ending": "replied", **fields}, "ending", Ending),
        _take(fields, "error", str, ""),
        fields.get("raised"),
        _take(fields, "details", dict, {}),
        _take(fields, "effects", list, []),
        _take(fields, "input_tokens", int, 0),
        _take(fields, "output_tokens", int, 0),
    )


def _write_item(item: Item) -> Fields:
    return {
        "place": list(item.place),
        "value": item.value,
        **_without_empty({"dims": item.dims, "vectors": item.vectors}),
    }


def _read_item(fields: Fields) -> Item:
    place = [*map(_text, _take(fields, "place", list))]
    return Item(place, fields["value"], _take(fields, "dims", int, 0), _take(fields, "vectors", str, ""))


def _changes(old: Mapping[str, Tree], new: Mapping[str, Tree], otherwise: Mapping[str, Tree]) -> Fields:
    changes: Fields = {key: {"unset": True} for key in old if key not in new}
    for key, value in new.items():
        base = _base_of(key, old, otherwise)
        patch = difference(base, value)
        if key in old and (patch if base is old[key] else difference(old[key], value)) is None:
            continue
        if patch is None:
            changes[key] = {"patch": None}
        elif patch[0] == "[" and patch[-1][0] == "a" and patch[1:-1] == ([["k", 0, len(base)]] if base else []):
            changes[key] = {"add": patch[-1][1:]}
        elif patch[0] != "=" and weight(value) > max(_LARGEST_REPEATED, 2 * weight(patch)):
            changes[key] = {"patch": patch}
        else:
            changes[key] = {"set": value}
    return changes


def _base_of(key: str, old: Mapping[str, Tree], otherwise: Mapping[str, Tree]) -> Tree:
    """A key that is new, or still empty, is given as a change to what `otherwise` has for it."""
    return otherwise[key] if key in otherwise and not old.get(key) else old.get(key, MISSING)


def _changed(old: Mapping[str, Tree], changes: Fields, otherwise: Mapping[str, Tree]) -> dict[str, Tree]:
    ways: dict[str, Callable[[Tree, Any], Tree]] = {
        "set": lambda base, value: value,
        "add": lambda base, items: base + items,
        "patch": patched,
        "unset": lambda base, flag: MISSING,
    }
    new = dict(old)
    for key, change in changes.items():
        try:
            [(way, operand)] = change.items()
            new[key] = ways[way](_base_of(key, old, otherwise), operand)
        except _MISFITS:
            raise ValueError(f"the change to {key!r} does not fit the value before it") from None
    return {key: value for key, value in new.items() if value is not MISSING}


def _take(fields: Fields, name: str, kind: type, *default: Any) -> Any:
    if name not in fields and not default:
        raise ValueError(f'"{name}" is missing')
    if type(value := fields.get(name, *default)) is not kind:
        raise ValueError(f'"{name}" must be of type {kind.__name__}')
    return value


def _one_of(fields: Fields, name: str, literal: Any) -> Any:
    if (value := _take(fields, name, str)) not in get_args(literal):
        raise ValueError(f'"{name}" must be one of {", ".join(get_args(literal))}')
    return value


def _span(pair: Any) -> Span:
    if type(pair) is not list or len(pair) != 2 or any(type(each) not in (int, float) for each in pair):
        raise ValueError('each of "runs" must be two numbers')
    return pair[0], pair[1]


def _text(name: Any) -> str:
    if type(name) is not str:
        raise ValueError(f"{name!r:.40} is not a name")
    return name


def _without_empty(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if value}


def _laid_out(tree: Tree, indent: str) -> str:
    """What fits on a line stays on one, and so does a list of numbers."""
    line = json.dumps(tree, ensure_ascii=False)
    if len(indent) + len(line) <= _WIDTH or type(tree) not in (dict, list):
        return line
    inner = indent + "  "
    if type(tree) is dict:
        parts = (f"{json.dumps(name, ensure_ascii=False)}: {_laid_out(value, inner)}" for name, value in tree.items())
    elif all(type(item) in (int, float) for item in tree):
        return line
    else:
        parts = (_laid_out(item, inner) for item in tree)
    return f"{line[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{line[-1]}"
