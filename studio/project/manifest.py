"""Reads `langgraph.json`."""

import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from engine.errors import did_you_mean
from studio.errors import StepgraphError
from studio.json_text import NotJson, read_json

FILE_NAME = "langgraph.json"

_JAVASCRIPT = (".ts", ".mts", ".cts", ".js", ".mjs", ".cjs")
_LARGEST = 1_000_000
_A_CENTURY = 100 * 365 * 24 * 60
_RIGHT_FORMS = {
    "graphs": '{"agent": "./graph.py:graph"}, or {"agent": {"path": "./graph.py:graph"}}',
    "dependencies": '[".", "langchain-openai"]',
    "env": '".env", or {"NAME": "value"}',
    "python_version": '"3.12"',
    "source": '{"kind": "uv", "root": "."}',
    "store": '{"index": {"embed": "openai:text-embedding-3-small", "dims": 1536}, "ttl": {"default_ttl": 60}}',
}


class GraphEntry(BaseModel, frozen=True):
    path: str
    description: str | None = None

    @property
    def is_javascript(self) -> bool:
        return any(part.lower().endswith(_JAVASCRIPT) for part in self.path.strip().rsplit(":", 1))


class StoreIndex(BaseModel, frozen=True):
    embed: str
    """A model, as "provider:name", or a function, as "./file.py:name"."""
    dims: int | None = None
    fields: list[str] | None = None


class StoreTtl(BaseModel, frozen=True):
    default_ttl: Annotated[float, Field(gt=0, le=_A_CENTURY)] | None = None
    """In minutes."""
    refresh_on_read: bool = True


class Store(BaseModel, frozen=True):
    index: StoreIndex | None = None
    ttl: StoreTtl | None = None


class UvSource(BaseModel, frozen=True):
    root: str = "."


def _as_entry(given: Any) -> Any:
    return {"path": given} if isinstance(given, str) else given


class Manifest(BaseModel, frozen=True):
    """The parts that matter in local development. The rest describes a deployment, and is ignored."""

    graphs: Annotated[dict[str, Annotated[GraphEntry, BeforeValidator(_as_entry)]], Field(min_length=1)]
    dependencies: list[str] | None = None
    env: str | dict[str, str | int | float | bool] | None = None
    python_version: str | None = None
    source: UvSource | None = None
    store: Store | None = None


def read_manifest(file: Path) -> Manifest:
    try:
        if file.stat().st_size > _LARGEST:
            raise StepgraphError(f"{file}:1: this is not a manifest, which has at most {_LARGEST:,} bytes.")
        given = read_json(file.read_bytes())
        return Manifest.model_validate(given)
    except OSError as error:
        raise StepgraphError(f"{file}: cannot be read ({error.strerror}).") from error
    except NotJson as error:
        raise StepgraphError(error.in_file(file)) from error
    except ValidationError as error:
        raise StepgraphError(_explain(file, given, error)) from error
    except ValueError as error:
        raise StepgraphError(f"{file}:1: this cannot be read ({error}).") from error


def place_of(file: Path, *keys: str) -> str:
    """`file:line` of the innermost of the nested keys that can be found."""
    lines, found = file.read_bytes().splitlines(), 0
    for key in keys:
        quoted = json.dumps(key, ensure_ascii=False).encode(errors="replace")
        found = next((number for number in range(found, len(lines)) if quoted in lines[number]), found)
    return f"{file}:{found + 1}"


def _explain(file: Path, given: Any, error: ValidationError) -> str:
    fault = error.errors()[0]
    # Beneath "env", pydantic's path names the members of the union.
    keys = [str(key) for key in fault["loc"][: 1 if fault["loc"][:1] == ("env",) else None]]
    least = 'The least that a manifest needs is {"graphs": {"agent": "./graph.py:graph"}}.'
    if not keys:
        return f"{file}:1: the manifest is not a JSON object. {least}"
    if keys == ["graphs"] and given.get("graphs", {}) == {}:
        is_misspelt = "graphs" not in given and any(did_you_mean(key, ["graphs"]).startswith("Did") for key in given)
        hint = 'Is "graphs" misspelt? ' if is_misspelt else ""
        return f'{place_of(file, *keys)}: "graphs" names no graph. {hint}{least}'
    cause = "is missing" if fault["type"] == "missing" else "is wrong"
    return f'{place_of(file, *keys)}: "{".".join(keys)}" {cause}. Write "{keys[0]}" as {_RIGHT_FORMS[keys[0]]}.'
