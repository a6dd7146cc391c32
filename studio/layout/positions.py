"""Node positions, saved beside the code: sorted, and one to a line, so that moving a node is a one-line change."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from engine.worker.shape import NodePath
from studio.errors import StepgraphError
from studio.files import write_atomically
from studio.layout.geometry import Point

FILE_NAME = "stepgraph.layout.json"
_VERSION = 1

_Coordinate = Annotated[float, Field(ge=-5e6, le=5e6)]


class _Entry(BaseModel):
    node: Annotated[NodePath, Field(min_length=1)]
    x: _Coordinate
    y: _Coordinate


class _Header(BaseModel):
    version: int


class _Layout(_Header):
    graphs: dict[str, list[_Entry]]


def load_positions(folder: Path, key: str) -> dict[NodePath, Point]:
    """The positions saved for the graph named `key`; empty if there are none."""
    return _read(folder / FILE_NAME).get(key, {})


def save_positions(folder: Path, key: str, positions: Mapping[NodePath, tuple[float, float]]) -> None:
    """Replaces one graph's positions and keeps the others'. Saving none forgets the graph."""
    file = folder / FILE_NAME
    graphs = {**_read(file), key: positions}
    sections = [_section(name, graphs[name]) for name in sorted(graphs) if graphs[name]]
    try:
        if sections:
            lines = ["{", f'  "version": {_VERSION},', '  "graphs": {', ",\n".join(sections), "  }", "}", ""]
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


def _read(file: Path) -> dict[str, dict[NodePath, Point]]:
    def damaged(place: str, cause: str) -> StepgraphError:
        return StepgraphError(f"{place}: {cause}. Mend the file, or delete it to have the graphs arranged afresh.")

    try:
        content = json.loads(file.read_bytes())
        if _Header.model_validate(content).version > _VERSION:
            raise StepgraphError(f"{file}: a newer Stepgraph wrote these node positions. Upgrade to use them.")
        graphs = _Layout.model_validate(content).graphs
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise damaged(str(file), f"the node positions cannot be read ({error.strerror})") from error
    except json.JSONDecodeError as error:
        raise damaged(f"{file}:{error.lineno}", f"this is not JSON ({error.msg})") from error
    except ValidationError as error:
        fault = error.errors()[0]
        raise damaged(
            str(file), f"{'.'.join(map(str, fault['loc'])) or 'the content'} is wrong ({fault['msg']})"
        ) from error
    except (ValueError, RecursionError) as error:
        raise damaged(str(file), "this is not JSON in UTF-8") from error
    return {name: {entry.node: Point(entry.x, entry.y) for entry in entries} for name, entries in graphs.items()}
