"""Named, versioned settings for a graph's runs. They are also what LangGraph's API calls assistants."""

import json
import time
import uuid
from dataclasses import asdict, dataclass, replace
from difflib import get_close_matches
from typing import Any

from engine.database import Database, Statement
from engine.worker.protocol.settings import RunSettings
from studio.errors import WrongCall
from studio.runner.overrides.secret_filter import SecretFilter

SCHEMA = (
    """CREATE TABLE IF NOT EXISTS studio_presets (
        id TEXT PRIMARY KEY, graph TEXT NOT NULL, name TEXT NOT NULL, description TEXT, version INTEGER NOT NULL,
        created DOUBLE PRECISION NOT NULL, updated DOUBLE PRECISION NOT NULL)""",
    """CREATE TABLE IF NOT EXISTS studio_preset_versions (
        preset TEXT NOT NULL, version INTEGER NOT NULL, settings TEXT NOT NULL, metadata TEXT NOT NULL,
        saved DOUBLE PRECISION NOT NULL, PRIMARY KEY (preset, version))""",
)
_PRESETS = """
    SELECT id, graph, name, description, created, updated, saved.version, settings, metadata, saved.saved
    FROM studio_presets preset JOIN studio_preset_versions saved ON saved.preset = preset.id"""
_CURRENT = f"{_PRESETS} AND saved.version = preset.version"
_NEWEST = "(SELECT coalesce(max(version), 0) FROM studio_preset_versions WHERE preset = ?)"


@dataclass(frozen=True)
class Preset:
    """A preset at one of its versions, which is the current one unless it came from `Presets.versions`."""

    id: str
    graph: str
    name: str
    description: str | None
    created: float
    updated: float
    version: int
    settings: RunSettings
    """Ready for a `StartRun`."""
    metadata: dict[str, Any]
    saved: float


class Presets:
    """A version never changes once it is saved, and holds no secret."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, graph: str | None = None) -> list[Preset]:
        """Oldest first. With no graph, those of every graph."""
        return self._read(f"{_CURRENT} WHERE ? IN (graph, '') ORDER BY created, id", graph or "")

    def get(self, id: str) -> Preset | None:
        return next(iter(self._read(f"{_CURRENT} WHERE id = ?", id)), None)

    def versions(self, id: str) -> list[Preset]:
        """Newest first."""
        return self._read(f"{_PRESETS} WHERE id = ? ORDER BY saved.version DESC", id)

    def named(self, graph: str, name: str) -> Preset:
        """`name@3` asks for a version. Of several with one name, which only the API can make, it gives the newest."""
        presets = {each.name: each for each in self.of(graph)}
        if name in presets:
            return presets[name]
        stem, _, number = name.rpartition("@")
        if stem in presets:
            versions = {str(each.version): each for each in self.versions(presets[stem].id)}
            if number not in versions:
                raise WrongCall(f"The preset {stem!r} has no version {number!r}. It has 1 to {len(versions)}.")
            return versions[number]
        close = get_close_matches(name, presets, n=1)
        known = f"It has {', '.join(presets)}." if presets else "Save one in the window's Input tab."
        raise WrongCall(f"{graph} has no preset named {name!r}. {f'Did you mean {close[0]!r}?' if close else known}")

    def create(
        self,
        graph: str,
        name: str,
        settings: RunSettings,
        secret_filter: SecretFilter,
        *,
        metadata: dict[str, Any] | None = None,
        description: str | None = None,
        id: str | None = None,
    ) -> Preset:
        id, now = id or str(uuid.uuid4()), time.time()
        row = "INSERT INTO studio_presets VALUES (?, ?, ?, ?, 1, ?, ?)", (id, graph, name, description, now, now)
        self._database.write([row, _new_version(id, settings, secret_filter, metadata or {})])
        return self._existing(id)

    def save(
        self, id: str, settings: RunSettings, secret_filter: SecretFilter, *, metadata: dict[str, Any] | None = None
    ) -> Preset:
        """Adds a version, and makes it the current one. With no metadata, the current version's is carried over."""
        before = self._existing(id)
        version = _new_version(id, settings, secret_filter, before.metadata if metadata is None else metadata)
        current = f"UPDATE studio_presets SET version = {_NEWEST}, updated = ? WHERE id = ?", (id, time.time(), id)
        self._database.write([version, current])
        return self._existing(id)

    def go_back(self, id: str, version: int) -> Preset:
        """Makes any version the current one. Those after it are kept."""
        if version not in (each.version for each in self.versions(id)):
            raise WrongCall(f"The preset {self._existing(id).name!r} has no version {version}.")
        return self._set(id, "version", version)

    def rename(self, id: str, name: str) -> Preset:
        return self._set(id, "name", name)

    def describe(self, id: str, description: str | None) -> Preset:
        return self._set(id, "description", description)

    def move(self, id: str, graph: str) -> Preset:
        return self._set(id, "graph", graph)

    def delete(self, id: str) -> None:
        """The runs that used it keep their own record of its name and values."""
        tables = (("studio_presets", "id"), ("studio_preset_versions", "preset"))
        self._database.write((f"DELETE FROM {table} WHERE {column} = ?", (id,)) for table, column in tables)

    def _set(self, id: str, column: str, value: object) -> Preset:
        statement = f"UPDATE studio_presets SET {column} = ?, updated = ? WHERE id = ?"
        self._database.write([(statement, (value, time.time(), id))])
        return self._existing(id)

    def _existing(self, id: str) -> Preset:
        if preset := self.get(id):
            return preset
        raise WrongCall("That preset has been deleted. Save these settings as a new one.")

    def _read(self, statement: str, *parameters: Any) -> list[Preset]:
        return [_preset(*row) for row in self._database.query(statement, *parameters)]


def _new_version(id: str, settings: RunSettings, secret_filter: SecretFilter, metadata: dict[str, Any]) -> Statement:
    kept = secret_filter.redacted(settings.values_alone())
    texts = json.dumps(asdict(kept)), json.dumps(secret_filter.without_secrets(metadata))
    return f"INSERT INTO studio_preset_versions VALUES (?, {_NEWEST} + 1, ?, ?, ?)", (id, id, *texts, time.time())


def _preset(*columns: Any) -> Preset:
    id, graph, name, description, created, updated, version, text, metadata, saved = columns
    settings = replace(RunSettings.from_fields(json.loads(text)), preset=name, version=version, preset_id=id)
    return Preset(id, graph, name, description, created, updated, version, settings, json.loads(metadata), saved)
