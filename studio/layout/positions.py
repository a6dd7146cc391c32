"""Node positions, saved beside the code: sorted, and one to a line, so that moving a node is a one-line change."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from engine.worker.protocol.shape import NodePath
from studio.errors import StepgraphError
from studio.files import write_atomically
from studio.json_text import NotJson, read_json
from studio.layout.diagram import Direction
from studio.layout.geometry import Point

FILE_NAME = "stepgraph.layout.json"
_VERSION = 1

_Coordinate = Annotated[float, Field(ge=-5e6, le=5e6)]


@dataclass(frozen=True)
class SavedLayout:
    positions: Mapping[NodePath, tuple[float, float]] = field(default_factory=dict)
    direction: Direction = "down"


class _Entry(BaseModel):
    node: Annotated[NodePath, Field(min_length=1)]
    x: _Coordinate
    y: _Coordinate


class _Header(BaseModel):
    version: int


class _Layout(_Header):
    graphs: dict[str, list[_Entry]]
    left_to_right: list[str] = []


def load_layout(folder: Path, key: str) -> SavedLayout:
    """What is saved for the graph named `key`, which may be nothing."""
    return _read(folder / FILE_NAME).get(key, SavedLayout())


def save_layout(folder: Path, key: str, layout: SavedLayout) -> None:
    """Replaces one graph's layout and keeps the others'. Saving no positions forgets the graph."""
    file = folder / FILE_NAME
    graphs = {name: each for name, each in sorted({**_read(file), key: layout}.items()) if each.positions}
    sections = [_section(name, each.positions) for name, each in graphs.items()]
    head = [f'  "version": {_VERSION},']
    if turned := [name for name, each in graphs.items() if each.direction == "right"]:
        head.append(f'  "left_to_right": {json.dumps(turned, ensure_ascii=False)},')
    try:
        if sections:
            lines = ["{", *head, '  "graphs": {', ",\n".join(sections), "  }", "}", ""]
            write_atomically(file, "\n".join(lines).encode(errors="backslashreplace"))
        else:
            file.unlink(missing_ok=True)
    except OSError as error:
        raise StepgraphError(
            f"{file}: the node positions cannot be saved ({error.strerror}). Check that the folder can be written to."
        ) from error


def _section(name: str, positions: Mapping[NodePath, tuple[float, float]]) -> str:
    entries = ({"node": path, "x": round(x), "y": round(y)} for path, (x, y) in sorted(positions.items()))
    lines = ",\n".join(f"      {json.dumps(entry, ensure_ascii=False)}" for entry in entries)
    return f"    {json.dumps(name, ensure_ascii=False)}: [\n{lines}\n    ]"


def _read(file: Path) -> dict[str, SavedLayout]:
    def damaged(place: str, cause: str) -> StepgraphError:
        return StepgraphError(f"{place}: {cause}. Mend the file, or delete it to have the graphs arranged afresh.")

    try:
        content = read_json(file.read_bytes())
        if _Header.model_validate(content).version > _VERSION:
            raise StepgraphError(f"{file}: a newer Stepgraph wrote these node positions. Upgrade to use them.")
        saved = _Layout.model_validate(content)
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise damaged(str(file), f"the node positions cannot be read ({error.strerror})") from error
    except NotJson as error:
        raise damaged(f"{file}:{error.line}", f"this is not JSON ({error.cause})") from error
    except ValidationError as error:
        fault = error.errors()[0]
        raise damaged(
            str(file), f"{'.'.join(map(str, fault['loc'])) or 'the content'} is wrong ({fault['msg']})"
        ) from error
    except ValueError as error:
        raise damaged(str(file), f"this cannot be read ({error})") from error
    return {
        name: SavedLayout(
            {entry.node: Point(entry.x, entry.y) for entry in entries},
            "right" if name in saved.left_to_right else "down",
        )
        for name, entries in saved.graphs.items()
    }
