"""Carries the keys of the state that copied nodes use into the graph where they are pasted."""

from engine.worker.protocol.shape import GraphShape
from studio.source.edits import AddKey
from studio.source.edits.clipboard import ClipKey
from studio.source.reading.builder import Builder
from studio.source.reading.key_uses import KeyFinder
from studio.source.reading.node_functions import functions_of
from studio.source.reading.state import REDUCERS, Schema, read_state
from studio.source.syntax.document import SourceError
from studio.source.writing.keys.editing import add_key
from studio.source.writing.keys.fields import checked_code
from studio.source.writing.workbench import Page, Workbench


def keys_used(builder: Builder, part: GraphShape) -> tuple[ClipKey, ...]:
    functions = functions_of(part, builder.resolver)
    implied = {key.name for node in part.nodes if node.subgraph for key in read_state(node.subgraph).keys}
    implied |= {"messages" for node in part.nodes if node.kind == "tools"}

    def is_used(name: str) -> bool:
        finder = KeyFinder(builder.resolver, name)
        return name in implied or any(use for function in functions for use in finder.uses_in(function))

    keys = Schema(builder).describe().keys
    return tuple(ClipKey(key.name, key.type, key.reducer, key.default) for key in keys if is_used(key.name))


def add_missing_keys(work: Workbench, keys: tuple[ClipKey, ...]) -> None:
    """A type that the file does not know becomes `Any`. A reducer changes results, so it has no such stand-in."""
    state = work.schema.describe()
    present = {key.name for key in state.keys}
    for key in (each for each in keys if each.name not in present and not state.lock):
        if key.reducer and key.reducer not in REDUCERS and not _is_known(work, key.reducer):
            reason = f"The copied nodes use the key {key.name!r}, whose reducer is not in this file. Add the key first."
            raise SourceError(state.place, reason)
        kind = key.type if _is_known(work, key.type) else "Any"
        default = key.default if state.kind != "typeddict" and key.default and _is_known(work, key.default) else None
        add_key(work, AddKey(key.name, kind, key.reducer, default))
        work.settle()


def _is_known(work: Workbench, code: str) -> bool:
    schema = work.schema
    place = work.home.document.place(work.builder.creation) if schema.is_library else schema.state.code.place
    try:
        # On a page of its own, so that the trial leaves no import behind.
        checked_code(Page(work.page(place.file).names, work.builder), code, place.line)
    except SourceError:
        return False
    return True
