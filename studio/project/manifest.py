"""Reads `langgraph.json`."""

import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from studio.errors import StepgraphError

FILE_NAME = "langgraph.json"


def _path_of(entry: Any) -> Any:
    return entry.get("path") if isinstance(entry, dict) else entry


class Manifest(BaseModel, frozen=True):
    """The parts that matter on a desk. The rest describes a deployment, and is ignored."""

    graphs: Annotated[dict[str, Annotated[str, BeforeValidator(_path_of)]], Field(min_length=1)]
    dependencies: list[str] = []
    env: str | dict[str, str | int | float | bool] | None = None


def read_manifest(file: Path) -> Manifest:
    try:
        return Manifest.model_validate(json.loads(file.read_bytes()))
    except OSError as error:
        raise StepgraphError(f"{file}: cannot be read ({error.strerror}).") from error
    except json.JSONDecodeError as error:
        raise StepgraphError(
            f"{file}:{error.lineno}: this is not JSON. {error.msg} at column {error.colno}."
        ) from error
    except ValidationError as error:
        fault = error.errors()[0]
        names = [str(name) for name in fault["loc"][:2]]
        subject = f'"{names[0]}"' if names else "the manifest"
        raise StepgraphError(
            f"{place_of(file, *names)}: {subject} is wrong. {fault['msg']}. "
            'The least that a manifest needs is {"graphs": {"agent": "./graph.py:graph"}}.'
        ) from error
    except (UnicodeError, RecursionError) as error:
        raise StepgraphError(f"{file}:1: this is not JSON in UTF-8 ({error}).") from error


def place_of(file: Path, *keys: str) -> str:
    """`file:line` of the innermost of the nested keys that can be found."""
    lines, found = file.read_bytes().splitlines(), 0
    for key in keys:
        quoted = json.dumps(key, ensure_ascii=False).encode()
        found = next((number for number in range(found, len(lines)) if quoted in lines[number]), found)
    return f"{file}:{found + 1}"
