"""Turns a key, as a person describes it in a form, into edits; or says which part of the description is wrong."""

from dataclasses import dataclass
from typing import Literal

from engine.worker.protocol.shape import GraphShape, Place
from studio.errors import StepgraphError
from studio.source.edits import AddKey, KeyEdit, RemoveKey, RenameKey, RetypeKey, SetReducer
from studio.source.planning import plan_edits
from studio.source.reading.state import StateKey
from studio.source.syntax.document import SourceError

Part = Literal["name", "type", "reducer", "default", "whole"]


@dataclass(frozen=True)
class Objection:
    part: Part
    reason: str
    place: Place | None


def vet_key(shape: GraphShape, old: StateKey | None, new: AddKey | None) -> list[KeyEdit] | Objection:
    """With no `old` the key is added, and with no `new` it is removed. Writes nothing."""
    stages = _stages(old, new)
    if not stages:
        return []
    # Planning takes a while, so the parts are tried one by one only once the whole has failed.
    if whole := _objection(shape, *stages[-1]):
        return next(filter(None, (_objection(shape, *stage) for stage in stages[:-1])), whole)
    return stages[-1][1]


def _stages(old: StateKey | None, new: AddKey | None) -> list[tuple[Part, list[KeyEdit]]]:
    """Each holds the edits for one more part than the one before."""
    if new is None:
        return [("whole", [RemoveKey(old.name)])] if old else []
    if old is None:
        return [
            ("name", [AddKey(new.name)]),
            ("type", [AddKey(new.name, new.type)]),
            ("reducer", [AddKey(new.name, new.type, new.reducer)]),
            ("default", [new]),
        ]
    candidates: list[tuple[Part, bool, KeyEdit]] = [
        ("type", new.type != old.type, RetypeKey(old.name, new.type)),
        ("reducer", new.reducer != old.reducer, SetReducer(old.name, new.reducer)),
        ("name", new.name != old.name, RenameKey(old.name, new.name)),
    ]
    changes = [(part, edit) for part, differs, edit in candidates if differs]
    return [(part, [edit for _, edit in changes[:count]]) for count, (part, _) in enumerate(changes, 1)]


def _objection(shape: GraphShape, part: Part, edits: list[KeyEdit]) -> Objection | None:
    try:
        plan_edits(shape, edits)
    except SourceError as error:
        return Objection(part, error.reason, None if error.place == shape.declared_at else error.place)
    except StepgraphError as error:
        return Objection(part, str(error), None)
    return None
